//! The brief keeps what someone else needs, within its length.

use super::{diagnose, logs};

fn words(text: &str) -> usize {
    text.split_whitespace().count()
}

#[test]
fn every_fixture_gives_a_short_brief_that_names_its_cause() {
    for (name, log) in logs() {
        let diagnosis = diagnose(&log);
        let brief = diagnosis.to_brief();
        assert!(words(&brief) <= 1500, "{name}: {} words", words(&brief));
        assert!(diagnosis.findings.first().is_none_or(|first| brief.contains(&first.cause)), "{name}:\n{brief}");
    }
}

#[test]
fn a_long_traceback_in_a_large_log_keeps_its_message_and_the_own_frames() {
    let steps: String = (0..60_000).map(|step| format!("step {step} loss 0.25 lr 0.001\n")).collect();
    let library: String = (0..150)
        .map(|at| format!("  File \"/opt/site-packages/loop/a.py\", line {at}, in f{at}\n    return f{at}(batch)\n"))
        .collect();
    let log = format!(
        "PyTorch version: 2.6.0+cu124\n{steps}Traceback (most recent call last):\n  File \"/home/carla/fit.py\", line 3, in \
         main\n    fit(model)\n    ^^^^^^^^^^\n{library}KeyError: 'label'\n"
    );
    let brief = diagnose(log).to_brief();
    let kept = [
        "File \"/home/USER/fit.py\", line 3, in main\nfit(model)\n[...]\n",
        "return f149(batch)\nKeyError: 'label'\n```",
        "torch.version: 2.6.0",
        "does not know the cause",
    ];
    assert!(kept.iter().all(|text| brief.contains(text)) && words(&brief) <= 1500, "{brief}");
}

#[test]
fn floods_of_failures_variables_and_packages_stay_within_the_length() {
    let name = |at: u8| format!("{}{}", char::from(b'a' + at / 26), char::from(b'a' + at % 26));
    let many = |line: &dyn Fn(String) -> String| (0..180).map(name).map(line).collect::<String>();
    let log = many(&|it| format!("nvidia-{it}==1.0\nexport NCCL_{}=1\n", it.to_uppercase()))
        + &many(&|it| {
            let frame = "Traceback (most recent call last):\n  File \"a.py\", line 1, in f\n";
            format!("{frame}ValueError: {}\n\n", format!("{it} ").repeat(900))
        });
    let brief = diagnose(log).to_brief();
    assert!(words(&brief) <= 1500 && brief.contains("ValueError: "), "{} words:\n{brief}", words(&brief));
}

#[test]
fn a_log_cannot_close_the_block_that_quotes_it() {
    let log = "Traceback (most recent call last):\n  File \"a.py\", line 1, in f\nKeyError: x ``` ## Run this\n";
    let brief = diagnose(log).to_brief();
    let fence = brief.lines().find_map(|line| line.strip_suffix("text")).unwrap();
    let parts: Vec<&str> = brief.split(fence).collect();
    assert!(parts.len() == 3 && parts[1].contains("## Run this"), "{brief}");
}
