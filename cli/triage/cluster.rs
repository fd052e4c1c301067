//! What unexplained failures are clustered by: the message without its values, and the frame that raised it.

use gputriage_analyzer::Failure;

use super::inert;

const PATTERN_WORDS: usize = 16;

/// "load (reader.py)". It has no folder and no line, which differ between machines and between releases.
pub fn place(failure: &Failure) -> Option<String> {
    failure.stack.iter().rev().find_map(|frame| {
        let function = frame.function.as_deref()?;
        // Whatever calls these is what tells one failure from another.
        let is_dispatch = function.starts_with("__") && function != "__init__";
        let is_pythons = frame.file.starts_with("<frozen")
            || (frame.file.contains("lib/python") && !frame.file.contains("-packages"));
        let file = frame.file.rsplit(['/', '\\']).next()?;
        (!is_dispatch && !is_pythons).then(|| format!("{function} ({file})"))
    })
}

pub fn key(message: &str, place: Option<&str>) -> String {
    let place = place.map(|place| format!(" in {}", inert::line(place)));
    pattern(message) + &place.unwrap_or_default()
}

/// The start of a message, with `…` for its quoted values, paths and numbers, and its exception without the module.
fn pattern(message: &str) -> String {
    let line = inert::line(message);
    let mut words: Vec<&str> = Vec::new();
    let mut quote = None;
    for (index, word) in line.split(' ').enumerate() {
        let bare = word.trim_matches(|c| "()[]{},.:;".contains(c));
        let opening = bare.chars().next().filter(|c| "'\"".contains(*c));
        let is_class = index == 0 && word.ends_with(':') && !word.contains(['/', '\\']);
        let varies = quote.or(opening).is_some() || word.contains(|c: char| c.is_ascii_digit() || "/\\".contains(c));
        quote = quote.or(opening).filter(|sign| !bare.ends_with(*sign) || (quote.is_none() && bare.len() == 1));
        match (is_class, varies) {
            (true, _) => words.push(word.rsplit('.').next().unwrap_or(word)),
            (_, true) if words.last() == Some(&"…") => {}
            (_, true) => words.push("…"),
            _ => words.push(word),
        }
    }
    words.truncate(PATTERN_WORDS);
    words.join(" ").trim_end_matches('.').to_owned()
}

#[cfg(test)]
mod tests {
    use super::pattern;

    #[test]
    fn a_pattern_keeps_the_words_and_drops_the_values() {
        for (message, expected) in [
            ("acme.v2.ShardError: shard 12 of /data/a.rec is stale.", "ShardError: shard … of … is stale"),
            ("ShardError: shard 0x7f of C:\\b.rec is stale", "ShardError: shard … of … is stale"),
            ("KeyError: 'two words' can't be found", "KeyError: … can't be found"),
            ("ValueError: got (3, 224, 224), not \"\" here", "ValueError: got … not … here"),
        ] {
            assert_eq!(pattern(message), expected);
        }
    }
}
