//! What the agent saw of a job's processes while the job printed nothing.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::Seen;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Stall {
    /// The end of the watch, in seconds since 1970.
    pub time: u64,
    pub watched_ms: u64,
    /// For how long the job had printed nothing. Only `run` knows.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub silent_seconds: Option<u64>,
    /// The job has gone on since, so these are no longer its stacks.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_over: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub world_size: Option<u32>,
    /// Ranks that belong on this machine and have no process.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub absent_ranks: Vec<u32>,
    /// Parents come first.
    pub processes: Vec<Process>,
    /// Each stack once, as indexes into `frames`, the innermost call first.
    pub stacks: Vec<Vec<usize>>,
    pub frames: Vec<Frame>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Process {
    pub pid: u32,
    pub parent: u32,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rank: Option<u32>,
    /// It has libcuda loaded.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub has_cuda: bool,
    /// For each sample, the letter that `ps` shows for the main thread.
    pub states: String,
    /// The kernel function in which the main thread sleeps.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sleeps_in: Option<String>,
    /// During the watch, by all threads and by the children that ended.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub used: Option<Usage>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub main_used: Option<Usage>,
    /// How often the main thread went to sleep.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sleeps: Option<u64>,
    /// The names of the other threads that wrote anything.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub writers: Vec<String>,
    /// For each Python thread, the main one first, its samples as indexes into `stacks`. Absent if it is no Python.
    pub threads: Seen<Vec<Vec<usize>>>,
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Usage {
    pub cpu_ms: u64,
    /// Read and written together.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub bytes: Option<u64>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(default)]
pub struct Frame {
    pub function: String,
    pub file: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub line: Option<u64>,
    /// In an innermost frame: which of the knowledge's `methods` the line calls. Native code has no frame to show that.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub calls: Option<String>,
}

/// Fills one stall's `stacks` and `frames`. Ranks mostly stand in the same places, so each is kept once.
#[derive(Default)]
pub struct Pool {
    frames: BTreeMap<Frame, usize>,
    stacks: BTreeMap<Vec<usize>, usize>,
}

impl Pool {
    /// Gives the stack's index.
    pub fn add(&mut self, stall: &mut Stall, stack: &[Frame]) -> usize {
        let calls = stack.iter().map(|frame| index(&mut self.frames, &mut stall.frames, frame)).collect();
        index(&mut self.stacks, &mut stall.stacks, &calls)
    }
}

fn index<T: Clone + Ord>(known: &mut BTreeMap<T, usize>, table: &mut Vec<T>, item: &T) -> usize {
    known.get(item).copied().unwrap_or_else(|| {
        known.insert(item.clone(), table.len());
        table.push(item.clone());
        table.len() - 1
    })
}
