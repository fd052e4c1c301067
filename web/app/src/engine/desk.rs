//! The Worker's work: streams the inputs through the analyzer, and keeps what a later order can use again.

use std::{collections::BTreeMap, io::Read};

use gputriage_analyzer::{
    Analyzer, Content, Diagnosis, HostFacts, Thread,
    share::{Answers, Draft, Excerpt},
};

use crate::report::{self, Asked};
use js_sys::Array;

use super::{
    Input, Kind, Reply, Texts, is_from, packed,
    sources::{Form, Source},
    stream::{Stop, stream},
    worker::{has_newer_job, payload, send},
};

pub struct Desk {
    analyzer: Analyzer,
    /// The logs and threads that the analyzer has read, in order.
    read: Vec<Input>,
    /// What they held: things to list, and hosts.
    sources: Vec<Source>,
    pasted_hosts: Vec<HostFacts>,
    /// The names of the inputs that hold hosts' facts.
    facts_files: Vec<String>,
    notes: Vec<String>,
    /// Why a JSON file is not facts, which is worth saying only if it is no log either.
    doubts: Vec<String>,
    hosts: BTreeMap<u32, Result<HostFacts, String>>,
    /// The first thread that was read, with the id of its input.
    thread: Option<(u32, Thread)>,
    /// With the inputs that they were asked about.
    questions: (Vec<Input>, Asked),
    latest: Option<(Diagnosis, Vec<HostFacts>, Answers)>,
}

impl Desk {
    pub fn new() -> Desk {
        Desk {
            analyzer: Analyzer::new(&crate::knowledge::get()),
            read: Vec::new(),
            sources: Vec::new(),
            pasted_hosts: Vec::new(),
            facts_files: Vec::new(),
            notes: Vec::new(),
            doubts: Vec::new(),
            hosts: BTreeMap::new(),
            thread: None,
            questions: Default::default(),
            latest: None,
        }
    }

    /// Sends the parts of the result one by one, and gives up on them when a newer order has come.
    pub async fn diagnose(&mut self, serial: u32, inputs: &[Input], answers: Answers) -> Option<()> {
        let (uploads, logs): (Vec<Input>, Vec<Input>) = inputs.iter().cloned().partition(|it| it.kind == Kind::Host);
        if !logs.starts_with(&self.read) {
            self.forget_logs();
        }
        for input in &logs[self.read.len()..] {
            if self.read_input(input, &logs).await.is_none() {
                self.forget_logs();
                return None;
            }
            self.read.push(input.clone());
        }

        let mut known = std::mem::take(&mut self.hosts);
        let (mut hosts, mut notes) = (self.pasted_hosts.clone(), self.notes.clone());
        for input in &uploads {
            let host = known.remove(&input.id).or_else(|| {
                let json = payload(input)?.as_string()?;
                Some(HostFacts::parse(json.as_bytes()).map_err(|error| format!("{} {error}.", input.name)))
            })?;
            match &host {
                Ok(host) => hosts.push(host.clone()),
                Err(note) => notes.push(note.clone()),
            }
            self.hosts.insert(input.id, host);
        }

        if self.questions.0 != inputs {
            self.questions = (inputs.to_vec(), Asked::default());
        }
        let (diagnosis, report) = report::examine(&mut self.analyzer, &hosts, &answers, &mut self.questions.1);
        notes.extend(report.notes.iter().chain(self.doubts.iter().filter(|_| diagnosis.failures.is_empty())).cloned());
        let has_failure = |name: &&String| diagnosis.failures.iter().any(|failure| is_from(&failure.input, name));
        let facts_files = self.facts_files.iter().filter(|name| !has_failure(name)).cloned().collect();
        let report = (!self.sources.is_empty() || !hosts.is_empty()).then(|| Box::new(report));
        send(&Reply::Report { serial, report, notes, facts_files });

        let mut listings = Vec::new();
        for source in &mut self.sources {
            listings.extend(source.list(&diagnosis).await?);
        }
        send(&Reply::Listings(listings));

        gloo_timers::future::TimeoutFuture::new(0).await;
        (!has_newer_job()).then_some(())?;
        send(&Reply::Texts(Texts {
            bug_report: report::bug_report(&diagnosis, &self.excerpts(None)),
            reply: diagnosis.to_reply(),
            brief: diagnosis.to_brief(),
        }));
        self.latest = Some((diagnosis, hosts, answers));
        Some(())
    }

    pub fn draft_share(&self) {
        if let Some((diagnosis, hosts, answers)) = &self.latest {
            let (input, thread) = self.thread.as_ref().map(|(input, thread)| (*input, thread)).unzip();
            send(&Reply::Draft(Draft::new(&self.analyzer, thread, &self.excerpts(input), hosts, answers, diagnosis)));
        }
    }

