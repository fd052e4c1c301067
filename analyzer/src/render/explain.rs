//! The reference text for a cause, an error code or a fact, as markdown that also reads well in a terminal.

use gputriage_knowledge::{Cause, Condition, Effect, Fix, Level, Relation, Signature, Test, template};
use gputriage_model::{Action, Value};

use crate::Knowledge;

impl Knowledge {
    /// Describes a cause by its id, a status code by its name or number, a signature by its id, or a fact by its name.
    pub fn explain(&self, topic: &str) -> Option<String> {
        let model = self.model();
        if let Some(cause) = model.causes.get(topic) {
            return Some(self.explain_cause(topic, cause));
        }
        let is_topic = |signature: &&Signature| {
            signature.id == topic
                || signature.problem.as_ref().is_some_and(|problem| problem.id == topic)
                || signature.code.as_ref().is_some_and(|code| {
                    code.names.iter().any(|name| name.eq_ignore_ascii_case(topic))
                        || code.number.is_some_and(|it| it.to_string() == topic)
                })
        };
        let messages: Vec<String> =
            model.signatures.iter().filter(is_topic).map(|it| self.explain_message(it)).collect();
        if !messages.is_empty() {
            return Some(messages.join("\n"));
        }
        let fact = model.fact(topic)?;
        let values = if fact.values.is_empty() {
            fact.kind.example().to_owned()
        } else {
            format!("one of {}", fact.values.join(", "))
        };
        Some(format!("# {topic}\n\n{} Its value is {values}.\n", fact.about))
    }

    fn explain_cause(&self, id: &str, cause: &Cause) -> String {
        let mut text =
            format!("# {}\n\n`{id}`, a problem of the {}.\n\n{}\n", cause.title, cause.owner.name(), cause.explanation);
        let fixes = cause.fixes.iter().map(|fix| {
            let setting = fix.when.as_ref().map(|when| format!(" (If {}.)", describe(when))).unwrap_or_default();
            advice(&(fix.text.clone() + &setting), general_actions(fix))
        });
        section(&mut text, "Fixes", fixes);
        section(&mut text, "Checks", cause.checks.iter().map(|check| advice(&check.text, &check.actions)));
        let rules = cause.evidence.iter().map(|rule| {
            let effect = match rule.effect {
                Effect::Confirms => "Proves it",
                Effect::Supports => "For",
                Effect::Weakens => "Against",
                Effect::RulesOut => "Rules it out",
            };
            format!("{effect}: {}", blanks(&rule.says))
        });
        section(&mut text, "Evidence", rules);
        let mut signatures: Vec<_> =
            self.model().signatures.iter().filter_map(|it| Some((*it.causes.get(id)?, it))).collect();
        signatures.sort_by_key(|(level, _)| std::cmp::Reverse(*level));
        let messages = signatures.iter().filter(|(level, _)| *level > Level::Rarely);
        section(
            &mut text,
            "Messages",
            messages.map(|(level, it)| format!("`{}` ({}): {}", it.id, level_name(*level), blanks(&it.means))),
        );
        section(&mut text, "Sources", cause.sources.iter().cloned());
        text
    }

    fn explain_message(&self, signature: &Signature) -> String {
        let mut text = match &signature.code {
            Some(code) => {
                let number = code.number.map(|number| format!(" ({number})")).unwrap_or_default();
                let message = code.message.as_ref().map(|message| format!("\"{message}\"\n\n")).unwrap_or_default();
                format!("# {}{number}\n\n{message}", code.names.join(", "))
            }
            None => format!("# {}\n\n", signature.id),
        };
        text += &format!("{}\n", blanks(&signature.means));
        if let Some(problem) = &signature.problem {
            let fixed =
                problem.fixed_in.as_ref().map(|version| format!(" It is fixed in {version}.")).unwrap_or_default();
            text += &format!("\n{}.{fixed} See {}\n", blanks(&problem.title), problem.url);
        }
        section(&mut text, "Fixes", signature.fixes.iter().map(|fix| advice(&fix.text, general_actions(fix))));
        let mut causes: Vec<_> = signature.causes.iter().collect();
        causes.sort_by_key(|(_, level)| std::cmp::Reverse(**level));
        let line = |(id, level): (&String, &Level)| {
            Some(format!("`{id}` ({}): {}", level_name(*level), self.model().causes.get(id)?.title))
        };
        section(&mut text, "Causes", causes.into_iter().filter_map(line));
        text
    }
}

