//! Files: picked, dropped and pasted, small and big, zipped and in folders.

use std::io::{Cursor, Write};

use serde_json::json;

use crate::{MARKUP, NO_DEVICE, ORDINAL, harness::facts, open_page};

#[test]
fn several_files_make_one_diagnosis_and_survive_a_reload() {
    let (_server, browser) = open_page();
    let name = format!("{MARKUP}.log");
    let sorted: serde_json::Value = serde_json::from_str(&facts(MARKUP, 0)).unwrap();
    let files = [
        browser.write("quiet.log", "step 1\n"),
        browser.write(&name, NO_DEVICE),
        browser.write("facts.json", format!("{{\"agent\": \"1\",{}", &format!("{sorted:#}")[1..])),
    ];
    browser.pick(&files.each_ref().map(|path| path.as_path()));
    let answer = browser.wait_for_lead("device.none-present", "confirmed");
    assert!(answer.contains(&format!("{name}:11")) && answer.contains(&format!("seen on {MARKUP}")), "{answer}");
    browser.wait_for_text(".listing .fold", "quiet.log");
    assert!(browser.texts(".injected").is_empty());

    browser.reload();
    browser.wait_for_lead("device.none-present", "confirmed");
    browser.click("[aria-label='Remove facts.json']");
    browser.wait_for("article[data-confidence=possible]");

    browser.devtools(
        "Storage.clearDataForOrigin",
        json!({ "origin": browser.run("return origin", ()), "storageTypes": "indexeddb" }),
    );
    browser.reload();
    browser.wait_for_text("[role=alert]", "did not keep quiet.log");
}

#[test]
fn dropped_files_that_are_no_logs_each_get_a_sentence() {
    let (_server, browser) = open_page();
    let files = [
        browser.write("empty.log", ""),
        browser.write("model.bin", [1, 2, 3, 4].repeat(100)),
        browser.write("other.json", r#"{"hello": 1}"#),
        browser.write("newer.json", r#"{"kind": "gputriage-facts", "schema": 99}"#),
    ];
    browser.drop_files(&files);
    for words in [
        "empty.log is empty",
        "model.bin is a binary file",
        "other.json is not a gputriage facts file",
        "upgrade gputriage",
    ] {
        browser.wait_for_text("[role=alert]", words);
    }
}

#[test]
fn a_big_file_shows_progress_and_only_the_lines_that_matter() {
    let (_server, browser) = open_page();
    let noise = "epoch 3 step 120 of 9000, loss 0.4321, accuracy 0.87, 1200 images a second\n".repeat(70_000);
    let file = browser.write("big.log", [&noise, ORDINAL, &noise].concat());
    // The observer runs on the main thread, so it can see the read unfinished only if that thread is free.
    browser.run("window.seen = new Set(); new MutationObserver(() => seen.add(document.querySelector('progress')?.value)).observe(document.body, {subtree: true, childList: true, attributes: true})", ());
    browser.pick(&[&file]);

    browser.wait_for_lead("device.ordinal-out-of-range", "likely");
    assert_eq!(browser.wait_for(".line.failure .number"), "70002");
    browser.wait_for_text(".gap", "not shown");
    assert_eq!(browser.run("return [...seen].some(value => value > 0 && value < 1000)", ()), true);
    assert!(browser.wait_for("main").len() < 20_000);
}

#[test]
fn a_long_paste_stays_out_of_the_text_box() {
    let (_server, browser) = open_page();
    browser.paste(&("step 1 of many\n".repeat(10_000) + ORDINAL));
    browser.wait_for_lead("device.ordinal-out-of-range", "likely");
    assert_eq!((browser.wait_for("textarea").as_str(), browser.texts("[data-file]").len()), ("", 1));
    browser.reload();
    assert_eq!(browser.wait_for(".line.failure .number"), "10002");
}

/// The page computes gzip's CRC tables as it loads, and has its own code for the first pass over a large log.
#[test]
fn a_coloured_message_in_a_large_gzip_file_is_found() {
    let quiet = "step 1 | loss 0.25 | Make Km 3\n".repeat(30_000);
    let mut gzip = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    write!(gzip, "{quiet}an illegal memory ac\x1b[1m\x1b[Kcess WAS encountered\n{quiet}").unwrap();
    let (_server, browser) = open_page();
    browser.pick(&[&browser.write("run.log.gz", gzip.finish().unwrap())]);
    browser.wait_for_text("article[data-cause='code.illegal-memory-access']", "30001");
    assert!(!browser.texts("body")[0].contains("unfinished gzip"));
}

#[test]
fn a_message_without_latin_letters_in_a_large_file_is_found() {
    let quiet = "step 1 | loss 0.25 |███▌\n".repeat(30_000);
    let (_server, browser) = open_page();
    browser.pick(&[&browser.write("run.log", format!("{quiet}cp: 写入 'a.pt' 时出错: 设备上没有空间\n{quiet}"))]);
    browser.wait_for_text("article[data-cause='system.disk-full']", "30001");
}

pub fn zip(members: &[(&str, &[u8])]) -> Vec<u8> {
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, bytes) in members {
        zip.start_file(*name, zip::write::SimpleFileOptions::default()).unwrap();
        zip.write_all(bytes).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

#[test]
fn the_logs_in_a_zip_file_are_read_and_its_other_members_passed_over() {
    let (_server, browser) = open_page();
    let weights = [1, 2, 3, 4].repeat(100);
    let whole = zip(&[("rank0.log", b"step 1\n"), ("model.bin", &weights), ("job/rank1.log", ORDINAL.as_bytes())]);
    browser.pick(&[&browser.write("logs.zip", &whole)]);
    assert!(browser.wait_for_lead("device.ordinal-out-of-range", "likely").contains("logs.zip/job/rank1.log:2"));
    browser.wait_for_text(".line.failure", "invalid device ordinal");
    browser.wait_for_text(".notices", "logs.zip/model.bin is not text");

    browser.click("[aria-label='Remove logs.zip']");
    browser.pick(&[&browser.write("cut.zip", &whole[..whole.len() / 2])]);
    browser.wait_for_text("[role=alert]", "cut.zip is a damaged or unfinished zip file");
}

#[test]
fn a_dropped_folder_is_one_input_that_survives_a_reload() {
    let (_server, browser) = open_page();
    // A browser lists a folder a hundred entries at a time.
    for rank in 0..120 {
        browser.write(&format!("run/ranks/{rank}.log"), if rank == 117 { ORDINAL } else { "step 1\n" });
    }
    browser.write("run/.git/old.log", NO_DEVICE);
    browser.write("run/model.bin", [1, 2, 3, 4].repeat(100));
    browser.drop_files(&[browser.folder.path().join("run")]);
    assert!(browser.wait_for_lead("device.ordinal-out-of-range", "likely").contains("run/ranks/117.log:2"));
    browser.wait_for_text(".listing", "119 other logs in run");
    browser.wait_for_text(".notices", "run/model.bin is not text");
    assert_eq!((browser.texts("[data-file]").len(), browser.texts("[data-cause^='device.none']").len()), (1, 0));

    browser.reload();
    browser.wait_for_text(".line.failure", "invalid device ordinal");
    browser.click("[data-action=share]");
    browser.wait_for_text("dialog[open] textarea", "invalid device ordinal");
}
