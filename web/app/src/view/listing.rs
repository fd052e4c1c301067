//! The logs beside the answer, with the cited lines marked and the noise folded.

use std::rc::Rc;

use gputriage_analyzer::Cell;
use yew::prelude::*;

use super::{Fold, marked};
use crate::{
    browser::reveal,
    report::{Line, Listing, MarkKind, Row},
};

pub fn line_id(input: &str, line: u64, cell: Option<Cell>) -> String {
    format!("line-{line}-{}-{}", cell.map_or(0, |cell| cell.number), js_sys::encode_uri_component(input))
}

fn id_of(input: &str, line: &Line) -> String {
    line_id(input, line.number, line.cell.map(|(cell, _)| cell))
}

#[derive(PartialEq, Properties)]
pub struct Props {
    pub listings: Rc<Vec<Listing>>,
}

#[component]
pub fn Listings(Props { listings }: &Props) -> Html {
    let failure = listings.iter().find_map(|listing| {
        let is_failure = |line: &&Line| line.mark.as_ref().is_some_and(|mark| mark.kind == MarkKind::Failure);
        marked_lines(listing).find(is_failure).map(|line| id_of(&listing.name, line))
    });
    use_effect_with(failure, |failure| failure.iter().for_each(|id| reveal(id, true)));

    let listing = |(index, listing): (usize, &Listing)| {
        let (all, name) = (listings.clone(), listing.name.clone());
        html! {
            <div>
                // Of one file for each rank, most have nothing to show.
                if listings.len() > 1 && marked_lines(listing).next().is_none() {
                    <Fold label={format!("{name}: nothing cited")} content={move |()| rows(&all, index)} />
                } else {
                    if listings.len() > 1 { <h3>{name}</h3> }
                    {rows(listings, index)}
                }
            </div>
        }
    };
    html! {
        if !listings.is_empty() {
            <section class="card log">
                <h2 id="log-title">{"The log"}</h2>
                <div class="listing" tabindex="0" role="group" aria-labelledby="log-title">
                    {for listings.iter().enumerate().map(listing)}
                </div>
            </section>
        }
    }
}

fn marked_lines(listing: &Listing) -> impl Iterator<Item = &Line> {
    listing.rows.iter().filter_map(|row| match row {
        Row::Line(line) if line.mark.is_some() => Some(line),
        _ => None,
    })
}

fn rows(listings: &Rc<Vec<Listing>>, index: usize) -> Html {
    let row = |(place, row): (usize, &Row)| match row {
        Row::Line(it) => line(&listings[index].name, it),
        Row::Fold { label, .. } => {
            let listings = listings.clone();
            let content = move |()| match &listings[index].rows[place] {
                Row::Fold { lines, .. } => lines.iter().map(|it| line("", it)).collect(),
                _ => Html::default(),
            };
            html! { <Fold label={label.clone()} {content} /> }
        }
        Row::Cell(cell) => html! { <p class="cell" data-cell={cell.number.to_string()}>{cell.to_string()}</p> },
        Row::Gap(Some(lines)) => html! { <p class="gap">{format!("{lines} lines were read, and are not shown")}</p> },
        Row::Gap(None) => html! { <p class="gap">{"The rest was read, and is not shown"}</p> },
    };
    listings[index].rows.iter().enumerate().map(row).collect()
}

fn line(input: &str, line: &Line) -> Html {
    let kind = line.mark.as_ref().map(|mark| match mark.kind {
        MarkKind::Failure => "failure",
        MarkKind::Evidence => "evidence",
        MarkKind::Harmless => "harmless",
    });
    let part = line.cell.map(|(_, is_code)| if is_code { "code" } else { "output" });
    html! {
        <div class={classes!("line", part, kind)} id={kind.map(|_| id_of(input, line))} tabindex={kind.map(|_| "-1")}>
            if part.is_none() { <span class="number">{line.number}</span> }
            <span class="text">
                if let Some(kind) = kind { <span class={if kind == "harmless" { "tag" } else { "unseen" }}>{kind}{" "}</span> }
                {marked(&line.text, line.mark.as_ref().and_then(|mark| mark.range))}
            </span>
        </div>
    }
}
