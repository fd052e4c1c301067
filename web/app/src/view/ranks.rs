//! A grid of a hung job's ranks, coloured by where they stand, and each group's stack.

use std::{collections::BTreeMap, rc::Rc};

use yew::prelude::*;

use super::prose;
use crate::{
    browser::reveal,
    report::{RanksAt, Report},
};

/// Of more ranks than this, only the suspects have room for their numbers.
const MOST_NUMBERED: usize = 128;
/// As many as the style sheet has for groups that are not suspect.
const COLOURS: usize = 5;

#[derive(PartialEq, Properties)]
pub struct Props {
    pub report: Rc<Report>,
}

/// The grid is a picture for the pointer; the list under it says the same to a keyboard and a screen reader.
#[component]
pub fn Ranks(Props { report }: &Props) -> Html {
    let opened = use_state(|| None::<usize>);
    let groups = &report.ranks;
    let odd = groups.iter().filter(|group| group.is_odd).count();
    let colour = |index: usize| index.checked_sub(odd).map_or("odd".to_owned(), |it| format!("group{}", it % COLOURS));
    let show = |index: usize| {
        let opened = opened.setter();
        Callback::from(move |_| {
            opened.set(Some(index));
            reveal(&format!("ranks-{index}"), false);
        })
    };
    let clicks: Vec<Callback<MouseEvent>> = (0..groups.len()).map(show).collect();
    let ranks: BTreeMap<u32, usize> =
        groups.iter().enumerate().flat_map(|(index, it)| it.ranks.iter().map(move |rank| (*rank, index))).collect();
    let is_dense = ranks.len() > MOST_NUMBERED;
    let cell = |(rank, index): (&u32, &usize)| {
        html! {
            <span class={classes!(colour(*index), (*opened == Some(*index)).then_some("chosen"))} data-rank={rank.to_string()}
                title={format!("Rank {rank}")} onclick={clicks[*index].clone()}>
                {(!is_dense || groups[*index].is_odd).then_some(*rank)}
            </span>
        }
    };
    let group = |(index, group): (usize, &RanksAt)| {
        let (is_open, opened) = (*opened == Some(index), opened.setter());
        let frame = |[function, place]: &[String; 2]| html! { <li><strong>{function}</strong>{" "}{place}</li> };
        html! {
            <li data-rank-group={if group.is_odd { "odd" } else { "" }}>
                <button id={format!("ranks-{index}")} aria-expanded={is_open.to_string()}
                    onclick={move |_| opened.set((!is_open).then_some(index))}>
                    <span class={classes!("swatch", colour(index))} />
                    <span>
                        if group.is_odd { <span class="badge failed">{"suspect"}</span> }
                        {prose(&group.summary)}
                    </span>
                </button>
                if is_open && group.stack.is_empty() {
                    <p class="about">{"Only their messages show where they are; no stack was given."}</p>
                } else if is_open {
                    <ol class="frames" tabindex="0" aria-label="The stack, innermost call first">{for group.stack.iter().map(frame)}</ol>
                }
            </li>
        }
    };
    html! {
        if !groups.is_empty() {
            <section class="card ranks" data-ranks="">
                <h2>{if ranks.len() == 1 { "Where the job stands".to_owned() } else { format!("Where the {} ranks stand", ranks.len()) }}</h2>
                <div class={classes!("grid", is_dense.then_some("dense"))} aria-hidden="true">{for ranks.iter().map(cell)}</div>
                <ul>{for groups.iter().enumerate().map(group)}</ul>
            </section>
        }
    }
}
