//! The GitHub Action's script, run as a runner would run it: with an event file, and its inputs in variables.

use std::fs;

use serde_json::{Value, json};

use crate::{
    BUS_ERROR, SHM, SMALL_SHM,
    command::{BINARY, Ran, Setting, run},
    unknown_error,
};

/// The event for issue 1 as it is now, or for its last comment.
fn event(setting: &Setting, action: &str) -> Value {
    let state = setting.github.state();
    let (issue, comment) = (&state.issues[0], state.comments(1).pop().filter(|_| action == "created"));
    let sender = &comment.as_ref().unwrap_or(issue)["user"];
    let mut event =
        json!({ "action": action, "issue": issue, "sender": sender, "repository": { "full_name": "acme/loader" } });
    comment.into_iter().for_each(|comment| event["comment"] = comment);
    event
}

fn act(setting: &Setting, event: &Value, inputs: &[(&str, &str)]) -> Ran {
    setting.write("event.json", event.to_string());
    let mut script = setting.program("bash");
    script
        .arg(concat!(env!("CARGO_MANIFEST_DIR"), "/scripts/action.sh"))
        .env("PATH", std::env::var_os("PATH").unwrap());
    script.envs([("GITHUB_EVENT_PATH", "event.json"), ("GITHUB_STEP_SUMMARY", "summary.md"), ("BINARY", BINARY)]);
    run(script.envs([("COMMENT", "true"), ("LABEL", "false"), ("KNOWLEDGE", "")]).envs(inputs.iter().copied()))
}

#[test]
fn answers_the_reporter_and_never_itself() {
    let setting = Setting::with_issue(BUS_ERROR);
    act(&setting, &event(&setting, "opened"), &[("LABEL", "true")]).succeeds();
    assert!(fs::read_to_string(setting.home.path().join("summary.md")).unwrap().contains(SHM));
    assert_eq!(setting.github.state().issues[0]["labels"][0]["name"], format!("gputriage:{SHM}"));

    let requests = setting.github.state().requests.len();
    act(&setting, &event(&setting, "created"), &[]).succeeds();
    assert_eq!(setting.github.state().requests.len(), requests);

    setting.github.state().add_comment(1, "reporter", SMALL_SHM);
    act(&setting, &event(&setting, "created"), &[]).succeeds();
    assert!(matches!(&setting.github.state().bodies(1)[..], [own, _] if own.contains("### Cause:")));
}

#[test]
fn sends_nothing_for_an_event_that_changes_no_fact() {
    let setting = Setting::with_issue(BUS_ERROR);
    let mut events = ["labeled", "deleted", "opened", "edited"].map(|action| event(&setting, action)).to_vec();
    events[2]["issue"]["pull_request"] = json!({});
    events[3]["issue"]["state"] = "closed".into();
    // With a person's token, its own comment comes from a person, who can be the reporter.
    for (login, body) in [("bystander", SMALL_SHM), ("reporter", gputriage_analyzer::Thread::MARKER)] {
        setting.github.state().add_comment(1, login, body);
        events.push(event(&setting, "created"));
    }
    for event in events {
        let ran = act(&setting, &event, &[]);
        assert!(ran.err.starts_with("Nothing to do") && ran.succeeds().is_empty(), "{event}");
    }
    assert!(setting.github.state().requests.is_empty());
}

#[test]
fn uses_the_repositorys_own_knowledge() {
    let setting = Setting::with_issue(&unknown_error(3));
    setting.write_knowledge("our knowledge", "It happens.");
    act(&setting, &event(&setting, "opened"), &[("KNOWLEDGE", "our knowledge")]).succeeds();
    assert!(setting.github.state().bodies(1)[0].contains("acme-index /d/3"));
}

#[test]
fn a_dry_run_writes_only_the_summary() {
    let setting = Setting::with_issue(BUS_ERROR);
    act(&setting, &event(&setting, "opened"), &[("COMMENT", "false")]).succeeds();
    assert!(fs::read_to_string(setting.home.path().join("summary.md")).unwrap().contains(SHM));
    assert!(setting.github.state().writes().is_empty());
}

#[test]
fn says_what_is_wrong_with_a_workflow() {
    let setting = Setting::with_issue(BUS_ERROR);
    act(&setting, &json!({ "ref": "refs/heads/main" }), &[]).fails(2, "not an issues or issue_comment event");
    act(&setting, &event(&setting, "opened"), &[("LABEL", "yes")]).fails(2, "true or false");
    act(&setting, &event(&setting, "opened"), &[("KNOWLEDGE", "absent")]).fails(2, "check the repository out");
}

#[test]
fn a_reply_says_where_to_get_the_agent() {
    let runner = [("ACTION_REPOSITORY", "acme/gputriage"), ("GITHUB_SERVER_URL", "https://github.example")];
    for (input, page) in [
        ("", "<https://github.example/acme/gputriage/blob/HEAD/docs/install.md>"),
        ("https://acme.example/agent", "<https://acme.example/agent>"),
    ] {
        let setting = Setting::with_issue(BUS_ERROR);
        act(&setting, &event(&setting, "opened"), &[runner[0], runner[1], ("AGENT_URL", input)]).succeeds();
        assert!(setting.github.state().bodies(1)[0].contains(page));
    }
}
