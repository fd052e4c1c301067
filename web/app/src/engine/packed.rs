//! The logs inside a zip file or a folder. Unpacking seeks, so it reads a file without waiting in between.

use std::io::{self, BufReader, Read, Seek, SeekFrom};

use gputriage_unpack::{Chosen, LeftOut, Source, Trouble, Visit, is_zip, unpack};
use js_sys::{Array, Uint8Array};
use wasm_bindgen::{JsCast, JsValue};
use web_sys::{Blob, FileReaderSync};

use super::{Input, Kind, stream::Progress, worker::payload};
use crate::browser;

/// Each read has a cost of its own, and each seek wastes what was read ahead.
const BUFFER_BYTES: usize = 256 * 1024;

pub fn is_packed(input: &Input) -> bool {
    let starts_as_zip = |blob: Blob| {
        let mut head = [0; 4];
        File { blob, position: 0, progress: None }.read_exact(&mut head).is_ok() && is_zip(&head)
    };
    input.kind == Kind::Folder || payload(input).and_then(|it| it.dyn_into().ok()).is_some_and(starts_as_zip)
}

/// Hands on each log. Of a folder, it opens only the files whose paths are `wanted`. `None` if the person has removed the
/// input meanwhile.
pub async fn each_log(
    input: &Input,
    wanted: impl Fn(&str) -> bool,
    show_progress: bool,
    visit: Visit<'_>,
) -> Option<LeftOut> {
    let member = |pair: JsValue| {
        let pair: Array = pair.into();
        (format!("{}{}", input.name, pair.get(0).as_string().unwrap_or_default()), pair.get(1).into())
    };
    let (chosen, files): (_, Vec<(String, Blob)>) = match input.kind {
        Kind::Folder => {
            let members = Array::from(&payload(input)?).into_iter().map(member);
            (Chosen::AsMember, members.filter(|(path, _)| wanted(path)).collect())
        }
        _ => (Chosen::ByName, vec![(input.name.clone(), payload(input)?.into())]),
    };
    let mut progress = Progress::new(input, files.iter().map(|(_, blob)| blob.size()).sum());
    let mut left_out = LeftOut::default();
    for (name, blob) in files {
        let (end, progress) = (progress.done + blob.size(), &mut progress);
        let file = File { blob, position: 0, progress: show_progress.then_some(&mut *progress) };
        match unpack(&name, Source::File(&mut BufReader::with_capacity(BUFFER_BYTES, file)), chosen, visit) {
            Ok(more) => left_out.append(more),
            Err(error) => left_out.troubles.push((name, Trouble::Unreadable(error.to_string()))),
        }
        progress.done = end;
        browser::let_messages_in().await;
        payload(input)?;
    }
    Some(left_out)
}

struct File<'a> {
    blob: Blob,
    position: u64,
    progress: Option<&'a mut Progress>,
}

impl Read for File<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let part = self.blob.slice_with_f64_and_f64(self.position as f64, (self.position + buffer.len() as u64) as f64);
        let bytes = part.and_then(|part| FileReaderSync::new()?.read_as_array_buffer(&part));
        let bytes = Uint8Array::new(&bytes.map_err(|_| io::Error::other("it has changed; add it again"))?.into());
        let length = bytes.length() as usize;
        bytes.copy_to(&mut buffer[..length]);
        self.position += length as u64;
        self.progress.iter_mut().for_each(|progress| progress.advance(length));
        Ok(length)
    }
}

impl Seek for File<'_> {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let position = match to {
            SeekFrom::Start(position) => Some(position),
            SeekFrom::End(offset) => (self.blob.size() as u64).checked_add_signed(offset),
            SeekFrom::Current(offset) => self.position.checked_add_signed(offset),
        };
        self.position = position.ok_or(io::ErrorKind::InvalidInput)?;
        Ok(self.position)
    }
}
