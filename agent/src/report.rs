//! What becomes of the facts: the diagnosis, the file and the upload. One of them failing does not stop the others.

use std::{
    io::{self, IsTerminal, Write},
    path::{Path, PathBuf},
};

use gputriage_analyzer::{Analyzer, Diagnosis, HostFacts, Knowledge};
use gputriage_document::Document;
use gputriage_input::{Logs, is_standard_stream, require_text};
use reqwest::Url;

use crate::{
    arguments::{Format, Options},
    block,
    error::{Error, tell},
    folder, mask,
    subject::Subject,
    summary, upload,
};

#[derive(Clone, Copy, PartialEq)]
pub enum Stream {
    Stdout,
    Stderr,
}

pub struct Report<'a> {
    options: &'a Options,
    knowledge: &'a Knowledge,
    logs: Option<Analyzer>,
    /// Where the diagnosis goes.
    stream: Stream,
    is_of_a_job: bool,
    /// Standard input has held a log, or the input of a command, so what is left in a pipe is not an answer.
    stdin_is_spent: bool,
}

impl<'a> Report<'a> {
    /// Reads the logs, so that bad input is refused before anything is probed or run.
    pub fn start(options: &'a Options, knowledge: &'a Knowledge, stream: Stream) -> Result<Report<'a>, Error> {
        let output = options.output.as_deref();
        let real = |path: &Path| path.canonicalize().ok();
        // In a folder of logs, the facts of an earlier run may be replaced.
        let is_a_log = |file: PathBuf| {
            let is_in = |folder: &Path| {
                file.is_file() && file.starts_with(folder) && file.extension().is_none_or(|it| it != "json")
            };
            options.log.iter().filter_map(|log| real(log)).any(|log| log == file || is_in(&log))
        };
        if output.and_then(real).is_some_and(is_a_log) {
            return Err(Error::Input("--output would overwrite the log; name another file".to_owned()));
        }
        let mut report = Report {
            options,
            knowledge,
            logs: None,
            is_of_a_job: stream == Stream::Stderr,
            stdin_is_spent: stream == Stream::Stderr || options.log.iter().any(|log| is_standard_stream(log)),
            stream: if output.is_some_and(is_standard_stream) { Stream::Stderr } else { stream },
        };
        if !options.log.is_empty() {
            let contents = Logs::find(&options.log).read(report.logs(), &|_| {});
            require_text(report.logs(), &options.log, &contents.map_err(Error::unreadable_log)?)
                .map_err(Error::Input)?;
        }
        Ok(report)
    }

    /// The analyzer that takes the logs.
    pub fn logs(&mut self) -> &mut Analyzer {
        self.logs.get_or_insert_with(|| analyzer(self.knowledge, self.options))
    }

    pub fn finish(&self, document: &Document) -> Result<(), Error> {
        let printed = self.print(Some(document));
        self.deliver(document).and(printed)
    }

    /// Prints the diagnosis of the logs, and of the host if there is one.
    pub fn print(&self, document: Option<&Document>) -> Result<(), Error> {
        let host = document.map(|document| HostFacts::parse(pretty(document).as_bytes())).transpose();
        let host = host.map_err(|error| Error::Failed(format!("what the agent gathered {error}")))?;
        let alone = || analyzer(self.knowledge, self.options).diagnose_with(host.as_slice());
        let mut diagnosis = self.logs.as_ref().map_or_else(alone, |logs| logs.diagnose_with(host.as_slice()));
        let text = match (self.options.format, document) {
            (Format::Block, Some(document)) => block::fenced(document),
            // People run jobs on machines without a GPU on purpose.
            (Format::Text, Some(_)) if self.is_of_a_job && take_absent_gpu(&mut diagnosis) => diagnosis.to_text(true),
            (Format::Text, Some(document)) => {
                // A log outweighs some of the host's facts, and the table is about the host.
                let alone = self.logs.is_some().then(alone);
                summary::table(document, alone.as_ref().unwrap_or(&diagnosis)) + "\n" + &diagnosis.to_text(true)
            }
            (Format::Text | Format::Block, None) => diagnosis.to_text(true),
            (Format::Markdown, _) => diagnosis.to_markdown(),
            (Format::Brief, _) => diagnosis.to_brief(),
            (Format::Json, _) => pretty(&diagnosis),
        };
        write(self.stream, &text)
    }

    /// Writes and uploads the document, as far as that was asked for.
    pub fn deliver(&self, document: &Document) -> Result<(), Error> {
        let json = pretty(document);
        let mut saved = None;
        let written = match self.options.output.as_deref() {
            None => Ok(()),
            Some(path) if is_standard_stream(path) => write(Stream::Stdout, &json),
            Some(path) => match save(path, document, &json) {
                Ok(file) => {
                    tell(format_args!("the facts are in {}", saved.insert(file).display()));
                    Ok(())
                }
                Err(error) => Err(rescue(&format!("cannot write {}: {error}", path.display()), document, None)),
            },
        };
        let Some(url) = &self.options.upload else { return written };
        match (written, self.upload(url, document, json).map_err(|why| rescue(&why, document, saved.as_deref()))) {
            (Err(first), Err(second)) => Err(Error::Failed(format!("{first}\ngputriage-agent: {second}"))),
            (written, uploaded) => written.and(uploaded),
        }
    }

    fn upload(&self, url: &Url, document: &Document, json: String) -> Result<(), String> {
        let server = url.origin().ascii_serialization();
        if !self.options.yes && !self.ask(&server, document)? {
            tell("nothing was sent");
            return Ok(());
        }
        let name = HostFacts::parse(json.as_bytes()).map(|host| host.name()).unwrap_or_default();
        upload::send(url, json)?;
        tell(format_args!("the facts were sent to {server}, and the page now shows them as {name}"));
        Ok(())
    }

    fn ask(&self, server: &str, document: &Document) -> Result<bool, String> {
        let unanswered = || "nothing was sent, since nobody answered (--yes uploads without asking)".to_owned();
        let facts = block::fenced(document);
        let question = format!("\nThis is all that would be sent:\n{facts}Send it to {server}? [y/N] ");
        write(Stream::Stderr, &question).map_err(|_| unanswered())?;
        let mut answer = String::new();
        let can_answer = io::stdin().is_terminal() || !self.stdin_is_spent;
        let answered = can_answer && io::stdin().read_line(&mut answer).is_ok_and(|length| length > 0);
        if !answered || !io::stdin().is_terminal() {
            let _ = write(Stream::Stderr, "\n");
        }
        answered.then(|| matches!(answer.trim().to_ascii_lowercase().as_str(), "y" | "yes")).ok_or_else(unanswered)
    }
}

