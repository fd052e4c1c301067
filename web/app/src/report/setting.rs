//! The system, shell and installer that the leading commands were written for, beside the others that a click gives.

use gputriage_analyzer::Diagnosis;

/// Answers to give, and where there is no value, to take back.
pub type Change = Vec<(String, Option<String>)>;

shown! {
    pub struct Aspect {
        pub name: String,
        pub choices: Vec<Choice>,
    }

    pub struct Choice {
        pub label: String,
        pub change: Change,
        pub is_current: bool,
    }
}

pub fn aspects(diagnosis: &Diagnosis) -> Vec<Aspect> {
    let Some(lead) = diagnosis.findings.first() else { return Vec::new() };
    let actions: Vec<_> = lead.fixes.iter().flat_map(|fix| &fix.actions).collect();
    let choice = |(choice, is_current): (&gputriage_mend::Choice, bool)| Choice {
        label: choice.label.to_owned(),
        change: choice.answers.iter().map(|(fact, value)| ((*fact).to_owned(), value.map(str::to_owned))).collect(),
        is_current,
    };
    let aspects = gputriage_mend::aspects(&diagnosis.facts, &actions).into_iter();
    aspects
        .map(|it| Aspect { name: it.name.to_owned(), choices: it.choices.into_iter().map(choice).collect() })
        .collect()
}
