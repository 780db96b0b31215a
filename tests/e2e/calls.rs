//! Being called by the notify command, and the room that waits for the answer.

use std::fs;

use serde_json::json;

use crate::{
    harness::{Sandbox, acp_agent, assert_has, wait_for, wait_until},
    tasks::with_worker,
    tunnels::{phone, sign_in_phone, url_of},
};

const TELL: &str = "notify = ['tell', '{title}', '{body}', '{url}']";

/// Installs a notify command that records its arguments, and then runs `ending`.
pub fn notify_with(sandbox: &Sandbox, settings: &str, ending: &str) {
    sandbox.install("tell", &format!("printf '%s|%s|%s\\f' \"$@\" >> \"$HOME/calls\"\n{ending}"));
    // A running server must not find the file empty, which would turn its calls off.
    sandbox.write(".agent-room/config.new", &format!("{TELL}\n{settings}"));
    fs::rename(sandbox.data().join("config.new"), sandbox.data().join("config.toml")).unwrap();
}

/// `title|body|url` for each call so far.
pub fn calls(sandbox: &Sandbox) -> Vec<String> {
    let text = fs::read_to_string(sandbox.home.join("calls")).unwrap_or_default();
    text.split_terminator('\x0c').map(String::from).collect()
}

#[track_caller]
pub fn wait_for_call(sandbox: &Sandbox, number: usize) -> String {
    wait_for(&format!("call {number}"), || calls(sandbox).get(number - 1).cloned())
}

fn notices(sandbox: &Sandbox) -> Vec<String> {
    sandbox.log("shop").iter().filter_map(|event| event["notice"]["text"].as_str().map(String::from)).collect()
}

#[test]
fn a_call_comes_once_with_its_text_as_text_although_the_server_ends() {
    let sandbox = with_worker("", &["echo old", "echo done", "echo broken >&2; exit 1"]);
    sandbox.task("new before there was a command --wait").ok();
    sandbox.stop();

    // The command outlasts the few seconds for which an idle server stays.
    notify_with(&sandbox, "", "sleep 6; touch \"$HOME/delivered\"");
    let request = "-x $(touch x) `touch x`; {url} \"'";
    sandbox.run(&["task", "new", "--", request]).ok();
    assert_has(&wait_for_call(&sandbox, 1), &format!("Task 2 is ready in shop|Task 2 is ready: {request}|http://"));
    sandbox.wait_for_no_process();
    assert!(sandbox.home.join("delivered").exists());
    assert!(!sandbox.home.join("x").exists() && !sandbox.project.join("x").exists());

    notify_with(&sandbox, "", "");
    sandbox.task("new fall over --wait").fails(3, "failed");
    sandbox.stop();
    let all = calls(&sandbox);
    assert_eq!(all.len(), 2, "{all:?}");
    ["Task 3 failed in shop|Task 3 failed: fall over · ", "broken", "/#task?number=3"]
        .iter()
        .for_each(|part| assert_has(&all[1], part));
}

#[test]
fn fifty_tasks_that_end_at_once_make_one_call() {
    let sandbox = Sandbox::new();
    notify_with(&sandbox, "", "");
    // A server that died just after these tasks had ended made no call.
    sandbox.host(&[]).0.child.kill().unwrap();
    sandbox.wait_for_no_process();
    let mut transcript = fs::read_to_string(sandbox.data().join("shop.jsonl")).unwrap();
    for number in 1..=50 {
        let opened = json!({"change": "opened", "text": "tidy", "by": "pat", "agent": "w", "readOnly": false});
        let ended = json!({"change": "state", "state": if number == 50 { "failed" } else { "ready" }, "seconds": 1});
        for mut task in [opened, ended] {
            task["number"] = number.into();
            let event = json!({"id": "e", "room": "shop", "type": "task", "task": task, "createdAt": "2026-01-01"});
            transcript += &format!("{event}\n");
        }
    }
    sandbox.write(".agent-room/shop.jsonl", &transcript);

    sandbox.task("list").ok();
    let call = wait_for_call(&sandbox, 1);
    assert_has(&call, "In shop: 1 failed, 49 ready|Task 50 failed: tidy\nTask 1 is ready: tidy\n");
    assert_has(&call, "and 42 more");
    sandbox.crash([]);
    sandbox.wait_for_no_process();
    sandbox.task("list").ok();
    sandbox.stop();
    assert_eq!(calls(&sandbox).len(), 1);
}

#[test]
fn tasks_that_end_one_after_another_are_grouped_and_a_stopped_one_is_no_news() {
    let sandbox = with_worker("", &["gate open; echo 1", "gate open; echo 2", "gate open; echo 3", "gate never"]);
    notify_with(&sandbox, "", "");
    for _ in 0..3 {
        sandbox.task("new look --read-only").ok();
    }
    sandbox.prompt_of("w", 3);
    sandbox.write("open", "");
    assert_has(&wait_for_call(&sandbox, 1), "In shop: 3 ready|");

    sandbox.task("new endless").ok();
    sandbox.prompt_of("w", 4);
    sandbox.stop();
    sandbox.task("list").ok();
    sandbox.stop();
    assert_eq!(calls(&sandbox).len(), 1, "{:?}", calls(&sandbox));
}

