//! These run the client against events in the orders in which OpenCode sends them.

use agent_room_protocol::{Reason, Time};
use serde_json::{Value, json};

use super::{
    api::Choice,
    client::{Client, Job},
};
use crate::{
    drivers::stream::TurnState,
    machine::{Outcome, Signal},
};

struct Session {
    client: Client,
    turn: TurnState,
    events: usize,
}

impl Session {
    /// A session to which our prompt has just been sent.
    fn prompted() -> Self {
        let mut client = Client::new(None, Choice::default());
        client.is_ready = true;
        let mut turn = TurnState { conversation: Some("ours".into()), tag: "TAG".into(), ..TurnState::default() };
        client.start(Job::Prompt(Vec::new()), &mut turn);
        client.take_requests();
        Self { client, turn, events: 0 }
    }

    /// Each word is an event. `user:2` is a message with the id 2, and `open:2` the start of the model's answer to it.
    fn play(&mut self, script: &str) -> &mut Self {
        for word in script.split(' ') {
            let (name, value) = word.split_once(':').unwrap_or((word, ""));
            let (kind, mut properties) = event(name, value);
            self.events += 1;
            properties["sessionID"] = if name == "elsewhere" { "other" } else { "ours" }.into();
            properties["part"]["id"] = self.events.to_string().into();
            self.client.on_message(&json!({"type": kind, "properties": properties}), &mut self.turn);
        }
        self
    }

    fn outcomes(&self) -> Vec<Outcome> {
        let ends = self.turn.signals.iter().filter_map(|signal| match signal {
            Signal::Ended(outcome) => Some(outcome.clone()),
            _ => None,
        });
        ends.collect()
    }

    fn has_confirmed(&self, tag: &str) -> bool {
        self.turn.signals.contains(&Signal::Prompt(tag.into()))
    }
}

fn event(name: &str, value: &str) -> (&'static str, Value) {
    match name {
        "user" => part(json!({"type": "text", "messageID": value, "text": if value == "1" { "TAG" } else { "FIX" }})),
        "say" | "elsewhere" => part(json!({"type": "text", "messageID": "a", "text": value, "time": {"end": 1}})),
        "tool" => part(json!({"type": "tool", "messageID": "a", "tool": "read", "state": {"status": "running"}})),
        "finish" => part(json!({"type": "step-finish", "reason": value})),
        "open" => ("message.updated", json!({"info": {"role": "assistant", "id": "a", "parentID": value}})),
        "summary" => ("message.updated", json!({"info": {"role": "assistant", "id": "a", "summary": true}})),
        "close" => ("message.updated", json!({"info": {"role": "assistant", "id": "a", "time": {"completed": 1}}})),
        "error" => {
            let data = json!({"message": "no\n    at a stack", "statusCode": value.parse::<u16>().ok()});
            ("session.error", json!({"error": {"name": value, "data": data}}))
        }
        "retry" => {
            let next = Time::now().millis() + 1000 * value.parse::<i64>().unwrap();
            ("session.status", json!({"status": {"type": "retry", "attempt": 1, "message": "no", "next": next}}))
        }
        status => ("session.status", json!({"status": {"type": status}})),
    }
}

fn part(part: Value) -> (&'static str, Value) {
    ("message.part.updated", Value::from_iter([("part", part)]))
}

#[test]
fn each_ending_is_read() {
    let answer = Outcome::Answer("slate".into());
    let failed = |reason| Outcome::Failed(reason, Some("no".into()));
    for (script, outcome) in [
        ("elsewhere:private say:slate finish:stop close idle", answer.clone()),
        ("tool say:looking finish:tool-calls close open:1 say:slate finish:stop close idle", answer.clone()),
        ("retry:2 busy say:slate finish:stop close idle", answer.clone()),
        ("error:Overflow close summary say:digest finish:stop close open:1 say:slate finish:stop close idle", answer),
        ("error:401 idle close idle", failed(Reason::NotLoggedIn)),
        ("error:500 idle error:500", failed(Reason::ApiError)),
        ("retry:3600 error:MessageAbortedError idle close idle", failed(Reason::UsageLimit)),
        ("say:sl error:MessageAbortedError idle close idle", Outcome::Failed(Reason::Interrupted, None)),
        (
            "say:sl finish:length close idle",
            Outcome::failed_after("sl".into(), Reason::CutShort, Some("max_tokens".into())),
        ),
    ] {
        assert_eq!(Session::prompted().play("user:1 busy open:1").play(script).outcomes(), [outcome], "{script}");
    }
}

#[test]
fn a_failed_turn_lasts_until_opencode_can_run_another() {
    let mut session = Session::prompted();
    assert!(session.play("user:1 busy open:1 error:400 idle").turn.in_turn);
    assert!(!session.play("close idle").turn.in_turn);
}

#[test]
fn the_humans_turn_that_our_prompt_meets_is_not_its_answer() {
    let mut session = Session::prompted();
    session.play("busy open:0 say:private finish:stop close idle");
    assert!(session.turn.in_turn && !session.has_confirmed("TAG"));

    let mut session = Session::prompted();
    session.play("busy open:0 say:private finish:stop close user:1 open:1 say:slate finish:stop close idle");
    assert_eq!(session.outcomes(), [Outcome::Answer("slate".into())]);
}

#[test]
fn a_correction_counts_once_the_model_is_given_it() {
    for (script, is_taken) in [("close open:2", true), ("close open:1 close idle", false)] {
        let mut session = Session::prompted();
        session.turn.correction_tag = Some("FIX".into());
        session.play("user:1 busy open:1 user:2").play(script);
        assert_eq!(session.has_confirmed("FIX"), is_taken);
        assert_eq!(session.turn.signals.contains(&Signal::Refused), !is_taken);
    }
}

#[test]
fn an_early_interrupt_waits_until_there_is_a_turn_to_abort() {
    let mut session = Session::prompted();
    session.client.interrupt(&mut session.turn);
    assert!(session.play("user:1").client.take_requests().is_empty());
    assert_eq!(session.play("busy").client.take_requests()[0].path, "/session/ours/abort");
}
