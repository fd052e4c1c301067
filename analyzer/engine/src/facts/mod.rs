//! Facts: typed values with their origins, in one vocabulary for the log, the host and the person's answers.
//!
//! [`Facts`] collects observations as they come. [`View`] is what is believed about one failure: one observation for
//! each name, chosen by scope, plus the facts that `derive` works out.

pub mod conflicts;
mod derive;
pub mod host;
mod missing;
mod packages;
mod view;

use std::{collections::BTreeMap, ops::Range};

pub use conflicts::Conflict;
use derive::newest_cuda;
pub use view::{Disagreement, View};

use gputriage_model::Value;

/// Limits on what a log can make the store hold.
const MOST_NAMES: usize = 2000;
const MOST_VALUES: usize = 8;

/// A line of a log, cleaned, with the part that matters.
#[derive(Clone, Debug, PartialEq)]
pub struct Quote {
    pub input: usize,
    pub line: u64,
    pub text: String,
    pub mark: Range<usize>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Origin {
    Log(Quote),
    Host,
    Answer,
}

/// How far an observation can be trusted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Strength {
    /// It supports or weakens, and no more.
    Prose,
    /// A probe of another process, or at a later moment: it can show a fault, but cannot rule one out.
    Later,
    Firm,
}

#[derive(Clone, Debug)]
pub struct Observation {
    pub value: Value,
    pub strength: Strength,
    /// Several for a derived fact.
    pub origins: Vec<Origin>,
}

impl Observation {
    pub fn new(value: Value, strength: Strength, origin: Origin) -> Self {
        Observation { value, strength, origins: vec![origin] }
    }
}

/// Observations from one source, in the order in which they were made.
#[derive(Clone, Debug, Default)]
pub struct Facts(BTreeMap<String, Vec<Observation>>);

impl Facts {
    pub fn add(&mut self, name: &str, observation: Observation) {
        if self.0.len() >= MOST_NAMES && !self.0.contains_key(name) {
            return;
        }
        let known = self.0.entry(name.to_owned()).or_default();
        let peers = || known.iter().filter(|old| old.strength >= observation.strength);
        if peers().count() < MOST_VALUES && !peers().any(|old| old.value == observation.value) {
            known.push(observation);
        }
    }

    pub fn extend(&mut self, facts: impl IntoIterator<Item = (String, Observation)>) {
        facts.into_iter().for_each(|(name, observation)| self.add(&name, observation));
    }

    /// Adds facts from inputs that come after so many others.
    pub fn append(&mut self, other: Facts, inputs: usize) {
        for (name, observations) in other.0 {
            for mut observation in observations {
                for origin in &mut observation.origins {
                    if let Origin::Log(quote) = origin {
                        quote.input += inputs;
                    }
                }
                self.add(&name, observation);
            }
        }
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    fn all(&self) -> impl Iterator<Item = (&String, &Observation)> {
        self.0.iter().flat_map(|(name, all)| all.iter().map(move |it| (name, it)))
    }

    /// Makes a fact only a hint.
    pub fn doubt(&mut self, name: &str) {
        self.0.get_mut(name).into_iter().flatten().for_each(|it| it.strength = Strength::Prose);
    }

    /// The best observation of each fact: the first of the strongest. Where those disagree, as in a report that
    /// compares two machines, it is only a hint.
    pub fn best(&self) -> impl Iterator<Item = (&String, Observation)> {
        self.0.iter().filter_map(|(name, all)| {
            let strongest = all.iter().map(|it| it.strength).max()?;
            let mut peers = all.iter().filter(|it| it.strength == strongest);
            if name == "device.requested" {
                let highest = peers.max_by(|a, b| a.value.compare(&b.value).unwrap_or(std::cmp::Ordering::Equal))?;
                return Some((name, highest.clone()));
            }
            let mut best = peers.next()?.clone();
            // Names and paths are spelled in many ways, so only typed values and variables can disagree.
            let comparable = !matches!(best.value, Value::Text(_)) || name.starts_with("env.");
            if comparable && peers.any(|other| !other.value.agrees_with(&best.value)) {
                best.strength = Strength::Prose;
            }
            Some((name, best))
        })
    }
}
