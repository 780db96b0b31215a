//! Qwen Code in a pane.
//!
//! Prompts and answers go into its input file, and its events come from another file. The screen says when a turn is
//! over. It needs no hooks, which could be given for one launch only in the place of an administrator's settings.

use std::{
    ffi::OsString,
    mem,
    time::{Duration, Instant},
};

use agent_room_protocol::{PermissionLevel, Reason, agent_commands::AgentCommand};
use anyhow::Result;
use serde_json::{Value, json};

use super::{
    files::{self, PaneFiles},
    jobs, launch, prompt_text,
    screen::{self, ScreenReader, Status},
    transcript,
    turns::{Ending, TurnReader},
};
use crate::{
    drivers::{
        agent_command::{CommandLine, Impossible, NOTHING_TO_COMPACT},
        driver::{Driver, ESCAPE, paste_and_submit},
        journal::Journal,
        json::text_at,
        setup::Setup,
        stream::TurnState,
    },
    machine::{Activity, Dialog, InputBox, InputMethod, Keys, Observation, Outcome, Signal, Steering},
    permissions::LevelAnswer,
    prompt::Prompt,
    terminal::{Screen, Terminal},
};

/// The events are behind the screen. If anything shows how a turn has ended, we wait this long for the last of them.
const SHORT_WAIT: Duration = Duration::from_millis(1500);
/// Otherwise we wait this long, because on a busy machine the whole answer can come seconds late.
const LONG_WAIT: Duration = Duration::from_secs(20);
/// A dialog that has had no request among the events for this long can be answered only in the pane.
const REQUEST_WAIT: Duration = Duration::from_secs(5);

const NOT_PAST_A_DRAFT: &str = "cannot be interrupted while you have a draft in its pane, which Esc would clear";
const SUBAGENTS_GO_ON: &str = "has subagents at work, which can be stopped only in its pane";

#[derive(Default)]
pub struct QwenPane {
    /// Its `conversation` is the one on screen.
    turn: TurnState,
    turns: TurnReader,
    level: Option<PermissionLevel>,
    files: Option<PaneFiles>,
    /// The first event comes long before the input box does.
    has_shown_input_box: bool,
    transcript: Option<Journal>,
    screen: ScreenReader,
    input: InputBox,
    keys: Keys,
    /// The prompt that began the open turn, which may be the human's.
    turn_prompt: String,
    /// Since when the screen has looked idle in that turn.
    idle_since: Option<Instant>,
    /// Since when the screen has shown that a tool waits for the human.
    asking_since: Option<Instant>,
    has_pressed_escape: bool,
    last_prompt: Option<SentPrompt>,
    /// The ids of the requests that the level has answered, until Qwen Code has read the answers.
    settled_requests: Vec<Value>,
    command: Option<AgentCommand>,
    command_outcome: Option<Outcome>,
}

struct SentPrompt {
    tag: String,
    awaits_confirmation: bool,
    /// The value of `Keys::typed` when it was sent.
    keys_typed: u64,
}

impl QwenPane {
    pub fn resuming(conversation: Option<String>) -> Self {
        Self { turn: TurnState { conversation, ..TurnState::default() }, ..Self::default() }
    }

    /// Returns whether the command was written.
    fn send(&mut self, command: &Value) -> bool {
        let Some(Err(error)) = self.files.as_mut().map(|files| files.send(command)) else { return true };
        self.turn.notice_once(format!("cannot be reached through its input file: {error}"));
        false
    }

    fn send_answer(&mut self, request: &Value, allow: bool) -> bool {
        self.send(&json!({"type": "confirmation_response", "request_id": request["request_id"], "allowed": allow}))
    }

    fn read_events(&mut self) {
        while let Some(event) = self.files.as_mut().and_then(PaneFiles::next_event) {
            if let Some(session) = event["session_id"].as_str().filter(|_| event["type"] == "system") {
                self.turn.conversation = Some(session.into());
            }
            if event["message"]["content"][0]["type"] == "text" && event["type"] == "user" {
                self.on_session(text_at(&event, "/session_id"));
                self.idle_since = None;
                self.turn_prompt = text_at(&event, "/message/content/0/text").into();
                self.has_pressed_escape = false;
            }
            self.settled_requests.retain(|id| *id != event["response"]["request_id"]);
            self.turns.on_event(&event, &mut self.turn);
        }
        for (open, answer) in self.turn.take_settled(self.level) {
            self.send_answer(&open.request, answer == LevelAnswer::Allow);
            self.settled_requests.push(open.request["request_id"].clone());
        }
    }

    fn follow_session(&mut self) {
        let Some(known) = self.turn.conversation.as_deref() else { return };
        if let Some(session) = self.files.as_mut().and_then(|files| files.current_session(known)) {
            self.on_session(&session);
        }
    }

