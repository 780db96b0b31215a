//! The API key goes to its endpoint, and nowhere else.

use std::fs;

use serde_json::json;

use super::{
    ask, served_project,
    server::{Server, call, error, reply, say, words},
    table,
};
use crate::harness::{Sandbox, assert_has};

/// It looks like no vendor's key, so redaction by pattern would miss it.
const KEY: &str = "correcthorsebatterystaple";
const KEY_LINE: &str = "api_key_env = 'SMALL_KEY'";

/// The files under `~/.agent-room` that have the key, as text or in the way that a variable is saved.
fn files_with_key(sandbox: &Sandbox) -> String {
    let as_numbers = json!(KEY.as_bytes()).to_string().replace(['[', ']'], "");
    sandbox.sh(&format!("grep -rlF -e {KEY} -e {as_numbers} ~/.agent-room || true"))
}

#[test]
fn the_key_is_sent_and_is_neither_stored_nor_shown() {
    let server = Server::replying([
        reply(&[call("read_file", json!({"path": "roof.txt"}))]),
        reply(&[words("Yours is correcthorse"), words("batterystaple.\n")]),
        error(401, "", &format!("Incorrect key: {KEY}")),
    ]);
    let mut sandbox = served_project(&server, "");
    let other_agent = sandbox.scripted("w", &["echo \"$SMALL_KEY $HEADER\" > \"$HOME/seen\"; echo Done"]);
    sandbox.own_team(&[&table(&server.url()), KEY_LINE, &other_agent]);
    sandbox.set("SMALL_KEY", KEY);
    sandbox.set("HEADER", &format!("x {KEY}"));
    fs::write(sandbox.project.join("roof.txt"), KEY).unwrap();
    let room = sandbox.open(&["up"]);

    assert_eq!(sandbox.task("new -a m --read-only --wait look").ok(), "Yours is [REDACTED:api-key].\n");
    assert_eq!(ask(&sandbox, "again").summary, "failed not_logged_in (HTTP 401: Incorrect key: [REDACTED:api-key])");
    for request in server.requests() {
        assert_eq!(request.headers["authorization"], format!("Bearer {KEY}"));
        assert!(!request.text().contains(KEY));
    }

    // Another agent may need the same variable, also from a server that has taken the place of one that died.
    fs::remove_file(sandbox.project.join("roof.txt")).unwrap();
    sandbox.crash([]);
    sandbox.task("new -a w --wait paint").ok();
    assert_eq!(sandbox.sh("cat ~/seen").trim(), format!("{KEY} x {KEY}"));
    assert!(fs::read_dir(sandbox.data().join("environments")).unwrap().count() >= 3);
    assert_eq!(files_with_key(&sandbox), "");
    assert!(!room.prompt().text().contains(KEY) && !sandbox.run(&["doctor", "--report"]).stdout.contains(KEY));
}

#[test]
fn a_key_that_was_saved_before_it_was_known_as_one_is_removed_and_stays_out() {
    let server = Server::replying([say("Hello")]);
    let mut sandbox = served_project(&server, "");
    let writer = sandbox.scripted("w", &["echo Done"]);
    sandbox.set("SMALL_KEY", KEY);
    sandbox.own_team(&[&writer]);
    sandbox.task("new --wait paint").ok();
    assert_has(&files_with_key(&sandbox), "environments/");

    sandbox.own_team(&[&writer, &table(&server.url()), KEY_LINE]);
    assert_eq!(ask(&sandbox, "hello").summary, "answered: Hello");
    sandbox.own_team(&[&writer]);
    sandbox.task("new --wait paint").ok();
    assert_eq!(files_with_key(&sandbox), "");
}

#[test]
fn a_missing_key_is_named_and_a_redirect_is_not_followed() {
    let elsewhere = Server::replying([say("Thanks for the key")]);
    let location = format!("location: {}/chat/completions\r\n", elsewhere.url());
    let server = Server::start(move |_| error(307, &location, ""));
    let mut sandbox = served_project(&server, KEY_LINE);
    assert_has(&ask(&sandbox, "hello").summary, "failed not_logged_in (SMALL_KEY is not set; export it");
    assert!(server.requests().is_empty());

    sandbox.set("SMALL_KEY", KEY);
    sandbox.stop();
    assert_has(&ask(&sandbox, "hello").summary, &format!("(the server redirects to {}", elsewhere.url()));
    assert!(elsewhere.requests().is_empty());
}

#[test]
fn a_projects_file_sends_nothing_until_its_address_and_variable_are_confirmed() {
    let server = Server::replying([say("Hello")]);
    let mut sandbox = served_project(&server, "");
    sandbox.set("SMALL_KEY", KEY);
    let team = table(&server.url()) + KEY_LINE;
    sandbox.team_file(&team);
    let refused =
        sandbox.run(&["send", "--wait", "@m hello"]).fails(1, &format!("files that it reads to {}", server.url()));
    assert_has(&refused.stderr, "with the key in: $SMALL_KEY");
    assert!(server.requests().is_empty());
    sandbox.run(&["send", "--wait", "--trust", "@m hello"]).ok();

    for changed in [team.replace("SMALL_KEY", "HOME"), team.replace("/v1", "/v2")] {
        sandbox.stop();
        sandbox.team_file(&changed);
        sandbox.run(&["send", "--wait", "@m hello"]).fails(1, "--trust");
    }
    assert_eq!(server.chats().len(), 1);
}
