//! The browser's services: those of `static/browser.js`, the address and storage.

use serde::{Serialize, de::DeserializeOwned};
use wasm_bindgen::prelude::*;
use web_sys::{AbortController, AbortSignal, DataTransfer, Document, Storage, Window, Worker};

#[wasm_bindgen(raw_module = "./browser.js")]
extern "C" {
    #[wasm_bindgen(js_name = startWorker)]
    pub fn start_worker() -> Worker;
    /// A value that the server, or the export, wrote into the page.
    pub fn setting(name: &str) -> String;
    #[wasm_bindgen(js_name = formatTime)]
    pub fn format_time(seconds: f64) -> String;
    #[wasm_bindgen(catch, js_name = request)]
    async fn fetch(
        method: &str,
        url: &str,
        body: Option<&str>,
        key: Option<&str>,
        signal: Option<&AbortSignal>,
        seconds: Option<u32>,
    ) -> Result<JsValue, JsValue>;
    pub async fn copy(text: &str) -> JsValue;
    pub fn reveal(id: &str, quietly: bool);
    /// It resolves to an array of files, and of folders as their names and members.
    pub fn dropped(transfer: &DataTransfer) -> js_sys::Promise;
    #[wasm_bindgen(js_name = letMessagesIn)]
    pub async fn let_messages_in();
    #[wasm_bindgen(js_name = openChunks)]
    pub fn open_chunks(file: &JsValue) -> JsValue;
    /// A `Uint8Array`, or `undefined` at the end.
    #[wasm_bindgen(catch, js_name = nextChunk)]
    pub async fn next_chunk(open: &JsValue) -> Result<JsValue, JsValue>;
    #[wasm_bindgen(js_name = closeChunks)]
    pub fn close_chunks(open: &JsValue);
    #[wasm_bindgen(js_name = newFileKey)]
    pub fn new_file_key() -> f64;
    #[wasm_bindgen(js_name = keepFile)]
    pub fn keep_file(key: f64, file: &JsValue);
    #[wasm_bindgen(js_name = loadFile)]
    pub async fn load_file(key: f64) -> JsValue;
    #[wasm_bindgen(js_name = dropFile)]
    pub fn drop_file(key: f64);
    #[wasm_bindgen(js_name = dropOldFiles)]
    pub fn drop_old_files();
}

pub fn window() -> Window {
    web_sys::window().unwrap_throw()
}

pub fn document() -> Document {
    window().document().unwrap_throw()
}

#[derive(Default)]
pub struct Request<'a> {
    pub method: &'a str,
    pub url: &'a str,
    pub body: Option<&'a str>,
    /// A bearer token.
    pub key: Option<&'a str>,
    pub signal: Option<&'a AbortSignal>,
    pub patience: Patience,
}

/// For how many seconds the other side may be silent; `None` is for ever.
#[derive(Clone, Copy)]
pub struct Patience(pub Option<u32>);

impl Patience {
    pub const SECONDS: u32 = 10;
}

impl Default for Patience {
    fn default() -> Patience {
        Patience(Some(Patience::SECONDS))
    }
}

pub enum NoAnswer {
    Unreachable,
    /// For longer than the request's patience.
    Silent,
}

impl Request<'_> {
    /// The status and the body.
    pub async fn send(self) -> Result<(u16, String), NoAnswer> {
        let reply = fetch(self.method, self.url, self.body, self.key, self.signal, self.patience.0).await;
        let reply: js_sys::Array = reply.or(Err(NoAnswer::Unreachable))?.dyn_into().or(Err(NoAnswer::Silent))?;
        Ok((reply.get(0).as_f64().unwrap_or_default() as u16, reply.get(1).as_string().unwrap_or_default()))
    }
}

/// Aborts its requests when it is dropped.
pub struct Task(AbortController);

impl Task {
    pub fn spawn<F: Future<Output = ()> + 'static>(work: impl FnOnce(AbortSignal) -> F) -> Task {
        let controller = AbortController::new().unwrap_throw();
        wasm_bindgen_futures::spawn_local(work(controller.signal()));
        Task(controller)
    }
}

impl Drop for Task {
    fn drop(&mut self) {
        self.0.abort();
    }
}

/// Where something is remembered. A browser may refuse either, and the page then works without.
#[derive(Clone, Copy)]
pub enum Memory {
    Tab,
    Browser,
}

impl Memory {
    fn storage(self) -> Option<Storage> {
        match self {
            Memory::Tab => window().session_storage().ok()?,
            Memory::Browser => window().local_storage().ok()?,
        }
    }

    /// Pages under other paths of the same site have other servers.
    fn key(name: &str) -> String {
        format!("gputriage.1{}{name}", window().location().pathname().unwrap_or_default())
    }

    /// `None` if there is nothing of this shape.
    pub fn load<T: DeserializeOwned>(self, name: &str) -> Option<T> {
        serde_json::from_str(&self.storage()?.get_item(&Memory::key(name)).ok()??).ok()
    }

    pub fn save(self, name: &str, value: &impl Serialize) {
        if let (Some(storage), Ok(json)) = (self.storage(), serde_json::to_string(value)) {
            let _ = storage.set_item(&Memory::key(name), &json);
        }
    }
}
