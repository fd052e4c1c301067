//! What is private is in nothing that is made to be posted, and what a diagnosis needs is still there.

use proptest::{prelude::*, sample::Index};
use serde_json::json;

use super::{diagnose, examples, files, logs, seeded, shapes::hard_wrap};
use crate::{Analyzer, Diagnosis, Knowledge, Redactor};

const ERROR: &str = "RuntimeError: CUDA error: invalid device ordinal";

fn forms(file: &str) -> Vec<String> {
    let (_, text) = files("fixtures/redaction").into_iter().find(|(name, _)| name == file).unwrap();
    text.lines()
        .filter(|line| !line.is_empty() && !line.starts_with("# "))
        .map(|line| line.replace('⏎', "\n"))
        .collect()
}

/// The form with values in it, and those values.
fn filled(form: &str, seed: u64) -> (String, Vec<String>) {
    let mut random = fastrand::Rng::with_seed(seed);
    let mut of = |signs: &str, length: usize| -> String {
        (0..length).map(|_| random.choice(signs.as_bytes()).map(|it| char::from(*it)).unwrap()).collect()
    };
    let (lower, hex) = ("abcdefghijklmnopqrstuvwxyz", "0123456789abcdef");
    let letters = lower.to_owned() + &lower.to_uppercase();
    let (mut text, mut values) = (String::new(), Vec::new());
    for (index, part) in form.trim_start_matches('^').split(['«', '»']).enumerate() {
        // People's names and passwords can be read aloud, so nothing but their place gives them away.
        let mut word = || (0..4).map(|_| of("bdklmnrst", 1) + &of("aeio", 1)).collect::<String>();
        let value = match part {
            _ if index % 2 == 0 => {
                text += part;
                continue;
            }
            "word" | "user" => word(),
            "host" => word() + "-07",
            "digits" => of("123456789", 13),
            "ip" => format!("10.{}.{}.{}", of("123456789", 2), of("123456789", 2), of("123456789", 2)),
            "ip6" => format!("fd12:{}::{}", of(hex, 4), of(hex, 4)),
            "mac" => (0..6).map(|_| of(hex, 2)).collect::<Vec<_>>().join(":"),
            "uuid" => [8, 4, 4, 4, 12].map(|length| of(hex, length)).join("-"),
            "letters32" => of(&letters, 32),
            _ => match part.strip_prefix("hex") {
                Some(length) => of(hex, length.parse().unwrap()),
                None => of(&(letters.clone() + "0123456789"), part.parse().unwrap()),
            },
        };
        text += &value;
        values.push(value);
    }
    (text, values)
}

/// Everything that can be posted about a log.
fn outputs(log: &str) -> Vec<String> {
    let mut analyzer = Analyzer::new(&Knowledge::builtin());
    analyzer.add_log("log", log.as_bytes());
    let diagnosis = analyzer.diagnose();
    let all = vec![
        diagnosis.to_markdown(),
        diagnosis.to_reply(),
        json!(diagnosis.redacted()).to_string(),
        diagnosis.to_brief(),
    ];
    #[cfg(feature = "share")]
    let all = {
        use crate::share::{self, Answers, Draft, ExcerptReader};
        let mut reader = ExcerptReader::new([].into());
        reader.feed(log.as_bytes());
        let (logs, hosts) = ([("log", &reader.finish())], analyzer.take_hosts());
        let draft = Draft::new(&analyzer, None, &logs, &hosts, &Answers::new(), &diagnosis);
        [
            all,
            vec![share::bug_report(&diagnosis, &logs, |_| Vec::new())],
            draft.logs.into_iter().map(|it| it.text).collect(),
            draft.hosts,
        ]
        .concat()
    };
    all
}

/// The output that has six letters in a row of one of the values.
fn leak(log: &str, values: &[String]) -> Option<String> {
    let shows = |output: &str, value: &str| (6..=value.len()).any(|end| output.contains(&value[end - 6..end]));
    outputs(log).into_iter().find(|output| values.iter().any(|value| shows(output, value)))
}

