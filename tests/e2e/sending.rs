//! `send` with no open room.

use crate::harness::{Sandbox, assert_has};

#[test]
fn a_message_for_an_agent_opens_the_room_and_any_other_does_not() {
    let sandbox = Sandbox::new();
    sandbox.own_team(&[&sandbox.scripted("w", &["echo looks fine", "echo still fine"])]);
    for words in [&["a note"][..], &["@nobody hello"], &["`@w` is quoted"]] {
        sandbox.run(&[&["send"], words].concat()).fails(1, "no room is open");
    }
    sandbox.pipe(&["send", "--stdin", "look"], b"@w is piped").fails(1, "no room is open");
    sandbox.run(&["send", "--room", "shpo", "@w hello"]).fails(1, "room shpo is not open");
    assert!(sandbox.processes().is_empty() && sandbox.log("shop").is_empty());

    let sent = sandbox.pipe(&["send", "--wait", "--stdin", "@w review this"], b"+slate");
    assert_eq!(sent.stderr, "");
    assert_eq!(sent.ok(), "looks fine\n");
    assert_has(&sandbox.prompt_of("w", 1), "+slate");
    sandbox.stop();

    sandbox.run(&["send", "--room", "shop", "@all and now?"]).ok();
    assert_has(&sandbox.prompt_of("w", 2), "and now?");
    sandbox.wait_for_no_process();
    assert!(sandbox.log("shop").iter().any(|event| event["message"]["content"] == "still fine"));
}

#[test]
fn an_agent_that_listens_to_people_needs_no_mention() {
    let sandbox = Sandbox::new();
    sandbox.own_team(&[&sandbox.scripted("w", &["echo heard"]), "mode = 'people'"]);
    assert_eq!(sandbox.run(&["send", "--wait", "anyone?"]).ok(), "heard\n");
}

#[test]
fn nothing_is_posted_until_the_team_file_is_trusted_and_the_agent_is_installed() {
    let sandbox = Sandbox::new();
    sandbox.run(&["send", "@codex hello"]).fails(1, "@openai/codex");
    sandbox.team_file(&sandbox.scripted("w", &["echo hi"]));
    sandbox.run(&["send", "--wait", "@w hello"]).fails(1, "add --trust");
    assert!(sandbox.log("shop").iter().all(|event| event["type"] != "message"));
    assert_eq!(sandbox.run(&["send", "--wait", "--trust", "@w hello"]).ok(), "hi\n");
}

#[test]
fn a_room_that_a_person_has_open_gets_no_agent_from_a_message() {
    let sandbox = Sandbox::new();
    sandbox.own_team(&[&sandbox.scripted("w", &["echo hi"])]);
    let (_host, _) = sandbox.host(&[]);
    sandbox.run(&["send", "--wait", "@w hello"]).fails(3, "asks no agent");
    sandbox.stop();

    sandbox.terminal([80, 24], "agent-room host").wait_to_show("you>");
    sandbox.run(&["send", "--wait", "@w hello"]).fails(3, "asks no agent");
}
