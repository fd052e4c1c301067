//! Fetches an issue from GitHub's API, without credentials, when the person's text begins with its URL.

use js_sys::Array;
use web_sys::AbortSignal;

use gputriage_analyzer::IssueAddress;

use crate::browser::{NoAnswer, Request, setting};

const COMMENTS_PER_PAGE: usize = 100;
const MOST_PAGES: usize = 10;

#[derive(Clone, PartialEq)]
pub struct Issue {
    repository: String,
    number: u64,
}

#[derive(serde::Deserialize)]
struct Counts {
    comments: usize,
}

#[derive(serde::Deserialize)]
struct Refusal {
    message: String,
}

/// A text's first word, and the text without it. The lines keep their numbers.
pub fn split_off_url(text: &str) -> (&str, String) {
    let url = text.split_whitespace().next().unwrap_or_default();
    (url.trim_end_matches(['.', ',', ';', ':']), text.replacen(url, "", 1))
}

impl Issue {
    /// Only a URL on the GitHub that the page is set up for counts.
    pub fn named_by(text: &str) -> Option<Issue> {
        let address = IssueAddress::parse(split_off_url(text).0)?;
        let api = setting("github");
        let api_host = api.split('/').nth(2)?;
        let host = address.host?;
        (host == api_host.trim_start_matches("api."))
            .then_some(Issue { repository: address.repository, number: address.number? })
    }

    pub fn name(&self) -> String {
        format!("{}#{}", self.repository, self.number)
    }

    /// The issue, then each page of its comments, as JSON strings.
    pub async fn fetch(&self, signal: &AbortSignal) -> Result<Array, String> {
        let issue = self.get("", signal).await?;
        // The Worker says what is wrong with an answer that is no issue.
        let pages = serde_json::from_str(&issue).map_or(0, |it: Counts| it.comments.div_ceil(COMMENTS_PER_PAGE));
        if pages > MOST_PAGES {
            return Err(format!("{} has too many comments for the page; use `gputriage triage`.", self.name()));
        }
        let thread = Array::of1(&issue.into());
        for page in 1..=pages {
            thread
                .push(&self.get(&format!("/comments?per_page={COMMENTS_PER_PAGE}&page={page}"), signal).await?.into());
        }
        Ok(thread)
    }

    async fn get(&self, part: &str, signal: &AbortSignal) -> Result<String, String> {
        let url = format!("{}repos/{}/issues/{}{part}", setting("github"), self.repository, self.number);
        let why = match (Request { method: "GET", url: &url, signal: Some(signal), ..Request::default() }).send().await
        {
            Ok((200, json)) => return Ok(json),
            Ok((status, body)) => reason(status, &body),
            Err(NoAnswer::Unreachable) => "GitHub cannot be reached".to_owned(),
            Err(NoAnswer::Silent) => "GitHub does not answer".to_owned(),
        };
        Err(format!("{} could not be read: {why}. Paste its text instead, or use `gputriage triage`.", self.name()))
    }
}

/// GitHub answers 403 to much besides a limit, and says which it is in the message.
fn reason(status: u16, body: &str) -> String {
    let message = serde_json::from_str(body).map(|it: Refusal| it.message).unwrap_or_default();
    let says = |words: &str| message.to_ascii_lowercase().contains(words);
    match status {
        401 | 404 => "it does not exist, or is private".to_owned(),
        410 => "it was deleted".to_owned(),
        403 | 429 if says("rate limit") && !says("secondary") => {
            "GitHub's hourly limit for your address is used up".to_owned()
        }
        403 | 429 if status == 429 || says("rate limit") => "GitHub asks for a minute's pause".to_owned(),
        _ if message.is_empty() => format!("GitHub answered with status {status}"),
        _ => format!("GitHub answered with status {status}, “{message}”"),
    }
}
