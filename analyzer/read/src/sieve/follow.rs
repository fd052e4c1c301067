//! Finds the next lines of a process that has printed an error. They show whether it went on, and among many ranks they
//! can be far away.

use memchr::memmem::Finder;

use super::{View, wanted::Wanted};
use crate::{prefix, strip_controls};

const LINES: usize = 32;
const MOST_PROCESSES: usize = 32;
/// Every prefix is within so many bytes of its line's start.
const PREFIX_BYTES: usize = 256;

#[derive(Default)]
pub struct Followed(Vec<Process>);

struct Process {
    tag: String,
    finder: Finder<'static>,
    /// The offset from which its lines count.
    from: u64,
    lines_left: usize,
}

impl Followed {
    /// Follows whoever printed this line, which ends at the offset `end`.
    pub fn start(&mut self, line: &[u8], end: u64) {
        let Some(tag) = tag(line) else { return };
        self.0.retain(|it| it.tag != tag);
        if self.0.len() == MOST_PROCESSES {
            self.0.remove(0);
        }
        // A task's `5:` is in many a time too.
        let space = if tag.starts_with(|c: char| c.is_ascii_digit()) { " " } else { "" };
        let finder = Finder::new(&[&tag, space].concat()).into_owned();
        self.0.push(Process { tag, finder, from: end, lines_left: LINES });
    }

    pub fn find(&mut self, stretch: View, wanted: &mut Wanted) {
        self.0.retain_mut(|process| {
            let (bytes, mut from) = (stretch.bytes, stretch.index(process.from));
            while let Some(at) = process.finder.find(&bytes[from..]).filter(|_| process.lines_left > 0) {
                let start = memchr::memrchr2(b'\n', b'\r', &bytes[..from + at]).map_or(0, |it| it + 1);
                from = memchr::memchr2(b'\n', b'\r', &bytes[from + at..]).map_or(bytes.len(), |it| from + at + it + 1);
                if tag(&bytes[start..from]).as_ref() == Some(&process.tag) {
                    wanted.add(&stretch.offsets(start..from), (0, 0));
                    process.lines_left -= 1;
                }
            }
            process.lines_left > 0
        });
    }
}

fn tag(line: &[u8]) -> Option<String> {
    let start = strip_controls(String::from_utf8_lossy(&line[..line.len().min(PREFIX_BYTES)]).trim_end().to_owned());
    prefix::tag(&start).map(str::to_owned)
}