#[test]
fn a_command_that_hangs_or_fails_holds_nothing_up_and_is_reported_once() {
    let sandbox = with_worker("", &["echo done"]);
    notify_with(&sandbox, "notify_seconds = 3600", "sleep 1000 & sleep 1000");
    sandbox.task("new one --wait").ok();
    wait_for_call(&sandbox, 1);
    sandbox.task("new two --wait").ok();
    sandbox.stop();
    assert_eq!(notices(&sandbox).len(), 1);
    assert_has(&notices(&sandbox)[0], "your notify command did not work: `tell` had not ended when the room closed");

    let calls_before = calls(&sandbox).len();
    let warnings = || sandbox.run(&["status", "--json"]).json()["warnings"].to_string();
    let (_server, _) = sandbox.host(&[]);
    for (number, (settings, ending, warning)) in [
        ("notify_seconds = 1", "sleep 1000", "had not ended after 1s"),
        ("", "echo no such topic >&2; exit 7", "`tell` failed (exit status: 7): no such topic"),
        ("", "", "[]"),
    ]
    .into_iter()
    .enumerate()
    {
        notify_with(&sandbox, settings, ending);
        sandbox.task("new more --wait").ok();
        wait_for_call(&sandbox, calls_before + number + 1);
        wait_until(warning, || warnings().contains(warning));
    }
    assert_eq!(notices(&sandbox).len(), 1, "the same outage was reported again: {:?}", notices(&sandbox));

    sandbox.write(".agent-room/config.toml", "notify = [tell]");
    sandbox.task("new last --wait").ok();
    sandbox.stop();
    assert_has(&notices(&sandbox)[1], "config.toml:1:");
}

#[test]
fn a_mention_that_fails_in_the_chat_is_a_call() {
    let sandbox = with_worker("", &["echo broken >&2; exit 1"]);
    notify_with(&sandbox, "", "");
    let (_server, _) = sandbox.host(&[]);
    sandbox.run(&["add", "w"]).ok();
    sandbox.send("@w hello");
    assert_has(&wait_for_call(&sandbox, 1), "Agent @w failed in shop|Agent @w failed · @w did not answer");
}

#[test]
fn doctor_checks_the_file_and_tries_the_command() {
    let sandbox = Sandbox::new();
    let problem = |args: &[&str], words: &str| {
        let outcome = sandbox.run(args);
        assert_eq!(outcome.code, Some(1));
        assert_has(&outcome.stdout, words);
    };
    problem(&["doctor", "--notify"], "has no notify command");
    sandbox.write(".agent-room/config.toml", "\nnotfy = ['tell']");
    problem(&["doctor"], "config.toml:2: there is no key \"notfy\"");
    sandbox.write(".agent-room/config.toml", TELL);
    problem(&["doctor"], "`tell` is not installed");
    notify_with(&sandbox, "", "");
    assert_has(&sandbox.run(&["doctor"]).ok(), "`tell` notifies you");
    assert!(calls(&sandbox).is_empty());
    assert_has(&sandbox.run(&["doctor", "--notify"]).ok(), "took a test notification");
    assert_has(&calls(&sandbox)[0], "Test from agent-room|");
}

#[test]
fn a_phone_that_signed_in_days_ago_can_answer_a_call() {
    let sandbox = Sandbox::new();
    let asks = r#"tool ask_human '{"question":"Which colour?"}'"#;
    sandbox.own_team(&[&acp_agent(&sandbox, "w", &[asks, "echo other", "echo painted"])]);
    sandbox.host(&[]);
    let url = url_of(&sandbox, "shop");
    let cookie = sign_in_phone(&sandbox, &url);
    sandbox.stop();

    notify_with(&sandbox, "", "");
    sandbox.task("new paint --wait").fails(5, "Which colour?");
    assert_eq!(
        wait_for_call(&sandbox, 1),
        "Task 1 needs you in shop|Task 1 needs you: paint · @w asks: Which colour?|https://box.example/#task?number=1"
    );
    // A room that is used later, and that nobody can come to look at, ends first.
    sandbox.task("new other --room other --wait").ok();
    wait_for_call(&sandbox, 2);
    wait_until("the other room to end", || !sandbox.processes().iter().any(|(_, line)| line.contains("\"other\"")));

    let answer = phone().post(format!("{url}/rooms/shop/tasks/1/answer")).header("host", "box.example");
    let answer = answer.header("cookie", cookie).json(&json!({"text": "green", "addAgents": true})).send().unwrap();
    assert_eq!(answer.status(), 200);
    assert_has(&wait_for_call(&sandbox, 3), "Task 1 is ready");
    sandbox.task("close 1").ok();
    sandbox.wait_for_no_process();
}

#[test]
fn a_permission_request_is_one_call_and_the_room_waits_for_the_answer() {
    let sandbox = Sandbox::new();
    sandbox.own_team(&[&acp_agent(&sandbox, "w", &["permission"])]);
    notify_with(&sandbox, "", "");
    sandbox.task("new build").ok();
    let call = wait_for_call(&sandbox, 1);
    assert_has(&call, "Task 1 needs you in shop|Task 1 needs you: build · @w ");
    assert_has(&call, "make");
    sandbox.task("answer 1 allow").ok();
    assert_has(&wait_for_call(&sandbox, 2), "Task 1 is ready in shop|");
    sandbox.wait_for_no_process();
    assert_eq!(calls(&sandbox).len(), 2);
}
