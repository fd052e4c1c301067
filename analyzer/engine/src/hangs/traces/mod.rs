//! What logs hold of a hang: pasted [`dumps`] of stacks, the [`messages`] of ranks that gave up waiting, flight
//! [`recorder`]s' files, and a [`clock`] that stopped long before the job did.

mod clock;
mod dumps;
mod messages;
mod pickle;
mod recorder;

use clock::Clock;
pub use dumps::{Dump, Dumps, rank_in};
pub use messages::{Message, Messages};
pub use recorder::{Recorded, Recording, Records};

use crate::{
    facts::{Facts, Quote},
    scan::{Block, Hit},
};

#[derive(Default)]
pub struct Traces {
    pub(super) dumps: Dumps,
    pub(super) messages: Messages,
    pub(super) recordings: Vec<Records>,
    clock: Clock,
}

impl Traces {
    pub(crate) fn is_empty(&self) -> bool {
        self.dumps.all.is_empty() && self.messages.all.is_empty() && self.recordings.is_empty()
    }

    /// Takes each line as it was written, before the time at its start is stripped.
    pub fn see_verbatim(&mut self, line: &str) {
        self.clock.see(line);
    }

    /// Some repeats of an input went unread, and a rank's complaint may have been among them.
    pub fn note_thinning(&mut self) {
        self.messages.is_cut = true;
    }

    pub(crate) fn read(&mut self, block: &Block, hits: &[Hit]) {
        self.dumps.read(block);
        for hit in hits.iter().filter(|hit| !hit.role.is_event() && block.owns(hit.line)) {
            self.messages.read(block, hit);
            self.clock.read(block, hit);
        }
    }

    pub(crate) fn end_input(&mut self, facts: &mut Facts) {
        self.dumps.end_input();
        facts.extend(std::mem::take(&mut self.clock).silence());
    }

    /// Adds the traces of inputs that come after so many others.
    pub(crate) fn append(&mut self, mut other: Traces, inputs: usize) {
        let records = other.recordings.iter_mut().flat_map(|it| &mut it.counts).map(|it| &mut it.quote);
        let dumps = other.dumps.all.iter_mut().map(|it| &mut it.quote);
        let messages = other.messages.all.iter_mut().map(|it| &mut it.quote);
        records.chain(dumps).chain(messages).for_each(|quote: &mut Quote| quote.input += inputs);
        self.recordings.append(&mut other.recordings);
        self.dumps.all.append(&mut other.dumps.all);
        self.messages.all.append(&mut other.messages.all);
        self.messages.is_cut |= other.messages.is_cut;
    }
}

/// The text of a hit's named group.
fn capture<'h>(hit: &'h Hit, name: &str) -> Option<&'h str> {
    hit.captures.iter().find(|(own, _)| own == name).map(|(_, text)| text.as_str())
}
