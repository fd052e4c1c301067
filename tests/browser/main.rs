//! The page in real Chromium and Firefox, with the real server and the real agent.

#![allow(clippy::unwrap_used)]

mod access;
mod agent;
mod answer;
mod catalogue;
mod cluster;
mod diagnosing;
mod driver;
mod export;
mod files;
mod firefox;
mod github;
#[path = "../serve/harness.rs"]
mod harness;
mod knowledge;
mod listing;
mod ranks;
mod released;
mod replacing;
mod sharing;
mod stand_ins;

/// A failure with several possible causes, which the text alone cannot settle.
const NO_DEVICE: &str = include_str!("../../web/app/examples/numba.log");
const ORDINAL: &str = "model.to('cuda:2')\nRuntimeError: CUDA error: invalid device ordinal\n";
/// It would add an element with this class if it were ever taken for HTML.
const MARKUP: &str = "<img class=injected src=x><b class=injected>bold";

fn open_page() -> (harness::Server, driver::Browser) {
    let server = harness::Server::start(&[]);
    let browser = driver::Browser::open(&server.url);
    (server, browser)
}
