//! Decides what is written to GitHub: one comment of gputriage's own, and one label.

use gputriage_analyzer::{Confidence, Silence, Thread};
use serde::Serialize;

use super::{
    github::{ApiError, GitHub},
    issue::{About, Comment},
    report::Entry,
};
use crate::error::Error;

const LABEL_PREFIX: &str = "gputriage:";
const LONGEST_LABEL: usize = 50;
const MOST_TRIES: u32 = 3;
const WITHDRAWN: &str = "gputriage has withdrawn its diagnosis: it no longer fits what the issue says.\n";

#[derive(Clone, Copy, clap::Args)]
pub struct Writes {
    /// Post the reply, or update the one posted before; nothing is posted when there is nothing sure to say
    #[arg(long)]
    comment: bool,
    /// Label the issue gputriage:CAUSE, when it gets a reply whose cause is likely or confirmed
    #[arg(long)]
    label: bool,
}

impl Writes {
    pub fn any(self) -> bool {
        self.comment || self.label
    }
}

/// What became of the comment.
#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Outcome {
    Posted,
    Updated,
    Unchanged,
}

pub struct Publisher<'a> {
    github: &'a GitHub,
    writes: Writes,
    /// The issue was named, and so is written to even if it is closed.
    named: bool,
    /// The token's account, once asked for. An app's token, such as a workflow's, has none.
    login: Option<Option<String>>,
}

impl<'a> Publisher<'a> {
    pub fn new(github: &'a GitHub, writes: Writes, named: bool) -> Result<Self, Error> {
        if writes.any() && !github.has_token() {
            return Err(Error::Input(
                "--comment and --label need GITHUB_TOKEN, with write access to issues".to_owned(),
            ));
        }
        Ok(Publisher { github, writes, named, login: None })
    }

    pub fn publish(&mut self, entry: &mut Entry) -> Result<(), ApiError> {
        let about = &entry.about;
        if !self.writes.any() || (!self.named && (about.locked || about.is_open() == Some(false))) {
            return Ok(());
        }
        if about.incomplete {
            self.say(about, "left as it is, since an attachment could not be fetched");
            return Ok(());
        }
        // An earlier reply may be what solved it, and stays for the next person.
        if entry.silence == Some(Silence::Solved) {
            self.say(about, &format!("left as it is, since {}", Silence::Solved));
            return Ok(());
        }
        if self.writes.comment {
            entry.comment = self.comment(about, entry.reply().as_deref())?;
            let what = match (entry.comment, entry.silence) {
                (Some(Outcome::Updated), Some(why)) => &format!("withdrew the reply, since {why}"),
                (_, Some(why)) => &format!("{why}, so nothing was posted"),
                (Some(Outcome::Posted), None) => "posted the reply",
                (Some(Outcome::Updated), None) => "updated the reply",
                (_, None) => "the reply is up to date",
            };
            self.say(about, what);
        }
        if self.writes.label {
            let sure = entry.lead().filter(|lead| entry.silence.is_none() && lead.confidence > Confidence::Possible);
            let label = sure.map(|lead| format!("{LABEL_PREFIX}{}", lead.cause).chars().take(LONGEST_LABEL).collect());
            self.label(about, label.as_ref())?;
            entry.label = label;
        }
        Ok(())
    }

    fn say(&self, issue: &About, what: &str) {
        self.github.say(&format!("#{}: {what}.", issue.number));
    }

    fn comment(&mut self, issue: &About, reply: Option<&str>) -> Result<Option<Outcome>, ApiError> {
        let body = format!("{}\n{}", Thread::MARKER, reply.unwrap_or(WITHDRAWN));
        match self.own(&issue.marked)? {
            Some(own) if has_body(own, &body) => return Ok(Some(Outcome::Unchanged)),
            None if reply.is_none() => return Ok(None),
            _ => {}
        }
        // The comments are listed afresh before each try: the ones at hand can be from the cache, and a request that
        // ended in a server error can still have made one.
        let mut tries = 0;
        loop {
            tries += 1;
            let marked = self.github.marked_comments(issue)?;
            let sent = match self.own(&marked)? {
                Some(own) if has_body(own, &body) => {
                    return Ok(Some(if tries > 1 { Outcome::Posted } else { Outcome::Unchanged }));
                }
                Some(own) => self.github.edit_comment(issue, own.id, &body).map(|()| Outcome::Updated),
                None if reply.is_none() => return Ok(None),
                None => self.github.post_comment(issue, &body).map(|()| Outcome::Posted),
            };
            match sent {
                Ok(outcome) => return Ok(Some(outcome)),
                Err(error) if error.is_passing() && tries < MOST_TRIES => {}
                Err(error) => return Err(error),
            }
        }
    }

    /// Anybody can copy the marker into a comment, so the author decides.
    fn own<'c>(&mut self, marked: &'c [Comment]) -> Result<Option<&'c Comment>, ApiError> {
        if !marked.is_empty() && self.login.is_none() {
            self.login = Some(self.github.login()?);
        }
        let authors = || marked.iter().filter_map(|comment| Some((comment, comment.user.as_ref()?)));
        let own = match self.login.as_ref().and_then(Option::as_ref) {
            Some(login) => authors().find(|(_, user)| user.login.eq_ignore_ascii_case(login)),
            // An app cannot ask for its own name. Only apps that the repository has installed can write as bots.
            None => {
                authors().filter(|(_, user)| user.is_bot()).min_by_key(|(_, user)| user.login != "github-actions[bot]")
            }
        };
        Ok(own.map(|(comment, _)| comment))
    }

    fn label(&self, issue: &About, wanted: Option<&String>) -> Result<(), ApiError> {
        let is_wanted = |label: &str| wanted.is_some_and(|wanted| wanted.eq_ignore_ascii_case(label));
        if let Some(label) = wanted.filter(|_| !issue.labels().any(is_wanted)) {
            self.github.add_label(issue, label)?;
            self.say(issue, &format!("labelled {label}"));
        }
        for stale in issue.labels().filter(|label| label.starts_with(LABEL_PREFIX) && !is_wanted(label)) {
            match self.github.remove_label(issue, stale) {
                Err(error) if !error.is_gone() => return Err(error),
                _ => self.say(issue, &format!("removed the label {stale}")),
            }
        }
        Ok(())
    }
}

/// GitHub trims a comment, and a browser that edits it changes its line ends.
fn has_body(comment: &Comment, body: &str) -> bool {
    comment.body.as_ref().is_some_and(|old| old.trim().lines().eq(body.trim().lines()))
}
