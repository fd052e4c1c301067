//! Many hosts: which are odd, which one failed, and how often each counts.

use serde_json::{Value, json};

use gputriage_document::Node;

use super::verdict;
use crate::{Analyzer, Confidence, Diagnosis, HostFacts, Knowledge};

const NO_GPU: &str = "RuntimeError: No CUDA GPUs are available";
const HIDDEN: &str = "device.hidden-by-env";

fn sound(name: &str) -> Value {
    let mut document: Value = serde_json::from_str(include_str!("../../../fixtures/hosts/healthy.json")).unwrap();
    document["node"] = json!(Node::hashed("salt of the case".to_owned(), name));
    document["env"]["SLURM_JOB_ID"] = json!("set");
    document
}

fn with(mut document: Value, pointer: &str, value: impl Into<Value>) -> Value {
    *document.pointer_mut(pointer).unwrap() = value.into();
    document
}

fn named(name: &str) -> Value {
    let mut document = sound(name);
    document["node"]["name"] = json!(name);
    document
}

fn hiding(document: Value) -> Value {
    let document = with(document, "/env/CUDA_VISIBLE_DEVICES", "");
    with(with(document, "/libcuda/found/0/calls/cuInit", 100), "/libcuda/found/0/devices", Value::Null)
}

fn with_driver(document: &Value, version: &str) -> Value {
    serde_json::from_str(&document.to_string().replace("535.104.05", version)).unwrap()
}

/// Four nodes, of which the third hides its GPUs.
fn one_broken() -> Vec<Value> {
    vec![sound("gpu1"), sound("gpu2"), hiding(sound("gpu3")), sound("gpu4")]
}

fn diagnose(log: &str, hosts: &[Value]) -> Diagnosis {
    let mut analyzer = Analyzer::new(&Knowledge::builtin());
    analyzer.add_log("log", log.as_bytes());
    hosts.iter().for_each(|host| analyzer.add_host(HostFacts::parse(host.to_string().as_bytes()).unwrap()));
    analyzer.diagnose()
}

fn torchrun_entry(label: &str, node: &str, rank: u32, code: i32) -> String {
    let lines = [
        format!("host      : {node}"),
        format!("rank      : {rank} (local_rank: 0)"),
        format!("exitcode  : {code} (pid: 8)"),
    ];
    lines.map(|line| format!("{label}  {line}\n")).concat()
}

fn died(node: &str, tasks: &str) -> String {
    format!("srun: error: {node}: tasks {tasks}: Exited with exit code 1\n")
}

#[test]
fn names_the_odd_node_and_how_it_differs() {
    let mut hosts: Vec<Value> =
        (1..=64).map(|number| with_driver(&named(&format!("n{number}")), "550.54.15")).collect();
    hosts[6] = named("n7");
    let diagnosis = diagnose("", &hosts);
    assert!(diagnosis.to_markdown().contains("- HOST7 has driver 535.104.05; the other 63 have driver 550.54.15.\n"));
    for text in [diagnosis.to_text(false), diagnosis.to_markdown().replace("HOST", "n")] {
        assert!(text.contains("No problem was found, but the nodes differ.") && text.contains("64 nodes in 2 groups"));
        assert!(text.contains("- n7 has driver 535.104.05; the other 63 have driver 550.54.15.\n"), "{text}");
        assert!(text.contains("- n1, n2, n3, n4, n5 and 58 more are alike.\n"), "{text}");
    }
    let difference = json!({ "fact": "driver.version", "value": "535.104.05", "text": "driver 535.104.05" });
    let odd = json!({ "hosts": ["n7"], "odd": true, "differences": [difference], "problems": [] });
    assert_eq!(json!(diagnosis.host_groups[1]), odd);
}

