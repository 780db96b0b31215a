//! Copilot CLI in a pane. `extension.js` reports its events and makes our calls, so no key is pressed.
//!
//! A session that the human leaves goes on in the background, with an extension of its own. The room follows the
//! session on screen, but stays with a turn until it has ended.

use std::{collections::HashMap, ffi::OsString, mem, time::Instant};

use agent_room_protocol::{PermissionLevel, agent_commands::AgentCommand};
use anyhow::Result;
use serde_json::Value;
use tokio::sync::oneshot;

use super::{launch, session::Session};
use crate::{
    drivers::{
        agent_command::{CommandLine, Impossible},
        driver::Driver,
        json::text_at,
        setup::Setup,
    },
    machine::{Activity, Dialog, InputBox, InputMethod, Keys, Observation, Outcome, Signal, Steering},
    prompt::Prompt,
    terminal::{InputBoxStyle, Screen, Terminal},
};

const INPUT_BOX: InputBoxStyle = InputBoxStyle { marker: "❯ ", ruled: true, placeholder: false };
const PERMISSION_REFUSALS: [&str; 2] = ["(Esc to stop)", "No (Esc)"];

#[derive(Default)]
pub struct CopilotPane {
    level: Option<PermissionLevel>,
    has_launched: bool,
    /// The pid of Copilot CLI's own process, which is a child of the one that we start.
    pid: Option<u64>,
    /// The sessions whose extensions have reported, by id.
    sessions: HashMap<String, Session>,
    followed: Option<String>,
    /// The session that was last seen on screen.
    on_screen: Option<String>,
    /// How many permission requests there have been in all sessions.
    permissions_asked: u64,
    command_outcome: Option<Outcome>,
    signals: Vec<Signal>,
}

impl CopilotPane {
    pub fn resuming(session: Option<String>) -> Self {
        Self { followed: session, ..Self::default() }
    }

    fn followed(&mut self) -> Option<&mut Session> {
        self.sessions.get_mut(self.followed.as_ref()?)
    }

    /// An extension starts again whenever extensions are reloaded.
    fn on_joined(&mut self, id: &str, on_screen: Option<&str>) {
        for (other_id, other) in &mut self.sessions {
            if other_id != id && other.calls.is_abandoned() {
                other.on_closed();
            }
        }
        let session = self.sessions.entry(id.into()).or_default();
        session.calls.dismiss_listener();
        session.hold_to(self.level);
        self.on_screen = Some(on_screen.unwrap_or(id).into());
    }

    /// Passes on what the followed session has done, and then follows the one on screen if it can.
    fn advance(&mut self) {
        for (id, session) in &mut self.sessions {
            let signals = mem::take(&mut session.turn.signals);
            if self.followed.as_ref() == Some(id) {
                self.signals.extend(signals);
                self.command_outcome = session.command_outcome.take().or(self.command_outcome.take());
            }
        }
        if self.on_screen.is_none() || self.on_screen == self.followed {
            return;
        }
        if let Some(session) = self.followed() {
            if session.turn.in_turn || session.is_compacting {
                return;
            }
            if mem::take(&mut session.is_clearing) {
                self.command_outcome = Some(Outcome::Passed);
            }
        }
        self.followed.clone_from(&self.on_screen);
    }
}

impl Driver for CopilotPane {
    fn launch(&mut self, setup: &Setup, args: &[OsString]) -> Result<Vec<OsString>> {
        let followed = self.followed.take().filter(|session| launch::can_resume(session));
        if let (Some(session), Some(pid)) = (&followed, self.pid) {
            launch::remove_lock(session, pid);
        }
        let is_first = !self.has_launched && followed.is_none();
        let permissions_asked = self.permissions_asked;
        *self = Self { level: setup.permissions, has_launched: true, followed, permissions_asked, ..Self::default() };
        let args = if is_first { args.to_vec() } else { launch::without_conversation_choice(args) };
        launch::pane_argv(setup, &args, self.followed.as_deref())
    }

    fn extra_environment(&self) -> Vec<(&'static str, String)> {
        let mut variables = launch::level_variables(self.level);
        variables.push(launch::features_variable());
        variables
    }

