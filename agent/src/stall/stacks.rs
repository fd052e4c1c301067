//! Reads the stacks of a Python process from its memory, with py-spy.

use std::{
    collections::BTreeMap,
    fs::{self, File},
    io::{self, BufRead, BufReader, Read},
    path::Path,
};

use gputriage_document::{Frame, Seen};
use gputriage_knowledge::Model;
use py_spy::{Config, PythonSpy, StackTrace, config::LockingStrategy};

/// A process that runs on while it is read can show half a stack, which py-spy takes for an error.
const ATTEMPTS: u64 = 3;
const DEEPEST: usize = 100;
const MOST_THREADS: usize = 8;
const LONGEST_NAME: usize = 300;
const LARGEST_SOURCE: u64 = 4 << 20;

pub struct Spy {
    spy: PythonSpy,
    /// For each sample, its threads, the main one first.
    samples: Vec<Vec<StackTrace>>,
}

impl Spy {
    pub fn attach(pid: u32) -> Seen<Spy> {
        // Opening it takes the same right as reading it, and tells a refusal from any other failure.
        if File::open(format!("/proc/{pid}/mem")).is_err_and(|error| error.kind() == io::ErrorKind::PermissionDenied) {
            return Seen::Unknown(
                "that takes the right to trace (CAP_SYS_PTRACE); run the agent with sudo, give a container \
                 `--cap-add SYS_PTRACE`, or start the job under `gputriage-agent run`"
                    .to_owned(),
            );
        }
        let config =
            Config { blocking: LockingStrategy::NonBlocking, collect_thread_names: false, ..Config::default() };
        match PythonSpy::retry_new(pid.cast_signed(), &config, ATTEMPTS) {
            Ok(spy) => Seen::Found(Spy { spy, samples: Vec::new() }),
            Err(error) => Seen::Unknown(format!("py-spy says: {error}")),
        }
    }

    pub fn sample(&mut self) {
        let threads = self.read();
        self.samples.extend(threads);
    }

    fn read(&mut self) -> Option<Vec<StackTrace>> {
        let mut threads = (0..ATTEMPTS).find_map(|_| self.spy.get_stack_traces().ok())?;
        // Python lists the newest first.
        threads.reverse();
        Some(threads)
    }

    /// The whole numbers among the main thread's arguments, outermost first, each with its function and its name.
    pub fn numeric_arguments(&mut self) -> Vec<(String, String, u32)> {
        self.spy.config.dump_locals = 1;
        let main = self.read().into_iter().flatten().next();
        self.spy.config.dump_locals = 0;
        let of_frame = |frame: py_spy::Frame| {
            let arguments = frame.locals.into_iter().flatten().filter(|local| local.arg);
            arguments.filter_map(move |local| Some((frame.name.clone(), local.name, local.repr?.parse().ok()?)))
        };
        main.into_iter().flat_map(|thread| thread.frames.into_iter().rev()).flat_map(of_frame).collect()
    }

    /// For each thread that is there at the end, its stacks.
    pub fn finish(self, model: &Model) -> Seen<Vec<Vec<Vec<Frame>>>> {
        let Some(last) = self.samples.last() else {
            return Seen::Unknown("its stacks changed faster than they could be read".to_owned());
        };
        let mut lines = BTreeMap::new();
        let mut stack = |trace: &StackTrace| {
            let mut frames: Vec<Frame> = trace.frames.iter().take(DEEPEST).map(frame).collect();
            if let Some(innermost) = frames.first_mut() {
                let called = lines.entry(innermost.clone()).or_insert_with_key(|it| method(self.spy.pid, it, model));
                innermost.calls.clone_from(called);
            }
            frames
        };
        let threads = last.iter().enumerate().filter(|(at, thread)| *at == 0 || !thread.frames.is_empty());
        let samples_of = |(_, thread): (usize, &StackTrace)| {
            self.samples.iter().flatten().filter(|it| it.thread_id == thread.thread_id).map(&mut stack).collect()
        };
        Seen::Found(threads.take(MOST_THREADS).map(samples_of).collect())
    }
}

fn frame(frame: &py_spy::Frame) -> Frame {
    let short =
        |text: &str| gputriage_model::slice(text, text.len().saturating_sub(LONGEST_NAME)..text.len()).to_owned();
    Frame {
        function: short(&frame.name),
        file: short(&frame.filename),
        line: u64::try_from(frame.line).ok().filter(|line| *line > 0),
        calls: None,
    }
}

/// Which of the knowledge's methods a frame's line calls. Nothing else of the source is kept.
fn method(pid: i32, frame: &Frame, model: &Model) -> Option<String> {
    let path = match frame.file.strip_prefix('/') {
        Some(rest) => Path::new(&format!("/proc/{pid}/root")).join(rest),
        None => Path::new(&format!("/proc/{pid}/cwd")).join(&frame.file),
    };
    fs::metadata(&path).ok().filter(fs::Metadata::is_file)?;
    let source = BufReader::new(File::open(path).ok()?.take(LARGEST_SOURCE));
    let line = source.split(b'\n').nth(usize::try_from(frame.line? - 1).ok()?)?.ok()?;
    let line = String::from_utf8_lossy(&line);
    let code = line.split('#').next()?;
    let mut methods = model.tables.frame.iter().flat_map(|rule| &rule.methods);
    methods.find(|name| code.contains(&format!(".{name}("))).cloned()
}
