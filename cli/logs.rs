//! Reads the logs that the command line names, with a progress bar on a terminal.

use std::path::PathBuf;

use gputriage_analyzer::{Analyzer, Content};
use gputriage_input::Logs;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use crate::error::Error;

/// Less than this is read before a bar could be seen.
const BAR_FROM_BYTES: u64 = 16 * 1024 * 1024;

/// Adds the logs in the order given, and says what each held.
pub fn read_logs(analyzer: &mut Analyzer, paths: &[PathBuf]) -> Result<Vec<Content>, Error> {
    let logs = Logs::find(paths);
    let bar = progress_bar(logs.bytes());
    Ok(logs.read(analyzer, &|bytes| bar.inc(bytes))?)
}

fn progress_bar(total: u64) -> ProgressBar {
    match ProgressStyle::with_template("Reading {wide_bar} {bytes}/{total_bytes}") {
        Ok(style) if total >= BAR_FROM_BYTES => {
            ProgressBar::new(total).with_style(style).with_finish(ProgressFinish::AndClear)
        }
        _ => ProgressBar::hidden(),
    }
}
