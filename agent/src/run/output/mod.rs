//! Learns what the job prints, in the way that changes least for it.
//!
//! | A stream goes to | The job gets | The agent |
//! |---|---|---|
//! | A file | The descriptor itself | Reads the [`file`] behind it |
//! | A pipe, a socket or a terminal | A pipe or a pseudo-[`terminal`] | Gets a copy from the [`relay`] |
//! | Any other device, or nothing | The same | Reads nothing |

mod file;
mod relay;
mod terminal;

use std::{
    fs::File,
    io::{self, IsTerminal},
    os::{
        fd::{AsFd, BorrowedFd, OwnedFd},
        unix::fs::FileTypeExt,
    },
    process::Command,
    time::{Duration, Instant},
};

use file::Follower;
use relay::Relay;
use rustix::fs::OFlags;
pub use terminal::Windows;

use super::{descriptors::identity, wait};
use crate::error::VOICE;

const CHUNK_BYTES: usize = 64 * 1024;
/// How often a file is looked at.
const TICK: Duration = Duration::from_millis(250);
/// A failed job's last words may still be on their way through a `tee`, or come from a worker.
const LINGER: Duration = Duration::from_secs(1);
/// How long a reader that takes nothing may hold up the end of a job that was told to end.
const STALL: Duration = Duration::from_secs(3);

/// Where the job's lines go.
pub type Sink<'a> = &'a mut dyn FnMut(&[u8]);

#[derive(Default)]
pub struct Output {
    relays: Vec<(Relay, Lines)>,
    files: Vec<(Follower, Lines)>,
    /// Why a stream is not read.
    unread: Vec<String>,
    /// A file had more at the last look, and may have more still.
    is_behind: bool,
    /// A file has had words of the job's since `read` last said so.
    has_printed: bool,
}

impl Output {
    /// A stream that cannot be read is left to the job as it is.
    pub fn attach(command: &mut Command, windows: &mut Windows) -> io::Result<Output> {
        let mut output = Output::default();
        let first = output.add("output", io::stdout().as_fd(), windows);
        // Streams that go to one place share a relay, which keeps their order.
        let second = match identity(io::stdout()) == identity(io::stderr()) {
            true => first.as_ref().map(OwnedFd::try_clone).transpose()?,
            false => output.add("error", io::stderr().as_fd(), windows),
        };
        first.map(|end| command.stdout(end));
        second.map(|end| command.stderr(end));
        Ok(output)
    }

    /// Returns what the job gets in the stream's place.
    fn add(&mut self, name: &str, stream: BorrowedFd, windows: &mut Windows) -> Option<OwnedFd> {
        let mut attempt = || {
            let stream = File::from(stream.try_clone_to_owned()?);
            let kind = stream.metadata()?.file_type();
            if !rustix::fs::fcntl_getfl(&stream)?.intersects(OFlags::WRONLY | OFlags::RDWR) {
                return Ok(None);
            }
            if kind.is_fifo() || kind.is_socket() || stream.is_terminal() {
                let (relay, end) = Relay::start(&stream, windows)?;
                self.relays.push((relay, Lines::default()));
                return Ok(Some(end));
            }
            if kind.is_file() {
                self.files.push((Follower::start(stream)?, Lines::default()));
            }
            io::Result::Ok(None)
        };
        attempt().unwrap_or_else(|error| {
            self.unread.push(format!("the command's standard {name} could not be read ({error}), and is left out"));
            None
        })
    }

