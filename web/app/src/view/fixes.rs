//! What to do about a cause: its fixes, the setting that their commands are for, and the known problem behind it.

use yew::prelude::*;

use super::{command, prose};
use crate::report::{Advice, Aspect, Change, Choice, KnownProblem};

pub fn advice(advice: &Advice) -> Html {
    advice_in(advice, Html::default())
}

/// With the setting above its command.
pub fn advice_in(advice: &Advice, setting: Html) -> Html {
    html! { <li>{prose(&advice.text)}{setting}{advice.command.as_deref().map(command)}</li> }
}

pub fn setting(aspects: &[Aspect], on_change: &Callback<Change>) -> Html {
    let choice = |Choice { label, change, is_current }: &Choice| {
        let change = change.clone();
        html! {
            <button key={label.clone()} data-setting={label.clone()} aria-current={is_current.then_some("true")}
                onclick={on_change.reform(move |_| change.clone())}>{label}</button>
        }
    };
    let aspect = |Aspect { name, choices }: &Aspect| {
        html! { <span role="group" aria-label={name.clone()}>{for choices.iter().map(choice)}</span> }
    };
    html! {
        if !aspects.is_empty() {
            <div class="setting" role="group" aria-label="The commands are written for">{for aspects.iter().map(aspect)}</div>
        }
    }
}

pub fn known_problem(KnownProblem { id, affected, fixed_in, url }: &KnownProblem) -> Html {
    let package = id.rsplit_once('.').map_or(id.as_str(), |(package, _)| package);
    html! {
        <p class="problem" data-problem={id.clone()}>
            {"A known problem of "}<a href={crate::catalogue::address(package)}>{package}</a>
            if let Some(versions) = affected { {" "}<code>{versions}</code> }
            if let Some(version) = fixed_in { {", fixed in "}<strong>{version}</strong> }
            {". "}<a href={url.clone()} target="_blank" rel="noreferrer">{"Read the report"}</a>
        </p>
    }
}
