//! The case that joins this page to agents: creates it, follows its uploads, and shows the command and what has arrived.

use gloo_timers::future::TimeoutFuture;
use serde::Deserialize;
use web_sys::AbortSignal;
use yew::prelude::*;

use gputriage_analyzer::HostFacts;

use crate::{
    agent_command::{self, Offer, loopback},
    browser::{self, Patience, Request, Task, format_time},
    deletions,
    engine::Payload,
    server::{self, Failure},
    view::{self, CopyButton},
};

/// A browser has six connections for each server, so only a page that is seen keeps one waiting.
const WAIT_SECONDS: u32 = 25;
const HIDDEN_PAUSE_MS: u32 = 3000;
const RETRY_PAUSE_MS: u32 = 2000;
const UPLOADS_IN_SIGHT: usize = 6;

pub struct Upload {
    pub id: u32,
    pub name: String,
    time: String,
    pub facts: Payload,
}

/// A `Case` of the API.
#[derive(Deserialize)]
pub struct Reply {
    id: String,
    revision: u32,
    upload_url: String,
    upload_expires_at: f64,
    #[serde(default)]
    agents: Vec<Offer>,
    /// All that the case has, in order.
    upload_ids: Vec<u32>,
    /// Those that are new.
    uploads: Vec<Received>,
    more: bool,
}

#[derive(Deserialize)]
struct Received {
    id: u32,
    received_at: f64,
    facts: serde_json::Value,
}

pub enum Event {
    Connect,
    Disconnect,
    Remove(u32),
    Heard(Reply),
    Failed(Failure),
}

pub struct Case {
    events: Callback<Event>,
    pub id: Option<String>,
    pub uploads: Vec<Upload>,
    /// The upload URL, and when it expires.
    address: Option<(String, f64)>,
    agents: Vec<Offer>,
    /// Uploads have changed that the diagnosis has not been told of.
    has_news: bool,
    problem: Option<String>,
    task: Option<Task>,
}

impl Case {
    pub fn new(id: Option<String>, events: Callback<Event>) -> Case {
        let task = id.clone().map(|id| Task::spawn(|signal| follow(id, events.clone(), signal)));
        Case {
            events,
            id,
            uploads: Vec::new(),
            address: None,
            agents: Vec::new(),
            has_news: false,
            problem: None,
            task,
        }
    }

    /// Whether the uploads have changed, and no more are on their way.
    pub fn update(&mut self, event: Event) -> bool {
        match event {
            Event::Connect if self.task.is_none() || self.problem.is_some() => {
                let events = self.events.clone();
                (self.problem, self.task) = (None, Some(Task::spawn(|signal| create(events, signal))));
                // They belonged to a case that is gone.
                return !std::mem::take(&mut self.uploads).is_empty();
            }
            Event::Connect => {}
            Event::Disconnect => {
                let old = std::mem::replace(self, Case::new(None, self.events.clone()));
                old.id.inspect(|id| deletions::order("The case", &format!("cases/{id}"), None));
                return !old.uploads.is_empty();
            }
            Event::Remove(upload) => match &self.id {
                Some(id) => deletions::order("An upload", &format!("cases/{id}/uploads/{upload}"), None),
                None => return self.uploads.extract_if(.., |it| it.id == upload).count() > 0,
            },
            Event::Heard(state) => {
                let before = self.uploads.len();
                self.uploads.retain(|upload| state.upload_ids.binary_search(&upload.id).is_ok());
                self.has_news |= before != self.uploads.len() || !state.uploads.is_empty();
                self.uploads.extend(state.uploads.iter().map(Upload::new));
                (self.id, self.problem) = (Some(state.id), None);
                self.address = Some((state.upload_url, state.upload_expires_at));
                self.agents = state.agents;
                return !state.more && std::mem::take(&mut self.has_news);
            }
            Event::Failed(failure) => {
                if failure.is_gone {
                    (self.id, self.address, self.task) = (None, None, None);
                }
                self.problem = Some(failure.sentence);
            }
        }
        false
    }

    pub fn is_in_use(&self) -> bool {
        self.task.is_some() || self.problem.is_some()
    }

