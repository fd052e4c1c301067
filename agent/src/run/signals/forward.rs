//! Gives the job those of the agent's signals that it has not had itself.
//!
//! The job is in the agent's process group. One witness is in that group too, and one is in a group of its own:
//!
//! | Seen by | It was sent to |
//! |---|---|
//! | Neither | The agent, in the place of the job |
//! | The one inside | The group, by a process or by the terminal |
//! | The one outside | Each process in turn, as Slurm and systemd do |

use std::{
    collections::VecDeque,
    io,
    os::fd::BorrowedFd,
    time::{Duration, Instant},
};

use rustix::process::{Pid, getpid, getppid};

use super::{Received, SUSPENDING, submit_to, witness::Witness};
use crate::subject::Stat;

/// A sender that goes through the processes in turn gets this long to reach the witnesses.
const HOLD: Duration = Duration::from_millis(200);
/// It gets this long if it is still at work, as on a loaded machine. The same goes for one that starts with them.
const LONGEST_HOLD: Duration = Duration::from_secs(1);
const TICK: Duration = Duration::from_millis(20);

pub struct Forwarder {
    inside: Witness,
    outside: Witness,
    /// In the order in which they came, which is the order in which the job gets them.
    held: VecDeque<(Received, Instant)>,
}

impl Forwarder {
    /// Comes just before the job starts. `words` is the length of its command line.
    pub fn start(words: usize) -> io::Result<Forwarder> {
        let (inside, outside) = (Witness::start(words)?, Witness::start(words)?);
        rustix::process::setpgid(Some(outside.pid()), None)?;
        let mut forwarder = Forwarder { inside, outside, held: VecDeque::new() };
        forwarder.start_afresh();
        Ok(forwarder)
    }

    /// `pass_on` is due when one of these is readable, or after `patience`.
    pub fn lines(&self) -> impl Iterator<Item = BorrowedFd<'_>> {
        self.inside.line().into_iter().chain(self.outside.line())
    }

    pub fn patience(&self) -> Option<Duration> {
        (!self.is_idle()).then_some(TICK)
    }

    pub fn is_idle(&self) -> bool {
        self.held.is_empty()
    }

    pub fn hold(&mut self, received: Received) {
        if received.sender == self.outside.pid().as_raw_pid() {
            return;
        }
        // As in the kernel, suspending and continuing cancel each other while they are pending.
        let cancels = |first, second| first == libc::SIGCONT && SUSPENDING.contains(&second);
        let is_cancelled = |signal| cancels(signal, received.signal) || cancels(received.signal, signal);
        self.held.retain(|(held, _)| !is_cancelled(held.signal));
        self.witnesses().into_iter().for_each(|witness| witness.forget(|signal, _| is_cancelled(signal)));
        self.held.push_back((received, Instant::now()));
    }

    pub fn pass_on(&mut self, job: Pid) {
        let oldest = self.held.front().map_or_else(Instant::now, |(_, time)| *time);
        for witness in self.witnesses() {
            witness.forget(|_, time| time + LONGEST_HOLD < oldest);
            witness.listen();
        }
        while let Some((received, _)) = self.held.front().copied().filter(is_due) {
            self.held.pop_front();
            if let Some(target) = self.target(received, job) {
                received.send_to(target);
            }
        }
    }

    /// Suspends the agent as the job has been, for a shell to see. It returns when either of the two is continued.
    pub fn suspend_like(&mut self, job: Pid, signal: i32) {
        self.witnesses().into_iter().for_each(|witness| witness.forget(|_, _| true));
        self.outside.watch(job);
        submit_to(signal);
        self.outside.ask();
    }

    /// Who has yet to get this signal.
    fn target(&mut self, received: Received, job: Pid) -> Option<i32> {
        let [inside, outside] = self.witnesses().map(|witness| {
            witness.ask();
            witness.take(received.signal)
        });
        let Some(seen) = outside.or(inside) else {
            // What the job sends to its parent is meant for the process that started the agent.
            let meant = if received.sender == job.as_raw_pid() { getppid() } else { Some(job) };
            return meant.map(Pid::as_raw_pid);
        };
        // `timeout` signals its child and then its group. The kernel would have merged the two.
        let is_merged = |(held, time): &(Received, Instant)| {
            (held.signal, held.sender) == (received.signal, received.sender) && *time <= seen + TICK
        };
        if received.signal < libc::SIGRTMIN() {
            self.held.retain(|held| !is_merged(held));
        }
        (outside.is_none() && has_split_off(job)).then(|| -job.as_raw_pid())
    }

    /// A job that does not exist yet has had nothing.
    fn start_afresh(&mut self) {
        for witness in self.witnesses() {
            witness.ask();
            witness.forget(|_, _| true);
        }
    }

    fn witnesses(&mut self) -> [&mut Witness; 2] {
        [&mut self.inside, &mut self.outside]
    }
}

/// Whether the job has made a group of its own, as `timeout` does, where alone it would have led the agent's.
pub fn has_split_off(job: Pid) -> bool {
    // SAFETY: it touches no memory. Unlike rustix, it can answer for a group whose leader is outside the container.
    let is_leader = |pid: Pid| unsafe { libc::getpgid(pid.as_raw_pid()) } == pid.as_raw_pid();
    is_leader(getpid()) && is_leader(job)
}

fn is_due((received, time): &(Received, Instant)) -> bool {
    let is_at_work = || Stat::of_threads(received.sender).any(|thread| matches!(thread.state, 'R' | 'D'));
    time.elapsed() >= LONGEST_HOLD || (time.elapsed() >= HOLD && !is_at_work())
}
