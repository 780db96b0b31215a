//! These run the pane's readers against events in the orders in which Copilot CLI sends them.

use std::ffi::OsString;

use agent_room_protocol::Reason;
use serde_json::{Value, json};

use super::{
    calls::read_request,
    launch::without_conversation_choice,
    turns::{TurnReader, failure_of_error},
};
use crate::{
    drivers::stream::TurnState,
    machine::{JobKind, Outcome, Signal},
    permissions::PendingPermission,
};

/// Each word is an event, after our prompt has been sent. Gives the signals, less those for steps and tokens.
fn play(script: &str) -> Vec<Signal> {
    let mut reader = TurnReader::default();
    let mut turn = TurnState { tag: "TAG".into(), in_turn: true, ..TurnState::default() };
    for word in script.split(' ') {
        let (name, value) = word.split_once(':').unwrap_or((word, ""));
        let (kind, data) = event(name, value);
        let subagent = (name == "subagent").then_some("sub");
        reader.on_event(&json!({"type": kind, "data": data, "agentId": subagent}), &mut turn);
    }
    turn.signals.retain(|signal| !matches!(signal, Signal::Used(_)));
    turn.signals
}

fn event(name: &str, value: &str) -> (&'static str, Value) {
    match name {
        "user" => ("user.message", json!({ "content": value })),
        "hint" => ("user.message", json!({"content": value, "delivery": "steering"})),
        "say" | "subagent" => ("assistant.message", json!({ "content": value })),
        "call" => ("assistant.message", json!({"content": value, "toolRequests": [{}]})),
        "finish" => ("assistant.usage", json!({ "finishReason": value })),
        "error" => ("session.error", json!({"errorType": value, "message": "no"})),
        "denied" => ("permission.completed", json!({"result": {"kind": "denied-interactively-by-user"}})),
        "running" => ("assistant.idle", json!({"tasks": [{"type": value, "id": "0", "status": "running"}]})),
        "news" => ("system.notification", json!({"kind": {"shellId": "0"}})),
        "again" => ("assistant.turn_start", Value::Null),
        "abort" => ("abort", Value::Null),
        _ => ("session.idle", Value::Null),
    }
}

fn answer(text: &str) -> Signal {
    Signal::Ended(Outcome::Answer(text.into()))
}

fn failed(reason: Reason, detail: Option<&str>) -> Signal {
    Signal::Ended(Outcome::Failed(reason, detail.map(String::from)))
}

#[test]
fn each_turn_is_read() {
    let ours = Signal::Prompt("TAG".into());
    let humans = Signal::Prompt(String::new());
    let started = Signal::JobStarted("0".into(), JobKind::Command);
    let news = Signal::JobNews { id: "0".into(), is_last: true };
    let cut = Outcome::failed_after("sl".into(), Reason::CutShort, Some("max_tokens".into()));
    let cases: [(&str, &[Signal]); 10] = [
        ("user:TAG call:looking subagent:mine hint:psst say:slate idle", &[ours.clone(), answer("slate")]),
        ("user:TAG say:wait running:agent again say:slate idle", &[ours.clone(), answer("wait\n\nslate")]),
        (
            "user:TAG say:up running:shell news again say:down idle",
            &[ours.clone(), started, answer("up"), news, answer("down")],
        ),
        ("user:TAG say:slate user:mine say:private", &[ours.clone(), answer("slate"), humans.clone()]),
        ("user:mine say:private user:TAG say:slate idle", &[humans, answer("private"), ours.clone(), answer("slate")]),
        ("user:TAG call: denied abort idle", &[ours.clone(), failed(Reason::Denied, None)]),
        ("user:TAG abort idle idle", &[ours.clone(), failed(Reason::Interrupted, None)]),
        ("user:TAG error:quota idle", &[ours.clone(), failed(Reason::UsageLimit, Some("no"))]),
        ("error:authentication idle", &[ours.clone(), failed(Reason::NotLoggedIn, Some("no"))]),
        ("user:TAG finish:length say:sl idle", &[ours, Signal::Ended(cut)]),
    ];
    for (script, signals) in cases {
        assert_eq!(play(script), signals, "{script}");
    }
}

#[test]
fn a_missing_login_is_known_by_its_message() {
    let message = "Execution failed: InvalidArg, No GitHub OAuth token or Copilot HMAC key provided";
    assert_eq!(failure_of_error(&json!({"errorType": "query", "message": message})).0, Reason::NotLoggedIn);
}

#[test]
fn a_request_shows_what_becomes_of_a_file() {
    let file = |path| json!({"path": path, "content": "x\n"});
    for (edit, expected) in [
        (json!({"after": file("/x/new")}), "write /x/new"),
        (json!({"before": file("/x/old")}), "delete /x/old"),
        (json!({"before": file("/x/old"), "after": file("/x/new")}), "rename /x/old to /x/new"),
        (json!({"after": {"path": "/x/unread"}}), "use write"),
    ] {
        let call = read_request(&json!({"permissionRequest": {"kind": "write", "fileEdits": [edit]}}));
        let headline = PendingPermission::new(1, call).shown.action.headline();
        assert!(headline.starts_with(expected), "{headline}");
    }
}

#[test]
fn a_restart_keeps_all_but_the_choice_of_conversation() {
    let args = ["-r", "--model", "m", "--resume", "x", "--resume=y", "-i", "hello", "--continue"].map(OsString::from);
    assert_eq!(without_conversation_choice(&args), ["--model", "m"]);
}