    fn on_session(&mut self, session: &str) {
        if self.turn.conversation.as_deref() == Some(session) {
            return;
        }
        self.turn.conversation = Some(session.into());
        self.turn.subagents.clear();
        self.transcript = None;
        if self.command == Some(AgentCommand::Clear) {
            self.command_outcome = Some(Outcome::Passed);
        }
    }

    fn read_transcript(&mut self) {
        if let (None, Some(session), Some(files)) = (&self.transcript, &self.turn.conversation, &self.files) {
            self.transcript = Journal::open(&files::transcript_path(session), files.created_at);
        }
        while let Some(record) = self.transcript.as_mut().and_then(Journal::next_record) {
            if let Some(text) = transcript::joined_message(&record).filter(|_| self.turn.in_turn) {
                jobs::on_message(&text, &mut self.turn);
                self.turn.signals.push(Signal::Prompt(text));
            }
            if self.command == Some(AgentCommand::Compact) {
                self.command_outcome = self.command_outcome.take().or(transcript::compaction_outcome(&record));
            }
        }
    }

    fn end_turn_if_over(&mut self, status: Status, screen: &Screen, now: Instant) {
        if !self.turn.in_turn || status != Status::Idle {
            self.idle_since = None;
            return;
        }
        let why_stopped = self.why_stopped(screen);
        let awaits_confirmation = self.last_prompt.as_ref().is_some_and(|sent| sent.awaits_confirmation);
        let wait = match self.turns.ending() {
            // A correction has joined this turn, as the transcript is about to say, or is about to start the next.
            _ if awaits_confirmation && why_stopped.is_none() => LONG_WAIT,
            Ending::Certain => Duration::ZERO,
            Ending::Missing if why_stopped.is_none() => LONG_WAIT,
            _ => SHORT_WAIT,
        };
        if now - *self.idle_since.get_or_insert(now) < wait {
            return;
        }
        if awaits_confirmation && self.is_prompt_in_box() {
            // Esc moves into the input box what was queued.
            self.turn.signals.push(Signal::Refused);
        }
        if let Some(sent) = &mut self.last_prompt {
            sent.awaits_confirmation = false;
        }
        self.turn.permissions.clear();
        self.settled_requests.clear();
        self.turn.end(self.turns.finish(why_stopped));
    }

    fn why_stopped(&self, screen: &Screen) -> Option<Outcome> {
        // Esc before the model has said anything takes the prompt off the screen, and puts it into the input box.
        if self.has_pressed_escape || self.is_prompt_in_box() || screen::ends_with_draft(&self.turn_prompt, &self.input)
        {
            Some(Outcome::Failed(Reason::Interrupted, None))
        } else if !self.turn.permissions.is_empty() {
            // A denial that ends the turn does not always get its event.
            Some(Outcome::Failed(Reason::Denied, None))
        } else {
            screen::why_stopped(screen)
        }
    }

    fn is_prompt_in_box(&self) -> bool {
        matches!((&self.input, &self.last_prompt), (InputBox::Draft(text), Some(sent)) if text.contains(&sent.tag))
    }

    /// Anything but `Direct` holds a prompt. It would wait unseen behind a menu, and run as a command in shell mode.
    /// The machine can clear our last prompt out of the input box only until the next is sent.
    fn input_method(&self) -> InputMethod {
        let is_untouched = self.last_prompt.as_ref().is_some_and(|sent| sent.keys_typed == self.keys.typed);
        let must_wait = self.input == InputBox::Unknown
            || screen::is_in_shell_mode(&self.input)
            || (self.is_prompt_in_box() && is_untouched);
        if must_wait { InputMethod::Paste } else { InputMethod::Direct }
    }

    fn activity(&self, status: Status, screen: &Screen, now: Instant) -> Activity {
        let shows_dialog = self.input == InputBox::Unknown && status == Status::Idle && screen.dialog().is_some();
        let may_get_request = self.turn.in_turn && self.asking_since.is_some_and(|since| now - since < REQUEST_WAIT);
        match (self.turn.activity(), status) {
            // The events are behind the screen, and the machine goes on looking only at an agent that works.
            (Activity::Dialog(_), _) if self.input != InputBox::Unknown && status != Status::Asking => {
                Activity::Working
            }
            (Activity::Dialog(dialog), _) => Activity::Dialog(dialog),
            _ if !self.settled_requests.is_empty() || may_get_request => Activity::Working,
            _ if shows_dialog || status == Status::Asking => Activity::Dialog(Dialog::Question(screen.question())),
            _ if !self.has_shown_input_box => Activity::Starting,
            (_, Status::Busy) => Activity::Working,
            (activity, _) => activity,
        }
    }
}

