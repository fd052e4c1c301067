//! Tests that feed text in and compare what comes out.

mod advice;
mod brief;
#[cfg(unix)]
mod build_changes;
mod clusters;
mod contradictions;
mod fixtures;
mod hangs;
mod installs;
mod knowledge;
mod large_logs;
mod names;
mod notebooks;
mod ordering;
mod properties;
mod recovery;
mod redaction;
mod references;
mod shapes;
mod snapshots;

use std::{fs, path::Path};

use proptest::test_runner::{Config, RngSeed};

use crate::{Analyzer, Confidence, Diagnosis, Knowledge};

/// The same cases on every run.
pub fn seeded(cases: u32) -> Config {
    Config {
        cases,
        rng_seed: RngSeed::Fixed(20),
        failure_persistence: None,
        max_shrink_time: 10_000,
        ..Config::default()
    }
}

fn diagnose(log: impl AsRef<[u8]>) -> Diagnosis {
    let mut analyzer = Analyzer::new(&Knowledge::builtin());
    analyzer.add_log("log", log.as_ref());
    analyzer.diagnose()
}

fn verdict(diagnosis: &Diagnosis) -> Option<(&str, Confidence)> {
    diagnosis.findings.first().map(|first| (first.cause.as_str(), first.confidence))
}

/// Each file under a folder of the repository: its path from there, and its text.
fn files(folder: &str) -> Vec<(String, String)> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(folder);
    let entries = walkdir::WalkDir::new(&root).sort_by_file_name().into_iter().map(Result::unwrap);
    let read = |entry: walkdir::DirEntry| {
        let name = entry.path().strip_prefix(&root).unwrap().to_string_lossy().replace('\\', "/");
        (name, fs::read_to_string(entry.path()).unwrap())
    };
    entries.filter(|entry| entry.file_type().is_file()).map(read).collect()
}

/// The fixtures that are plain text, and so can be given another shape.
fn logs() -> Vec<(String, String)> {
    files("fixtures/logs").into_iter().filter(|(name, _)| name.ends_with(".log")).collect()
}

/// The logs that the knowledge gives as examples.
fn examples() -> Vec<String> {
    let of_file = |(_, text): (String, String)| {
        let file = toml::Value::Table(toml::from_str(&text).unwrap());
        let list = |entry: &toml::Value, key: &str| match entry.get(key) {
            Some(toml::Value::Array(items)) => items.clone(),
            other => other.cloned().into_iter().collect(),
        };
        let entries =
            ["signature", "code", "examples"].into_iter().flat_map(|key| list(&file, key)).chain([file.clone()]);
        let logs = entries.flat_map(|entry| {
            let of_code = list(&entry, "names")
                .into_iter()
                .take(1)
                .map(|name| format!("RuntimeError: {}", name.as_str().unwrap()));
            let given = ["matches", "log", "example"].into_iter().flat_map(|key| list(&entry, key));
            given.map(|log| log.as_str().unwrap().to_owned()).chain(of_code).collect::<Vec<_>>()
        });
        logs.collect::<Vec<_>>()
    };
    files("analyzer/knowledge").into_iter().flat_map(of_file).collect()
}
