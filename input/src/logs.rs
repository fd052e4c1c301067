//! Logs, streamed into an analyzer: from files, folders, archives and standard input, several at once.

use std::{
    fs::{self, File},
    io::{self, Read, Seek, SeekFrom},
    num::NonZero,
    path::{Path, PathBuf},
    sync::mpsc,
    thread,
};

use gputriage_analyzer::{
    Analyzer, Content,
    unpack::{Chosen, LeftOut, Source, Trouble, unpack},
};

use crate::{Unreadable, is_standard_stream, name, open};

/// Each thread holds a few megabytes.
const MOST_THREADS: usize = 4;

/// Is told of each further number of bytes that were read.
type Progress<'a> = &'a (dyn Fn(u64) + Sync);

/// The files behind the paths that somebody gave.
pub struct Logs {
    files: Vec<(PathBuf, Chosen)>,
    left_out: LeftOut,
}

/// What one file held.
#[derive(Default)]
struct Outcome {
    contents: Vec<Content>,
    left_out: LeftOut,
}

impl Logs {
    /// A folder stands for the files at any depth of it, but for those in hidden folders.
    pub fn find(paths: &[PathBuf]) -> Logs {
        let mut logs = Logs { files: Vec::new(), left_out: LeftOut::default() };
        for path in paths {
            if path.is_dir() && !is_standard_stream(path) {
                logs.add_folder(path);
            } else {
                logs.files.push((path.clone(), Chosen::ByName));
            }
        }
        logs
    }

    fn add_folder(&mut self, folder: &Path) {
        let is_hidden = |entry: &walkdir::DirEntry| {
            entry.depth() > 0 && entry.file_type().is_dir() && entry.file_name().as_encoded_bytes().starts_with(b".")
        };
        for entry in walkdir::WalkDir::new(folder).sort_by_file_name().into_iter().filter_entry(|it| !is_hidden(it)) {
            match entry {
                // Reading a pipe or a device could wait for ever.
                Ok(entry) => self.files.extend(entry.path().is_file().then(|| (entry.into_path(), Chosen::AsMember))),
                Err(error) => {
                    let name = name(error.path().unwrap_or(folder));
                    self.left_out.troubles.push((name, Trouble::Unreadable(io::Error::from(error).kind().to_string())));
                }
            }
        }
    }

    /// Their size on the disk.
    pub fn bytes(&self) -> u64 {
        self.files.iter().filter_map(|(path, _)| fs::metadata(path).ok()).map(|file| file.len()).sum()
    }

    /// Adds the logs in their order, whichever is read first, with notes on what was left out. Says what each held.
    pub fn read(self, analyzer: &mut Analyzer, progress: Progress) -> Result<Vec<Content>, Unreadable> {
        let Logs { files, mut left_out } = self;
        let outcomes = match &files[..] {
            [(path, chosen)] => vec![read_file(analyzer, path, *chosen, progress)?],
            _ => read_side_by_side(analyzer, &files, progress)?,
        };
        let mut contents = Vec::new();
        for outcome in outcomes {
            contents.extend(outcome.contents);
            left_out.append(outcome.left_out);
        }
        left_out.notes().into_iter().for_each(|note| analyzer.add_note(note));
        Ok(contents)
    }
}

fn read_side_by_side(
    analyzer: &mut Analyzer,
    files: &[(PathBuf, Chosen)],
    progress: Progress,
) -> Result<Vec<Outcome>, Unreadable> {
    let threads = thread::available_parallelism().map_or(1, NonZero::get).min(MOST_THREADS).min(files.len());
    let blank = &analyzer.sibling();
    thread::scope(|scope| {
        let start_thread = |first| {
            let (sender, receiver) = mpsc::sync_channel(1);
            scope.spawn(move || {
                files.iter().skip(first).step_by(threads).try_for_each(|(path, chosen)| {
                    let mut own = blank.sibling();
                    sender.send(read_file(&mut own, path, *chosen, progress).map(|outcome| (own, outcome))).ok()
                })
            });
            receiver
        };
        let receivers: Vec<_> = (0..threads).map(start_thread).collect();
        let results = receivers.iter().cycle().map_while(|receiver| receiver.recv().ok());
        results
            .map(|result| {
                let (own, outcome) = result?;
                analyzer.append(own);
                Ok(outcome)
            })
            .collect()
    })
}

/// One file of a folder that cannot be read must not cost the others.
fn read_file(analyzer: &mut Analyzer, path: &Path, chosen: Chosen, progress: Progress) -> Result<Outcome, Unreadable> {
    let (name, mut outcome) = (name(path), Outcome::default());
    let mut visit = |name: &str, bytes: &mut dyn Read| {
        let mut log = analyzer.start_log(name);
        // `unpack` reports the errors of what it hands on.
        let _ = log.feed_from(bytes);
        outcome.contents.push(log.finish());
    };
    let unpacked = if path.is_file() && !is_standard_stream(path) {
        File::open(path).and_then(|file| unpack(&name, Source::File(&mut Counted(file, progress)), chosen, &mut visit))
    } else {
        unpack(&name, Source::Stream(&mut open(path)?), chosen, &mut visit)
    };
    match unpacked {
        Ok(left_out) => outcome.left_out = left_out,
        Err(error) if chosen == Chosen::ByName => return Err(Unreadable::new(path, error)),
        Err(error) => outcome.left_out.troubles.push((name, Trouble::Unreadable(error.kind().to_string()))),
    }
    Ok(outcome)
}

struct Counted<'a>(File, Progress<'a>);

impl Read for Counted<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(buffer).inspect(|length| self.1(*length as u64))
    }
}

impl Seek for Counted<'_> {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.0.seek(to)
    }
}

/// Says why the logs that the analyzer has read are of no use, if none held text. One rank's empty log among many is no
/// reason to refuse.
pub fn require_text(analyzer: &Analyzer, paths: &[PathBuf], contents: &[Content]) -> Result<(), String> {
    if contents.contains(&Content::Text) {
        return Ok(());
    }
    let what = if let [only] = paths { format!("{} is", name(only)) } else { "the logs are".to_owned() };
    let empty = || format!("{what} empty; give the output of the failing program, with its stderr");
    Err(analyzer.diagnose().notes.into_iter().next().unwrap_or_else(empty))
}