#[test]
fn no_form_of_a_secret_or_a_name_is_in_any_output() {
    let mut leaks = Vec::new();
    for (form, seed) in forms("private.txt").iter().zip(0..) {
        let (text, values) = filled(form, seed);
        // The error says a form's only value again, with nothing to give it away.
        let is_whole = |value: &&String| {
            text.split(|c: char| !c.is_alphanumeric() && !"-[".contains(c)).any(|word| word == *value)
        };
        let again = values.first().filter(|_| values.len() == 1).filter(is_whole).cloned().unwrap_or_default();
        let cell = json!({ "cell_type": "code", "source": [text], "outputs": [{ "traceback": [format!("\x1b[31m{text}\x1b[0m"), ERROR] }] });
        let logs = [format!("{text}\n\n{ERROR} {again}\n"), json!({ "cells": [cell] }).to_string()];
        let inline = (!form.starts_with('^') && !text.contains('\n')).then(|| format!("{ERROR} {text}"));
        leaks.extend(logs.iter().chain(&inline).find_map(|log| {
            Some(format!("{log}\n=> {}", Redactor::new().redact(log))).filter(|_| leak(log, &values).is_some())
        }));
    }
    assert!(leaks.is_empty(), "{}", leaks.join("\n\n"));
}

#[test]
fn what_a_diagnosis_needs_is_kept() {
    let changed: Vec<_> = forms("kept.txt")
        .iter()
        .map(|form| (form, Redactor::new().redact(form)))
        .filter(|(old, new)| *old != new)
        .map(|it| it.1)
        .collect();
    assert!(changed.is_empty(), "{changed:#?}");
}

#[test]
fn the_advice_is_kept() {
    let knowledge = Knowledge::builtin();
    let model = knowledge.model();
    let fixes =
        model.signatures.iter().flat_map(|it| &it.fixes).chain(model.causes.values().flat_map(|it| it.fixes.iter()));
    let checks = model.causes.values().flat_map(|it| it.checks.iter()).map(|it| (&it.text, &it.actions));
    let spelled = |(text, actions): (&String, &Vec<_>)| {
        [text.clone()].into_iter().chain(gputriage_mend::command(actions, &Default::default()))
    };
    let advice: Vec<String> = fixes.map(|it| (&it.text, &it.actions)).chain(checks).flat_map(spelled).collect();
    let says = model.causes.values().flat_map(|it| it.evidence.iter()).map(|it| &it.says);
    let texts = advice.iter().chain(says).chain(model.signatures.iter().map(|it| &it.means));
    let changed: Vec<_> =
        texts.map(|text| (text, Redactor::new().redact(text))).filter(|(old, new)| *old != new).collect();
    assert!(changed.is_empty(), "{changed:#?}");
}

#[test]
fn a_name_has_one_stand_in_wherever_it_stands() {
    for (text, expected) in [
        ("carla@rig-07:~$ ls /data/carla_runs on RIG-07", "USER@HOST:~$ ls /data/USER_runs on HOST"),
        ("/home/carla/a and /home/dmitri/b; Carla's", "/home/USER1/a and /home/USER2/b; USER1's"),
        ("nodes gpu[01-03,07]\ngpu07:4:5 [0] x\ngpu02 is slow", "nodes HOST[1-4]\nHOST4:4:5 [0] x\nHOST2 is slow"),
        ("host : rig7.example.org\nrig7 and rig70", "host : HOST\nHOST and rig70"),
        ("from 10.0.0.1:80 to 10.0.0.12:80, 10.0.0.1", "from x.x.x.1:80 to x.x.x.2:80, x.x.x.1"),
        ("HOST2:4:5 [0] x\nrig7:4:5 [0] x", "HOST2:4:5 [0] x\nHOST3:4:5 [0] x"),
        ("/home/max/a /data/max/b max_split_size_mb, the max", "/home/USER/a /data/USER/b max_split_size_mb, the max"),
        ("max@a100:~$ nvidia-smi -L\nGPU 0: NVIDIA A100", "USER@HOST:~$ nvidia-smi -L\nGPU 0: NVIDIA A100"),
    ] {
        assert_eq!(Redactor::new().redact(text), expected);
        assert_eq!(Redactor::new().redact(expected), expected);
    }
    let redactor = Redactor::new().mask("ana", "USER").mask("/srv/people/ana", "~").mask("root", "USER");
    assert_eq!(redactor.redact("/srv/people/ana/anaconda /root ana_env"), "~/anaconda /root USER_env");
}