#[test]
fn what_does_not_matter_makes_no_node_odd() {
    let changes = [
        ("/limits/memory/found", json!(25_100_000_000_u64)),
        ("/limits/shm_free/found", json!(1 << 30)),
        ("/limits/open_files", json!({ "unknown": "it cannot be read" })),
        ("/nvml/found/0/devices/0/memory_used", json!(15_u64 << 30)),
        ("/nvml/found/0/devices/0/holders", json!([{ "pid": 4242, "memory": 1 << 30 }])),
        ("/libcuda/found/0/devices/0/test", json!({ "outcome": "skipped" })),
        ("/pci/found/0/address", json!("0000:81:00.0")),
        ("/env/CUDA_VISIBLE_DEVICES", json!("1,0")),
        ("/env/NVIDIA_VISIBLE_DEVICES", json!("GPU-UUID,GPU-UUID")),
        ("/python/found/executable", json!("/scratch/job-7/bin/python")),
        ("/kernel/log", json!({ "found": [{ "age_seconds": 60, "text": "Out of memory: Killed process 7" }] })),
    ];
    let changed = changes.into_iter().map(|(pointer, value)| with(sound(pointer), pointer, value));
    let diagnosis = diagnose("", &changed.chain([sound("a"), sound("b")]).collect::<Vec<_>>());
    assert_eq!(diagnosis.hosts_heading(), "13 nodes, all alike", "{:#?}", diagnosis.host_groups);
}

#[test]
fn a_missing_package_or_a_fault_makes_a_node_odd_but_a_tie_makes_none() {
    let extra = with(named("x"), "/python/found/packages/found", json!({ "torch": "2.5.1", "triton": "3.1.0" }));
    let faulty = with(named("y"), "/nvml/found/0/devices/1/ecc_errors", 3);
    let diagnosis = diagnose("", &[sound("a"), sound("b"), sound("c"), extra.clone(), faulty]);
    assert_eq!(
        diagnosis.hosts_sentences()[..2],
        [
            "x has triton 3.1.0; 3 others have no triton.",
            "y has the same setup as the others. Problem: device.hardware-fault."
        ]
    );
    assert!(diagnosis.findings[0].evidence.iter().all(|it| it.input.as_deref() == Some("y")));
    assert!(diagnose("", &[sound("a"), extra]).host_groups.iter().map(|group| group.odd).eq([false, false]));
}

#[test]
fn each_launcher_ties_the_failure_to_its_node() {
    let everyone = ["gpu1", "gpu2", "gpu3", "gpu4"];
    let nccl = |(rank, node)| {
        format!("{node}:7:9 [0] NCCL INFO comm 0x5f rank {rank} nranks 4 cudaDev 0 - Init START\n")
            + &format!("{node}:7:9 [0] NCCL INFO comm 0x6f rank {} nranks 2 cudaDev 0 - Init START\n", rank % 2)
    };
    let all_die = (0..).zip(everyone).map(|(task, node)| died(node, &task.to_string())).collect::<String>();
    for log in [
        format!("{NO_GPU}\n{}srun: error: gpu1: task 0: Terminated\n", died("gpu3", "4-5")),
        format!("2: {NO_GPU}\n{all_die}"),
        format!("2: [rank17]: {NO_GPU}\n{all_die}"),
        format!("{NO_GPU}\n{}{}", torchrun_entry("", "gpu1", 0, -15), torchrun_entry("", "GPU3", 2, 1)),
        format!(
            "[rank9]: {NO_GPU}\n{}{}",
            torchrun_entry("", "gpu1", 0, 1),
            torchrun_entry("", "gpu3.example.org", 9, 1)
        ),
        format!("{}[rank2]: {NO_GPU}\n", (0..).zip(everyone).map(nccl).collect::<String>()),
        format!("{NO_GPU}\nmpirun noticed that process rank 2 with PID 0 on node gpu3 exited on signal 6 (Aborted).\n"),
        format!("gpu3:7:9 [0] init.cc:90 NCCL WARN Cuda failure 'no CUDA-capable device is detected'\n{all_die}"),
    ] {
        let diagnosis = diagnose(&log, &one_broken());
        let node = diagnosis.weighed_host.clone().unwrap_or_default();
        assert_eq!((Node::short(&node), &diagnosis.failures[0].hosts), ("gpu3".to_owned(), &vec![node]), "{log}");
        assert_eq!(verdict(&diagnosis), Some((HIDDEN, Confidence::Confirmed)), "{log}");
        assert!(diagnosis.host_warnings.is_empty());
    }
}

