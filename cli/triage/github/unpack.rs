//! Takes the logs out of an attachment. The size limit holds for what an archive expands to, as well.

use gputriage_analyzer::unpack::{Chosen, Trouble, unpack_in_memory};

use crate::triage::inert;

/// GitHub takes no larger attachment.
pub const MOST_BYTES: u64 = 25 * 1024 * 1024;
pub const TOO_LARGE: &str = "it is larger than 25 MiB";
const MOST_MEMBERS: usize = 1024;
const TEXT_ENDINGS: [&str; 6] = [".log", ".txt", ".out", ".err", ".json", ".ipynb"];
const PACKED_ENDINGS: [&str; 7] = [".zip", ".gz", ".tgz", ".tar", ".xz", ".zst", ".bz2"];

/// Each log's name and content, and notes on the rest.
pub struct Attachment {
    pub logs: Vec<(String, Vec<u8>)>,
    pub notes: Vec<String>,
}

/// Whether a file of this name is worth fetching.
pub fn is_log(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    TEXT_ENDINGS.iter().chain(&PACKED_ENDINGS).any(|ending| name.ends_with(ending))
}

/// An error says why nothing of it was read.
pub fn attachment(name: &str, bytes: &[u8]) -> Result<Attachment, String> {
    let (mut logs, left_out) = unpack_in_memory(name, bytes, Chosen::ByName, MOST_BYTES);
    match left_out.troubles.last() {
        Some((_, Trouble::TooLarge)) => return Err("it expands to more than 25 MiB".to_owned()),
        Some((_, Trouble::Nested)) if logs.is_empty() => return Err("it is an archive inside an archive".to_owned()),
        Some(_) if logs.is_empty() => return Err("it is a damaged or encrypted archive".to_owned()),
        _ => {}
    }
    let (mut notes, all) = (left_out.notes(), logs.len());
    // Reporters also pack the source of a program that shows the failure.
    logs.retain(|(member, _)| member == name || is_log(member));
    logs.truncate(MOST_MEMBERS);
    notes.extend(
        (logs.len() < all).then(|| format!("Of the {all} text files in {name}, {} were read as logs.", logs.len())),
    );
    Ok(Attachment {
        logs: logs.into_iter().map(|(name, bytes)| (inert::line(&name), bytes)).collect(),
        notes: notes.iter().map(|note| inert::line(note)).collect(),
    })
}
