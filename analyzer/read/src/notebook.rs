//! Reads the cells and outputs of an `.ipynb` file as lines.
//!
//! It follows the JSON's strings rather than parsing the whole, so that it streams, takes a file that was cut short, and
//! knows the line of the file that each output stands on.

use gputriage_knowledge::pattern;

use super::{
    Kind, RawLine,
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

#[derive(Default)]
pub struct Notebook {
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

    pub fn feed(&mut self, bytes: &[u8], out: &mut dyn FnMut(RawLine)) {
        for &byte in bytes {
            match (self.in_string, self.escape.take(), byte) {
                (true, Some(escape), _) => self.continue_escape(escape, byte, out),
                (true, None, b'\\') => self.escape = Some(Vec::new()),
                (_, _, b'"') => self.in_string = !self.in_string,
                (true, None, _) => self.push(byte, out),
                (false, _, b':') => self.key = std::mem::take(&mut self.string),
                (false, _, b',' | b']' | b'}' | b'\n') => {
                    if self.key == b"cell_type" && !self.string.is_empty() {
                        self.in_markdown = self.string == b"markdown";
                    }
                    self.emit(self.string.len(), out);
                    self.newlines += u64::from(byte == b'\n');
                }
                (false, _, _) => {}
            }
        }
    }

    fn continue_escape(&mut self, mut escape: Vec<u8>, byte: u8, out: &mut dyn FnMut(RawLine)) {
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

    fn push(&mut self, byte: u8, out: &mut dyn FnMut(RawLine)) {
        self.string.push(byte);
        if self.string.len() >= LONGEST_LINE {
            self.emit(cut_point(&self.string), out);
        }
    }

    fn emit(&mut self, length: usize, out: &mut dyn FnMut(RawLine)) {
        let source = match &self.key[..] {
            b"source" if !self.in_markdown => Some(true),
            b"text" | b"text/plain" | b"traceback" | b"evalue" => Some(false),
            _ => None,
        };
        if let Some(source) = source.filter(|_| length > 0) {
            out(RawLine {
                number: self.newlines + 1,
                text: String::from_utf8_lossy(&self.string[..length]).into_owned(),
                kind: source.then_some(Kind::Source),
            });
        }
        self.string.drain(..length);
    }
}
