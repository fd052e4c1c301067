//! From the paste to the command: the first screen, the setting, the questions, and what is offered with no answer.

use serde_json::{Value, json};

use crate::{NO_DEVICE, ORDINAL, driver::Browser, open_page};

/// Its first fix changes packages.
pub const OLD_DRIVER: &str = include_str!("../../web/app/examples/pytorch.log");
pub const KNOWN_PROBLEM: &str = "Traceback (most recent call last):\n  \
    File \"cupy/core/core.pyx\", line 88, in cupy.core.core._convert_object_with_cuda_array_interface\n\
    TypeError: zip argument #2 must support iteration\n";
pub const UNKNOWN: &str = "Traceback (most recent call last):\n  File \"/home/carla/fit.py\", line 9, in <module>\n    \
    frob(x)\nFrobError: the frobnicator is askew\n";
const COMMAND: &str = "article .advice.first .command code";

#[track_caller]
fn assert_on_first_screen(browser: &Browser, selector: &str) {
    browser.wait_for(selector);
    let fits = "const box = document.querySelector(a).getBoundingClientRect();
                return [box.height > 0 && box.bottom + scrollY <= innerHeight, box.bottom + scrollY]";
    let place = browser.run(fits, selector);
    assert_eq!(place[0], true, "{selector} ends at {}", place[1]);
}

#[test]
fn the_first_screen_has_the_cause_and_its_command_or_the_deciding_question() {
    let (_server, browser) = open_page();
    for (width, height) in [(360, 640), (1280, 600)] {
        browser.emulate("light", width, height);
        browser.paste(OLD_DRIVER);
        browser.wait_for_lead("driver.too-old", "confirmed");
        assert_on_first_screen(&browser, COMMAND);

        browser.paste(NO_DEVICE);
        browser.wait_for("article[data-confidence=possible]");
        assert_on_first_screen(&browser, "[data-questions] fieldset");
        assert_on_first_screen(&browser, "article h2");
    }
}

#[test]
fn one_click_writes_the_command_for_another_setting() {
    let (_server, browser) = open_page();
    let choose = |label: &str| {
        browser.click(&format!("[data-setting={label}]"));
        browser.wait_for(&format!("[aria-busy=false] [data-setting={label}][aria-current]"));
        browser.wait_for(COMMAND)
    };
    browser.paste(OLD_DRIVER);
    assert!(browser.wait_for(COMMAND).contains("pip install"));
    assert_eq!(browser.texts("[data-setting][aria-current]"), ["Linux", "bash", "pip"]);
    assert!(choose("notebook").starts_with("%pip install"));
    assert!(!choose("bash").starts_with('%'));
    assert!(choose("uv").starts_with("uv pip install"));
    browser.reload();
    browser.wait_for_text(COMMAND, "uv pip install");

    browser.paste("RuntimeError: CUDA error: an illegal memory access was encountered\n");
    browser.wait_for_text("article .command", "CUDA_LAUNCH_BLOCKING=1");
    browser.click("[data-setting=Windows]");
    browser.wait_for_text("article .command", "$env:CUDA_LAUNCH_BLOCKING");
    browser.click("[data-setting=cmd]");
    browser.wait_for_text("article .command", "set \"CUDA_LAUNCH_BLOCKING=1\"");
}

#[test]
fn a_known_problem_shows_its_versions_and_its_link() {
    let (_server, browser) = open_page();
    browser.paste(KNOWN_PROBLEM);
    browser.wait_for_text("article [data-problem]", "A known problem of cupy <6.6, fixed in 6.6.0");
    browser.wait_for("article [data-problem] a[href='https://github.com/numba/numba/issues/4661']");
}

/// The text of each question, and where its first button is on the page.
fn questions(browser: &Browser) -> Vec<Value> {
    browser.wait_for(".result[aria-busy=false]");
    let places = "return [...document.querySelectorAll('[data-questions] fieldset')].map(it => {
                      const box = it.querySelector('button').getBoundingClientRect();
                      return [it.firstChild.textContent, box.left, box.top + scrollY] })";
    serde_json::from_value(browser.run(places, ())).unwrap()
}

#[test]
fn questions_are_few_and_stay_where_they_are() {
    let (_server, browser) = open_page();
    for width in [1400, 360] {
        browser.emulate("light", width, 900);
        browser.paste(NO_DEVICE);
        browser.wait_for("article[data-confidence=possible]");
        if width == 360 {
            browser.click("[data-questions] .fold");
        }
        let mut shown = questions(&browser);
        assert_eq!(shown[0][0], json!("Does the machine have an NVIDIA GPU?"));
        for button in
            ["fieldset:nth-child(1) button", "fieldset:nth-child(2) button", "fieldset:nth-child(1) button + *"]
        {
            browser.click(button);
            browser.wait_for(&format!("{button}[aria-pressed=true]"));
            let now = questions(&browser);
            assert!(now.starts_with(&shown) && now.len() <= 3, "{shown:?} became {now:?}");
            shown = now;
        }
        browser.click("[data-action=clear]");
    }
}

#[test]
fn sleep_is_not_asked_about_where_it_would_settle_nothing() {
    let (_server, browser) = open_page();
    let log = "torch.cuda.is_available(): True\nRuntimeError: Error when executing GPU operator readers__Video:\n\
               CUDA driver API error CUDA_ERROR_NO_DEVICE (100):\nno CUDA-capable device is detected\n";
    browser.paste(log);
    browser.wait_for("article[data-confidence=possible]");
    browser.wait_for("[data-answer^='container.runtime']");
    assert!(browser.texts("[data-answer^='host.suspended']").is_empty());

    // With nothing left to ask, the way to the machine's own facts takes the questions' place.
    browser.paste(&format!("I run it in a Docker container.\n{log}"));
    browser.click("[data-questions] [data-action=show-checks]");
    browser.wait_for(".settle:focus [data-action=connect-agent]");
}

#[test]
fn with_no_cause_it_offers_a_question_for_an_assistant() {
    let (_server, browser) = open_page();
    browser.emulate("light", 360, 640);
    browser.paste(UNKNOWN);
    assert_on_first_screen(&browser, "[data-verdict] [data-action=copy-brief]");
    let brief = browser.copy("[data-verdict] [data-action=copy-brief]");
    assert!(
        brief.contains("the frobnicator is askew") && brief.contains("fit.py") && !brief.contains("carla"),
        "{brief}"
    );

    browser.paste(ORDINAL);
    browser.wait_for_lead("device.ordinal-out-of-range", "likely");
    assert!(browser.copy(".exports [data-action=copy-brief]").contains("invalid device ordinal"));
}
