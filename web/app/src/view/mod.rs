//! Draws a report, and holds the small parts that every view uses. Text only ever becomes text nodes.

pub mod answer;
pub mod fixes;
mod listing;
pub mod nodes;
mod ranks;
pub mod settle;
pub mod stack;

use gloo_timers::future::TimeoutFuture;
use yew::prelude::*;

pub use listing::Listings;
pub use ranks::Ranks;

const COPIED_FOR_MS: u32 = 1800;

/// A sentence with `code` spans.
pub fn prose(text: &str) -> Html {
    if text.matches('`').count() % 2 == 1 {
        return text.into();
    }
    let part = |(index, part): (usize, &str)| {
        if index % 2 == 1 {
            html! { <code>{part}</code> }
        } else {
            part.into()
        }
    };
    text.split('`').enumerate().map(part).collect()
}

/// Text with a range of its bytes highlighted.
fn marked(text: &str, range: Option<[usize; 2]>) -> Html {
    let parts = range.and_then(|[start, end]| Some((text.get(..start)?, text.get(start..end)?, text.get(end..)?)));
    parts.map_or_else(|| text.into(), |(before, words, after)| html! { <>{before}<mark>{words}</mark>{after}</> })
}

pub fn alert(sentence: &str) -> Html {
    html! { <p class="alert" role="alert">{prose(sentence)}</p> }
}

/// An alert about something that may work the next time.
pub fn setback(sentence: &str, onclick: Callback<MouseEvent>) -> Html {
    html! {
        <p class="alert setback" role="alert">
            <span>{prose(sentence)}</span><button data-action="try-again" {onclick}>{"Try again"}</button>
        </p>
    }
}

pub fn command(command: &str) -> Html {
    html! {
        <div class="command"><code>{command}</code><CopyButton text={command.to_owned()} label="Copy" about="the command" /></div>
    }
}

#[derive(PartialEq, Properties)]
pub struct CopyProps {
    /// Empty while it is not ready.
    pub text: AttrValue,
    pub label: &'static str,
    /// Completes the label for a screen reader.
    #[prop_or_default]
    pub about: &'static str,
    #[prop_or("copy")]
    pub action: &'static str,
}

#[component]
pub fn CopyButton(props: &CopyProps) -> Html {
    let outcome = use_state(|| None);
    let (text, report) = (props.text.clone(), outcome.setter());
    let onclick = move |_| {
        let (text, report) = (text.clone(), report.clone());
        wasm_bindgen_futures::spawn_local(async move {
            report.set(Some(if crate::browser::copy(&text).await.is_truthy() { "Copied" } else { "Not copied" }));
            TimeoutFuture::new(COPIED_FOR_MS).await;
            report.set(None);
        });
    };
    html! {
        <button class="copy" data-action={props.action} disabled={props.text.is_empty()} aria-live="polite" {onclick}>
            {outcome.unwrap_or(props.label)}<span class="unseen">{" "}{props.about}</span>
        </button>
    }
}

#[derive(PartialEq, Properties)]
pub struct FoldProps {
    pub label: AttrValue,
    pub content: Callback<(), Html>,
}

/// A disclosure whose content, which may be thousands of lines, exists only while it is open.
#[component]
pub fn Fold(props: &FoldProps) -> Html {
    let is_open = use_state(|| false);
    let (toggle, wanted) = (is_open.setter(), !*is_open);
    html! { <>
        <button class="fold" aria-expanded={is_open.to_string()} onclick={move |_| toggle.set(wanted)}>{&props.label}</button>
        if *is_open { {props.content.emit(())} }
    </> }
}
