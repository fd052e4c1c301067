//! Where a notebook's cells lie in its file, so that a line of it can be cited by its cell.

use gputriage_model::Cell;

use crate::escapes::strip_controls;

/// Where cells share a line of the file, this much of their text is kept to tell them apart: of each, and of all.
const MOST_BYTES: (usize, usize) = (64 * 1024, 8 * 1024 * 1024);
/// A quote is known by this many letters at its end, where cleaning has changed least.
const ENDING: usize = 40;

/// In order. A log that is no notebook has none.
#[derive(Debug, Default)]
pub struct CellMap {
    spans: Vec<Span>,
    bytes: usize,
}

#[derive(Debug)]
struct Span {
    cell: Cell,
    /// The first and the last line of the file that hold its text.
    lines: Option<(u64, u64)>,
    /// The end of its text, if that stands on the file's first line.
    letters: Vec<u8>,
}

fn letters(text: &str) -> Vec<u8> {
    text.bytes().filter(|byte| byte.is_ascii_alphanumeric() || !byte.is_ascii()).collect()
}

/// Whether a line of a notebook is the one that a diagnosis quotes.
pub fn is_quoted(line: &str, quote: &str) -> bool {
    holds(&letters(line), quote)
}

fn holds(text: &[u8], quote: &str) -> bool {
    let quote = letters(quote);
    memchr::memmem::find(text, &quote[quote.len().saturating_sub(ENDING)..]).is_some()
}

impl CellMap {
    /// The cell with this line of the file. A notebook may be saved as a single line, and `quote` then tells which.
    pub fn find(&self, line: u64, quote: &str) -> Option<Cell> {
        let on_it =
            || self.spans.iter().filter(|it| it.lines.is_some_and(|(first, last)| (first..=last).contains(&line)));
        let only = on_it().next().filter(|_| on_it().count() == 1);
        only.or_else(|| on_it().rfind(|span| holds(&span.letters, quote))).map(|span| span.cell)
    }

    /// The cell with this [`Cell::number`].
    pub fn get(&self, number: u32) -> Option<Cell> {
        self.spans.get((number as usize).checked_sub(1)?).map(|span| span.cell)
    }

    pub(crate) fn open(&mut self) {
        let cell = Cell { number: self.spans.len() as u32 + 1, execution_count: None };
        self.spans.push(Span { cell, lines: None, letters: Vec::new() });
    }

    pub(crate) fn current(&mut self) -> Option<&mut Cell> {
        self.spans.last_mut().map(|span| &mut span.cell)
    }

    /// Adds a line to the current cell.
    pub(crate) fn add(&mut self, line: u64, text: &str) {
        let Some(span) = self.spans.last_mut() else { return };
        span.lines = Some((span.lines.map_or(line, |(first, _)| first), line));
        if line == 1 && self.bytes < MOST_BYTES.1 {
            self.bytes -= span.letters.len();
            span.letters.extend(letters(&strip_controls(text.to_owned())));
            if span.letters.len() > 2 * MOST_BYTES.0 {
                span.letters.drain(..span.letters.len() - MOST_BYTES.0);
            }
            self.bytes += span.letters.len();
        }
    }
}
