//! Weighs the signs of another maker's device against those of an NVIDIA GPU.

use gputriage_knowledge::Tables;
use gputriage_model::Value;

use crate::facts::{Strength, View};

const FACT: &str = "platform.accelerator";

/// A laptop has two makers' graphics, and the wrong build for a card needs that card's advice. That CUDA is available
/// shows nothing, since ROCm answers to its name.
pub fn derive(view: &mut View, tables: &Tables) {
    let Some(used) = view.get(FACT) else { return };
    let name = view.get("gpu.name").filter(|it| tables.capability_of(&it.value.to_string()).is_some());
    let driver = view.get("driver.version").filter(|it| it.value.kind().is_some());
    let has_a_card = name.into_iter().chain(driver).any(|it| it.strength >= used.strength);
    // The CPU is used beside a card by choice.
    if has_a_card && (used.value != Value::from("cpu") || used.strength == Strength::Prose) {
        view.forget(FACT);
        if view.get("gpu.present").is_some_and(|it| it.strength == Strength::Prose && it.value == Value::Bool(false)) {
            view.forget("gpu.present");
        }
    }
}
