//! The ways in which the agent can end badly, and their exit codes.

use std::{
    fmt::Display,
    io::{ErrorKind, Write},
    process::ExitCode,
};

use gputriage_input::{BadKnowledge, Unreadable};

/// How the agent's own messages start.
pub const VOICE: &str = "gputriage-agent: ";

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// Bad usage or unreadable input.
    #[error("{0}")]
    Input(String),
    /// The job could not be done.
    #[error("{0}")]
    Failed(String),
}

impl From<BadKnowledge> for Error {
    fn from(error: BadKnowledge) -> Error {
        Error::Input(error.problems.join("\ngputriage-agent: "))
    }
}

impl Error {
    /// It says which file is meant, since the agent reads many that nobody named.
    pub fn unreadable_log(log: Unreadable) -> Error {
        Error::Input(match log.error.kind() {
            ErrorKind::NotFound => format!("the log {log}"),
            _ => format!("cannot read the log {}: {}", log.name, log.error),
        })
    }

    pub fn report(self) -> ExitCode {
        tell(&self);
        ExitCode::from(if matches!(self, Error::Input(_)) { 2 } else { 1 })
    }
}

/// Writes a message to stderr. If that fails, there is nowhere left to say so.
pub fn tell(message: impl Display) {
    // In one piece, since a job may be writing to the same place.
    let _ = std::io::stderr().write_all(format!("{VOICE}{message}\n").as_bytes());
}
