//! `gputriage-agent` gathers facts on the host where a GPU program failed, and hands them to the analyzer.
//!
//! A [`subject`] says whose environment is in question. The [`probe`]s look, and judge nothing; whatever loads a driver
//! library runs in a [`child`]. The document is [`mask`]ed, and [`report`] then prints, writes or [`upload`]s it.
//! Only [`fix`] changes anything. [`mcp`] and [`python_module`] give the same answers to other programs.
//! `stall` reads the stacks of a job that is silent.

// What only `run`, `--pid` and the probes of Linux use is left over on Windows. The Linux build still reports dead code.
#![cfg_attr(windows, allow(dead_code))]

mod arguments;
mod block;
mod child;
mod error;
mod fix;
mod folder;
mod mask;
mod mcp;
mod probe;
mod python_module;
mod report;
#[cfg(unix)]
mod run;
#[cfg(unix)]
mod stall;
mod subject;
mod summary;
mod upload;

use std::process::ExitCode;

use arguments::{Arguments, Mode, Probe};
use clap::{CommandFactory, Parser};
use error::Error;
use gputriage_document::Document;
use report::Report;
use subject::Subject;

fn main() -> ExitCode {
    #[cfg(unix)]
    // SAFETY: the default action is always valid. Were it inherited as ignored, no child could be waited for.
    unsafe {
        libc::signal(libc::SIGCHLD, libc::SIG_DFL)
    };
    // The parser does not know of these two, since it would offer them among the completions.
    if let [_, mode, request] = &std::env::args_os().collect::<Vec<_>>()[..]
        && mode == child::SUBCOMMAND
    {
        return child::serve(&request.to_string_lossy()).unwrap_or_else(Error::report);
    }
    if std::env::args_os().nth(1).is_some_and(|mode| mode == python_module::SUBCOMMAND) {
        return python_module::serve().unwrap_or_else(Error::report);
    }
    let arguments = Arguments::parse();
    let result = match arguments.mode.unwrap_or(Mode::Probe(arguments.probe)) {
        Mode::Probe(probe) => probe_host(&probe).map(|()| ExitCode::SUCCESS),
        #[cfg(unix)]
        Mode::Run(run) => run::run(&run),
        #[cfg(windows)]
        Mode::Run(_) => Err(Error::Input("`run` works only on Linux; save the output, and give it to --log".into())),
        Mode::Fix(arguments) => fix::fix(&arguments),
        Mode::Mcp(arguments) => mcp::serve(&arguments).map(|()| ExitCode::SUCCESS),
        Mode::Completions { shell } => completions(shell).map(|()| ExitCode::SUCCESS),
    };
    result.unwrap_or_else(Error::report)
}

fn probe_host(arguments: &Probe) -> Result<(), Error> {
    let options = &arguments.options;
    let subject = arguments.pid.map_or_else(|| Ok(Subject::shell()), Subject::named)?;
    let python = options.python.as_deref().map(probe::python::named).transpose()?;
    let knowledge = options.knowledge.load()?;
    let report = Report::start(options, &knowledge, report::Stream::Stdout)?;
    let document = Document {
        #[cfg(unix)]
        stall: arguments.pid.and_then(|pid| stall::Watch::brief(options, &knowledge).run(pid)),
        ..probe::gather(&subject, python, options, &knowledge)
    };
    report.finish(&mask::private(document, &subject, &knowledge))
}

fn completions(shell: clap_complete::Shell) -> Result<(), Error> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Arguments::command(), "gputriage-agent", &mut script);
    report::write(report::Stream::Stdout, &String::from_utf8_lossy(&script))
}
