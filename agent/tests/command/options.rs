//! Formats, files and bad usage.

use std::os::unix::{fs::PermissionsExt, process::CommandExt};

use gputriage_analyzer::{Analyzer, Knowledge};
use gputriage_document::Document;

use crate::{agent, finish, run};

const SHAPE_ERROR: &str = "RuntimeError: mat1 and mat2 shapes cannot be multiplied (8x3 and 4x2)\n";

#[test]
fn output_writes_a_document_beside_the_diagnosis() {
    let folder = tempfile::tempdir().unwrap();
    let ran = finish(
        &mut agent(folder.path(), &["probe", "--log", "-", "--output", "f.json", "--format", "json"]),
        SHAPE_ERROR,
    );
    let diagnosis: serde_json::Value = serde_json::from_str(&ran.stdout).unwrap();
    assert_eq!((ran.code, &diagnosis["findings"][0]["cause"]), (Some(0), &"code.shape-or-dtype".into()));
    let json = std::fs::read_to_string(folder.path().join("f.json")).unwrap();
    assert_eq!(Document::parse(&json).unwrap().subject, "shell");
    assert!(!json.contains("mat1"));
}

#[test]
fn block_pasted_after_a_log_counts_as_the_host() {
    let block = run(&["--format", "block"], "").stdout;
    let mut analyzer = Analyzer::new(&Knowledge::builtin());
    analyzer.add_log("paste", format!("{SHAPE_ERROR}\nThe agent says:\n{block}").as_bytes());
    let diagnosis = analyzer.diagnose();
    assert_eq!((diagnosis.hosts.len(), diagnosis.failures.len()), (1, 1), "{:?}", diagnosis.notes);
}

#[test]
fn bad_input_gets_one_sentence_and_status_2() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("empty.log"), " \n").unwrap();
    std::fs::create_dir(folder.path().join("vacant")).unwrap();
    std::fs::write(folder.path().join("train.log"), SHAPE_ERROR).unwrap();
    std::fs::write(folder.path().join("newer.json"), r#"{"kind": "gputriage-facts", "schema": 99}"#).unwrap();
    for (arguments, words) in [
        (&["--log", "absent.log"][..], "absent.log does not exist"),
        (&["--log", "empty.log"], "empty.log is empty"),
        (&["--log", "-"], "stdin is empty"),
        (&["--log", "vacant"], "vacant"),
        (&["--log", ".", "--output", "train.log"], "would overwrite the log"),
        (&["--log", "newer.json"], "upgrade gputriage"),
        (&["--log", "train.log", "--output", "./train.log"], "would overwrite the log"),
        (&["--python", "absent/python"], "neither a Python interpreter"),
        (&["--pid", "4000000000"], "no running program"),
        (&["run", "--output", "-", "--", "true"], "name a file"),
    ] {
        let ran = finish(&mut agent(folder.path(), arguments), "");
        assert_eq!((ran.code, ran.stdout.as_str(), ran.stderr.lines().count()), (Some(2), "", 1), "{}", ran.stderr);
        assert!(ran.stderr.contains(words), "{}", ran.stderr);
    }
    assert_eq!(std::fs::read_to_string(folder.path().join("train.log")).unwrap(), SHAPE_ERROR);
}

#[test]
fn options_that_do_not_go_together_are_refused() {
    for arguments in
        [&["--yes"][..], &["--deep", "--passive"], &["--upload", "case/abc"], &["run"], &["--timeout", "0"]]
    {
        assert_eq!(run(arguments, "").code, Some(2), "{arguments:?}");
    }
}

#[test]
#[ignore = "needs root; run with --include-ignored"]
fn root_loads_a_users_library_as_that_user() {
    const NOBODY: u32 = 65534;
    let folder = tempfile::Builder::new().permissions(PermissionsExt::from_mode(0o755)).tempdir().unwrap();
    // It reports who loaded it as its `cuInit` status.
    let source = "#include <unistd.h>\n\
                  int cuInit() { return geteuid() == getegid() && getgroups(0, 0) == 0 ? geteuid() : -1; }\n\
                  int cuDriverGetVersion() { return 1; } int cuDeviceGetCount() { return 1; }";
    std::fs::write(folder.path().join("own.c"), source).unwrap();
    let mut compile = std::process::Command::new("cc");
    assert!(
        compile
            .args(["-shared", "-fPIC", "own.c", "-o", "libcuda.so.1"])
            .current_dir(&folder)
            .status()
            .unwrap()
            .success()
    );

    let mut job = std::process::Command::new("sleep");
    let mut job =
        job.arg("60").env("LD_LIBRARY_PATH", ".").current_dir(&folder).uid(NOBODY).gid(NOBODY).spawn().unwrap();
    let ran = run(&["--pid", &job.id().to_string(), "--output", "-"], "");
    job.kill().and_then(|()| job.wait()).unwrap();
    let document = Document::parse(&ran.stdout).unwrap();
    assert_eq!(document.libcuda.found().unwrap()[0].calls["cuInit"], i64::from(NOBODY));
}

#[test]
fn completions_offer_the_options_and_not_the_child() {
    for shell in ["bash", "zsh", "fish", "powershell"] {
        let script = crate::run(&["completions", shell], "").stdout;
        assert!(script.contains("gputriage-agent") && script.contains("passive"), "{shell}");
        assert!(!script.contains("internal-child"), "{shell}");
    }
}
