//! A server that is busy, at a limit, or breaks off.

use std::{
    net::TcpListener,
    sync::mpsc,
    time::{Duration, Instant},
};

use serde_json::json;

use super::{
    ask, project_with, served_project,
    server::{Server, call, error, finish, not_found, reply, response, say, stream, words},
};
use crate::harness::assert_has;

/// The server's clock is years behind ours.
const SERVER_DATE: &str = "date: Sun, 06 Nov 2016 08:00:00 GMT\r\n";

#[test]
fn a_reply_that_is_not_whole_is_a_failure_and_its_calls_are_not_made() {
    let half = [words("Half"), call("send_message", json!({"content": "Never"}))];
    let ending_with = |chunk| stream(&[&half[..], &[chunk]].concat()) + "data: [DONE]\n\n";
    let cases = [
        (stream(&half), "failed api_error (the stream ended before the reply did): Half"),
        (stream(&half) + "data: {\"choi", "failed api_error (the stream broke off: "),
        (ending_with(finish("length")), "failed cut_short (the reply reached the model's limit on tokens): Half"),
        (ending_with(finish("content_filter")), "failed refused (the server's content filter stopped the reply): Half"),
        (ending_with(finish("abort")), "failed api_error (the reply ended with finish_reason \"abort\"): Half"),
        (ending_with(json!({"error": {"code": 502, "message": "gone"}})), "failed api_error (HTTP 502: gone): Half"),
        (response(200, "", &json!({"status": "fine"})), "failed api_error (that is no chat API, so check base_url"),
        (error(404, "", "model 'small' not found"), "failed api_error (HTTP 404: model 'small' not found)"),
        (error(402, "", "buy credits"), "failed usage_limit (HTTP 402: buy credits)"),
    ];
    let server = Server::replying(cases.clone().map(|(response, _)| response));
    let sandbox = served_project(&server, "");
    for (_, expected) in &cases {
        let summary = ask(&sandbox, "go").summary;
        assert!(summary.starts_with(expected) && !summary.contains("Never"), "{summary}");
    }
    assert_eq!(server.chats().len(), cases.len());
}

#[test]
fn a_model_that_only_calls_tools_is_stopped() {
    let server = Server::replying([reply(&[call("list_files", json!({}))])]);
    let summary = ask(&served_project(&server, ""), "go").summary;
    assert_eq!(summary, "failed cut_short (it had not answered after 40 rounds of tool calls)");
}

#[test]
fn a_server_that_is_not_running_is_named() {
    let address = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    let summary = ask(&project_with(|_| address.to_string(), ""), "go").summary;
    assert_has(&summary, &format!("failed api_error (cannot reach {address}: Connection refused"));
}

#[test]
fn a_short_retry_after_is_waited_for_in_both_forms() {
    let mut responses = vec![
        say("At last"),
        error(503, &format!("{SERVER_DATE}retry-after: Sun, 06 Nov 2016 08:00:02 GMT\r\n"), "loading"),
        error(429, "retry-after: 1\r\n", "slow down"),
    ];
    let (times, arrivals) = mpsc::channel();
    let server = Server::start(move |request| {
        if !request.is_chat() {
            return not_found();
        }
        times.send(Instant::now()).unwrap();
        responses.pop().unwrap()
    });
    assert_eq!(ask(&served_project(&server, ""), "go").summary, "answered: At last");
    let arrivals: Vec<Instant> = arrivals.try_iter().collect();
    // Each pause is at least the one that was asked for, which is longer than the usual one.
    assert!(arrivals[1] - arrivals[0] >= Duration::from_secs(1) && arrivals[2] - arrivals[1] >= Duration::from_secs(2));
}

#[test]
fn a_server_that_stays_down_gets_four_tries() {
    let server = Server::replying([error(500, "", "oops")]);
    assert_eq!(ask(&served_project(&server, ""), "go").summary, "failed api_error (HTTP 500: oops)");
    assert_eq!(server.chats().len(), 4);
}

#[test]
fn a_long_retry_after_holds_the_task_as_a_usage_limit() {
    for header in
        ["retry-after: 7200\r\n".into(), format!("{SERVER_DATE}retry-after: Sun, 06 Nov 2016 10:00:00 GMT\r\n")]
    {
        let server = Server::replying([error(429, &header, "come back later"), say("Slate")]);
        let sandbox = served_project(&server, "");
        sandbox.task("new --read-only --wait which roof").fails(6, "@m is at its usage limit until 20");
        let held_until = sandbox.task("show 1 --json").json()["heldUntil"].clone();
        let until: agent_room_protocol::Time = serde_json::from_value(held_until).unwrap();
        assert!((7000..=7200).contains(&until.since(agent_room_protocol::Time::now()).as_secs()), "{until}");
        assert_eq!(server.chats().len(), 1);

        sandbox.task("rerun 1").ok();
        assert_eq!(sandbox.task("wait 1").ok(), "Slate\n");
    }
}
