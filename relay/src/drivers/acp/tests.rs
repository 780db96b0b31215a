//! How an ACP agent's turns end. `gemini/` has the recorded ones.

use agent_room_protocol::Reason;
use serde_json::{Value, json};

use super::{AcpStream, quirks::AnyAgent};
use crate::{drivers::replay, machine::Outcome};

fn update(update: Value) -> Value {
    json!({"method": "session/update", "params": {"update": update}})
}

fn chunk(text: &str) -> Value {
    update(json!({"sessionUpdate": "agent_message_chunk", "content": {"text": text}}))
}

fn stop(reason: &str, output_tokens: Option<u64>) -> Value {
    let usage = output_tokens.map(|tokens| json!({"outputTokens": tokens}));
    json!({"id": 3, "result": {"stopReason": reason, "usage": usage}})
}

fn outcome_of(agent_name: &str, turn: &[Value]) -> Outcome {
    let opening = [
        json!({"id": 1, "result": {"agentInfo": {"name": agent_name}}}),
        json!({"id": 2, "result": {"sessionId": "s"}}),
    ];
    let recording: String = opening.iter().chain(turn).map(|line| format!("{line}\n")).collect();
    replay::stream(&mut AcpStream::new(AnyAgent), &recording, false).turn.outcome.unwrap()
}

#[test]
fn an_error_that_is_sent_as_text_is_a_failure() {
    let error = "Error: 402 no credit is left";
    let failure = Outcome::Failed(Reason::UsageLimit, Some(error.into()));
    for name in ["Copilot", "another"] {
        assert_eq!(outcome_of(name, &[chunk(error), stop("end_turn", None)]), failure);
        assert_eq!(outcome_of(name, &[chunk(error), stop("end_turn", Some(10))]), Outcome::Answer(error.into()));
    }
    let tool_call = update(json!({"sessionUpdate": "tool_call", "title": "ls"}));
    assert_eq!(
        outcome_of("Copilot", &[chunk("Looking."), tool_call, chunk(error), stop("end_turn", Some(10))]),
        failure
    );

    let retry = chunk("Info: Request failed due to a transient API error. Retrying...");
    assert_eq!(
        outcome_of("Copilot", &[retry, chunk("Slate."), stop("end_turn", Some(10))]),
        Outcome::Answer("Slate.".into())
    );
}

#[test]
fn a_turn_that_stops_early_keeps_its_text() {
    for (stop_reason, reason) in
        [("max_tokens", Reason::CutShort), ("max_turn_requests", Reason::CutShort), ("refusal", Reason::Refused)]
    {
        let outcome = outcome_of("another", &[chunk("The first "), chunk("half"), stop(stop_reason, None)]);
        assert_eq!((outcome.failure(), outcome.into_text()), (Some(reason), "The first half".into()));
    }
    assert_eq!(outcome_of("another", &[stop("end_turn", None)]), Outcome::Empty(String::new()));
}

#[test]
fn messages_are_kept_apart() {
    let part = |id: &str, text: &str| {
        update(json!({"sessionUpdate": "agent_message_chunk", "messageId": id, "content": {"text": text}}))
    };
    let turn = [part("a", "Sla"), part("a", "te."), part("b", "Not tile."), stop("end_turn", None)];
    assert_eq!(outcome_of("another", &turn), Outcome::Answer("Slate.\n\nNot tile.".into()));
}

#[test]
fn the_words_of_another_session_are_not_the_answer() {
    let mut of_subagent = chunk("I have looked.");
    of_subagent["params"]["sessionId"] = "another".into();
    let unknown = update(json!({"sessionUpdate": "of_a_later_version"}));
    let turn = [of_subagent, unknown, chunk("Slate."), stop("end_turn", None)];
    assert_eq!(outcome_of("another", &turn), Outcome::Answer("Slate.".into()));
}

#[test]
fn an_unknown_reason_to_stop_is_no_success() {
    let outcome = outcome_of("another", &[chunk("Half"), stop("tired", None)]);
    let detail = Some("it stopped early: tired".into());
    assert_eq!(outcome, Outcome::Partial { text: "Half".into(), reason: Reason::ApiError, detail });
}
