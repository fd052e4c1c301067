//! The ways to settle an open cause: questions, the agent, and commands to run by hand.

use std::rc::Rc;

use gputriage_analyzer::share::Answers;
use yew::prelude::*;

use super::{fixes::advice, prose};
use crate::{
    browser::reveal,
    report::{Change, Question, Report},
};

const ON_THE_HOST: &str = "settle";

#[derive(PartialEq, Properties)]
pub struct Props {
    pub report: Rc<Report>,
    pub answers: Answers,
    pub on_change: Callback<Change>,
}

/// They stand above the answer, so that nothing which an answer changes can move them. A narrow screen has room there
/// only for the first. Where no question would help, the way to the checks stands there.
#[component]
pub fn Questions(Props { report, answers, on_change }: &Props) -> Html {
    let is_unfolded = use_state(|| false);
    let question = |Question { fact, text, choices, is_idle }: &Question| {
        let choice = |(label, value): &(String, String)| {
            let is_given = answers.get(fact) == Some(value);
            // The same answer again takes it back.
            let change = vec![(fact.clone(), (!is_given).then(|| value.clone()))];
            html! {
                <button data-answer={format!("{fact}={value}")} aria-pressed={is_given.to_string()}
                    onclick={on_change.reform(move |_| change.clone())}>{label}</button>
            }
        };
        html! {
            <fieldset key={fact.clone()} class={classes!(is_idle.then_some("idle"))}>
                <legend>{prose(text)}</legend>{for choices.iter().map(choice)}
            </fieldset>
        }
    };
    let (toggle, wanted) = (is_unfolded.setter(), !*is_unfolded);
    html! {
        if !report.questions.is_empty() {
            <section class={classes!("card", "questions", is_unfolded.then_some("unfolded"))} data-questions="">
                <h2>{"Settle it"}</h2>
                if report.questions.len() > 1 {
                    <button class="quiet fold" aria-expanded={is_unfolded.to_string()} onclick={move |_| toggle.set(wanted)}>
                        {"More questions"}
                    </button>
                }
                <div>{for report.questions.iter().map(question)}</div>
            </section>
        } else if report.rivals.first().is_some_and(|it| it.causes[0].confidence == "possible") {
            <section class="card questions machine" data-questions="">
                <h2>{"Settle it"}</h2>
                <p>
                    {"The log cannot, but the machine can. "}
                    <button data-action="show-checks" onclick={|_| reveal(ON_THE_HOST, false)}>{"Check it"}</button>
                </p>
            </section>
        }
    }
}

pub fn on_the_host(report: &Report, agent: Html) -> Html {
    html! {
        <section id={ON_THE_HOST} tabindex="-1" class={classes!("card", "settle", report.is_open.then_some("open"))}>
            <h2>{if report.is_open { "Settle it on the machine" } else { "Check the machine" }}</h2>
            {agent}
            if !report.checks.is_empty() {
                <details>
                    <summary>{"Or check by hand, and paste the output after your log"}</summary>
                    <ol class="advice">{for report.checks.iter().map(advice)}</ol>
                </details>
            }
        </section>
    }
}
