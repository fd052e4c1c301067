//! What the person has given: text, files and answers. It is saved for the tab at every change, so a reload loses nothing.

use serde::{Deserialize, Serialize};
use wasm_bindgen::JsValue;

use gputriage_analyzer::{
    Thread,
    share::{Answers, Log},
};

use super::aside::Aside;
use crate::{
    browser::{self, Memory},
    engine::{Kind, Payload},
};

/// The name under which a diagnosis cites the text box.
pub const TEXT_NAME: &str = "paste";
/// The name of a paste that became a file.
pub const LONG_PASTE: &str = "long paste";
/// More than this in a text box makes typing and layout slow, so it becomes a file.
pub const LONGEST_TEXT: usize = 100_000;

/// The inputs of a shared case.
#[derive(PartialEq)]
pub struct Seed {
    pub id: String,
    pub logs: Vec<Log>,
    pub hosts: Vec<String>,
    pub answers: Answers,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Inputs {
    pub text: String,
    pub files: Vec<File>,
    pub answers: Answers,
    pub case: Option<String>,
    pub aside: Aside,
    /// The name under which all this is saved.
    #[serde(skip)]
    slot: String,
}

#[derive(Serialize, Deserialize)]
pub struct File {
    #[serde(default)]
    pub kind: Kind,
    pub name: String,
    pub size: f64,
    /// Its key among the stored files.
    pub key: f64,
    /// Missing after a reload, until it is loaded.
    #[serde(skip)]
    pub content: Option<Payload>,
}

impl Inputs {
    pub fn load(seed: Option<&Seed>) -> Inputs {
        let slot = format!("inputs{}", seed.map_or("", |seed| &seed.id));
        let saved: Option<Inputs> = Memory::Tab.load(&slot);
        let seed = seed.filter(|_| saved.is_none());
        let mut inputs = Inputs { slot, ..saved.unwrap_or_default() };
        let Some(seed) = seed else { return inputs };
        inputs.answers.clone_from(&seed.answers);
        if let Some(issue) = Thread::json_of_posts(&seed.logs) {
            inputs.add_file(Kind::Thread, "shared issue", issue.len() as f64, js_sys::Array::of1(&issue.into()).into());
        }
        for Log { name, text, .. } in seed.logs.iter().filter(|log| log.part.is_none()) {
            if name == TEXT_NAME && inputs.text.is_empty() && text.len() <= LONGEST_TEXT {
                inputs.text.clone_from(text);
            } else {
                inputs.add_file(Kind::Log, name, text.len() as f64, text.into());
            }
        }
        inputs
    }

    pub fn save(&self) {
        Memory::Tab.save(&self.slot, self);
    }

    /// Evidence cites a file by its name, so each gets its own.
    pub fn add_file(&mut self, kind: Kind, name: &str, size: f64, content: JsValue) {
        let plain = name.replace(char::is_control, " ");
        let is_free = |name: &String| name != TEXT_NAME && self.files.iter().all(|file| file.name != *name);
        let numbered = (2_u32..).map(|number| format!("({number}) {plain}"));
        let name = std::iter::once(plain.clone()).chain(numbered).find(is_free).unwrap_or_default();
        let key = browser::new_file_key();
        browser::keep_file(key, &content);
        self.files.push(File { kind, name, size, key, content: Some(Payload::new(content)) });
    }

    pub fn remove_files(&mut self, mut which: impl FnMut(&File) -> bool) {
        self.files.extract_if(.., |file| which(file)).for_each(|file| browser::drop_file(file.key));
    }

    /// The files that are not set aside.
    pub fn files_in_use(&self) -> impl Iterator<Item = &File> {
        self.files.iter().filter(|file| !self.aside.files.contains(&file.key))
    }

    pub fn is_empty(&self) -> bool {
        self.text.is_empty() && self.files.is_empty()
    }
}
