//! An issue: the thread that the analyzer reads, and what the command needs to know about it besides.

use gputriage_analyzer::{IssueAddress, Thread};
use serde::{Deserialize, de::IgnoredAny};

pub struct Issue {
    pub about: About,
    pub thread: Thread,
    /// What could not be read, in words for the reporter.
    pub notes: Vec<String>,
}

/// The fields have these names in the REST API and, with the aliases, in `gh`'s output.
#[derive(Deserialize)]
pub struct About {
    pub number: u64,
    pub title: Option<String>,
    state: Option<String>,
    /// In the REST API the issue's own endpoint; in `gh`'s output its page.
    pub url: Option<String>,
    html_url: Option<String>,
    #[serde(alias = "updatedAt")]
    pub updated_at: Option<String>,
    #[serde(default)]
    pub locked: bool,
    #[serde(skip)]
    labels: Vec<String>,
    pull_request: Option<IgnoredAny>,
    #[serde(default, rename = "comments", deserialize_with = "count")]
    pub comment_count: Option<u64>,
    /// The comments with gputriage's marker, whoever wrote them.
    #[serde(skip)]
    pub marked: Vec<Comment>,
    /// An attachment could not be fetched this time, so the diagnosis may lack what an earlier one had.
    #[serde(skip)]
    pub incomplete: bool,
}

#[derive(Deserialize)]
pub struct Comment {
    pub id: u64,
    pub body: Option<String>,
    pub user: Option<User>,
}

#[derive(Deserialize)]
pub struct User {
    pub login: String,
    #[serde(default, rename = "type")]
    kind: String,
}

impl Issue {
    pub fn parse(json: &str) -> Result<Issue, String> {
        let about: About = serde_json::from_str(json).map_err(|error| format!("not an issue from GitHub: {error}"))?;
        let thread = Thread::parse(json.as_bytes()).map_err(|error| error.to_string())?;
        Ok(Issue { about: About { labels: thread.labels().to_vec(), ..about }, thread, notes: Vec::new() })
    }
}

impl About {
    /// Unknown for an export without that field.
    pub fn is_open(&self) -> Option<bool> {
        self.state.as_ref().map(|state| state.eq_ignore_ascii_case("open"))
    }

    pub fn is_pull_request(&self) -> bool {
        self.pull_request.is_some()
    }

    pub fn labels(&self) -> impl Iterator<Item = &str> {
        self.labels.iter().map(String::as_str)
    }

    fn address(&self) -> Option<IssueAddress> {
        IssueAddress::parse(self.html_url.as_ref().or(self.url.as_ref())?)
    }

    pub fn repository(&self) -> Option<String> {
        Some(self.address()?.repository)
    }

    /// Its page, put together from checked parts, so that it is safe as a link.
    pub fn page(&self) -> Option<String> {
        let address = self.address()?;
        Some(format!("https://{}/{}/issues/{}", address.host?, address.repository, address.number?))
    }
}

impl User {
    pub fn is_bot(&self) -> bool {
        self.kind == "Bot" || self.login.ends_with("[bot]")
    }
}

/// The REST API has the number of comments where `gh` has the comments.
fn count<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<Option<u64>, D::Error> {
    Ok(<&serde_json::value::RawValue>::deserialize(deserializer)?.get().parse().ok())
}