    /// Of all inputs but the one with this id.
    fn excerpts(&self, except: Option<u32>) -> Vec<(&str, &Excerpt)> {
        let sources = self.sources.iter().filter(|it| Some(it.input.id) != except);
        sources.flat_map(Source::excerpts).collect()
    }

    fn forget_logs(&mut self) {
        *self = Desk { hosts: std::mem::take(&mut self.hosts), ..Desk::new() };
    }

    /// `None` if one of `all` was withdrawn meanwhile, which leaves the analyzer of no use.
    async fn read_input(&mut self, input: &Input, all: &[Input]) -> Option<()> {
        if input.kind == Kind::Thread {
            self.read_thread(input, &payload(input)?.into());
        } else if packed::is_packed(input) {
            self.read_packed(input).await?;
        } else if !self.read_facts_file(input).await {
            self.read_log(input, all).await?;
        }
        let hosts = self.analyzer.take_hosts();
        self.facts_files.extend((!hosts.is_empty()).then(|| input.name.clone()));
        self.pasted_hosts.extend(hosts);
        Some(())
    }

    fn read_thread(&mut self, input: &Input, pages: &Array) {
        let thread = match parse_thread(pages) {
            Ok(thread) => thread,
            Err(error) => return self.notes.push(format!("The answer was {error}.")),
        };
        self.analyzer.add_thread(&thread);
        let (names, texts) = thread.inputs().into_iter().unzip();
        self.sources.push(Source::new(input, Form::Posts(texts), names));
        let note = |url| format!("A page may not fetch the attachment {url}; download it and drop it here.");
        self.notes.extend(thread.attachment_urls().into_iter().map(note));
        self.thread.get_or_insert((input.id, thread));
    }

    async fn read_packed(&mut self, input: &Input) -> Option<()> {
        let mut names = Vec::new();
        let mut read = |name: &str, bytes: &mut dyn Read| {
            let mut log = self.analyzer.start_log(name);
            // Unpacking notes what ends a log early.
            let _ = log.feed_from(bytes);
            names.extend((log.finish() == Content::Text).then(|| name.to_owned()));
        };
        let notes = packed::each_log(input, |_| true, true, &mut read).await?.notes();
        if names.is_empty() {
            self.notes.extend(notes.is_empty().then(|| format!("{} has no log in it.", input.name)));
        } else {
            self.sources.push(Source::new(input, Form::Packed, names));
        }
        self.notes.extend(notes);
        Some(())
    }

    async fn read_log(&mut self, input: &Input, all: &[Input]) -> Option<()> {
        let (mut log, mut is_wanted) = (self.analyzer.start_log(&input.name), true);
        let mut feed = |chunk: &[u8]| {
            log.feed(chunk);
            is_wanted = all.iter().take_while(|it| *it != input).all(|it| payload(it).is_some());
            is_wanted
        };
        let (outcome, content) = (stream(input, true, &mut feed).await, log.finish());
        let trouble = match outcome {
            Err(Stop::Withdrawn) => return None,
            Ok(()) if !is_wanted => return None,
            Err(Stop::Unreadable) => Some("has changed or cannot be read; remove it and add it again"),
            Ok(()) if content == Content::Empty => {
                Some("is empty; give the output of the failing program, with its stderr")
            }
            Ok(()) => None,
        };
        self.notes.extend(trouble.map(|trouble| format!("{} {trouble}.", input.name)));
        if content == Content::Text {
            self.sources.push(Source::new(input, Form::Plain, vec![input.name.clone()]));
        }
        Some(())
    }

    /// Whether the input is a JSON file of facts, whose fields may be in any order.
    async fn read_facts_file(&mut self, input: &Input) -> bool {
        let mut head = String::new();
        let mut keep = |chunk: &[u8]| {
            head = String::from_utf8_lossy(chunk).into_owned();
            false
        };
        if !input.name.ends_with(".json") || stream(input, false, &mut keep).await.is_err() {
            return false;
        }
        match HostFacts::parse(head.as_bytes()) {
            Ok(host) if serde_json::from_str(&head).is_ok_and(|json: serde_json::Value| json.is_object()) => {
                self.pasted_hosts.push(host);
                self.facts_files.push(input.name.clone());
                return true;
            }
            // The analyzer finds a document of ours in any other shape, and has its own note on a damaged one.
            Err(error) if !head.replace('\0', "").contains("gputriage-facts") => {
                self.doubts.push(format!("{} {error}.", input.name))
            }
            _ => {}
        }
        false
    }
}

fn parse_thread(pages: &Array) -> Result<Thread, gputriage_analyzer::ThreadError> {
    let page = |index| pages.get(index).as_string().unwrap_or_default().into_bytes();
    let mut thread = Thread::parse(&page(0))?;
    (1..pages.length()).try_for_each(|index| thread.add_comments(&page(index)))?;
    Ok(thread)
}
