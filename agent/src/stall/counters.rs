//! The CPU time that a process has used, and the bytes that it has moved.

use std::{collections::BTreeMap, fs, path::Path};

use gputriage_document::{Process, Usage};

use crate::subject::Stat;

const MOST_WRITERS: usize = 8;

#[derive(Default)]
pub struct Counters {
    whole: Tally,
    /// By their ids. The main thread's is the process's.
    threads: BTreeMap<u32, Tally>,
    sleeps: Option<u64>,
}

#[derive(Default)]
struct Tally {
    name: String,
    ticks: u64,
    /// The bytes of its reads and writes; `None` without the right to see them.
    calls: Option<u64>,
    /// The bytes to and from a disk, among which alone those of a mapped file show.
    disk: u64,
    written: u64,
}

impl Counters {
    pub fn of(pid: u32) -> Counters {
        let folder = Path::new("/proc").join(pid.to_string());
        let thread =
            |entry: fs::DirEntry| Some((entry.file_name().to_str()?.parse().ok()?, tally(&entry.path(), false)?));
        Counters {
            whole: tally(&folder, true).unwrap_or_default(),
            threads: fs::read_dir(folder.join("task")).into_iter().flatten().flatten().filter_map(thread).collect(),
            sleeps: field(&fs::read_to_string(folder.join("status")).unwrap_or_default(), "voluntary_ctxt_switches:"),
        }
    }

    /// A process with only the fields that count.
    pub fn since(&self, before: &Counters, pid: u32) -> Process {
        let nothing = Tally::default();
        let earlier = |id: &u32| before.threads.get(id).unwrap_or(&nothing);
        let writers = self.threads.iter().filter(|(id, now)| **id != pid && now.written > earlier(id).written);
        Process {
            used: Some(self.whole.since(&before.whole)),
            main_used: self.threads.get(&pid).map(|now| now.since(earlier(&pid))),
            sleeps: self.sleeps.map(|now| now.saturating_sub(before.sleeps.unwrap_or(0))),
            writers: writers.take(MOST_WRITERS).map(|(_, thread)| thread.name.clone()).collect(),
            ..Process::default()
        }
    }
}

impl Tally {
    fn since(&self, before: &Tally) -> Usage {
        let calls = self.calls.map(|now| now.saturating_sub(before.calls.unwrap_or(0)));
        Usage {
            cpu_ms: self.ticks.saturating_sub(before.ticks) * 1000 / rustix::param::clock_ticks_per_second().max(1),
            bytes: calls.map(|calls| calls.max(self.disk.saturating_sub(before.disk))),
        }
    }
}

fn tally(folder: &Path, with_children: bool) -> Option<Tally> {
    let stat = Stat::read(folder)?;
    let io = fs::read_to_string(folder.join("io")).unwrap_or_default();
    let sum = |names: &[&str]| names.iter().map(|name| field(&io, name)).sum::<Option<u64>>();
    Some(Tally {
        name: stat.name,
        ticks: stat.ticks + if with_children { stat.ticks_of_children } else { 0 },
        calls: sum(&["rchar:", "wchar:"]),
        disk: sum(&["read_bytes:", "write_bytes:"]).unwrap_or(0),
        written: field(&io, "wchar:").unwrap_or(0),
    })
}

fn field(text: &str, name: &str) -> Option<u64> {
    text.lines().find_map(|line| line.strip_prefix(name))?.trim().parse().ok()
}
