//! Finds the failures and facts in clean lines, and ranks their causes. It formats no output, and what it knows of
//! libraries, versions and GPUs is in the knowledge.
//!
//! A [`Scan`] takes the lines. [`rank`] weighs it with [`HostFacts`] and answers, and gives what is [`Ranked`].

#![allow(missing_docs)]

mod facts;
mod hangs;
mod hosts;
mod install;
mod knowledge;
mod rank;
mod scan;

pub use facts::{
    Facts, Observation, Origin, Strength,
    host::{HostFacts, HostFactsError},
};
pub use hangs::{Recorded, Recording};
pub use hosts::{Places, TRAITS, roster};
pub use knowledge::Knowledge;
pub use rank::{Evidence, Ranked, rank, signatures_that_count};
pub use scan::{Scan, patterns_in, sieve};
