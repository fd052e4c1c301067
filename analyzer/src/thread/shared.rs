//! A thread as the posts of a share, and back. A share says only whether a post is the reporter's, and names nobody.

use serde_json::json;

use super::{TITLE, Thread, Voice, post_name};
use crate::share::{Log, Part};

#[doc(hidden)]
impl Thread {
    /// The title, then every post in order.
    pub fn to_posts(&self) -> Vec<Log> {
        let posts = self.posts.iter().enumerate().map(|(index, post)| Log {
            name: post_name(index),
            text: post.body.clone(),
            part: Some(if post.voice == Voice::Reporter { Part::Reporter } else { Part::Other }),
        });
        let title = Log { name: TITLE.to_owned(), text: self.title.clone(), part: Some(Part::Title) };
        [title].into_iter().chain(posts).collect()
    }

    /// The posts among these logs, as an issue for [`Thread::parse`]; `None` if there is none.
    pub fn json_of_posts(logs: &[Log]) -> Option<String> {
        let title = logs.iter().find(|log| log.part == Some(Part::Title)).map(|log| &log.text);
        let mut posts = logs.iter().filter(|log| matches!(log.part, Some(Part::Reporter | Part::Other)));
        let user = |is_reporter: bool| json!({ "login": if is_reporter { "reporter" } else { "other" } });
        let body = &posts.next()?.text;
        let comments: Vec<_> =
            posts.map(|post| json!({ "user": user(post.part == Some(Part::Reporter)), "body": post.text })).collect();
        Some(json!({ "number": 1, "title": title, "user": user(true), "body": body, "comments": comments }).to_string())
    }
}
