//! Reads the agent's raw observations into the vocabulary of facts.

mod gpus;
mod kernel_log;
mod libraries;
mod machine;
pub mod mismatch;
mod software;
mod toolkit;
mod trouble;

use gputriage_document::{Document, MAX_BYTES, ParseError};
use gputriage_knowledge::{Framework, Model, Scope};
use gputriage_model::Value;
use gputriage_read::Reader;

use super::{Facts, Observation, Origin, Strength};

/// What the agent saw on one host.
#[derive(Clone, Debug)]
pub struct HostFacts(#[doc(hidden)] pub Box<Document>);

/// Why some bytes are not host facts. It prints as the rest of a sentence that begins with their name.
#[derive(Debug, thiserror::Error)]
#[error(transparent)]
pub struct HostFactsError(ParseError);

impl HostFacts {
    /// Reads a facts document, or the agent's block of text, in any encoding that a log may have.
    pub fn parse(bytes: &[u8]) -> Result<HostFacts, HostFactsError> {
        if bytes.len() > MAX_BYTES {
            return Err(HostFactsError(ParseError::TooLarge));
        }
        let text = gputriage_read::decode_whole(bytes, MAX_BYTES).ok_or(HostFactsError(ParseError::TooLarge))?;
        let whole = Document::parse(&text).or_else(|error| {
            let mut reader = Reader::default();
            reader.feed(text.as_bytes(), &mut drop::<gputriage_read::Line>);
            reader
                .finish(&mut drop::<gputriage_read::Line>)
                .documents
                .first()
                .map_or(Err(error), |(_, json)| Document::parse(json))
        });
        whole.map(|document| HostFacts(Box::new(document))).map_err(HostFactsError)
    }

    /// The node's name if the agent was told to send it, and otherwise a label made from its hash.
    pub fn name(&self) -> String {
        let hash: String = self.0.node.hash.chars().filter(char::is_ascii_alphanumeric).take(6).collect();
        self.0.node.name.as_deref().map_or_else(|| format!("node-{hash}"), printable)
    }

    /// `framework` decides which libcuda counts. `after_the_fact` is whether there is a log, of a process that the agent
    /// may not have watched.
    pub(crate) fn facts(&self, model: &Model, framework: Option<&Framework>, after_the_fact: bool) -> Facts {
        let document = &*self.0;
        let mut host = Host { model, document, found: Vec::new() };
        machine::read(&mut host);
        libraries::read(&mut host, framework);
        gpus::read(&mut host);
        kernel_log::read(&mut host);
        software::read(&mut host);
        toolkit::read(&mut host, framework, after_the_fact);
        trouble::read(&mut host);

        // A process that calls the agent itself hands it its variables as they now are.
        let is_caller = document.subject == "caller";
        let watched = is_caller || matches!(document.subject.as_str(), "process" | "command");
        let elsewhere = after_the_fact && machine::is_login_node(document) && !watched;
        let mut facts = Facts::default();
        for (name, value) in host.found {
            let hardware =
                ["gpu.", "driver.", "device.", "libcuda.", "video."].iter().any(|family| name.starts_with(family));
            let strength = match model.fact(&name).map(|fact| fact.scope) {
                _ if elsewhere && hardware => Strength::Prose,
                // `run` probes once the command has ended, and a script can change its own variables.
                Some(Scope::Moment) if after_the_fact && document.subject != "process" => Strength::Later,
                Some(Scope::Process) if after_the_fact && !is_caller && (!watched || is_scriptable(&name)) => {
                    Strength::Later
                }
                _ => Strength::Firm,
            };
            facts.add(&name, Observation::new(value, strength, Origin::Host));
        }
        facts
    }
}

fn is_scriptable(fact: &str) -> bool {
    matches!(fact, "env.CUDA_VISIBLE_DEVICES" | "gpu.visible_count" | "gpu.hidden_by_env")
}

/// A document comes from outside, so its strings must not steer a terminal.
pub(crate) fn printable(text: &str) -> String {
    text.chars().map(|c| if c.is_control() { ' ' } else { c }).take(1000).collect()
}

struct Host<'a> {
    model: &'a Model,
    document: &'a Document,
    found: Vec<(String, Value)>,
}

impl Host<'_> {
    /// A fact that has already been read.
    fn get(&self, name: &str) -> Option<&Value> {
        self.found.iter().find(|(known, _)| known == name).map(|(_, value)| value)
    }

    fn is(&self, name: &str, value: impl Into<Value>) -> bool {
        self.get(name) == Some(&value.into())
    }

    fn add<T: Into<Value>>(&mut self, name: &str, value: Option<T>) {
        let value = value.map(|value| match value.into() {
            Value::Text(text) => Value::Text(printable(&text)),
            other => other,
        });
        self.found.extend(value.map(|value| (printable(name), value)));
    }
}