    /// Waits a moment for output, or until `alarm` is readable. Says whether the job has printed anything, even a part
    /// of a line.
    pub fn read(&mut self, alarm: Option<BorrowedFd>, sink: Sink) -> bool {
        let sources = self.relays.iter().map(|(relay, _)| relay.as_fd()).chain(alarm);
        let mut ready = wait::readable(sources, Some(if self.is_behind { Duration::ZERO } else { TICK })).into_iter();
        let (mut chunk, mut printed) = ([0; CHUNK_BYTES], false);
        self.relays.retain_mut(|(relay, lines)| {
            let Some(length) = (ready.next() == Some(true)).then(|| relay.read(&mut chunk)) else { return true };
            printed |= length > 0;
            if length > 0 {
                lines.add(&chunk[..length], sink)
            } else {
                lines.end(sink)
            }
            length > 0
        });
        self.is_behind = self.read_files(&mut chunk, sink);
        std::mem::take(&mut self.has_printed) || printed
    }

    fn read_files(&mut self, chunk: &mut [u8], sink: Sink) -> bool {
        let mut any = false;
        for (file, lines) in &mut self.files {
            let length = file.read(chunk);
            any |= length > 0;
            // What an agent says of a silence does not end it.
            if chunk[..length].split_inclusive(|byte| *byte == b'\n').any(|line| !line.starts_with(VOICE.as_bytes())) {
                lines.add(&chunk[..length], sink);
                self.has_printed = true;
            }
        }
        any
    }

    /// Reads the files as far as they go now.
    pub fn catch_up(&mut self, sink: Sink) {
        self.files.iter_mut().for_each(|(file, _)| file.wind_up());
        while self.read_files(&mut [0; CHUNK_BYTES], sink) {}
    }

    /// After `catch_up`, keeps what the agent has printed since from being taken for the job's.
    pub fn skip_own_words(&mut self) {
        self.files.iter_mut().for_each(|(file, _)| file.skip());
    }

    /// Reads all that a job which has ended has printed, and its last words.
    pub fn linger(&mut self, sink: Sink) {
        let (start, mut printed) = (Instant::now(), Instant::now());
        // Nothing tells whether a file is still open, so silence has to do.
        while start.elapsed() < LINGER
            && !(self.relays.is_empty() && (self.files.is_empty() || printed.elapsed() >= TICK))
        {
            if self.read(None, sink) {
                printed = Instant::now();
            }
        }
        self.catch_up(sink);
        self.files.iter_mut().for_each(|(_, lines)| lines.end(sink));
    }

    /// Waits until the relays have passed on what was written so far. If `is_hurried`, a stalled one is left to it.
    pub fn flush(&mut self, is_hurried: impl Fn() -> bool, sink: Sink) {
        self.relays.iter().for_each(|(relay, _)| relay.wind_up());
        self.files.iter_mut().for_each(|(file, _)| file.wind_up());
        let mut printed = Instant::now();
        while !(self.relays.is_empty() || (is_hurried() && printed.elapsed() >= STALL)) {
            if self.read(None, sink) {
                printed = Instant::now();
            }
        }
        self.relays.iter_mut().for_each(|(_, lines)| lines.end(sink));
    }

    /// What the reader of a diagnosis should know about the lines behind it.
    pub fn caveats(&self) -> impl Iterator<Item = &str> {
        let shared = self.files.iter().any(|(file, _)| file.has_other_writers);
        let note = "another program wrote to the command's log meanwhile, and the diagnosis includes its lines";
        self.unread.iter().map(String::as_str).chain(shared.then_some(note))
    }
}

/// The analyzer gets whole lines, so that two streams do not cut into each other's.
#[derive(Default)]
struct Lines {
    unfinished: Vec<u8>,
}

impl Lines {
    fn add(&mut self, bytes: &[u8], sink: Sink) {
        self.unfinished.extend_from_slice(bytes);
        let overlong = (self.unfinished.len() > CHUNK_BYTES).then_some(self.unfinished.len());
        if let Some(end) = memchr::memrchr(b'\n', &self.unfinished).map(|at| at + 1).or(overlong) {
            sink(self.unfinished.drain(..end).as_slice());
        }
    }

    fn end(&mut self, sink: Sink) {
        if !self.unfinished.is_empty() {
            self.add(b"\n", sink);
        }
    }
}
