//! Placeholders in the knowledge's sentences and commands: `{driver.version}`, `{driver.version:major}` or
//! `{driver.version|fallback}`.

use gputriage_model::Version;

pub enum Piece<'a> {
    Text(&'a str),
    Placeholder { fact: &'a str, filter: Filter, fallback: Option<&'a str> },
}

/// Works out what to write from a value; `None` if it is not of the right kind.
type Filter = fn(&str) -> Option<String>;

fn filter(name: Option<&str>) -> Option<Filter> {
    fn of_version(text: &str, write: fn(u32, u32) -> String) -> Option<String> {
        Version::parse(text).map(|it| it.pair()).map(|(major, minor)| write(major, minor))
    }
    fn of_number(text: &str, work: fn(u64) -> Option<u64>) -> Option<String> {
        text.parse().ok().and_then(work).map(|it| it.to_string())
    }
    Some(match name {
        None => |it| Some(it.to_owned()),
        Some("major") => |it| of_version(it, |major, _| major.to_string()),
        Some("series") => |it| of_version(it, |major, minor| format!("{major}.{minor}")),
        Some("next") => |it| of_version(it, |major, minor| format!("{major}.{}", minor.saturating_add(1))),
        Some("digits") => |it| of_version(it, |major, minor| format!("{major}{minor}")),
        Some("half") => |it| of_number(it, |number| Some(number / 2).filter(|half| *half > 0)),
        Some("double") => |it| of_number(it, |number| number.checked_mul(2)),
        Some("plus-one") => |it| of_number(it, |number| number.checked_add(1)),
        Some("minus-one") => |it| of_number(it, |number| number.checked_sub(1)),
        Some("divisors") => divisors,
        Some(_) => return None,
    })
}

/// Those up to 16, which is as many GPUs as one machine has.
fn divisors(text: &str) -> Option<String> {
    let number = text.parse::<u64>().ok().filter(|it| *it > 0)?;
    let all: Vec<String> = (1..=16).filter(|it| number % it == 0).map(|it| it.to_string()).collect();
    let (last, others) = all.split_last()?;
    Some(if others.is_empty() { last.clone() } else { format!("{} or {last}", others.join(", ")) })
}

/// Splits a template. Braces around anything but a dotted name are text, so shell and Python need no escapes.
pub fn pieces(template: &str) -> Vec<Piece<'_>> {
    let mut pieces = Vec::new();
    let mut done = 0;
    for (open, _) in template.match_indices('{') {
        let Some((inner, _)) = template[open + 1..].split_once('}').filter(|_| open >= done) else { continue };
        let (fact, fallback) = inner.split_once('|').map_or((inner, None), |(fact, rest)| (fact, Some(rest)));
        let (fact, name) = fact.split_once(':').map_or((fact, None), |(fact, name)| (fact, Some(name)));
        if let Some(filter) = filter(name).filter(|_| is_fact_name(fact)) {
            pieces.extend([Piece::Text(&template[done..open]), Piece::Placeholder { fact, filter, fallback }]);
            done = open + inner.len() + 2;
        }
    }
    pieces.push(Piece::Text(&template[done..]));
    pieces
}

pub fn is_fact_name(name: &str) -> bool {
    name.split_once('.').is_some_and(|(family, rest)| {
        !family.is_empty()
            && !rest.is_empty()
            && family.bytes().all(|b| b.is_ascii_lowercase() || b == b'_')
            && rest
                .bytes()
                .all(|b| b.is_ascii_alphanumeric() || b"_-".contains(&b) || (b == b'.' && family == "built_for"))
    })
}

/// Fills a template; `None` if a placeholder has neither a value nor a fallback.
pub fn fill(template: &str, value: impl Fn(&str) -> Option<String>) -> Option<String> {
    pieces(template)
        .into_iter()
        .map(|piece| match piece {
            Piece::Text(text) => Some(text.to_owned()),
            Piece::Placeholder { fact, filter, fallback } => {
                value(fact).and_then(|it| filter(&it)).or(fallback.map(str::to_owned))
            }
        })
        .collect()
}

/// Fills a template, with `missing` for a placeholder that has neither a value nor a fallback.
pub fn fill_or(template: &str, value: impl Fn(&str) -> Option<String>, missing: impl Fn(&str) -> String) -> String {
    pieces(template)
        .into_iter()
        .map(|piece| match piece {
            Piece::Text(text) => text.to_owned(),
            Piece::Placeholder { fact, filter, fallback } => {
                value(fact).and_then(|it| filter(&it)).or(fallback.map(str::to_owned)).unwrap_or_else(|| missing(fact))
            }
        })
        .collect()
}
