//! Reads the stacks that `py-spy dump` and Python's faulthandler print.

use std::collections::BTreeMap;

use gputriage_document::Frame;
use gputriage_knowledge::{pattern, pattern::group};
use gputriage_read::{Kind, Line, Stream};

use crate::{facts::Quote, scan::Block};

const MOST_FRAMES: usize = 300_000;
const MOST_DUMPS: usize = 10_000;
/// A heading that names the rank is among so many lines above a dump, and no longer than this.
const HEADING: (usize, usize) = (2, 100);
/// The outermost frame of a main thread.
const ENTRIES: [&str; 2] = ["<module>", "_run_module_as_main"];

/// One process at one moment.
pub struct Dump {
    pub rank: Option<u32>,
    pub pid: Option<u32>,
    pub parent: Option<u32>,
    /// The main thread's id, and whether it was running.
    pub thread: String,
    pub is_active: Option<bool>,
    /// As printed: py-spy has the main thread first, and faulthandler last.
    pub threads: Vec<Vec<Frame>>,
    is_faulthandlers: bool,
    /// It belongs to a crash, or has lost its end, and is read only to be left out.
    is_void: bool,
    pub quote: Quote,
}

impl Dump {
    pub fn main_first(&self) -> impl Iterator<Item = &Vec<Frame>> {
        let (others, main) =
            self.threads.split_at(if self.is_faulthandlers { self.threads.len().saturating_sub(1) } else { 0 });
        main.iter().chain(others)
    }

    fn has_ended(&self) -> bool {
        let outermost = self.threads.last().and_then(|frames| frames.last());
        outermost.is_some_and(|frame| ENTRIES.contains(&frame.function.as_str()))
    }
}

#[derive(Default)]
pub struct Dumps {
    pub all: Vec<Dump>,
    /// The index of the dump that each printer is in the middle of.
    open: BTreeMap<Option<u32>, usize>,
    frames: usize,
}

impl Dumps {
    pub fn read(&mut self, block: &Block) {
        let mentions = |words: &str| memchr::memmem::find(block.text.as_bytes(), words.as_bytes()).is_some();
        if !["hread 0x", " (idle)", " (active"].into_iter().any(mentions) {
            return;
        }
        for at in (0..block.lines.len()).filter(|at| block.owns(*at)) {
            if self.frames < MOST_FRAMES && self.all.len() < MOST_DUMPS {
                self.line(block, at);
            }
        }
    }

    pub fn end_input(&mut self) {
        self.open.clear();
        // A paste that was cut may have only a helper's thread of a process.
        let has_main = |dump: &Dump| {
            dump.main_first().next().and_then(|it| it.last()).is_some_and(|it| !it.file.ends_with("threading.py"))
        };
        self.all.retain(|dump| !dump.is_void && has_main(dump));
    }

    fn line(&mut self, block: &Block, at: usize) -> Option<()> {
        let line = &block.lines[at];
        let (text, printer) = (line.text.as_str(), printer(line));
        let pid_after = |start: &str| text.strip_prefix(start)?.split_once(": ")?.0.parse::<u32>().ok();
        if let Some(pid) = pid_after("Process ") {
            let dump = self.start(block, at, false);
            (dump.pid, dump.rank) = (Some(pid), rank_in_command(text).or(dump.rank));
        } else if let Some(pid) = pid_after("Parent Process ") {
            self.current(printer)?.parent = Some(pid);
        } else if text.starts_with("Fatal Python error") || text.starts_with("Windows fatal exception") {
            self.start(block, at, true).is_void = true;
        } else if text.starts_with("Timeout (") && text.ends_with(")!") {
            self.start(block, at, true);
        } else if text.starts_with("Thread ") || text.starts_with("Current thread ") {
            self.thread(block, at);
        } else if line.kind == Kind::Gap {
            for at in std::mem::take(&mut self.open).into_values() {
                self.all[at].is_void |= self.all[at].threads.len() <= 1 && !self.all[at].has_ended();
            }
        } else if line.kind == Kind::Traceback {
            self.open.remove(&printer);
        } else {
            let dump = self.current(printer)?;
            let frame = frame(text, dump.is_faulthandlers)?;
            dump.threads.last_mut()?.push(frame);
            self.frames += 1;
        }
        Some(())
    }

    fn current(&mut self, printer: Option<u32>) -> Option<&mut Dump> {
        self.all.get_mut(*self.open.get(&printer)?)
    }

