//! A folder or an archive of logs gets the diagnosis of its files. The archives come from the system's own tools.

use std::{
    fs::{self, File},
    io::Write,
    path::Path,
    process::Command,
};

use serde_json::Value;
use tempfile::TempDir;

use crate::run_in;

const OUT_OF_MEMORY: &str = "step 1\ntorch.OutOfMemoryError: CUDA out of memory. Tried to allocate 2.00 GiB\n";
const LOST_PEER: &str = "RuntimeError: [gloo/transport/tcp/pair.cc:534] Connection closed by peer [10.0.0.2]:4401\n";

fn zip(path: &Path, members: &[(&str, &[u8])]) {
    let mut archive = zip::ZipWriter::new(File::create(path).unwrap());
    for (name, bytes) in members {
        archive.start_file(*name, zip::write::SimpleFileOptions::default()).unwrap();
        archive.write_all(bytes).unwrap();
    }
    archive.finish().unwrap();
}

/// A folder `run`, with the logs of two ranks and a checkpoint, after a shell command beside it.
fn job(command: &str) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    let run = folder.path().join("run");
    fs::create_dir_all(run.join("1")).unwrap();
    fs::write(run.join("0.log"), LOST_PEER).unwrap();
    fs::write(run.join("1/stderr"), OUT_OF_MEMORY).unwrap();
    zip(&run.join("model.pt"), &[("model/version", b"3\n")]);
    assert!(Command::new("sh").args(["-c", command]).current_dir(&folder).status().unwrap().success(), "{command}");
    folder
}

fn diagnose(folder: &TempDir, input: &str) -> Value {
    run_in(folder.path(), &["analyze", input, "--format", "json"], b"").json()
}

fn assert_cites(diagnosis: &Value, input: &str) {
    let first = &diagnosis["findings"][0];
    assert_eq!(first["cause"], "memory.gpu-exhausted", "{input}");
    assert_eq!((&first["evidence"][0]["input"], &first["evidence"][0]["line"]), (&input.into(), &2.into()));
}

#[test]
fn each_text_file_of_a_folder_or_a_tar_file_is_an_input_and_the_rest_is_named() {
    for (command, input, prefix) in [
        ("mkfifo run/pipe && ln -s .. run/1/up", "run", "run"),
        ("tar cf a.tar run", "a.tar", "a.tar/run"),
        ("tar czf a.tgz ./run", "a.tgz", "a.tgz/run"),
        ("tar cf - run | xz > a", "a", "a/run"),
        ("tar cf - run | zstd > a", "a", "a/run"),
        ("tar cf - run | bzip2 > a", "a", "a/run"),
    ] {
        let diagnosis = diagnose(&job(command), input);
        assert_cites(&diagnosis, &format!("{prefix}/1/stderr"));
        assert_eq!(diagnosis["failures"][1]["input"], format!("{prefix}/0.log"));
        assert_eq!(diagnosis["notes"], Value::from([format!("{prefix}/model.pt is not text, and was passed over.")]));
    }
}

#[test]
fn a_compressed_log_is_read_through_all_of_its_streams_or_as_far_as_it_goes() {
    for tool in ["gzip", "xz", "zstd", "bzip2"] {
        let folder = job(&format!(
            "head -1 run/1/stderr | {tool} > a && tail -1 run/1/stderr | {tool} >> a && \
             (cat a; seq 9999 | {tool} | head -c 99) > cut"
        ));
        assert_cites(&diagnose(&folder, "a"), "a");
        let cut = diagnose(&folder, "cut");
        assert_cites(&cut, "cut");
        assert!(cut["notes"][0].as_str().unwrap().contains(&format!("unfinished {tool} file")), "{cut}");
    }
}

#[test]
fn a_zip_file_is_read_from_a_path_or_a_pipe_with_the_compressed_logs_in_it() {
    let folder = job("gzip run/1/stderr");
    let packed = fs::read(folder.path().join("run/1/stderr.gz")).unwrap();
    let path = folder.path().join("a.zip");
    zip(&path, &[("0.log", LOST_PEER.as_bytes()), ("1.log.gz", &packed), ("__MACOSX/._0.log", b"\0\x05\x16\x07\0")]);
    let diagnosis = diagnose(&folder, "a.zip");
    assert_cites(&diagnosis, "a.zip/1.log.gz");
    assert_eq!(diagnosis["notes"], Value::Array(Vec::new()));
    let piped = run_in(folder.path(), &["analyze", "--format", "json"], &fs::read(path).unwrap());
    assert_cites(&piped.json(), "stdin/1.log.gz");
}

#[test]
fn a_folder_or_an_archive_without_a_log_is_refused() {
    let folder = job("mkdir none && tar cf a.tar run/model.pt && head -c 40 run/model.pt > cut.zip");
    for (input, words) in [("none", "none is empty"), ("a.tar", "is not text"), ("cut.zip", "unfinished zip")] {
        let outcome = run_in(folder.path(), &["analyze", input], b"");
        assert!(outcome.code == 2 && outcome.stderr.contains(words), "{}", outcome.stderr);
    }
}
