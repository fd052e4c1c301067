//! Counts each node once, however many documents it sent, and finds the name under which the logs know it.

use std::collections::BTreeMap;

use gputriage_document::Node;
use gputriage_model::is_label;

use super::Places;
use crate::HostFacts;

/// A node, with its latest facts.
pub struct Host<'a> {
    pub facts: &'a HostFacts,
    /// What the diagnosis calls it.
    pub name: String,
    /// Its short name, if the logs have it.
    pub in_log: Option<&'a str>,
}

/// Finds a host among some short names.
struct Directory<'a> {
    names: Vec<&'a str>,
    /// The names' digests under the latest salt, which the nodes of one case share.
    salt: Option<String>,
    digests: Vec<u64>,
}

impl<'a> Directory<'a> {
    fn new(names: Vec<&'a str>) -> Directory<'a> {
        Directory { names, salt: None, digests: Vec::new() }
    }

    fn find(&mut self, host: &HostFacts) -> Option<&'a str> {
        let node = &host.0.node;
        // A share has no salts, and its log has stand-ins in place of the names.
        if node.name.is_some() || node.salt.is_empty() {
            let short = Node::short(&host.name());
            return self.names.iter().find(|name| **name == short).copied();
        }
        if self.salt.as_ref() != Some(&node.salt) {
            self.salt = Some(node.salt.clone());
            self.digests = self.names.iter().map(|name| Node::digest(&node.salt, name)).collect();
        }
        let hash = u64::from_str_radix(&node.hash, 16).ok()?;
        Some(self.names[self.digests.iter().position(|digest| *digest == hash)?])
    }
}

/// What the diagnosis calls the node of each document.
pub fn names_of(given: &[HostFacts], places: &Places) -> Vec<String> {
    let mut directory = Directory::new(places.spellings.keys().map(String::as_str).collect());
    let name = |facts: &HostFacts| {
        let in_log = directory.find(facts).filter(|_| facts.0.node.name.is_none());
        in_log.map_or_else(|| facts.name(), |short| places.spellings[short].to_owned())
    };
    given.iter().map(name).collect()
}

/// The nodes in the order of their first documents.
pub fn roster<'a>(given: &'a [HostFacts], places: &'a Places) -> Vec<Host<'a>> {
    let mut directory = Directory::new(places.spellings.keys().map(String::as_str).collect());
    let mut hosts: Vec<Host> = Vec::new();
    let mut known: BTreeMap<String, usize> = BTreeMap::new();
    for facts in given {
        let (node, in_log) = (&facts.0.node, directory.find(facts));
        let spelling = in_log.map(|short| places.spellings[short]);
        let name = spelling.filter(|_| node.name.is_none()).map_or_else(|| facts.name(), str::to_owned);

        // A hash leaves out the domain, so a name that has one may belong to another node with the same hash.
        let by_name = node.name.as_deref().or(spelling.filter(|it| !it.contains('.'))).map(str::to_ascii_lowercase);
        let by_hash = (!node.hash.is_empty()).then(|| format!("{} {}", node.salt, node.hash));
        let keys = || by_name.iter().chain(&by_hash);
        let is_same = |at: &usize| {
            let names = hosts[*at].facts.0.node.name.as_ref().zip(node.name.as_ref());
            names.is_none_or(|(old, new)| old.eq_ignore_ascii_case(new))
        };
        let at = keys().filter_map(|key| known.get(key).copied()).find(is_same).unwrap_or(hosts.len());
        known.extend(keys().map(|key| (key.clone(), at)));

        match hosts.get_mut(at) {
            None => hosts.push(Host { facts, name, in_log }),
            Some(old) => {
                if is_label(&old.name) {
                    old.name = name;
                }
                if old.facts.0.time <= facts.0.time {
                    old.facts = facts;
                }
            }
        }
    }
    hosts
}
