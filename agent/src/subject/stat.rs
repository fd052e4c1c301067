//! Reads `/proc/PID/stat`, and finds a process's descendants by it.

use std::{fs, path::Path};

pub struct Stat {
    pub name: String,
    /// The letter that `ps` shows.
    pub state: char,
    pub parent: u32,
    /// Its CPU time in clock ticks, and that of the children that it has waited for.
    pub ticks: u64,
    pub ticks_of_children: u64,
}

impl Stat {
    pub fn of(pid: impl std::fmt::Display) -> Option<Stat> {
        Stat::read(Path::new(&format!("/proc/{pid}")))
    }

    pub fn of_threads(pid: i32) -> impl Iterator<Item = Stat> {
        let threads = fs::read_dir(format!("/proc/{pid}/task")).into_iter().flatten().flatten();
        threads.filter_map(|thread| Stat::read(&thread.path()))
    }

    pub fn read(folder: &Path) -> Option<Stat> {
        let bytes = fs::read(folder.join("stat")).ok()?;
        let text = String::from_utf8_lossy(&bytes);
        let (name, rest) = text.split_once(" (")?.1.rsplit_once(") ")?;
        let fields: Vec<&str> = rest.split(' ').collect();
        let sum = |from: usize| fields.iter().skip(from).take(2).filter_map(|it| it.parse::<u64>().ok()).sum();
        Some(Stat {
            name: name.to_owned(),
            state: fields.first()?.parse().ok()?,
            parent: fields.get(1)?.parse().ok()?,
            ticks: sum(11),
            ticks_of_children: sum(13),
        })
    }
}

/// A process and its descendants, parents first, up to this many.
pub fn family(root: u32, most: usize) -> Vec<u32> {
    let parent = |pid: u32| Stat::of(pid).map(|it| it.parent);
    let parents: Vec<_> = super::processes().into_iter().flatten().map(|pid| (pid, parent(pid))).collect();
    let mut family = vec![root];
    for at in 0..most {
        let Some(member) = family.get(at).copied() else { break };
        family.extend(parents.iter().filter(|(_, parent)| *parent == Some(member)).map(|(pid, _)| pid));
    }
    family.truncate(most);
    family
}
