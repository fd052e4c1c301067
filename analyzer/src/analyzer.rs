//! Gathers the inputs of one diagnosis.

use std::{io, sync::Arc};

use gputriage_engine::{Evidence, Facts, Observation, Origin, Recorded, Recording, Scan, Strength};
use gputriage_knowledge::Role;
use gputriage_read::{CellMap, Gzip, Line, Reader, Sieve, Sightings, Sink};

use crate::{
    Diagnosis, HostFacts, Knowledge, Redactor,
    diagnosis::Gate,
    project::Project,
    render::markdown::make_quotable,
    tried::{self, Attempt},
};

/// The sieve copies about 150 KB of each chunk, and searches the rest where it lies.
const CHUNK_BYTES: usize = 1024 * 1024;
const PAGE_BYTES: usize = 4096;
/// The redactor learns this much of a log at a time, since a key and its value can stand on different lines.
const LESSON_BYTES: usize = 256 * 1024;

/// Takes logs, host facts and answers, and gives one diagnosis of them all.
pub struct Analyzer {
    knowledge: Knowledge,
    scan: Scan,
    inputs: Vec<String>,
    hosts: Vec<HostFacts>,
    /// The nodes that the logs name, by the index of the input.
    nodes: Vec<(usize, Sightings)>,
    /// By the name of the input.
    notebooks: Vec<(String, CellMap)>,
    answers: Facts,
    notes: Vec<String>,
    attempts: Vec<Attempt>,
    /// The one in whose tracker the inputs stand.
    pub(crate) project: Option<Project>,
    gate: Gate,
    has_log: bool,
    has_pasted_host: bool,
}

/// What an input turned out to hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Content {
    /// Text, host facts or both.
    Text,
    /// Nothing but white space.
    Empty,
    /// Not text; nothing was read.
    Binary,
    /// Host facts that could not be read, and nothing else. The diagnosis has a note that says why.
    BadFacts,
}

/// Why an answer was not taken.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct AnswerError(String);

impl Analyzer {
    /// An analyzer that has seen nothing yet.
    pub fn new(knowledge: &Knowledge) -> Analyzer {
        Analyzer {
            knowledge: knowledge.clone(),
            scan: Scan::default(),
            inputs: Vec::new(),
            hosts: Vec::new(),
            nodes: Vec::new(),
            notebooks: Vec::new(),
            answers: Facts::default(),
            notes: Vec::new(),
            attempts: Vec::new(),
            project: None,
            gate: Gate(Some(Arc::new(Redactor::sparing(knowledge).0))),
            has_log: false,
            has_pasted_host: false,
        }
    }

    /// Another with the same knowledge and the same redaction, to [`append`](Analyzer::append) later.
    #[must_use]
    pub fn sibling(&self) -> Analyzer {
        Analyzer::new(&self.knowledge).with_redactor(self.gate.0.as_ref().map(|_| Redactor::sparing(&self.knowledge)))
    }

    /// Sets what masks the markdown and the reply: a redactor that already knows some names, or nothing at all. Without
    /// one, logs are read a little faster. Call it before the first log.
    #[must_use]
    pub fn with_redactor(self, redactor: Option<Redactor>) -> Analyzer {
        Analyzer { gate: Gate(redactor.map(|it| Arc::new(it.0))), ..self }
    }

