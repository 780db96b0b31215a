//! Pi in a pane. This is the relay's end of `pane.js`, which reports Pi's events and carries out our commands.

use std::{ffi::OsString, mem, time::Instant};

use agent_room_protocol::{PermissionLevel, Reason, agent_commands::AgentCommand};
use anyhow::Result;
use serde_json::{Value, json};
use tokio::sync::oneshot;

use super::{
    calls::{self, read_call},
    launch,
    turns::{TurnReader, images_of, user_text},
};
use crate::{
    drivers::{
        agent_command::{CommandLine, Impossible},
        command_queue::CommandQueue,
        driver::{Driver, conversation_lost, paste_and_submit},
        json::text_at,
        setup::Setup,
        stream::TurnState,
    },
    machine::{Activity, Dialog, InputBox, InputMethod, Keys, Observation, Outcome, Signal, Steering},
    permissions::{LevelAnswer, READ_ONLY_REFUSAL},
    prompt::{Prompt, Reader, any_text},
    terminal::{Screen, Terminal},
};

#[derive(Default)]
pub struct PiPane {
    /// Its `conversation` is the session on screen, once that has a message and so can be resumed.
    turn: TurnState,
    turns: TurnReader,
    level: Option<PermissionLevel>,
    /// The id of the session on screen. It is `None` until the extension first reports.
    session: Option<String>,
    commands: CommandQueue,
    /// The correction that the extension is to get when the model's current step is over.
    correction: Option<String>,
    /// Whether a tool call has been denied, which ends the turn.
    was_denied: bool,
    is_compacting: bool,
    /// The title of the dialog that an extension has open.
    question: Option<String>,
    command_outcome: Option<Outcome>,
}

impl PiPane {
    pub fn resuming(conversation: Option<String>) -> Self {
        Self { turn: TurnState { conversation, ..TurnState::default() }, ..Self::default() }
    }

    /// Returns the reply, which is null for most events.
    fn on_event(&mut self, event: &Value) -> Value {
        self.turns.on_event(event, &mut self.turn);
        if let Some(text) = user_text(event) {
            self.on_user_message(text, event["isFollowUp"] == true);
        }
        match text_at(event, "/type") {
            "session_start" => self.on_session_start(text_at(event, "/id"), event["hasMessages"] == true),
            "session_shutdown" => self.on_session_shutdown(),
            "agent_start" => self.turn.in_turn = true,
            "agent_settled" => self.end_turn(event["aborted"] == true),
            "turn_end" if event["goesOn"] == true && !self.was_denied => return self.correction.take().into(),
            "tool_call" => return self.on_tool_call(event),
            "decided" => {
                self.turn.permissions.retain(|open| open.request["id"] != event["id"]);
                self.was_denied |= event["isDenied"] == true;
                self.question = None;
            }
            "ui_prompt_start" => self.question = Some(text_at(event, "/title").into()),
            "ui_prompt_end" => self.question = None,
            "session_before_compact" => self.is_compacting = true,
            "session_compact" | "session_compact_failed" => self.is_compacting = false,
            "command_end" => {
                let failure =
                    event["error"].as_str().map(|why| Outcome::Failed(Reason::CommandFailed, Some(why.into())));
                self.command_outcome = Some(failure.unwrap_or(Outcome::Passed));
            }
            "busy" => self.turn.signals.push(Signal::Refused),
            "not_logged_in" => {
                self.turn.signals.push(Signal::Prompt(text_at(event, "/text").into()));
                self.turn.end(Outcome::Failed(Reason::NotLoggedIn, Some(text_at(event, "/why").into())));
            }
            "error" => self.turn.notice_once(format!("could not do as the room asked: {}", text_at(event, "/why"))),
            _ => {}
        }
        Value::Null
    }

    fn on_session_start(&mut self, id: &str, has_messages: bool) {
        // Pi makes a new session with the id that it was given if it has no such session.
        if self.session.is_none() && self.turn.conversation.is_some() && !has_messages {
            self.turn.signals.push(conversation_lost());
        }
        self.session = Some(id.into());
        self.turn.conversation = has_messages.then(|| id.into());
    }

    /// The next session has an extension of its own, which gets any commands that are left.
    fn on_session_shutdown(&mut self) {
        self.commands.dismiss_listener();
        self.question = None;
        self.is_compacting = false;
        if self.turn.in_turn {
            self.end_turn(true);
        }
    }

    /// Pi takes a follow-up in the same run, but its answer is none to the prompt before it.
    fn on_user_message(&mut self, text: String, is_follow_up: bool) {
        if is_follow_up {
            self.end_turn(false);
        }
        self.turn.in_turn = true;
        self.turn.conversation = self.session.clone();
        self.turn.signals.push(Signal::Prompt(text));
    }

