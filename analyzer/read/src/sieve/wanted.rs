//! The parts of the input that are to be read.

use std::ops::Range;

/// The bytes that are read before and after a line.
pub type Margins = (u64, u64);

/// In order and apart.
#[derive(Default)]
pub struct Wanted(pub Vec<Range<u64>>);

impl Wanted {
    /// Returns how many bytes that adds.
    pub fn add(&mut self, lines: &Range<u64>, (before, after): Margins) -> u64 {
        let range = lines.start.saturating_sub(before)..lines.end + after;
        let first = self.0.partition_point(|it| it.end < range.start);
        let touched = first..first + self.0[first..].iter().take_while(|it| it.start <= range.end).count();
        let had: u64 = self.0[touched.clone()].iter().map(|it| it.end - it.start).sum();
        let joined = self.0[touched.clone()].iter().fold(range, |all, it| all.start.min(it.start)..all.end.max(it.end));
        let added = joined.end - joined.start - had;
        self.0.splice(touched, [joined]);
        added
    }
}
