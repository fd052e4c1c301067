//! The main path in another browser.

use crate::{
    NO_DEVICE,
    driver::Browser,
    harness::{Server, facts},
};

#[test]
fn a_log_is_pasted_answered_settled_and_shared() {
    let server = Server::start(&[]);
    let browser = Browser::open_firefox(&server.url);
    browser.paste(NO_DEVICE);
    browser.wait_for("article[data-confidence=possible]");
    browser.wait_for_text(".line.failure", "CudaSupportError");
    browser.click("[data-answer='gpu.present=false']");
    browser.wait_for_lead("device.none-present", "confirmed");
    browser.click("[data-answer='gpu.present=false']");
    browser.wait_for("article[data-confidence=possible]");

    browser.click("[data-action=connect-agent]");
    server.post(browser.wait_for("[data-upload-url]").rsplit(' ').next().unwrap(), &facts("a", 0));
    browser.wait_for_lead("device.none-present", "confirmed");
    assert!(browser.copy("[data-action=copy-markdown]").contains("device.none-present"));

    browser.click("[data-action=share]");
    browser.click("[data-action=create-share]");
    browser.go(&browser.wait_for("[data-share-url]"));
    browser.wait_for_text(".banner", "A shared case");
    browser.wait_for_lead("device.none-present", "confirmed");

    browser.click("[data-action=clear]");
    browser.pick(&[&browser.write("logs.zip", crate::files::zip(&[("rank0.log", crate::ORDINAL.as_bytes())]))]);
    browser.wait_for_lead("device.ordinal-out-of-range", "likely");
}