    fn end_turn(&mut self, was_aborted: bool) {
        if self.correction.take().is_some() {
            self.turn.signals.push(Signal::Refused);
        }
        let outcome = self.turns.finish(was_aborted);
        let was_denied = mem::take(&mut self.was_denied);
        self.turn.end(if was_denied { Outcome::Failed(Reason::Denied, None) } else { outcome });
    }

    /// Returns the level's decision, or else the question for the pane's dialog.
    fn on_tool_call(&mut self, call: &Value) -> Value {
        self.turn.ask_permission(read_call(call), json!({"id": call["id"]}));
        match self.turn.take_settled(self.level).pop() {
            Some((_, LevelAnswer::Allow)) => json!({"decision": calls::answer(true)}),
            Some((_, LevelAnswer::Refuse)) => json!({"decision": calls::refusal(READ_ONLY_REFUSAL)}),
            None => {
                let action = self.turn.permissions.last().map(|open| open.pending.shown.action.headline());
                json!({"question": format!("Allow this? {}", action.unwrap_or_default())})
            }
        }
    }

    fn activity(&self, screen: &Screen) -> Activity {
        if self.session.is_none() {
            // Pi asks whether to trust the folder before it loads any extension.
            return screen.dialog().map_or(Activity::Starting, Activity::Dialog);
        }
        match (self.turn.activity(), &self.question) {
            (Activity::Dialog(dialog), _) => Activity::Dialog(dialog),
            (_, Some(title)) if title.is_empty() => Activity::Dialog(Dialog::Question(screen.question())),
            (_, Some(title)) => Activity::Dialog(Dialog::Question(title.clone())),
            _ if self.is_compacting => Activity::Working,
            (activity, None) => activity,
        }
    }
}

impl Driver for PiPane {
    fn launch(&mut self, setup: &Setup, args: &[OsString]) -> Result<Vec<OsString>> {
        let permissions_asked = self.turn.permissions_asked;
        *self = Self::resuming(self.turn.conversation.take());
        self.turn.permissions_asked = permissions_asked;
        self.turn.signals.push(Signal::CostStartsAt(0.0));
        self.level = setup.permissions;
        launch::argv(setup, &[], args, self.turn.conversation.as_deref())
    }

    fn via(&self) -> &'static str {
        "extension"
    }

    fn on_hook(&mut self, event: &Value, reply: oneshot::Sender<Value>) {
        if event["type"] == "listen" {
            self.commands.on_listen(reply);
        } else {
            // Sending fails only if Pi has exited.
            let _ = reply.send(self.on_event(event));
        }
    }

    fn observe(&mut self, screen: &Screen, _keys: Keys, _now: Instant) -> Observation {
        Observation { activity: self.activity(screen), input: InputBox::Unknown, input_method: InputMethod::Direct }
    }

    fn take_signals(&mut self) -> Vec<Signal> {
        mem::take(&mut self.turn.signals)
    }

    fn conversation(&self) -> Option<String> {
        self.turn.conversation.clone()
    }

    /// Only `/force` pastes.
    fn paste(&mut self, prompt: &Prompt<'_>, terminal: &Terminal) -> bool {
        paste_and_submit(prompt, any_text, "\r", terminal)
    }

    fn submit(&mut self, prompt: &Prompt<'_>) {
        let text = prompt.render(Reader::EXACT);
        self.commands.push(json!({"type": "submit", "text": text, "images": images_of(prompt)}));
    }

    fn steering(&self) -> Steering {
        if self.turn.in_turn { Steering::Native } else { Steering::NotNow }
    }

    fn steer(&mut self, correction: &Prompt<'_>, _terminal: &Terminal) -> bool {
        self.correction = Some(correction.render(Reader::EXACT));
        true
    }

    fn interrupt(&mut self) -> Option<Vec<u8>> {
        self.commands.push(json!({"type": "abort"}));
        None
    }

    fn start_command(&mut self, line: CommandLine<'_>, _: InputMethod, _: &Terminal) -> Result<(), Impossible> {
        self.command_outcome = None;
        self.commands.push(match line.command {
            AgentCommand::Compact => json!({"type": "compact", "instructions": line.instructions}),
            AgentCommand::Clear => json!({"type": "clear"}),
        });
        Ok(())
    }

    fn command_outcome(&mut self) -> Option<Outcome> {
        self.command_outcome.take()
    }

    fn interrupt_command(&mut self) -> Vec<u8> {
        self.interrupt().unwrap_or_default()
    }

    fn answer_permission(&mut self, number: u64, allow: bool, _: &Screen, _: Keys, _: &dyn Fn(&[u8]) -> bool) -> bool {
        let Some(open) = self.turn.permissions.iter().find(|open| open.pending.number == number) else { return false };
        self.commands.push(json!({"type": "decide", "id": open.request["id"], "decision": calls::answer(allow)}));
        true
    }
}
