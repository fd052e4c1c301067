//! Threads as conversations: whose words count, what was tried, and the reply.

use gputriage_analyzer::{Analyzer, Confidence, Diagnosis, Knowledge, Thread};
use serde_json::json;

const BUS_ERROR: &str = "RuntimeError: DataLoader worker (pid 77) is killed by signal: Bus error.";
const FULL_GPU: &str = "RuntimeError: CUDA out of memory. Tried to allocate 20.00 MiB";
const BAD_INDEX: &str = "RuntimeError: CUDA error: invalid device ordinal";
const NO_DECODER: &str = "RuntimeError: Failed to load libnvcuvid.so, needed by the VideoReader operator.";

fn diagnose(description: &str, comments: &[(&str, &str)]) -> Diagnosis {
    let comments: Vec<_> = comments.iter().map(|(by, body)| json!({"author": {"login": by}, "body": body})).collect();
    let issue = json!({"number": 1, "title": "It fails", "author": {"login": "reporter"}, "body": description, "comments": comments});
    let mut analyzer = Analyzer::new(&Knowledge::builtin());
    analyzer.add_thread(&Thread::parse(issue.to_string().as_bytes()).expect("the issue is valid"));
    analyzer.diagnose()
}

fn knows(diagnosis: &Diagnosis, fact: &str) -> bool {
    diagnosis.facts.iter().any(|it| it.name == fact)
}

#[test]
fn only_the_reporter_gives_facts() {
    let session = "$ docker run --gpus all image";
    assert!(knows(&diagnose(BUS_ERROR, &[("Reporter", session)]), "container.present"));
    assert!(!knows(&diagnose(BUS_ERROR, &[("maintainer", session)]), "container.present"));
    assert!(diagnose("It is slow.", &[("bystander", BAD_INDEX)]).failures.is_empty());
}

#[test]
fn a_quote_counts_unless_somebody_else_wrote_it() {
    let advice = ("maintainer", "This happens **in Docker** containers.");
    let quoted = ("reporter", "> This happens in Docker\n> containers.\n\nI see.");
    assert!(!knows(&diagnose(BUS_ERROR, &[advice, quoted]), "container.present"));

    let own = diagnose("It stops.", &[advice, ("reporter", &format!("> This happens\n\n> {BAD_INDEX}"))]);
    assert_eq!((own.failures[0].input.as_str(), own.failures[0].line), ("comment 2", 3));
}

#[test]
fn a_template_says_nothing() {
    let diagnosis = diagnose(&format!("<!-- Example:\n{FULL_GPU} -->\n- [ ] I use Docker\n{BAD_INDEX}"), &[]);
    assert_eq!(diagnosis.failures.iter().map(|it| it.line).collect::<Vec<_>>(), [4]);
    assert!(!knows(&diagnosis, "container.present"));
}

#[test]
fn two_deleted_accounts_are_not_one_person() {
    for user in [json!(null), json!({"login": "ghost"})] {
        let issue = json!({"number": 1, "body": null, "user": user, "comments": [{"user": user, "body": BAD_INDEX}]});
        let inputs = Thread::parse(issue.to_string().as_bytes()).unwrap().inputs();
        assert!(inputs.iter().all(|(_, text)| text.is_empty()), "{inputs:?}");
    }
}

