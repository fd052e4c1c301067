//! What a released page left in the browser, and on the server, still opens.

use serde_json::{Value, json};

use crate::{
    ORDINAL,
    driver::Browser,
    harness::{eventually, share},
    open_page,
};

fn store(browser: &Browser, storage: &str, name: &str, value: &Value) {
    browser.run(&format!("{storage}.setItem('gputriage.1/{name}', a)"), value.to_string());
}

#[test]
fn saved_inputs_links_and_deletions_are_taken_up() {
    let (server, browser) = open_page();
    let [kept, cancelled] = [(); 2].map(|()| server.post("shares", &share(ORDINAL)));
    let cancelled_url = format!("shares/{}", cancelled.text("id"));
    let case = server.new_case();

    // The page writes to its storage until it has been left.
    browser.visit(&format!("{}api/v1/health", server.url));
    let files = json!([{ "name": "gone.log", "size": 12.0, "key": 1_700_000_000_000_000.0 }]);
    let inputs = json!({ "text": ORDINAL, "files": files, "answers": { "gpu.count": "2" }, "case": null });
    store(&browser, "sessionStorage", "inputs", &inputs);
    store(&browser, "sessionStorage", "search", &json!("ordinal"));
    store(&browser, "localStorage", "shares", &json!({ "links": [kept.json] }));
    let pending = json!([
        { "what": "The share that you cancelled", "url": cancelled_url, "key": cancelled.text("delete_key") },
        { "what": "The case", "url": case.url, "key": null },
    ]);
    store(&browser, "localStorage", "deletions", &json!({ "pending": pending }));

    browser.go(&server.url);
    browser.wait_for_lead("device.ordinal-out-of-range", "confirmed");
    browser.wait_for_text("[role=alert]", "gone.log");
    eventually("both were deleted", || server.get(&cancelled_url).status == 404 && server.get(&case.url).status == 404);
    browser.go(&format!("{}#/catalogue", server.url));
    browser.wait_for(".catalogue");
    assert_eq!(browser.run("return document.querySelector('input[type=search]').value", ()), "ordinal");

    // This share has neither hosts nor answers.
    browser.go(kept.text("url"));
    browser.wait_for_lead("device.ordinal-out-of-range", "likely");
    browser.click("[data-action=delete-share]");
    browser.wait_for_text("[role=alert]", "has been deleted");
}

#[test]
fn what_was_set_aside_is_taken_up() {
    let (server, browser) = open_page();
    browser.visit(&format!("{}api/v1/health", server.url));
    let aside = json!({ "answers": { "gpu.count": "2" }, "uploads": [], "files": [], "shared_hosts": false });
    let inputs = json!({ "text": ORDINAL, "files": [], "answers": {}, "case": null, "aside": aside });
    store(&browser, "sessionStorage", "inputs", &inputs);

    browser.go(&server.url);
    browser.wait_for_lead("device.ordinal-out-of-range", "likely");
    browser.click("[data-action=use-again]");
    browser.wait_for_lead("device.ordinal-out-of-range", "confirmed");
}
