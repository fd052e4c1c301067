//! What grants access, told by the key, flag, header or command that it follows, or by its own prefix.

use gputriage_knowledge::{pattern, pattern::Regex};
use gputriage_model::slice;

use super::{
    Found, Vocabulary, What, after,
    assignments::{self, Assignment, Joint},
    groups,
    random::has_random_word,
};

/// A key block without an end is followed for this many lines.
const LONGEST_BLOCK: usize = 200;

pub fn find(text: &str, words: &Vocabulary, found: &mut Vec<Found>) {
    let part = pattern!(
        r"(?i)pass|pw|secret|token|key|cred|auth|cookie|sess|sig|salt|serial|bearer|jwt|otp|hmac|licen[cs]e|webhook|dsn",
        r"|(?:\b|_)(?:pat|sas|pin|psk|sk)(?:\b|_)|\bcode=",
    );
    let named = assignments::find(text, part).filter_map(|it| credential(text, words, &it));
    let shaped = groups(issued(), text).chain(groups(in_commands(), text)).chain(groups(in_urls(), text));
    let shaped = shaped.filter(|at| {
        !pattern!(r#"\A["']?(?:\$[{(A-Z]|[<{]|\*+\z|SECRET\z)"#).is_match(slice(text, at.clone()).as_bytes())
    });
    found.extend(named.chain(shaped).chain(key_blocks(text)).map(|at| Found { at, what: What::Secret }));
}

/// Prefixes whose tokens can be short, or hold whole words.
fn issued() -> &'static Regex {
    pattern!(
        r"\b((?:gh[pousr]|hf|npm|gsk|r8|whsec|[spr]k_(?:live|test))_[A-Za-z0-9]{16,}|(?:github_pat|wandb_v1|dckr_pat)_[\w-]{20,}",
        r"|(?:sk|nvapi|gl[a-z]{2,3}|xox[a-z]|xapp)-[\w-]*[0-9A-Z][\w-]{14,}|sk-[\w-]{20,}|pypi-[\w-]{30,}|(?:hv[sbr]|ya29)\.[\w.-]{20,}",
        r"|A[KS]IA[A-Z0-9]{16}|AIza[\w-]{30,}|dapi[0-9a-f]{32}|SG\.[\w-]{16,}\.[\w-]{16,}|eyJ[\w-]{8,}\.[\w-]{2,}\.[\w.-]*)",
        r"|\b(?i:bearer|basic)\x20([\w.~+/=-]*[0-9=][\w.~+/=-]{6,}|[\w.~+/=-]{16,})|(\$(?:[156y]|2[aby]|argon2\w*)\$[\w$./=,+]{16,})",
    )
}

fn in_commands() -> &'static Regex {
    pattern!(
        r#"(?:\x20-[uU]|--(?:proxy-)?user|--auth|\bhttps?\x20-a)(?:["'],)?[\x20=]?["']?[\w.@$\\-]*[A-Za-z][\w.@-]*:([^\s"']+)"#,
        r#"|\b(?:sshpass|login|mysql\w*|mariadb|mongo\w*)\b[^\n|;]{0,120}?\x20-p\x20?(?:"([^"\n]+)|'([^'\n]+)|([^\s-]\S*))"#,
        r#"|\bredis-cli\b[^\n|;]{0,120}?\x20-a\x20(\S+)|\b(?:wandb|swanlab|comet)\x20login\x20(?:--\w+\x20)?([\w-]{12,})"#,
        r#"|\becho\x20(?:-n\x20)?["']?([^\s"']+)["']?\x20?\|\x20?(?:sudo\x20-S|[^\n|]{0,120}(?:-stdin|--with-token))"#,
        // In code: a pair for basic authentication, and a call that logs in.
        r#"|(?:(?i:auth)\x20?=?\x20?|\blogin)\(["'][^"'\n]*["'],\x20?["']([^"'\n]+)|\blogin\(["']([^"'\n]+)["']\)"#,
    )
}

fn in_urls() -> &'static Regex {
    pattern!(
        r#"://[^\s/:"']*:((?:[^\s/"']*[^\s\d/"'][^\s"']*|\d+))@[\w\[$]|://([\w-]{16,})[:@]\S*@|://([\w-]{16,})@"#,
        r"|hooks\.slack\.com/\w+/([\w/]+)|/webhook(?:s|b2)?/([\w/@-]{16,})|/bot(\d+:[\w-]+)|/t/([\w-]{24,})/",
    )
}

