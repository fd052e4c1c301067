//! The facts document: what the agent observed on one host, with no conclusions.
//!
//! The JSON is the interface, and `docs/facts-document.md` describes it. These types are shared between gputriage's own
//! crates and may change. Every field has a default and open sets are strings, so that documents written by an older or a
//! newer agent of the same schema both open.

#![allow(missing_docs)]

mod environment;
mod fields;
mod node;
mod stall;

pub use environment::*;
pub use fields::*;
pub use stall::*;

/// The value of a document's first field, `kind`.
pub const KIND: &str = "gputriage-facts";
/// The newest schema that this version reads, and the one that it writes.
pub const SCHEMA: u64 = 1;
/// The largest document that is read or accepted. One for a host with eight GPUs has about 15 KB.
pub const MAX_BYTES: usize = 1024 * 1024;

/// Why some bytes are not a facts document. Each message completes a sentence that begins with their name.
#[derive(Debug, thiserror::Error)]
pub enum ParseError {
    #[error("is not a gputriage facts file; make one with `gputriage-agent --output FILE`")]
    NotOurs,
    #[error("has facts schema {0}, but this version reads only up to {SCHEMA}; upgrade gputriage")]
    Newer(u64),
    #[error("is damaged or cut short ({0}); run the agent again")]
    Damaged(String),
    #[error("is larger than the 1 MiB that a facts file can be")]
    TooLarge,
}

impl Document {
    pub fn parse(json: &str) -> Result<Document, ParseError> {
        if json.len() > MAX_BYTES {
            return Err(ParseError::TooLarge);
        }
        let damaged = |error: serde_json::Error| ParseError::Damaged(error.to_string());
        let value: serde_json::Value = serde_json::from_str(json)
            .map_err(|error| if json.contains(KIND) { damaged(error) } else { ParseError::NotOurs })?;
        if value["kind"] != KIND {
            return Err(ParseError::NotOurs);
        }
        match value["schema"].as_u64() {
            Some(1..=SCHEMA) => serde_json::from_value(value).map_err(damaged),
            Some(newer @ 1..) => Err(ParseError::Newer(newer)),
            _ => Err(ParseError::Damaged("it has no schema number".to_owned())),
        }
    }
}
