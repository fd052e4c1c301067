//! Looks at the head of the decoded bytes to see what kind of file this is, and has them cut into lines accordingly.

use super::{RawLine, decode::Head, lines::Lines, notebook::Notebook, sieve::Sieve};

type Out<'a> = &'a mut dyn FnMut(RawLine);

/// So much of its start decides what kind of file an input is.
pub const HEAD_BYTES: usize = 32 * 1024;

#[derive(Default)]
pub struct Splitter {
    state: State,
    sieve: Sieve,
}

enum State {
    Unknown(Head<HEAD_BYTES>),
    Text(Lines),
    Notebook(Notebook),
    Binary,
}

impl Default for State {
    fn default() -> Self {
        State::Unknown(Head::default())
    }
}

pub struct Ending {
    pub binary: bool,
    pub thinned: crate::Thinned,
    pub cells: Option<crate::CellMap>,
}

impl Splitter {
    pub fn new(sieve: Sieve) -> Splitter {
        Splitter { state: State::default(), sieve }
    }

    fn start(&mut self, head: &[u8], out: Out) {
        self.state = if is_binary(head) {
            State::Binary
        } else if Notebook::starts(head) {
            State::Notebook(Notebook::default())
        } else {
            State::Text(Lines::default())
        };
        self.feed(head, out);
    }

    pub fn feed(&mut self, bytes: &[u8], out: Out) {
        match &mut self.state {
            State::Unknown(head) => {
                let Some((head, rest)) = head.fill(bytes) else { return };
                self.start(&head, out);
                self.feed(rest, out);
            }
            State::Text(lines) => self.sieve.feed(bytes, &mut |part| lines.take(part, out)),
            State::Notebook(notebook) => notebook.feed(bytes, &mut |line, _| out(line)),
            State::Binary => {}
        }
    }

    pub fn finish(mut self, out: Out) -> Ending {
        if let State::Unknown(head) = &mut self.state {
            let head = head.take();
            self.start(&head, out);
        }
        if let State::Text(lines) = &mut self.state {
            self.sieve.finish(&mut |part| lines.take(part, out));
            lines.finish(out);
        }
        let binary = matches!(self.state, State::Binary);
        let cells = if let State::Notebook(notebook) = self.state { Some(notebook.cells) } else { None };
        Ending { binary, thinned: self.sieve.thinned(), cells }
    }
}

/// NUL is left out of the count: real logs have long runs of it where a file was truncated under its writer.
fn is_binary(head: &[u8]) -> bool {
    let control = head.iter().filter(|byte| matches!(byte, 1..=6 | 14..=26 | 28..=31)).count();
    control > 8 && control * 25 > String::from_utf8_lossy(head).chars().filter(|c| *c != '\0').count()
}

/// For a file that nobody named as a log. Tensors and images can have few control characters, but they have lone NULs.
pub fn is_surely_text(head: &[u8]) -> bool {
    let (start, lone) = (&head[..head.len().min(1024)], |run: &[u8]| run[0] == 0 && run.len() < 32);
    let has_lone_nul = start.chunk_by(|a, b| (*a == 0) == (*b == 0)).rev().skip(1).any(lone);
    encoding_rs::Encoding::for_bom(head).is_some() || !(is_binary(head) || has_lone_nul)
}
