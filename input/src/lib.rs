//! Reads what a command line names, in the same way for `gputriage` and `gputriage-agent`.
//!
//! [`open`] takes a path or `-`, [`Logs`] streams files and folders into an analyzer, and [`KnowledgeFolders`] is
//! `--knowledge DIR`. Every error here is bad input, for which both programs exit with status 2.

mod knowledge;
mod logs;
mod source;

pub use knowledge::{BadKnowledge, KnowledgeFolders, read_knowledge};
pub use logs::{Logs, require_text};
pub use source::{Unreadable, is_standard_stream, name, open};
