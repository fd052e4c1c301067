//! What agents saw.

use gputriage_document::{Document, Frame, Node, Pool, Process, Seen, Stall, Usage};

use super::{LOADER, MISMATCH, MISSING, STUCK, assert_blames};
use crate::{Analyzer, Confidence, Diagnosis, HostFacts, Knowledge};

// Each frame is `function file line`, and perhaps a method that the line calls. `@` stands for PyTorch's folder.
const REDUCE: &str =
    "all_reduce @distributed/distributed_c10d.py 9, wrapper @distributed/c10d_logger.py 8, main train.py 58";
const BARRIER: &str = "barrier @distributed/distributed_c10d.py 7, main train.py 70";
const JOIN: &str = "_create_c10d_store @distributed/rendezvous.py 2, init_process_group @distributed/distributed_c10d.py 3, main train.py 9";
const LOAD: &str = "Shards.load_batch data.py 41, main train.py 55";
const ITEM: &str = "main train.py 60 item";
const FETCH: &str =
    "select /usr/lib/python3.11/selectors.py 4, Iter._try_get_data @utils/data/dataloader.py 5, main train.py 55";

#[derive(Clone)]
struct Task(Process, Vec<&'static str>);

fn idle(stack: &'static str) -> Task {
    let nothing = Some(Usage { cpu_ms: 10, bytes: Some(0) });
    Task(
        Process { states: "SSSSSS".into(), used: nothing, main_used: nothing, sleeps: Some(0), ..Process::default() },
        vec![stack],
    )
}

fn busy(stack: &'static str) -> Task {
    idle(stack).with(|it| it.states = "RRRRRR".into())
}

fn spinning(stack: &'static str) -> Task {
    busy(stack).with(|it| it.has_cuda = true)
}

impl Task {
    fn with(mut self, change: impl FnOnce(&mut Process)) -> Task {
        change(&mut self.0);
        self
    }
}

fn frame(text: &str) -> Frame {
    let words: Vec<&str> = text.split(' ').collect();
    let file = words[1].replace('@', "/env/lib/python3.11/site-packages/torch/");
    Frame { function: words[0].into(), file, line: words[2].parse().ok(), calls: words.get(3).map(|it| it.to_string()) }
}

/// A task without a rank of its own gets the next one, from `first` on.
fn stall(first: u32, size: u32, tasks: &[Task]) -> Stall {
    let mut stall = Stall { watched_ms: 3000, silent_seconds: Some(6), world_size: Some(size), ..Stall::default() };
    let mut pool = Pool::default();
    for (rank, Task(process, stacks)) in (first..).zip(tasks.iter().cloned()) {
        let samples =
            stacks.iter().map(|it| pool.add(&mut stall, &it.split(", ").map(frame).collect::<Vec<_>>())).collect();
        let threads =
            if stacks.is_empty() { Seen::Unknown("it takes a right".into()) } else { Seen::Found(vec![samples]) };
        stall.processes.push(Process { pid: 100 + rank, rank: process.rank.or(Some(rank)), threads, ..process });
    }
    stall
}

fn host(name: &str, stall: Stall) -> HostFacts {
    let bare = match stall.processes.iter().any(|it| it.has_cuda) {
        true => include_str!("../../../../fixtures/hosts/healthy.json"),
        false => include_str!("../../../../fixtures/hosts/no-gpu.json"),
    };
    let bare = Document::parse(bare).unwrap();
    let node = Node { name: Some(name.into()), ..Node::hashed("salt".into(), name) };
    HostFacts::parse(&serde_json::to_vec(&Document { node, stall: Some(stall), ..bare }).unwrap()).unwrap()
}

fn weigh(hosts: &[HostFacts]) -> Diagnosis {
    Analyzer::new(&Knowledge::builtin()).diagnose_with(hosts)
}

fn job(tasks: &[Task]) -> Diagnosis {
    weigh(&[host("n1", stall(0, tasks.len() as u32, tasks))])
}

fn patient(tasks: &[Task]) -> Diagnosis {
    weigh(&[host("n1", Stall { watched_ms: 60_000, ..stall(0, tasks.len() as u32, tasks) })])
}

/// Four ranks, of which the third is the odd one.
fn among(usual: Task, odd: Task) -> Vec<Task> {
    vec![usual.clone(), usual.clone(), odd, usual]
}

#[test]
fn the_rank_that_the_others_wait_for_is_named_with_its_line() {
    let diagnosis = job(&among(idle(REDUCE), idle(LOAD)));
    assert_blames(&diagnosis, STUCK, &["2 data.py:41"]);
    let summary = "Ranks 0, 1 and 3 wait in all_reduce at train.py:58. Rank 2 is in load_batch at data.py:41.";
    assert_eq!(
        (diagnosis.findings[0].confidence, diagnosis.findings[0].evidence[0].says.as_str()),
        (Confidence::Likely, summary)
    );
    assert_eq!((diagnosis.findings.len(), diagnosis.host_warnings[0].cause.as_str()), (1, "device.none-present"));
    let groups: Vec<_> = diagnosis.rank_groups.iter().map(|it| (&it.ranks[..], it.odd, it.stack.len())).collect();
    assert_eq!(groups, [(&[0, 1, 3][..], false, 3), (&[2], true, 2)]);
}

#[test]
fn each_kind_of_hang_has_its_own_cause() {
    assert_blames(&job(&among(idle(REDUCE), idle(BARRIER))), MISMATCH, &["2 train.py:70"]);
    assert_blames(&job(&[idle(BARRIER), idle(REDUCE)]), MISMATCH, &["0 train.py:70"]);
    assert_blames(&job(&among(idle(JOIN), idle(LOAD))), MISSING, &["2 data.py:41"]);
    assert_blames(&job(&[idle(LOAD), idle(LOAD), idle(REDUCE)]), STUCK, &["0 data.py:41", "1 data.py:41"]);
    assert_blames(
        &job(&among(idle(REDUCE), idle(REDUCE).with(|it| it.states = "TTTTTT".into()))),
        STUCK,
        &["2 train.py:58"],
    );
    assert_blames(&job(&among(idle(REDUCE), idle(REDUCE))), "distributed.network", &[]);
    let gone = Stall { absent_ranks: vec![2], ..stall(0, 3, &[idle(REDUCE), idle(REDUCE)]) };
    assert_blames(&weigh(&[host("n1", gone)]), MISSING, &["2 -"]);
}

#[test]
fn a_loaders_worker_gives_the_line_and_its_parents_frames_do_not() {
    let worker = |stack| idle(stack).with(|it| (it.rank, it.parent) = (Some(0), 100));
    let locked = worker("__getitem__ data.py 12, _worker_loop @utils/data/_utils/worker.py 3, main train.py 54");
    let free = worker(
        "get /usr/lib/python3.11/multiprocessing/queues.py 1, _worker_loop @utils/data/_utils/worker.py 2, main train.py 54",
    );
    let of = |size, tasks: &[Task]| weigh(&[host("n1", stall(0, size, tasks))]);
    assert_blames(&of(2, &[idle(FETCH), idle(REDUCE), free.clone(), locked.clone()]), LOADER, &["0 data.py:12"]);
    assert_blames(&of(1, &[idle(FETCH), locked.clone()]), LOADER, &["0 data.py:12"]);
    assert_blames(&of(2, &[idle(FETCH), idle(REDUCE), free]), LOADER, &["0 train.py:55"]);
    let reading = locked.with(|it| it.main_used = Some(Usage { cpu_ms: 0, bytes: Some(9000) }));
    assert_blames(&of(2, &[idle(FETCH), idle(REDUCE), reading]), "", &[]);
}

#[test]
fn under_nccl_the_ranks_that_wait_look_busy() {
    assert_blames(&job(&among(spinning(ITEM), idle(LOAD))), STUCK, &["2 data.py:41"]);
    assert_blames(&job(&[idle(LOAD), spinning("main train.py 61")]), STUCK, &["0 data.py:41"]);
    assert_blames(&patient(&among(spinning(ITEM), spinning(BARRIER))), MISMATCH, &["2 train.py:70"]);
    let together = patient(&among(spinning(ITEM), spinning(ITEM)));
    let causes: Vec<&str> = together.findings.iter().map(|it| it.cause.as_str()).collect();
    assert!(causes.contains(&"distributed.network") && causes.contains(&"device.hardware-fault"), "{causes:?}");
    assert_eq!((together.suspects.len(), together.rivals().count()), (0, 1));
}

#[test]
fn slow_is_not_hung() {
    let stepping = spinning(ITEM).with(|it| it.sleeps = Some(40));
    let compiler = busy("main cc.py 1").with(|it| (it.rank, it.parent) = (Some(2), 102));
    let healthy = [
        ("computes", job(&among(idle(REDUCE), busy(LOAD)))),
        ("evaluates alone", job(&among(spinning(ITEM), spinning(LOAD)))),
        (
            "writes",
            job(&among(
                idle(BARRIER),
                idle(LOAD).with(|it| it.main_used = Some(Usage { cpu_ms: 0, bytes: Some(20_000) })),
            )),
        ),
        ("flushes", job(&among(idle(BARRIER), idle(LOAD).with(|it| it.states = "DDDDDD".into())))),
        ("moves", job(&among(idle(REDUCE), Task(idle(LOAD).0, vec![LOAD, "main train.py 56"])))),
        (
            "exchanges data",
            job(&among(idle(REDUCE).with(|it| it.writers = vec!["pt_gloo_runloop".into()]), idle(LOAD))),
        ),
        ("is the first to finish", job(&among(busy(LOAD), idle(REDUCE)))),
        ("is slow in backward", job(&among(idle(REDUCE), busy("backward @_tensor.py 5, main train.py 57")))),
        ("has long steps", job(&among(spinning(ITEM), spinning(ITEM)))),
        ("makes steps", patient(&among(stepping.clone(), stepping))),
        ("sleeps with all the others", job(&among(idle(LOAD), idle(LOAD)))),
        ("is alone", job(&[idle(LOAD)])),
        ("serves", job(&among(idle(REDUCE), idle("run /env/site-packages/uvicorn/main.py 5, main serve.py 3")))),
        ("compiles", weigh(&[host("n1", stall(0, 3, &[idle(REDUCE), idle(REDUCE), idle(LOAD), compiler]))])),
        ("waits for another node", weigh(&[host("n2", stall(2, 4, &[idle(BARRIER), idle(REDUCE)]))])),
        ("went on", weigh(&[host("n1", Stall { is_over: true, ..stall(0, 2, &[idle(REDUCE), idle(LOAD)]) })])),
    ];
    for (name, diagnosis) in healthy {
        assert!(diagnosis.findings.is_empty() && diagnosis.suspects.is_empty(), "{name}: {}", diagnosis.to_text(false));
    }
}

#[test]
fn the_stacks_of_many_agents_meet_and_a_ranks_latest_count() {
    let at = |time, first, task| Stall { time, ..stall(first, 3, &[task]) };
    let mut hosts = vec![
        host("n2", at(20, 2, idle(LOAD))),
        host("n1", at(20, 0, idle(REDUCE))),
        host("n1", at(21, 1, idle(REDUCE))),
        host("n2", at(10, 2, busy(LOAD))),
    ];
    assert_blames(&weigh(&hosts), STUCK, &["2 data.py:41"]);
    assert_eq!(weigh(&hosts).suspects[0].node.as_deref(), Some("n2"));
    hosts.push(host("n2", Stall { is_over: true, ..at(20, 2, idle(LOAD)) }));
    assert_blames(&weigh(&hosts), "", &[]);
}

#[test]
fn without_stacks_it_says_why_and_goes_by_the_kernels_view() {
    let asleep = |name: &str| Task(idle("").with(|it| it.sleeps_in = Some(name.into())).0, Vec::new());
    let diagnosis = job(&among(asleep("futex_wait"), asleep("pipe_read")));
    assert_blames(&diagnosis, STUCK, &["2 -"]);
    assert_eq!(diagnosis.findings[0].confidence, Confidence::Possible);
    assert!(diagnosis.notes.iter().any(|note| note.contains("it takes a right")));
    assert_blames(&job(&among(Task(busy("").0, Vec::new()), asleep("futex_wait"))), "", &[]);
}

#[test]
fn an_error_that_stopped_the_rank_leads_and_a_timeout_does_not() {
    let hosts = [host("n1", stall(0, 2, &[idle(REDUCE), idle(LOAD)]))];
    let causes = |log: &str| {
        let mut analyzer = Analyzer::new(&Knowledge::builtin());
        analyzer.add_log("log", log.as_bytes());
        analyzer.diagnose_with(&hosts).findings.into_iter().map(|it| it.cause).collect::<Vec<_>>()
    };
    let after_error = causes("[rank1]: OSError: [Errno 28] No space left on device");
    assert_eq!((after_error[0].as_str(), after_error[after_error.len() - 1].as_str()), ("system.disk-full", STUCK));
    assert_eq!(causes("[rank0]: RuntimeError: Timed out waiting 1800000ms for recv operation to complete"), [STUCK]);
}

#[test]
fn what_is_posted_has_no_private_path_or_node() {
    let odd = idle("load /home/wilhelmina/project/data.py 41");
    let hosts = [host("cn-0417", stall(0, 2, &[idle(REDUCE)])), host("cn-0982", stall(1, 2, &[odd]))];
    let diagnosis = weigh(&hosts);
    for text in [diagnosis.to_markdown(), diagnosis.to_brief(), serde_json::to_string(&diagnosis.redacted()).unwrap()] {
        assert!(text.contains("data.py:41") && !text.contains("wilhelmina") && !text.contains("0982"), "{text}");
    }
}

#[test]
fn indexes_and_figures_that_make_no_sense_do_no_harm() {
    let mut broken = stall(0, u32::MAX, &[idle(REDUCE), idle(LOAD).with(|it| it.rank = Some(u32::MAX))]);
    (broken.watched_ms, broken.absent_ranks, broken.stacks[1]) = (u64::MAX, vec![0], vec![999]);
    broken.processes[0].threads = Seen::Found(vec![vec![77], vec![]]);
    assert_eq!(weigh(&[host("n1", broken)]).rank_groups[0].ranks, [0, u32::MAX]);
}
