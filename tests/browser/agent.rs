//! A case: the agent's command, the uploads that follow, and the ways in which that goes wrong.

use std::{
    path::{Path, PathBuf},
    process::Command,
};

use crate::{
    MARKUP, NO_DEVICE,
    driver::Browser,
    harness::{GPUTRIAGE, Server, facts, program_for},
    open_page,
    stand_ins::Tap,
};

fn real_agent() -> PathBuf {
    let path = Path::new(GPUTRIAGE).with_file_name("gputriage-agent");
    assert!(path.is_file(), "{} is missing; run `cargo build --workspace` in the same profile first", path.display());
    path
}

pub fn connect(browser: &Browser) -> String {
    browser.paste(NO_DEVICE);
    browser.wait_for("article[data-confidence=possible]");
    browser.click("[data-action=connect-agent]");
    browser.wait_for("[data-upload-url]");
    browser.run("return document.querySelector('[data-upload-url]').dataset.uploadUrl", ()).as_str().unwrap().to_owned()
}

#[test]
fn the_real_agent_settles_an_open_cause_and_the_log_goes_nowhere() {
    let server = Server::start(&[]);
    let tap = Tap::before(server.address());
    let browser = Browser::open(&tap.url);
    connect(&browser);
    browser.wait_for_text(".remote[open]", "ssh -R");
    browser.run("window.notReloaded = true", ());

    let command = browser.copy("[data-upload-url] + .copy");
    let arguments = command.strip_prefix("gputriage-agent ").unwrap().split(' ');
    // Where there is a GPU, this is what makes the log true.
    let has_gpu = Path::new("/dev/nvidia0").exists() || Path::new("/dev/dxg").exists();
    let mut agent = Command::new(real_agent());
    // With Slurm on its `PATH` the agent would be on a login node, which proves nothing about a job.
    agent.env_clear().env("PATH", browser.folder.path()).envs(has_gpu.then_some(("CUDA_VISIBLE_DEVICES", "")));
    agent.args(arguments).arg("--yes");
    let output = agent.current_dir(browser.folder.path()).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));

    browser.wait_for_lead(if has_gpu { "device.hidden-by-env" } else { "device.none-present" }, "confirmed");
    browser.wait_for_text("[data-changes]", "confirmed");
    assert_eq!(browser.run("return window.notReloaded", ()), true);

    assert!(browser.requests().iter().all(|url| url.starts_with(&tap.url)));
    let sent = tap.sent();
    assert!(sent.contains("POST /api/v1/uploads/") && sent.contains("gputriage-facts"));
    for word in ["heat.py", "Traceback", "CudaSupportError", "_require_cuda_context"] {
        assert!(NO_DEVICE.contains(word) && !sent.contains(word) && !server.has_on_disk(word), "{word} was sent");
    }
}

#[test]
fn uploads_are_listed_survive_a_reload_and_can_be_removed() {
    let (server, browser) = open_page();
    let url = connect(&browser);
    server.post(&url, &facts(MARKUP, 0));
    browser.wait_for_lead("device.none-present", "confirmed");
    browser.reload();
    browser.wait_for_lead("device.none-present", "confirmed");
    browser.wait_for_text("[data-upload]", MARKUP);
    assert!(browser.texts(".injected").is_empty());

    browser.click("[data-upload] button");
    browser.wait_for("article[data-confidence=possible]");
    browser.click("[data-action=delete-case]");
    browser.wait_for("[data-action=connect-agent]");
    crate::harness::eventually("the case is gone", || server.post(&url, &facts("late", 0)).status == 404);
}

#[test]
fn the_page_outlasts_a_restart_and_says_when_its_case_is_gone() {
    let (mut server, browser) = open_page();
    let url = connect(&browser);
    server.kill();
    browser.wait_for_text("[role=alert]", "The server cannot be reached");
    server.start_again(&[]);
    server.post(&url, &facts("a", 0));
    browser.wait_for_lead("device.none-present", "confirmed");
    browser.wait_for_none("[role=alert]");

    server.kill();
    std::fs::remove_dir_all(server.data()).unwrap();
    server.start_again(&["--keep-cases", "2s"]);
    browser.wait_for_text("[role=alert]", "This case is unknown, has expired or was deleted");
    browser.wait_for_lead("device.none-present", "confirmed");

    browser.click("[data-action=connect-agent]");
    browser.wait_for("article[data-confidence=possible]");
    browser.wait_for_text("[role=alert]", "This case is unknown, has expired");
}

