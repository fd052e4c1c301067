//! A diagnosis as the page shows it: plain data, made in the Worker and drawn by `view`.
//!
//! [`examine`] turns what an [`Analyzer`] has read into a [`Report`], and an excerpt of each log becomes the [`Listing`]
//! beside it.

/// Declares data that crosses from the Worker to the main thread.
macro_rules! shown {
    ($($item:item)*) => {$(
        #[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
        $item
    )*};
}

mod changes;
mod findings;
mod folds;
mod listing;
mod nodes;
mod questions;
mod ranks;
mod setting;
mod stack;

use gputriage_analyzer::{
    Analyzer, Confidence, Diagnosis, HostFacts,
    share::{self, Answers, Excerpt, diagnose},
};

pub use findings::{Advice, Cause, Event, KnownProblem, Quote, Report, Rivals, Statement};
pub use listing::{Line, Listing, MarkKind, Marks, Row};
pub use nodes::{NodeRow, Nodes};
pub use questions::{Asked, Question};
pub use ranks::RanksAt;
pub use setting::{Aspect, Change, Choice};
pub use stack::{Blame, Layer};

/// Questions are found by trying each answer, which takes too long with more hosts than this. By then none is open.
const MOST_HOSTS_FOR_QUESTIONS: usize = 8;

/// Whether a text shows a failure of its own, as a log does and the output of most checks does not.
pub fn shows_a_failure(text: &str) -> bool {
    let mut analyzer = Analyzer::new(&crate::knowledge::get()).with_redactor(None);
    analyzer.add_log("", text.as_bytes());
    analyzer.diagnose().failures.iter().any(|failure| failure.kind != "warning")
}

/// Diagnoses the analyzer's logs with these hosts and answers, neither of which it keeps.
pub fn examine(
    analyzer: &mut Analyzer,
    hosts: &[HostFacts],
    answers: &Answers,
    asked: &mut Asked,
) -> (Diagnosis, Report) {
    let diagnosis = diagnose(analyzer, hosts, answers);
    let mut report = Report::new(&diagnosis);
    if !hosts.is_empty() && !diagnosis.failures.is_empty() {
        report.changes = changes::between(&diagnose(analyzer, &[], answers), &diagnosis);
    }
    let is_open = diagnosis.findings.first().is_some_and(|lead| lead.confidence < Confidence::Confirmed);
    let ask = is_open && hosts.len() <= MOST_HOSTS_FOR_QUESTIONS;
    let knowledge = analyzer.knowledge().clone();
    report.questions = asked
        .renew(&knowledge.model().questions, &diagnosis, answers, ask, |answers| diagnose(analyzer, hosts, answers));
    (diagnosis, report)
}

/// Markdown for an issue, with the layers of the stack as its environment.
pub fn bug_report(diagnosis: &Diagnosis, logs: &[(&str, &Excerpt)]) -> String {
    share::bug_report(diagnosis, logs, |redacted| {
        let layers = stack::layers(redacted).into_iter().filter(|layer| !layer.known.is_empty());
        layers.map(|layer| format!("{:20}{}", layer.name, layer.known)).collect()
    })
}
