//! Facts that one regex cannot give: from tables, lists and commands. The simple ones are signatures in the knowledge.

mod commands;
mod packages;
mod smi;
mod variables;

use std::ops::Range;

use gputriage_model::Value;

use super::block::Block;
use crate::Knowledge;
use crate::facts::{Facts, Observation, Origin, Strength};

pub use smi::Listed;

pub fn read(knowledge: &Knowledge, block: &Block, listed: &mut Listed, facts: &mut Facts) {
    let mut dump = Dump { block, facts };
    smi::read(&mut dump, listed);
    packages::read(&mut dump, knowledge);
    variables::read(&mut dump);
    commands::read(&mut dump);
}

struct Dump<'a> {
    block: &'a Block,
    facts: &'a mut Facts,
}

impl<'a> Dump<'a> {
    fn text(&self) -> &'a [u8] {
        self.block.text.as_bytes()
    }

    /// Guards a regex, which costs more to compile than the whole of a small paste costs to scan.
    fn mentions(&self, words: &[&str]) -> bool {
        words.iter().any(|word| memchr::memmem::find(self.text(), word.as_bytes()).is_some())
    }

    /// The text on the same line before an offset.
    fn before(&self, offset: usize) -> &'a str {
        let start = self.block.span(self.block.line_at(offset)).start;
        gputriage_model::slice(&self.block.text, start.max(offset.saturating_sub(200))..offset)
    }

    fn add(&mut self, name: &str, value: impl Into<Value>, firm: bool, found: Range<usize>) {
        if self.block.owns(self.block.line_at(found.start)) {
            let strength = if firm { Strength::Firm } else { Strength::Prose };
            self.facts.add(name, Observation::new(value.into(), strength, Origin::Log(self.block.quote(found))));
        }
    }
}

/// Whether the text ends with a shell's or a notebook's prompt, so that what follows was really run.
fn ends_with_prompt(before: &str) -> bool {
    gputriage_knowledge::pattern!(
        r"(?:\A[$!%+]|[\w~/\])] ?[$#%]|\A(?:\([\w.-]+\) )?(?:PS )?[A-Z]:\\[^>]*>|❯|➜[^\n]*) ?(?:sudo )?\z"
    )
    .is_match(before.as_bytes())
}
