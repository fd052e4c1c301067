//! `gputriage triage`: one issue, a backlog, or the issue that a workflow's event is about.
//!
//! Issues come from `github` or from a `file`, and the analyzer diagnoses each as a thread. `publish` writes back to
//! GitHub if asked to, `report` groups the results, and `output` prints them.

mod cluster;
mod event;
mod file;
mod github;
mod inert;
mod issue;
mod output;
mod publish;
mod report;
mod selection;

use std::{
    env,
    path::{Path, PathBuf},
};

use gputriage_analyzer::{Analyzer, IssueAddress, Redactor};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use rayon::prelude::*;

use crate::error::Error;
use github::{ApiError, GitHub};
use issue::Issue;
use output::Format;
use publish::Publisher;
use report::{Entry, Report};
use selection::Selection;

const AFTER_HELP: &str = "\
Examples:
  gputriage triage acme/loader#12
  gputriage triage acme/loader#12 --comment --label
  gputriage triage acme/loader --since 2026-01-01 --format html > report.html
  gh issue list --state all --json number,title,body,author,comments,state,labels,url,updatedAt | gputriage triage -

Environment:
  GITHUB_TOKEN    Needed for --comment, --label and private repositories
  GITHUB_API_URL  The API of a GitHub Enterprise server";

#[derive(clap::Args)]
#[command(after_help = AFTER_HELP)]
pub struct Arguments {
    /// OWNER/REPO#N, OWNER/REPO, a URL of either, or a file from `gh issue list --json` (`-` is standard input)
    #[arg(conflicts_with = "event")]
    target: Option<String>,
    /// A workflow's event file; with no target, the one that GITHUB_EVENT_PATH names
    #[arg(long, value_name = "FILE")]
    event: Option<PathBuf>,
    /// How to print the result; for one issue, markdown is the reply
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    /// Leave secrets and names in what is printed; a comment is always masked
    #[arg(long, conflicts_with = "comment")]
    no_redact: bool,
    /// The page to which a reply sends a reporter for gputriage-agent
    #[arg(long, value_name = "URL", value_parser = page_address)]
    agent_url: Option<String>,
    #[command(flatten)]
    writes: publish::Writes,
    #[command(flatten)]
    knowledge: gputriage_input::KnowledgeFolders,
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    connection: github::Options,
}

pub fn run(arguments: &Arguments) -> Result<(), Error> {
    let knowledge = arguments.knowledge.load()?;
    let blank = Analyzer::new(&knowledge).with_redactor((!arguments.no_redact).then(|| Redactor::sparing(&knowledge)));
    let address = match &arguments.target {
        Some(target) if file::is_meant(target) => return from_file(Path::new(target), arguments, &blank),
        Some(target) => IssueAddress::parse(target).ok_or_else(|| {
            Error::Input(format!("{target:?} is not OWNER/REPO, OWNER/REPO#N, the URL of either, or a file"))
        })?,
        None => match event::read(&event_path(arguments)?)? {
            event::Wanted::Triage(address) => address,
            event::Wanted::Nothing(why) => {
                eprintln!("Nothing to do: {why}.");
                return output::print_nothing(arguments.format);
            }
        },
    };
    if address.number.is_some() && arguments.selection.is_given() {
        return Err(Error::Input("--state, --since and --limit are for a backlog, not for one issue".to_owned()));
    }
    from_github(&address, arguments, &blank)
}

fn event_path(arguments: &Arguments) -> Result<PathBuf, Error> {
    let path = arguments.event.clone().or_else(|| env::var_os("GITHUB_EVENT_PATH").map(PathBuf::from));
    path.ok_or_else(|| Error::Input("say what to triage: OWNER/REPO#N, OWNER/REPO, a URL or a file".to_owned()))
}

fn from_file(path: &Path, arguments: &Arguments, blank: &Analyzer) -> Result<(), Error> {
    if arguments.writes.any() {
        return Err(Error::Input("--comment and --label need OWNER/REPO, since a file is read offline".to_owned()));
    }
    let export = file::read(path)?;
    let issues = arguments.selection.apply(export.issues)?;
    let progress = progress_bar();
    progress.set_length(issues.len() as u64);
    let entry = |issue| Entry::new(issue, blank.sibling(), arguments.agent_url.as_deref());
    let entries = issues.into_par_iter().map(entry).inspect(|_| progress.inc(1)).collect();
    progress.finish_and_clear();
    output::print(&Report::new(export.name, entries, export.is_one_issue), arguments.format)
}

fn from_github(address: &IssueAddress, arguments: &Arguments, blank: &Analyzer) -> Result<(), Error> {
    let progress = if address.number.is_some() { ProgressBar::hidden() } else { progress_bar() };
    let github = GitHub::connect(address, &arguments.connection, progress.clone())?;
    let mut publisher = Publisher::new(&github, arguments.writes, address.number.is_some())?;
    let issues = match address.number {
        Some(number) => vec![github.issue(number)?],
        None => github.backlog(&arguments.selection)?,
    };
    let all = issues.len();
    progress.set_length(all as u64);

    let mut entries = Vec::new();
    let mut written = Ok(());
    for (done, issue) in issues.into_iter().enumerate() {
        let number = issue.about.number;
        match complete(&github, issue) {
            Ok(issue) => {
                let mut entry = Entry::new(issue, blank.sibling(), arguments.agent_url.as_deref());
                // After one refusal the others would be refused too, but the diagnoses are still worth having.
                written = written.and_then(|()| publisher.publish(&mut entry));
                entries.push(entry);
            }
            Err(error) if address.number.is_some() => return Err(error.into()),
            Err(error) if error.is_gone() => github.say(&format!("#{number} has been deleted or moved; skipped.")),
            Err(error) => {
                let resume = if github.keeps_a_cache() { "; the same command goes on from there" } else { "" };
                return Err(Error::Failed(format!("{error}\nStopped after {done} of {all} issues{resume}.")));
            }
        }
        progress.inc(1);
    }
    progress.finish_and_clear();
    // An issue that was moved is in another repository than the one that was named.
    let name = entries.first().and_then(|entry| entry.about.repository()).unwrap_or_else(|| address.repository.clone());
    output::print(&Report::new(name, entries, address.number.is_some()), arguments.format)?;
    Ok(written?)
}

fn complete(github: &GitHub, mut issue: Issue) -> Result<Issue, ApiError> {
    github.add_comments(&mut issue)?;
    github.add_attachments(&mut issue);
    Ok(issue)
}

fn page_address(text: &str) -> Result<String, &'static str> {
    let is_a_link = text.starts_with("https://") || text.starts_with("http://");
    let is_plain = text.chars().all(|c| c.is_ascii_graphic() && !"<>".contains(c));
    (is_a_link && is_plain).then(|| text.to_owned()).ok_or("it must start with https:// or http://, and have no spaces")
}

/// It shows only where standard error is a terminal.
fn progress_bar() -> ProgressBar {
    let style = ProgressStyle::with_template("{bar:40} {pos}/{len} issues, {eta} left");
    ProgressBar::new(0).with_style(style.expect("the template is valid")).with_finish(ProgressFinish::AndClear)
}
