//! What stands in a log beside the failure and must not be taken for its cause, or bring advice for another machine.

use gputriage_analyzer::{Analyzer, Diagnosis, Knowledge};

const KEY_ERROR: &str = "Traceback (most recent call last):\n  File \"serve.py\", line 3, in load\nKeyError: 'w'\n";
const NO_LIBCUDA: &str = "ImportError: libcuda.so.1: cannot open shared object file: No such file or directory";
const XID: &str = "NVRM: Xid (PCI:0000:3b:00): 48, pid=7, name=python, An uncorrectable double bit error";

fn diagnose(log: &str) -> Diagnosis {
    let mut analyzer = Analyzer::new(&Knowledge::builtin());
    analyzer.add_log("log", log.as_bytes());
    analyzer.diagnose()
}

fn causes(log: &str) -> Vec<String> {
    diagnose(log).findings.into_iter().map(|it| it.cause).collect()
}

#[test]
fn another_makers_device_gets_no_advice_for_nvidias() {
    let cpu_build = "AssertionError: Torch not compiled with CUDA enabled";
    for (setting, error, advice) in [
        ("torch==2.5.1+rocm6.2", NO_LIBCUDA, "ROCm build"),
        ("", "RuntimeError: No HIP GPUs are available", "/dev/kfd"),
        ("", "RuntimeError: HIP error: invalid device ordinal", ""),
        ("My card is a Radeon RX 6700.", cpu_build, "ROCm build"),
        ("A laptop with Intel Iris graphics.", "RuntimeError: Found no NVIDIA driver on your system.", "XPU"),
        ("This is an M3 Pro.", cpu_build, "mps"),
        ("$ PJRT_DEVICE=TPU python fit.py", cpu_build, "(tpu)"),
        ("Automatically detected platform cpu.", cpu_build, "(cpu)"),
    ] {
        let reply = diagnose(&format!("{setting}\n{error}")).to_reply();
        assert!(reply.contains(advice), "{setting}: {reply}");
        for foreign in ["nvidia-", "--gpus", "whl/cu", "the CUDA builds", "(`driver.", "gputriage-agent"] {
            assert!(!reply.contains(foreign), "{setting}: {foreign} in {reply}");
        }
    }
}

#[test]
fn a_mention_of_another_device_does_not_hide_nvidias() {
    let mismatch = "Failed to initialize NVML: Driver/library version mismatch";
    assert_eq!(causes(&format!("I log in from my MacBook.\n{mismatch}"))[0], "driver.kernel-library-mismatch");
    let laptop = format!("A laptop with Intel Iris graphics and an RTX 4060.\n{NO_LIBCUDA}");
    let reply = diagnose(&laptop).to_reply();
    assert!(reply.contains("(`driver.") && !reply.contains("XPU"), "{reply}");
}

#[test]
fn a_dump_of_the_environment_is_no_complaint() {
    let dump = "PyTorch version: 2.5.1+cpu\nCUDA used to build PyTorch: None\nIs CUDA available: False\n";
    assert!(diagnose(&format!("The answers are cut short.\n{dump}")).failures.is_empty());
    assert_eq!(causes(&format!("It does not use my GPU.\n{dump}"))[0], "install.cpu-only-build");
}

#[test]
fn a_supervisors_kill_is_not_the_kernels() {
    assert_eq!(causes("loading\nKilled"), ["memory.host-exhausted"]);
    let closing = "closing\n".repeat(12);
    for before in [KEY_ERROR, &format!("{KEY_ERROR}{closing}"), "Received sigquit from a child process.\n"] {
        assert_eq!(causes(&format!("{before}Killed")), [""; 0], "{before}");
    }
}

#[test]
fn a_killed_compiler_needs_fewer_jobs() {
    for log in ["sh: line 1: 41 Killed cicc --c++17 a.ii", "[2/9] Building CUDA object a.cu.o\nKilled"] {
        let reply = diagnose(&format!("{log}\nRuntimeError: Error compiling objects for extension")).to_reply();
        assert!(reply.contains("MAX_JOBS=2") && !reply.contains("DataLoader"), "{reply}");
    }
}

#[test]
fn an_xid_counts_only_for_a_failure_that_it_can_have_caused() {
    let crash = "2025-04-11 09:00:00 ERROR RuntimeError: CUDA error: unspecified launch failure";
    let is_blamed = |log: String| {
        let diagnosis = diagnose(&log);
        let is_weighed = !diagnosis.notes.iter().any(|note| note.contains("The Xid at line"));
        let lead = diagnosis.findings.first().map(|it| (it.cause.as_str(), it.confidence.to_string()));
        assert_eq!(lead == Some(("device.hardware-fault", "confirmed".to_owned())), is_weighed, "{log}");
        is_weighed
    };
    let (old, fresh) = (format!("[Thu Mar  6 03:12:44 2025] {XID}"), format!("[Fri Apr 11 08:59:58 2025] {XID}"));
    assert!(!is_blamed(format!("{crash}\n{old}")));
    assert!(!is_blamed(format!("{old}\n{crash}")));
    assert!(!is_blamed(format!("{KEY_ERROR}[ 8812.204100] {XID}")));
    assert!(is_blamed(format!("{crash}\n{old}\n{fresh}")));
    assert!(is_blamed(format!("{crash}\n[ 8812.204100] {XID}")));
    assert!(is_blamed(old));
}

#[test]
fn a_printed_comment_does_not_make_a_log_a_thread() {
    let error = "AssertionError: Torch not compiled with CUDA enabled";
    let start = "reading\nsorting\nsplitting\nfirst sample:";
    for sample in ["editor commented on page 12 and left", "editor commented on Mar 3, 2021"] {
        assert_eq!(causes(&format!("{start}\n{sample}\n{error}")), ["install.cpu-only-build"], "{sample}");
    }
    let thread = diagnose(&format!("{start}\n{KEY_ERROR}editor commented on Mar 3, 2021\n{error}"));
    assert!(thread.findings.is_empty() && thread.notes[0].contains("the first at line 8"), "{:?}", thread.notes);
}