    fn thread(&mut self, block: &Block, at: usize) -> Option<()> {
        let line = &block.lines[at];
        let header = pattern!(
            r"\A(?:Current t|T)hread (?<id>\w+) (?:\[[^\]]*\] )?\((?<state>idle|active|most recent call first)"
        );
        let captures = header.captures(line.text.as_bytes())?;
        let (id, state) = (group(&captures, "id")?, group(&captures, "state")?);
        let is_faulthandlers = state.starts_with("most");
        let goes_on = self.current(printer(line)).is_some_and(|dump| {
            let is_another = if is_faulthandlers { dump.has_ended() } else { line.text.ends_with("\"MainThread\"") };
            dump.is_faulthandlers == is_faulthandlers && (dump.threads.is_empty() || !is_another)
        });
        let dump = if goes_on { self.current(printer(line))? } else { self.start(block, at, is_faulthandlers) };
        if is_faulthandlers || dump.threads.is_empty() {
            dump.thread = id.to_owned();
            dump.is_active = (!is_faulthandlers).then_some(state == "active");
            // On Linux, the main thread has the process's id.
            dump.pid = dump.pid.or(id.parse().ok());
        }
        dump.threads.push(Vec::new());
        Some(())
    }

    fn start(&mut self, block: &Block, at: usize, is_faulthandlers: bool) -> &mut Dump {
        let line = &block.lines[at];
        let above = block.lines[..at].iter().rev().filter(|it| !it.text.is_empty()).take(HEADING.0);
        let is_frame = |it: &&Line| it.kind == Kind::Frame || frame(&it.text, false).is_some();
        let heading = above
            .take_while(|it| !is_frame(it))
            .filter(|it| it.text.len() <= HEADING.1)
            .find_map(|it| rank_in(&it.text));
        let prefix = if let Some(Stream::Rank(rank)) = line.stream { Some(rank) } else { None };
        self.open.insert(printer(line), self.all.len());
        self.all.push(Dump {
            // A rank prints faulthandler's dump itself, and somebody else prints py-spy's.
            rank: if is_faulthandlers { prefix.or(heading) } else { heading.or(prefix) },
            pid: if let Some(Stream::Process(pid)) = line.stream { Some(pid) } else { None },
            parent: None,
            thread: String::new(),
            is_active: None,
            threads: Vec::new(),
            is_faulthandlers,
            is_void: false,
            quote: block.quote(block.span(at)),
        });
        let last = self.all.len() - 1;
        &mut self.all[last]
    }
}

fn printer(line: &Line) -> Option<u32> {
    line.stream.map(|(Stream::Rank(number) | Stream::Process(number))| number)
}

fn frame(text: &str, is_faulthandlers: bool) -> Option<Frame> {
    let (function, file, line) = if is_faulthandlers {
        let (file, rest) = text.strip_prefix("File \"")?.split_once("\", line ")?;
        let (line, function) = rest.split_once(" in ").filter(|(line, _)| !line.ends_with(','))?;
        (function, file, line)
    } else {
        let (function, rest) =
            text.strip_suffix(')')?.split_once(" (").filter(|(function, _)| !function.contains(' '))?;
        // With `--native` there are frames of C++ too.
        let (file, line) = rest.rsplit_once(':').filter(|(file, _)| file.ends_with(".py") || file.ends_with('>'))?;
        (function, file, line)
    };
    Some(Frame { function: function.to_owned(), file: file.to_owned(), line: line.parse().ok(), calls: None })
}

/// The one rank that a heading or a file's name has.
pub fn rank_in(text: &str) -> Option<u32> {
    let named = pattern!(r"(?i)(?:\A|[^a-z])(?<local>local.)?rank[ _=:#.-]{0,3}(?<rank>\d+)");
    let all: Vec<_> = named.captures_iter(text.as_bytes()).collect();
    let global: Vec<_> = all.iter().filter(|it| it.name("local").is_none() || all.len() == 1).collect();
    let [only] = global[..] else { return None };
    group(only, "rank")?.parse().ok()
}

fn rank_in_command(text: &str) -> Option<u32> {
    let option = |name: &str| text.split_once(name)?.1.get(1..)?.split(' ').next()?.parse().ok();
    [" --rank", " --local_rank", " --local-rank"].into_iter().find_map(option)
}
