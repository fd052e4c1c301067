//! What holds for any input.

use std::sync::LazyLock;

use proptest::{prelude::*, sample::Index};

use super::{
    diagnose, logs, seeded,
    shapes::{PREFIXES, colour, each_line},
    verdict,
};
use crate::{Analyzer, Knowledge};

static LOGS: LazyLock<Vec<(String, String)>> = LazyLock::new(logs);

/// Pieces that each stage of the reader acts on, and numbers that overflow.
const SPLINTERS: [&str; 24] = [
    "\n",
    "\r",
    "\0",
    "\x1b[",
    "\x1b[31m",
    "\\n",
    "{\"",
    "}",
    "\"",
    "```",
    "**",
    "&#",
    ";",
    "│",
    "é",
    "已",
    "File \"",
    "Error: ",
    "raise E(",
    " encountered: ",
    "99999999999999999999999",
    "\"kind\": \"gputriage-facts\"",
    "[rank",
    "$ ",
];

fn mangled_log() -> impl Strategy<Value = Vec<u8>> {
    let edits = prop::collection::vec((any::<Index>(), 0..40_usize, prop::sample::select(&SPLINTERS[..])), 0..60);
    (any::<Index>(), edits).prop_map(|(log, edits)| {
        let mut bytes = log.get(&LOGS).1.clone().into_bytes();
        for (at, removed, splinter) in edits {
            let at = at.index(bytes.len() + 1);
            bytes.splice(at..bytes.len().min(at + removed.saturating_sub(30)), splinter.bytes());
        }
        bytes
    })
}

fn any_bytes() -> impl Strategy<Value = Vec<u8>> {
    let starts = prop::sample::select(vec![&b""[..], b"\x1f\x8b\x08", b"\xff\xfe", b"{\"cells\": ["]);
    (starts, prop::collection::vec(any::<u8>(), 0..600)).prop_map(|(start, rest)| [start, &rest].concat())
}

proptest! {
    #![proptest_config(seeded(400))]

    #[test]
    fn any_input_gives_a_diagnosis_that_is_safe_to_print(bytes in prop_oneof![3 => mangled_log(), 1 => any_bytes()]) {
        let diagnosis = diagnose(&bytes);
        for text in [diagnosis.to_text(false), diagnosis.to_markdown(), diagnosis.to_brief()] {
            prop_assert!(!text.is_empty() && !text.contains(|c: char| c.is_control() && c != '\n'), "{text:?}");
        }
        for evidence in diagnosis.findings.iter().flat_map(|finding| &finding.evidence) {
            prop_assert!(evidence.mark.is_none_or(|[start, end]| evidence.text.get(start..end).is_some()));
        }
    }

    #[test]
    fn where_chunks_end_changes_nothing(bytes in mangled_log(), size in 1..700_usize) {
        let mut analyzer = Analyzer::new(&Knowledge::builtin());
        let mut log = analyzer.start_log("log");
        bytes.chunks(size).for_each(|chunk| log.feed(chunk));
        log.finish();
        prop_assert_eq!(analyzer.diagnose(), diagnose(&bytes));
    }

    #[test]
    fn prefixes_colours_and_line_ends_change_neither_cause_nor_line(
        log: Index,
        prefix in prop::option::of(prop::sample::select(&PREFIXES[..])),
        every in prop::option::of(2..40_usize),
        ending in prop::sample::select(&["\n", "\r\n", "\r"][..]),
    ) {
        let (name, text) = log.get(&LOGS);
        // A lone CR that redraws a progress bar cannot be told from one that ends a line.
        let text = text.replace('\r', "\n");
        let shaped = each_line(&text, |line| format!("{}{line}", prefix.unwrap_or_default()));
        let shaped = every.map_or(shaped.clone(), |every| colour(&shaped, every)).replace('\n', ending);
        let (clean, shaped) = (diagnose(&text), diagnose(shaped));
        prop_assert_eq!(verdict(&clean), verdict(&shaped), "{}", name);
        let line = |it: &crate::Diagnosis| it.findings.first().map(|first| first.evidence[0].line);
        prop_assert_eq!(line(&clean), line(&shaped), "{}", name);
    }
}
