//! `packages/NAME/names/*.toml`: the releases in which a package's names came and went.

use std::collections::BTreeMap;

use gputriage_model::Version;
use serde::{Deserialize, Serialize};

/// A name is spelled `module.name`, `Class.attribute` or `callable(argument)`.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Names {
    pub source: String,
    /// By the first release without them.
    #[serde(default)]
    pub removed: BTreeMap<String, Vec<String>>,
    /// By the first release with them.
    #[serde(default)]
    pub added: BTreeMap<String, Vec<String>>,
    /// Completes "Use ... instead."
    #[serde(default)]
    pub instead: BTreeMap<String, String>,
    /// For a removed name, the first release of each other package that does without it.
    #[serde(default)]
    pub users: BTreeMap<String, BTreeMap<String, Version>>,
}

impl Names {
    /// Every name that has a release.
    pub fn all(&self) -> impl Iterator<Item = &String> {
        self.removed.values().chain(self.added.values()).flatten()
    }

    pub fn removed_in(&self, name: &str) -> Option<Version> {
        release_of(&self.removed, name)
    }

    pub fn added_in(&self, name: &str) -> Option<Version> {
        release_of(&self.added, name)
    }
}

fn release_of(table: &BTreeMap<String, Vec<String>>, name: &str) -> Option<Version> {
    table.iter().find(|(_, names)| names.iter().any(|it| it == name)).and_then(|(release, _)| Version::parse(release))
}