#[test]
fn a_task_is_not_taken_for_a_rank_nor_a_local_rank_for_a_global_one() {
    let report = torchrun_entry("0: ", "gpu1", 1, 1) + &torchrun_entry("1: ", "gpu2", 8, 1);
    assert_eq!(diagnose(&format!("1: {NO_GPU}\n{report}"), &[]).failures[0].hosts, ["gpu2"]);
    assert_eq!(diagnose(&format!("[rank1]: {NO_GPU}\n{report}"), &[]).failures[0].hosts, ["gpu1"]);
    assert!(diagnose(&format!("[default1]:{NO_GPU}\n{report}"), &[]).failures[0].hosts.is_empty());
    let rerun = torchrun_entry("", "gpu4", 1, 1);
    assert!(diagnose(&format!("[rank1]: {NO_GPU}\n{report}{rerun}"), &[]).failures[0].hosts.is_empty());
}

#[test]
fn a_broken_node_that_did_not_fail_is_only_a_warning() {
    let diagnosis = diagnose(&format!("{NO_GPU}\n{}", died("gpu2", "1")), &one_broken());
    assert_eq!(diagnosis.weighed_host.as_deref(), Some("gpu2"));
    assert!(diagnosis.findings.iter().all(|it| it.confidence < Confidence::Confirmed));
    assert_eq!(diagnosis.host_warnings[0].cause, HIDDEN);
    assert_eq!(diagnosis.host_warnings[0].evidence[0].input.as_ref(), diagnosis.host_groups[1].hosts.first());
}

#[test]
fn no_facts_are_weighed_for_a_node_that_sent_none() {
    let log = format!("{NO_GPU}\n{}", died("gpu9", "8"));
    let diagnosis = diagnose(&log, &one_broken());
    assert_eq!((&diagnosis.weighed_host, &diagnosis.findings), (&None, &diagnose(&log, &[]).findings));
    assert!(diagnosis.notes[0].contains("The log points to gpu9"), "{:?}", diagnosis.notes);

    let bystanders = diagnose(&(log + &died("gpu1", "0")), &one_broken());
    assert_eq!((bystanders.weighed_host, bystanders.ruled_out.len()), (None, 0));
}

#[test]
fn where_the_log_does_not_say_the_best_fit_is_taken_and_called_that() {
    let in_a_pod = torchrun_entry("", "trainer-worker-2", 2, 1);
    for tail in [String::new(), died("gpu1", "0") + &died("gpu3", "2"), in_a_pod] {
        let diagnosis = diagnose(&format!("{NO_GPU}\n{tail}"), &one_broken());
        assert_eq!(verdict(&diagnosis), Some((HIDDEN, Confidence::Confirmed)), "{tail}");
        assert!(diagnosis.hosts_remarks()[0].starts_with("The log does not settle"));
    }
}

#[test]
fn each_failure_is_weighed_with_its_own_node() {
    let shapes = "RuntimeError: mat1 and mat2 shapes cannot be multiplied (2x3 and 4x5)";
    let traced = |task, error| {
        format!("{task}: Traceback (most recent call last):\n{task}:   File \"a.py\", line 1, in f\n{task}: {error}\n")
    };
    let log = [traced(0, shapes), traced(2, NO_GPU), died("gpu1", "0"), died("gpu3", "2")].concat();
    let diagnosis = diagnose(&log, &one_broken());
    let [first, .., last] = &diagnosis.findings[..] else { panic!("{:#?}", diagnosis.findings) };
    assert_eq!(first.cause, "code.shape-or-dtype");
    assert_eq!((last.cause.as_str(), last.confidence), (HIDDEN, Confidence::Confirmed));
    assert_eq!(diagnosis.weighed_host.as_deref(), Some("gpu1"));
}

