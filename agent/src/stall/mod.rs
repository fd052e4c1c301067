//! Watches a job's processes for a while, without pausing them: their Python [`stacks`], their [`counters`] and their
//! [`ranks`].

mod counters;
mod ranks;
mod stacks;

use std::{
    collections::BTreeMap,
    fs,
    path::Path,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
        mpsc,
    },
    thread,
    time::{Duration, Instant, SystemTime},
};

use counters::Counters;
use gputriage_analyzer::Knowledge;
use gputriage_document::{Frame, Pool, Process, Seen, Stall};
use ranks::Claims;
use stacks::Spy;

use crate::{
    arguments::Options,
    subject::{Stat, family, mapped_files},
};

const SAMPLES: u32 = 6;
const BRIEF: Duration = Duration::from_secs(2);
/// How soon a watch notices that it is called off.
const TICK: Duration = Duration::from_millis(100);
/// With these, the document stays within its size.
const MOST_PROCESSES: usize = 256;
const MOST_FRAMES: usize = 2000;
const MOST_CALLS: usize = 20_000;

#[derive(Clone)]
pub struct Watch {
    /// From the first sample to the last.
    pub window: Duration,
    /// Reading a process that is stuck in a driver can block. It is given up this long after the window.
    pub timeout: Duration,
    pub knowledge: Knowledge,
    /// Ends the watch early.
    pub is_called_off: Arc<AtomicBool>,
}

/// One process, before the processes' stacks are pooled and their ranks settled.
struct Sighting {
    process: Process,
    threads: Seen<Vec<Vec<Vec<Frame>>>>,
    claims: Claims,
}

impl Watch {
    /// For a job that somebody points at, and waits to hear about.
    pub fn brief(options: &Options, knowledge: &Knowledge) -> Watch {
        let timeout = Duration::from_secs(options.timeout);
        Watch { window: BRIEF, timeout, knowledge: knowledge.clone(), is_called_off: Arc::default() }
    }

    /// Watches a process and its descendants. `None` if it is called off.
    pub fn run(&self, root: u32) -> Option<Stall> {
        let deadline = Instant::now() + self.window + self.timeout;
        let (sender, receiver) = mpsc::channel();
        let start = |pid: &u32, is_new: bool| {
            let (watch, sender, pid) = (self.clone(), sender.clone(), *pid);
            drop(thread::Builder::new().spawn(move || sender.send((pid, watch.follow(pid, is_new))).is_ok()));
        };
        let wait = |count: usize, limit: Instant| {
            let mut seen = BTreeMap::new();
            while seen.len() < count && Instant::now() < limit {
                seen.extend(receiver.recv_timeout(TICK));
                self.is_wanted()?;
            }
            Some(seen)
        };
        // The agent is among the descendants of the shell that started it.
        let job =
            || family(root, MOST_PROCESSES).into_iter().filter(|pid| *pid != std::process::id()).collect::<Vec<_>>();
        let at_start = job();
        at_start.iter().for_each(|pid| start(pid, false));
        let mut seen = wait(at_start.len(), deadline)?;
        let at_end = job();
        let newcomers = at_end.iter().filter(|pid| !at_start.contains(pid)).inspect(|pid| start(pid, true)).count();
        seen.extend(wait(newcomers, Instant::now() + self.timeout)?);

        let sighting = |pid: &u32| seen.remove(pid).unwrap_or_else(|| unanswered(*pid));
        let mut stall = pool(at_end.iter().filter_map(sighting).collect());
        stall.time = SystemTime::UNIX_EPOCH.elapsed().map_or(0, |time| time.as_secs());
        stall.watched_ms = self.window.as_millis() as u64;
        Some(stall)
    }

    fn is_wanted(&self) -> Option<()> {
        (!self.is_called_off.load(Ordering::Relaxed)).then_some(())
    }

    /// `None` if it has ended. One that started during the watch is sampled once, and all that it has used counts.
    fn follow(&self, pid: u32, is_new: bool) -> Option<Sighting> {
        let before = if is_new { Counters::default() } else { Counters::of(pid) };
        let maps = fs::read(format!("/proc/{pid}/maps"));
        let mapped = maps.map(|bytes| mapped_files(&String::from_utf8_lossy(&bytes)));
        let has = |start: &str| {
            let name = |path: &Path| Some(path.file_name()?.to_str()?.starts_with(start));
            mapped.as_ref().ok().map(|files| files.iter().any(|path| name(path) == Some(true)))
        };
        let is_python = has("python") != Some(false) || has("libpython") == Some(true);
        let mut spy = if is_python { Spy::attach(pid) } else { Seen::Absent };

        let mut states = String::new();
        for sample in 0..if is_new { 1 } else { SAMPLES } {
            if sample > 0 {
                thread::sleep(self.window / (SAMPLES - 1));
            }
            self.is_wanted()?;
            states.push(living(pid)?.state);
            if let Seen::Found(spy) = &mut spy {
                spy.sample();
            }
        }
        let sleeps_in = fs::read_to_string(format!("/proc/{pid}/wchan")).ok().filter(|name| name.len() > 1);
        let process = Process {
            pid,
            parent: living(pid)?.parent,
            has_cuda: has("libcuda.so") == Some(true),
            states,
            sleeps_in,
            ..Counters::of(pid).since(&before, pid)
        };
        let claims = Claims::of(pid, if let Seen::Found(spy) = &mut spy { Some(spy) } else { None });
        Some(Sighting { process, claims, threads: spy.and_then(|spy| spy.finish(self.knowledge.model())) })
    }
}

fn living(pid: u32) -> Option<Stat> {
    Stat::of(pid).filter(|stat| !matches!(stat.state, 'Z' | 'X'))
}

fn unanswered(pid: u32) -> Option<Sighting> {
    let stat = living(pid)?;
    Some(Sighting {
        process: Process { pid, parent: stat.parent, states: stat.state.to_string(), ..Process::default() },
        threads: Seen::Unknown("its memory did not answer in time, as when a process is stuck in a driver".to_owned()),
        claims: Claims::default(),
    })
}

fn pool(sightings: Vec<Sighting>) -> Stall {
    let (mut stall, mut pool, mut claims) = (Stall::default(), Pool::default(), Vec::new());
    for Sighting { process, threads, claims: own } in sightings {
        let is_full = stall.frames.len() > MOST_FRAMES || stall.stacks.iter().map(Vec::len).sum::<usize>() > MOST_CALLS;
        let mut keep = |stack: Vec<Frame>| pool.add(&mut stall, &stack);
        let threads = threads.and_then(|threads| match is_full {
            true => Seen::Unknown("the facts have no room for more stacks".to_owned()),
            false => Seen::Found(threads.into_iter().map(|it| it.into_iter().map(&mut keep).collect()).collect()),
        });
        stall.processes.push(Process { threads, ..process });
        claims.push(own);
    }
    ranks::settle(&mut stall, &claims);
    stall
}