    /// `set_aside` has the ids of the uploads that do not count.
    pub fn view(&self, set_aside: &[u32]) -> Html {
        let row = |upload: &Upload| {
            let id = upload.id;
            html! {
                <li data-upload={id.to_string()}>
                    <span><strong>{&upload.name}</strong>{" "}<small>{&upload.time}{set_aside.contains(&id).then_some(", set aside")}</small></span>
                    <button class="quiet" aria-label={format!("Remove the facts of {}", upload.name)}
                        onclick={self.events.reform(move |_| Event::Remove(id))}>{"Remove"}</button>
                </li>
            }
        };
        let (first, rest) = self.uploads.split_at(self.uploads.len().min(UPLOADS_IN_SIGHT));
        html! {
            <div class="agent">
                <p>{"The agent looks at the driver, the libraries and the container where the program failed. \
                     It needs no root, and shows what it found before it sends anything."}</p>
                if let Some(problem) = &self.problem { {view::alert(problem)} }
                if let Some((url, expires_at)) = &self.address {
                    {self.command(url, *expires_at)}
                } else if !server::exists() {
                    <p>{"Run it there, and paste what it prints after your log:"}</p>
                    {view::command(PASTE_COMMAND)}
                } else if self.id.is_none() {
                    <button class="primary" data-action="connect-agent" onclick={self.events.reform(|_| Event::Connect)}>
                        {if self.problem.is_some() { "Try again" } else { "Connect the agent" }}
                    </button>
                    if self.task.is_some() && self.problem.is_none() { <p class="muted waiting" role="status">{"Connecting…"}</p> }
                }
                if !first.is_empty() { <ul class="uploads" aria-label="Uploads">{for first.iter().map(row)}</ul> }
                if !rest.is_empty() {
                    <details><summary>{format!("{} more uploads", rest.len())}</summary>
                        <ul class="uploads">{for rest.iter().map(row)}</ul>
                    </details>
                }
                if self.id.is_some() {
                    <button class="quiet" data-action="delete-case" onclick={self.events.reform(|_| Event::Disconnect)}>
                        {"Delete the case and its uploads"}
                    </button>
                }
            </div>
        }
    }

    fn command(&self, url: &str, expires_at: f64) -> Html {
        if expires_at * 1000.0 < js_sys::Date::now() - 1000.0 {
            return view::alert("This case's upload URL has expired; delete the case and connect again for a new one.");
        }
        let installed = agent_command::installed(url);
        let command = self.agents.first().map_or_else(|| installed.clone(), |it| agent_command::fetching(it, url));
        let other_platform = |agent: &Offer| {
            html! { <><p>{format!("On {}:", agent.platform)}</p>{view::command(&agent_command::fetching(agent, url))}</> }
        };
        html! { <>
            <div class="command">
                <code data-upload-url={url.to_owned()}>{&command}</code>
                <CopyButton text={command.clone()} label="Copy" about="the agent's command" />
            </div>
            <p class={classes!("muted", self.uploads.is_empty().then_some("waiting"))}>
                {format!("Run it on one host or on many, until {}. This page updates by itself.", format_time(expires_at))}
            </p>
            if let Some((first, others)) = self.agents.split_first() {
                <details class="platforms">
                    <summary>{format!("It fetches the agent for {}, checks it and runs it. Other ways", first.platform)}</summary>
                    {for others.iter().map(other_platform)}
                    <p>{"Where the agent is installed, on Linux or Windows:"}</p>
                    {view::command(&installed)}
                </details>
            }
            <details open={loopback(url).is_some() && self.uploads.is_empty()} class="remote">
                <summary>{"The program failed on another machine"}</summary>
                if let Some((host, port)) = loopback(url) {
                    <p>{"Only this computer can reach this server. Log in there with a tunnel, and the same command works:"}</p>
                    {view::command(&format!("ssh -R {port}:{host}:{port} USER@GPU-HOST"))}
                }
                <p>{"From a container or a node with no route here, paste what this prints after your log:"}</p>
                {view::command(PASTE_COMMAND)}
            </details>
        </> }
    }
}

const PASTE_COMMAND: &str = "gputriage-agent --format block";

impl Upload {
    fn new(received: &Received) -> Upload {
        let (id, json) = (received.id, received.facts.to_string());
        let name = HostFacts::parse(json.as_bytes()).map_or_else(|_| format!("Upload {id}"), |it| it.name());
        Upload { id, name, time: format_time(received.received_at), facts: Payload::new(json) }
    }
}

async fn create(events: Callback<Event>, signal: AbortSignal) {
    let request =
        Request { method: "POST", url: "cases", body: Some("{}"), signal: Some(&signal), ..Request::default() };
    match server::call::<Reply>(request).await {
        _ if signal.aborted() => {}
        Ok(state) => {
            let id = state.id.clone();
            events.emit(Event::Heard(state));
            follow(id, events, signal).await;
        }
        Err(failure) => events.emit(Event::Failed(failure)),
    }
}

async fn follow(id: String, events: Callback<Event>, signal: AbortSignal) {
    let (mut revision, mut wait) = (0, 0);
    while !signal.aborted() {
        let url = format!("cases/{id}?after={revision}&wait={wait}");
        let patience = Patience(Some(wait + Patience::SECONDS));
        let request = Request { method: "GET", url: &url, signal: Some(&signal), patience, ..Request::default() };
        let pause = match server::call::<Reply>(request).await {
            _ if signal.aborted() => return,
            Ok(state) => {
                let is_hidden = browser::document().hidden() && !state.more;
                (revision, wait) = (state.revision, if is_hidden { 0 } else { WAIT_SECONDS });
                events.emit(Event::Heard(state));
                if is_hidden { HIDDEN_PAUSE_MS } else { 0 }
            }
            Err(failure) => {
                wait = 0;
                events.emit(Event::Failed(failure));
                RETRY_PAUSE_MS
            }
        };
        TimeoutFuture::new(pause).await;
    }
}
