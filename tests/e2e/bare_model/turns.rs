//! A bare model in the chat.

use std::fs;

use serde_json::json;

use super::{
    ask, ask_with, project_with, scripted_project, served_project,
    server::{HANG, Server, call, delta, error, not_found, reply, response, say, stream, words},
};
use crate::harness::{Step, assert_has, wait_until};

#[test]
fn it_chats_with_its_own_tools_and_the_rooms_also_in_a_sandbox() {
    for keys in ["", "sandbox = true\napi_key_env = 'SMALL_API_KEY'"] {
        let mut sandbox = scripted_project(keys);
        sandbox.set("SMALL_API_KEY", "made-up-key");
        if let Ok(bubblewrap) = which::which("bwrap") {
            std::os::unix::fs::symlink(bubblewrap, sandbox.bin.join("bwrap")).unwrap();
        }
        fs::write(sandbox.project.join(".env"), "ROOF=slate-4711\n").unwrap();
        let looks = Step::Together(vec![
            Step::Tool("read_file", json!({"path": "roof.txt"})),
            Step::Tool("search_files", json!({"pattern": "slate"})),
            Step::Tool("read_file", json!({"path": ".env"})),
            Step::Tool("write_file", json!({"path": "roof.txt", "content": "straw"})),
            Step::Room("who", json!({})),
        ]);
        sandbox.model.on("model", "which roof", [looks, Step::send("Looking"), Step::say("Slate.")]);
        let turn = ask(&sandbox, "which roof?");
        assert_eq!(turn.summary, "answered: Looking: Slate.");
        assert_eq!(turn.receipt["spent"], json!({"tokens": {"input": 300, "output": 30}, "cost": null}));

        let results = sandbox.model.wait_to_see("model", "roof.txt:1: slate").text;
        for result in ["1: slate", "holds secrets", "you have no tool named write_file", "(agent/model)"] {
            assert_has(&results, result);
        }
        assert!(!results.contains("4711"));
        assert_eq!(sandbox.git("status --short"), "?? .env\n");

        // The room's log is its memory.
        ask(&sandbox, "are you sure?");
        assert_has(&sandbox.model.wait_to_see("model", "are you sure?").text, "Slate.");
    }
}

#[test]
fn its_lines_show_as_they_arrive_and_an_interrupt_closes_the_connection() {
    let server = Server::replying([stream(&[words("First line\nSec")]) + HANG, say("Again")]);
    let sandbox = served_project(&server, "");
    let room = sandbox.terminal([120, 40], "agent-room host");
    room.wait_to_show("you>");
    sandbox.run(&["add", "m"]).ok();
    let id = sandbox.send("@m count");
    wait_until("the first line", || sandbox.run(&["status"]).ok().contains("First line"));
    assert!(server.chats().is_empty(), "the connection has ended");

    room.enter("/interrupt @m");
    sandbox.agent("m", "model").wait_for(&id, "failed interrupted");
    wait_until("the connection to end", || server.chats().len() == 1);
    assert_eq!(ask(&sandbox, "once more").summary, "answered: Again");
}

#[test]
fn reasoning_is_not_the_answer_and_cost_is_counted() {
    let spent = |cost: f64| json!({"choices": [], "usage": {"prompt_tokens": 7, "completion_tokens": 2, "cost": cost}});
    let thinks = delta(json!({"reasoning_content": "straw?", "reasoning": "straw?"}));
    let server = Server::replying([
        reply(&[thinks.clone(), words("Let me look."), call("agent_room.who", json!({})), spent(0.25)]),
        reply(&[thinks.clone(), words("<thi"), words("nk>\ntin?\n</think>\n\nSla"), words("te"), spent(0.5)]),
        reply(&[thinks]),
    ]);
    let sandbox = served_project(&server, "");
    let turn = ask(&sandbox, "which roof?");
    assert_eq!(turn.summary, "answered: Slate");
    assert_eq!(turn.receipt["spent"], json!({"tokens": {"input": 14, "output": 4}, "cost": 0.75}));
    assert_has(&server.chats()[1].text(), "(agent/model)");
    assert_eq!(ask(&sandbox, "and now?").summary, "failed empty");
}

#[test]
fn a_server_is_found_under_v1_and_need_not_stream_or_count() {
    let server = Server::start(|request| match &*request.line {
        "POST /api/v1/chat/completions" if request.body.get("stream_options").is_some() => {
            error(422, "", "extra field: stream_options")
        }
        "POST /api/v1/chat/completions" => {
            response(200, "", &json!({"choices": [{"message": {"content": "Whole"}, "finish_reason": "stop"}]}))
        }
        _ => not_found(),
    });
    let sandbox = project_with(|_| format!("127.0.0.1:{}/api/", server.port), "");
    assert_eq!(ask(&sandbox, "hello").summary, "answered: Whole");
    let last = server.chats().pop().unwrap();
    assert!(last.has_tools() && last.body["model"] == "small" && !last.headers.contains_key("authorization"));
}

#[test]
fn it_reads_an_attached_file_or_the_room_says_that_it_did_not() {
    let sandbox = scripted_project("");
    sandbox.write("plan.txt", "use copper nails");
    let path = sandbox.home.join("plan.txt").display().to_string();
    let turn = ask_with(&sandbox, &["--file", &path], "is this good?");
    assert_eq!(turn.summary, "answered partly_seen (it did not read plan.txt): ok");

    sandbox.model.respond_with(|_, body| {
        let newest = body["messages"].as_array().unwrap().last().unwrap()["content"].as_str().unwrap();
        match newest.rsplit_once("Attached: ") {
            Some((_, rest)) => Step::Tool("read_file", json!({"path": rest.split(" (").next()})),
            None => Step::say(newest),
        }
    });
    assert_eq!(ask_with(&sandbox, &["--file", &path], "read it").summary, "answered: 1: use copper nails");
}
