//! What is believed about one failure, once the sources have been weighed against each other.

use std::collections::BTreeMap;

use gputriage_knowledge::{Framework, Model, Scope};
use gputriage_model::{Value, Version};

use super::{Facts, Observation, Origin, Strength, derive};

#[derive(Clone, Debug, Default)]
pub struct View(BTreeMap<String, Observation>);

/// A fact on which the log and the host disagree.
pub struct Disagreement {
    pub fact: String,
    pub log: Observation,
    pub host: Value,
}

impl View {
    /// `own` holds what the failure's own messages say, which outweighs the rest of the log.
    pub fn new(
        model: &Model,
        log: &Facts,
        own: &Facts,
        host: &Facts,
        answers: &Facts,
        framework: Option<&Framework>,
    ) -> View {
        let mut view = View::default();
        // Figures from two out-of-memory messages must not meet in one sum.
        let own_memory = own.best().any(|(name, _)| name.starts_with("memory."));
        view.0.extend(log.best().filter(|(name, _)| !(own_memory && name.starts_with("memory."))).map(owned));
        for (name, observation) in own.best() {
            if view.get(name).is_none_or(|old| old.strength <= observation.strength) {
                view.0.insert(name.clone(), observation);
            }
        }
        // What the agent saw under other variables than the job's says nothing about the job.
        let own_devices = view.get("env.CUDA_VISIBLE_DEVICES").is_some();
        for (name, probed) in host.best().filter(|(name, _)| !(own_devices && *name == "gpu.visible_count")) {
            let about_machine = model.fact(name).is_some_and(|fact| fact.scope == Scope::Machine);
            let wins = view.get(name).is_none_or(|logged| match about_machine {
                true => probed.strength >= logged.strength,
                false => logged.strength == Strength::Prose && !name.starts_with("env."),
            });
            if wins {
                view.0.insert(name.clone(), probed);
            }
        }
        view.0.extend(answers.best().map(owned));
        derive::all(&mut view, model, framework);
        view
    }

    /// The facts about the machine on which a probe contradicts the log.
    pub fn disagreements(model: &Model, log: &Facts, host: &Facts) -> Vec<Disagreement> {
        let host: BTreeMap<_, _> = host.best().collect();
        let disagreement = |(name, log): (&String, Observation)| {
            let probed = &host.get(name)?.value;
            let comparable = log.strength == Strength::Firm && !matches!(probed, Value::Text(_));
            (comparable && model.fact(name)?.scope == Scope::Machine && !probed.agrees_with(&log.value))
                .then(|| Disagreement { fact: name.clone(), log, host: probed.clone() })
        };
        log.best().filter_map(disagreement).collect()
    }

    pub fn get(&self, name: &str) -> Option<&Observation> {
        self.0.get(name)
    }

    pub fn iter(&self) -> impl Iterator<Item = (&String, &Observation)> {
        self.0.iter()
    }

    pub fn insert(&mut self, name: String, observation: Observation) {
        self.0.entry(name).or_insert(observation);
    }

    pub(super) fn forget(&mut self, name: &str) {
        self.0.remove(name);
    }

    pub(super) fn work_out<T: Into<Value>>(&self, rule: impl FnOnce(&mut Inputs) -> Option<T>) -> Option<Observation> {
        let mut inputs = Inputs { view: self, strength: Strength::Firm, origins: Vec::new() };
        let value = rule(&mut inputs)?.into();
        Some(Observation { value, strength: inputs.strength, origins: inputs.origins })
    }

    /// Works out a fact from others. It is as strong as the weakest fact that `rule` read, has the origins of them all,
    /// and gives way to an observation that is at least as strong.
    pub(super) fn derive<T: Into<Value>>(&mut self, name: &str, rule: impl FnOnce(&mut Inputs) -> Option<T>) {
        let Some(derived) = self.work_out(rule) else { return };
        if self.get(name).is_none_or(|old| old.strength < derived.strength) {
            self.0.insert(name.to_owned(), derived);
        }
    }
}

fn owned((name, observation): (&String, Observation)) -> (String, Observation) {
    (name.clone(), observation)
}

/// Reads facts for a derivation, and remembers which.
pub struct Inputs<'a> {
    view: &'a View,
    strength: Strength,
    origins: Vec<Origin>,
}

impl<'a> Inputs<'a> {
    pub fn view(&self) -> &'a View {
        self.view
    }

    /// Looks at a fact without depending on it.
    pub fn peek(&self, name: &str) -> Option<&'a Value> {
        self.view.get(name).map(|observation| &observation.value)
    }

    pub fn value(&mut self, name: &str) -> Option<&'a Value> {
        let observation = self.view.get(name)?;
        self.strength = self.strength.min(observation.strength);
        for origin in &observation.origins {
            if !self.origins.contains(origin) {
                self.origins.push(origin.clone());
            }
        }
        Some(&observation.value)
    }

    /// Marks the result as resting on an assumption.
    pub fn assume(&mut self) {
        self.strength = Strength::Prose;
    }

    pub fn flag(&mut self, name: &str) -> Option<bool> {
        if let Value::Bool(flag) = self.value(name)? { Some(*flag) } else { None }
    }

    pub fn number(&mut self, name: &str) -> Option<i64> {
        if let Value::Number(number) = self.value(name)? { Some(*number) } else { None }
    }

    pub fn size(&mut self, name: &str) -> Option<u64> {
        if let Value::Size(size) = self.value(name)? { Some(*size) } else { None }
    }

    pub fn text(&mut self, name: &str) -> Option<&'a str> {
        if let Value::Text(text) = self.value(name)? { Some(text) } else { None }
    }

    pub fn version(&mut self, name: &str) -> Option<&'a Version> {
        if let Value::Version(version) = self.value(name)? { Some(version) } else { None }
    }

    /// A version's major and minor.
    pub fn pair(&mut self, name: &str) -> Option<(u32, u32)> {
        self.version(name).map(Version::pair)
    }
}
