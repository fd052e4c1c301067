//! Fetches the logs that the reporter attached: from GitHub's own hosts, without the token, and within a size limit.

use std::io::Read;

use reqwest::Url;

use super::{
    GitHub,
    error::{ApiError, Kind},
    request::{MOST_REDIRECTS, redirect},
    unpack::{self, MOST_BYTES},
};
use crate::triage::{inert, issue::Issue};

const MOST_FILES: usize = 8;

impl GitHub {
    /// A file that cannot be read becomes a note, and the rest of the thread still counts.
    pub fn add_attachments(&self, issue: &mut Issue) {
        let links = issue.thread.attachment_urls().into_iter().filter_map(|link| Some((Url::parse(&link).ok()?, link)));
        let logs: Vec<_> =
            links.filter(|(url, _)| self.hosts.is_attachment(url) && unpack::is_log(url.path())).collect();
        if logs.len() > MOST_FILES {
            issue.notes.push(format!("Only the first {MOST_FILES} attachments were read."));
        }
        for (url, link) in logs.iter().take(MOST_FILES) {
            let name = inert::line(link.rsplit('/').next().unwrap_or(link));
            // An attachment never changes.
            let fetched = self.cached(url, Some("attachment"), || self.download(url));
            issue.about.incomplete |= fetched.as_ref().is_err_and(ApiError::is_passing);
            match fetched.map_err(|error| error.to_string()).and_then(|bytes| unpack::attachment(&name, &bytes)) {
                Ok(unpack::Attachment { logs, notes }) => {
                    logs.into_iter().for_each(|(name, bytes)| issue.thread.attach(link, &name, bytes));
                    issue.notes.extend(notes);
                }
                Err(why) => issue.notes.push(format!("The attachment {name} was not read: {why}.")),
            }
        }
    }

    fn download(&self, first: &Url) -> Result<Vec<u8>, ApiError> {
        let refuse = |why: &str| Err(ApiError::new(Kind::Other, why.to_owned()));
        let mut url = first.clone();
        for _ in 0..=MOST_REDIRECTS {
            let response = self.http.get(url.clone()).send().map_err(|error| ApiError::unreachable(&url, &error))?;
            let status = response.status();
            match redirect(&url, status, response.headers()) {
                Some(next) if self.hosts.is_storage(&next) => url = next,
                Some(_) => return refuse("it leads away from GitHub"),
                None if !status.is_success() => {
                    let kind = if status.is_server_error() || status == 429 { Kind::Passing } else { Kind::Gone };
                    return Err(ApiError::new(kind, format!("GitHub answered {}", status.as_u16())));
                }
                None if response.content_length() > Some(MOST_BYTES) => return refuse(unpack::TOO_LARGE),
                None if response
                    .headers()
                    .get("content-type")
                    .is_some_and(|it| it.as_bytes().starts_with(b"text/html")) =>
                {
                    return refuse("GitHub wants a login for it");
                }
                None => {
                    let mut bytes = Vec::new();
                    let read = response.take(MOST_BYTES + 1).read_to_end(&mut bytes);
                    let length = read.map_err(|error| ApiError::unreachable(&url, &error))?;
                    return if length as u64 > MOST_BYTES { refuse(unpack::TOO_LARGE) } else { Ok(bytes) };
                }
            }
        }
        refuse("it redirects too often")
    }
}
