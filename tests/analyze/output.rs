//! Exactly what a user sees. `INSTA_UPDATE=always` renews the snapshots.

use insta::assert_snapshot;

use crate::run;

const LOG: &str = r#"Traceback (most recent call last):
  File "/home/user/project/load.py", line 14, in <module>
    pipe = images(batch_size=8, num_threads=2, device_id=2)
RuntimeError: CUDA runtime API error cudaErrorInvalidDevice (101):
invalid device ordinal
$ nvidia-smi -L
GPU 0: NVIDIA L4 (UUID: GPU-1)
"#;

#[test]
fn text() {
    assert_snapshot!(run(&["analyze"], LOG).stdout);
}

#[test]
fn markdown() {
    assert_snapshot!(run(&["analyze", "--format", "markdown"], LOG).stdout);
}

#[test]
fn brief() {
    assert_snapshot!(run(&["analyze", "--format", "brief"], LOG).stdout);
}

#[test]
fn unknown_failure() {
    let log = "Traceback (most recent call last):\n  File \"fit.py\", line 3, in main\n    go()\nKeyError: 'label'\n";
    assert_snapshot!(run(&["analyze"], log).stdout);
}

#[test]
fn json_has_the_promised_fields() {
    let diagnosis = run(&["analyze", "--format", "json"], LOG).json();
    let promised = [
        ("/schema", "1"),
        ("/failures/0/input", "\"stdin\""),
        ("/failures/0/line", "4"),
        ("/failures/0/framework", "\"dali\""),
        ("/findings/0/cause", "\"device.ordinal-out-of-range\""),
        ("/findings/0/confidence", "\"confirmed\""),
        ("/findings/0/failure", "0"),
        ("/findings/0/evidence/0/source", "\"log\""),
        ("/findings/0/evidence/0/line", "4"),
        ("/findings/0/fixes/0/command", "null"),
    ];
    for (pointer, value) in promised {
        assert_eq!(diagnosis.pointer(pointer).map(ToString::to_string).as_deref(), Some(value), "{pointer}");
    }
    for list in ["ruled_out", "harmless", "next_checks", "host_warnings", "contradictions", "facts"] {
        assert!(diagnosis[list].is_array(), "{list}");
    }
}

#[test]
fn explain_lists_the_causes_and_describes_each_kind_of_topic() {
    assert!(run(&["explain"], "").stdout.lines().any(|line| line.starts_with("driver.too-old ")));
    for (topic, words) in [("driver.too-old", "too old"), ("700", "CUDA_ERROR_ILLEGAL_ADDRESS"), ("gpu.count", "GPU")] {
        let outcome = run(&["explain", topic], "");
        assert!(outcome.code == 0 && outcome.stdout.contains(words), "{topic}: {}", outcome.stdout);
    }
}

#[test]
fn what_is_made_to_be_posted_is_redacted_unless_that_is_turned_off() {
    let log =
        "carla@rig-07:~$ train\nRuntimeError: CUDA error: invalid device ordinal on rig-07 with token=open-sesame\n";
    for format in ["markdown", "brief"] {
        let text = run(&["analyze", "--format", format], log).stdout;
        assert!(text.contains("ordinal on HOST with token=SECRET\n") && !text.contains("rig-07"), "{text}");
        assert!(run(&["analyze", "--format", format, "--no-redact"], log).stdout.contains("token=open-sesame"));
    }
    for arguments in [&["--format", "json"][..], &[]] {
        assert!(run(&[&["analyze"], arguments].concat(), log).stdout.contains("token=open-sesame"), "{arguments:?}");
    }
}
