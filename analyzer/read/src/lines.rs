//! Cuts text into physical lines, and numbers them as editors and `grep -n` do.
//!
//! A lone CR redraws a progress bar, so what follows it keeps the line's number. Only in a file without any LF do the
//! CRs count. That shows at the file's end, so the lines before the first LF wait for their numbers.

use super::{Kind, RawLine, sieve::Part};

type Out<'a> = &'a mut dyn FnMut(RawLine);

/// A longer line is handled in pieces.
pub const LONGEST_LINE: usize = 64 * 1024;
/// No more than this waits for the first LF. The sieve has dropped most of a bar's redraws by then.
const MOST_WAITING_BYTES: usize = 12 * 1024 * 1024;

#[derive(Default)]
pub struct Lines {
    /// The line ends so far: CRs until there is an LF, and from then on LFs.
    ends: u64,
    has_lf: bool,
    waiting: Vec<RawLine>,
    waiting_bytes: usize,
    pending: Vec<u8>,
    after_cr: bool,
    in_gap: bool,
}

impl Lines {
    pub fn take(&mut self, part: Part, out: Out) {
        match part {
            Part::Read([]) | Part::Skipped([]) => {}
            Part::Read(bytes) => {
                self.in_gap = false;
                self.feed(bytes, out);
            }
            Part::Skipped(bytes) => self.skip(bytes, out),
        }
    }

    pub fn finish(&mut self, out: Out) {
        self.flush(out);
        self.waiting.drain(..).for_each(out);
    }

    fn skip(&mut self, bytes: &[u8], out: Out) {
        if !std::mem::replace(&mut self.in_gap, true) {
            self.flush(out);
            self.pass(String::new(), Some(Kind::Gap), out);
        }
        match memchr::memchr_iter(b'\n', bytes).count() {
            0 if !self.has_lf => self.ends += memchr::memchr_iter(b'\r', bytes).count() as u64,
            0 => {}
            count => self.count_lfs(count, out),
        }
        self.after_cr = bytes.ends_with(b"\r");
    }

    fn count_lfs(&mut self, count: usize, out: Out) {
        if !std::mem::replace(&mut self.has_lf, true) {
            std::mem::take(&mut self.waiting).into_iter().for_each(|line| out(RawLine { number: 1, ..line }));
            self.ends = 0;
        }
        self.ends += count as u64;
    }

    fn flush(&mut self, out: Out) {
        if !self.pending.is_empty() {
            self.emit(self.pending.len(), out);
        }
    }

    fn feed(&mut self, mut bytes: &[u8], out: Out) {
        while !bytes.is_empty() {
            let room = &bytes[..bytes.len().min(LONGEST_LINE - self.pending.len())];
            let end = memchr::memchr2(b'\n', b'\r', room);
            let text = &room[..end.unwrap_or(room.len())];
            self.pending.extend_from_slice(text);
            let follows_cr = self.after_cr && text.is_empty();
            let ending = end.map(|end| bytes[end]);
            bytes = &bytes[text.len() + usize::from(end.is_some())..];
            self.after_cr = ending == Some(b'\r');
            match ending {
                Some(ending) => {
                    if !follows_cr || (self.after_cr && !self.has_lf) {
                        self.emit(self.pending.len(), out);
                    }
                    if ending == b'\n' { self.count_lfs(1, out) } else { self.ends += u64::from(!self.has_lf) }
                }
                None if self.pending.len() == LONGEST_LINE => self.emit(cut_point(&self.pending), out),
                None => {}
            }
        }
    }

    fn emit(&mut self, length: usize, out: Out) {
        let bytes = &self.pending[..length];
        // For valid text, the first is several times faster.
        let text = str::from_utf8(bytes).map_or_else(|_| String::from_utf8_lossy(bytes).into_owned(), str::to_owned);
        self.pending.drain(..length);
        self.pass(text, None, out);
    }

    fn pass(&mut self, text: String, kind: Option<Kind>, out: Out) {
        let line = RawLine { number: self.ends + 1, text, kind };
        if self.has_lf || self.ends == 0 {
            return out(line);
        }
        self.waiting_bytes += line.text.len() + size_of::<RawLine>();
        self.waiting.push(line);
        if self.waiting_bytes > MOST_WAITING_BYTES {
            self.waiting.drain(..).for_each(out);
        }
    }
}

/// Where to cut an overlong line: at a space if there is one, since a line break there changes no match.
pub fn cut_point(line: &[u8]) -> usize {
    memchr::memrchr2(b' ', 0, line).filter(|at| *at > line.len() / 2).unwrap_or(line.len())
}
