//! Every number that ranking uses. `docs/knowledge-format.md` explains them.

use gputriage_knowledge::Level;

pub const fn start(level: Level) -> i32 {
    match level {
        Level::Always => 14,
        Level::Usually => 8,
        Level::Often => 6,
        Level::Sometimes => 4,
        Level::Rarely => 1,
    }
}

/// For each further symptom that a cause explains, and the most that they add.
pub const FURTHER_SYMPTOM: i32 = 2;
pub const MOST_FROM_FURTHER_SYMPTOMS: i32 = 4;

/// For `supports`, and against for `weakens`.
pub const EVIDENCE: i32 = 3;
/// The same from prose.
pub const HINT: i32 = 2;
/// `confirms` and `rules-out` from a fact that is too weak for either.
pub const STRONG_HINT: i32 = 4;

/// A cause with fewer points is not shown.
pub const SHOWN: i32 = 2;
pub const MOST_RIVALS: usize = 5;

/// What the first cause needs to be `likely`: this many points, and this lead over the second.
pub const LIKELY: i32 = 8;
pub const LIKELY_LEAD: i32 = 4;
