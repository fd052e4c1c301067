//! Removes colours and control characters, and unfolds text that was escaped into one line of JSON or a Python repr.

use serde_json::Value as Json;

use gputriage_knowledge::pattern;

use super::RawLine;

pub fn unfold(line: RawLine, out: &mut dyn FnMut(RawLine)) {
    let RawLine { number, text, kind } = line;
    let text = strip_controls(text);
    match from_json(&text).or_else(|| from_repr(&text)).filter(|_| kind.is_none()) {
        Some(inner) => inner.lines().for_each(|text| out(RawLine { number, text: strip_controls(text.into()), kind })),
        None => out(RawLine { number, text: if kind.is_none() { unescape_quotes(text) } else { text }, kind }),
    }
}

/// For a line that was copied out of a JSON string. One such quote alone is more likely the end of a Windows path.
fn unescape_quotes(text: String) -> String {
    if memchr::memchr(b'\\', text.as_bytes()).is_some() && text.matches("\\\"").nth(1).is_some() {
        return text.replace("\\\"", "\"");
    }
    text
}

/// The strings of a JSON log record, which may stand behind a prefix.
fn from_json(text: &str) -> Option<String> {
    let text = text.trim_end().trim_end_matches(',');
    let start = text.ends_with('}').then(|| text.find("{\""))??;
    let record: Json = serde_json::from_str(&text[start..]).ok()?;
    // Container runtimes wrap each line of output, and their other fields would come between the lines.
    if let Some(log) = record.get("log").and_then(Json::as_str) {
        return Some(if log.trim().is_empty() {
            "\n".to_owned()
        } else {
            from_json(log).unwrap_or_else(|| log.into())
        });
    }
    let mut strings = vec![&text[..start]];
    collect_sentences(&record, &mut strings);
    strings.retain(|string| !string.trim().is_empty());
    Some(strings.iter().map(|string| string.trim_end()).collect::<Vec<_>>().join("\n"))
}

fn collect_sentences<'a>(json: &'a Json, strings: &mut Vec<&'a str>) {
    const MESSAGE_KEYS: [&str; 5] = ["message", "msg", "text", "data", "error"];
    match json {
        Json::String(text) if text.contains([' ', '\n']) && !is_timestamp(text) => strings.push(text),
        Json::Array(items) => items.iter().for_each(|item| collect_sentences(item, strings)),
        Json::Object(fields) => fields.iter().for_each(|(key, value)| match value.as_str() {
            Some(text) if MESSAGE_KEYS.contains(&key.as_str()) => strings.push(text),
            _ => collect_sentences(value, strings),
        }),
        _ => {}
    }
}

fn is_timestamp(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_digit() || b" -:.,/+TZ".contains(&byte))
}

/// Only a sure sign of an escaped traceback counts, since Windows paths are full of `\n` (`\numba`, `\nvidia`).
fn from_repr(text: &str) -> Option<String> {
    if !text.contains("\\n")
        || !pattern!(r#"call last\):(?:\\r)?\\n|\\n +File \\?"|\\n[\w.]+Error: "#).is_match(text.as_bytes())
    {
        return None;
    }
    let mut plain = String::with_capacity(text.len());
    let mut chars = text.chars().peekable();
    while let Some(c) = chars.next() {
        plain.push(match chars.next_if(|next| c == '\\' && "nrt\\\"'".contains(*next)) {
            Some('n') => '\n',
            Some('r' | 't') => ' ',
            Some(escaped) => escaped,
            None => c,
        });
    }
    Some(plain)
}

/// One line without colours, control characters and invisible ones.
pub fn strip_controls(text: String) -> String {
    let bytes = text.as_bytes();
    let ends: &[u8] = if text.is_ascii() { b"m" } else { b"mKA" };
    let suspect =
        |at: usize| bytes[at + 1..].iter().find(|b| !matches!(b, b'0'..=b'9' | b';')).is_some_and(|b| ends.contains(b));
    if is_printable(bytes) && !memchr::memchr_iter(b'[', bytes).any(suspect) {
        return text;
    }
    let sequences = pattern!(
        r"\x1b\[[0-?]*[\x20-/]*[@-~]|\x1b\][^\x07\x1b]*(?:\x07|\x1b\\)|\x1b\([A-B]",
        // The escape byte is often lost or spelled out on the way.
        r"|(?:\\x1[bB]|\\u001[bB]|\\033|\\e|#033|\^\[|ESC|␛|←|\xef\xbf\xbd)\[[0-9;]*[mKA]|\[[0-9]{1,3}(?:;[0-9]{1,3})*m",
    );
    let invisible =
        |c: char| matches!(c, '\u{200b}'..='\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{feff}');
    let plain = String::from_utf8_lossy(&sequences.replace_all(bytes, b"")).into_owned();
    if is_printable(plain.as_bytes()) {
        return plain;
    }
    plain
        .chars()
        .filter(|c| *c == '\t' || !(c.is_control() || invisible(*c)))
        .map(|c| if c == '\u{a0}' { ' ' } else { c })
        .collect()
}

/// Whether the text has only tabs, visible ASCII and the characters that draw boxes and bars. No loop has an early end,
/// so that it is vectorised.
pub fn is_printable(bytes: &[u8]) -> bool {
    let is_odd = |byte: u8| (byte < b' ' && byte != b'\t') | (byte == 0x7f) | (byte >= 0xc0 && byte != 0xe2);
    let pairs = bytes.iter().zip(bytes.iter().skip(1));
    !bytes.iter().fold(false, |any, byte| any | is_odd(*byte))
        && (bytes.is_ascii() || !pairs.fold(false, |any, (a, b)| any | ((*a == 0xe2) & !(0x94..=0x96).contains(b))))
}
