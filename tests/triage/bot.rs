//! `--comment` and `--label`.

use gputriage_analyzer::Thread;
use serde_json::json;

use crate::{
    BAD_INDEX, BUS_ERROR, ORDINAL, SHM, SMALL_SHM,
    command::Setting,
    stand_in::{Answer, WORKFLOW_BOT},
    unknown_error,
};

const POST: &str = "POST /repos/acme/loader/issues/1/comments";

fn comment(setting: &Setting) -> serde_json::Value {
    setting.json("acme/loader#1 --comment")["issues"][0]["comment"].clone()
}

#[test]
fn keeps_one_comment_up_to_date() {
    // A workflow's token, and the reporter's own.
    for login in [None, Some("reporter")] {
        let setting = Setting::with_issue(BUS_ERROR);
        setting.github.state().login = login;
        assert_eq!(comment(&setting), "posted");
        assert!(setting.github.state().bodies(1)[0].contains("please post"));
        assert_eq!(comment(&setting), "unchanged");

        setting.github.state().add_comment(1, "bystander", SMALL_SHM);
        assert_eq!(comment(&setting), "unchanged");

        setting.github.state().add_comment(1, "reporter", SMALL_SHM);
        assert_eq!(comment(&setting), "updated");
        assert_eq!(comment(&setting), "unchanged");
        let state = setting.github.state();
        assert_eq!(state.writes(), [POST, "PATCH /repos/acme/loader/issues/comments/0"]);
        assert!(state.bodies(1)[0].contains("### Cause:") && !state.bodies(1)[0].contains("please post"));
    }
}

#[test]
fn takes_a_fix_back_once_it_has_failed() {
    let setting = Setting::with_issue(BUS_ERROR);
    comment(&setting);
    setting.github.state().add_comment(1, "reporter", "I tried that, and it still crashes.");
    assert_eq!(comment(&setting), "updated");
    assert_eq!(comment(&setting), "unchanged");
    let body = &setting.github.state().bodies(1)[0];
    assert!(!body.contains("--shm-size") && body.contains("num_workers"), "{body}");
}

#[test]
fn knows_its_comment_by_author_and_marker() {
    for (login, own) in [(None, WORKFLOW_BOT), (Some("maintainer"), "maintainer")] {
        let setting = Setting::with_issue(BAD_INDEX);
        setting.github.state().login = login;
        setting.github.state().add_comment(1, "bystander", &format!("{}\nNot its own.", Thread::MARKER));
        setting.github.state().add_comment(1, own, "Thanks for the report.");
        assert_eq!(comment(&setting), "posted");
        assert_eq!(comment(&setting), "unchanged");
        assert_eq!(setting.github.state().writes(), [POST]);
    }
}

#[test]
fn is_silent_when_it_knows_nothing() {
    let warning = "a.py:3: UserWarning: CUDA initialization: CUDA unknown error - this may be due to an incorrectly set up environment";
    assert_eq!(comment(&Setting::with_issue(warning)), "posted");
    let beside_a_warning = format!("{warning}\n{}", unknown_error(1));
    for body in [unknown_error(1), beside_a_warning, "Could you add a JPEG XL decoder?".to_owned()] {
        let setting = Setting::with_issue(&body);
        setting.triage("acme/loader#1 --comment --label").succeeds();
        assert!(setting.github.state().writes().is_empty());
    }
}

#[test]
fn withdraws_what_no_longer_holds() {
    let setting = Setting::with_issue(BAD_INDEX);
    setting.triage("acme/loader#1 --comment --label").succeeds();
    setting.github.state().issues[0]["body"] = unknown_error(1).into();
    setting.triage("acme/loader#1 --comment --label").succeeds();
    let state = setting.github.state();
    assert!(matches!(&state.bodies(1)[..], [only] if only.contains("withdrawn") && !only.contains(ORDINAL)));
    assert_eq!(state.issues[0]["labels"], json!([]));
}

#[test]
fn a_lost_answer_makes_no_second_comment() {
    let setting = Setting::with_issue(BAD_INDEX);
    setting.github.state().answer(POST, 1, Answer::bytes(500, ""));
    setting.github.state().lose_answer(POST);
    assert_eq!(comment(&setting), "posted");
    assert_eq!(setting.github.state().comments(1).len(), 1);
}

#[test]
fn a_refused_write_still_prints_the_reply() {
    let setting = Setting::with_issue(BAD_INDEX);
    setting.github.state().answer(POST, 1, Answer::error(403, "Resource not accessible by integration"));
    let ran = setting.triage("acme/loader#1 --comment");
    ran.fails(1, "issues: write");
    assert!(ran.out.contains(ORDINAL));
}

#[test]
fn a_reply_fits_into_a_comment() {
    let setting = Setting::with_issue(&unknown_error(1));
    setting.write_knowledge("ours", &"Very long. ".repeat(7000));
    setting.triage("acme/loader#1 --comment --knowledge ours").succeeds();
    let body = &setting.github.state().bodies(1)[0];
    assert!(body.contains("acme-index /d/1") && body.contains("left out to fit"), "{body}");
}

#[test]
fn replaces_its_own_label_and_no_other() {
    let setting = Setting::with_issue(BAD_INDEX);
    setting.github.state().issues[0]["labels"] = json!([{ "name": "bug" }, { "name": format!("gputriage:{SHM}") }]);
    for _ in 0..2 {
        setting.triage("acme/loader#1 --label").succeeds();
    }
    let state = setting.github.state();
    assert_eq!(state.issues[0]["labels"], json!([{ "name": "bug" }, { "name": format!("gputriage:{ORDINAL}") }]));
    assert_eq!((state.writes().len(), state.comments(1).len()), (2, 0));
}

#[test]
fn a_cause_that_is_only_possible_gets_no_label() {
    let setting = Setting::with_issue("RuntimeError: No CUDA GPUs are available");
    assert_eq!(crate::command::lead(&setting.json("acme/loader#1 --label"))["confidence"], "possible");
    assert!(setting.github.state().writes().is_empty());
}

#[test]
fn in_a_backlog_it_writes_to_open_issues_only() {
    let setting = Setting::with_issue(BAD_INDEX);
    setting.github.state().add_issue(BAD_INDEX)["state"] = "closed".into();
    setting.github.state().add_issue(BAD_INDEX)["locked"] = true.into();
    for _ in 0..2 {
        setting.triage("acme/loader --comment").succeeds();
    }
    assert_eq!(setting.github.state().writes(), [POST]);
}

#[test]
fn leaves_its_reply_and_label_on_a_thread_that_is_solved() {
    let setting = Setting::with_issue(BAD_INDEX);
    setting.triage("acme/loader#1 --comment --label").succeeds();
    setting.github.state().add_comment(1, "reporter", "That was it, thanks.");
    assert_eq!(setting.json("acme/loader#1 --comment --label")["issues"][0]["silence"], "solved");
    assert_eq!(setting.github.state().writes().len(), 2);
}

#[test]
fn says_why_it_writes_nothing() {
    let setting = Setting::with_issue(BAD_INDEX);
    setting.github.state().issues[0]["labels"] = json!([{ "name": "enhancement" }]);
    let ran = setting.triage("acme/loader#1 --comment --label");
    assert!(ran.err.contains("the issue is a request, so nothing was posted"), "{}", ran.err);
    assert!(ran.succeeds().contains("**No reply**, since the issue is a request"));
    assert!(setting.github.state().writes().is_empty());
}
