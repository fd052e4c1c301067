//! Reads an input in the Worker a chunk at a time, so that a file's size is no limit.

use js_sys::Uint8Array;
use wasm_bindgen::JsCast;
use web_sys::Blob;

use super::{
    Input, Reply,
    worker::{payload, send},
};
use crate::browser;

/// Progress is reported after this many bytes, so a smaller file shows none.
const PROGRESS_BYTES: f64 = 4.0 * 1024.0 * 1024.0;

pub enum Stop {
    /// The person has removed or changed the input.
    Withdrawn,
    Unreadable,
}

/// Tells the main thread how much of an input has been read.
pub struct Progress {
    name: String,
    pub done: f64,
    shown: f64,
    total: f64,
}

impl Progress {
    pub fn new(input: &Input, total: f64) -> Progress {
        Progress { name: input.name.clone(), done: 0.0, shown: -PROGRESS_BYTES, total }
    }

    /// Before these bytes are diagnosed.
    pub fn advance(&mut self, bytes: usize) {
        let Progress { done, total, .. } = *self;
        if total > PROGRESS_BYTES && done >= self.shown + PROGRESS_BYTES {
            send(&Reply::Progress { name: self.name.clone(), done: done.min(total), total });
            self.shown = done;
        }
        self.done += bytes as f64;
    }
}

/// Gives `take` one chunk after another for as long as it wants more.
pub async fn stream(input: &Input, show_progress: bool, take: &mut dyn FnMut(&[u8]) -> bool) -> Result<(), Stop> {
    let value = payload(input).ok_or(Stop::Withdrawn)?;
    if let Some(text) = value.as_string() {
        take(text.as_bytes());
        return Ok(());
    }
    let (total, open) = (value.unchecked_ref::<Blob>().size(), browser::open_chunks(&value));
    let (mut done, mut progress, mut buffer) = (0.0, show_progress.then(|| Progress::new(input, total)), Vec::new());
    let outcome = loop {
        let Ok(next) = browser::next_chunk(&open).await else { break Err(Stop::Unreadable) };
        if payload(input).is_none() {
            break Err(Stop::Withdrawn);
        }
        let Some(bytes) = next.dyn_ref::<Uint8Array>() else {
            break if done < total { Err(Stop::Unreadable) } else { Ok(()) };
        };
        let length = bytes.length() as usize;
        progress.iter_mut().for_each(|progress| progress.advance(length));
        buffer.resize(buffer.len().max(length), 0);
        bytes.copy_to(&mut buffer[..length]);
        done += length as f64;
        if !take(&buffer[..length]) {
            break Ok(());
        }
    };
    browser::close_chunks(&open);
    outcome
}
