//! `gputriage analyze`, `explain` and `check`, run as a user runs them.

#![allow(clippy::unwrap_used)]

mod archives;
mod folders;
mod input;
mod knowledge;
mod output;

use std::{
    io::Write,
    path::Path,
    process::{Command, Stdio},
};

struct Outcome {
    code: i32,
    stdout: String,
    stderr: String,
}

impl Outcome {
    fn json(&self) -> serde_json::Value {
        assert_eq!(self.code, 0, "{}", self.stderr);
        serde_json::from_str(&self.stdout).unwrap()
    }
}

fn run_in(folder: &Path, arguments: &[&str], stdin: &[u8]) -> Outcome {
    let mut command = Command::new(env!("CARGO_BIN_EXE_gputriage"));
    command.current_dir(folder).args(arguments).env_remove("CLICOLOR_FORCE");
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    // A command that refuses its arguments does not read.
    let _ = child.stdin.take().unwrap().write_all(stdin);
    let output = child.wait_with_output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    Outcome { code: output.status.code().unwrap(), stdout: text(output.stdout), stderr: text(output.stderr) }
}

/// In the repository's root.
fn run(arguments: &[&str], stdin: &str) -> Outcome {
    run_in(Path::new(env!("CARGO_MANIFEST_DIR")), arguments, stdin.as_bytes())
}
