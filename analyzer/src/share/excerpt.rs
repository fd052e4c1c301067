//! The lines of a log that are worth keeping: all of a small one, and of a big one those around the evidence.

use std::collections::BTreeSet;

use gputriage_read::{Decoder, Head, Notebook, strip_controls};

use super::cells::Cells;

/// A log within both limits is kept whole.
const WHOLE_LINES: u64 = 5000;
pub const WHOLE_BYTES: usize = 512 * 1024;
const LONGEST_LINE: usize = 64 * 1024;
const LONGEST_LINE_OF_BIG_LOG: usize = 2000;
/// Around each wanted line; a traceback comes before its message.
const BEFORE: u64 = 40;
const AFTER: u64 = 10;

#[derive(Default)]
pub struct Excerpt {
    /// In order, with their numbers.
    pub lines: Vec<(u64, String)>,
    /// The number of the last line that was read.
    pub last: u64,
    /// Reading stopped after the last wanted line.
    pub goes_on: bool,
    /// If the log is a notebook.
    pub cells: Option<Cells>,
    wanted: BTreeSet<u64>,
    /// The line that is being read was too long to keep.
    is_cut: bool,
    is_partial: bool,
    bytes: usize,
    pending: Vec<u8>,
    /// Where in `pending` the last two parts start that CRs set apart.
    parts: (usize, usize),
}

impl Excerpt {
    /// Whether reading the log again for these lines would add nothing.
    pub fn covers(&self, lines: &BTreeSet<u64>) -> bool {
        !self.is_partial || lines.is_subset(&self.wanted)
    }

    /// The lines as a person reads them: of a notebook, those of its cells.
    pub(super) fn readable_lines(&self) -> &[(u64, String)] {
        self.cells.as_ref().map_or(&self.lines, |cells| &cells.lines)
    }

    /// Those lines, with a remark wherever some are left out.
    pub fn text(&self) -> String {
        if let Some(cells) = &self.cells {
            let lines = cells.lines.iter().map(|(_, line)| line.as_str());
            return lines
                .chain(cells.is_partial.then_some("[some lines are left out]"))
                .flat_map(|line| [line, "\n"])
                .collect();
        }
        let (mut text, mut previous) = (String::new(), 0);
        for (number, line) in &self.lines {
            if *number > previous + 1 {
                text += &format!("[{} lines left out]\n", number - previous - 1);
            }
            text.extend([line, "\n"]);
            previous = *number;
        }
        text.extend((self.goes_on || self.last > previous).then_some("[the rest is left out]\n"));
        text
    }

    fn end_line(&mut self) {
        self.last += 1;
        self.drop_redrawn();
        self.parts = (0, 0);
        let mut line = std::mem::take(&mut self.pending);
        self.bytes += line.len();
        if std::mem::take(&mut self.is_cut) {
            // Half a secret may no longer look like one.
            line.truncate(line.iter().rposition(|byte| b" \t\r,".contains(byte)).unwrap_or(0));
            line.extend(" …".bytes());
        }
        self.lines.push((self.last, readable(&line)));
        if !self.is_partial && (self.last > WHOLE_LINES || self.bytes > WHOLE_BYTES) {
            self.is_partial = true;
            self.lines.retain(|(number, _)| is_near_wanted(&self.wanted, *number));
        }
    }

    /// Of a progress bar's states, only the last stays, as on a terminal. So there is room for what follows the bar.
    fn drop_redrawn(&mut self) {
        let (before, last) = self.parts;
        let letters = |part: &[u8]| part.iter().copied().filter(u8::is_ascii_alphabetic).collect::<Vec<_>>();
        let is_bar = |part: &[u8]| memchr::memmem::find(part, b"%|").is_some() && part.trim_ascii_end().ends_with(b"]");
        let (old, new) = (&self.pending[before..last], &self.pending[last..]);
        if (is_bar(old) && is_bar(new)) || (!new.trim_ascii().is_empty() && letters(old) == letters(new)) {
            self.pending.drain(before..last);
            self.parts = (before, before);
        }
    }

    fn extend_line(&mut self, bytes: &[u8]) {
        let longest = if self.is_partial { LONGEST_LINE_OF_BIG_LOG } else { LONGEST_LINE };
        for part in bytes.split_inclusive(|byte| *byte == b'\r') {
            self.is_cut |= self.pending.len() + part.len() > longest;
            self.pending.extend(part.iter().take(longest.saturating_sub(self.pending.len())));
            if part.ends_with(b"\r") && !self.is_cut && !self.pending[self.parts.1..].trim_ascii().is_empty() {
                self.drop_redrawn();
                self.parts = (self.parts.1, self.pending.len());
            }
        }
    }

    /// How many lines from here on are not kept; `None` if no more are.
    fn lines_to_skip(&self) -> Option<u64> {
        let next = self.last + 1;
        let wanted = || self.wanted.range(next.saturating_sub(AFTER)..).next();
        if self.is_partial { wanted().map(|line| line.saturating_sub(next + BEFORE)) } else { Some(0) }
    }

    fn push(&mut self, mut bytes: &[u8]) {
        const STRIDE: usize = 4096;
        while !bytes.is_empty() {
            let Some(skip) = self.lines_to_skip() else {
                self.goes_on = true;
                return;
            };
            if skip > STRIDE as u64 {
                let (passed, rest) = bytes.split_at(bytes.len().min(skip as usize));
                self.last += memchr::memchr_iter(b'\n', passed).count() as u64;
                bytes = rest;
                // The stride may have passed all the lines to skip, but then it ended on a line break.
                continue;
            }
            let end = memchr::memchr(b'\n', bytes);
            let (line, rest) = end.map_or((bytes, &[][..]), |end| (&bytes[..end], &bytes[end + 1..]));
            if skip > 0 {
                self.last += u64::from(end.is_some());
            } else {
                self.extend_line(line);
                end.inspect(|_| self.end_line());
            }
            bytes = rest;
        }
    }
}

