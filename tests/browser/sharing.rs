//! Share: nothing leaves before it is shown, the link opens the same diagnosis, and only its author deletes it.

use crate::{
    MARKUP, NO_DEVICE, ORDINAL,
    driver::Browser,
    harness::{Server, eventually, facts},
    stand_ins::Tap,
};

#[test]
fn a_share_is_previewed_opened_and_deleted() {
    let server = Server::start(&[]);
    let tap = Tap::before(server.address());
    let author = Browser::open(&tap.url);
    let private = "(base) carla@rig-seven:~$ export HF_TOKEN=abcdef123456\n";
    author.paste(&format!("{private}{MARKUP}\n{NO_DEVICE}"));
    author.pick(&[&author.write("facts.json", facts("rig-eight", 0)), &author.write("carla.log", "from rig-seven\n")]);
    author.wait_for_lead("device.none-present", "confirmed");

    author.click("[data-action=share]");
    assert!(author.wait_for("dialog[open] textarea").starts_with("(base) USER@HOST1:~$ export HF_TOKEN=SECRET\n"));
    author.click("dialog .fold");
    author.wait_for_text("dialog pre", "gputriage-facts");
    author.type_into("dialog textarea", "added by the author");
    assert!(!tap.sent().contains("POST") && author.texts("dialog [role=alert]").is_empty());
    author.click("[data-action=create-share]");
    let link = author.copy("[data-share-url] + .copy");
    assert!(["carla", "rig-", "abcdef123456"].iter().all(|word| !tap.sent().contains(word)), "{}", tap.sent());

    let reader = Browser::open(&server.url);
    reader.paste(ORDINAL);
    reader.go(&format!("{}{}", server.url, &link[link.find('#').unwrap()..]));
    reader.wait_for_lead("device.none-present", "confirmed");
    reader.wait_for_text(".listing", MARKUP);
    assert!(reader.wait_for("textarea").contains("added by the author"));
    assert!(reader.texts(".injected, [data-action=delete-share]").is_empty());

    author.click("[data-action=close-share]");
    author.wait_for_none("dialog");
    author.go(&link);
    author.click(".banner [data-action=delete-share]");
    author.wait_for_text("[role=alert]", "has been deleted");
    assert!(!server.has_on_disk("added by the author"));

    reader.reload();
    reader.wait_for_text("[role=alert]", "This shared case is unknown, has expired or was deleted");
    reader.click(".brand");
    reader.wait_for_text("textarea", ORDINAL);
}

#[test]
fn a_share_that_fails_says_so_and_keeps_the_edits() {
    let (mut server, browser) = crate::open_page();
    browser.paste(ORDINAL);
    browser.click("[data-action=share]");
    browser.type_into("dialog[open] textarea", "an edit");
    server.kill();
    browser.click("[data-action=create-share]");
    browser.wait_for_text("dialog [role=alert]", "cannot be reached");
    server.start_again(&[]);
    browser.click("[data-action=create-share]");
    browser.wait_for("[data-share-url]");
    assert!(server.has_on_disk("an edit"));
}

#[test]
fn a_share_that_is_cancelled_on_its_way_is_deleted() {
    let (server, browser) = crate::open_page();
    browser.paste(&format!("{ORDINAL}second thoughts\n"));
    browser.click("[data-action=share]");
    browser.wait_for("dialog[open] textarea");
    browser.run(
        "const real = fetch, gate = new Promise((open) => window.answer = open);
         window.fetch = async (...all) => { const reply = await real(...all); await gate; return reply }",
        (),
    );
    browser.click("[data-action=create-share]");
    eventually("the share arrives", || server.has_on_disk("second thoughts"));
    browser.click("[data-action=close-share]");
    browser.wait_for_none("dialog");
    browser.run("answer()", ());
    eventually("the share is deleted", || !server.has_on_disk("second thoughts"));
}

#[test]
fn a_notebook_is_shared_as_text_without_its_secrets() {
    let (server, browser) = crate::open_page();
    let traceback = [
        "\x1b[32m----> 1\x1b[39m login(token=\x1b[33m\"\x1b[39m\x1b[33mopen-sesame\x1b[39m\x1b[33m\"\x1b[39m)",
        ORDINAL,
    ];
    let cell =
        serde_json::json!({ "cell_type": "code", "source": ["train()"], "outputs": [{ "traceback": traceback }] });
    browser.pick(&[&browser.write("run.ipynb", format!("{:#}", serde_json::json!({ "cells": [cell] })))]);
    browser.click("[data-action=share]");
    browser.wait_for_text("dialog[open] textarea", "login(token=\"SECRET\")");
    assert!(browser.texts("dialog [role=alert]").is_empty());
    browser.click("[data-action=create-share]");
    browser.wait_for("[data-share-url]");
    assert!(server.has_on_disk("In [ ]: train()") && !server.has_on_disk("sesame") && !server.has_on_disk("cell_type"));
}
