//! What leaves the page when the person asks: a bug report, or the draft of a share. Both are redacted.

use gputriage_document::Node;
use gputriage_engine::{Places, roster};
use gputriage_model::slice;
use gputriage_read::without_documents;

use super::{Answers, Excerpt};
use crate::{Analyzer, Diagnosis, HostFacts, Redactor, Thread, render::markdown::fenced};

/// Lines of a log in a bug report, up to and after the failure; an issue takes 65,536 characters.
const LINES_BEFORE: usize = 60;
const LINES_AFTER: usize = 10;
const LONGEST_LINE: usize = 500;

#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Log {
    pub name: String,
    pub text: String,
    /// What it is in an issue, if it is from one.
    #[serde(default)]
    pub part: Option<Part>,
}

/// The title of an issue, or a post and whose it is.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Part {
    Title,
    Reporter,
    #[serde(other)]
    Other,
}

#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Draft {
    pub logs: Vec<Log>,
    /// Facts documents.
    pub hosts: Vec<String>,
    /// The redacted text gives the same leading cause, as surely.
    pub is_faithful: bool,
}

impl Log {
    /// An empty post keeps the later ones their numbers.
    pub fn counts(&self) -> bool {
        self.part.is_some() || !self.text.trim().is_empty()
    }
}

impl Draft {
    /// `original` is the diagnosis of the analyzer's logs with these hosts and answers. `logs` are the inputs besides
    /// the thread.
    pub fn new(
        analyzer: &Analyzer,
        thread: Option<&Thread>,
        logs: &[(&str, &Excerpt)],
        hosts: &[HostFacts],
        answers: &Answers,
        original: &Diagnosis,
    ) -> Draft {
        let files = logs.iter().map(|(name, it)| Log { name: (*name).to_owned(), text: it.text(), part: None });
        let mut logs: Vec<Log> = thread.iter().flat_map(|thread| thread.to_posts()).chain(files).collect();
        // Facts that stand in a log are among the hosts, and go with those.
        logs.iter_mut().for_each(|log| log.text = without_documents(&log.text));
        logs.retain(Log::counts);
        let places = Places::new(analyzer.evidence().nodes);
        let roster = roster(hosts, &places);

        let mut redactor = original.redactor().unwrap_or_else(|| Redactor::sparing(analyzer.knowledge()).0);
        logs.iter().flat_map(|log| [&log.name, &log.text]).for_each(|text| redactor.learn(text));
        roster.iter().for_each(|host| redactor.learn_document(&host.facts.0));
        logs.iter_mut().flat_map(|log| [&mut log.name, &mut log.text]).for_each(|text| *text = redactor.apply(text));
        // A guess at a name can be checked against its hash, so a node goes by the stand-in that it has in the log.
        let nameless = (1..).zip(&roster).map(|(number, host): (usize, _)| {
            let name =
                Some(redactor.apply(&host.name)).filter(|name| name.starts_with("HOST") || name.starts_with("x.x.x."));
            let node = Node { hash: format!("{number:06}"), salt: String::new(), name };
            HostFacts(Box::new(gputriage_document::Document { node, ..redactor.apply_to_document(&host.facts.0) }))
        });
        let hosts: Vec<HostFacts> = nameless.collect();

        let mut analyzer = Analyzer::new(analyzer.knowledge()).with_redactor(None);
        let thread = Thread::json_of_posts(&logs).and_then(|json| Thread::parse(json.as_bytes()).ok());
        thread.iter().for_each(|thread| analyzer.add_thread(thread));
        for log in logs.iter().filter(|log| log.part.is_none()) {
            analyzer.add_log(&log.name, log.text.as_bytes());
        }
        let lead = |diagnosis: &Diagnosis| diagnosis.findings.first().map(|it| (it.cause.clone(), it.confidence));
        Draft {
            is_faithful: lead(&super::diagnose(&mut analyzer, &hosts, answers)) == lead(original),
            hosts: hosts.iter().filter_map(|host| Some(format!("{:#}", serde_json::to_value(&host.0).ok()?))).collect(),
            logs,
        }
    }
}

/// Markdown for an issue: what happened, on what, and the diagnosis. `environment` is given it masked.
pub fn bug_report(
    diagnosis: &Diagnosis,
    logs: &[(&str, &Excerpt)],
    environment: impl Fn(&Diagnosis) -> Vec<String>,
) -> String {
    let failure = diagnosis.rivals().find_map(|(failure, _)| failure).or(diagnosis.failures.first());
    let around = failure.and_then(|failure| {
        let lines = logs.iter().find(|log| log.0 == failure.input)?.1.readable_lines();
        let at = lines.partition_point(|(number, _)| *number <= failure.line);
        let lines = lines.iter().take(at + LINES_AFTER).skip(at.saturating_sub(LINES_BEFORE));
        Some(without_documents(&lines.map(|(_, text)| text.as_str()).collect::<Vec<_>>().join("\n")))
    });
    let mut around = around.unwrap_or_default();
    let diagnosis = diagnosis.redacted_beside(&mut [&mut around]);

    let mut blocks = Vec::new();
    if !around.is_empty() {
        let cut: Vec<&str> = around.lines().map(|line| slice(line, 0..LONGEST_LINE)).collect();
        blocks.extend(["## What happened".to_owned(), fenced(&cut.join("\n").replace('\t', "    "), "text")]);
    }
    let layers = environment(&diagnosis);
    if !layers.is_empty() {
        blocks.extend(["## Environment".to_owned(), fenced(&layers.join("\n"), "text")]);
    }
    blocks.push(diagnosis.to_markdown());
    blocks.push(format!("<sub>Diagnosed by gputriage {}.</sub>\n", env!("CARGO_PKG_VERSION")));
    blocks.join("\n\n")
}
