//! What the kernel logged lately about the GPUs and about memory.

use gputriage_knowledge::{pattern, pattern::group};

use super::Host;

/// An older kernel message is not taken to be about this failure.
const RECENT_SECONDS: u64 = 24 * 3600;

pub fn read(host: &mut Host) {
    let Some(log) = host.document.kernel.log.items() else { return };
    let recent = || log.iter().filter(|message| message.age_seconds <= RECENT_SECONDS);
    let xid = |text: &str| {
        let captures = pattern!(r"\bXid \([^)]*\): (?<number>\d+)").captures(text.as_bytes())?;
        group(&captures, "number")?.parse::<i64>().ok()
    };
    host.add(
        "gpu.hardware_xid",
        recent()
            .filter(|it| !it.text.contains("Nonfatal"))
            .filter_map(|it| xid(&it.text))
            .rfind(|number| host.model.tables.hardware_xids.contains(number)),
    );
    let kill = recent().filter(|it| it.text.contains("Killed process")).map(|it| it.age_seconds as usize).min();
    host.add("host.oom_kill", Some(kill.is_some()));
    host.add("host.oom_kill_age", kill);

    // The driver says once, at boot, why it does not take a GPU.
    let refusal = pattern!(r"RmInitAdapter failed|probe routine|already bound to|not supported by|unsigned module");
    let message = log.iter().rfind(|message| refusal.is_match(message.text.as_bytes()));
    host.add("driver.refusal", message.map(|message| message.text.as_str()));
}
