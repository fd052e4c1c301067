//! A report as a table with one row for each issue.

use std::io;

use super::numbers;
use crate::triage::{inert, report::Report};

/// New columns go at the end.
const COLUMNS: [&str; 12] = [
    "number",
    "state",
    "title",
    "url",
    "cause",
    "confidence",
    "owner",
    "framework",
    "error",
    "pattern",
    "similar_closed",
    "silence",
];

pub fn table(report: &Report) -> io::Result<String> {
    let mut table = csv::Writer::from_writer(Vec::new());
    table.write_record(COLUMNS)?;
    for entry in &report.entries {
        let (lead, error) = (entry.lead(), entry.root_error());
        let row: [Option<String>; COLUMNS.len()] = [
            Some(entry.about.number.to_string()),
            entry.state().map(str::to_owned),
            Some(entry.title.clone()),
            entry.about.page(),
            lead.map(|lead| lead.cause.clone()),
            lead.map(|lead| lead.confidence.to_string()),
            lead.map(|lead| lead.owner.clone()),
            error.map(|error| error.framework.clone()),
            error.map(|error| inert::line(&error.message)),
            entry.pattern.clone(),
            Some(numbers(entry.similar_closed.iter().copied())),
            entry.silence.map(|why| why.to_string()),
        ];
        table.write_record(row.map(|text| inert::cell(&text.unwrap_or_default())))?;
    }
    let bytes = table.into_inner().map_err(csv::IntoInnerError::into_error)?;
    String::from_utf8(bytes).map_err(io::Error::other)
}
