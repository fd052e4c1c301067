//! An issue's URL, against a stand-in for GitHub's API.

use std::{
    process::Command,
    sync::atomic::{AtomicBool, Ordering},
    thread,
};

use serde_json::json;

use crate::{
    MARKUP, NO_DEVICE, ORDINAL,
    driver::Browser,
    harness::{GPUTRIAGE, PATIENCE, Server},
    stand_ins,
};

fn github(path: &str) -> (u16, Vec<u8>) {
    let comment = |login: &str, body: &str| json!({ "user": { "login": login }, "body": body });
    let (status, json) = match path.strip_prefix("/repos/acme/heat/issues/").unwrap_or_default() {
        "7" => {
            let body = format!("@everyone {MARKUP}\n```\n{NO_DEVICE}```");
            (
                200,
                json!({ "number": 7, "title": "Crash", "user": { "login": "reporter" }, "body": body, "comments": 101 }),
            )
        }
        "7/comments?per_page=100&page=1" => {
            (200, vec![comment("bystander", "Same here.\nRuntimeError: CUDA error: out of memory"); 100].into())
        }
        "7/comments?per_page=100&page=2" => (200, json!([comment("reporter", "NVIDIA GPUs on the PCI bus: 0")])),
        "8" => (403, json!({ "message": "API rate limit exceeded for 192.0.2.7." })),
        "10" => (403, json!({ "message": "Repository access blocked" })),
        "11" => (200, json!({ "number": 11, "user": { "login": "reporter" }, "body": NO_DEVICE, "comments": 0 })),
        "12" => (200, json!({ "number": 12, "user": { "login": "carla" }, "body": NO_DEVICE, "comments": 2 })),
        "12/comments?per_page=100&page=1" => {
            let later = format!("Now I get a different error:\n```\n{ORDINAL}```");
            (200, json!([comment("dmitri", "RuntimeError: CUDA error: out of memory"), comment("carla", &later)]))
        }
        _ => (404, json!({ "message": "Not Found" })),
    };
    (status, json.to_string().into_bytes())
}

fn open_page(api: &str) -> (Server, Browser) {
    let mut command = Command::new(GPUTRIAGE);
    command.env("GITHUB_API_URL", api);
    let server = Server::start_as(command, &[]);
    let browser = Browser::open(&server.url);
    (server, browser)
}

#[test]
fn an_issue_is_read_as_a_thread_and_answered() {
    let api = stand_ins::host(github);
    let (server, browser) = open_page(&api);
    for not_a_request in
        [format!("see {api}/acme/heat/issues/7"), "https://elsewhere.example/acme/heat/issues/7".to_owned()]
    {
        browser.paste(&not_a_request);
        browser.wait_for_text(".listing", &not_a_request);
    }
    assert!(browser.requests().iter().all(|url| url.starts_with(&server.url)));

    browser.paste(&format!("{api}/acme/heat/issues/7"));
    assert!(browser.wait_for_lead("device.none-present", "confirmed").contains("comment 101"));
    browser.wait_for_text(".listing", MARKUP);
    assert!(browser.texts(".injected, [data-cause^=memory]").is_empty());
    let reply = browser.copy("[data-action=copy-reply]");
    assert!(reply.contains("device.none-present") && !reply.contains("@everyone"), "{reply}");

    for (number, words) in [(8, "hourly limit"), (9, "does not exist, or is private"), (10, "access blocked")] {
        browser.paste(&format!("{api}/acme/heat/issues/{number}"));
        assert_eq!(browser.wait_for_text("[role=alert]", words).contains("limit"), number == 8);
    }
}

#[test]
fn text_after_the_url_is_read_with_the_issue() {
    let api = stand_ins::host(github);
    let (_server, browser) = open_page(&api);
    browser.paste(&format!("{api}/acme/heat/issues/11\nNVIDIA GPUs on the PCI bus: 0\n"));
    let answer = browser.wait_for_lead("device.none-present", "confirmed");
    assert!(answer.contains("description:11") && answer.contains("line 2"), "{answer}");
}

#[test]
fn a_shared_issue_keeps_who_said_what_and_names_nobody() {
    let api = stand_ins::host(github);
    let (server, browser) = open_page(&api);
    browser.paste(&format!("{api}/acme/heat/issues/12"));
    browser.wait_for_lead("device.ordinal-out-of-range", "likely");
    let causes = browser.texts("[data-cause] .about a");
    browser.click("[data-action=share]");
    browser.wait_for_text("dialog[open] summary", "What others wrote in the issue (1)");
    assert!(browser.texts("dialog [role=alert]").is_empty());
    browser.click("[data-action=create-share]");
    browser.go(&browser.wait_for("[data-share-url]"));
    browser.wait_for_text("[data-file]", "shared issue");
    assert!(browser.wait_for_lead("device.ordinal-out-of-range", "likely").contains("comment 2:4"));
    assert_eq!(browser.texts("[data-cause] .about a"), causes);
    assert!(!server.has_on_disk("carla") && !server.has_on_disk("dmitri"));
}

#[test]
fn when_github_is_silent_it_says_so_and_can_try_again() {
    let is_first = AtomicBool::new(true);
    let api = stand_ins::host(move |path| {
        is_first.swap(false, Ordering::Relaxed).then(|| thread::sleep(PATIENCE));
        github(path)
    });
    let (_server, browser) = open_page(&api);
    browser.paste(&format!("{api}/acme/heat/issues/11"));
    browser.wait_for_text("[role=alert]", "GitHub does not answer");
    browser.click("[data-action=try-again]");
    browser.wait_for("article[data-confidence=possible]");
}
