//! One log after another: nothing that was said of the first counts for the second, and nothing is lost.

use crate::{NO_DEVICE, ORDINAL, agent::connect, driver::Browser, harness::facts, open_page};

const NO_GPU: &str = "RuntimeError: No CUDA GPUs are available\n";

fn long(end: &str) -> String {
    "step 1 of many\n".repeat(10_000) + end
}

/// Waits for the open answer that a log without facts gets.
fn wait_until_open(browser: &Browser, words: &str) {
    browser.wait_for_text(".line.failure", words);
    browser.wait_for(".result[aria-busy=false] article[data-confidence=possible]");
}

#[test]
fn a_long_paste_replaces_what_is_selected_and_an_earlier_long_paste() {
    let (_server, browser) = open_page();
    browser.paste(ORDINAL);
    browser.wait_for_lead("device.ordinal-out-of-range", "likely");
    browser.paste(&long(NO_GPU));
    wait_until_open(&browser, "No CUDA GPUs");
    assert_eq!(browser.wait_for("textarea"), "");

    browser.paste(&long(ORDINAL));
    browser.wait_for_lead("device.ordinal-out-of-range", "likely");
    assert_eq!(browser.texts("[data-file]").len(), 1);

    // The output of a check adds to it, and another log replaces it.
    browser.paste("GPU 0: Tesla T4 (UUID: GPU-1)\n");
    browser.wait_for_lead("device.ordinal-out-of-range", "confirmed");
    browser.paste(NO_GPU);
    wait_until_open(&browser, "No CUDA GPUs");
    browser.click("[data-action=use-again]");
    browser.wait_for_text(".files", "(2) long paste");
}

#[test]
fn an_answer_is_set_aside_for_a_log_with_the_same_banner_but_not_for_one_that_grows() {
    let (_server, browser) = open_page();
    let banner = "== The trainer starts, and prints far more than any error does ==\n".repeat(20);
    browser.paste(&format!("{banner}{NO_DEVICE}"));
    browser.click("[data-answer='gpu.present=false']");
    browser.wait_for_lead("device.none-present", "confirmed");
    browser.paste(&format!("{banner}{NO_DEVICE}and one more line\n"));
    browser.wait_for_text(".listing", "and one more line");
    browser.wait_for_lead("device.none-present", "confirmed");

    browser.paste(&format!("{banner}{NO_GPU}"));
    wait_until_open(&browser, "No CUDA GPUs");
    browser.reload();
    wait_until_open(&browser, "No CUDA GPUs");
    browser.wait_for_text("[data-set-aside]", "your answer");
    browser.click("[data-action=use-again]");
    browser.wait_for_lead("device.none-present", "confirmed");
    browser.wait_for_none("[data-set-aside]");
}

#[test]
fn uploads_are_set_aside_and_later_ones_count() {
    let (server, browser) = open_page();
    let url = connect(&browser);
    server.post(&url, &facts("first", 0));
    browser.wait_for_lead("device.none-present", "confirmed");
    browser.paste(NO_GPU);
    wait_until_open(&browser, "No CUDA GPUs");
    browser.wait_for_text("[data-upload]", "set aside");

    server.post(&url, &facts("second", 0));
    assert!(browser.wait_for_lead("device.none-present", "confirmed").contains("seen on second"));
}

#[test]
fn a_facts_file_is_set_aside_with_the_log_file_that_is_removed() {
    let (_server, browser) = open_page();
    browser.pick(&[&browser.write("old.log", NO_DEVICE), &browser.write("facts.json", facts("a", 0))]);
    browser.wait_for_lead("device.none-present", "confirmed");
    browser.click("[aria-label='Remove old.log']");
    browser.pick(&[&browser.write("new.log", NO_GPU)]);
    wait_until_open(&browser, "No CUDA GPUs");
    browser.click("[data-action=use-again]");
    browser.wait_for_lead("device.none-present", "confirmed");
}

#[test]
fn what_does_not_fit_is_shown_and_confirms_nothing() {
    let (_server, browser) = open_page();
    browser.paste(NO_GPU);
    browser.click("[data-answer='gpu.present=false']");
    browser.wait_for_lead("device.none-present", "confirmed");
    browser.paste(&format!("{NO_GPU}GPU 0: NVIDIA A800-SXM4-80GB (UUID: GPU-1)\n"));
    browser.wait_for_text("[data-contradictions]", "You answered gpu.present=false");
    browser.pick(&[&browser.write("facts.json", facts("laptop", 0))]);
    browser.wait_for_text("[role=alert]", "The facts of laptop are from another machine");
    assert!(browser.texts(".badge.confirmed").is_empty());
}
