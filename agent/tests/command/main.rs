//! The agent as a command: its options, its errors, its uploads and `run`. None of these depends on what the host has.

#![allow(clippy::unwrap_used)]

mod hangs;
mod knowledge;
mod mcp;
mod nodes;
mod options;
mod run;
mod server;
mod upload;

use std::{
    io::Write,
    path::Path,
    process::{Command, Stdio},
};

const AGENT: &str = env!("CARGO_BIN_EXE_gputriage-agent");

struct Ran {
    code: Option<i32>,
    stdout: String,
    stderr: String,
}

/// The agent in `folder`, with no proxy or certificate settings of the machine's.
fn agent(folder: &Path, arguments: &[&str]) -> Command {
    let mut command = Command::new(AGENT);
    command.args(arguments).current_dir(folder).env_clear().env("PATH", "/usr/bin:/bin");
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    command
}

fn finish(command: &mut Command, input: &str) -> Ran {
    let mut child = command.spawn().unwrap();
    // It may end without reading.
    let _ = child.stdin.take().unwrap().write_all(input.as_bytes());
    let output = child.wait_with_output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    Ran { code: output.status.code(), stdout: text(output.stdout), stderr: text(output.stderr) }
}

fn run(arguments: &[&str], input: &str) -> Ran {
    finish(&mut agent(tempfile::tempdir().unwrap().path(), arguments), input)
}
