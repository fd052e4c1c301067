//! Conditions on a failure and the facts. The engine gives them their truth value.

use serde::{Deserialize, Serialize};

use gputriage_model::{Specifiers, Value};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Condition {
    All(Vec<Condition>),
    Any(Vec<Condition>),
    Not(Box<Condition>),
    /// The failure has this symptom.
    Symptom(String),
    /// This signature matched anywhere in the input.
    Seen(String),
    /// One of the failure's frames is in this package.
    Through(String),
    Fact(String, Test),
    /// Between two facts.
    Relation(String, Relation, String),
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub enum Relation {
    Equal,
    Unequal,
    Less,
    AtMost,
    Greater,
    AtLeast,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Test {
    In(Vec<Value>),
    Less(Value),
    AtMost(Value),
    Greater(Value),
    AtLeast(Value),
    Satisfies(Specifiers),
    Matches(String),
    Absent(bool),
    Known(bool),
}

impl Condition {
    /// The tests at the bottom of the tree.
    pub fn leaves(&self) -> Vec<&Condition> {
        match self {
            Condition::All(parts) | Condition::Any(parts) => parts.iter().flat_map(Condition::leaves).collect(),
            Condition::Not(inner) => inner.leaves(),
            leaf => vec![leaf],
        }
    }

    pub fn mentions(&self, fact: &str) -> bool {
        self.leaves().iter().any(|leaf| match leaf {
            Condition::Fact(name, _) => name == fact,
            Condition::Relation(first, _, second) => first == fact || second == fact,
            _ => false,
        })
    }
}
