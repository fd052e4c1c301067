//! A signal does not say who else was sent it. A witness is a process that nobody has a reason to signal by itself, so
//! what reaches it was sent to many.

use std::{
    io::{self, Read, Write},
    os::{
        fd::{AsFd, AsRawFd, BorrowedFd},
        unix::net::UnixStream,
    },
    time::{Duration, Instant},
};

use rustix::process::{Pid, Signal};

use super::Inbox;
use crate::run::{
    helper::{Helper, Title},
    wait,
};
use crate::subject::Stat;

/// The agent sends this or the id of a process to watch. The witness sends signals' numbers, and echoes this after them.
const ROLL_CALL: i32 = 0;
/// A witness that takes longer to answer has been suspended.
const PATIENCE: Duration = Duration::from_secs(5);
const WATCH_INTERVAL: Duration = Duration::from_millis(100);

pub struct Witness {
    helper: Helper,
    /// There is none once the witness has been killed.
    line: Option<UnixStream>,
    unanswered: u32,
    seen: Vec<(i32, Instant)>,
}

impl Witness {
    /// It shows the job's `words`, so that a `pkill -f` that matches both the job and the agent matches it too.
    pub fn start(words: usize) -> io::Result<Witness> {
        let (line, far_end) = UnixStream::pair()?;
        let title = Title { name: c"job-witness", words_kept: words };
        let helper = Helper::fork(&title, &[far_end.as_raw_fd()], || drop(testify(&far_end)))?;
        Ok(Witness { helper, line: Some(line), unanswered: 0, seen: Vec::new() })
    }

    pub fn pid(&self) -> Pid {
        self.helper.pid()
    }

    pub fn line(&self) -> Option<BorrowedFd<'_>> {
        self.line.as_ref().map(AsFd::as_fd)
    }

    /// Notes what it has reported.
    pub fn listen(&mut self) {
        while self.hear(Duration::ZERO) {}
    }

    /// Notes all that has reached it until now, however slow it is to report.
    pub fn ask(&mut self) {
        let patience = if self.unanswered == 0 { PATIENCE } else { Duration::ZERO };
        self.say(ROLL_CALL);
        self.unanswered += 1;
        while self.unanswered > 0 && self.hear(patience) {}
    }

    /// Until it is next asked, it continues the agent whenever `job` is not suspended.
    pub fn watch(&mut self, job: Pid) {
        self.say(job.as_raw_pid());
    }

    /// When it first saw this signal. A sighting counts once.
    pub fn take(&mut self, signal: i32) -> Option<Instant> {
        let at = self.seen.iter().position(|(seen, _)| *seen == signal)?;
        Some(self.seen.remove(at).1)
    }

    pub fn forget(&mut self, unwanted: impl Fn(i32, Instant) -> bool) {
        self.seen.retain(|(signal, time)| !unwanted(*signal, *time));
    }

    fn say(&mut self, message: i32) {
        self.line.take_if(|line| send(line, message).is_err());
    }

    fn hear(&mut self, limit: Duration) -> bool {
        let Some(line) = self.line.as_ref().filter(|line| wait::is_readable(line.as_fd(), limit)) else { return false };
        match receive(line) {
            Ok(ROLL_CALL) => self.unanswered = self.unanswered.saturating_sub(1),
            Ok(signal) => self.seen.push((signal, Instant::now())),
            Err(_) => self.line = None,
        }
        true
    }
}

impl Drop for Witness {
    fn drop(&mut self) {
        self.helper.kill();
    }
}

/// The life of the witness.
fn testify(line: &UnixStream) -> io::Result<()> {
    let _ = rustix::process::set_parent_process_death_signal(Some(Signal::KILL));
    let (inbox, agent) = (Inbox::open()?, rustix::process::getppid());
    let mut watched = None;
    loop {
        let ready = wait::readable([line.as_fd(), inbox.as_fd()], watched.and(Some(WATCH_INTERVAL)));
        let message = ready[0].then(|| receive(line)).transpose()?;
        inbox.take().iter().try_for_each(|received| send(line, received.signal))?;
        if let Some(message) = message {
            watched = (message != ROLL_CALL).then_some(message);
            watched.map_or_else(|| send(line, ROLL_CALL), |_| Ok(()))?;
        }
        let goes_on = watched.and_then(Stat::of).is_some_and(|job| !matches!(job.state, 'T' | 't'));
        if let Some(agent) = agent.filter(|_| goes_on) {
            rustix::process::kill_process(agent, Signal::CONT)?;
        }
    }
}

fn send(mut line: &UnixStream, message: i32) -> io::Result<()> {
    line.write_all(&message.to_ne_bytes())
}

fn receive(mut line: &UnixStream) -> io::Result<i32> {
    let mut bytes = [0; 4];
    line.read_exact(&mut bytes).map(|()| i32::from_ne_bytes(bytes))
}
