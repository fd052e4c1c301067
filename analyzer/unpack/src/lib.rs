//! Takes the logs out of archives and compressed files, which it knows by their first bytes. It opens no file itself.
//!
//! [`unpack`] streams each log to its caller, and [`unpack_in_memory`] gathers them. Both say what was [`LeftOut`]. Only
//! the gputriage programs use it: it is no part of the public interface, and changes without notice.

mod formats;
mod left_out;
mod walk;

use std::io::{self, Cursor, Read, Seek};

pub use left_out::{LeftOut, Trouble};
use walk::Walk;

/// An input as it was opened.
pub enum Source<'a> {
    /// A zip file in this form is not held in memory.
    File(&'a mut dyn Seekable),
    /// Such as a pipe.
    Stream(&'a mut dyn Read),
}

/// What a file on a disk is.
pub trait Seekable: Read + Seek {}

impl<T: Read + Seek> Seekable for T {}

/// How an input came to be read.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Chosen {
    /// Somebody named it, so it is handed on whatever it holds.
    ByName,
    /// It lies in a folder or an archive, and is passed over unless it is text.
    AsMember,
}

/// Takes a log's name and its bytes. A member's name follows its archive's, as in `logs.zip/rank0.txt`.
pub type Visit<'a> = &'a mut dyn FnMut(&str, &mut dyn Read);

/// Hands on each log in an input, which is the input itself if that is not packed. An error is the source's own.
pub fn unpack(name: &str, source: Source, chosen: Chosen, visit: Visit) -> io::Result<LeftOut> {
    Walk::new(name, gputriage_read::FREE_EXPANSION, gputriage_read::MOST_RATIO).run(source, chosen, visit)
}

/// Each log's name and bytes, and what was left out. Unpacking stops at `most_bytes`.
pub fn unpack_in_memory(
    name: &str,
    bytes: &[u8],
    chosen: Chosen,
    most_bytes: u64,
) -> (Vec<(String, Vec<u8>)>, LeftOut) {
    let mut logs = Vec::new();
    let mut keep = |name: &str, log: &mut dyn Read| {
        let mut bytes = Vec::new();
        // Damage ends a log early, and memory has no other errors.
        let _ = log.read_to_end(&mut bytes);
        logs.push((name.to_owned(), bytes));
    };
    let left_out = Walk::new(name, most_bytes, 0).run(Source::File(&mut Cursor::new(bytes)), chosen, &mut keep);
    (logs, left_out.unwrap_or_default())
}

/// Whether a file that starts so is a zip file.
pub fn is_zip(head: &[u8]) -> bool {
    formats::Format::of(head) == Some(formats::Format::Zip)
}
