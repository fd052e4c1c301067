//! Calls to gputriage's own server, which an exported page may not have.

use serde::{Deserialize, de::DeserializeOwned};

use crate::browser::{NoAnswer, Request, setting};

pub struct Failure {
    pub sentence: String,
    /// What was asked for is not there, and asking again will not help.
    pub is_gone: bool,
}

#[derive(Deserialize)]
struct Refusal {
    error: String,
}

pub fn exists() -> bool {
    !setting("server").is_empty()
}

/// The body of a successful answer, which is `()` for a deletion. The request's URL is relative to the API.
pub async fn call<T: DeserializeOwned>(request: Request<'_>) -> Result<T, Failure> {
    let url = format!("{}api/v1/{}", setting("server"), request.url);
    let answer = Request { url: &url, ..request }.send().await;
    let trouble = if matches!(answer, Err(NoAnswer::Silent)) { "does not answer" } else { "cannot be reached" };
    // Also when a proxy answers in its place.
    answer.ok().and_then(|(status, body)| read(status, &body)).unwrap_or_else(|| {
        Err(Failure {
            sentence: format!("The server {trouble}; the diagnosis still works without it."),
            is_gone: false,
        })
    })
}

/// `None` if the answer is not one of the API's.
fn read<T: DeserializeOwned>(status: u16, body: &str) -> Option<Result<T, Failure>> {
    match status {
        204 => serde_json::from_str("null").ok().map(Ok),
        200..300 => serde_json::from_str(body).ok().map(Ok),
        _ => {
            let Refusal { error } = serde_json::from_str(body).ok()?;
            Some(Err(Failure { sentence: error, is_gone: status == 404 }))
        }
    }
}
