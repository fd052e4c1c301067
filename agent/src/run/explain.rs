//! Reads the job's output while it runs, and decides what is said and delivered, and when.

use std::{
    os::{fd::BorrowedFd, unix::process::ExitStatusExt},
    path::{Path, PathBuf},
    process::ExitStatus,
    sync::OnceLock,
    thread,
    time::Duration,
};

use gputriage_analyzer::Knowledge;
use gputriage_document::Document;

use super::{
    descriptors,
    output::Output,
    progress::{Progress, Request},
    silence::Silence,
    watch::Watcher,
};
use crate::{
    arguments::{Options, Run},
    error::tell,
    mask, probe,
    report::{Report, Stream},
};

/// These start the real program somewhere else, about which this host's facts would mislead.
const LAUNCHERS: [&str; 11] = [
    "apptainer",
    "docker",
    "docker-compose",
    "enroot",
    "kubectl",
    "nerdctl",
    "podman",
    "sbatch",
    "singularity",
    "srun",
    "ssh",
];

/// A job may use all the time between SIGTERM and SIGKILL, which is 10 s in Docker. If it is still running after these
/// times, the facts and then the diagnosis do not wait for it.
const EARLY_FACTS: Duration = Duration::from_secs(1);
const EARLY_DIAGNOSIS: Duration = Duration::from_secs(5);

const TOLD_TO_END: &str = "the command was told to end and is still running; this is the diagnosis so far";
const HANGS: &str = "the command has gone silent, and seems to hang; it is left running";
/// For a thread that diagnoses.
pub const STACK_BYTES: usize = 8 << 20;

pub struct Explainer<'a> {
    pub arguments: &'a Run,
    pub knowledge: &'a Knowledge,
    /// An interpreter that the user named.
    pub python: Option<PathBuf>,
    pub pid: u32,
    pub watcher: Watcher,
    pub silence: Silence,
    pub progress: &'a Progress,
}

impl Explainer<'_> {
    /// `ended` becomes readable when the job has ended.
    pub fn run(&self, mut report: Report, mut output: Output, ended: BorrowedFd) {
        let early_facts = OnceLock::new();
        // The scope's end waits for the early delivery, which must not replace the later one.
        let (status, explain) = thread::scope(|scope| {
            let (mut is_gathering, mut has_spoken) = (false, false);
            let mut log = report.logs().start_log("output");
            let status = loop {
                if output.read(Some(ended), &mut |bytes| log.feed(bytes)) {
                    self.silence.broken();
                }
                if let Some(status) = self.progress.status.get() {
                    break *status;
                }
                if let Some(watch) = self.progress.request().is_none().then(|| self.silence.start_watch()).flatten() {
                    let _ =
                        thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, move || self.look(&watch));
                }
                let overdue = self.progress.terminated_at().map_or(Duration::ZERO, |time| time.elapsed());
                if overdue >= EARLY_FACTS && !is_gathering {
                    is_gathering = true;
                    let _ = thread::Builder::new().spawn_scoped(scope, || self.deliver_early(&early_facts));
                }
                let is_overdue = overdue >= EARLY_DIAGNOSIS && !has_spoken;
                let early = early_facts.get().filter(|_| is_overdue).map(|facts| (facts.clone(), TOLD_TO_END));
                has_spoken |= early.is_some();
                if let Some((document, why)) = early.or_else(|| Some((self.silence.take_alarm()?, HANGS))) {
                    output.catch_up(&mut |bytes| log.feed(bytes));
                    log.finish();
                    tell(why);
                    self.print(&report, &output, &document);
                    output.skip_own_words();
                    log = report.logs().start_log("later output");
                }
            };
            self.silence.end(status.success() && self.progress.request().is_none());
            let mut sink = |bytes: &[u8]| log.feed(bytes);
            let explain = self.wants_diagnosis(status);
            if explain {
                output.linger(&mut sink);
            }
            output.flush(|| self.progress.request().is_some() || status.signal().is_some(), &mut sink);
            sink(last_words(status).as_bytes());
            log.finish();
            (status, explain)
        });
        self.conclude(&report, &output, explain || self.wants_diagnosis(status));
    }

    fn wants_diagnosis(&self, status: ExitStatus) -> bool {
        match self.progress.request() {
            Some(request) => request != Request::Interrupt,
            // Whoever stops reading wants it over with.
            None => !status.success() && status.signal() != Some(libc::SIGPIPE),
        }
    }

    fn conclude(&self, report: &Report, output: &Output, explain: bool) {
        let options = &self.arguments.options;
        let has_errand = options.output.is_some() || options.upload.is_some();
        let request = self.progress.request();
        if request == Some(Request::Interrupt) || !(explain || has_errand) {
            return;
        }
        let is_terminated = request.is_some();
        let document = self.gather(&Options { deep: options.deep && !is_terminated, ..options.clone() });
        if is_terminated {
            // Nobody is there to answer a question, and perhaps nobody to read, so the facts come first.
            descriptors::release_input();
            report.deliver(&document).unwrap_or_else(tell);
        }
        if explain {
            self.print(report, output, &document);
        }
        if !is_terminated {
            report.deliver(&document).unwrap_or_else(tell);
        }
    }

    /// For facts that are gathered while the job runs. They leave the GPU, and the job's input, alone.
    pub fn unattended(&self) -> Options {
        let mut options = Options { passive: true, deep: false, log: Vec::new(), ..self.arguments.options.clone() };
        options.upload.take_if(|_| !options.yes);
        // A stream would get a second document at the end, where a file is replaced.
        options.output.take_if(|path| path.metadata().is_ok_and(|it| !it.is_file() && !it.is_dir()));
        options
    }

    fn deliver_early(&self, facts: &OnceLock<Document>) {
        self.deliver_unattended(facts.get_or_init(|| self.gather(&self.unattended())));
    }

    pub fn deliver_unattended(&self, document: &Document) {
        let options = self.unattended();
        let report = Report::start(&options, self.knowledge, Stream::Stderr);
        report.and_then(|report| report.deliver(document)).unwrap_or_else(tell);
    }

    pub fn gather(&self, options: &Options) -> Document {
        let subject = self.watcher.subject();
        let host = probe::gather(&subject, self.python.clone(), options, self.knowledge);
        mask::private(Document { stall: self.silence.latest(), ..host }, &subject, self.knowledge)
    }

    fn print(&self, report: &Report, output: &Output, document: &Document) {
        let mut names = self.arguments.command.iter().filter_map(|word| Path::new(word).file_name()?.to_str());
        // Where the job's stacks could be read, it runs on this host after all.
        let is_here = document.stall.iter().any(|stall| !stall.stacks.is_empty() && !stall.is_over);
        let launcher = names.find(|name| *name != "sudo").filter(|name| LAUNCHERS.contains(name) && !is_here);
        if let Some(launcher) = launcher {
            tell(format_args!(
                "this host's facts are left out; for those of the job, put the agent after `{launcher}`"
            ));
        }
        output.caveats().for_each(tell);
        report.print(Some(document).filter(|_| launcher.is_none())).unwrap_or_else(tell);
    }
}

/// A process that a signal kills prints nothing, so the log gets the line that a shell would have added.
fn last_words(status: ExitStatus) -> &'static str {
    match status.signal() {
        Some(libc::SIGKILL) => "\nKilled\n",
        Some(libc::SIGSEGV) => "\nSegmentation fault (core dumped)\n",
        Some(libc::SIGBUS) => "\nBus error (core dumped)\n",
        Some(libc::SIGABRT) => "\nAborted (core dumped)\n",
        _ => "",
    }
}
