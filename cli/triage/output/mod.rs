//! Prints a report in each format.

mod csv;
mod html;
mod json;
mod markdown;
mod text;

use super::{inert, report::Report};
use crate::error::{self, Error};

/// Text and markdown list this many issues of a group, and this many clusters. The other formats have them all.
const MOST_LISTED: usize = 10;
const MOST_CLUSTERS: usize = 20;

#[derive(Clone, Copy, Default, clap::ValueEnum)]
pub enum Format {
    #[default]
    Text,
    Markdown,
    Json,
    Csv,
    Html,
}

pub fn print(report: &Report, format: Format) -> Result<(), Error> {
    let one = report.entries.first().filter(|_| report.is_one_issue);
    let text = match (format, one) {
        (Format::Json, _) => return json::print(report),
        (Format::Text, Some(entry)) => text::issue(&report.name, entry),
        (Format::Text, None) => text::backlog(report),
        (Format::Markdown, Some(entry)) => entry.answer(),
        (Format::Markdown, None) => markdown::backlog(report),
        (Format::Csv, _) => csv::table(report).map_err(Error::Output)?,
        (Format::Html, _) => html::page(report),
    };
    error::print(&inert::for_a_runner(&text))
}

/// For an event that needs no answer. Whoever reads JSON still gets some.
pub fn print_nothing(format: Format) -> Result<(), Error> {
    match format {
        Format::Json => json::print(&Report::new(String::new(), Vec::new(), false)),
        _ => Ok(()),
    }
}

/// "#3, #7".
fn numbers(numbers: impl IntoIterator<Item = u64>) -> String {
    numbers.into_iter().map(|number| format!("#{number}")).collect::<Vec<_>>().join(", ")
}

/// "and 3 more", for a list that was cut.
fn more(all: usize, listed: usize) -> Option<String> {
    (all > listed).then(|| format!("and {} more", all - listed))
}
