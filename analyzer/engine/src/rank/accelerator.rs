//! Leaves out the causes and the advice that belong to another kind of accelerator than the program runs on.

use gputriage_knowledge::{Accelerator, Level, is_among};
use gputriage_model::{Action, Value};

use super::eval::Context;
use crate::facts::Strength;

impl Context<'_> {
    pub fn is_foreign_cause(&self, id: &str) -> bool {
        self.other_accelerators().any(|other| is_among(&other.causes, id))
    }

    pub fn is_foreign_advice(&self, text: &str, actions: &[Action]) -> bool {
        self.other_accelerators().any(|other| {
            let mut actions = actions.to_vec();
            let steps = actions.iter_mut().flat_map(Action::texts_mut).map(|(text, _)| text.as_str());
            let all = steps.chain([text]).collect::<Vec<_>>().join("\n").to_lowercase();
            other.words.iter().any(|word| all.contains(&word.to_lowercase()))
        })
    }

    fn other_accelerators(&self) -> impl Iterator<Item = &Accelerator> {
        let used = self.view.get("platform.accelerator").filter(|it| it.value.kind().is_some());
        self.knowledge.model().tables.accelerator.iter().filter(move |other| {
            let Some(used) = used.filter(|it| it.value != Value::from(other.name.as_str())) else { return false };
            // Someone who writes from a Mac can be speaking of a server.
            used.strength > Strength::Prose || !self.points_to(other)
        })
    }

    fn points_to(&self, accelerator: &Accelerator) -> bool {
        let mut links = self.symptoms.iter().flat_map(|it| &self.knowledge.signature(it.signature).causes);
        links.any(|(id, level)| *level >= Level::Usually && is_among(&accelerator.causes, id))
    }
}
