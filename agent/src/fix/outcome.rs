//! How a run of `fix` ended. Serialised with serde, it is the JSON that `docs/fix.md` describes.

use std::process::ExitCode;

use gputriage_analyzer::Diagnosis;
use gputriage_document::Document;
use serde::Serialize;

use super::{choice, console::Console, installer::Change};
use crate::{
    arguments::Format,
    block,
    error::Error,
    report::{Stream, write},
};

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Verdict {
    NothingToMend,
    Mended,
    /// Some fault is mended, and another is not.
    PartlyMended,
    /// `--dry-run` found something to do.
    Planned,
    /// Nothing was changed.
    NotMended,
    /// What was changed did not help, and is as it was.
    Restored,
    Undone,
    NothingToUndo,
}

#[derive(Serialize)]
pub struct Outcome {
    pub schema: u32,
    pub outcome: Verdict,
    /// The outcome and its reason, for a person.
    pub message: String,
    /// What is now different, or with `--dry-run` what would be.
    pub changes: Vec<Change>,
    pub remarks: Vec<String>,
    /// Of the environment as it is now.
    pub diagnosis: Option<Diagnosis>,
    #[serde(skip)]
    pub facts: Option<Document>,
}

impl Outcome {
    pub fn new(outcome: Verdict, message: impl Into<String>) -> Outcome {
        let message = message.into();
        Outcome { schema: 1, outcome, message, changes: Vec::new(), remarks: Vec::new(), diagnosis: None, facts: None }
    }

    fn is_success(&self) -> bool {
        matches!(self.outcome, Verdict::NothingToMend | Verdict::Mended | Verdict::Undone | Verdict::NothingToUndo)
    }

    pub fn print(&self, format: Format, console: &Console) -> Result<ExitCode, Error> {
        if let (Some(diagnosis), Format::Text) = (&self.diagnosis, format) {
            self.print_what_is_left(diagnosis, console);
        }
        console.say(format_args!("\n{}", self.message));
        self.remarks.iter().for_each(|remark| console.say(remark));
        let result = match format {
            Format::Text => None,
            Format::Json => serde_json::to_string_pretty(self).ok().map(|json| json + "\n"),
            Format::Markdown | Format::Brief => {
                let changes: String = self.changes.iter().map(|change| format!("- {change}\n")).collect();
                let verdict = serde_json::to_value(self.outcome).unwrap_or_default();
                let verdict = verdict.as_str().unwrap_or_default().replace('-', " ");
                let render = if matches!(format, Format::Brief) { Diagnosis::to_brief } else { Diagnosis::to_markdown };
                let diagnosis = self.diagnosis.as_ref().map(render).unwrap_or_default();
                Some(format!("**`gputriage-agent fix`: {verdict}**\n{changes}\n{diagnosis}"))
            }
            Format::Block => self.facts.as_ref().map(block::fenced),
        };
        result.iter().try_for_each(|text| write(Stream::Stdout, text))?;
        Ok(if self.is_success() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
    }

    /// The machine's own problems get a line each, unless they explain the failure.
    fn print_what_is_left(&self, diagnosis: &Diagnosis, console: &Console) {
        let mut diagnosis = diagnosis.clone();
        let is_told = !self.is_success() && self.outcome != Verdict::Planned;
        let mut aside = Vec::new();
        for findings in [&mut diagnosis.findings, &mut diagnosis.host_warnings] {
            aside.extend(
                findings.extract_if(.., |it| it.failure.is_none() && !(is_told && choice::is_about_packages(it))),
            );
        }
        let is_empty =
            diagnosis.findings.is_empty() && diagnosis.host_warnings.is_empty() && diagnosis.failures.is_empty();
        if is_told && !is_empty {
            console.say(format_args!("\n{}", diagnosis.to_text(true).trim_end()));
        }
        aside.retain(|it| self.outcome != Verdict::Planned || !choice::is_about_packages(it));
        let titles: Vec<String> = aside.iter().map(|it| format!("{} [{}]", it.title, it.cause)).collect();
        console.list("\nAlso seen, and left alone; `gputriage-agent` says more:", &titles);
    }
}