#[test]
fn a_secret_is_masked_wherever_a_quote_or_a_terminal_cuts_it() {
    let secret = ["Tr0ub4dor&3-horse-Staple".to_owned()];
    for gap in (120..160).chain(420..450).step_by(3) {
        let filler = "and so on ".repeat(50)[..gap].to_owned();
        for log in
            [format!("password={} {filler} {ERROR}", secret[0]), format!("{ERROR} {filler} password={}", secret[0])]
        {
            assert_eq!(leak(&log, &secret), None, "{log}");
        }
    }
    for gap in 50..70 {
        let log = hard_wrap(&format!("{} password={} and the line goes on\n{ERROR}", "-".repeat(gap), secret[0]), 80);
        assert_eq!(leak(&log, &secret), None, "{log}");
    }
}

#[test]
fn a_name_from_one_log_is_masked_in_another() {
    let mut analyzer = Analyzer::new(&Knowledge::builtin());
    let mut other = analyzer.sibling();
    analyzer.add_log("carla.log", format!("{ERROR} on rig-07").as_bytes());
    other.add_log("shell", b"carla@rig-07:~$ ls\n");
    analyzer.append(other);
    let markdown = analyzer.diagnose().to_markdown();
    assert!(markdown.contains("`USER.log`") && markdown.contains("ordinal on HOST\n"), "{markdown}");
}

#[cfg(feature = "share")]
#[test]
fn a_shared_notebook_is_its_cells_text_and_gets_the_same_diagnosis() {
    let quoted = json!({ "cells": [{ "cell_type": "code", "source": ["KNOWN = '''\n", "CUDA error: out of memory'''"],
        "outputs": [{ "data": { "image/png": "iVBORw0KGgo" } }, { "traceback": [ERROR] }] }], "metadata": { "author": "carla" } });
    let notebooks = files("fixtures/logs").into_iter().filter(|(name, _)| name.ends_with(".ipynb")).map(|it| it.1);
    for notebook in notebooks.chain([format!("{quoted:#}")]) {
        let shared = outputs(&notebook).swap_remove(5);
        assert!(["cell_type", "iVBOR", "carla", "\\u001b"].iter().all(|word| !shared.contains(word)), "{shared}");
        assert_eq!(causes(&diagnose(&shared)), causes(&diagnose(&notebook)), "{shared}");
    }
}

#[test]
fn a_pasted_block_leaves_neither_its_salt_nor_its_hash() {
    let node = json!({ "salt": "5a175a175a175a17", "hash": "0badc0de0badc0de", "name": "rig-nine" });
    let log =
        format!("{ERROR}\n```json\n{{\n\"kind\": \"gputriage-facts\", \"schema\": 1,\n\"node\": {node}\n}}\n```\n");
    assert_eq!(leak(&log, &["5a175a175a175a17", "0badc0de0badc0de", "rig-nine"].map(str::to_owned)), None);
}

fn causes(diagnosis: &Diagnosis) -> Vec<String> {
    diagnosis.findings.iter().map(|it| format!("{} {}", it.cause, it.confidence)).collect()
}

#[test]
fn every_fixture_and_example_gets_the_same_causes_after_redaction() {
    let all: Vec<String> = logs().into_iter().map(|it| it.1).chain(examples()).collect();
    assert!(all.len() > Knowledge::builtin().model().signatures.len());
    let masked = all.iter().map(|text| (text, Redactor::new().redact(text))).filter(|(old, new)| *old != new);
    let changed: Vec<_> = masked.filter(|(old, new)| causes(&diagnose(old)) != causes(&diagnose(new))).collect();
    assert!(changed.is_empty(), "{changed:#?}");
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn a_secret_anywhere_in_a_fixture_is_masked_and_changes_no_cause(log: Index, form: Index, line: Index, seed: u64) {
        static LOGS: std::sync::LazyLock<Vec<(String, String)>> = std::sync::LazyLock::new(logs);
        static FORMS: std::sync::LazyLock<Vec<String>> = std::sync::LazyLock::new(|| forms("private.txt"));
        let (text, values) = filled(form.get::<String>(&FORMS), seed);
        let mut lines: Vec<&str> = log.get(&LOGS).1.lines().collect();
        lines.insert(line.index(lines.len()), &text);
        let log = lines.join("\n");
        let redacted = Redactor::new().redact(&log);
        prop_assert!(values.iter().all(|value| !redacted.contains(value)), "{text}\n{redacted}");
        prop_assert_eq!(redacted.lines().count(), log.lines().count());
        prop_assert_eq!(causes(&diagnose(&redacted)), causes(&diagnose(&log)), "{}", redacted);
    }
}
