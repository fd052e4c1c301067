//! Notices when the job has printed nothing for long, and has it watched, on a thread that the job never waits for.
//!
//! A silent job is looked at again and again, since on most nodes of a job silence is the rule, and the hang comes later.

use std::{
    sync::{
        Arc, Mutex, MutexGuard, PoisonError,
        atomic::{AtomicBool, Ordering},
    },
    time::{Duration, Instant},
};

use gputriage_document::{Document, Stall};

/// A watch takes the last half of the wait, within these bounds, so that it ends as the time is up.
const SHORTEST_WATCH: Duration = Duration::from_millis(1500);
const LONGEST_WATCH: Duration = Duration::from_secs(60);
/// A job that still prints this long after a stall has got over it. Until then, it may only be dying of it.
const RECOVERY: Duration = Duration::from_secs(180);

/// Shared by the thread that reads the output and the one that watches.
pub struct Silence {
    limit: Duration,
    state: Mutex<State>,
}

struct State {
    since: Instant,
    next_watch: Instant,
    /// Calls off the watch that is under way.
    watch: Option<Arc<AtomicBool>>,
    told: Told,
    kept: Option<Kept>,
    /// Facts whose diagnosis is yet to be printed.
    alarm: Option<Document>,
}

/// The latest stall, which the facts carry to the end.
struct Kept {
    stall: Stall,
    /// Its ranks did not move.
    stood: bool,
    /// When the job first printed after it.
    resumed: Option<Instant>,
}

/// What has been said and sent in this silence.
#[derive(Clone, Default)]
pub struct Told {
    pub has_looked: bool,
    pub has_alarmed: bool,
    /// Where the ranks stood in the facts that were last delivered; empty if they moved.
    pub places: Vec<String>,
}

impl Silence {
    /// With a `limit` of zero, no watch is ever due.
    pub fn new(limit: Duration) -> Silence {
        let now = Instant::now();
        let state = State { since: now, next_watch: now, watch: None, told: Told::default(), kept: None, alarm: None };
        let silence = Silence { limit, state: Mutex::new(state) };
        silence.broken();
        silence
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn window(&self) -> Duration {
        (self.limit / 2).clamp(SHORTEST_WATCH, LONGEST_WATCH)
    }

    fn pause(&self) -> Duration {
        self.limit.saturating_sub(self.window()).max(self.limit / 2)
    }

    pub fn length(&self) -> Duration {
        self.state().since.elapsed()
    }

    /// The job has printed something.
    pub fn broken(&self) {
        let (mut state, now) = (self.state(), Instant::now());
        (state.since, state.next_watch, state.told) = (now, now + self.pause(), Told::default());
        state.watch.take().inspect(|watch| watch.store(true, Ordering::Relaxed));
        if let Some(Kept { stall, stood, resumed }) = &mut state.kept {
            stall.is_over |= !*stood || now - *resumed.get_or_insert(now) > RECOVERY;
        }
    }

    /// A job that has succeeded did not hang.
    pub fn end(&self, has_succeeded: bool) {
        self.broken();
        self.state().kept.iter_mut().for_each(|kept| kept.stall.is_over |= has_succeeded);
    }

    /// If a watch is due, what calls it off.
    pub fn start_watch(&self) -> Option<Arc<AtomicBool>> {
        let mut state = self.state();
        let is_due = !self.limit.is_zero() && state.watch.is_none() && Instant::now() >= state.next_watch;
        is_due.then(|| Arc::clone(state.watch.insert(Arc::default())))
    }

    /// Keeps what a watch saw, unless it was called off.
    pub fn keep(&self, stall: Stall, stood: bool, is_called_off: &AtomicBool) -> Option<Told> {
        let mut state = self.state();
        (!is_called_off.load(Ordering::Relaxed)).then_some(())?;
        state.kept = Some(Kept { stall, stood, resumed: None });
        Some(state.told.clone())
    }

    pub fn end_watch(&self, told: Told, is_called_off: &AtomicBool) {
        let mut state = self.state();
        if !is_called_off.load(Ordering::Relaxed) {
            (state.watch, state.told, state.next_watch) = (None, told, Instant::now() + self.pause());
        }
    }

    pub fn raise_alarm(&self, facts: Document) {
        self.state().alarm = Some(facts);
    }

    pub fn take_alarm(&self) -> Option<Document> {
        self.state().alarm.take()
    }

    pub fn latest(&self) -> Option<Stall> {
        self.state().kept.as_ref().map(|kept| kept.stall.clone())
    }
}
