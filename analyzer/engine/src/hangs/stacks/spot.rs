//! Where one stack says that a process is.

use std::{collections::BTreeSet, rc::Rc};

use gputriage_document::{Frame, Stall};
use gputriage_knowledge::{Model, Stance};
use gputriage_model::StackFrame;

use crate::facts::host::printable;

const DEEPEST: usize = 200;

#[derive(Default)]
pub struct Spot {
    /// What the call that the user's code has made means, and its name.
    pub call: Option<(Stance, String)>,
    pub is_worker: bool,
    /// The innermost call first.
    pub stack: Vec<StackFrame>,
    /// The index of the deepest frame in the user's code.
    user: Option<usize>,
    /// How it got there: all that tells two spots apart, but for `line`.
    pub path: String,
    /// That of the user's frame.
    pub line: u64,
}

/// A frame, with what the knowledge says of it.
struct Known {
    frame: StackFrame,
    stances: BTreeSet<Stance>,
    method: Option<(Stance, String)>,
}

impl Known {
    fn new(model: &Model, frame: &Frame) -> Known {
        let (file, rules) = (frame.file.replace('\\', "/"), &model.tables.frame);
        // Since Python 3.11, py-spy gives a method with its class.
        let function = printable(frame.function.rsplit('.').next().unwrap_or_default());
        let mut stances: BTreeSet<_> = rules.iter().filter(|it| it.fits(&file, &function)).map(|it| it.means).collect();
        // py-spy prints a package's files from the package on.
        let top = file.split_once('/').map(|(top, _)| top);
        let mut imports = model.packages.values().flat_map(|package| &package.imports);
        if top.is_some() && imports.any(|import| import.split('.').next() == top) {
            stances.insert(Stance::Library);
        }
        let method = |name: &String| Some((rules.iter().find(|it| it.methods.contains(name))?.means, name.clone()));
        Known {
            frame: StackFrame { function, file: printable(&file), line: frame.line },
            stances,
            method: frame.calls.as_ref().and_then(method),
        }
    }
}

impl Spot {
    /// One for each of a stall's stacks.
    pub fn all(model: &Model, stall: &Stall) -> Vec<Rc<Spot>> {
        let frames: Vec<Known> = stall.frames.iter().map(|frame| Known::new(model, frame)).collect();
        let spot =
            |stack: &Vec<usize>| Spot::new(stack.iter().take(DEEPEST).filter_map(|at| frames.get(*at)).collect());
        stall.stacks.iter().map(spot).map(Rc::new).collect()
    }

    pub fn of(model: &Model, frames: &[Frame]) -> Spot {
        Spot::new(frames.iter().take(DEEPEST).map(|it| Known::new(model, it)).collect::<Vec<_>>().iter().collect())
    }

    fn new(mut frames: Vec<&Known>) -> Spot {
        let worker = frames.iter().position(|it| it.stances.contains(&Stance::Worker));
        frames.truncate(worker.map_or(frames.len(), |at| at + 1));
        let is_users = |it: &&Known| !it.stances.contains(&Stance::Library);
        let user = frames.iter().position(is_users);

        let made = frames.iter().enumerate().take(user.map_or(frames.len(), |at| at + 1));
        let stances = made.flat_map(|(at, it)| it.stances.iter().map(move |stance| (*stance, at)));
        let outermost = stances
            .filter(|(stance, _)| !matches!(stance, Stance::Worker | Stance::Library))
            .min_by_key(|(stance, at)| (*stance, std::cmp::Reverse(*at)));
        let call = outermost.map(|(stance, at)| (stance, frames[at].frame.function.clone()));
        let call = call.or_else(|| frames.first()?.method.clone());

        // Under a trainer, the user's frames are the same everywhere, and a library's frame says where it is.
        let pivot = frames.get(outermost.map_or(0, |(_, at)| at + 1)).filter(|it| !is_users(it));
        let mut path = pivot.map(|it| it.frame.function.clone()).unwrap_or_default();
        path += outermost.map_or("", |(_, at)| &frames[at].frame.function);
        for (depth, known) in frames.iter().copied().filter(is_users).enumerate() {
            let line = known.frame.line.filter(|_| depth > 0).unwrap_or(0);
            path += &format!(" {} {}:{line}", known.frame.function, name(&known.frame));
        }
        Spot {
            call,
            is_worker: worker.is_some(),
            line: user.and_then(|at| frames[at].frame.line).unwrap_or(0),
            stack: frames.iter().map(|it| it.frame.clone()).collect(),
            user,
            path,
        }
    }

    pub fn stance(&self) -> Option<Stance> {
        self.call.as_ref().map(|(stance, _)| *stance)
    }

    pub fn is(&self, stance: Stance) -> bool {
        self.stance() == Some(stance)
    }

    /// It can go on only when other ranks do.
    pub fn waits_for_ranks(&self) -> bool {
        matches!(self.stance(), Some(Stance::Joining | Stance::Peer | Stance::Barrier | Stance::Collective))
    }

    pub fn ends_in_users_code(&self) -> bool {
        self.user == Some(0)
    }

    /// "train.py:41".
    pub fn place(&self) -> Option<String> {
        self.user.map(|at| place(&self.stack[at]))
    }

    /// " at train.py:41", or nothing.
    pub fn at(&self) -> String {
        self.place().map(|place| format!(" at {place}")).unwrap_or_default()
    }

    /// "in load_batch at data.py:41".
    pub fn whereabouts(&self) -> Option<String> {
        let (innermost, own) = (self.stack.first()?, &self.stack[self.user.unwrap_or(0)]);
        let function = if own.function == "<module>" { String::new() } else { format!("in {} ", own.function) };
        let inside = self.call.as_ref().map_or(&innermost.function, |(_, name)| name);
        let inside = if *inside == own.function { String::new() } else { format!(", inside {inside}") };
        Some(format!("{function}at {}{inside}", place(own)))
    }
}

fn name(frame: &StackFrame) -> &str {
    frame.file.rsplit('/').next().unwrap_or_default()
}

fn place(frame: &StackFrame) -> String {
    frame.line.map_or_else(|| name(frame).to_owned(), |line| format!("{}:{line}", name(frame)))
}