/// Leaves one line of the warning that the machine has no GPU, unless the job asked for one, and says whether it did so.
pub fn take_absent_gpu(diagnosis: &mut Diagnosis) -> bool {
    if diagnosis.findings.iter().any(|it| it.cause.starts_with("device.") || it.cause.starts_with("driver.")) {
        return false;
    }
    let Some(at) = diagnosis.host_warnings.iter().position(|it| it.cause == "device.none-present") else {
        return false;
    };
    let warning = diagnosis.host_warnings.remove(at);
    diagnosis.notes.push(format!("{}, but nothing in the output points to that.", warning.title));
    true
}

/// Markdown and the brief are made to be posted, so what they quote from a log is masked too.
fn analyzer(knowledge: &Knowledge, options: &Options) -> Analyzer {
    let redacts = matches!(options.format, Format::Markdown | Format::Brief) && !options.no_redact;
    Analyzer::new(knowledge).with_redactor(redacts.then(|| mask::redactor(&Subject::shell(), knowledge)))
}

fn save(path: &Path, document: &Document, json: &str) -> io::Result<PathBuf> {
    if folder::is_folder(path) {
        return folder::write(path, document, json);
    }
    std::fs::write(path, json).map(|()| path.to_owned())
}

/// Keeps the facts that could not be delivered, and says where.
fn rescue(why: &str, document: &Document, saved: Option<&Path>) -> Error {
    let save = |folder: PathBuf| {
        let mut file = tempfile::Builder::new().prefix("gputriage-facts-").suffix(".json").tempfile_in(folder).ok()?;
        file.write_all(pretty(document).as_bytes()).ok()?;
        Some(file.keep().ok()?.1)
    };
    let folders = std::env::current_dir().into_iter().chain([std::env::temp_dir()]);
    Error::Failed(match saved.map(Path::to_owned).or_else(|| folders.into_iter().find_map(save)) {
        Some(path) => format!("{why}; the facts are saved in {}, which the page also takes", path.display()),
        None => {
            let _ = write(Stream::Stderr, &block::fenced(document));
            format!("{why}; no folder is writable, so paste the block above into the page")
        }
    })
}

fn pretty(value: &impl serde::Serialize) -> String {
    // Only a map with other keys than strings could fail, and there is none.
    serde_json::to_string_pretty(value).unwrap_or_default() + "\n"
}

/// Colours are dropped unless the stream is a terminal that wants them.
pub fn write(stream: Stream, text: &str) -> Result<(), Error> {
    let mut sink: Box<dyn Write> =
        if stream == Stream::Stdout { Box::new(anstream::stdout()) } else { Box::new(anstream::stderr()) };
    match sink.write_all(text.as_bytes()).and_then(|()| sink.flush()) {
        // A reader such as `head` has all that it wants.
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(Error::Failed(format!("cannot write the result: {error}")))
        }
        _ => Ok(()),
    }
}
