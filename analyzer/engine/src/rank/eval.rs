//! Evaluates the knowledge's conditions and fills its templates, for one failure.

use std::{borrow::Cow, cmp::Ordering, collections::BTreeMap};

use gputriage_knowledge::{Condition, Fix, Problem, Relation, Test, template};
use gputriage_model::{Action, Type, Value, Version};

use crate::{
    Knowledge,
    facts::{Observation, Origin, Quote, Strength, View},
    install,
    scan::Symptom,
};

pub struct Context<'a> {
    pub knowledge: &'a Knowledge,
    pub view: &'a View,
    pub symptoms: &'a [Symptom],
    /// The first match of each signature in the whole input.
    pub seen: &'a BTreeMap<usize, Quote>,
}

/// A condition's value, with what it rests on. An unknown one is `None`.
pub struct Truth {
    pub holds: bool,
    pub strength: Strength,
    pub origins: Vec<Origin>,
}

impl Truth {
    fn quoted(quote: Option<&Quote>) -> Truth {
        Truth {
            holds: quote.is_some(),
            strength: Strength::Firm,
            origins: quote.cloned().map(Origin::Log).into_iter().collect(),
        }
    }
}

impl Context<'_> {
    /// The grounds for a condition, if it is true.
    pub fn proof(&self, condition: &Condition) -> Option<Truth> {
        self.truth(condition).filter(|truth| truth.holds)
    }

    pub fn allows(&self, condition: Option<&Condition>) -> bool {
        condition.is_none_or(|condition| self.proof(condition).is_some())
    }

    /// Whether the installed version has a problem; `None` if either side does not say.
    pub fn affects(&self, problem: &Problem) -> Option<Truth> {
        let fact = format!("package.{}", problem.package);
        self.value(&fact)?;
        self.truth(&Condition::Fact(fact, Test::Satisfies(problem.affected.clone()?)))
    }

    pub fn truth(&self, condition: &Condition) -> Option<Truth> {
        match condition {
            Condition::All(parts) => self.combine(parts, false),
            Condition::Any(parts) => self.combine(parts, true),
            Condition::Not(inner) => self.truth(inner).map(|truth| Truth { holds: !truth.holds, ..truth }),
            Condition::Symptom(id) => {
                let found = self.symptoms.iter().find(|symptom| self.knowledge.signature(symptom.signature).id == *id);
                Some(Truth::quoted(found.map(|symptom| &symptom.quote)))
            }
            Condition::Seen(id) => {
                let index = self.knowledge.signature_index(id)?;
                let hint = self.knowledge.signature(index).role == gputriage_knowledge::Role::Hint
                    && self.seen.contains_key(&index);
                let truth = Truth::quoted(self.seen.get(&index));
                Some(Truth { strength: if hint { Strength::Prose } else { truth.strength }, ..truth })
            }
            Condition::Through(package) => {
                let all = self.value("failure.through").map(|it| it.to_string()).unwrap_or_default();
                Some(Truth { holds: all.split(' ').any(|it| it == package), ..Truth::quoted(None) })
            }
            Condition::Relation(first, relation, second) => {
                let (first, second) = (self.fact(first)?, self.fact(second)?);
                Some(Truth {
                    holds: relate(&first.value, *relation, &second.value)?,
                    strength: first.strength.min(second.strength),
                    origins: [&first.origins[..], &second.origins].concat(),
                })
            }
            Condition::Fact(name, test) => match (self.fact(name).as_deref(), test) {
                (None, Test::Known(wanted)) => Some(Truth { holds: !wanted, ..Truth::quoted(None) }),
                (None, _) => None,
                (Some(Observation { value, strength, origins }), _) => {
                    Some(Truth { holds: self.passes(value, test)?, strength: *strength, origins: origins.clone() })
                }
            },
        }
    }

    /// One part with the `decisive` value settles it, and the strongest such part is the proof. Otherwise it takes all.
    fn combine(&self, parts: &[Condition], decisive: bool) -> Option<Truth> {
        let truths: Vec<Option<Truth>> = parts.iter().map(|part| self.truth(part)).collect();
        if truths.iter().flatten().any(|truth| truth.holds == decisive) {
            return truths
                .into_iter()
                .flatten()
                .filter(|truth| truth.holds == decisive)
                .rev()
                .max_by_key(|truth| truth.strength);
        }
        let (mut all, mut setting) = (Truth { holds: !decisive, ..Truth::quoted(None) }, Vec::new());
        for (part, truth) in parts.iter().zip(truths) {
            let truth = truth?;
            all.strength = all.strength.min(truth.strength);
            // Where the program ran only qualifies the rest, which is what a reader wants to see.
            let is_setting =
                matches!(part, Condition::Fact(name, _) if name == "platform.wsl" || name == "container.present");
            if is_setting { &mut setting } else { &mut all.origins }.extend(truth.origins);
        }
        if all.origins.is_empty() {
            all.origins = setting;
        }
        Some(all)
    }

    fn passes(&self, value: &Value, test: &Test) -> Option<bool> {
        let order = |bound: &Value| coerce(value, bound)?.compare(bound);
        match (test, value) {
            (Test::Known(wanted), _) => Some(value.kind().is_some() == *wanted),
            (Test::Absent(_), Value::Blank) => None,
            (Test::Absent(wanted), _) => Some((*value == Value::Absent) == *wanted),
            (Test::In(options), Value::Blank) if options.contains(&Value::from("")) => None,
            (_, Value::Absent | Value::Blank) => Some(false),
            (Test::In(options), _) => Some(options.iter().any(|option| match (coerce(value, option), option) {
                (Some(Value::Version(version)), Value::Version(prefix)) => version.starts_with(prefix),
                (coerced, _) => coerced.as_ref() == Some(option),
            })),
            (Test::Satisfies(versions), _) => Some(versions.contains(&Version::parse(&value.to_string())?)),
            (Test::Matches(pattern), _) => Some(self.knowledge.is_match(pattern, &value.to_string())),
            (Test::Less(bound), _) => order(bound).map(Ordering::is_lt),
            (Test::AtMost(bound), _) => order(bound).map(Ordering::is_le),
            (Test::Greater(bound), _) => order(bound).map(Ordering::is_gt),
            (Test::AtLeast(bound), _) => order(bound).map(Ordering::is_ge),
        }
    }

    fn fact(&self, name: &str) -> Option<Cow<'_, Observation>> {
        self.view.look_up(self.knowledge.model(), name)
    }

    fn value(&self, fact: &str) -> Option<Value> {
        self.fact(fact).map(|observation| observation.value.clone()).filter(|value| value.kind().is_some())
    }

    /// A sentence that is shown whatever is known.
    pub fn sentence(&self, text: &str) -> String {
        template::fill_or(text, |fact| self.value(fact).map(|it| it.to_string()), |_| "(unknown)".to_owned())
    }

    /// A sentence; `None` if it needs a fact that is not known.
    pub fn known_sentence(&self, text: &str) -> Option<String> {
        template::fill(text, |fact| self.value(fact).map(|it| it.to_string()))
    }

    /// A fix, with all that it installs spelled out; `None` if that cannot be done, or would change nothing.
    pub fn fix(&self, fix: &Fix) -> Option<(String, Vec<Action>)> {
        let (text, actions) = self.advice(&fix.text, &fix.actions)?;
        let actions = install::spell_out(self.knowledge.model(), self.view, fix.suits, actions)?;
        (!self.is_foreign_advice(&text, &actions)).then_some((text, actions))
    }

    /// Advice, with its actions; `None` if either needs a fact that is not known.
    pub fn advice(&self, text: &str, actions: &[Action]) -> Option<(String, Vec<Action>)> {
        let text = self.known_sentence(text)?;
        // An installer takes a version without its local part for any build of it, and the index says which.
        let plain =
            |value| if let Value::Version(version) = value { version.public().to_owned() } else { value.to_string() };
        let mut actions = actions.to_vec();
        for action in &mut actions {
            for (text, reading) in action.texts_mut() {
                *text = template::fill(text, |fact| self.value(fact).map(|it| reading.escape(&plain(it))))?;
            }
            let Action::Install(install) = action else { continue };
            // A value from a log must not pass for one of the installer's options.
            install.packages.iter().all(|it| !it.starts_with('-')).then_some(())?;
            for name in &mut install.hold {
                let installed = self.fact(&format!("package.{name}")).filter(|it| it.strength > Strength::Prose);
                if let Some(Value::Version(version)) = installed.as_ref().map(|it| &it.value) {
                    *name += &format!("=={}", version.public());
                }
            }
        }
        Some((text, actions))
    }
}

