//! Puts ranks, and what they used, into words.

use gputriage_model::{Value, listed};

const MOST_RUNS: usize = 8;
const SHORTEST_RUN: usize = 4;

/// "Rank 2", "Ranks 0, 1 and 3", or "Ranks 0-5 and 7".
pub fn ranks(ranks: &[u32]) -> String {
    let mut ranks = ranks.to_vec();
    ranks.sort_unstable();
    let run = |run: &[u32]| match run {
        [first, .., last] if run.len() >= SHORTEST_RUN => vec![format!("{first}-{last}")],
        _ => run.iter().map(u32::to_string).collect(),
    };
    let parts: Vec<String> = ranks.chunk_by(|a, b| b - a == 1).flat_map(run).collect();
    match ranks.len() {
        1 => format!("Rank {}", ranks[0]),
        count if parts.len() > MOST_RUNS => format!("{count} ranks ({} and more)", parts[..MOST_RUNS / 2].join(", ")),
        _ => format!("Ranks {}", listed(&parts, MOST_RUNS)),
    }
}

/// The form of a verb for this many.
pub fn verb(count: usize, one: &'static str, many: &'static str) -> &'static str {
    if count == 1 { one } else { many }
}

/// "In 2.5 s, rank 2 used 0 ms of CPU, and read and wrote 0 bytes."
pub fn usage(who: &str, watched_ms: u64, cpu_ms: u64, bytes: Option<u64>) -> String {
    let size = |bytes: u64| if bytes < 1 << 20 { format!("{bytes} bytes") } else { Value::Size(bytes).to_string() };
    let moved = bytes.map(|bytes| format!(", and read and wrote {}", size(bytes))).unwrap_or_default();
    format!("In {} s, {} used {cpu_ms} ms of CPU{moved}.", (watched_ms / 100) as f64 / 10.0, who.to_lowercase())
}
