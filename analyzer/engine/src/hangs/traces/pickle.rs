//! Reads the plain data in a pickle, and nothing that could name or call code.
//!
//! Values lie in one flat list and refer to each other by index. A reader that builds a tree can be made to overflow the
//! stack by deep nesting, or to fill the memory by sharing, and these files come from strangers.

use std::collections::BTreeMap;

pub enum Item {
    Other,
    Number(i64),
    Text(String),
    /// A list or a tuple; or a dictionary's keys and values in turn.
    Many(Vec<usize>),
}

#[derive(Default)]
pub struct Data {
    items: Vec<Item>,
    root: usize,
}

#[derive(Clone, Copy)]
pub struct Node<'a>(&'a Data, usize);

impl Data {
    /// `None` if it is cut short, or holds more than data.
    pub fn unpickle(mut bytes: &[u8]) -> Option<Data> {
        let (mut data, mut stack, mut marks, mut memo) = (Data::default(), Vec::new(), Vec::new(), BTreeMap::new());
        loop {
            let mut take = |count: usize| bytes.split_off(..count);
            let unsigned = |bytes: &[u8]| bytes.iter().rev().fold(0_u64, |sum, byte| sum << 8 | u64::from(*byte));
            let signed = |bytes: &[u8]| match bytes.len() {
                length @ 1..=8 => {
                    Item::Number((unsigned(bytes) << (64 - 8 * length)).cast_signed() >> (64 - 8 * length))
                }
                _ => Item::Other,
            };
            let code = take(1)?[0];
            // The width of what follows the code: its argument, or the length of that.
            let width = match code {
                0x80 | b'K' | b'q' | b'h' | 0x8a | 0x8c | b'C' | b'U' => 1,
                b'M' => 2,
                b'J' | b'r' | b'j' | b'X' | b'B' | b'T' => 4,
                0x95 | b'G' => 8,
                _ => 0,
            };
            let argument = take(width)?;
            let number = unsigned(argument);
            let item = match code {
                0x80 | 0x95 => continue,
                b'.' => return stack.pop().map(|root| Data { root, ..data }),
                b'N' | b'G' => Item::Other,
                0x88 | 0x89 => Item::Number(i64::from(code == 0x88)),
                b'K' | b'M' => Item::Number(number.cast_signed()),
                b'J' => signed(argument),
                0x8a => signed(take(number as usize)?),
                0x8c | b'C' | b'U' | b'X' | b'B' | b'T' => {
                    Item::Text(String::from_utf8_lossy(take(number as usize)?).into_owned())
                }
                b'}' | b']' | b')' => Item::Many(Vec::new()),
                0x85..=0x87 => Item::Many(stack.split_off(stack.len().checked_sub(usize::from(code - 0x84))?)),
                b't' => Item::Many(stack.split_off(marks.pop().filter(|mark| *mark <= stack.len())?)),
                _ => {
                    match code {
                        b'(' => marks.push(stack.len()),
                        b'q' | b'r' => drop(memo.insert(number, *stack.last()?)),
                        0x94 => drop(memo.insert(memo.len() as u64, *stack.last()?)),
                        b'h' | b'j' => stack.push(*memo.get(&number)?),
                        b'a' | b's' | b'e' | b'u' => {
                            let single = stack.len().checked_sub(if code == b'a' { 1 } else { 2 });
                            let from = if b"as".contains(&code) { single } else { marks.pop() };
                            let added = stack.split_off(from.filter(|from| *from <= stack.len())?);
                            let Item::Many(items) = &mut data.items[*stack.last()?] else { return None };
                            items.extend(added);
                        }
                        _ => return None,
                    }
                    continue;
                }
            };
            stack.push(data.add(item));
        }
    }

    pub fn from_json(bytes: &[u8]) -> Option<Data> {
        let mut data = Data::default();
        data.root = data.add_json(serde_json::from_slice(bytes).ok()?);
        Some(data)
    }

    fn add(&mut self, item: Item) -> usize {
        self.items.push(item);
        self.items.len() - 1
    }

    /// The parser has limited its depth.
    fn add_json(&mut self, value: serde_json::Value) -> usize {
        use serde_json::Value;
        let item = match value {
            Value::Null => Item::Other,
            Value::Bool(flag) => Item::Number(flag.into()),
            Value::Number(number) => number.as_i64().map_or(Item::Other, Item::Number),
            Value::String(text) => Item::Text(text),
            Value::Array(items) => Item::Many(items.into_iter().map(|it| self.add_json(it)).collect()),
            Value::Object(fields) => Item::Many(
                fields.into_iter().flat_map(|(key, it)| [self.add(Item::Text(key)), self.add_json(it)]).collect(),
            ),
        };
        self.add(item)
    }

    pub fn root(&self) -> Node<'_> {
        Node(self, self.root)
    }
}

impl<'a> Node<'a> {
    pub fn items(self) -> impl DoubleEndedIterator<Item = Node<'a>> + ExactSizeIterator {
        let items = if let Item::Many(items) = &self.0.items[self.1] { items.as_slice() } else { &[] };
        items.iter().map(move |at| Node(self.0, *at))
    }

    pub fn fields(self) -> impl Iterator<Item = (Node<'a>, Node<'a>)> {
        self.items().step_by(2).zip(self.items().skip(1).step_by(2))
    }

    /// Among the first fields only, since one huge dictionary may be shared by all entries.
    pub fn get(self, key: &str) -> Option<Node<'a>> {
        self.fields().take(64).find(|(own, _)| own.text() == Some(key)).map(|(_, value)| value)
    }

    pub fn text(self) -> Option<&'a str> {
        if let Item::Text(text) = &self.0.items[self.1] { Some(gputriage_model::slice(text, 0..1 << 20)) } else { None }
    }

    pub fn number(self) -> Option<i64> {
        if let Item::Number(number) = &self.0.items[self.1] { Some(*number) } else { None }
    }
}
