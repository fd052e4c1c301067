//! What the page may publish of its inputs. It is no part of the public interface, and changes without notice.
//!
//! An [`Excerpt`] holds the lines of a log that are worth keeping. A [`Draft`] of a share and the [`bug_report`] are made
//! of those, and pass through the gate.

#![allow(missing_docs)]

mod cells;
mod draft;
mod excerpt;

use std::collections::BTreeMap;

pub use cells::{CellLine, Cells};
pub use draft::{Draft, Log, Part, bug_report};
pub use excerpt::{Excerpt, ExcerptReader};
pub use gputriage_read::is_quoted;

use crate::{Analyzer, Diagnosis, HostFacts};

/// The person's answers, by fact.
pub type Answers = BTreeMap<String, String>;

/// Diagnoses the analyzer's logs with these hosts and answers, neither of which it keeps.
pub fn diagnose(analyzer: &mut Analyzer, hosts: &[HostFacts], answers: &Answers) -> Diagnosis {
    analyzer.forget_answers();
    for (fact, value) in answers {
        // A share can come from a newer page, with an answer that this knowledge has no use for.
        let _ = analyzer.answer(fact, value);
    }
    analyzer.diagnose_with(hosts)
}
