//! One diagnosis: its inputs, its case and its latest result, and how each event changes them. `layout` draws it, and
//! `replacing` keeps what was said of one log from counting for the next.

mod aside;
mod files;
mod inputs;
mod layout;
mod replacement;
mod replacing;

use std::rc::Rc;

use gloo_events::EventListener;
use gloo_timers::future::TimeoutFuture;
use wasm_bindgen::JsValue;
use yew::prelude::*;

pub use inputs::{Seed, TEXT_NAME};

use gputriage_analyzer::share::Draft;

use crate::{
    browser::{self, Task},
    case::{self, Case},
    engine::{Engine, Kind, Payload, Reply, Texts},
    github::{Issue, split_off_url},
    report::{Change, Listing, Report},
};
use files::Given;
use inputs::{Inputs, LONG_PASTE, LONGEST_TEXT};

/// So that typing an issue's number does not fetch each of its prefixes.
const ISSUE_DELAY_MS: u32 = 400;

#[derive(PartialEq, Properties)]
pub struct Props {
    #[prop_or_default]
    pub seed: Option<Rc<Seed>>,
}

pub enum Message {
    Text(String),
    /// A paste too long for the text box, and the text that was not selected and so stays.
    LongPaste {
        pasted: String,
        kept: String,
    },
    /// A shorter one is about to take the place of all that the text box holds.
    PasteOverAll(String),
    Files(Vec<Given>),
    /// The files of before the reload, by their keys.
    Restored(Vec<(f64, JsValue)>),
    RemoveFile(f64),
    Answer(Change),
    UseAgain,
    Clear,
    Fetched(Result<js_sys::Array, String>),
    FetchAgain,
    Case(case::Event),
    Engine(Reply),
    Share,
    CloseShare,
}

struct Thread {
    issue: Issue,
    pages: Option<Result<Payload, String>>,
    _fetching: Task,
}

/// What the Worker has sent.
#[derive(Default)]
struct Outcome {
    report: Option<Rc<Report>>,
    notes: Vec<String>,
    facts_files: Vec<String>,
    listings: Rc<Vec<Listing>>,
    /// Empty until they are ready.
    texts: Texts,
    progress: Option<(String, f64, f64)>,
    is_stale: bool,
}

pub struct Workspace {
    inputs: Inputs,
    /// What the text box holds besides the URL of the thread; `None` if that is nothing.
    text: Option<Payload>,
    shared_hosts: Vec<Payload>,
    thread: Option<Thread>,
    case: Case,
    /// Gone after a crash, until there is something new to try.
    engine: Option<Engine>,
    outcome: Outcome,
    lost_files: Vec<String>,
    draft: Option<Rc<Draft>>,
    _drop_listeners: [EventListener; 2],
}

impl Component for Workspace {
    type Message = Message;
    type Properties = Props;

    fn create(context: &Context<Self>) -> Self {
        let seed = context.props().seed.as_deref();
        let inputs = Inputs::load(seed);
        let keys: Vec<f64> = inputs.files.iter().filter(|file| file.content.is_none()).map(|file| file.key).collect();
        context.link().send_future(async move {
            let mut files = Vec::new();
            for key in keys {
                files.push((key, browser::load_file(key).await));
            }
            Message::Restored(files)
        });
        let mut workspace = Workspace {
            text: None,
            shared_hosts: seed.iter().flat_map(|seed| &seed.hosts).map(Payload::new).collect(),
            thread: None,
            case: Case::new(inputs.case.clone(), context.link().callback(Message::Case)),
            engine: Some(Engine::start(context.link().callback(Message::Engine))),
            outcome: Outcome::default(),
            lost_files: Vec::new(),
            draft: None,
            _drop_listeners: files::take_dropped(context.link().callback(Message::Files)),
            inputs,
        };
        workspace.put_text(context, workspace.inputs.text.clone());
        workspace
    }

    fn update(&mut self, context: &Context<Self>, message: Message) -> bool {
        match message {
            Message::Text(text) => self.set_text(context, text),
            Message::LongPaste { pasted, kept } => self.take_long_paste(context, pasted, kept),
            Message::PasteOverAll(text) => {
                // The text box is left alone, since the browser has yet to paste into it.
                self.replace_long_pastes(&text);
                return false;
            }
            Message::UseAgain => self.use_again(),
            Message::Files(files) => {
                self.lost_files.clear();
                files.into_iter().for_each(|it| self.inputs.add_file(it.kind, &it.name, it.size, it.content));
            }
            Message::Restored(contents) => {
                for file in self.inputs.files.iter_mut().filter(|file| file.content.is_none()) {
                    let found = contents.iter().find(|(key, content)| *key == file.key && !content.is_undefined());
                    file.content = found.map(|(_, content)| Payload::new(content));
                    self.lost_files.extend(found.is_none().then(|| file.name.clone()));
                }
                self.inputs.remove_files(|file| file.content.is_none());
            }
            Message::RemoveFile(key) => self.remove_file(key),
            Message::Answer(change) => {
                for (fact, value) in change {
                    self.inputs.answers.remove(&fact);
                    self.inputs.answers.extend(value.map(|value| (fact, value)));
                }
            }
            Message::Clear => {
                self.inputs.remove_files(|_| true);
                self.lost_files.clear();
                self.shared_hosts.clear();
                self.case.update(case::Event::Disconnect);
                self.set_text(context, String::new());
                (self.inputs.answers, self.inputs.aside) = Default::default();
            }
            Message::Fetched(pages) => {
                self.thread.iter_mut().for_each(|it| it.pages = Some(pages.clone().map(Payload::new)))
            }
            Message::FetchAgain => {
                self.thread = None;
                self.follow_issue(context);
            }
            Message::Case(event) => {
                if !self.case.update(event) {
                    self.save();
                    return true;
                }
            }
            Message::Engine(reply) => return self.take_reply(reply),
            Message::Share => {
                self.engine.iter().for_each(Engine::draft_share);
                return false;
            }
            Message::CloseShare => return self.draft.take().is_some(),
        }
        self.diagnose(context);
        self.save();
        true
    }

