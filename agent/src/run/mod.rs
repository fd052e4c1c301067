//! `run -- COMMAND`: runs a job as it would run alone, and diagnoses a failure or a hang.
//!
//! The main thread minds the [`job`] and its [`signals`], and waits for nothing else. A second thread reads the
//! [`output`], and [`explain`]s it. In a [`silence`], a third takes a [`look`] at the job's stacks. What has to be outside
//! the agent is done by forked [`helper`]s.

mod descriptors;
mod explain;
mod helper;
mod inherited;
mod job;
mod look;
mod output;
mod progress;
mod signals;
mod silence;
mod wait;
mod watch;

use std::{
    io,
    os::fd::AsFd,
    path::Path,
    process::{Command, ExitCode},
    thread,
    time::Duration,
};

use explain::{Explainer, STACK_BYTES};
use gputriage_input::is_standard_stream;
use job::Job;
use output::{Output, Windows};
use progress::Progress;
use signals::{Forwarder, Inbox};
use silence::Silence;
use watch::Watcher;

use crate::{
    arguments::Run,
    error::{Error, tell},
    probe,
    report::{Report, Stream},
};

/// After SIGTERM, the time that delivering the facts gets beyond the probes' own.
const DELIVERY: Duration = Duration::from_secs(30);

/// Returns only if the job could not be started.
pub fn run(arguments: &Run) -> Result<ExitCode, Error> {
    let options = &arguments.options;
    if options.output.iter().chain(&options.log).any(|path| is_standard_stream(path)) {
        return Err(Error::Input("`run` leaves standard input and output to the command; name a file, not -".into()));
    }
    let (program, rest) = arguments.command.split_first().ok_or_else(|| Error::Input("name a command".into()))?;
    let python = options.python.as_deref().map(probe::python::named).transpose()?;
    let knowledge = &options.knowledge.load()?;
    let report = Report::start(options, knowledge, Stream::Stderr)?;

    let failed = |error: io::Error| Error::Failed(format!("cannot watch the command: {error}"));
    let inbox = Inbox::open().map_err(failed)?;
    let (mut command, mut windows) = (Command::new(program), Windows::default());
    let mut output = Output::attach(command.args(rest), &mut windows).map_err(failed)?;
    // Each is closed to say that the job, or the report, has come to its end.
    let ((job_ended, job_runs), (report_ended, report_runs)) =
        (io::pipe().map_err(failed)?, io::pipe().map_err(failed)?);
    let job = match Job::start(command, Forwarder::start(arguments.command.len()).map_err(failed)?) {
        Ok(job) => job,
        Err(error) => {
            output.flush(|| true, &mut |_| {});
            tell(format_args!("cannot run {}: {error}", program.display()));
            // As a shell does.
            return Ok(ExitCode::from(if error.kind() == io::ErrorKind::NotFound { 127 } else { 126 }));
        }
    };
    descriptors::release(options.output.as_deref());

    let progress = Progress::default();
    let pid = job.pid.as_raw_pid().unsigned_abs();
    let watcher = Watcher::start(pid, Path::new(program));
    let silence = Silence::new(Duration::from_secs(arguments.stall.into()));
    let explainer = Explainer { arguments, knowledge, python, pid, watcher, silence, progress: &progress };
    thread::scope(|scope| {
        let explain = || {
            let _runs = report_runs;
            explainer.run(report, output, job_ended.as_fd());
        };
        // Without the thread there is no diagnosis, but the job goes on.
        let _ =
            thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, explain).map_err(failed).map_err(tell);
        let status = job.wait(&inbox, &windows, &progress).unwrap_or_else(|error| {
            tell(failed(error));
            std::process::exit(1)
        });
        explainer.watcher.stop();
        progress.status.get_or_init(|| status);
        drop(job_runs);
        job::await_report(report_ended.as_fd(), &inbox, &progress, Duration::from_secs(options.timeout) + DELIVERY);
        signals::end_like(status)
    })
}
