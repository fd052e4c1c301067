//! Screen readers, keyboards and phones.

use std::{env, fs};

use fantoccini::key::Key;
use serde_json::json;

use crate::{NO_DEVICE, ORDINAL, answer, driver::Browser, harness::facts, listing, open_page, ranks};

fn axe_core() -> String {
    let fetched = concat!(env!("CARGO_MANIFEST_DIR"), "/target/axe-core/axe.min.js");
    let path = env::var("AXE_CORE").unwrap_or_else(|_| fetched.to_owned());
    fs::read_to_string(&path)
        .unwrap_or_else(|_| panic!("{path} is missing; run scripts/fetch-axe-core.sh, or set AXE_CORE"))
}

#[track_caller]
fn audit(browser: &Browser) {
    browser.wait_for_none("[aria-busy=true]");
    for (scheme, width) in [("light", 1400), ("dark", 1400), ("light", 360)] {
        browser.emulate(scheme, width, 900);
        let violations = "return axe.run().then(it => it.violations.map(it => [it.id, it.impact, it.nodes.slice(0, 3).map(it => it.html)]))";
        assert_eq!(browser.run(violations, ()), json!([]), "{scheme}, {width} wide");
        assert_eq!(browser.run("return document.documentElement.scrollWidth <= innerWidth", ()), true, "{width} wide");
    }
    browser.emulate("light", 1400, 900);
}

#[test]
fn axe_finds_nothing_in_any_view() {
    let (server, browser) = open_page();
    browser.devtools("Runtime.evaluate", json!({ "expression": axe_core() }));
    audit(&browser);
    browser.click("[data-example=DALI]");
    browser.wait_for(".line.harmless");
    audit(&browser);

    browser.paste(NO_DEVICE);
    browser.click("[data-answer]");
    browser.click("[data-action=connect-agent]");
    let command = browser.wait_for("[data-upload-url]");
    browser.run("document.querySelectorAll('details').forEach(it => it.open = true)", ());
    audit(&browser);
    server.post(command.rsplit(' ').next().unwrap(), &facts("a", 0));
    browser.pick(&[&browser.write("empty.log", "")]);
    browser.wait_for("[data-changes]");
    browser.wait_for("[role=alert]");
    audit(&browser);

    browser.click("[data-action=share]");
    browser.wait_for("dialog[open]");
    audit(&browser);
    browser.click("[data-action=close-share]");
    browser.click("nav a[href='#/catalogue']");
    browser.wait_for(".packages");
    audit(&browser);
    browser.type_into("input[type=search]", "driver");
    audit(&browser);
    browser.click(".shelves a");
    browser.wait_for(".topic");
    audit(&browser);
}

#[test]
fn axe_finds_nothing_in_any_kind_of_answer() {
    let (_server, browser) = open_page();
    browser.devtools("Runtime.evaluate", json!({ "expression": axe_core() }));
    for (log, selector) in [
        (answer::OLD_DRIVER, "[data-setting=uv]"),
        (answer::KNOWN_PROBLEM, "[data-problem]"),
        (answer::UNKNOWN, "[data-verdict]"),
        (&ranks::hang(8, 2), "[data-ranks]"),
        (&format!("{:#}", listing::notebook()), "[data-cell]"),
    ] {
        browser.paste(log);
        browser.wait_for(selector);
        audit(&browser);
    }
}

#[test]
fn the_keyboard_is_enough_and_the_answer_is_announced() {
    let (_server, browser) = open_page();
    let reach = |selector: &str| {
        browser.wait_for(selector);
        let arrived = (0..60).any(|_| {
            browser.press(&Key::Tab);
            !browser.texts(&format!("{selector}:focus-visible")).is_empty()
        });
        assert!(arrived, "Tab never reaches {selector}");
    };
    browser.wait_for("textarea:focus");
    browser.press(&ORDINAL.replace('\n', &Key::Enter));
    browser.wait_for_text(".unseen[role=status]", "likely: ");
    reach("[data-answer='gpu.count=1']");
    browser.press(&Key::Space);
    browser.wait_for_text(".unseen[role=status]", "confirmed: ");
    browser.wait_for("[data-answer='gpu.count=1']:focus");

    reach("[data-action=share]");
    browser.press(&Key::Enter);
    browser.wait_for("dialog[open] :focus");
    browser.press(&Key::Escape);
    browser.wait_for_none("dialog");
    browser.wait_for("[data-action=share]:focus");
}
