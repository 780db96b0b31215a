//! Fitting a request to the model's context window. In these tests a digit is one token, as it is for most models.

use std::fs;

use serde_json::json;

use super::{
    ask, notices, served_project,
    server::{Request, Server, call, error, not_found, reply, response, say, usage, words},
};
use crate::harness::{Sandbox, assert_has};

const WINDOW: usize = 4096;

fn tokens_in(request: &Request) -> usize {
    request.text().bytes().filter(u8::is_ascii_digit).count()
}

/// Each way in which the window becomes known, with the keys for the team file.
fn servers() -> Vec<(Server, &'static str)> {
    let lists_window = Server::start(|request| match &*request.line {
        "GET /v1/models" => {
            response(200, "", &json!({"data": [{"id": "big"}, {"id": "small", "context_length": WINDOW}]}))
        }
        _ => say("APPROVE"),
    });
    let refuses = Server::start(|request| match tokens_in(request) {
        _ if !request.is_chat() => not_found(),
        ..=WINDOW => say("APPROVE"),
        _ => error(400, "", &format!("This model's maximum context length is {WINDOW} tokens.")),
    });
    // Like Ollama, it answers a request that it has cut, and tells the window only after its first reply.
    let mut is_loaded = false;
    let cuts = Server::start(move |request| {
        let loaded = Vec::from_iter(is_loaded.then(|| json!({"name": "small:latest", "context_length": WINDOW})));
        is_loaded = request.is_chat();
        match &*request.line {
            "GET /v1/models" => response(200, "", &json!({"data": [{"id": "small:latest"}]})),
            "GET /api/ps" => response(200, "", &json!({ "models": loaded })),
            _ => say("APPROVE"),
        }
    });
    vec![(lists_window, ""), (refuses, ""), (cuts, ""), (Server::replying([say("APPROVE")]), "context_tokens = 4096")]
}

fn change_roof_to(sandbox: &Sandbox, line: &str, count: usize) {
    fs::write(sandbox.project.join("roof.txt"), format!("{line}\n").repeat(count)).unwrap();
}

#[test]
fn old_chat_gives_way_and_a_diff_never_does() {
    for (server, keys) in servers() {
        let sandbox = served_project(&server, keys);
        let room = sandbox.terminal([120, 40], "agent-room host");
        room.wait_to_show("you>");
        sandbox.run(&["add", "m"]).ok();
        for (name, digits) in [("oldest", 2500), ("second", 2500), ("newest", 500)] {
            sandbox.send(&format!("{name} {}", "7".repeat(digits)));
        }
        let summary = ask(&sandbox, "sum up").summary;
        let cut = "2 earlier messages did not fit its context window of 4096 tokens";
        assert_eq!(summary, format!("answered partly_seen ({cut}): APPROVE"));
        let prompt = server.chats().pop().unwrap().text();
        assert!(
            prompt.contains("2 earlier messages left out") && prompt.contains("newest") && !prompt.contains("second")
        );

        change_roof_to(&sandbox, "1234567890", 500);
        sandbox.run(&["review"]).fails(5, "do not fit its context window of 4096 tokens");
    }
}

#[test]
fn a_server_that_has_counted_too_few_tokens_has_cut_the_request() {
    let server = Server::replying([reply(&[words("APPROVE"), usage(2048)])]);
    let sandbox = served_project(&server, "");
    change_roof_to(&sandbox, "one tile on the roof", 1000);
    sandbox.run(&["review"]).fails(5, "do not fit its context window of 2048 tokens");
}

#[test]
fn the_tools_give_way_to_a_diff_that_fits_without_them() {
    let server = Server::replying([say("APPROVE")]);
    let sandbox = served_project(&server, "context_tokens = 2048");
    change_roof_to(&sandbox, "1234567890", 80);
    sandbox.run(&["review"]).ok();
    assert_eq!(server.chats()[0].text().matches("+1234567890").count(), 80);
    assert_has(&notices(&sandbox), "reads no files: they do not fit its context window of 2048 tokens");
}

#[test]
fn results_that_gave_way_are_told_with_the_tasks_result() {
    let reads = reply(&[call("read_file", json!({"path": "roof.txt"}))]);
    let server = Server::replying([reads.clone(), reads, say("Numbers")]);
    let sandbox = served_project(&server, "context_tokens = 4096");
    change_roof_to(&sandbox, "1234567890", 500);
    let waited = sandbox.task("new --read-only --wait look");
    assert_has(&waited.stderr, "@m answered in run 1, but it did not see everything (2 tool results did not fit");
    assert_eq!(waited.ok(), "Numbers\n");
    assert!(server.chats().iter().all(|chat| tokens_in(chat) < WINDOW));
    assert_has(&server.chats()[2].text(), "dropped to fit your context window");
}
