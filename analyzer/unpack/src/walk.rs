//! Goes down through the layers of one input, all of which share its limit on expansion.

use std::{
    cell::{Cell, RefCell},
    io::{self, BufReader, Cursor, Read, Seek, SeekFrom},
};

use crate::{
    Chosen, LeftOut, Seekable, Source, Trouble, Visit,
    formats::{Format, MARK_BYTES},
};

/// An archive may hold archives, as a CI job's artifact does, but not without end.
const MOST_ARCHIVES: usize = 3;
const MOST_MEMBERS: usize = 100_000;
/// A zip file lists its members at its end, so one from a pipe or another archive is held in memory, up to this size.
const MOST_HELD_BYTES: u64 = 512 << 20;
const BUFFER_BYTES: usize = 64 * 1024;

pub struct Walk<'a> {
    name: &'a str,
    /// How many more bytes may come out of decompression; `None` once that limit or another is reached.
    room: Cell<Option<u64>>,
    /// The room that each byte of the input adds.
    ratio: u64,
    members: Cell<usize>,
    left_out: RefCell<LeftOut>,
    /// The source's own.
    error: RefCell<Option<io::Error>>,
}

/// Where some bytes stand among the layers.
#[derive(Clone, Copy)]
struct Place<'a> {
    name: &'a str,
    chosen: Chosen,
    archives: usize,
    is_decompressed: bool,
}

impl<'a> Walk<'a> {
    pub fn new(name: &'a str, room: u64, ratio: u64) -> Walk<'a> {
        let (members, left_out, error) = Default::default();
        Walk { name, room: Cell::new(Some(room)), ratio, members, left_out, error }
    }

    pub fn run(self, source: Source, chosen: Chosen, visit: Visit) -> io::Result<LeftOut> {
        let place = Place { name: self.name, chosen, archives: 0, is_decompressed: false };
        match source {
            Source::Stream(stream) => self.open(place, &mut Input(&self, stream), visit),
            Source::File(file) => {
                let is_zip = place.format(&head(file, MARK_BYTES)) == Some(Format::Zip);
                file.rewind()?;
                let mut input = Input(&self, file);
                if is_zip { self.zip(place, &mut input, visit) } else { self.open(place, &mut input, visit) }
            }
        }
        self.error.into_inner().map_or(Ok(self.left_out.into_inner()), Err)
    }

    fn open(&self, place: Place, bytes: &mut dyn Read, visit: Visit) {
        let head = head(bytes, gputriage_read::HEAD_BYTES);
        let mut whole = head.as_slice().chain(bytes);
        match place.format(&head) {
            None if place.chosen == Chosen::AsMember
                && !(gputriage_read::is_surely_text(&head) || gputriage_read::is_recording(&head)) =>
            {
                self.left_out.borrow_mut().not_text.push(place.name.to_owned());
            }
            None => visit(place.name, &mut whole),
            Some(Format::Zip | Format::Tar) if place.archives == MOST_ARCHIVES => {
                self.note(place.name, Trouble::Nested)
            }
            Some(Format::Zip) => {
                let held = self::head(&mut whole, MOST_HELD_BYTES as usize + 1);
                if held.len() as u64 > MOST_HELD_BYTES {
                    return self.note(place.name, Trouble::Nested);
                }
                self.zip(place, &mut Cursor::new(held), visit);
            }
            #[cfg(feature = "all-formats")]
            Some(Format::Tar) => self.tar(place, &mut whole, visit),
            Some(format) => match format.decompress(BufReader::with_capacity(BUFFER_BYTES, whole)) {
                None => self.note(place.name, Trouble::Unsupported),
                Some(_) if place.is_decompressed => self.note(place.name, Trouble::Nested),
                Some(plain) => {
                    let mut plain = Expanded { walk: self, name: place.name, format, plain: Some(plain) };
                    self.open(Place { is_decompressed: true, ..place }, &mut plain, visit);
                }
            },
        }
    }

    fn zip(&self, place: Place, file: &mut dyn Seekable, visit: Visit) {
        let damaged = Trouble::Damaged(Format::Zip.name());
        let Ok(mut archive) = zip::ZipArchive::new(file) else { return self.note(place.name, damaged) };
        for index in (0..archive.len()).take_while(|_| self.takes_a_member()) {
            let path = archive.name_for_index(index).unwrap_or_default();
            let Some(name) = place.name_of(path) else { continue };
            match archive.by_index(index) {
                Ok(member) if member.is_file() => {
                    let plain = Some(Box::new(member) as Box<dyn Read>);
                    let mut plain = Expanded { walk: self, name: place.name, format: Format::Zip, plain };
                    self.open(place.member(&name), &mut plain, visit);
                }
                Ok(_) => {}
                Err(zip::result::ZipError::UnsupportedArchive(_)) => self.note(&name, Trouble::Unsupported),
                Err(_) => self.note(place.name, damaged.clone()),
            }
        }
    }

    #[cfg(feature = "all-formats")]
    fn tar(&self, place: Place, bytes: &mut dyn Read, visit: Visit) {
        let mut archive = tar::Archive::new(bytes);
        for entry in archive.entries().into_iter().flatten().take_while(|_| self.takes_a_member()) {
            let Ok(entry) = entry else { return self.note(place.name, Trouble::Damaged(Format::Tar.name())) };
            let Some(name) = place.name_of(&String::from_utf8_lossy(&entry.path_bytes())) else { continue };
            let kind = entry.header().entry_type();
            let mut plain: Box<dyn Read> = Box::new(entry);
            if kind.is_gnu_sparse() {
                plain = Box::new(Expanded { walk: self, name: place.name, format: Format::Tar, plain: Some(plain) });
            }
            if kind.is_file() || kind.is_gnu_sparse() {
                self.open(place.member(&name), &mut plain, visit);
            }
        }
    }

    fn takes_a_member(&self) -> bool {
        if self.members.replace(self.members.get() + 1) == MOST_MEMBERS {
            self.stop();
        }
        self.room.get().is_some()
    }

    fn stop(&self) {
        self.note(self.name, Trouble::TooLarge);
        self.room.set(None);
    }

    /// Once one layer ends early, those inside it look damaged too.
    fn note(&self, name: &str, trouble: Trouble) {
        let troubles = &mut self.left_out.borrow_mut().troubles;
        let is_told = trouble != Trouble::TooLarge && troubles.last().is_some_and(|(last, _)| last == name);
        if self.room.get().is_some() && !is_told {
            troubles.push((name.to_owned(), trouble));
        }
    }
}

impl Place<'_> {
    fn format(&self, head: &[u8]) -> Option<Format> {
        // Checkpoints, wheels and documents are zip files too.
        let is_wanted = self.chosen == Chosen::ByName || self.name.to_ascii_lowercase().contains(".zip");
        Format::of(head).filter(|format| *format != Format::Zip || is_wanted)
    }

