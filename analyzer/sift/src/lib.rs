//! The loops that every byte of a large log passes through.
//!
//! They are a crate of their own so that they are compiled for speed even in the page, which is compiled for size. Only
//! the analyzer uses it: it is no part of the public interface, and changes without notice.
//!
//! A [`Filter`] finds thousands of strings in a text. [`Shapes`] tells which lines repeat but for their numbers. A
//! [`MarkSearch`] finds [`Marks`] in raw bytes: it copies out their letters, and gives those to filters.

mod filter;
mod letters;
mod marks;
mod shapes;

pub use filter::{Filter, PADDING, Strings};
pub use letters::is_mark_letter;
pub use marks::{MarkSearch, Marks, Needle, mark_of};
pub use shapes::Shapes;

/// The same cases on every run.
#[cfg(test)]
fn seeded(cases: u32) -> proptest::test_runner::Config {
    let rng_seed = proptest::test_runner::RngSeed::Fixed(7);
    proptest::test_runner::Config { cases, rng_seed, failure_persistence: None, ..Default::default() }
}
