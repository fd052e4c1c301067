//! The Worker's inbox. Orders that pile up during a long read collapse into the latest.

use std::{cell::RefCell, collections::BTreeMap};

use gputriage_analyzer::{Analyzer, share::Answers};

use crate::{knowledge, report};
use wasm_bindgen::prelude::*;
use web_sys::DedicatedWorkerGlobalScope;

use super::{Input, Order, Reply, desk::Desk, encode};

#[derive(Default)]
struct Inbox {
    job: Option<(u32, Vec<Input>, Answers)>,
    wants_draft: bool,
    payloads: BTreeMap<u32, JsValue>,
    is_working: bool,
    /// Here between spells of work.
    desk: Option<Desk>,
}

thread_local! {
    static INBOX: RefCell<Inbox> = RefCell::default();
}

/// Compiles the patterns that every log needs while the person is still reaching for the paste key.
pub fn warm_up() {
    for (name, log) in crate::examples::EXAMPLES {
        let mut analyzer = Analyzer::new(&knowledge::get());
        analyzer.add_log(name, log.as_bytes());
        report::examine(&mut analyzer, &[], &Answers::new(), &mut report::Asked::default());
    }
}

/// Takes a message from the main thread.
#[wasm_bindgen]
pub fn receive(order: &[u8], payloads: &js_sys::Map) {
    INBOX.with_borrow_mut(|inbox| {
        match postcard::from_bytes(order).unwrap_throw() {
            Order::DraftShare => inbox.wants_draft = true,
            Order::Diagnose { serial, inputs, answers } => {
                let mut known = std::mem::take(&mut inbox.payloads);
                for Input { id, .. } in &inputs {
                    inbox.payloads.insert(*id, known.remove(id).unwrap_or_else(|| payloads.get(&(*id).into())));
                }
                inbox.job = Some((serial, inputs, answers));
            }
        }
        if !std::mem::replace(&mut inbox.is_working, true) {
            wasm_bindgen_futures::spawn_local(work(inbox.desk.take().unwrap_or_else(Desk::new)));
        }
    });
}

async fn work(mut desk: Desk) {
    loop {
        if let Some((serial, inputs, answers)) = INBOX.with_borrow_mut(|inbox| inbox.job.take()) {
            desk.diagnose(serial, &inputs, answers).await;
        } else if INBOX.with_borrow_mut(|inbox| std::mem::take(&mut inbox.wants_draft)) {
            desk.draft_share();
        } else {
            return INBOX.with_borrow_mut(|inbox| (inbox.desk, inbox.is_working) = (Some(desk), false));
        }
    }
}

/// An input's content, unless the person has since removed or changed it.
pub(super) fn payload(input: &Input) -> Option<JsValue> {
    INBOX.with_borrow(|inbox| inbox.payloads.get(&input.id).cloned())
}

pub(super) fn has_newer_job() -> bool {
    INBOX.with_borrow(|inbox| inbox.job.is_some())
}

pub(super) fn send(reply: &Reply) {
    // Bytes can always be posted.
    let _ = js_sys::global().unchecked_into::<DedicatedWorkerGlobalScope>().post_message(&encode(reply));
}
