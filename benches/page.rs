//! Times the page in Chromium, beside `gputriage analyze` and ripgrep, and prints the table of `docs/page.md`.

#![allow(clippy::unwrap_used)]

#[path = "../tests/browser/driver.rs"]
mod driver;
#[path = "../tests/serve/harness.rs"]
mod harness;
#[allow(dead_code)]
#[path = "speed/logs.rs"]
mod logs;
#[path = "speed/patterns.rs"]
mod patterns;

use std::{
    fs::File,
    io::BufWriter,
    process::{Command, Stdio},
    thread,
    time::{Duration, Instant},
};

use driver::Browser;
use harness::{GPUTRIAGE, Server};

/// A failure that stays open, so that the questions are worked out too.
const OPEN_FAILURE: &str = include_str!("../web/app/examples/numba.log");

/// Resolves to the milliseconds from the next paste or pick until the answer is in the document and laid out, and the
/// longest that a timer on the main thread had to wait meanwhile.
const STOPWATCH: &str = "
    window.timed = new Promise((resolve) => {
        let start, last, longest = 0;
        const tick = setInterval(() => {
            if (start) [longest, last] = [Math.max(longest, performance.now() - last), performance.now()];
        }, 10);
        for (const name of ['paste', 'change']) addEventListener(name, () => (last = start ??= performance.now()), true);
        new MutationObserver((_, observer) => {
            if (!document.querySelector('article[data-cause]')?.offsetHeight) return;
            resolve([performance.now() - start, longest]);
            clearInterval(tick);
            observer.disconnect();
        }).observe(document.body, { subtree: true, childList: true });
    });";

fn main() {
    let server = Server::start(&[]);
    let browser = Browser::open(&server.url);
    println!("| Work | Median, ms | Slowest, ms |\n|---|---|---|");

    let mut rng = fastrand::Rng::with_seed(7);
    let mut paste: String = (0..1000).map(|step| logs::training(&mut rng, step)).collect();
    paste
        .truncate(paste.match_indices('\n').map(|(at, _)| at + 1).find(|at| at + OPEN_FAILURE.len() > 10_000).unwrap());
    paste += OPEN_FAILURE;
    let times: Vec<_> = (0..15).map(|_| in_fresh_page(&browser, || browser.paste(&paste))).collect();
    print_row("Page: the first paste, 10 KB, to the answer", times.iter().map(|it| it[0]));
    let small = browser.write("small.log", &paste);
    print_row("`gputriage analyze` on the same", elapsed(Command::new(GPUTRIAGE).arg("analyze").arg(small)));

    let big = browser.folder.path().join("big.log");
    let file = File::create(&big).unwrap();
    logs::write(&mut BufWriter::new(&file), logs::training, 200_000_000).and_then(|()| file.sync_all()).unwrap();
    let times: Vec<_> = (0..5).map(|_| in_fresh_page(&browser, || browser.pick(&[&big]))).collect();
    browser.wait_for(&format!("article[data-cause='{}']", logs::CAUSE));
    print_row("Page: a 200 MB file, to the answer", times.iter().map(|it| it[0]));
    print_row("Page: the longest wait of a 10 ms timer meanwhile", times.iter().map(|it| it[1]));
    print_row("`gputriage analyze` on the same", elapsed(Command::new(GPUTRIAGE).arg("analyze").arg(&big)));
    for (label, fixed) in
        [("ripgrep on the same, 300 patterns", false), ("ripgrep on the same, 300 plain strings", true)]
    {
        let list = browser.write("patterns", patterns::pick(fixed).unwrap());
        let mut ripgrep = Command::new("rg");
        print_row(
            label,
            elapsed(ripgrep.args(["--no-unicode", "-c", "-i", "-e", "CUDA out of memory", "-f"]).arg(list).arg(&big)),
        );
    }
}

fn in_fresh_page(browser: &Browser, act: impl Fn()) -> [f64; 2] {
    browser.run("document.querySelector('[data-action=clear]')?.click()", ());
    browser.reload();
    // As long as a person takes to reach for the keys.
    thread::sleep(Duration::from_secs(1));
    browser.run(STOPWATCH, ());
    act();
    serde_json::from_value(browser.run("return timed", ())).unwrap()
}

fn elapsed(command: &mut Command) -> impl Iterator<Item = f64> {
    (0..5).map(|_| {
        let start = Instant::now();
        assert!(command.stdout(Stdio::null()).status().expect("ripgrep is installed").success());
        start.elapsed().as_secs_f64() * 1000.0
    })
}

fn print_row(label: &str, times: impl Iterator<Item = f64>) {
    let mut times: Vec<f64> = times.collect();
    times.sort_by(f64::total_cmp);
    println!("| {label} | {:.0} | {:.0} |", times[times.len() / 2], times[times.len() - 1]);
}
