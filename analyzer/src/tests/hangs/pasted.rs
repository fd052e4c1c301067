//! Dumps of py-spy and faulthandler.

use super::{LOADER, MISMATCH, STUCK, assert_blames};
use crate::{Analyzer, Knowledge, tests::diagnose};

const REDUCE: [&str; 2] = ["all_reduce (torch/distributed/distributed_c10d.py:2806)", "<module> (train.py:58)"];
const BARRIER: [&str; 2] = ["barrier (torch/distributed/distributed_c10d.py:4551)", "<module> (train.py:70)"];
const LOAD: [&str; 3] = ["readinto (socket.py:706)", "load_batch (data.py:41)", "<module> (train.py:55)"];

fn py_spy(pid: u32, state: &str, frames: &[&str]) -> String {
    let frames = frames.join("\n    ");
    format!(
        "Process {pid}: /env/bin/python -u train.py\nPython v3.11.9 (/usr/bin/python3.11)\n\n\
         Thread {pid} ({state}): \"MainThread\"\n    {frames}\n\
         Thread 9{pid} (idle): \"Thread-1\"\n    wait (threading.py:331)\n    _bootstrap (threading.py:1002)\n"
    )
}

fn faulthandler(prefix: &str, thread: u32, frames: &[&str]) -> String {
    let frame = |text: &&str| {
        let (function, place) = text.trim_end_matches(')').split_once(" (").unwrap();
        let (file, line) = place.split_once(':').unwrap();
        format!("{prefix}  File \"{file}\", line {line} in {function}\n")
    };
    let frames: String = frames.iter().map(frame).collect();
    format!("{prefix}Timeout (0:05:00)!\n{prefix}Thread 0x00007f{thread:010x} (most recent call first):\n{frames}")
}

/// Rank 2 is the odd one.
fn each_rank(size: u32, odd: &[&str], dump: impl Fn(u32, &[&str]) -> String) -> String {
    (0..size).map(|rank| dump(rank, if rank == 2 { odd } else { &REDUCE })).collect()
}

#[test]
fn a_rank_is_known_by_a_heading_a_prefix_or_the_order_of_the_processes() {
    let launcher = py_spy(
        40,
        "idle",
        &["_invoke_run (torch/distributed/elastic/agent/server/api.py:881)", "<module> (torchrun:8)"],
    );
    let pastes = [
        each_rank(4, &LOAD, |rank, frames| format!("=== rank {rank} ===\n{}", py_spy(90 - rank, "idle", frames))),
        launcher + &each_rank(4, &LOAD, |rank, frames| py_spy(50 + rank, "idle", frames)),
        each_rank(4, &LOAD, |rank, frames| faulthandler(&format!("[rank{rank}]: "), rank, frames)),
        each_rank(4, &LOAD, |rank, frames| faulthandler(&format!("{rank}: "), rank, frames))
            .repeat(2)
            .replace('\n', "\r\n"),
    ];
    pastes.iter().for_each(|paste| assert_blames(&diagnose(paste), STUCK, &["2 data.py:41"]));
}

#[test]
fn a_file_for_each_rank_gives_its_number() {
    let mut analyzer = Analyzer::new(&Knowledge::builtin());
    for (rank, frames) in [(1, BARRIER), (2, REDUCE), (0, REDUCE)] {
        let mut own = analyzer.sibling();
        own.add_log(&format!("dumps/rank{rank}.txt"), faulthandler("", 7, &frames).as_bytes());
        analyzer.append(own);
    }
    assert_blames(&analyzer.diagnose(), MISMATCH, &["1 train.py:70"]);
}

#[test]
fn dumps_that_name_no_rank_give_the_line_and_no_number() {
    let diagnosis = diagnose(each_rank(4, &LOAD, |rank, frames| faulthandler("", rank, frames)));
    assert_blames(&diagnosis, STUCK, &[]);
    assert!(diagnosis.findings[0].fixes[0].text.contains("data.py:41"));
}

#[test]
fn a_worker_is_no_rank() {
    let waiting = ["_try_get_data (torch/utils/data/dataloader.py:1251)", "<module> (train.py:55)"];
    let worker =
        py_spy(51, "idle", &["__getitem__ (data.py:12)", "_worker_loop (torch/utils/data/_utils/worker.py:349)"]);
    let paste = worker + &each_rank(4, &waiting, |rank, frames| py_spy(50 + 2 * rank, "idle", frames));
    assert_blames(&diagnose(paste), LOADER, &["2 data.py:12"]);
}

#[test]
fn a_rank_that_runs_saves_moves_or_crashes_is_no_suspect() {
    let saving = ["_save (torch/serialization.py:1214)", "<module> (train.py:80)"];
    let still = |odd: &[&str]| each_rank(4, odd, |rank, frames| py_spy(50 + rank, "idle", frames));
    let pastes = [
        each_rank(4, &LOAD, |rank, frames| py_spy(50 + rank, if rank == 2 { "active+gil" } else { "idle" }, frames)),
        still(&saving),
        still(&LOAD) + &still(&["<module> (train.py:56)"]),
        py_spy(50, "idle", &REDUCE),
        // The start of the paste is lost.
        py_spy(49, "idle", &LOAD).split_once(":55)").unwrap().1.to_owned() + &py_spy(50, "idle", &REDUCE),
    ];
    pastes.iter().for_each(|paste| assert_blames(&diagnose(paste), "", &[]));
    let crash = each_rank(4, &LOAD, |rank, frames| faulthandler(&format!("{rank}: "), rank, frames));
    assert_eq!(diagnose(crash.replace("Timeout (0:05:00)!", "Fatal Python error: Aborted")).rank_groups, []);
}

#[test]
fn a_paste_of_several_megabytes_loses_no_rank() {
    let outer = ["_call_impl (torch/nn/modules/module.py:1750)"; 90];
    let dump = |rank: u32, frames: &[&str]| py_spy(5000 + rank, "idle", &[frames, &outer].concat());
    let paste: String = (0..1000).map(|rank| dump(rank, if rank == 700 { &LOAD } else { &REDUCE })).collect();
    let diagnosis = diagnose(paste);
    assert_blames(&diagnosis, STUCK, &["700 data.py:41"]);
    assert_eq!(diagnosis.rank_groups[0].summary, "Ranks 0-699 and 701-999 wait in all_reduce at train.py:58.");
}