    /// `None` for what macOS adds beside each file.
    fn name_of(&self, path: &str) -> Option<String> {
        let path = path.trim_start_matches("./").trim_start_matches('/');
        (!path.split('/').any(|part| part == "__MACOSX" || part.starts_with("._")))
            .then(|| format!("{}/{path}", self.name))
    }

    fn member<'n>(&self, name: &'n str) -> Place<'n> {
        Place { name, chosen: Chosen::AsMember, archives: self.archives + 1, is_decompressed: false }
    }
}

/// An error ends it early, and is met again or has been noted.
fn head(bytes: &mut dyn Read, length: usize) -> Vec<u8> {
    let mut head = Vec::new();
    let _ = bytes.take(length as u64).read_to_end(&mut head);
    head
}

/// The source. Its bytes earn room, and its error is kept, since no format's reader should take that for damage.
struct Input<'a, R>(&'a Walk<'a>, R);

impl<R: Read> Read for Input<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let Input(walk, source) = self;
        let length = match source.read(buffer) {
            Err(error) if error.kind() != io::ErrorKind::Interrupted => {
                walk.error.replace(Some(error));
                0
            }
            other => other?,
        };
        walk.room.set(walk.room.get().map(|room| room.saturating_add(length as u64 * walk.ratio)));
        Ok(length)
    }
}

impl<R: Seek> Seek for Input<'_, R> {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.1.seek(to)
    }
}

/// What comes out of decompression. It ends, with a note, at damage and at the limit.
struct Expanded<'a, 'r> {
    walk: &'a Walk<'a>,
    name: &'a str,
    format: Format,
    plain: Option<Box<dyn Read + 'r>>,
}

impl Read for Expanded<'_, '_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let Some(plain) = self.plain.as_mut().filter(|_| self.walk.room.get().is_some()) else { return Ok(0) };
        let length = match plain.read(buffer) {
            Err(error) if error.kind() != io::ErrorKind::Interrupted => {
                self.walk.note(self.name, Trouble::Damaged(self.format.name()));
                self.plain = None;
                0
            }
            other => other?,
        };
        match self.walk.room.get().and_then(|room| room.checked_sub(length as u64)) {
            None => self.walk.stop(),
            left => self.walk.room.set(left),
        }
        Ok(length)
    }
}