/// How surely a key names a credential.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Naming {
    /// Only if the value looks like one.
    Perhaps,
    Credential,
    /// People choose these, so one can be a number or a sentence.
    Password,
}

fn naming(it: &Assignment) -> Option<Naming> {
    let of_word = |(index, word): (usize, &String)| {
        let earlier = it.words[..index].last().map_or("", String::as_str);
        let is_compound_variable = it.is_in_capitals() && it.words.len() > 1;
        // Language models have tokens, and dictionaries keys.
        let of_a_model = pattern!(
            r"\A(?:pad|eos|bos|unk|sep|cls|mask|max|min|next|per|first|last|special|start|end|stop|image|num|new|to|class|text)\z"
        );
        let opens = pattern!(
            r"\A(?:api|access|secret|private|auth|app|account|client|consumer|storage|master|signing|encryption|ssh|licen[cs]e|subscription|admin)\z"
        );
        let sure = |is_sure: bool| Some(if is_sure { Naming::Credential } else { Naming::Perhaps });
        match word.as_str() {
            "pass"
                if index > 0
                    && pattern!(r"\A(?:db|user|admin|smtp|proxy|ftp|mail|ssh|root|redis)\z")
                        .is_match(earlier.as_bytes()) =>
            {
                Some(Naming::Password)
            }
            "pass" if is_compound_variable || (index == 0 && (it.joint == Joint::Equals || it.is_quoted)) => {
                Some(Naming::Password)
            }
            "pin" | "otp" => sure(index + 1 == it.words.len() && it.value.len() > 3),
            _ if pattern!(r"passw(?:or)?d|passphrase|passcode|pwd?\z|\A(?:ssh|db)pass\z").is_match(word.as_bytes()) => {
                Some(Naming::Password)
            }
            "token" => sure(!of_a_model.is_match(earlier.as_bytes())),
            "key" | "keys" | "sig" | "signature" | "code" | "pat" | "sas" | "sk" | "session" => sure(
                opens.is_match(earlier.as_bytes())
                    || is_compound_variable && word != "session"
                    || it.before.ends_with(['?', '&']),
            ),
            "auth" => sure(index + 1 == it.words.len()),
            _ if pattern!(
                r"secrets?\z|credentials?\z|token\z|(?:api|access|secret|private|auth|app)key\z|sess(?:ion)?id\z",
                r"|\A(?:creds?|authorization|cookies?|salt|serial|bearer|jwt|psk)\z",
            )
            .is_match(word.as_bytes()) =>
            {
                Some(Naming::Credential)
            }
            _ => pattern!(r"key\z|\A(?:pass|tokens|hmac|licen[cs]e|webhook|dsn)\z")
                .is_match(word.as_bytes())
                .then_some(Naming::Perhaps),
        }
    };
    let naming = it.words.iter().enumerate().filter_map(of_word).max()?;
    // These say something about a credential, and are none.
    let describes = pattern!(
        r"\A(?:ids?|files?|path|dir|types?|len|length|size|count|name|ur[il]|env|var|index|idx|limit|mode|method|provider",
        r"|helper|required|enabled|stdin|expiry|ttl|timeout|prefix|field|loss|acc|accuracy|dim|embeddings?|ratio|rate|time|latency)\z",
    );
    match it.words.last()?.as_str() {
        "error" | "exception" | "warning" => None,
        last if describes.is_match(last.as_bytes()) => Some(Naming::Perhaps),
        _ => Some(naming),
    }
}

