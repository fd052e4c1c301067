//! The sieve loses nothing that matters. The oracle is the path that cleans every line and tries every signature.

use proptest::{prelude::*, sample::Index};

use gputriage_read::Sieve;

use super::{
    diagnose, logs, seeded,
    shapes::{colour, hard_wrap},
    verdict,
};
use crate::{Analyzer, Confidence, Diagnosis, Knowledge};

const STEP: usize = 128 * 1024;
const FAILURE: &str = "RuntimeError: CUDA error: invalid device ordinal\n";

/// Exactly so many bytes of quiet training, in lines that end with `ending`.
fn filler(bytes: usize, ending: &str) -> String {
    let line = |step| format!("step {step} | loss 2.{step} | lr 3e-4 | {}{ending}", "0.125 ".repeat(150));
    let mut text: String = (0..bytes / 900 + 1).map(line).collect();
    text.truncate(bytes.saturating_sub(2 * ending.len()));
    text + &ending.repeat(2)
}

fn unsieved(log: &[u8]) -> Diagnosis {
    let mut analyzer = Analyzer::new(&Knowledge::builtin());
    let mut reader = analyzer.start_log_with("log", Sieve::default());
    reader.feed(log);
    reader.finish();
    analyzer.diagnose()
}

proptest! {
    #![proptest_config(seeded(40))]

    #[test]
    fn a_buried_report_gets_the_diagnosis_of_the_unsieved_log(
        report: Index,
        steps in 1..10_usize,
        overhang: Index,
        damage in 0..3,
        ending in prop::sample::select(&["\n", "\r\n", "\r"][..]),
        chunk in 1000..300_000_usize,
    ) {
        let (name, text) = report.get(&logs()).clone();
        let text = [text.clone(), hard_wrap(&text, 80), colour(&text, 7)][damage as usize].replace('\n', ending);
        // The report lies across the end of one of the sieve's stretches.
        let before = filler(steps * STEP - overhang.index(text.len()), ending);
        let log = [before, text.clone(), ending.repeat(2), filler((10 - steps) * STEP, ending)].concat().into_bytes();

        let mut analyzer = Analyzer::new(&Knowledge::builtin());
        let mut reader = analyzer.start_log("log");
        log.chunks(chunk).for_each(|chunk| reader.feed(chunk));
        reader.finish();
        let sieved = analyzer.diagnose();
        prop_assert_eq!(&sieved, &unsieved(&log), "{}", name);
        let alone = diagnose(&text);
        prop_assert_eq!(verdict(&sieved), verdict(&alone), "{}", name);
    }
}

#[test]
fn a_message_cut_or_coloured_at_any_letter_is_found() {
    let message = "an illegal memory access was encountered";
    let (before, after) = (filler(5 * STEP, "\n"), filler(4 * STEP, "\n"));
    for at in 1..message.len() {
        let (start, end) = message.split_at(at);
        for damaged in [format!("{start}\x1b[1;31m{end}"), hard_wrap(&format!("{:.>80}{end}", format!(" {start}")), 80)]
        {
            let diagnosis = diagnose(format!("{before}{damaged}\n{after}"));
            assert_eq!(verdict(&diagnosis).map(|it| it.0), Some("code.illegal-memory-access"), "{damaged}");
        }
    }
}

#[test]
fn a_message_without_latin_letters_is_found() {
    let quiet = filler(5 * STEP, "\n");
    let diagnosis = diagnose(format!("{quiet}cp: 写入 'a.pt' 时出错: 设备上没有空间\n{quiet}"));
    assert_eq!(verdict(&diagnosis).map(|it| it.0), Some("system.disk-full"));
}

#[test]
fn one_failure_is_found_among_floods() {
    let floods = [
        "[rank1]: BrokenPipeError: [Errno 32] Broken pipe\n",
        "no Xid (none), a version not found, and no exitcode yet ",
        "Traceback (most recent call last):\n  File \"a.py\", line 1, in f\nTimeoutError: again\n",
    ];
    for flood in floods.map(|line| line.repeat(1_500_000 / line.len())) {
        let diagnosis = diagnose(format!("{flood}\n{FAILURE}{flood}"));
        let first = &diagnosis.findings[0];
        assert!(first.cause == "device.ordinal-out-of-range" && first.confidence >= Confidence::Likely, "{first:?}");
        assert_eq!(first.evidence[0].line, Some(flood.matches('\n').count() as u64 + 2));
    }
}

#[test]
fn repeats_that_were_not_counted_are_owned_up_to() {
    let traceback = format!("Traceback (most recent call last):\n  File \"a.py\", line 1, in f\n{FAILURE}");
    assert_eq!(
        diagnose(traceback.repeat(40_000)).notes,
        ["log repeats itself so often that not every repeat was counted."]
    );
    let few = diagnose(traceback.repeat(100));
    assert_eq!((few.failures[0].count, few.notes.len()), (100, 0));
}

#[test]
fn lines_are_counted_as_grep_counts_them_unless_there_are_only_crs() {
    let line = |log: String| diagnose(log).failures[0].line;
    for redraws in [3, 3000, 150_000] {
        let bar: String =
            (0..redraws).map(|step| format!(" 12%|#   | {step}/150000 [00:04<00:31, 1.4it/s]\r")).collect();
        assert_eq!(line(format!("{bar}\n{bar}done\n{FAILURE}")), 3);
        assert_eq!(line(format!("{bar}{FAILURE}")), 1);
        assert_eq!(line(format!("{bar}{}", FAILURE.trim_end())), redraws + 1);
    }
}
