//! What stands in a notebook is cited by its cell.

use serde_json::json;

use crate::{Analyzer, Cell, Knowledge};

#[test]
fn every_output_names_the_cell_however_the_file_is_laid_out() {
    let traceback = ["\x1b[31mRuntimeError\x1b[0m: CUDA error: invalid device ordinal"];
    let notebook = json!({
        "cells": [
            { "cell_type": "markdown", "metadata": {}, "source": ["# Braces {{{ and \"cells\": [ are text"] },
            { "cell_type": "code", "execution_count": 11, "outputs": [], "source": ["model.to('cuda:2')"] },
            { "cell_type": "code", "execution_count": 12, "outputs": [{ "traceback": traceback }], "source": ["fit()"] },
            { "cell_type": "code", "execution_count": null, "outputs": [], "source": ["report()"] },
        ],
        "metadata": { "kernelspec": { "name": "python3" } },
    });
    for file in [format!("{notebook:#}"), format!("{notebook}")] {
        let mut analyzer = Analyzer::new(&Knowledge::builtin());
        analyzer.add_log("run.ipynb", file.as_bytes());
        let diagnosis = analyzer.diagnose();
        let failure = &diagnosis.failures[0];
        assert_eq!(failure.cell, Some(Cell { number: 3, execution_count: Some(12) }));
        assert!(file.lines().nth(failure.line as usize - 1).unwrap().contains("invalid device ordinal"));
        let source = diagnosis.findings[0].evidence.iter().find(|it| it.text.contains("cuda:2")).unwrap();
        assert_eq!(source.cell.map(|cell| cell.number), Some(2));
        for text in [diagnosis.to_text(false), diagnosis.to_markdown(), diagnosis.to_reply()] {
            assert!(text.contains("cell 3 (In [12])") && text.contains("cell 2 (In [11])"), "{text}");
            assert!(!text.contains(", line ") && !text.contains("ipynb:"), "{text}");
        }
    }
}