pub fn is_near_wanted(wanted: &BTreeSet<u64>, line: u64) -> bool {
    wanted.range(line.saturating_sub(AFTER)..=line + BEFORE).next().is_some()
}

/// Without colours or control characters.
pub fn readable(line: &[u8]) -> String {
    strip_controls(String::from_utf8_lossy(line).replace('\r', " ")).trim_end().to_owned()
}

/// Makes an [`Excerpt`] from a log's chunks, in any form that the analyzer reads.
pub struct ExcerptReader {
    decoder: Decoder,
    /// Until it shows whether the log is a notebook.
    head: Option<Head<{ 32 * 1024 }>>,
    excerpt: Excerpt,
    /// The log with its CRs as line ends, for as long as it has shown no LF.
    by_cr: Option<Excerpt>,
}

impl ExcerptReader {
    pub fn new(mut wanted: BTreeSet<u64>) -> ExcerptReader {
        // The head of a log says what ran, and where.
        wanted.extend([1, 1 + AFTER, 1 + 2 * AFTER]);
        ExcerptReader {
            decoder: Decoder::default(),
            head: Some(Head::default()),
            by_cr: Some(Excerpt { wanted: wanted.clone(), ..Excerpt::default() }),
            excerpt: Excerpt { wanted, ..Excerpt::default() },
        }
    }

    /// Whether more is wanted.
    pub fn feed(&mut self, bytes: &[u8]) -> bool {
        let mut decoder = std::mem::take(&mut self.decoder);
        decoder.feed(bytes, &mut |text| self.take(text));
        self.decoder = decoder;
        !self.excerpt.goes_on || self.excerpt.cells.is_some()
    }

    pub fn finish(mut self) -> Excerpt {
        // The diagnosis has a note on any damage.
        std::mem::take(&mut self.decoder).finish(&mut |text| self.take(text));
        if let Some(head) = self.head.as_mut().map(Head::take) {
            self.start(&head);
        }
        let mut excerpt = self.by_cr.filter(|it| it.last > 0 && self.excerpt.cells.is_none()).unwrap_or(self.excerpt);
        if excerpt.pending.iter().any(|byte| *byte != 0) {
            excerpt.end_line();
        }
        excerpt
    }

    fn start(&mut self, head: &[u8]) {
        (self.head, self.excerpt.cells) = (None, Notebook::starts(head).then(Cells::default));
        self.take(head);
    }

    fn take(&mut self, text: &[u8]) {
        let Some(head) = &mut self.head else {
            self.excerpt.cells.iter_mut().for_each(|cells| cells.feed(text, &self.excerpt.wanted));
            self.by_cr.take_if(|_| text.contains(&b'\n'));
            if let Some(by_cr) = &mut self.by_cr {
                by_cr.push(&text.iter().map(|byte| if *byte == b'\r' { b'\n' } else { *byte }).collect::<Vec<_>>());
            }
            return self.excerpt.push(text);
        };
        if let Some((head, rest)) = head.fill(text) {
            self.start(&head);
            self.take(rest);
        }
    }
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use super::*;

    fn read(log: &[u8], wanted: &[u64], chunk: usize) -> Excerpt {
        let mut reader = ExcerptReader::new(wanted.iter().copied().collect());
        let _ = log.chunks(chunk).all(|chunk| reader.feed(chunk));
        reader.finish()
    }

    #[test]
    fn a_small_log_is_whole_and_plain() {
        assert_eq!(read(b"\x1b[31mred\x1b[0m\r\n\nlast", &[], 3).text(), "red\n\nlast\n");
        assert_eq!(read(b"\xff\xfea\0\n\0b\0\n\0", &[], 3).text(), "a\nb\n");
    }

    #[test]
    fn a_bar_is_one_line_with_its_last_state_and_crs_count_only_without_any_lf() {
        let bar: String = (0..=9000).map(|step| format!("\r {}%|##| {step}/9000 [3it/s]", step / 90)).collect();
        for chunk in [7, 1 << 20] {
            let excerpt = read(format!("{bar}\rKilled\r\nnext\n").as_bytes(), &[], chunk);
            assert_eq!(excerpt.lines, [(1, " 100%|##| 9000/9000 [3it/s] Killed".into()), (2, "next".into())]);
            assert_eq!(read(b"one\r\rthree\r", &[], chunk).text(), "one\n\nthree\n");
        }
    }

    #[test]
    fn a_big_log_keeps_its_head_and_the_lines_around_the_wanted_ones() {
        let log: String = (1..=100_000).map(|number| format!("line {number}\n")).collect();
        let mut packed = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
        packed.write_all(log.as_bytes()).unwrap();
        let expected: Vec<_> =
            (1..=31).chain(2960..=3010).chain(79_960..=80_010).map(|n| (n, format!("line {n}"))).collect();
        for (bytes, chunk) in [(log.as_bytes(), 7), (log.as_bytes(), 1 << 20), (&packed.finish().unwrap(), 1000)] {
            let excerpt = read(bytes, &[3000, 80_000], chunk);
            assert_eq!(excerpt.lines, expected);
            assert!(excerpt.covers(&[3000].into()) && !excerpt.covers(&[50_000].into()));
            assert!(excerpt.text().ends_with("line 80010\n[the rest is left out]\n"));
        }
    }
}