    fn via(&self) -> &'static str {
        "extension"
    }

    fn on_hook(&mut self, event: &Value, reply: oneshot::Sender<Value>) {
        let id = text_at(event, "/sessionId");
        let kind = text_at(event, "/type");
        if kind == "joined" {
            self.pid = event["pid"].as_u64();
            self.on_joined(id, event["onScreen"].as_str());
        } else if let Some(on_screen) = event["onScreen"].as_str() {
            self.on_screen = Some(on_screen.into());
        }
        let session = self.sessions.entry(id.into()).or_default();
        match kind {
            "listen" => session.calls.on_listen(reply),
            "reply" => session.on_reply(event),
            "off_screen" => session.give_back(),
            _ => {
                session.turn.permissions_asked = self.permissions_asked;
                session.on_event(event, self.level);
                self.permissions_asked = session.turn.permissions_asked;
            }
        }
        self.advance();
    }

    fn observe(&mut self, screen: &Screen, _keys: Keys, _now: Instant) -> Observation {
        let has_started = !self.sessions.is_empty();
        let mut activity = match self.followed() {
            // The extension of a new session is on its way.
            None if has_started => Activity::Working,
            None => Activity::Starting,
            Some(session) if session.is_compacting || session.is_clearing => Activity::Working,
            Some(session) => session.turn.activity(),
        };
        // The extension is told nothing of the questions at the start, such as whether to trust the folder, or of the
        // model's own.
        let may_ask = activity == Activity::Starting || (activity == Activity::Working && !shows_permission(screen));
        if may_ask && screen.dialog().is_some() && screen.input_box(&INPUT_BOX) == InputBox::Unknown {
            activity = Activity::Dialog(Dialog::Question(screen.question().trim_matches(['│', ' ']).into()));
        }
        Observation { activity, input_method: InputMethod::Direct, ..Observation::default() }
    }

    fn take_signals(&mut self) -> Vec<Signal> {
        mem::take(&mut self.signals)
    }

    fn conversation(&self) -> Option<String> {
        self.followed.clone()
    }

    /// A prompt that the human forces goes the same way as any other.
    fn paste(&mut self, prompt: &Prompt<'_>, _terminal: &Terminal) -> bool {
        self.submit(prompt);
        true
    }

    fn submit(&mut self, prompt: &Prompt<'_>) {
        match self.followed() {
            Some(session) => session.submit(prompt),
            None => self.signals.push(Signal::Refused),
        }
    }

    fn steering(&self) -> Steering {
        let session = self.followed.as_ref().and_then(|id| self.sessions.get(id));
        if session.is_some_and(|session| session.reader.is_running) { Steering::Native } else { Steering::NotNow }
    }

    fn steer(&mut self, correction: &Prompt<'_>, _terminal: &Terminal) -> bool {
        let Some(session) = self.followed() else { return false };
        session.steer(correction);
        true
    }

    fn interrupt(&mut self) -> Option<Vec<u8>> {
        self.followed()?.abort();
        None
    }

    fn start_command(&mut self, line: CommandLine<'_>, _: InputMethod, _: &Terminal) -> Result<(), Impossible> {
        self.command_outcome = None;
        let session = self.followed().ok_or("it has not loaded the room's extension")?;
        match line.command {
            AgentCommand::Compact => session.compact(line.instructions),
            AgentCommand::Clear => session.clear(),
        }
        Ok(())
    }

    fn command_outcome(&mut self) -> Option<Outcome> {
        self.command_outcome.take()
    }

    fn interrupt_command(&mut self) -> Vec<u8> {
        self.interrupt().unwrap_or_default()
    }

    fn answer_permission(&mut self, number: u64, allow: bool, _: &Screen, _: Keys, _: &dyn Fn(&[u8]) -> bool) -> bool {
        let Some(session) = self.followed() else { return false };
        let Some(index) = session.turn.permissions.iter().position(|open| open.pending.number == number) else {
            return false;
        };
        let open = session.turn.permissions.remove(index);
        session.answer(&open.request, allow, None);
        true
    }
}

/// A request's dialog stays on screen for a moment after its answer.
fn shows_permission(screen: &Screen) -> bool {
    screen.rows.iter().any(|row| PERMISSION_REFUSALS.iter().any(|words| row.contains(words)))
}
