//! The relay's end of the plugin module in `register.js`.

use std::collections::VecDeque;

use agent_room_protocol::Reason;
use serde_json::{Value, json};
use tokio::sync::oneshot;

use super::events::{failure, tokens};
use crate::{
    drivers::json::text_at,
    machine::{Outcome, Signal},
};

#[derive(Default)]
pub struct Module {
    /// `idle`, `busy` or `waiting`; empty until the first change.
    pub status: String,
    /// After the human's Esc, Claude Code drops a module's prompts until one is entered in the pane.
    pub stopped: bool,
    /// A submit threw, so this version's interface is not the one that we know.
    pub broken: bool,
    /// Whether the turn's latest tool call needed permission.
    pub asked: bool,
    aborting: bool,
    failure: Option<Outcome>,
    orders: VecDeque<Value>,
    listener: Option<oneshot::Sender<Value>>,
}

impl Module {
    pub fn submit(&mut self, text: String, as_user: bool) {
        let prompt = if as_user { json!({"text": text, "asUser": true}) } else { json!({ "text": text }) };
        self.order(json!({ "submit": prompt }));
    }

    pub fn abort(&mut self) {
        self.aborting = true;
        self.order(json!({"abort": true}));
    }

    fn order(&mut self, order: Value) {
        self.orders.push_back(order);
        self.hand_over();
    }

    /// Each of the module's requests takes one order. If the request has gone, the order waits for the next.
    fn hand_over(&mut self) {
        if let Some(listener) = self.listener.take_if(|_| !self.orders.is_empty())
            && let Some(Err(order)) = self.orders.pop_front().map(|order| listener.send(order))
        {
            self.orders.push_front(order);
        }
    }

    pub fn hear(&mut self, event: &Value, reply: oneshot::Sender<Value>, signals: &mut Vec<Signal>) {
        match text_at(event, "/module") {
            "listen" => {
                self.listener = Some(reply);
                self.hand_over();
            }
            "state" => self.status = text_at(event, "/status").into(),
            "start" => {
                (self.stopped, self.asked, self.aborting, self.failure) = (false, false, false, None);
                signals.push(Signal::Prompt(text_at(event, "/text").into()));
            }
            "joined" => signals.push(Signal::Prompt(String::new())),
            "tool" => {
                self.asked = false;
                signals.push(Signal::Tool(text_at(event, "/tool").into()));
            }
            "failure" => {
                self.failure = Some(failure(text_at(event, "/error"), text_at(event, "/last_assistant_message")))
            }
            "complete" => {
                signals.extend(tokens(&event["usage"]).map(Signal::Used));
                signals.push(Signal::Ended(self.outcome(event)));
            }
            // Whatever the cause, trying the same way again could loop. A human's message is pasted instead.
            "dropped" => {
                self.stopped = true;
                signals.push(Signal::Refused);
            }
            "broken" => {
                self.broken = true;
                let why = text_at(event, "/why");
                signals.extend([
                    Signal::Refused,
                    Signal::Notice(format!("refused a prompt ({why}); mentions are pasted from now on")),
                ]);
            }
            _ => {}
        }
    }

    fn outcome(&mut self, event: &Value) -> Outcome {
        match (text_at(event, "/reason"), text_at(event, "/answer")) {
            // A denial in the pane ends the turn as if it had been answered.
            ("answer", "") if self.asked => Outcome::Failed(Reason::Denied, None),
            ("answer", answer) => Outcome::Answer(answer.into()),
            ("aborted", _) => {
                self.stopped = !self.aborting;
                Outcome::Failed(Reason::Interrupted, None)
            }
            (other, _) => self.failure.take().unwrap_or_else(|| Outcome::Failed(Reason::ApiError, Some(other.into()))),
        }
    }
}
