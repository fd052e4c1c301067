//! The log beside the answer: a notebook by its cells, and lines as an editor counts them.

use serde_json::{Value, json};

use crate::{ORDINAL, open_page};

pub fn notebook() -> Value {
    let error = json!({
        "ename": "RuntimeError",
        "evalue": "CUDA error: invalid device ordinal",
        "traceback": ["Cell In[8], line 1\n----> 1 fit(model)", "\x1b[31mRuntimeError\x1b[0m: CUDA error: invalid device ordinal"],
    });
    json!({ "cells": [
        { "cell_type": "markdown", "source": ["# A first try"] },
        { "cell_type": "code", "execution_count": 7, "outputs": [{ "text": ["moved\n"] }], "source": ["model.to('cuda:2')"] },
        { "cell_type": "code", "execution_count": 8, "outputs": [error], "source": ["# Once more\n", "fit(model)"] },
    ]})
}

#[test]
fn a_notebook_is_listed_and_cited_by_its_cells() {
    let (_server, browser) = open_page();
    for file in [format!("{:#}", notebook()), notebook().to_string()] {
        browser.pick(&[&browser.write("run.ipynb", file)]);
        browser.wait_for_lead("device.ordinal-out-of-range", "likely");
        browser.wait_for_text(".line.failure", "invalid device ordinal");
        assert_eq!(browser.texts(".listing [data-cell]"), ["cell 2 (In [7])", "cell 3 (In [8])"]);
        assert_eq!(browser.texts("[data-cell='3'] ~ .line.code"), ["# Once more", "fit(model)"]);
        assert!(!browser.wait_for(".listing").contains("cell_type"));

        assert_eq!(browser.wait_for("article .quote .place"), "run.ipynb, cell 3 (In [8])");
        browser.click("article .quote");
        browser.wait_for(".line.failure:focus");
        browser.click("[data-action=clear]");
        browser.wait_for_none("[data-cause]");
    }
}

#[test]
fn a_progress_bar_is_one_line_unless_the_file_has_only_carriage_returns() {
    let (_server, browser) = open_page();
    let bar: String =
        (0..3300).map(|step| format!("\r {}%|###  | {step}/3300 [00:07<00:09, 3.1it/s]", step / 33)).collect();
    for (log, line) in [(format!("{bar}\nsaved\n{ORDINAL}"), 4), (format!("one\n{ORDINAL}").replace('\n', "\r"), 3)] {
        browser.pick(&[&browser.write("run.log", log)]);
        assert_eq!(browser.wait_for(".line.failure .number"), line.to_string());
        assert_eq!(browser.wait_for("article .quote .place"), format!("run.log:{line}"));
        assert_eq!(browser.texts(".line").len(), line);
        browser.click("[data-action=clear]");
        browser.wait_for_none(".line");
    }
}