/// Where the credential is, if the assignment has one.
fn credential(text: &str, words: &Vocabulary, it: &Assignment) -> Option<std::ops::Range<usize>> {
    let (naming, value) = (naming(it)?, it.value);
    let last = it.words.last()?.as_str();
    if ["authorization", "cookie"].contains(&last) && it.joint == Joint::Colon && !it.is_quoted {
        // A header's value has several words.
        let rest = slice(text, it.at.start..it.at.start + 8192);
        let end = pattern!(r#"[\r\n]|["'](?:[\x20,)\]}]|$)"#).find(rest.as_bytes());
        let rest = slice(rest, 0..end.map_or(rest.len(), |end| end.start()));
        let is_empty =
            rest.ends_with("SECRET") || rest.contains('$') || it.is_placeholder() || words.is_ordinary_phrase(rest);
        return (!is_empty).then(|| it.at.start..it.at.start + rest.len());
    }
    let is_path =
        pattern!(r"\A(?:[~.]?/[\w.-]+(?:/|\z)|[A-Z]:\\)").is_match(value.as_bytes()) && !has_random_word(value, 16);
    if it.is_placeholder() || (is_path && (naming < Naming::Password || it.key.ends_with("PWD"))) {
        return None;
    }
    // "Pass" and "pin" are also what advice tells people to do with an argument or a requirement.
    let is_code = pattern!(r"\A[a-z]+(?:(?:_[a-z0-9]+){2,}\z|(?:[_-][a-z0-9]+)*(?:=[\x22']|[<>=]=?\d+\.\d))");
    let is_verb = it.joint == Joint::Loose && it.words.len() == 1 && matches!(&*it.words[0], "pass" | "pin");
    if (is_verb && text[..it.at.start].ends_with('`') && is_code.is_match(value.as_bytes())) || it.key == "NO_PUBKEY" {
        return None;
    }
    let starts_the_line = it.before.trim_matches([' ', '\t', '-']).is_empty();
    let looks_like_one = has_random_word(value, 8) && !value.contains(' ') && !is_path;
    let is_one = match (naming, it.joint) {
        (Naming::Perhaps, Joint::Loose) => looks_like_one,
        (Naming::Perhaps, _) => {
            looks_like_one || (last == "key" && pattern!(r"\A[A-Za-z0-9]{20,}\z").is_match(value.as_bytes()))
        }
        (Naming::Password, Joint::Colon) if starts_the_line && !it.is_quoted && !it.key.starts_with('-') => {
            return Some(it.at.start..it.at.end + after(text, it.at.end).split(" #").next()?.trim_end().len());
        }
        (_, Joint::Loose) => {
            let is_mixed = value.len() >= 6
                && !value.contains(' ')
                && value.contains(|c: char| c.is_ascii_digit())
                && value.contains(char::is_alphabetic);
            // As in a `.netrc`, or `aws configure set`.
            let is_entry =
                it.after.trim().is_empty() && (starts_the_line || it.words.len() > 1 || it.before.contains("login "));
            let is_said =
                naming == Naming::Password && last != "pass" && it.is_quoted && !it.before.ends_with(['"', '\'']);
            looks_like_one || is_mixed || is_said || (is_entry && !words.is_ordinary_phrase(value))
        }
        (Naming::Credential, _) if pattern!(r"\A-?\d{1,5}(?:\.\d+)?(?:m?s)?\z").is_match(value.as_bytes()) => {
            last == "pin"
        }
        _ => !it.is_prose() || looks_like_one,
    };
    is_one.then(|| it.at.clone())
}

/// Each line of a PEM, OpenSSH or PGP key, behind whatever prefix a log gave it.
fn key_blocks(text: &str) -> Vec<std::ops::Range<usize>> {
    let mut lines = Vec::new();
    let mut done = 0;
    for header in pattern!(r"BEGIN[A-Z0-9\x20]*(?:PRIVATE|SECRET|STATIC)\x20[Kk][A-Za-z0-9\x20]*-{4,5}")
        .find_iter(text.as_bytes())
    {
        let start = header.end().max(done);
        let rest = slice(text, start..start + LONGEST_BLOCK * 160);
        let end = pattern!(r"-{4,5}\x20?END|BEGIN\x20").find(rest.as_bytes()).map(|it| it.start());
        done = start + end.unwrap_or(0);
        let is_whole = end.is_some_and(|at| rest[at..].starts_with('-'));
        let body = if is_whole {
            pattern!(r#"([A-Za-z0-9+/=]+)["',\x20\r]*$"#)
        } else {
            pattern!(r#"([A-Za-z0-9+/=]{40,})["',\x20\r]*$"#)
        };
        let block = slice(rest, 0..end.unwrap_or(rest.len()));
        // A key whose line breaks became spaces is one line.
        let body = if is_whole && !block.contains('\n') { pattern!(r"([A-Za-z0-9+/=]+)") } else { body };
        lines.extend(groups(body, block).map(|at| start + at.start..start + at.end));
    }
    lines
}
