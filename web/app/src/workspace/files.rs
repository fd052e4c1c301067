//! Files and folders on their way in: picked, pasted or dropped.

use gloo_events::{EventListener, EventListenerOptions};
use js_sys::Array;
use wasm_bindgen::{JsCast, JsValue};
use wasm_bindgen_futures::JsFuture;
use web_sys::{Blob, DragEvent, FileList};
use yew::Callback;

use crate::{browser, engine::Kind};

pub struct Given {
    pub kind: Kind,
    pub name: String,
    pub size: f64,
    pub content: JsValue,
}

impl Given {
    fn file(file: web_sys::File) -> Given {
        Given { kind: Kind::Log, name: file.name(), size: file.size(), content: file.into() }
    }

    fn folder(name_and_members: &Array) -> Given {
        let (name, content) = (name_and_members.get(0).as_string().unwrap_or_default(), name_and_members.get(1));
        let sizes =
            Array::from(&content).into_iter().map(|member| Blob::from(member.unchecked_into::<Array>().get(1)).size());
        Given { kind: Kind::Folder, name, size: sizes.sum(), content }
    }
}

pub fn listed(files: Option<FileList>) -> Vec<Given> {
    files.iter().flat_map(|files| (0..files.length()).filter_map(|index| files.get(index))).map(Given::file).collect()
}

/// Anywhere on the page: a near miss would otherwise replace the page with the file.
pub fn take_dropped(on_files: Callback<Vec<Given>>) -> [EventListener; 2] {
    ["dragover", "drop"].map(|name| {
        let (on_files, options) = (on_files.clone(), EventListenerOptions::enable_prevent_default());
        EventListener::new_with_options(&browser::window(), name, options, move |event| {
            let transfer = event.unchecked_ref::<DragEvent>().data_transfer();
            let Some(transfer) = transfer.filter(|it| it.types().includes(&"Files".into(), 0)) else { return };
            event.prevent_default();
            if name == "drop" {
                let (dropped, on_files) = (JsFuture::from(browser::dropped(&transfer)), on_files.clone());
                wasm_bindgen_futures::spawn_local(async move {
                    let all = dropped.await.map(|all| Array::from(&all)).unwrap_or_default();
                    let given = |it: JsValue| it.dyn_ref().map(Given::folder).or(it.dyn_into().ok().map(Given::file));
                    on_files.emit(all.into_iter().filter_map(given).collect());
                });
            }
        })
    })
}
