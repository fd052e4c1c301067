//! Follows a command's processes while they live, since a script can start the GPU program with other variables.

use std::{
    path::Path,
    sync::{
        Arc, Mutex,
        mpsc::{self, RecvTimeoutError, Sender},
    },
    time::{Duration, Instant},
};

use crate::{
    probe::python::is_interpreter,
    subject::{Subject, family},
};

const MOST_PROCESSES: usize = 32;

pub struct Watcher {
    stop: Sender<()>,
    best: Arc<Mutex<Subject>>,
}

/// How sure it is that a process is the GPU program.
#[derive(Clone, Copy, PartialEq, PartialOrd, Eq, Ord)]
enum Likeness {
    Other,
    Python,
    HasLibcuda,
}

fn likeness(subject: &Subject) -> Likeness {
    let is_libcuda =
        |path: &Path| path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"libcuda.so"));
    if subject.mapped.iter().any(|path| is_libcuda(path)) {
        Likeness::HasLibcuda
    } else if subject.program.as_deref().is_some_and(is_interpreter) {
        Likeness::Python
    } else {
        Likeness::Other
    }
}

impl Watcher {
    pub fn start(pid: u32, program: &Path) -> Watcher {
        let (stop, stopped) = mpsc::channel();
        let best = Arc::new(Mutex::new(Subject { program: Some(program.to_owned()), ..Subject::shell() }));
        let shared = Arc::clone(&best);
        // Without the thread, the facts are those of the agent's shell.
        let _ = std::thread::Builder::new().spawn(move || {
            let start = Instant::now();
            // Often at first, when most programs fail, and seldom once the job is under way.
            let pause = || (start.elapsed() / 10).clamp(Duration::from_millis(20), Duration::from_secs(5));
            loop {
                let seen = family(pid, MOST_PROCESSES)
                    .into_iter()
                    .filter_map(|pid| Subject::process(pid).ok())
                    .max_by_key(likeness);
                if let (Some(seen), Ok(mut best)) = (seen, shared.lock())
                    && likeness(&seen) >= likeness(&best).max(Likeness::Python)
                {
                    *best = seen;
                }
                if stopped.recv_timeout(pause()) != Err(RecvTimeoutError::Timeout) {
                    return;
                }
            }
        });
        Watcher { stop, best }
    }

    pub fn stop(&self) {
        let _ = self.stop.send(());
    }

    /// The GPU program as it was last seen, or the agent's own shell if it was never caught.
    pub fn subject(&self) -> Subject {
        let watched = self.best.lock().ok().filter(|subject| likeness(subject) > Likeness::Other);
        watched.map_or_else(Subject::shell, |subject| Subject { kind: "command", ..subject.clone() })
    }
}
