//! Codex's drivers, against the screens and streams in `recordings/`.

use std::{cell::RefCell, time::Instant};

use agent_room_protocol::Reason;
use serde_json::json;
use tokio::sync::oneshot;

use super::{exec::Exec, headless::CodexStream, pane::CodexPane};
use crate::{
    drivers::{
        driver::Driver,
        replay::{self, Turn, first_permission, question},
        stream::TurnState,
    },
    machine::{Activity, InputBox, InputMethod, Keys, Observation, Outcome},
};

const TRUST: &str = include_str!("recordings/trust.screen");
const IDLE: &str = include_str!("recordings/idle.screen");
const DRAFT: &str = include_str!("recordings/draft.screen");
const WORKING: &str = include_str!("recordings/working.screen");
const PERMISSION: &str = include_str!("recordings/permission.screen");
const ANSWERED: &str = include_str!("recordings/answered.screen");
const MENU: &str = include_str!("recordings/menu.screen");
const UNKNOWN: &str = include_str!("recordings/unknown.screen");

fn observe(driver: &mut CodexPane, recording: &str) -> Observation {
    driver.observe(&replay::screen(recording), Keys::default(), Instant::now())
}

/// A driver that has been told by a hook that Codex wants to run `command`.
fn asked_to_run(command: &str) -> CodexPane {
    let mut driver = CodexPane::default();
    let event =
        json!({"hook_event_name": "PermissionRequest", "tool_name": "Bash", "tool_input": {"command": command}});
    driver.on_hook(&event, oneshot::channel().0);
    driver
}

/// The keys that the driver presses when the room answers the first request while that screen shows.
fn keys_for_answer(driver: &mut CodexPane, recording: &str, allow: bool) -> String {
    let pressed = RefCell::new(Vec::new());
    driver.answer_permission(1, allow, &replay::screen(recording), Keys::default(), &|keys| {
        pressed.borrow_mut().extend_from_slice(keys);
        true
    });
    String::from_utf8(pressed.into_inner()).unwrap()
}

#[test]
fn codex_is_starting_until_its_title_has_a_thread() {
    let before_thread = format!("{IDLE}\x1b]0;Ready\x07");
    assert_eq!(observe(&mut CodexPane::default(), &before_thread).activity, Activity::Starting);
}

#[test]
fn each_screen_is_read() {
    let cases = [
        ("trust", TRUST, question("Trust this folder?"), InputBox::Unknown),
        ("idle", IDLE, Activity::Idle, InputBox::Empty),
        ("draft", DRAFT, Activity::Idle, InputBox::Draft("half a thought".into())),
        ("working", WORKING, Activity::Working, InputBox::Empty),
        ("permission", PERMISSION, question("Would you like to run the following command?"), InputBox::Unknown),
        ("answered", ANSWERED, Activity::Idle, InputBox::Empty),
        ("menu", MENU, question("a question or menu is open"), InputBox::Unknown),
        ("unknown", UNKNOWN, Activity::Idle, InputBox::Unknown),
    ];
    for (name, recording, activity, input) in cases {
        let expected = Observation { activity, input, input_method: InputMethod::Paste };
        assert_eq!(observe(&mut CodexPane::default(), recording), expected, "{name}");
    }
}

#[test]
fn the_room_answers_a_permission_with_one_key() {
    for (allow, key) in [(true, "y"), (false, "\x1b")] {
        let mut driver = asked_to_run("touch roof.txt");
        assert_eq!(observe(&mut driver, PERMISSION).activity, first_permission("touch roof.txt"));
        assert_eq!(keys_for_answer(&mut driver, PERMISSION, allow), key);
        assert_eq!(keys_for_answer(&mut driver, PERMISSION, allow), "", "the request was answered twice");
    }
}

#[test]
fn no_key_reaches_the_dialog_of_another_command_or_any_other_screen() {
    let mut driver = asked_to_run("touch floor.txt");
    observe(&mut driver, PERMISSION);
    assert_eq!(keys_for_answer(&mut driver, PERMISSION, true), "");

    for recording in [TRUST, IDLE, DRAFT, WORKING, ANSWERED, MENU, UNKNOWN] {
        let mut driver = asked_to_run("touch roof.txt");
        observe(&mut driver, PERMISSION);
        assert_eq!(keys_for_answer(&mut driver, recording, true), "");
    }
}

#[test]
fn each_headless_turn_is_read() {
    let message = r#"{"error":{"message":"made-up error 400","type":"made_up"},"type":"error"}"#;
    let api_error = Outcome::Failed(Reason::ApiError, Some(message.into()));
    let cases = [
        (include_str!("recordings/answer.jsonl"), Turn::answered("The roof is slate.", 1)),
        (
            include_str!("recordings/tool.jsonl"),
            Turn::answered("I have posted.", 3).with_tools(&["agent_room__who", "agent_room__send_message"]),
        ),
        (
            include_str!("recordings/permission.jsonl"),
            Turn::answered("The command has ended.", 2)
                .with_tools(&["command execution"])
                .with_request("run: touch roof.txt"),
        ),
        (include_str!("recordings/api-error.jsonl"), Turn { outcome: Some(api_error), ..Turn::default() }),
    ];
    for (recording, expected) in cases {
        assert_eq!(replay::stream(&mut CodexStream::default(), recording, true).turn, expected);
    }
}

#[test]
fn a_turn_of_exec_is_read() {
    let mut exec = Exec::default();
    let mut turn = TurnState::default();
    for line in include_str!("recordings/exec.jsonl").lines() {
        exec.on_event(&serde_json::from_str(line).unwrap(), &mut turn);
    }
    assert_eq!(exec.outcome, Some(Outcome::Answer("The roof is slate.".into())));
    assert_eq!(turn.conversation_tokens, Turn::answered("", 1).tokens);
    assert!(turn.in_turn && turn.conversation.is_some());
}

#[test]
fn each_tool_call_of_a_headless_turn_is_a_step() {
    let steps = |recording| replay::stream(&mut CodexStream::default(), recording, true).steps;
    assert_eq!(steps(include_str!("recordings/permission.jsonl")), ["run touch roof.txt"]);
    assert_eq!(steps(include_str!("recordings/tool.jsonl")), ["use agent_room.who", "use agent_room.send_message"]);
}