#[test]
fn an_error_from_github_is_not_an_issue() {
    assert!(Thread::parse(br#"{"message": "Not Found"}"#).unwrap_err().to_string().starts_with("not an issue"));
}

#[test]
fn its_own_reply_is_not_evidence() {
    let own = format!("{}\n{FULL_GPU}", Thread::MARKER);
    assert_eq!(diagnose(BAD_INDEX, &[("reporter", &own)]), diagnose(BAD_INDEX, &[]));
}

#[test]
fn a_fix_that_failed_is_not_suggested_again() {
    let suggestion = ("maintainer", "Start it with `--shm-size=8g`.");
    for (log, comments, fix) in [
        (BUS_ERROR, vec![("reporter", "I tried `--shm-size=16g` and it still crashes.")], "--shm-size"),
        (BUS_ERROR, vec![("reporter", "I ran\n```\ndocker run --shm-size 8G x\n```\nSame error.")], "--shm-size"),
        (BUS_ERROR, vec![suggestion, ("reporter", "Thanks, but that didn’t help.")], "--shm-size"),
        (BUS_ERROR, vec![suggestion, ("reporter", "> Start it with `--shm-size=8g`.\n\nNo luck.")], "--shm-size"),
        (BUS_ERROR, vec![("reporter", "Setting num_workers to 0 made no difference.")], "num_workers"),
        (FULL_GPU, vec![("reporter", "I reduced the batch size to 1. It still fails.")], "Lower the batch size"),
        (
            "Failed to initialize NVML: Driver/library version mismatch",
            vec![("reporter", "Rebooted, no luck")],
            "sudo reboot",
        ),
    ] {
        assert!(diagnose(log, &[]).to_reply().contains(fix), "{fix} is not a fix for {log}");
        let diagnosis = diagnose(log, &comments);
        let fixes = format!("{:?}", diagnosis.findings[0].fixes);
        assert!(!fixes.contains(fix), "{comments:?}: {fixes}");
        assert_eq!(diagnosis.tried[0].input, format!("comment {}", comments.len()));
        assert!(diagnosis.to_reply().contains("already tried"));
    }
}

#[test]
fn a_cause_whose_only_fix_failed_gives_way_to_its_rival() {
    let (log, capability) = (format!("In Docker:\n{NO_DECODER}"), "container.video-capability-missing");
    let untried = diagnose(&log, &[]);
    assert_eq!(untried.findings[0].cause, capability);
    assert!(!untried.to_reply().contains(".dockerenv"), "the reporter has said that it is a container");

    let tried = "I tried docker run -e NVIDIA_DRIVER_CAPABILITIES=compute,utility,video and get the same error.";
    let diagnosis = diagnose(&log, &[("reporter", tried)]);
    assert_ne!(diagnosis.findings[0].cause, capability);
    assert!(!diagnosis.to_reply().contains("docker run"));
}

#[test]
fn that_after_its_own_reply_is_the_first_fix() {
    let first = diagnose(BUS_ERROR, &[]).findings[0].fixes[0].text.clone();
    let diagnosis = diagnose(BUS_ERROR, &[("bot", Thread::MARKER), ("reporter", "I tried that. Same error.")]);
    assert_eq!(diagnosis.tried.iter().map(|it| &it.text).collect::<Vec<_>>(), [&first]);
}

#[test]
fn a_fix_that_was_not_really_tried_stays() {
    for (log, speaker, comment) in [
        (BUS_ERROR, "bystander", "I tried --shm-size=8g and it still crashes."),
        (BUS_ERROR, "reporter", "I tried --shm-size=1g and it still crashes."),
        (BUS_ERROR, "reporter", "It still crashes. I have not tried --shm-size=8g yet."),
        (BUS_ERROR, "reporter", "I tried again, same error. Should I set --shm-size=8g?"),
        (BUS_ERROR, "reporter", "I tried again and it still fails. I will try --shm-size=8g tomorrow."),
        (BUS_ERROR, "reporter", "I tried --shm-size=8g and it works."),
        (FULL_GPU, "reporter", "My batch size is 512.\n\nIt does not work."),
        (FULL_GPU, "reporter", "With batch_size=512 it does not work."),
        (FULL_GPU, "reporter", "I tried another GPU and it still fails. The batch size is 512."),
        (
            NO_DECODER,
            "reporter",
            "I ran export NVIDIA_DRIVER_CAPABILITIES=compute,utility,video in Docker. Same error.",
        ),
    ] {
        let diagnosis = diagnose(log, &[(speaker, comment)]);
        assert!(!diagnosis.findings.is_empty() && diagnosis.tried.is_empty(), "{comment}: {:?}", diagnosis.tried);
    }
}

#[test]
fn the_diagnosis_follows_an_error_that_changed() {
    let next = format!("That fixed it, but now I get:\n```\n{BAD_INDEX}\n```");
    let diagnosis = diagnose(BUS_ERROR, &[("reporter", &next)]);
    assert!(diagnosis.findings.iter().all(|it| it.cause != "container.shm-too-small"));
    assert_eq!(diagnosis.findings[0].cause, "device.ordinal-out-of-range");

    let unshown = diagnose(BUS_ERROR, &[("reporter", "Now I get a different error, I will post it later.")]);
    assert_eq!(unshown.findings[0].cause, "container.shm-too-small");
}

#[test]
fn the_reply_asks_only_for_what_is_missing() {
    let open = diagnose(BUS_ERROR, &[]).to_reply();
    assert!(open.contains("please post") && open.contains("if this is the cause, the environment"), "{open}");
    assert_eq!(open.matches("gputriage-agent --format block").count(), 1);

    let df = "$ df -h /dev/shm\nFilesystem Size Used Avail Use% Mounted on\nshm 64M 0 64M 0% /dev/shm";
    let settled = diagnose(BUS_ERROR, &[("reporter", df)]);
    assert_eq!(settled.findings[0].confidence, Confidence::Confirmed);
    assert!(!settled.to_reply().contains("To settle it") && settled.to_reply().contains("the environment"));
}

#[test]
fn the_reply_admits_what_it_does_not_know() {
    let reply = diagnose("Traceback (most recent call last):\nWidgetError: the sprocket is loose", &[]).to_reply();
    assert!(reply.contains("does not know") && reply.contains("WidgetError: the sprocket is loose"), "{reply}");
}

#[test]
fn secrets_are_masked_wherever_an_excerpt_is_cut() {
    let secret = "z9".repeat(20);
    for line in [
        format!("{BAD_INDEX} \x1b[32mghp_{secret}\x1b[0m"),
        format!("password={secret} {} {BAD_INDEX}", "x".repeat(130)),
        format!("{BAD_INDEX} &quot;api_key&quot;: &quot;{secret}&quot;"),
    ] {
        let diagnosis = diagnose(&line, &[]);
        assert!(!diagnosis.findings.is_empty());
        assert!(!serde_json::to_string(&diagnosis.redacted()).unwrap().contains("z9z9"), "{line}");
    }
}

#[test]
fn a_reply_to_a_private_log_is_redacted() {
    let mut analyzer = Analyzer::new(&Knowledge::builtin());
    analyzer.add_log("/home/someone/train.log", format!("{BAD_INDEX} at 192.168.7.7 token=abcdefgh12").as_bytes());
    let reply = analyzer.diagnose().to_reply();
    assert!(reply.contains("`/home/USER/train.log`") && reply.contains("at x.x.x.x token=SECRET`"), "{reply}");
}
