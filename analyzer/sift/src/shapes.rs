//! Gives each line a hash that its numbers do not change. Without those, most of a log is a few lines over and over.

use crate::letters::{self, CR, LF, ROOM};

/// Cuts one input into lines, a stretch at a time.
#[derive(Default)]
pub struct Shapes {
    letters: Vec<u8>,
    cells: Vec<u32>,
}

impl Shapes {
    /// Replaces `lines` with where each line ends, after its LF or CR, and its shape.
    // Inlined into the analyzer, it would be optimised for size in the page.
    #[inline(never)]
    pub fn split(&mut self, bytes: &[u8], lines: &mut Vec<(usize, u64)>) {
        self.letters.resize(self.letters.len().max(bytes.len() + ROOM), 0);
        let length = letters::extract::<true>(bytes, &mut self.letters, &mut self.cells);
        let ends = memchr::memchr2_iter(b'\n', b'\r', bytes).zip(memchr::memchr2_iter(LF, CR, &self.letters[..length]));
        let mut start = 0;
        lines.clear();
        for (end, last) in ends {
            lines.push((end + 1, hash(&self.letters[start..], last - start)));
            start = last + 1;
        }
        if lines.last().map_or(0, |(end, _)| *end) < bytes.len() {
            lines.push((bytes.len(), hash(&self.letters[start..], length - start)));
        }
    }
}

/// Of the first `length` bytes, which at least eight more follow.
fn hash(padded: &[u8], length: usize) -> u64 {
    let mix = |hash: u64, word: u64| {
        let product = (hash ^ word).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        product ^ product >> 32
    };
    let words = padded.as_chunks::<8>().0;
    let whole = words[..length / 8].iter().fold(1, |hash, word| mix(hash, u64::from_le_bytes(*word)));
    mix(whole, u64::from_le_bytes(words[length / 8]) & ((1 << (length % 8 * 8)) - 1))
}

#[cfg(test)]
mod tests {
    use super::Shapes;

    #[test]
    fn lines_have_one_shape_if_they_differ_only_in_numbers_and_bars() {
        let text = "step 1 at 0x7f3a |█  |\nStep 20 at 0x55e0c |███|\rstop 1 at 0x7f3a\n已杀死\n\nstep 3 at 0x1";
        let mut lines = Vec::new();
        Shapes::default().split(text.as_bytes(), &mut lines);
        let first_alike = |shape| lines.iter().position(|(_, other)| *other == shape);
        assert_eq!(lines.iter().filter_map(|(_, shape)| first_alike(*shape)).collect::<Vec<_>>(), [0, 0, 2, 3, 4, 0]);
        assert_eq!((&text[..lines[0].0], lines[5].0), ("step 1 at 0x7f3a |█  |\n", text.len()));
    }
}
