//! What the frames of a stack say about a process that stands in them.

use serde::{Deserialize, Serialize};

/// One kind of frame. A frame is of it if it is in one of the `files` and is one of the `functions`; a list that is left
/// out asks nothing.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct FrameRule {
    pub means: Stance,
    /// The start of a path or of any part of one; after `^`, only of the path.
    #[serde(default)]
    pub files: Vec<String>,
    /// A final `*` stands for any ending.
    #[serde(default)]
    pub functions: Vec<String>,
    /// Native methods, which have no frame: the innermost line counts if it calls one.
    #[serde(default)]
    pub methods: Vec<String>,
}

/// Where a stack has frames of several, the first of these counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Stance {
    /// It starts or serves the ranks, and is none.
    Launcher,
    /// It waits for the other ranks to form a group.
    Joining,
    /// It waits for one other rank.
    Peer,
    /// It waits for all ranks to finish a phase, and exchanges no data.
    Barrier,
    /// It waits for all ranks of a group.
    Collective,
    /// It waits for its data loader's workers.
    Loader,
    /// It waits for a request or for a person, which may take any time.
    Serving,
    /// It waits for the GPU, and so for any collective that is queued there; or it computes.
    Sync,
    /// It saves or compiles, which rightly takes long.
    Slow,
    /// The loop of a loader's worker. The frames outside it are its parent's, from before the fork.
    Worker,
    /// A worker that has nothing to load.
    Unemployed,
    /// It is not the user's code.
    Library,
}

impl FrameRule {
    /// `file` has forward slashes.
    pub fn fits(&self, file: &str, function: &str) -> bool {
        let in_file = |part: &String| match part.strip_prefix('^') {
            Some(start) => file.starts_with(start),
            None => file.match_indices(part.as_str()).any(|(at, _)| at == 0 || file[..at].ends_with('/')),
        };
        !(self.files.is_empty() && self.functions.is_empty())
            && (self.functions.is_empty() || crate::is_among(&self.functions, function))
            && (self.files.is_empty() || self.files.iter().any(in_file))
    }
}
