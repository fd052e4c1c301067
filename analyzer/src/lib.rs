//! Says why a GPU program failed, from its logs and from what the agent saw on its host.
//!
//! An [`Analyzer`] takes logs, [`HostFacts`] and answers, weighs them with the [`Knowledge`], and gives a [`Diagnosis`].
//! Nothing here touches a file, a clock, the network or a GPU, and any bytes give a diagnosis.
//!
//! ```
//! use gputriage_analyzer::{Analyzer, Confidence, Knowledge};
//!
//! let mut analyzer = Analyzer::new(&Knowledge::builtin());
//! analyzer.add_log("train.log", b"model.to('cuda:2')\nRuntimeError: CUDA error: invalid device ordinal\n");
//! analyzer.answer("gpu.count", "2")?;
//!
//! let diagnosis = analyzer.diagnose();
//! assert_eq!(diagnosis.findings[0].cause, "device.ordinal-out-of-range");
//! assert_eq!(diagnosis.findings[0].confidence, Confidence::Confirmed);
//! # Ok::<(), gputriage_analyzer::AnswerError>(())
//! ```

// Each module uses only those above it.
mod diagnosis;
mod knowledge;

mod masking;
mod redactor;

mod cells;
mod project;
mod render;
mod tried;

mod analyzer;

#[cfg(feature = "load")]
mod check;
#[cfg(feature = "share")]
#[doc(hidden)]
pub mod share;
mod thread;

#[cfg(test)]
mod tests;

pub use analyzer::{Analyzer, AnswerError, Content, Log};
#[cfg(feature = "load")]
pub use check::CheckReport;
pub use diagnosis::Diagnosis;
pub use gputriage_engine::{HostFacts, HostFactsError};
#[cfg(feature = "load")]
pub use gputriage_knowledge::compile::{KnowledgeFile, KnowledgeProblem};
pub use gputriage_model::{
    Action, Cell, Confidence, Contradiction, Difference, Evidence, Fact, Failure, Finding, Fix, Harmless, HostGroup,
    Install, NextCheck, Place, Problem, RankGroup, RuledOut, Source, StackFrame, Suspect, SystemPackages, Tried,
    UserFrame, Variable,
};
#[doc(hidden)]
pub use gputriage_unpack as unpack;
pub use knowledge::Knowledge;
pub use redactor::Redactor;
pub use thread::{IssueAddress, Silence, Thread, ThreadError};
