//! Shows exactly what a share would hold, lets the person edit it, and only then sends it.

use std::{cell::Cell, rc::Rc};

use web_sys::{HtmlDialogElement, HtmlTextAreaElement};
use yew::prelude::*;

use gputriage_analyzer::share::{Answers, Draft, Log, Part};

use super::{
    content::Content,
    links::{self, DeleteButton, Link},
};
use crate::{
    browser::{Patience, Request, format_time},
    server,
    view::{self, CopyButton, Fold},
};

#[derive(PartialEq, Properties)]
pub struct Props {
    pub draft: Rc<Draft>,
    pub answers: Answers,
    pub on_close: Callback<()>,
}

pub enum Message {
    Edit(usize, String),
    ToggleHosts,
    Send,
    Sent(Result<Link, String>),
    Deleted(String),
}

pub struct ShareDialog {
    dialog: NodeRef,
    draft: Draft,
    with_hosts: bool,
    is_sending: bool,
    /// Once it is, nobody wants a link that is still on its way.
    is_closed: Rc<Cell<bool>>,
    outcome: Option<Result<Link, String>>,
}

impl Component for ShareDialog {
    type Message = Message;
    type Properties = Props;

    fn create(context: &Context<Self>) -> Self {
        let draft = (*context.props().draft).clone();
        ShareDialog {
            dialog: NodeRef::default(),
            draft,
            with_hosts: true,
            is_sending: false,
            is_closed: Rc::default(),
            outcome: None,
        }
    }

    fn update(&mut self, context: &Context<Self>, message: Message) -> bool {
        match message {
            Message::Edit(index, text) => self.draft.logs[index].text = text,
            Message::ToggleHosts => self.with_hosts = !self.with_hosts,
            Message::Send => {
                let hosts = self.draft.hosts.iter().filter(|_| self.with_hosts);
                let logs = self.draft.logs.iter().filter(|log| log.counts());
                let content = Content {
                    logs: logs.cloned().collect(),
                    hosts: hosts.filter_map(|host| serde_json::from_str(host).ok()).collect(),
                    answers: context.props().answers.clone(),
                };
                let body = content.to_json();
                self.is_sending = true;
                let (link, is_closed) = (context.link().clone(), self.is_closed.clone());
                // The request is not aborted, since only its answer has the key that deletes what may have arrived.
                wasm_bindgen_futures::spawn_local(async move {
                    let patience = Patience(None);
                    let request =
                        Request { method: "POST", url: "shares", body: Some(&body), patience, ..Request::default() };
                    match server::call(request).await {
                        Ok(reply) if is_closed.get() => links::withdraw(&reply),
                        outcome => {
                            link.send_message(Message::Sent(outcome.inspect(links::remember).map_err(|it| it.sentence)))
                        }
                    }
                });
            }
            Message::Sent(outcome) => (self.is_sending, self.outcome) = (false, Some(outcome)),
            Message::Deleted(id) => drop(self.outcome.take_if(|it| it.as_ref().is_ok_and(|link| link.id == id))),
        }
        true
    }

    fn view(&self, context: &Context<Self>) -> Html {
        let made = self.outcome.as_ref().and_then(|outcome| outcome.as_ref().ok());
        let earlier: Vec<Link> = links::all().into_iter().filter(|link| Some(link) != made).collect();
        let show = |link: &Link| {
            let id = link.id.clone();
            html! {
                <div class="link" key={link.id.clone()}>
                    <div class="command">
                        <code data-share-url={link.url.clone()}>{&link.url}</code>
                        <CopyButton text={link.url.clone()} label="Copy" about="the link" />
                    </div>
                    <span class="muted">{format!("Anyone who has it can read it until {}. ", format_time(link.expires_at))}</span>
                    <DeleteButton link={link.clone()} on_deleted={context.link().callback(move |()| Message::Deleted(id.clone()))} />
                </div>
            }
        };
        let dialog = self.dialog.clone();
        let close = move |_| dialog.cast::<HtmlDialogElement>().iter().for_each(HtmlDialogElement::close);
        html! {
            <dialog ref={&self.dialog} aria-labelledby="share-title" onclose={context.props().on_close.reform(drop)}>
                <h2 id="share-title">{"Share this case"}</h2>
                <div aria-live="polite">{made.map(show)}</div>
                if made.is_none() { {self.preview(context)} }
                if !earlier.is_empty() {
                    <details><summary>{"Links made earlier in this browser"}</summary>{for earlier.iter().map(show)}</details>
                }
                if let Some(Err(problem)) = &self.outcome { {view::alert(problem)} }
                <div class="buttons">
                    <button data-action="close-share" onclick={close}>{if made.is_some() { "Done" } else { "Cancel" }}</button>
                    if made.is_none() {
                        <button class="primary" data-action="create-share" disabled={self.is_sending}
                            onclick={context.link().callback(|_| Message::Send)}>{"Upload and make a link"}</button>
                    }
                </div>
            </dialog>
        }
    }

    fn destroy(&mut self, _: &Context<Self>) {
        self.is_closed.set(true);
    }

    fn rendered(&mut self, _: &Context<Self>, is_first: bool) {
        if let Some(dialog) = self.dialog.cast::<HtmlDialogElement>().filter(|_| is_first) {
            // It fails only for a dialog that is already open.
            let _ = dialog.show_modal();
        }
    }
}

impl ShareDialog {
    fn preview(&self, context: &Context<Self>) -> Html {
        let log = |(index, log): (usize, &Log)| {
            let edit = move |event: InputEvent| {
                Message::Edit(index, event.target_unchecked_into::<HtmlTextAreaElement>().value())
            };
            html! {
                <label>{&log.name}
                    <textarea rows="12" wrap="off" spellcheck="false" value={log.text.clone()} oninput={context.link().callback(edit)} />
                </label>
            }
        };
        let logs = |by_others: bool| {
            let all = self.draft.logs.iter().enumerate();
            all.filter(move |(_, log)| (log.part == Some(Part::Other)) == by_others).map(log).collect::<Vec<_>>()
        };
        let (own, others) = (logs(false), logs(true));
        let draft = context.props().draft.clone();
        let hosts = Callback::from(move |()| html! { <pre tabindex="0">{draft.hosts.join("\n")}</pre> });
        html! { <>
            <p>{"Nothing has been sent yet. Secrets, names and addresses are masked, and you can edit out anything else. \
                 Of a big log, only the lines around the evidence are here."}</p>
            if !self.draft.is_faithful {
                {view::alert("Masked and shortened, this text gives another diagnosis than the one that you see.")}
            }
            {own}
            if !others.is_empty() {
                <details><summary>{format!("What others wrote in the issue ({})", others.len())}</summary>{others}</details>
            }
            if !self.draft.hosts.is_empty() {
                <label class="check">
                    <input type="checkbox" checked={self.with_hosts} onchange={context.link().callback(|_| Message::ToggleHosts)} />
                    {format!("Include the agent's facts ({})", self.draft.hosts.len())}
                </label>
                <Fold label="Show the facts" content={hosts} />
            }
        </> }
    }
}
