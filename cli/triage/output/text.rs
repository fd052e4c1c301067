//! A report for a terminal.

use clap::builder::styling::Style;

use super::{MOST_CLUSTERS, MOST_LISTED, more, numbers};
use crate::triage::report::{Entry, Group, Report};

const BOLD: Style = Style::new().bold();
const DIM: Style = Style::new().dimmed();

/// The reply, under the issue's title.
pub fn issue(repository: &str, entry: &Entry) -> String {
    format!("{BOLD}{repository}#{}{BOLD:#} {}\n\n{}", entry.about.number, entry.title, entry.answer())
}

pub fn backlog(report: &Report) -> String {
    let mut text = format!("{BOLD}{}{BOLD:#}\n{}\n", report.name, report.summary());
    for group in report.causes() {
        text += &format!("\n{BOLD}{}{BOLD:#} {DIM}[{}]{DIM:#} {}\n", group.heading(), group.key, group.size());
        text += &members(&group);
    }
    let clusters = report.clusters();
    if !clusters.is_empty() {
        text += &format!("\n{BOLD}Unexplained, by root exception{BOLD:#}\n");
    }
    for cluster in clusters.iter().take(MOST_CLUSTERS) {
        text += &format!("\n{} {DIM}({}){DIM:#}\n{}", cluster.key, cluster.size(), members(cluster));
    }
    text.extend(more(clusters.len(), MOST_CLUSTERS).map(|more| format!("\n{more} exceptions; --format csv has all\n")));
    text
}

fn members(group: &Group) -> String {
    let mut text = String::new();
    for entry in group.open_first().into_iter().take(MOST_LISTED) {
        let confidence = entry.lead().map(|lead| format!("{:<10}", lead.confidence.to_string())).unwrap_or_default();
        let state = entry.state().unwrap_or_default();
        text += &format!("  #{:<6} {DIM}{state:<7}{confidence}{DIM:#}{}", entry.about.number, entry.title);
        if !entry.similar_closed.is_empty() {
            text += &format!(" {DIM}(see closed {}){DIM:#}", numbers(entry.similar_closed.iter().copied()));
        }
        text.push('\n');
    }
    text.extend(more(group.entries.len(), MOST_LISTED).map(|more| format!("  {more}\n")));
    text
}
