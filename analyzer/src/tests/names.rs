//! A missing name gets its bound from the tables, and a message's values reach the title and the fix.

use crate::{Analyzer, Finding, Knowledge, KnowledgeFile};

const NAMES: &str = r#"source = "acme's history"
[removed]
"2.0" = ["acme.io.fetch", "acme.legacy", "Pool(lazy_refill_count)", "Pool.drain"]
[added]
"1.4" = ["acme.io.fetch", "acme.stream"]
[instead]
"acme.io.fetch" = "`acme.io.get`"
[users]
"acme.io.fetch" = { peft = "0.9" }
"#;

const MESSAGES: &str = r#"[[signature]]
id = "acme.uneven"
pattern = 'acme cannot split (?<heads>\d+) heads for CUDA (?<cuda>[\d.]+\d)'
title = "{failure.heads} heads split only {failure.heads:divisors} ways"
means = "The heads do not split."
causes = { "code.invalid-option" = "usually", "device.busy" = "sometimes" }
source = "acme 1.0, split.c"
matches = ["acme cannot split 12 heads for CUDA 12.6.1"]
fixes = [
  { when = { through = "peft" }, text = "Tell PEFT." },
  { text = "{failure.heads:half} {failure.cuda:major} {failure.cuda:next} cu{failure.cuda:digits} {failure.cuda:half|none}" },
]
"#;

fn findings(log: &str) -> Vec<Finding> {
    let files = [
        ("package.toml", "imports = [\"acme\"]\ndistributions = [\"acme-py\"]\n"),
        ("names/common.toml", NAMES),
        ("messages/split.toml", MESSAGES),
    ];
    let files = files.map(|(path, text)| KnowledgeFile::new("own", &format!("packages/acme/{path}"), text.to_owned()));
    let mut analyzer = Analyzer::new(&Knowledge::builtin().with_files(&files).unwrap());
    analyzer.add_log("log", log.as_bytes());
    analyzer.diagnose().findings
}

fn commands(log: &str) -> Vec<String> {
    findings(log).remove(0).fixes.into_iter().filter_map(|it| it.command).collect()
}

const IMPORT: &str = "ImportError: cannot import name 'fetch' from 'acme.io' (/env/site-packages/acme/io.py)\n";
const IN_PEFT: &str =
    "Traceback (most recent call last):\n  File \"/env/site-packages/peft/load.py\", line 3, in <module>\n";

#[test]
fn each_way_to_miss_a_removed_name_gets_the_bound() {
    let messages = [
        IMPORT,
        "ModuleNotFoundError: No module named 'acme.legacy'",
        "AttributeError: module 'acme.io' has no attribute 'fetch'",
        "AttributeError: 'Pool' object has no attribute 'drain'",
        "TypeError: Pool.__init__() got an unexpected keyword argument 'lazy_refill_count'",
        "TypeError: __init__() got an unexpected keyword argument 'lazy_refill_count'",
    ];
    for message in messages {
        assert!(findings(message)[0].title.starts_with("acme 2.0 removed `"), "{message}");
        assert_eq!(commands(message)[0], r#"python -m pip install "acme-py<2.0""#, "{message}");
    }
    assert!(findings(IMPORT)[0].fixes[0].text.starts_with("Use `acme.io.get` instead"));
}

#[test]
fn the_installed_version_says_which_way_to_move() {
    let listed =
        |version| format!("{IMPORT}$ pip list\nPackage    Version\n---------- -------\nacme-py    {version}\n");
    assert_eq!(commands(&listed("1.2.0"))[0], r#"python -m pip install "acme-py>=1.4""#);
    assert_eq!(commands(&listed("2.1.0"))[0], r#"python -m pip install "acme-py<2.0""#);
    assert!(findings(&listed("1.7.0")).iter().all(|it| !it.title.contains("removed") && !it.title.contains("came")));
}

#[test]
fn a_library_that_has_moved_on_is_upgraded_first() {
    let expected = [r#"python -m pip install "peft>=0.9""#, r#"python -m pip install "acme-py<2.0""#];
    assert_eq!(commands(&format!("{IN_PEFT}{IMPORT}"))[..2], expected);
}

#[test]
fn a_name_of_the_persons_own_gets_no_cause() {
    for message in [
        "AttributeError: 'Pool' object has no attribute 'drian'",
        "Traceback (most recent call last):\n  File \"fit.py\", line 2, in <module>\nAttributeError: module 'acme' has no attribute 'fecth'",
        "TypeError: Queue.__init__() got an unexpected keyword argument 'lazy_refill_count'",
        "ImportError: cannot import name 'fetch' from 'tools.io'",
    ] {
        assert_eq!(findings(message), [], "{message}");
    }
}

#[test]
fn values_are_worked_out_for_the_leading_causes_title_and_its_fixes() {
    let message = "RuntimeError: acme cannot split 12 heads for CUDA 12.6.1\n";
    let [first, second] = &findings(message)[..] else { panic!("expected two findings") };
    assert_eq!(first.title, "12 heads split only 1, 2, 3, 4, 6 or 12 ways");
    assert_eq!(first.fixes[0].text, "6 12 12.7 cu126 none");
    assert_ne!(second.title, first.title);
    assert_eq!(findings(&format!("{IN_PEFT}{message}"))[0].fixes[0].text, "Tell PEFT.");
}