    fn view(&self, context: &Context<Self>) -> Html {
        self.layout(context.link())
    }
}

impl Workspace {
    fn save(&mut self) {
        if self.case.id.is_some() && self.inputs.case != self.case.id {
            // Each case numbers its uploads anew.
            self.inputs.aside.uploads.clear();
        }
        self.inputs.case.clone_from(&self.case.id);
        self.inputs.save();
    }

    fn set_text(&mut self, context: &Context<Self>, text: String) {
        // It was dragged in, or has grown, so the paste handler did not see it.
        if text.len() > 2 * LONGEST_TEXT {
            return self.take_long_paste(context, text, String::new());
        }
        self.notice_replacement(&text);
        self.put_text(context, text);
    }

    fn take_long_paste(&mut self, context: &Context<Self>, pasted: String, kept: String) {
        if kept.trim().is_empty() {
            self.replace_long_pastes(&pasted);
        }
        self.notice_replacement(&[kept.as_str(), &pasted].concat());
        self.inputs.add_file(Kind::Log, LONG_PASTE, pasted.len() as f64, pasted.into());
        self.put_text(context, kept);
    }

    fn put_text(&mut self, context: &Context<Self>, text: String) {
        self.inputs.text = text;
        self.follow_issue(context);
        let text = &self.inputs.text;
        self.text = match self.thread {
            Some(_) => Some(split_off_url(text).1).filter(|rest| !rest.trim().is_empty()).map(Payload::new),
            None => (!text.is_empty()).then(|| Payload::new(text)),
        };
    }

    fn follow_issue(&mut self, context: &Context<Self>) {
        // A link in somebody else's share is not one that this person gave.
        let url = split_off_url(&self.inputs.text).0;
        let is_shared = |seed: &Rc<Seed>| seed.logs.iter().any(|log| split_off_url(&log.text).0 == url);
        let issue =
            Issue::named_by(&self.inputs.text).filter(|_| !context.props().seed.as_ref().is_some_and(is_shared));
        if issue.as_ref() == self.thread.as_ref().map(|thread| &thread.issue) {
            return;
        }
        self.thread = issue.map(|issue| {
            let (wanted, link) = (issue.clone(), context.link().clone());
            let fetching = Task::spawn(|signal| async move {
                TimeoutFuture::new(ISSUE_DELAY_MS).await;
                let pages = wanted.fetch(&signal).await;
                if !signal.aborted() {
                    link.send_message(Message::Fetched(pages));
                }
            });
            Thread { issue, pages: None, _fetching: fetching }
        });
    }

    fn diagnose(&mut self, context: &Context<Self>) {
        let mut given = Vec::new();
        let pages = self.thread.iter().flat_map(|thread| thread.pages.iter().flatten());
        given.extend(pages.map(|pages| (Kind::Thread, "issue", pages)));
        given.extend(self.text.iter().map(|text| (Kind::Log, TEXT_NAME, text)));
        given.extend(
            self.inputs.files_in_use().filter_map(|it| Some((it.kind, it.name.as_str(), it.content.as_ref()?))),
        );
        let aside = &self.inputs.aside;
        let shared = self.shared_hosts.iter().filter(|_| !aside.has_shared_hosts);
        given.extend(shared.map(|facts| (Kind::Host, "A shared host", facts)));
        let uploads = self.case.uploads.iter().filter(|upload| !aside.uploads.contains(&upload.id));
        given.extend(uploads.map(|upload| (Kind::Host, upload.name.as_str(), &upload.facts)));
        let engine = self.engine.get_or_insert_with(|| Engine::start(context.link().callback(Message::Engine)));
        engine.diagnose(&given, &self.inputs.answers);
        self.outcome.is_stale = true;
    }

    fn take_reply(&mut self, reply: Reply) -> bool {
        let outcome = &mut self.outcome;
        match reply {
            Reply::Progress { name, done, total } => outcome.progress = Some((name, done, total)),
            Reply::Report { serial, report, notes, facts_files } => {
                outcome.is_stale = !self.engine.as_ref().is_some_and(|engine| engine.is_latest(serial));
                (outcome.report, outcome.notes, outcome.facts_files) = (report.map(Rc::from), notes, facts_files);
                (outcome.progress, outcome.texts) = (None, Texts::default());
            }
            Reply::Listings(listings) => outcome.listings = Rc::new(listings),
            Reply::Texts(texts) => outcome.texts = texts,
            Reply::Draft(draft) => self.draft = Some(Rc::new(draft)),
            Reply::Crashed => {
                let note =
                    "The analyzer stopped, which is a bug; your input is kept, and `gputriage analyze` may read it.";
                (self.engine, *outcome) = (None, Outcome { notes: vec![note.to_owned()], ..Outcome::default() });
            }
        }
        true
    }
}