    /// Starts a log that arrives in chunks. The agent's block of text in it counts as host facts.
    pub fn start_log(&mut self, name: &str) -> Log<'_> {
        self.start_log_with(name, gputriage_engine::sieve(&self.knowledge.engine))
    }

    pub(crate) fn start_log_with(&mut self, name: &str, sieve: Sieve) -> Log<'_> {
        self.inputs.push(name.replace(char::is_control, " "));
        let reader = Reader::new(&self.knowledge.engine.lexicon, sieve);
        Log {
            reader,
            recording: Recording::default(),
            lines: Lines {
                input: self.inputs.len() - 1,
                analyzer: self,
                words: false,
                public: false,
                lesson: String::new(),
            },
        }
    }

    /// Adds a log that is already in memory.
    pub fn add_log(&mut self, name: &str, bytes: &[u8]) -> Content {
        let mut log = self.start_log(name);
        log.feed(bytes);
        log.finish()
    }

    /// Adds all that another analyzer with the same knowledge was given, so that threads can each read one log.
    pub fn append(&mut self, other: Analyzer) {
        self.scan.append(&self.knowledge.engine, other.scan, self.inputs.len());
        self.nodes.extend(other.nodes.into_iter().map(|(input, nodes)| (input + self.inputs.len(), nodes)));
        self.inputs.extend(other.inputs);
        self.notebooks.extend(other.notebooks);
        self.hosts.extend(other.hosts);
        self.answers.append(other.answers, 0);
        self.notes.extend(other.notes);
        self.attempts.extend(other.attempts);
        self.project = self.project.take().or(other.project);
        if let (Some(own), Some(other)) = (&mut self.gate.0, other.gate.0) {
            Arc::make_mut(own).absorb(&other);
        }
        self.has_log |= other.has_log;
        self.has_pasted_host |= other.has_pasted_host;
    }

    /// Adds what the agent saw on a host. Of several documents from one node, the latest counts.
    pub fn add_host(&mut self, host: HostFacts) {
        self.hosts.push(host);
    }

    /// Adds a sentence to the diagnosis's notes, such as one on a file that was not read.
    pub fn add_note(&mut self, note: String) {
        self.notes.push(note);
    }

    /// Adds a fact that the person knows. If another answer, a log or a host contradicts it, it is only a hint.
    pub fn answer(&mut self, fact: &str, value: &str) -> Result<(), AnswerError> {
        let kind =
            self.knowledge.model().fact(fact).ok_or_else(|| AnswerError(format!("there is no fact named {fact:?}")))?;
        let value =
            kind.parse(value).map_err(|expected| AnswerError(format!("{fact} takes {expected}, not {value:?}")))?;
        self.answers.add(fact, Observation::new(value, Strength::Firm, Origin::Answer));
        Ok(())
    }

    /// The diagnosis of everything so far.
    pub fn diagnose(&self) -> Diagnosis {
        self.diagnose_with(&[])
    }

    /// The same with more hosts, which are not kept; a page uses it to follow uploads without reading the log again.
    pub fn diagnose_with(&self, hosts: &[HostFacts]) -> Diagnosis {
        let hosts = [&self.hosts, hosts].concat();
        let ranked = gputriage_engine::rank(&self.knowledge.engine, &Evidence { hosts: &hosts, ..self.evidence() });
        let mut diagnosis = Diagnosis::new(ranked, self.gate.clone());
        crate::cells::cite(&mut diagnosis, &self.notebooks);
        tried::set_aside(&mut diagnosis, &self.attempts);
        self.project.iter().for_each(|project| project.assign(self.knowledge.model(), &mut diagnosis));
        diagnosis.notes = [self.notes.as_slice(), &diagnosis.notes].concat();
        if diagnosis.findings.is_empty() && diagnosis.host_warnings.is_empty() {
            let note = diagnosis.failed_probe().map(|what| format!("On the host, {what}."));
            diagnosis.notes.extend(note);
        }
        if self.scan.overflowed {
            diagnosis.notes.push(
                "The logs have too many different errors; only the first ones and the last were weighed.".to_owned(),
            );
        }
        diagnosis
    }

    /// What it diagnoses with.
    pub fn knowledge(&self) -> &Knowledge {
        &self.knowledge
    }

    /// Adds a log whose lines may be quoted in public.
    pub(crate) fn add_public_log(&mut self, name: &str, bytes: &[u8]) {
        let mut log = self.start_log(name);
        log.lines.public = true;
        log.feed(bytes);
        log.finish();
    }

    /// The same for a text that tells of the setting. An error in it counts only where the logs so far show none.
    pub(crate) fn add_public_remark(&mut self, name: &str, text: &str) {
        let mut remark = self.sibling();
        remark.add_public_log(name, text.as_bytes());
        if !self.scan.failures.is_empty() {
            remark.scan.forget_failures();
        }
        self.append(remark);
    }

    fn add_recording(&mut self, dump: &Recorded, input: usize) -> Content {
        let name = &self.inputs[input];
        let Err(why) = self.scan.traces.add_recording(dump, name, input) else {
            self.has_log = true;
            return Content::Text;
        };
        self.notes.push(format!("{name} is a flight recorder's dump, but {why}, so it was not read."));
        Content::Binary
    }

    pub(crate) fn add_attempts(&mut self, attempts: Vec<Attempt>) {
        self.attempts.extend(attempts);
    }

    /// Sets the failures so far aside, and says why.
    pub(crate) fn start_over(&mut self, note: String) {
        self.scan.forget_failures();
        self.nodes.clear();
        self.notes.push(note);
    }

    pub(crate) fn evidence(&self) -> Evidence<'_> {
        // Words around a pasted block of facts are not a log.
        let has_log = self.has_log && !(self.has_pasted_host && self.scan.failures.is_empty());
        let Analyzer { scan, inputs, hosts, nodes, answers, .. } = self;
        Evidence { scan, inputs, hosts, nodes, answers, has_log }
    }
}

/// The page changes answers and hosts without reading the logs again.
#[cfg(feature = "share")]
#[doc(hidden)]
impl Analyzer {
    pub fn forget_answers(&mut self) {
        self.answers = Facts::default();
    }

    /// Moves the hosts whose facts stood in the logs out of the analyzer.
    pub fn take_hosts(&mut self) -> Vec<HostFacts> {
        std::mem::take(&mut self.hosts)
    }
}

/// One log on its way into an [`Analyzer`]. The result does not depend on where the chunks end.
#[must_use = "a log counts only once `finish` is called"]
pub struct Log<'a> {
    reader: Reader,
    recording: Recording,
    lines: Lines<'a>,
}

