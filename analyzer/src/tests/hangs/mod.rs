//! A hang names its ranks, and a job that is only slow names none.

mod counts;
mod pasted;
mod watched;

use crate::Diagnosis;

const STUCK: &str = "distributed.rank-stuck";
const MISMATCH: &str = "distributed.collective-mismatch";
const MISSING: &str = "distributed.rank-missing";
const LOADER: &str = "code.dataloader-deadlock";
const DESYNC: &str = "distributed.rank-desync";

/// The first cause, and each suspect as "2 train.py:41".
fn blame(diagnosis: &Diagnosis) -> (&str, Vec<String>) {
    let suspect = |it: &crate::Suspect| format!("{} {}", it.rank, it.place.as_deref().unwrap_or("-"));
    (diagnosis.findings.first().map_or("", |it| &it.cause), diagnosis.suspects.iter().map(suspect).collect())
}

#[track_caller]
fn assert_blames(diagnosis: &Diagnosis, cause: &str, suspects: &[&str]) {
    assert_eq!(
        blame(diagnosis),
        (cause, suspects.iter().map(|it| it.to_string()).collect()),
        "{}",
        diagnosis.to_text(false)
    );
}