#[test]
fn a_node_counts_once_with_its_latest_facts() {
    let earlier = |document| with(hiding(document), "/time", 1);
    let salted = |salt: &str, name| with(sound(name), "/node", json!(Node::hashed(salt.to_owned(), name)));
    for (log, twice) in [
        (String::new(), [sound("gpu1"), earlier(sound("gpu1"))]),
        (String::new(), [earlier(named("gpu1")), sound("gpu1")]),
        (String::new(), [earlier(with(named("gpu1"), "/node/hash", "1")), named("gpu1")]),
        (died("gpu1", "0"), [earlier(salted("a", "gpu1")), salted("b", "gpu1")]),
    ] {
        let diagnosis = diagnose(&log, &twice);
        assert_eq!((diagnosis.hosts.len(), diagnosis.findings.len(), diagnosis.host_warnings.len()), (1, 0, 0));
    }
    let distinct = [sound("10.0.0.1"), sound("10.0.0.2"), named("gpu.east"), named("gpu.west")];
    assert_eq!(diagnose("", &distinct).hosts.len(), 4);
}

#[test]
fn names_stay_text_and_leave_no_reply() {
    let hosts = [sound("a"), sound("b"), hiding(named("<img src=x> @all\u{1b}[2J"))];
    let mut diagnosis = diagnose("", &hosts);
    diagnosis.gate = crate::diagnosis::Gate(None);
    assert!(diagnosis.to_markdown().contains("- `<img` `src=x>` `@all` `[2J` has"), "{}", diagnosis.to_markdown());
    assert!(!diagnosis.to_text(false).contains('\u{1b}'));

    let reply = diagnose(&format!("{NO_GPU}\n{}", died("gpu3", "2")), &one_broken()).to_reply();
    assert!(reply.contains("seen on `HOST`") && !reply.contains("gpu3"), "{reply}");
    assert!(reply.contains("nodes in 2 groups") && reply.contains("- HOST has"), "{reply}");
}

#[cfg(feature = "share")]
#[test]
fn a_share_masks_the_names_and_keeps_the_tie() {
    use crate::share::{Answers, Draft, ExcerptReader, bug_report};

    let log = format!(
        "{NO_GPU}\n{}{}copied to /data/gpu3/x\n",
        died("gpu2", "1"),
        torchrun_entry("", "gpu2.example.org", 1, 1)
    );
    let hosts = [sound("gpu1"), sound("gpu2"), hiding(named("gpu3"))];
    let mut reader = ExcerptReader::new([].into());
    reader.feed(log.as_bytes());
    let (logs, original) = ([("gpu2.log", &reader.finish())], diagnose(&log, &hosts));
    let mut analyzer = Analyzer::new(&Knowledge::builtin());
    analyzer.add_log("gpu2.log", log.as_bytes());
    let parsed = hosts.each_ref().map(|host| HostFacts::parse(host.to_string().as_bytes()).unwrap());
    let draft = Draft::new(&analyzer, None, &logs, &parsed, &Answers::new(), &original);
    let public = format!("{draft:?}{}", bug_report(&original, &logs, |_| Vec::new()));
    let hash = hosts[0]["node"]["hash"].as_str().unwrap();
    assert!(["gpu2", "gpu3", "example.org", "salt of", hash].iter().all(|word| !public.contains(word)), "{public}");

    let documents: Vec<Value> = draft.hosts.iter().map(|json| serde_json::from_str(json).unwrap()).collect();
    let shared = diagnose(&draft.logs[0].text, &documents);
    assert_eq!((draft.is_faithful, shared.weighed_host.as_ref()), (true, Some(&shared.hosts[1])));
    assert_eq!(shared.failures[0].hosts, shared.hosts[1..2]);
}