/// A less exact value equals any that it can stand for, as 12.2 does 12.2.140.
fn relate(first: &Value, relation: Relation, second: &Value) -> Option<bool> {
    let (first, second) = match (first, second) {
        (Value::Text(a), Value::Text(b)) => {
            let typed = [Type::Number, Type::Version, Type::Size]
                .into_iter()
                .filter(|kind| *kind != Type::Version || !a.contains(' '));
            typed
                .into_iter()
                .find_map(|kind| kind.parse(a).zip(kind.parse(b)))
                .unwrap_or((first.clone(), second.clone()))
        }
        _ => (coerce(first, second)?, coerce(second, first)?),
    };
    (first.kind()? == second.kind()?).then_some(())?;
    let is_same = first == second || (first.kind() == Some(Type::Version) && first.agrees_with(&second));
    let order = || if is_same { Some(Ordering::Equal) } else { first.compare(&second) };
    match relation {
        Relation::Equal => Some(is_same),
        Relation::Unequal => Some(!is_same),
        Relation::Less => order().map(Ordering::is_lt),
        Relation::AtMost => order().map(Ordering::is_le),
        Relation::Greater => order().map(Ordering::is_gt),
        Relation::AtLeast => order().map(Ordering::is_ge),
    }
}

/// A capture is text until it is compared with something.
fn coerce(value: &Value, like: &Value) -> Option<Value> {
    match value {
        Value::Text(text) => like.kind()?.parse(text),
        other => Some(other.clone()),
    }
}
