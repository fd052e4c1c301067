//! The latest messages of the NVIDIA driver and of the out-of-memory killer, where the kernel's log is readable.

use std::{
    fs::File,
    io::{BufRead, BufReader, ErrorKind},
    os::unix::fs::OpenOptionsExt,
};

use gputriage_document::{KernelMessage, Seen};

const MOST_MESSAGES: usize = 20;
/// A kernel that logs without pause must not keep the agent reading.
const MOST_RECORDS: usize = 500_000;

pub fn probe() -> Seen<Vec<KernelMessage>> {
    let mut log = match File::options().read(true).custom_flags(libc::O_NONBLOCK).open("/dev/kmsg") {
        // Each read gives one record, and fails unless all of it fits.
        Ok(file) => BufReader::with_capacity(16 * 1024, file),
        Err(error) => return Seen::Unknown(format!("/dev/kmsg: {error}")),
    };
    let Some(uptime) = seconds_awake() else { return Seen::Unknown("the uptime is not known".to_owned()) };

    let mut messages: Vec<KernelMessage> = Vec::new();
    let mut record = Vec::new();
    for _ in 0..MOST_RECORDS {
        record.clear();
        match log.read_until(b'\n', &mut record) {
            // The ring buffer has overwritten some records, and goes on with the next.
            Err(error) if error.kind() == ErrorKind::BrokenPipe => {}
            Ok(0) | Err(_) => break,
            Ok(_) => messages.extend(parse(&String::from_utf8_lossy(&record), uptime)),
        }
    }
    // A fault is followed by a flood of other messages, so the latest of each kind is what is kept.
    messages.reverse();
    let mut kinds = std::collections::BTreeSet::new();
    messages.retain(|message| kinds.insert(kind(&message.text)));
    messages.sort_by_key(|message| !message.text.contains("Xid") && !message.text.contains("Killed process"));
    messages.truncate(MOST_MESSAGES);
    messages.sort_by_key(|message| std::cmp::Reverse(message.age_seconds));
    Seen::Found(messages)
}

/// The clock of the log's stamps. Unlike `/proc/uptime`, it stands still while the machine sleeps.
fn seconds_awake() -> Option<u64> {
    let mut now = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: the pointer is to a live `timespec`.
    (unsafe { libc::clock_gettime(libc::CLOCK_MONOTONIC, &raw mut now) } == 0).then_some(())?;
    now.tv_sec.try_into().ok()
}

/// A record is `priority,sequence,microseconds,flags;text`.
fn parse(record: &str, uptime: u64) -> Option<KernelMessage> {
    let (header, text) = record.trim_end().split_once(';')?;
    let is_nonfatal = text.contains("Nonfatal");
    let text = if text.contains("Killed process") {
        // The rest names somebody's program and user.
        text.split(" (").next()?
    } else {
        let wanted = ["NVRM:", "nvidia-nvswitch", "nvidia: module", "unsigned module"];
        let loading = text.contains("NVRM: loading") || text.contains("Serial Number");
        text.split(", pid=").next().filter(|_| !loading && wanted.iter().any(|word| text.contains(word)))?
    };
    let seconds = header.split(',').nth(2)?.parse::<u64>().ok()? / 1_000_000;
    let mut text: String = text.chars().take(200).collect();
    // That word can stand behind the program's name.
    if is_nonfatal && !text.contains("Nonfatal") {
        text += ", Nonfatal";
    }
    Some(KernelMessage { age_seconds: uptime.saturating_sub(seconds), text })
}

/// An Xid is its device, number and severity; other messages are alike if only their figures differ.
fn kind(text: &str) -> String {
    if text.contains("Xid") {
        text.split(',').take(1).chain(text.matches("Nonfatal")).collect()
    } else {
        text.replace(|c: char| c.is_ascii_digit(), "")
    }
}
