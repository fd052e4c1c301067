//! A signature's pattern as a person would see its message: the fixed words, with `…` for what varies.

use regex_syntax::ast::{Ast, ClassPerlKind, ClassSet, ClassSetItem, RepetitionKind, parse::Parser};

const BLANK: char = '…';

#[derive(Default)]
pub struct Message {
    /// With the first of each choice of words.
    pub text: String,
    /// The words of the other choices.
    pub variants: String,
}

impl Message {
    pub fn of(pattern: &str) -> Message {
        let mut message = Message::default();
        Parser::new().parse(pattern).iter().for_each(|ast| message.add(ast));
        let mut words: Vec<&str> = message.text.split_whitespace().collect();
        words.dedup_by(|a, b| a == b && a.starts_with(BLANK));
        Message { text: words.join(" ").replace("….…", "…"), variants: message.variants }
    }

    fn add(&mut self, ast: &Ast) {
        match ast {
            Ast::Empty(_) | Ast::Flags(_) | Ast::Assertion(_) => {}
            Ast::Literal(literal) => self.text.push(literal.c),
            Ast::Group(group) => self.add(&group.ast),
            Ast::Concat(parts) => parts.asts.iter().for_each(|part| self.add(part)),
            Ast::Alternation(choice) => self.add_choice(&choice.asts),
            Ast::Repetition(it) if it.op.kind == RepetitionKind::ZeroOrOne => self.add_optional(&it.ast),
            Ast::Repetition(it) if matches!(*it.ast, Ast::ClassBracketed(_)) => self.add_blank(),
            Ast::Repetition(it) => self.add(&it.ast),
            Ast::ClassPerl(class) if class.kind == ClassPerlKind::Space && !class.negated => self.text.push(' '),
            // A list of single characters, such as `[Cc]` or `['"]`, is a choice like any other.
            Ast::ClassBracketed(class) if !class.negated => match &class.kind {
                ClassSet::Item(ClassSetItem::Literal(only)) => self.text.push(only.c),
                ClassSet::Item(ClassSetItem::Union(all)) => match &all.items[..] {
                    [ClassSetItem::Literal(first), ClassSetItem::Literal(_), ..] => self.text.push(first.c),
                    _ => self.add_blank(),
                },
                _ => self.add_blank(),
            },
            _ => self.add_blank(),
        }
    }

    fn add_blank(&mut self) {
        if !self.text.ends_with(BLANK) {
            self.text.push(BLANK);
        }
    }

    /// Numbers are all shown, since a person looks for their own.
    fn add_choice(&mut self, branches: &[Ast]) {
        let branches: Vec<Message> = branches.iter().map(Message::of_part).collect();
        if branches.iter().all(|it| it.text.parse::<u32>().is_ok()) {
            return self.text += &branches.iter().map(|it| it.text.as_str()).collect::<Vec<_>>().join("/");
        }
        self.text += &branches[0].text;
        self.variants.extend(branches.iter().flat_map(|it| [" ", &it.text, " ", &it.variants]));
    }

    /// A space or a letter is kept, which keeps the words whole and apart.
    fn add_optional(&mut self, ast: &Ast) {
        let Message { text, variants } = Message::of_part(ast);
        if text.chars().count() == 1 && !text.starts_with(BLANK) {
            self.text += &text;
        }
        self.variants.extend([" ", &text, " ", &variants]);
    }

    fn of_part(ast: &Ast) -> Message {
        let mut message = Message::default();
        message.add(ast);
        message
    }
}

#[cfg(test)]
mod tests {
    use super::Message;

    #[test]
    fn keeps_the_words_and_blanks_the_values() {
        for (pattern, text) in [
            (r"\bXid \([^)]{4,40}\): (?<xid>74|136)\b", "Xid (…): 74/136"),
            (r"(?i)[Cc]annot (?:open|read) \S+ \d+ times?\s+now", "Cannot open … times now"),
            (r#"No module named ['"]a\.b['"](?: at all)?"#, "No module named 'a.b'"),
        ] {
            assert_eq!(Message::of(pattern).text, text);
        }
        assert!(Message::of("cannot (?:open|read) it").variants.contains("read"));
    }
}
