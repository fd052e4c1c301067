//! `run` and `--pid` on a job that is silent. `tests/hangs` does the same with PyTorch.

use std::{
    fs::{self, File},
    io::{BufRead, BufReader, Read, Write},
    path::Path,
    process::{Child, ChildStderr, Command, Stdio},
    thread,
    time::Duration,
};

use gputriage_analyzer::{Analyzer, Diagnosis, HostFacts, Knowledge};
use serde_json::{Value, json};

use crate::{agent, run};

const JOB: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/command/silent_job.py");
const ALARM: &str = "seems to hang";
const DELIVERED: &str = "the facts are in";

fn odd_line() -> String {
    let at = include_str!("silent_job.py").lines().position(|line| line.ends_with("# The odd line."));
    format!("silent_job.py:{}", at.unwrap() + 1)
}

struct Job {
    child: Child,
    stderr: BufReader<ChildStderr>,
    printed: String,
}

impl Job {
    fn start(command: &mut Command) -> Job {
        let mut child = command.stdin(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let mut job = Job { stderr: BufReader::new(child.stderr.take().unwrap()), child, printed: String::new() };
        job.read_until("ready");
        job
    }

    fn read_until(&mut self, words: &str) {
        let mut line = String::new();
        while !line.contains(words) {
            line.clear();
            assert!(self.stderr.read_line(&mut line).unwrap() > 0, "no {words:?} in:\n{}", self.printed);
            self.printed += &line;
        }
    }

    /// Gives all that it has printed.
    fn end(mut self, status: i32) -> String {
        write!(self.child.stdin.take().unwrap(), "{status}").unwrap();
        self.stderr.read_to_string(&mut self.printed).unwrap();
        assert_eq!(self.child.wait().unwrap().code(), Some(status), "{}", self.printed);
        self.printed
    }
}

fn under_run(folder: &Path, case: &str) -> Command {
    agent(folder, &["run", "--stall=1", "--timeout=300", "--output=facts.json", "--", "python3", JOB, case])
}

fn saved(folder: &Path) -> Diagnosis {
    let facts = HostFacts::parse(&fs::read(folder.join("facts.json")).unwrap()).unwrap();
    Analyzer::new(&Knowledge::builtin()).diagnose_with(&[facts])
}

/// The first cause and the suspects.
fn by_pid(case: &str) -> (Value, Value) {
    let job = Job::start(Command::new("python3").args([JOB, case]).env_clear().env("PATH", "/usr/bin:/bin"));
    let ran = run(&["--pid", &job.child.id().to_string(), "--timeout=300", "--format=json"], "");
    job.end(0);
    let diagnosis: Value = serde_json::from_str(&ran.stdout).unwrap();
    assert_eq!(diagnosis["rank_groups"].as_array().unwrap().len(), 2, "{diagnosis:#}");
    (diagnosis["findings"][0]["cause"].clone(), diagnosis["suspects"].clone())
}

#[test]
fn a_hang_is_reported_once_and_its_facts_outlast_the_job() {
    let folder = tempfile::tempdir().unwrap();
    let mut job = Job::start(&mut under_run(folder.path(), "stuck"));
    job.read_until(ALARM);
    job.read_until(&format!("Rank 1 is in load_batch at {}", odd_line()));
    let printed = job.end(3);
    assert_eq!(printed.matches(ALARM).count(), 1, "{printed}");
    let suspects = saved(folder.path()).suspects;
    assert_eq!(suspects.iter().map(|it| (it.rank, it.place.clone())).collect::<Vec<_>>(), [(1, Some(odd_line()))]);
    assert!(!fs::read_to_string(folder.path().join("facts.json")).unwrap().contains("hunter2"));
}

#[test]
fn a_job_that_succeeds_after_all_did_not_hang() {
    let folder = tempfile::tempdir().unwrap();
    let mut job = Job::start(&mut under_run(folder.path(), "stuck"));
    job.read_until(ALARM);
    job.end(0);
    assert_eq!(saved(folder.path()).findings, []);
}

#[test]
fn a_slow_job_gets_a_quiet_line_and_its_facts_are_sent() {
    let folder = tempfile::tempdir().unwrap();
    let mut job = Job::start(&mut under_run(folder.path(), "checkpoint"));
    job.read_until("The job is at work");
    job.read_until(DELIVERED);
    let printed = job.end(0);
    assert!(!printed.contains(ALARM), "{printed}");
}

#[test]
fn the_agents_own_words_in_a_log_file_do_not_end_the_silence() {
    let folder = tempfile::tempdir().unwrap();
    let log = folder.path().join("log");
    let mut command = agent(folder.path(), &["run", "--stall=1", "--output=facts.json", "--", "cat"]);
    let mut child = command.stderr(File::create(&log).unwrap()).spawn().unwrap();
    while !fs::read_to_string(&log).unwrap().contains(DELIVERED) {
        thread::sleep(Duration::from_millis(100));
    }
    // Long enough for another look, which must say nothing. On a slow machine it only proves less.
    thread::sleep(Duration::from_secs(4));
    drop(child.stdin.take());
    assert!(child.wait().unwrap().success());
    assert_eq!(fs::read_to_string(&log).unwrap().matches("no output for").count(), 1);
}

#[test]
fn a_stall_of_zero_never_looks() {
    assert_eq!(run(&["run", "--stall=0", "--", "sleep", "2"], "").stderr, "");
}

#[test]
fn pid_finds_the_ranks_by_their_variables_or_their_arguments() {
    let stuck = (json!("distributed.rank-stuck"), json!([{"rank": 1, "where": odd_line(), "node": null}]));
    assert_eq!([by_pid("stuck"), by_pid("unnamed")], [stuck.clone(), stuck]);
}

#[test]
fn pid_misses_a_rank_that_has_no_process() {
    assert_eq!(
        by_pid("absent"),
        (json!("distributed.rank-missing"), json!([{"rank": 1, "where": null, "node": null}]))
    );
}

#[test]
fn pid_blames_no_rank_that_computes_or_writes() {
    assert_eq!([by_pid("compute"), by_pid("checkpoint")], [(Value::Null, json!([])), (Value::Null, json!([]))]);
}