impl Driver for QwenPane {
    fn launch(&mut self, setup: &Setup, args: &[OsString]) -> Result<Vec<OsString>> {
        let permissions_asked = self.turn.permissions_asked;
        *self = Self::resuming(self.turn.conversation.take().filter(|session| files::can_resume(session)));
        self.turn.permissions_asked = permissions_asked;
        self.level = setup.permissions;
        let files = self.files.insert(PaneFiles::create(setup)?);
        launch::pane_argv(setup, &files.flags, args, self.turn.conversation.as_deref())
    }

    fn via(&self) -> &'static str {
        "input file"
    }

    fn observe(&mut self, screen: &Screen, keys: Keys, now: Instant) -> Observation {
        self.keys = keys;
        self.input = self.screen.input_box(screen, keys);
        self.has_shown_input_box |= self.input != InputBox::Unknown;
        let status = self.screen.status(screen, &self.input);
        self.asking_since = (status == Status::Asking).then(|| self.asking_since.unwrap_or(now));
        if let Some(files) = &mut self.files {
            files.remind(now);
        }
        self.read_events();
        if !self.turn.in_turn {
            self.follow_session();
        }
        self.read_transcript();
        if let Some(sent) = &mut self.last_prompt {
            let has_tag = |signal: &Signal| matches!(signal, Signal::Prompt(text) if text.contains(&sent.tag));
            sent.awaits_confirmation &= !self.turn.signals.iter().any(has_tag);
        }
        self.end_turn_if_over(status, screen, now);
        Observation {
            activity: self.activity(status, screen, now),
            input: self.input.clone(),
            input_method: self.input_method(),
        }
    }

    fn take_signals(&mut self) -> Vec<Signal> {
        mem::take(&mut self.turn.signals)
    }

    fn conversation(&self) -> Option<String> {
        self.turn.conversation.clone()
    }

    /// Only `/force` pastes.
    fn paste(&mut self, prompt: &Prompt<'_>, terminal: &Terminal) -> bool {
        paste_and_submit(prompt, prompt_text::arrives_unchanged, "\r", terminal)
    }

    fn submit(&mut self, prompt: &Prompt<'_>) {
        self.command = None;
        self.last_prompt =
            Some(SentPrompt { tag: prompt.tag.into(), awaits_confirmation: true, keys_typed: self.keys.typed });
        self.send(&json!({"type": "submit", "text": prompt_text::render(prompt)}));
    }

    /// Only the transcript can confirm a correction.
    fn steering(&self) -> Steering {
        if self.transcript.is_some() { Steering::Native } else { Steering::Interrupt }
    }

    /// A prompt joins the running turn after the tool calls under way.
    fn steer(&mut self, correction: &Prompt<'_>, _terminal: &Terminal) -> bool {
        self.submit(correction);
        true
    }

    /// Denying all that is asked ends a turn too. If a call that was allowed keeps it going, the machine tries again.
    fn interrupt(&mut self) -> Option<Vec<u8>> {
        let requests: Vec<Value> = self.turn.permissions.iter().map(|open| open.request.clone()).collect();
        for request in &requests {
            self.send_answer(request, false);
        }
        if !mem::take(&mut self.turn.subagents).is_empty() {
            self.turn.signals.push(Signal::Notice(SUBAGENTS_GO_ON.into()));
        }
        // Esc at an idle screen offers to rewind the conversation.
        if !requests.is_empty() || !self.turn.in_turn || self.idle_since.is_some() {
            return None;
        }
        if matches!(self.input, InputBox::Draft(_)) {
            self.turn.notice_once(NOT_PAST_A_DRAFT.into());
            return None;
        }
        self.has_pressed_escape = true;
        Some(ESCAPE.into())
    }

    fn start_command(&mut self, line: CommandLine<'_>, _: InputMethod, _: &Terminal) -> Result<(), Impossible> {
        let text = match line.command {
            AgentCommand::Compact if self.transcript.is_none() => return Err(NOTHING_TO_COMPACT),
            AgentCommand::Compact => format!("/compress {}", line.instructions),
            AgentCommand::Clear => "/clear".into(),
        };
        self.command = Some(line.command);
        self.command_outcome = None;
        self.send(&json!({"type": "submit", "text": text}));
        Ok(())
    }

    fn command_outcome(&mut self) -> Option<Outcome> {
        self.command_outcome.take()
    }

    fn answer_permission(&mut self, number: u64, allow: bool, _: &Screen, _: Keys, _: &dyn Fn(&[u8]) -> bool) -> bool {
        let open = self.turn.permissions.iter().find(|open| open.pending.number == number);
        open.map(|open| open.request.clone()).is_some_and(|request| self.send_answer(&request, allow))
    }
}
