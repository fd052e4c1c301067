//! Issues and comments as GitHub's REST API gives them, and as `gh issue list --json` does.

use serde::{Deserialize, Deserializer, de};

use super::{IssueAddress, Post, Thread, Voice};

/// Why some JSON is not an issue, or not a list of comments.
#[derive(Debug, thiserror::Error)]
#[error("not {expected} from GitHub: {error}")]
pub struct ThreadError {
    expected: &'static str,
    error: serde_json::Error,
}

#[derive(Deserialize)]
struct Issue {
    /// Tells an issue from the object in which GitHub reports an error.
    #[serde(rename = "number")]
    _number: u64,
    title: Option<String>,
    body: Option<String>,
    #[serde(alias = "author")]
    user: Option<User>,
    #[serde(default, deserialize_with = "list_or_count")]
    comments: Vec<Comment>,
    labels: Option<Vec<Label>>,
    /// In the REST API the issue's own endpoint; in `gh`'s output its page.
    url: Option<String>,
    html_url: Option<String>,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Label {
    Name(String),
    Object { name: Option<String> },
}

#[derive(Deserialize)]
struct Comment {
    body: Option<String>,
    #[serde(alias = "author")]
    user: Option<User>,
}

#[derive(Deserialize)]
struct User {
    login: Option<String>,
}

impl Thread {
    /// Reads one issue. The comments that `gh` puts inside it are read too; the REST API's need [`Thread::add_comments`].
    pub fn parse(issue: &[u8]) -> Result<Thread, ThreadError> {
        let issue: Issue =
            serde_json::from_slice(issue).map_err(|error| ThreadError { expected: "an issue", error })?;
        let name = |label| match label {
            Label::Name(name) => Some(name),
            Label::Object { name } => name,
        };
        let mut thread = Thread {
            labels: issue.labels.into_iter().flatten().filter_map(name).collect(),
            repository: issue.html_url.or(issue.url).and_then(|url| Some(IssueAddress::parse(&url)?.repository)),
            title: issue.title.unwrap_or_default(),
            reporter: login(issue.user),
            posts: vec![Post { voice: Voice::Reporter, body: issue.body.unwrap_or_default() }],
            attachments: Vec::new(),
        };
        thread.extend(issue.comments);
        Ok(thread)
    }

    /// Adds the next page of comments, oldest first.
    pub fn add_comments(&mut self, page: &[u8]) -> Result<(), ThreadError> {
        let comments =
            serde_json::from_slice(page).map_err(|error| ThreadError { expected: "a list of comments", error })?;
        self.extend(comments);
        Ok(())
    }

    fn extend(&mut self, comments: Vec<Comment>) {
        for Comment { body, user } in comments {
            let body = body.unwrap_or_default();
            let voice = if Thread::has_marker(&body) {
                Voice::Gputriage
            } else if self.reporter.is_some() && login(user) == self.reporter {
                Voice::Reporter
            } else {
                Voice::Other
            };
            self.posts.push(Post { voice, body });
        }
    }
}

/// Every deleted account is `ghost` or has no login, so two of them need not be one person.
fn login(user: Option<User>) -> Option<String> {
    Some(user?.login?.to_ascii_lowercase()).filter(|login| !login.is_empty() && login != "ghost")
}

fn list_or_count<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<Comment>, D::Error> {
    struct Visitor;
    impl<'de> de::Visitor<'de> for Visitor {
        type Value = Vec<Comment>;

        fn expecting(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
            f.write_str("a list of comments or their number")
        }

        fn visit_u64<E>(self, _: u64) -> Result<Vec<Comment>, E> {
            Ok(Vec::new())
        }

        fn visit_unit<E>(self) -> Result<Vec<Comment>, E> {
            Ok(Vec::new())
        }

        fn visit_seq<A: de::SeqAccess<'de>>(self, list: A) -> Result<Vec<Comment>, A::Error> {
            Vec::deserialize(de::value::SeqAccessDeserializer::new(list))
        }
    }
    deserializer.deserialize_any(Visitor)
}
