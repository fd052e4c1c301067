//! A hung job's ranks, as a grid.

use crate::open_page;

/// The stacks that faulthandler prints when one rank reads while the others wait for it.
pub fn hang(ranks: u32, odd: u32) -> String {
    let waiting =
        ["\"torch/distributed/distributed_c10d.py\", line 2806 in all_reduce", "\"train.py\", line 58 in <module>"];
    let reading = ["\"data.py\", line 41 in load_batch", "\"train.py\", line 55 in <module>"];
    let dump = |rank: u32| {
        let [inner, outer] = if rank == odd { reading } else { waiting };
        let thread = format!("Thread 0x00007f{rank:010x} (most recent call first):");
        let lines = ["Timeout (0:05:00)!".to_owned(), thread, format!("  File {inner}"), format!("  File {outer}")];
        lines.map(|line| format!("[rank{rank}]: {line}\n"))
    };
    (0..ranks).flat_map(dump).collect()
}

#[test]
fn a_thousand_ranks_fit_a_phone_and_each_groups_stack_is_a_click_away() {
    let (_server, browser) = open_page();
    browser.emulate("light", 360, 640);
    browser.pick(&[&browser.write("hang.log", hang(1000, 617))]);
    browser.wait_for_text("[data-rank-group=odd]", "Rank 617");
    let cells = browser.texts("[data-rank]");
    assert_eq!((cells.len(), cells.concat()), (1000, "617".to_owned()));
    let height = browser.run("return document.querySelector('[data-ranks] .grid').offsetHeight", ());
    assert!(height.as_u64().unwrap() < 480, "{height}");
    let colours =
        "return new Set([...document.querySelectorAll(a)].map(it => getComputedStyle(it).backgroundColor)).size";
    assert_eq!(browser.run(colours, "[data-rank]"), 2);

    browser.click("[data-rank='617']");
    browser.wait_for_text("[data-rank-group=odd] .frames", "load_batch data.py:41");
    browser.click("[data-rank-group=''] button");
    browser.wait_for_text("[data-rank-group=''] .frames", "all_reduce");
}
