//! What the Python module calls: one diagnosis, as one line of JSON with its renderings. The two are installed together,
//! so this is no interface for anything else.

use std::{path::PathBuf, process::ExitCode};

use clap::Parser;
use gputriage_analyzer::{Analyzer, Confidence, Diagnosis, HostFacts, Knowledge, Source};
use gputriage_document::{Document, Seen};
use gputriage_input::{KnowledgeFolders, Logs, require_text};

use crate::{
    arguments::Options,
    error::Error,
    mask, probe,
    report::{Stream, write},
    subject::Subject,
};

pub const SUBCOMMAND: &str = "python-module";

#[derive(Parser)]
struct Request {
    /// The log. Without it, standard input is read and called `name`.
    #[arg(long)]
    file: Option<PathBuf>,
    #[arg(long, default_value = "log")]
    name: String,
    /// The program ran on this host, in this interpreter.
    #[arg(long)]
    host: bool,
    #[arg(long)]
    python: Option<PathBuf>,
    /// The process that failed, which waits for the answer. Its present variables are the agent's own.
    #[arg(long)]
    pid: Option<u32>,
    /// `NAME==VERSION` of a package that it has loaded.
    #[arg(long)]
    loaded: Vec<String>,
    /// `FACT=VALUE`, on where fixes are typed.
    #[arg(long)]
    setting: Vec<String>,
    #[arg(long)]
    brief: bool,
    #[command(flatten)]
    knowledge: KnowledgeFolders,
}

pub fn serve() -> Result<ExitCode, Error> {
    let request = Request::parse_from(std::env::args_os().skip(1));
    let knowledge = request.knowledge.load()?;
    let redactor = request.brief.then(|| mask::redactor(&Subject::shell(), &knowledge));
    let mut analyzer = Analyzer::new(&knowledge).with_redactor(redactor);
    request.read(&mut analyzer)?;
    let mut diagnosis = if request.host { request.with_host(&analyzer, &knowledge) } else { analyzer.diagnose() };
    crate::report::take_absent_gpu(&mut diagnosis);
    let brief = if request.brief { diagnosis.to_brief() } else { String::new() };
    let answer = serde_json::json!({ "text": diagnosis.to_text(true), "brief": brief, "diagnosis": diagnosis });
    write(Stream::Stdout, &format!("\n{answer}\n")).map(|()| ExitCode::SUCCESS)
}

impl Request {
    fn read(&self, analyzer: &mut Analyzer) -> Result<(), Error> {
        let names = [self.file.clone().unwrap_or_else(|| self.name.clone().into())];
        let contents = if self.file.is_some() {
            Logs::find(&names).read(analyzer, &|_| ()).map_err(Error::unreadable_log)?
        } else {
            let mut log = analyzer.start_log(&self.name);
            log.feed_from(std::io::stdin().lock()).map_err(|error| Error::Input(error.to_string()))?;
            vec![log.finish()]
        };
        require_text(analyzer, &names, &contents).map_err(Error::Input)?;
        analyzer.add_log("loaded modules", self.loaded.join("\n").as_bytes());
        for (fact, value) in self.setting.iter().filter_map(|it| it.split_once('=')) {
            analyzer.answer(fact, value).map_err(|error| Error::Input(error.to_string()))?;
        }
        Ok(())
    }

    /// Files are quick to read. Starting the driver can take seconds, so it is asked only where that may help.
    fn with_host(&self, analyzer: &Analyzer, knowledge: &Knowledge) -> Diagnosis {
        let subject = self.pid.map_or_else(Subject::shell, caller);
        let options = Options { include_name: true, ..Options::passive(&self.knowledge) };
        let diagnose = |document: &Document| analyzer.diagnose_with(&[HostFacts(Box::new(document.clone()))]);
        let mut document = probe::gather_from_files(&subject, self.python.clone(), &options, knowledge);
        let diagnosis = diagnose(&document);
        if !depends_on_driver(&diagnosis) {
            return diagnosis;
        }
        probe::ask_driver(&mut document, &subject, self.python.clone(), &options);
        forget_memory_in_use(&mut document);
        diagnose(&document)
    }
}

/// The loader read its variables when the process started. All others count as they now are.
fn caller(pid: u32) -> Subject {
    let mut subject = Subject { kind: "caller", ..Subject::shell() };
    if let Ok(process) = Subject::process(pid) {
        let is_of_loader = |name: &std::ffi::OsString| name.as_encoded_bytes().starts_with(b"LD_");
        subject.environment.retain(|name, _| !is_of_loader(name));
        subject.environment.extend(process.environment.into_iter().filter(|(name, _)| is_of_loader(name)));
        subject.mapped = process.mapped;
    }
    subject
}

/// Even a proven fault of the environment needs the GPU's model for its fix, unless the host's files were the proof.
fn depends_on_driver(diagnosis: &Diagnosis) -> bool {
    diagnosis.findings.first().is_some_and(|first| {
        let is_seen = first.evidence.iter().any(|it| it.source == Source::Host);
        first.confidence != Confidence::Confirmed || (first.owner == "environment" && !is_seen)
    })
}

/// The caller is alive and may be what fills the GPU. In a container NVML's process ids do not tell it from a stranger.
fn forget_memory_in_use(document: &mut Document) {
    if let Seen::Found(libraries) = &mut document.nvml {
        for device in libraries.iter_mut().flat_map(|library| library.devices.iter_mut().flatten()) {
            (device.memory_used, device.holders) = (None, None);
        }
    }
}
