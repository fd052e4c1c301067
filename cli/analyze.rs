//! `gputriage analyze`: one diagnosis from logs, facts files and answers.

use std::path::PathBuf;

use gputriage_analyzer::{Analyzer, Redactor};
use gputriage_input::{KnowledgeFolders, require_text};

use crate::{
    error::{Error, print},
    facts,
    logs::read_logs,
};

#[derive(clap::Args)]
pub struct Arguments {
    /// Logs, notebooks, folders, or zip, tar, gzip, xz, zstd or bzip2 files; `-`, or nothing, reads standard input
    #[arg(value_name = "FILE")]
    logs: Vec<PathBuf>,
    /// A facts file written by gputriage-agent, or a folder of them
    #[arg(long, value_name = "FILE|FOLDER")]
    facts: Vec<PathBuf>,
    /// Something you know, such as container.runtime=docker
    #[arg(long, value_name = "FACT=VALUE")]
    answer: Vec<String>,
    /// How to print the diagnosis
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    /// Leave secrets and names in `markdown` and `brief`, which are otherwise masked to be posted
    #[arg(long)]
    no_redact: bool,
    #[command(flatten)]
    knowledge: KnowledgeFolders,
}

#[derive(Clone, Copy, Default, clap::ValueEnum)]
enum Format {
    /// For a terminal
    #[default]
    Text,
    /// For an issue
    Markdown,
    /// For an assistant: the root failure, the setup and the findings, in at most 1,500 words
    Brief,
    /// For a program
    Json,
}

pub fn run(arguments: &Arguments) -> Result<(), Error> {
    let knowledge = arguments.knowledge.load()?;
    let redacts = matches!(arguments.format, Format::Markdown | Format::Brief) && !arguments.no_redact;
    let mut analyzer = Analyzer::new(&knowledge).with_redactor(redacts.then(|| Redactor::sparing(&knowledge)));
    for answer in &arguments.answer {
        let usage = || Error::Input(format!("--answer takes FACT=VALUE, such as gpu.count=2, not {answer:?}"));
        let (fact, value) = answer.split_once('=').ok_or_else(usage)?;
        analyzer.answer(fact, value).map_err(|error| Error::Input(error.to_string()))?;
    }
    let mut notes = Vec::new();
    for path in &arguments.facts {
        notes.extend(facts::add(&mut analyzer, path)?);
    }
    let stdin = [PathBuf::from("-")];
    let logs = if arguments.logs.is_empty() && arguments.facts.is_empty() { &stdin } else { arguments.logs.as_slice() };
    let contents = read_logs(&mut analyzer, logs)?;
    if arguments.facts.is_empty() {
        require_text(&analyzer, logs, &contents).map_err(Error::Input)?;
    }

    let mut diagnosis = analyzer.diagnose();
    diagnosis.notes.extend(notes);
    print(&match arguments.format {
        Format::Text => diagnosis.to_text(true),
        Format::Markdown => diagnosis.to_markdown(),
        Format::Brief => diagnosis.to_brief(),
        Format::Json => serde_json::to_string_pretty(&diagnosis).map_err(|error| Error::Output(error.into()))? + "\n",
    })
}
