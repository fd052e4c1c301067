//! Sharing: `dialog` makes a link from text that the person has seen, `links` remembers the author's keys, and
//! [`SharedCase`] opens a link.

mod content;
mod dialog;
mod links;

use std::rc::Rc;

use yew::prelude::*;

pub use dialog::ShareDialog;

use crate::{
    browser::{Request, format_time},
    server::{self, Failure},
    view,
    workspace::{Seed, Workspace},
};
use content::Content;

#[derive(serde::Deserialize)]
struct Share {
    expires_at: f64,
    content: Content,
}

#[derive(PartialEq, Properties)]
pub struct Props {
    pub id: String,
}

#[component]
pub fn SharedCase(Props { id }: &Props) -> Html {
    let state = use_state(|| None::<Result<(f64, Rc<Seed>), Failure>>);
    let attempt = use_state(|| 0_u32);
    use_effect_with((id.clone(), *attempt), {
        let state = state.setter();
        move |(id, _)| {
            state.set(None);
            let id: String = id.chars().filter(char::is_ascii_alphanumeric).collect();
            wasm_bindgen_futures::spawn_local(async move { state.set(Some(open(id).await)) });
        }
    });
    let on_deleted = {
        let state = state.setter();
        Callback::from(move |()| state.set(Some(Err(gone("This shared case has been deleted.")))))
    };
    match &*state {
        None => html! { <h1 class="muted">{"Opening the shared case…"}</h1> },
        Some(Err(Failure { sentence, is_gone })) => html! {
            <div class="narrow">
                <h1>{"Shared case"}</h1>
                if *is_gone {
                    {view::alert(sentence)}
                } else {
                    {view::setback(sentence, Callback::from(move |_| attempt.set(*attempt + 1)))}
                }
                <p><a href="#/">{"Diagnose a log of your own"}</a></p>
            </div>
        },
        Some(Ok((expires_at, seed))) => html! { <>
            <div class="banner">
                <span>{format!("A shared case, kept until {}. What you change here stays in this tab.", format_time(*expires_at))}</span>
                if let Some(link) = links::all().into_iter().find(|link| link.id == *id) {
                    <links::DeleteButton {link} {on_deleted} />
                }
            </div>
            <Workspace seed={seed.clone()} />
        </> },
    }
}

fn gone(sentence: &str) -> Failure {
    Failure { sentence: sentence.to_owned(), is_gone: true }
}

async fn open(id: String) -> Result<(f64, Rc<Seed>), Failure> {
    if !server::exists() {
        return Err(gone("This copy of the page has no server, so it cannot open a shared case."));
    }
    let request = Request { method: "GET", url: &format!("shares/{id}"), ..Request::default() };
    let Share { expires_at, content } = server::call(request).await?;
    let hosts = content.hosts.iter().map(ToString::to_string).collect();
    Ok((expires_at, Rc::new(Seed { id, logs: content.logs, hosts, answers: content.answers })))
}
