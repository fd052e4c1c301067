//! The probes. Each looks at one thing and returns what it saw; none draws a conclusion.

#[cfg(unix)]
mod device_nodes;
#[cfg(windows)]
mod inapplicable;
#[cfg(unix)]
mod kernel;
#[cfg(unix)]
mod kernel_log;
mod libraries;
#[cfg(unix)]
mod limits;
mod live;
pub mod node;
#[cfg(unix)]
mod pci;
mod platform;
pub mod python;
mod scan;
mod toolkit;
mod variables;

use std::{
    fs,
    path::{Path, PathBuf},
    sync::{Arc, mpsc},
    time::{Duration, Instant, SystemTime},
};

use gputriage_analyzer::Knowledge;
use gputriage_document::{Document, KIND, SCHEMA, Seen};
#[cfg(windows)]
use inapplicable::{device_nodes, kernel, limits, pci};
use libraries::Family;

use crate::{arguments::Options, subject::Subject};

/// How long after the deadline a probe may still be cleaning up its child.
const GRACE: Duration = Duration::from_millis(700);

/// What every probe is given.
pub struct Context {
    pub subject: Subject,
    pub timeout: Duration,
    pub deadline: Instant,
}

impl Context {
    fn new(subject: &Subject, options: &Options) -> Arc<Context> {
        let timeout = Duration::from_secs(options.timeout);
        Arc::new(Context { subject: subject.clone(), timeout, deadline: Instant::now() + timeout })
    }
}

/// `python` is an interpreter that the user named.
pub fn gather(subject: &Subject, python: Option<PathBuf>, options: &Options, knowledge: &Knowledge) -> Document {
    look(subject, python, options, knowledge, true)
}

/// The same without touching the driver, which [`ask_driver`] can make up for.
pub fn gather_from_files(
    subject: &Subject,
    python: Option<PathBuf>,
    options: &Options,
    knowledge: &Knowledge,
) -> Document {
    look(subject, python, options, knowledge, false)
}

/// Opens the device nodes and loads the driver's libraries. It creates no context.
pub fn ask_driver(document: &mut Document, subject: &Subject, python: Option<PathBuf>, options: &Options) {
    start_driver(&Context::new(subject, options), document, python)(document);
}

fn start_driver(
    context: &Arc<Context>,
    document: &Document,
    python: Option<PathBuf>,
) -> impl FnOnce(&mut Document) + use<> {
    let listed = document.device_nodes.clone();
    let nodes = start(context, move |context| listed.map(|nodes| device_nodes::open(nodes, context)));
    let families = [Family::Cuda, Family::Nvml, Family::Nvcuvid].map(|family| {
        let named = python.clone();
        start(context, move |context| libraries::probe(family, context, python::locate(&context.subject, named)))
    });
    move |document| {
        document.device_nodes = nodes().unwrap_or_else(late);
        [document.libcuda, document.nvml, document.nvcuvid] =
            families.map(|family| family().map_or_else(late, Seen::Found));
    }
}

fn late<T>() -> Seen<T> {
    Seen::Unknown("a file system did not answer in time".to_owned())
}

fn look(
    subject: &Subject,
    python: Option<PathBuf>,
    options: &Options,
    knowledge: &Knowledge,
    asks_driver: bool,
) -> Document {
    let context = Context::new(subject, options);
    let mut document = Document {
        kind: KIND.to_owned(),
        schema: SCHEMA,
        agent: env!("CARGO_PKG_VERSION").to_owned(),
        time: SystemTime::UNIX_EPOCH.elapsed().map_or(0, |time| time.as_secs()),
        node: node::probe(options),
        subject: subject.kind.to_owned(),
        // These come first, since a driver library loads modules and creates nodes when root starts it.
        pci: pci::probe(),
        kernel: kernel::probe(),
        device_nodes: device_nodes::list(),
        limits: limits::probe(subject),
        env: variables::current(subject),
        start_env: variables::at_start(),
        ..Document::default()
    };

    // The rest follows paths that may lie on a dead network share, or touches the driver.
    let platform = start(&context, |context| platform::probe(&context.subject));
    let driver = asks_driver.then(|| start_driver(&context, &document, python.clone()));
    let (named, knowledge) = (python.clone(), knowledge.clone());
    let software = start(&context, move |context| {
        let installation = python::locate(&context.subject, named);
        let toolkit = toolkit::probe(&context.subject, installation.as_ref());
        (
            installation
                .as_ref()
                .map_or(Seen::Absent, |it| Seen::Found(python::probe(it, &context.subject, &knowledge))),
            toolkit,
            installation,
        )
    });

    document.platform = platform().unwrap_or_else(platform::basics);
    let installation;
    (document.python, document.toolkit, installation) =
        software().unwrap_or_else(|| (late(), Default::default(), None));
    if let Some(finish) = driver {
        finish(&mut document);
    }

    let gpu = live::probe(&mut document, &context, options.passive);
    if let (Seen::Found(python), Some(installation), true) = (&mut document.python, installation, options.deep) {
        python.jobs = python::trial_jobs(&installation, python, &context, &gpu);
    }
    document
}

/// Starts a probe on a thread, and returns the function that waits for it. A late probe is abandoned.
fn start<T: Send + 'static, F: FnOnce(&Context) -> T + Send + 'static>(
    context: &Arc<Context>,
    probe: F,
) -> impl FnOnce() -> Option<T> + use<T, F> {
    let (sender, receiver) = mpsc::channel();
    let (context, limit) = (Arc::clone(context), context.deadline + GRACE);
    let _ = std::thread::Builder::new().spawn(move || sender.send(probe(&context)));
    move || receiver.recv_timeout(limit.saturating_duration_since(Instant::now())).ok()
}

/// A small text file, trimmed.
fn read(path: impl AsRef<Path>) -> Seen<String> {
    Seen::from(fs::read(path)).map(|bytes| String::from_utf8_lossy(&bytes).trim().to_owned())
}

/// The names in a folder, in order.
fn names(folder: impl AsRef<Path>) -> Seen<Vec<String>> {
    Seen::from(fs::read_dir(folder)).map(|entries| {
        let mut names: Vec<_> = entries.flatten().filter_map(|entry| entry.file_name().into_string().ok()).collect();
        names.sort();
        names
    })
}

/// The entries of a folder whose names start with `prefix`; none if it cannot be read.
fn entries(folder: impl AsRef<Path>, prefix: &str) -> Vec<PathBuf> {
    let names = names(&folder);
    let matching = names.items().unwrap_or_default().iter().filter(|name| name.starts_with(prefix));
    matching.map(|name| folder.as_ref().join(name)).collect()
}

fn text(path: &Path) -> String {
    dunce::simplified(path).to_string_lossy().into_owned()
}

/// What a probe of something that only Linux has says on Windows.
fn linux_only<T>() -> Seen<T> {
    Seen::Unknown("this probe does not apply on Windows".to_owned())
}

fn file_name(path: &Path) -> &str {
    path.file_name().and_then(|name| name.to_str()).unwrap_or_default()
}

/// Where `/proc` or `/sys` is not mounted, a file's absence from it means nothing.
fn within<T>(parent: &str, seen: Seen<T>) -> Seen<T> {
    match seen {
        Seen::Absent if !Path::new(parent).exists() => Seen::Unknown(format!("there is no {parent}")),
        seen => seen,
    }
}
