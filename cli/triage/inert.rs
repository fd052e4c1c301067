//! Keeps what strangers wrote from acting on the terminal, the workflow runner or the spreadsheet that shows it.

const LONGEST_LINE: usize = 300;

fn is_unprintable(c: char) -> bool {
    c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// A title or a message as one short line.
pub fn line(text: &str) -> String {
    let plain = anstream::adapter::strip_str(text).to_string();
    let mut line = plain.replace(is_unprintable, " ").split_whitespace().collect::<Vec<_>>().join(" ");
    if let Some((cut, _)) = line.char_indices().nth(LONGEST_LINE) {
        line.replace_range(cut.., "…");
    }
    line
}

/// A runner obeys a line that starts with `::`, and `##[` anywhere in one.
pub fn for_a_runner(text: &str) -> String {
    let lines = text.split_inclusive('\n');
    let lines =
        lines.map(|line| if line.trim_start().starts_with("::") { line.replacen("::", ": :", 1) } else { line.into() });
    lines.collect::<String>().replace("##[", "## [")
}

/// The same for JSON, whose escapes leave the values as they are. No line of it can start with `::`.
pub fn json(text: &str) -> String {
    if text.is_ascii() && !text.contains('\x7f') && !text.contains("##[") {
        return text.to_owned();
    }
    let mut escaped = String::with_capacity(text.len());
    for part in text.split_inclusive(|c| c != '\n' && is_unprintable(c)) {
        match part.chars().next_back().filter(|c| *c != '\n' && is_unprintable(*c)) {
            Some(c) => escaped += &format!("{}\\u{:04x}", &part[..part.len() - c.len_utf8()], u32::from(c)),
            None => escaped += part,
        }
    }
    if escaped.contains("##[") { escaped.replace("##[", "#\\u0023[") } else { escaped }
}

/// A spreadsheet computes a cell that starts with one of these signs. Where lists are separated by semicolons, a cell
/// also starts after each of those.
pub fn cell(text: &str) -> String {
    let guard = |part: &str| {
        let computes = part.trim_start_matches([' ', '"']).starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠']);
        if computes { format!("'{part}") } else { part.to_owned() }
    };
    text.split_inclusive(';').map(guard).collect()
}

/// One [`line`] as a markdown code span.
pub fn span(line: &str) -> String {
    if line.is_empty() { String::new() } else { format!("`{}`", line.replace('`', "'")) }
}