/// Where a log's clean lines go.
struct Lines<'a> {
    analyzer: &'a mut Analyzer,
    input: usize,
    /// It has a line with a word in it, and so is more than the fence and brace around a facts document.
    words: bool,
    /// A stranger wrote it.
    public: bool,
    /// What the redactor has yet to learn.
    lesson: String,
}

impl Lines<'_> {
    fn teach(&mut self) {
        self.analyzer.gate.0.iter_mut().for_each(|redactor| Arc::make_mut(redactor).learn(&self.lesson));
        self.lesson.clear();
    }
}

impl Sink for Lines<'_> {
    fn verbatim(&mut self, text: &str) {
        self.analyzer.scan.traces.see_verbatim(text);
        if self.analyzer.gate.0.is_some() {
            self.lesson.extend([text, "\n"]);
        }
        if self.lesson.len() > LESSON_BYTES {
            self.teach();
        }
    }

    fn line(&mut self, mut line: Line) {
        if self.public {
            make_quotable(&mut line.text);
        }
        self.words = self.words || line.text.contains(char::is_alphanumeric);
        self.analyzer.scan.push(&self.analyzer.knowledge.engine, self.input, line);
    }
}

impl Log<'_> {
    /// Reads the next chunk.
    pub fn feed(&mut self, bytes: &[u8]) {
        self.recording.feed(bytes, &mut |bytes| self.reader.feed(bytes, &mut self.lines));
    }

    /// Reads all that is left of a source. After an error, the log holds what came before it.
    pub fn feed_from(&mut self, mut source: impl io::Read) -> io::Result<()> {
        let mut room = vec![0; CHUNK_BYTES + PAGE_BYTES];
        // Some processors copy from the page cache several times slower to an address just past the start of a page.
        let start = room.as_ptr().align_offset(PAGE_BYTES).min(PAGE_BYTES);
        let chunk = &mut room[start..][..CHUNK_BYTES];
        loop {
            match source.read(chunk) {
                Ok(0) => return Ok(()),
                Ok(length) => self.feed(&chunk[..length]),
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) => return Err(error),
            }
        }
    }

    /// Ends the log.
    pub fn finish(self) -> Content {
        let Log { mut reader, mut lines, recording } = self;
        match recording.finish() {
            Ok(dump) => return lines.analyzer.add_recording(&dump, lines.input),
            Err(held) => reader.feed(&held, &mut lines),
        }
        let summary = reader.finish(&mut lines);
        lines.teach();
        let Lines { analyzer, input, words, .. } = lines;
        analyzer.scan.end_input(&analyzer.knowledge.engine, input);
        analyzer.has_log |= words;
        analyzer.nodes.push((input, summary.nodes));

        let name = &analyzer.inputs[input];
        analyzer.notebooks.extend(summary.cells.map(|cells| (name.clone(), cells)));
        let hosts_before = analyzer.hosts.len();
        for (line, json) in &summary.documents {
            match HostFacts::parse(json.as_bytes()) {
                Ok(host) => analyzer.hosts.push(host),
                Err(error) => analyzer.notes.push(format!("The facts block at line {line} of {name} {error}.")),
            }
        }
        analyzer.has_pasted_host |= analyzer.hosts.len() > hosts_before;
        let trouble = match summary.gzip {
            Gzip::Fine => None,
            Gzip::Damaged => Some("is a damaged or unfinished gzip file; only its start was read"),
            Gzip::TooLarge => {
                Some("expands far more than a log does; only its start was read. Pipe it through zcat to read it all")
            }
        };
        analyzer.notes.extend(trouble.map(|trouble| format!("{name} {trouble}.")));
        analyzer.notes.extend(summary.others_from.map(|line| {
            format!("{name} reads as a thread, so other people's comments (the first at line {line}) were left out.")
        }));
        if let Some(line) = summary.unread_document {
            analyzer.notes.push(format!("{name} has too many facts blocks; those from line {line} on were not read."));
        }
        if summary.thinned.repeats {
            analyzer.scan.traces.note_thinning();
        }
        if summary.thinned.words {
            analyzer.notes.push(format!(
                "{name} has so many different lines with the words of errors that not all were read. If the failure \
                 is not shown, give the part of the log around it."
            ));
        }
        let is_sure = |role: Role, signature| {
            role.is_event()
                && role != Role::Harmless
                && !analyzer.knowledge.engine.signature(signature).is_conditional()
        };
        let mut repeated = analyzer.scan.failures.iter().filter(|it| it.input == input && it.count > 1);
        if summary.thinned.repeats
            && repeated.any(|it| it.exception.is_some() || it.symptoms.iter().any(|it| is_sure(it.role, it.signature)))
        {
            analyzer.notes.push(format!("{name} repeats itself so often that not every repeat was counted."));
        }
        if summary.binary {
            analyzer.notes.push(format!("{name} is a binary file, not a log, and was not read."));
            Content::Binary
        } else if !words && !summary.documents.is_empty() && analyzer.hosts.len() == hosts_before {
            Content::BadFacts
        } else if summary.has_text || !summary.documents.is_empty() {
            Content::Text
        } else {
            Content::Empty
        }
    }
}
