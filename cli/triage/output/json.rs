//! A report as JSON, with one issue on each line. Fields are added, but never removed or changed, within a schema.

use std::io::{self, BufWriter, Write};

use gputriage_analyzer::{Diagnosis, Silence};
use rayon::prelude::*;
use serde::Serialize;
use serde_json::json;

use crate::{
    error::Error,
    triage::{
        inert,
        publish::Outcome,
        report::{Entry, Group, Report},
    },
};

const SCHEMA: u32 = 1;
/// Issues that are rendered at once, so that the whole text is never in memory.
const BATCH: usize = 256;

#[derive(Serialize)]
struct Issue<'a> {
    number: u64,
    title: &'a str,
    state: Option<&'a str>,
    url: Option<String>,
    similar_closed: &'a [u64],
    comment: Option<Outcome>,
    label: Option<&'a str>,
    reply: Option<String>,
    silence: Option<Silence>,
    diagnosis: &'a Diagnosis,
}

pub fn print(report: &Report) -> Result<(), Error> {
    write(report, &mut BufWriter::new(io::stdout().lock())).map_err(Error::Output)
}

fn write(report: &Report, out: &mut impl Write) -> io::Result<()> {
    write!(out, r#"{{"schema":{SCHEMA},"issues":["#)?;
    let mut separator = "";
    for batch in report.entries.chunks(BATCH) {
        for line in batch.par_iter().map(|entry| text(&issue(entry))).collect::<Vec<_>>() {
            write!(out, "{separator}\n{}", line?)?;
            separator = ",";
        }
    }
    let numbers = |group: &Group| group.entries.iter().map(|entry| entry.about.number).collect::<Vec<_>>();
    let cause = |group: &Group| json!({ "cause": group.key, "title": group.heading(), "issues": numbers(group) });
    let cluster = |group: &Group| json!({ "pattern": group.key, "issues": numbers(group) });
    let groups = text(&report.causes().iter().map(cause).collect::<Vec<_>>())?;
    let unexplained = text(&report.clusters().iter().map(cluster).collect::<Vec<_>>())?;
    writeln!(out, "],\n\"groups\":{groups},\n\"unexplained\":{unexplained}}}")?;
    out.flush()
}

fn issue(entry: &Entry) -> Issue<'_> {
    Issue {
        number: entry.about.number,
        title: &entry.title,
        state: entry.state(),
        url: entry.about.page(),
        similar_closed: &entry.similar_closed,
        comment: entry.comment,
        label: entry.label.as_deref(),
        reply: entry.reply(),
        silence: entry.silence,
        diagnosis: &entry.diagnosis,
    }
}

fn text(value: &impl Serialize) -> io::Result<String> {
    Ok(inert::json(&serde_json::to_string(value)?))
}
