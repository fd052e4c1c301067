//! Issues from a file: what `gh issue list --json`, `gh issue view --json` or `gh api --paginate` wrote.

use std::{
    collections::{BTreeSet, HashMap},
    io::{self, Read},
    path::Path,
};

use gputriage_input::{Unreadable, is_standard_stream, open};
use rayon::prelude::*;
use serde::de::IgnoredAny;
use serde_json::value::RawValue;

use super::{inert, issue::Issue};
use crate::error::Error;

const HOW: &str = "make it with `gh issue list --json number,title,body,author,comments,state,labels,url,updatedAt`";
/// `gh issue list` gives no more of an issue's comments than this.
const LISTED_COMMENTS: usize = 100;

pub struct Export {
    /// The repository, if the issues name it, and otherwise the file.
    pub name: String,
    pub issues: Vec<Issue>,
    /// It holds one issue alone.
    pub is_one_issue: bool,
}

/// `exports/issues.json` also has the shape of OWNER/REPO, and a slip in it must not send a request.
pub fn is_meant(target: &str) -> bool {
    let path = Path::new(target);
    is_standard_stream(path)
        || (path.exists() && !path.is_dir())
        || (target.ends_with(".json") && !target.contains("://"))
}

pub fn read(path: &Path) -> Result<Export, Error> {
    let (name, mut bytes) = (gputriage_input::name(path), Vec::new());
    let read = if is_standard_stream(path) {
        io::stdin().read_to_end(&mut bytes)
    } else {
        open(path)?.read_to_end(&mut bytes)
    };
    read.map_err(|error| Unreadable::new(path, error))?;
    // PowerShell's `>` writes UTF-16, with a mark that says so.
    let (text, _, _) = encoding_rs::UTF_8.decode(&bytes);
    let bad = |what: String| Error::Input(format!("{name} {what}; {HOW}"));

    let items = items(&text).map_err(|error| bad(format!("is not a list of issues ({error})")))?;
    if text.trim().is_empty() {
        return Err(bad("is empty".to_owned()));
    }
    let parse = |(index, item): (usize, &&RawValue)| {
        Issue::parse(item.get())
            .map_err(|error| bad(format!("has an item {} that is {}", index + 1, inert::line(&error))))
    };
    let issues: Vec<_> = items.par_iter().enumerate().map(parse).collect();
    let mut issues = issues.into_iter().collect::<Result<Vec<_>, _>>()?;
    issues.iter_mut().filter(|issue| issue.thread.comment_count() == LISTED_COMMENTS).for_each(note_the_cut);
    if let Some(first) = items.first() {
        check_fields(first, bad)?;
    }
    let mut repositories: BTreeSet<String> = issues.iter().filter_map(|issue| issue.about.repository()).collect();
    if repositories.len() > 1 {
        return Err(bad("has issues of several repositories, whose numbers would clash".to_owned()));
    }
    let name = repositories.pop_first().unwrap_or_else(|| inert::line(&name));
    Ok(Export { name, is_one_issue: issues.len() == 1, issues })
}

fn note_the_cut(issue: &mut Issue) {
    let (number, cut) =
        (issue.about.number, format!("has {LISTED_COMMENTS} comments, the most that `gh issue list` gives"));
    eprintln!("#{number} {cut}; `gh issue view {number} --json` gives any later ones.");
    issue.notes.push(format!("The export {cut}, so later ones may be missing."));
}

/// The issues in any run of lists and single issues.
fn items(text: &str) -> serde_json::Result<Vec<&RawValue>> {
    let mut items = Vec::new();
    for value in serde_json::Deserializer::from_str(text).into_iter::<&RawValue>() {
        match value? {
            list if list.get().starts_with('[') => items.append(&mut serde_json::from_str(list.get())?),
            issue => items.push(issue),
        }
    }
    Ok(items)
}

/// `gh` writes only the fields that it is asked for, and a missing one would quietly make the diagnoses worse.
fn check_fields(issue: &RawValue, bad: impl Fn(String) -> Error) -> Result<(), Error> {
    let fields: HashMap<String, IgnoredAny> = serde_json::from_str(issue.get()).unwrap_or_default();
    let has = |field: &str| fields.contains_key(field);
    if !has("body") {
        return Err(bad("has no field body, where the logs are".to_owned()));
    }
    if has("user") || !has("author") || !has("comments") {
        eprintln!("Comments are read only where an export has both author and comments; {HOW}.");
    }
    Ok(())
}