#[test]
fn the_command_fetches_the_agent_and_runs_it_only_if_it_has_the_checksum() {
    let folder = tempfile::tempdir().unwrap();
    let (own, other) = if cfg!(target_arch = "aarch64") { (183, 62) } else { (62, 183) };
    let mut server =
        Server::start(&["--agent", real_agent().to_str().unwrap(), "--agent", &program_for(folder.path(), other)]);
    let browser = Browser::open(&server.url);
    let upload_url = connect(&browser);
    let command = browser.copy("[data-upload-url] + .copy");
    browser.click(".platforms summary");
    browser.wait_for_text(".platforms", &format!("gputriage-agent --upload {upload_url}"));
    browser.wait_for_text(".platforms code", if other == 62 { "agents/linux-x86_64" } else { "agents/linux-aarch64" });

    let temporary = folder.path().join("with a space");
    std::fs::create_dir(&temporary).unwrap();
    let run = || {
        let mut shell = Command::new("sh");
        shell.args(["-c", &format!("{command} --yes")]).env_clear().env("PATH", "/usr/bin:/bin");
        let output = shell.env("TMPDIR", &temporary).current_dir(folder.path()).output().unwrap();
        assert_eq!(temporary.read_dir().unwrap().count(), 0);
        (output.status.success(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
    };
    let (succeeded, printed) = run();
    assert!(succeeded, "{printed}");
    browser.wait_for("[data-upload]");

    server.kill();
    server.start_again(&["--agent", &program_for(folder.path(), own)]);
    let (succeeded, printed) = run();
    assert!(!succeeded && printed.trim_end().ends_with("checksum did NOT match"), "{printed}");
}

#[test]
fn a_machine_can_be_checked_without_a_log_and_its_block_can_be_pasted() {
    let (server, browser) = open_page();
    browser.click(".no-log summary");
    browser.click("[data-action=connect-agent]");
    let command = browser.wait_for("[data-upload-url]");
    server.post(command.rsplit(' ').next().unwrap(), &facts("a", 0));
    browser.wait_for_lead("device.none-present", "confirmed");

    let command = browser.wait_for_text(".remote code", "gputriage-agent");
    let block = Command::new(real_agent()).args(command.split(' ').skip(1)).output().unwrap().stdout;
    browser.click("[data-action=clear]");
    browser.wait_for_none("[data-cause]");
    browser.paste(&format!("{NO_DEVICE}{}", String::from_utf8(block).unwrap()));
    browser.wait_for("[data-changes]");
}

#[test]
fn a_case_whose_deletion_failed_is_deleted_later_even_after_a_reload() {
    let (server, browser) = open_page();
    let url = connect(&browser);
    server.post(&url, &facts("to-be-deleted", 0));
    browser.wait_for("[data-upload]");
    // The page itself must still load, so it is the browser that refuses the calls.
    browser.devtools("Network.enable", serde_json::json!({}));
    browser.devtools("Network.setBlockedURLs", serde_json::json!({ "urls": ["*/api/*"] }));
    browser.click("[data-action=delete-case]");
    browser.wait_for_text("[data-deletions]", "The case is not deleted yet");
    browser.reload();
    browser.wait_for_text("[data-deletions]", "The case is not deleted yet");
    assert!(server.has_on_disk("to-be-deleted"));

    browser.devtools("Network.setBlockedURLs", serde_json::json!({ "urls": [] }));
    browser.wait_for_none("[data-deletions]");
    assert!(!server.has_on_disk("to-be-deleted") && server.post(&url, &facts("late", 0)).status == 404);
}

#[test]
fn when_the_server_is_silent_connect_says_so_and_can_try_again() {
    let (server, browser) = open_page();
    let signal = |name: &str| Command::new("kill").args([name, &server.process.id().to_string()]).status().unwrap();
    browser.paste(NO_DEVICE);
    browser.wait_for("article[data-confidence=possible]");
    assert!(signal("-STOP").success());
    browser.click("[data-action=connect-agent]");
    browser.wait_for_text(".agent [role=status]", "Connecting");
    browser.wait_for_text(".agent [role=alert]", "The server does not answer");
    assert!(signal("-CONT").success());
    browser.wait_for_text("[data-action=connect-agent]", "Try again");
    browser.click("[data-action=connect-agent]");
    browser.wait_for("[data-upload-url]");
}
