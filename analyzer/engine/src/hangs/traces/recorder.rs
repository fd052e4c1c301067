//! Reads the file in which a flight recorder has left one rank's latest collectives, as a pickle or as JSON.

use std::collections::BTreeMap;

use gputriage_document::Frame;
use gputriage_read::{RECORDING_HEAD, is_recording};

use super::{
    Traces,
    pickle::{Data, Node},
};
use crate::{
    facts::{Quote, host::printable},
    hangs::counts::{Count, Wait},
};

const MOST_BYTES: usize = 32 << 20;
const MOST_GROUPS: usize = 64;
const MOST_FRAMES: usize = 100;

/// An input that may turn out to be such a file.
#[derive(Default)]
pub struct Recording {
    held: Vec<u8>,
    is_log: bool,
}

/// Such a file, with its data unless it is damaged.
pub struct Recorded(Option<Data>);

/// One rank's.
pub struct Records {
    pub counts: Vec<Count>,
    /// The ranks of each group.
    pub members: BTreeMap<String, Vec<u32>>,
}

impl Recording {
    /// What is no part of a recording goes to `log`.
    pub fn feed(&mut self, bytes: &[u8], log: &mut dyn FnMut(&[u8])) {
        self.is_log |= self.held.is_empty() && bytes.first().is_some_and(|first| ![0x80, b'{'].contains(first));
        if self.is_log {
            return log(bytes);
        }
        let (head, rest) = bytes.split_at(bytes.len().min(RECORDING_HEAD.saturating_sub(self.held.len())));
        self.held.extend_from_slice(head);
        self.is_log = self.held.len() + rest.len() > MOST_BYTES
            || (!head.is_empty() && self.held.len() == RECORDING_HEAD && !is_recording(&self.held));
        if self.is_log {
            log(&std::mem::take(&mut self.held));
            log(rest);
        } else {
            self.held.extend_from_slice(rest);
        }
    }

    /// If it is a log after all, gives what was held back of it.
    pub fn finish(self) -> Result<Recorded, Vec<u8>> {
        let is_dump = |data: &Data| data.root().get("version").is_some();
        match self.held.first().filter(|_| is_recording(&self.held)) {
            Some(0x80) => Ok(Recorded(Data::unpickle(&self.held))),
            Some(_) => Data::from_json(&self.held).filter(is_dump).map(|data| Recorded(Some(data))).ok_or(self.held),
            None => Err(self.held),
        }
    }
}

impl Traces {
    /// An error says what is wrong with it.
    pub fn add_recording(&mut self, dump: &Recorded, name: &str, input: usize) -> Result<(), &'static str> {
        let data = dump.0.as_ref().ok_or("is cut short or holds more than data")?;
        let rank = rank_of(name).ok_or("its name does not end in its rank's number")?;
        self.recordings.push(read(data.root(), rank, input));
        Ok(())
    }
}

/// The dump itself does not say.
fn rank_of(name: &str) -> Option<u32> {
    let stem = name.trim_end_matches(|c: char| c.is_ascii_alphabetic() || c == '.');
    stem.rsplit(|c: char| !c.is_ascii_digit()).next()?.parse().ok()
}

fn read(dump: Node, rank: u32, input: usize) -> Records {
    let text = |node: Option<Node>| node.and_then(Node::text).map(printable);
    let members = |(name, config): (Node, Node)| {
        let ranks = config.get("ranks")?.text()?.split([',', '[', ']', ' ']).flat_map(str::parse);
        Some((text(Some(name))?, ranks.collect()))
    };
    let configs = dump.get("pg_config").into_iter().flat_map(Node::fields).take(MOST_GROUPS);
    let members: BTreeMap<String, Vec<u32>> = configs.filter_map(members).collect();

    // For each group, its last collective and its first entry that has not finished.
    let mut groups: BTreeMap<&str, (Option<Node>, Option<Node>)> =
        members.keys().map(|it| (it.as_str(), (None, None))).collect();
    let flag = |entry: Node, name: &str| entry.get(name).and_then(Node::number) == Some(1);
    for entry in dump.get("entries").into_iter().flat_map(Node::items) {
        let Some(group) =
            entry.get("process_group").and_then(|it| it.items().next()?.text()).filter(|it| it.len() < 100)
        else {
            continue;
        };
        if groups.len() < MOST_GROUPS || groups.contains_key(group) {
            let (last, open) = groups.entry(group).or_default();
            let is_open = !flag(entry, "retired") && entry.get("state").and_then(Node::text) != Some("completed");
            *last = Some(entry).filter(|_| !flag(entry, "is_p2p")).or(*last);
            *open = open.or(Some(entry).filter(|_| is_open));
        }
    }
    let sequence = |entry: Node| entry.get("collective_seq_id").or(entry.get("seq_id"))?.number();
    let operation =
        |entry: Node| text(entry.get("profiling_name")).map(|it| it.rsplit(':').next().unwrap_or_default().to_owned());
    let count = |(group, (last, open)): (&str, (Option<Node>, Option<Node>))| {
        let shown = open.or(last);
        let line = shown.map_or("no collective".to_owned(), |entry| {
            let state = text(entry.get("state")).unwrap_or_default();
            format!("{} number {}, {state}", operation(entry).unwrap_or_default(), sequence(entry).unwrap_or(0))
        });
        let line = format!("rank {rank}, group {}: {line}", printable(group));
        Count {
            rank,
            group: Some(printable(group)),
            enqueued: last.and_then(sequence).or(Some(0)),
            wait: open.map(|entry| Wait {
                sequence: sequence(entry).filter(|_| !flag(entry, "is_p2p")),
                operation: operation(entry),
                elements: entry.get("input_sizes").map(|sizes| elements(sizes).to_string()),
            }),
            frames: shown
                .and_then(|it| it.get("frames"))
                .into_iter()
                .flat_map(Node::items)
                .take(MOST_FRAMES)
                .filter_map(frame)
                .collect(),
            quote: Quote { input, line: 1, mark: 0..line.len(), text: line },
        }
    };
    Records { counts: groups.into_iter().map(count).collect(), members }
}

fn elements(sizes: Node) -> i64 {
    let product = |shape: Node| shape.items().take(64).filter_map(Node::number).fold(1, i64::saturating_mul);
    sizes.items().take(1024).map(product).fold(0, i64::saturating_add)
}

fn frame(frame: Node) -> Option<Frame> {
    let text = |name: &str| frame.get(name)?.text().map(printable);
    let line = frame.get("line").and_then(|it| u64::try_from(it.number()?).ok());
    // The frames of C++, where they are recorded, are not the user's.
    Some(Frame {
        function: text("name")?,
        file: text("filename").filter(|it| it.ends_with(".py") || it.ends_with('>'))?,
        line,
        calls: None,
    })
}