fn section(text: &mut String, heading: &str, items: impl Iterator<Item = String>) {
    let list: String = items.map(|item| format!("- {item}\n")).collect();
    if !list.is_empty() {
        *text += &format!("\n## {heading}\n\n{list}");
    }
}

/// What a fitted fix installs depends on the environment, so it has no command in general.
fn general_actions(fix: &Fix) -> &[Action] {
    if fix.suits.is_some() { &[] } else { &fix.actions }
}

fn advice(text: &str, actions: &[Action]) -> String {
    let mut actions = actions.to_vec();
    actions.iter_mut().flat_map(Action::texts_mut).for_each(|(text, _)| *text = blanks(text));
    let command = gputriage_mend::command(&actions, &Default::default());
    let of = actions.iter().find_map(|it| if let Action::Options { of, .. } = it { Some(of) } else { None });
    let text = &of.map_or_else(|| text.to_owned(), |of| format!("{text} Add this to `{of}`:"));
    let command = command.map(|command| format!("\n\n      {}\n", command.replace('\n', "\n      ")));
    blanks(text) + &command.unwrap_or_default()
}

/// Shows a placeholder as its fallback, or else by its name.
fn blanks(text: &str) -> String {
    template::fill_or(text, |_| None, |fact| format!("<{}>", fact.trim_start_matches("failure.")))
}

fn level_name(level: Level) -> String {
    format!("{level:?}").to_ascii_lowercase()
}

fn describe(condition: &Condition) -> String {
    let join = |parts: &[Condition], word: &str| {
        let part = |it: &Condition| match it {
            Condition::All(inner) | Condition::Any(inner) if inner.len() > 1 => format!("({})", describe(it)),
            _ => describe(it),
        };
        parts.iter().map(part).collect::<Vec<_>>().join(word)
    };
    match condition {
        Condition::All(parts) => join(parts, " and "),
        Condition::Any(parts) => join(parts, " or "),
        Condition::Not(inner) => format!("not ({})", describe(inner)),
        Condition::Symptom(id) | Condition::Seen(id) => format!("the log has `{id}`"),
        Condition::Through(package) => format!("the traceback runs through {package}"),
        Condition::Relation(first, relation, second) => {
            let words = match relation {
                Relation::Equal => "",
                Relation::Unequal => "not ",
                Relation::Less => "below ",
                Relation::AtMost => "at most ",
                Relation::Greater => "above ",
                Relation::AtLeast => "at least ",
            };
            format!("{first} is {words}{second}")
        }
        Condition::Fact(name, test) => match test {
            Test::In(values) => {
                format!("{name} is {}", values.iter().map(Value::to_string).collect::<Vec<_>>().join(" or "))
            }
            Test::Less(bound) => format!("{name} is below {bound}"),
            Test::AtMost(bound) => format!("{name} is at most {bound}"),
            Test::Greater(bound) => format!("{name} is above {bound}"),
            Test::AtLeast(bound) => format!("{name} is at least {bound}"),
            Test::Satisfies(versions) => format!("{name} is {versions}"),
            Test::Matches(pattern) => format!("{name} matches `{pattern}`"),
            Test::Absent(absent) => format!("{name} is {}", if *absent { "absent" } else { "present" }),
            Test::Known(known) => format!("{name} is {}", if *known { "known" } else { "unknown" }),
        },
    }
}
