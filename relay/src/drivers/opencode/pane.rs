//! OpenCode in a pane. `plugin.js` reports its events and carries out our requests, so no key is pressed.

use std::{ffi::OsString, mem, time::Instant};

use agent_room_protocol::{PermissionLevel, agent_commands::AgentCommand};
use anyhow::Result;
use serde_json::{Value, json};
use tokio::sync::oneshot;

use super::{
    api::Request,
    client::{Client, Job},
    launch::{self, Variables},
};
use crate::{
    drivers::{
        agent_command::{CommandLine, Impossible},
        command_queue::CommandQueue,
        driver::Driver,
        json::text_at,
        setup::Setup,
        stream::TurnState,
    },
    machine::{Activity, Dialog, InputMethod, Keys, Observation, Outcome, Signal, Steering},
    permissions::{LevelAnswer, READ_ONLY_REFUSAL},
    prompt::Prompt,
    terminal::{Screen, Terminal},
};

#[derive(Default)]
pub struct OpenCodePane {
    level: Option<PermissionLevel>,
    variables: Variables,
    has_launched: bool,
    client: Client,
    turn: TurnState,
    commands: CommandQueue,
    /// The session that the human has gone to. It is followed once the present session's turn has ended.
    on_screen: Option<Value>,
    /// What the model is asking in a form of OpenCode's.
    question: Option<String>,
    is_running_command: bool,
    command_outcome: Option<Outcome>,
}

impl OpenCodePane {
    pub fn resuming(conversation: Option<String>) -> Self {
        Self { turn: TurnState { conversation, ..TurnState::default() }, ..Self::default() }
    }

    /// Does all that the latest event or request has made due.
    fn advance(&mut self) {
        for (open, answer) in self.turn.take_settled(self.level) {
            match answer {
                LevelAnswer::Allow => self.client.answer_permission(&open.request, true, &mut self.turn),
                LevelAnswer::Refuse => self.client.request(Request::reject(&open.request, Some(READ_ONLY_REFUSAL))),
            }
        }
        if self.is_running_command {
            self.take_command_outcome();
        }
        if let Some(session) = self.client.session_to_show.take() {
            self.on_screen = None;
            self.commands.push(json!({ "show": session }));
        }
        if self.client.is_ready && !self.turn.in_turn {
            self.question = None;
            if let Some(session) = self.on_screen.take() {
                self.client.switch_to(&session, &mut self.turn);
            }
        }
        for request in self.client.take_requests() {
            self.commands.push(json!(request));
        }
    }

    /// The runner makes the signals for a command's start and end.
    fn take_command_outcome(&mut self) {
        for signal in mem::take(&mut self.turn.signals) {
            match signal {
                Signal::Prompt(_) => {}
                Signal::Ended(outcome) => {
                    self.is_running_command = false;
                    self.command_outcome = Some(outcome);
                }
                other => self.turn.signals.push(other),
            }
        }
    }
}

impl Driver for OpenCodePane {
    fn launch(&mut self, setup: &Setup, args: &[OsString]) -> Result<Vec<OsString>> {
        let conversation = self.turn.conversation.take();
        let is_first = !self.has_launched && conversation.is_none();
        let turn = TurnState { conversation, permissions_asked: self.turn.permissions_asked, ..TurnState::default() };
        *self = Self { level: setup.permissions, has_launched: true, turn, ..Self::default() };
        self.turn.signals.push(Signal::CostStartsAt(0.0));

        launch::prepare_for_sandbox(setup)?;
        let choice = launch::choice_in(args, setup.permissions)?;
        self.variables = launch::variables(setup, &choice, false)?;
        self.variables.push(launch::write_plugin(setup)?);
        self.client = Client::new(setup.permissions, choice);
        if is_first { launch::pane_argv(args) } else { launch::pane_argv(&launch::without_conversation_choice(args)) }
    }

    fn extra_environment(&self) -> Variables {
        self.variables.clone()
    }

    fn via(&self) -> &'static str {
        "plugin"
    }

    fn on_hook(&mut self, event: &Value, reply: oneshot::Sender<Value>) {
        let properties = &event["properties"];
        let is_ours = self.client.is_about_our_session(properties, &self.turn);
        match text_at(event, "/type") {
            "listen" => self.commands.on_listen(reply),
            "screen" => self.on_screen = Some(event["session"].clone()),
            "question.asked" if is_ours => self.question = Some(text_at(properties, "/questions/0/question").into()),
            "question.replied" | "question.rejected" if is_ours => self.question = None,
            _ => self.client.on_message(event, &mut self.turn),
        }
        self.advance();
    }

    fn observe(&mut self, _screen: &Screen, _keys: Keys, _now: Instant) -> Observation {
        let activity = match &self.question {
            _ if !self.client.is_ready => Activity::Starting,
            Some(question) if self.turn.permissions.is_empty() => Activity::Dialog(Dialog::Question(question.clone())),
            _ => self.turn.activity(),
        };
        Observation { activity, input_method: InputMethod::Direct, ..Observation::default() }
    }

    fn take_signals(&mut self) -> Vec<Signal> {
        mem::take(&mut self.turn.signals)
    }

    fn conversation(&self) -> Option<String> {
        self.turn.conversation.clone()
    }

    /// A prompt that the human forces goes the same way as any other, as soon as the plugin has loaded.
    fn paste(&mut self, prompt: &Prompt<'_>, _terminal: &Terminal) -> bool {
        self.submit(prompt);
        true
    }

    fn submit(&mut self, prompt: &Prompt<'_>) {
        self.turn.tag = prompt.tag.into();
        self.client.start(Job::prompt(prompt), &mut self.turn);
        self.advance();
    }

    fn steering(&self) -> Steering {
        self.client.steering()
    }

    fn steer(&mut self, correction: &Prompt<'_>, _terminal: &Terminal) -> bool {
        self.turn.correction_tag = Some(correction.tag.into());
        self.client.steer(correction, &mut self.turn);
        self.advance();
        true
    }

    fn interrupt(&mut self) -> Option<Vec<u8>> {
        self.client.interrupt(&mut self.turn);
        self.advance();
        None
    }

    fn start_command(&mut self, line: CommandLine<'_>, _: InputMethod, _: &Terminal) -> Result<(), Impossible> {
        let job = if line.command == AgentCommand::Compact { Job::compact(line.instructions)? } else { Job::Clear };
        self.is_running_command = true;
        self.command_outcome = None;
        self.client.start(job, &mut self.turn);
        self.advance();
        Ok(())
    }

    fn command_outcome(&mut self) -> Option<Outcome> {
        self.command_outcome.take()
    }

    fn interrupt_command(&mut self) -> Vec<u8> {
        self.interrupt().unwrap_or_default()
    }

    fn answer_permission(&mut self, number: u64, allow: bool, _: &Screen, _: Keys, _: &dyn Fn(&[u8]) -> bool) -> bool {
        let Some(index) = self.turn.permissions.iter().position(|open| open.pending.number == number) else {
            return false;
        };
        let open = self.turn.permissions.remove(index);
        self.client.answer_permission(&open.request, allow, &mut self.turn);
        self.advance();
        true
    }
}
