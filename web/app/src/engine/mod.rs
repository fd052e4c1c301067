//! The main thread's end of the Worker, and the messages between the two.

mod desk;
mod packed;
mod sources;
mod stream;
pub mod worker;

use std::collections::BTreeSet;

use gloo_events::EventListener;
use gputriage_analyzer::share::{Answers, Draft};

use crate::report::{Listing, Report};
use js_sys::{Array, Map, Uint8Array};
use serde::{Deserialize, Serialize};
use wasm_bindgen::{JsCast, JsValue};
use web_sys::{MessageEvent, Worker};
use yew::Callback;

/// A string or a blob to diagnose. Its number is new whenever its content is, so the Worker reads nothing twice.
#[derive(Clone, PartialEq)]
pub struct Payload {
    id: u32,
    pub value: JsValue,
}

impl Payload {
    pub fn new(value: impl Into<JsValue>) -> Payload {
        use std::sync::atomic::{AtomicU32, Ordering};
        static NEXT: AtomicU32 = AtomicU32::new(0);
        Payload { id: NEXT.fetch_add(1, Ordering::Relaxed), value: value.into() }
    }
}

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub enum Kind {
    /// A string or a blob.
    #[default]
    Log,
    /// A facts document.
    Host,
    /// An array of what GitHub gave: an issue, then the pages of its comments.
    Thread,
    /// An array of pairs: a path that follows the folder's name, and its file.
    Folder,
}

/// Whether a log is the input of this name, or one of its members.
pub fn is_from(log: &str, input: &str) -> bool {
    log.strip_prefix(input).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
struct Input {
    id: u32,
    kind: Kind,
    name: String,
}

#[derive(Serialize, Deserialize)]
enum Order {
    Diagnose { serial: u32, inputs: Vec<Input>, answers: Answers },
    DraftShare,
}

/// The parts of a result come in this order, the most wanted first.
#[derive(Serialize, Deserialize)]
pub enum Reply {
    Progress {
        name: String,
        done: f64,
        total: f64,
    },
    /// There is no report if no input held anything.
    Report {
        serial: u32,
        report: Option<Box<Report>>,
        notes: Vec<String>,
        /// The inputs that hold hosts' facts and no failure.
        facts_files: Vec<String>,
    },
    Listings(Vec<Listing>),
    Texts(Texts),
    Draft(Draft),
    Crashed,
}

/// What the buttons copy.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Texts {
    pub bug_report: String,
    pub reply: String,
    pub brief: String,
}

fn encode(message: &impl Serialize) -> Uint8Array {
    Uint8Array::from(&postcard::to_allocvec(message).unwrap_or_default()[..])
}

pub struct Engine {
    worker: Worker,
    sent: BTreeSet<u32>,
    serial: u32,
    _listeners: [EventListener; 2],
}

impl Engine {
    pub fn start(on_reply: Callback<Reply>) -> Engine {
        let worker = crate::browser::start_worker();
        // Posting fails only for what cannot be cloned, and modules, bytes, strings and blobs can.
        let _ = worker.post_message(&Array::of2(&wasm_bindgen::module(), &crate::knowledge::bytes()));
        let on_error = on_reply.clone();
        let listeners = [
            EventListener::new(&worker, "message", move |event| {
                let bytes = Uint8Array::new(&event.unchecked_ref::<MessageEvent>().data()).to_vec();
                on_reply.emit(postcard::from_bytes(&bytes).unwrap_or(Reply::Crashed));
            }),
            EventListener::new(&worker, "error", move |_| on_error.emit(Reply::Crashed)),
        ];
        Engine { worker, sent: BTreeSet::new(), serial: 0, _listeners: listeners }
    }

    /// Replaces whatever was ordered before.
    pub fn diagnose(&mut self, given: &[(Kind, &str, &Payload)], answers: &Answers) {
        let (new, mut sent) = (Map::new(), BTreeSet::new());
        for (_, _, payload) in given {
            sent.insert(payload.id);
            if !self.sent.contains(&payload.id) {
                new.set(&payload.id.into(), &payload.value);
            }
        }
        self.sent = sent;
        self.serial += 1;
        let inputs = given.iter().map(|(kind, name, it)| Input { id: it.id, kind: *kind, name: (*name).to_owned() });
        self.post(&Order::Diagnose { serial: self.serial, inputs: inputs.collect(), answers: answers.clone() }, &new);
    }

    pub fn is_latest(&self, serial: u32) -> bool {
        serial == self.serial
    }

    pub fn draft_share(&self) {
        self.post(&Order::DraftShare, &Map::new());
    }

    fn post(&self, order: &Order, payloads: &Map) {
        let _ = self.worker.post_message(&Array::of2(&encode(order), payloads));
    }
}

impl Drop for Engine {
    fn drop(&mut self) {
        self.worker.terminate();
    }
}
