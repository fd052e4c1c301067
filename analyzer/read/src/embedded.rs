//! Lifts the agent's block out of a paste, with or without its fence, so that it counts as host facts and not as log.
//! Whatever shares a line with the block stays in the log.

use gputriage_document::{KIND, MAX_BYTES};

use super::RawLine;

type Out<'a> = &'a mut dyn FnMut(RawLine);

/// Once an input's documents have this size together, further ones are left in the text.
const MOST_BYTES: usize = 128 * MAX_BYTES;

#[derive(Default)]
pub struct EmbeddedFacts {
    open: Option<Open>,
    /// The last lines, if they end in a fence or a brace that may yet turn out to open a document.
    held: Vec<RawLine>,
    /// A document has just ended, and its fence has not.
    awaits_fence: bool,
    documents: Vec<(u64, String)>,
    bytes: usize,
    /// The line of the first document past `MOST_BYTES`.
    pub first_unread: Option<u64>,
}

struct Open {
    line: u64,
    json: String,
    depth: usize,
    in_string: bool,
    escaped: bool,
}

impl EmbeddedFacts {
    /// Passes on what is not part of a facts document.
    pub fn push(&mut self, mut line: RawLine, out: Out) {
        loop {
            if self.open.is_none() {
                if std::mem::take(&mut self.awaits_fence)
                    && let Some(rest) = line.text.trim_start_matches(['>', ' ']).strip_prefix("```")
                {
                    line.text = rest.to_owned();
                }
                let Some(at) = start(&line.text) else { return self.hold(line, out) };
                if self.bytes >= MOST_BYTES {
                    self.first_unread.get_or_insert(line.number);
                    return self.hold(line, out);
                }
                let text = line.text.split_off(at);
                self.begin(line.clone(), out);
                line.text = text;
            }
            let Some(rest) = self.go_on(&line.text) else { return };
            if rest.trim().is_empty() {
                return;
            }
            line.text = rest.to_owned();
        }
    }

    pub fn finish(mut self, out: Out) -> Vec<(u64, String)> {
        self.close();
        self.held.into_iter().for_each(out);
        self.documents
    }

    fn hold(&mut self, line: RawLine, out: Out) {
        let text = line.text.trim_end();
        let follows_fence = text.trim_start_matches(['>', ' ']) == "{" && self.held.len() == 1;
        if !follows_fence {
            self.held.drain(..).for_each(&mut *out);
        }
        if text.ends_with('{') || text.ends_with("```json") { self.held.push(line) } else { out(line) }
    }

    /// `first` is what stands before the document's first field on its line.
    fn begin(&mut self, first: RawLine, out: Out) {
        self.open = Some(Open { line: first.number, json: "{".into(), depth: 1, in_string: false, escaped: false });
        self.held.push(first);
        for opening in ["{", "```json"] {
            let last = self.held.iter_mut().rev().find(|line| !line.text.trim_matches(['>', ' ']).is_empty());
            if let Some(line) = last {
                line.text.truncate(line.text.trim_end().strip_suffix(opening).map_or(line.text.len(), str::len));
            }
        }
        self.held.drain(..).filter(|line| !line.text.trim_matches(['>', ' ']).is_empty()).for_each(out);
    }

    /// Adds a line to the open document, and gives what is left of the line if the document ends there.
    fn go_on<'t>(&mut self, line: &'t str) -> Option<&'t str> {
        let (open, text) = (self.open.as_mut()?, line.trim_start_matches(['>', ' ']));
        // A fence or a blank line inside a document means that it was cut short.
        let rest = if text.starts_with("```") || text.is_empty() { Some(text) } else { open.append(text) };
        let rest = rest.or((open.json.len() > MAX_BYTES).then_some(""))?;
        self.close();
        Some(rest.trim_start())
    }

    fn close(&mut self) {
        if let Some(open) = self.open.take() {
            (self.bytes, self.awaits_fence) = (self.bytes + open.json.len().max(1024), true);
            self.documents.push((open.line, open.json));
        }
    }
}

/// The agent writes `kind` first.
fn start(text: &str) -> Option<usize> {
    let (before, _) = text.contains(KIND).then(|| text.split_once(KIND))??;
    Some(before.strip_suffix('"')?.trim_end().strip_suffix(':')?.trim_end().strip_suffix("\"kind\"")?.len())
}

impl Open {
    /// What follows the document, if it has ended.
    fn append<'t>(&mut self, text: &'t str) -> Option<&'t str> {
        for (at, c) in text.char_indices() {
            self.json.push(if c == '\u{a0}' { ' ' } else { c });
            match c {
                _ if self.escaped => self.escaped = false,
                '\\' => self.escaped = self.in_string,
                '"' => self.in_string = !self.in_string,
                '{' if !self.in_string => self.depth += 1,
                '}' if !self.in_string => self.depth -= 1,
                _ => {}
            }
            if self.depth == 0 {
                return Some(&text[at + 1..]);
            }
        }
        None
    }
}
