//! Reads the cells and outputs of an `.ipynb` file as lines.
//!
//! It follows the JSON's strings rather than parsing the whole, so that it streams, takes a file that was cut short, and
//! knows the cell of each line, and the line of the file that it stands on.

use gputriage_knowledge::pattern;
use gputriage_model::Cell;

use super::{
    CellMap, Kind, RawLine,
    lines::{LONGEST_LINE, cut_point},
};

/// Stands before each line of a cell's code where a notebook is written out as text, as it does in Jupyter.
pub const CODE_PROMPT: &str = "In [ ]: ";

/// Takes a line with that prompt for code again.
pub fn read_prompt(line: &mut RawLine) {
    if line.kind.is_none() && line.text.starts_with(CODE_PROMPT) {
        line.text.drain(..CODE_PROMPT.len());
        line.kind = Some(Kind::Source);
    }
}

/// Which part of which cell a line is.
#[derive(Clone, Copy)]
pub struct CellPart {
    /// Its [`Cell::number`].
    pub cell: u32,
    /// It is an error's bare message, which its traceback has too.
    pub is_summary: bool,
}

type Out<'a> = &'a mut dyn FnMut(RawLine, CellPart);

#[derive(Default)]
pub struct Notebook {
    pub cells: CellMap,
    /// How many objects are open. A cell is the second, under the key `cells`.
    depth: u32,
    in_cells: bool,
    newlines: u64,
    in_string: bool,
    /// The bytes of an escape so far, after the backslash.
    escape: Option<Vec<u8>>,
    /// The current string, or the one that has just ended and may yet turn out to be a key.
    string: Vec<u8>,
    key: Vec<u8>,
    in_markdown: bool,
}

impl Notebook {
    pub fn starts(head: &[u8]) -> bool {
        head.trim_ascii_start().starts_with(b"{") && pattern!(r#""cells"\s*:\s*\[|"nbformat"\s*:"#).is_match(head)
    }

    pub fn feed(&mut self, bytes: &[u8], out: Out) {
        for &byte in bytes {
            match (self.in_string, self.escape.take(), byte) {
                (true, Some(escape), _) => self.continue_escape(escape, byte, out),
                (true, None, b'\\') => self.escape = Some(Vec::new()),
                (_, _, b'"') => self.in_string = !self.in_string,
                (true, None, _) => self.push(byte, out),
                (false, _, b':') => {
                    self.key = std::mem::take(&mut self.string);
                    self.in_cells = if self.depth == 1 { self.key == b"cells" } else { self.in_cells };
                }
                (false, _, b'{') => {
                    self.depth = self.depth.saturating_add(1);
                    (self.in_cells && self.depth == 2).then(|| self.cells.open());
                }
                (false, _, b'0'..=b'9') if self.depth == 2 && self.key == b"execution_count" => {
                    if let Some(Cell { execution_count: count, .. }) = self.cells.current() {
                        *count = Some(count.unwrap_or(0).saturating_mul(10).saturating_add(u32::from(byte - b'0')));
                    }
                }
                (false, _, b',' | b']' | b'}' | b'\n') => {
                    if self.key == b"cell_type" && !self.string.is_empty() {
                        self.in_markdown = self.string == b"markdown";
                    }
                    self.emit(self.string.len(), out);
                    self.newlines += u64::from(byte == b'\n');
                    self.depth = self.depth.saturating_sub(u32::from(byte == b'}'));
                }
                (false, _, _) => {}
            }
        }
    }

    fn continue_escape(&mut self, mut escape: Vec<u8>, byte: u8, out: Out) {
        escape.push(byte);
        match &escape[..] {
            [b'n' | b'r'] => self.emit(self.string.len(), out),
            [b't' | b'b' | b'f'] => self.push(b' ', out),
            [b'u', digits @ ..] if digits.len() < 4 => self.escape = Some(escape),
            [b'u', digits @ ..] => {
                let code = u32::from_str_radix(&String::from_utf8_lossy(digits), 16).ok();
                let decoded = code.and_then(char::from_u32).unwrap_or(char::REPLACEMENT_CHARACTER);
                decoded.encode_utf8(&mut [0; 4]).bytes().for_each(|byte| self.push(byte, out));
            }
            _ => self.push(byte, out),
        }
    }

    fn push(&mut self, byte: u8, out: Out) {
        self.string.push(byte);
        if self.string.len() >= LONGEST_LINE {
            self.emit(cut_point(&self.string), out);
        }
    }

    fn emit(&mut self, length: usize, out: Out) {
        let source = match &self.key[..] {
            b"source" if !self.in_markdown => Some(true),
            b"text" | b"text/plain" | b"traceback" | b"evalue" => Some(false),
            _ => None,
        };
        if let Some(source) = source.filter(|_| length > 0) {
            let (number, text) = (self.newlines + 1, String::from_utf8_lossy(&self.string[..length]).into_owned());
            self.cells.add(number, &text);
            let cell = self.cells.current().map_or(0, |cell| cell.number);
            let part = CellPart { cell, is_summary: self.key == b"evalue" };
            out(RawLine { number, text, kind: source.then_some(Kind::Source) }, part);
        }
        self.string.drain(..length);
    }
}
