//! Claude Code in a pane.
//!
//! Prompts go in through a plugin module, which also reports each turn. The module does not load under
//! `disableAllHooks`, `--bare` or `--safe-mode`, or in an older version. Then prompts are pasted, and turns are read
//! from Claude Code's files.

use std::{
    ffi::OsString,
    mem,
    path::PathBuf,
    time::{Duration, Instant},
};

use agent_room_protocol::Reason;
use anyhow::Result;
use serde_json::Value;
use tokio::sync::oneshot;

use super::{
    commands::CommandWatch,
    events::{Status, presented_plan},
    files,
    images::{self, ImagePaste},
    launch,
    module::Module,
    paste::can_paste,
    permissions::PermissionHooks,
    resume::UnwantedResume,
    transcript::TranscriptReader,
};
use crate::{
    drivers::{
        agent_command::{CommandLine, Impossible},
        driver::{Driver, ESCAPE, paste_and_submit},
        json::text_at,
        setup::Setup,
    },
    machine::{Activity, Dialog, InputBox, InputMethod, Keys, Observation, Outcome, Signal, Steering},
    prompt::{Prompt, Reader},
    sandbox::Sandbox,
    terminal::{InputBoxStyle, Screen, Terminal},
};

const INPUT_BOX: InputBoxStyle = InputBoxStyle { marker: "❯\u{a0}", ruled: true, placeholder: false };
/// How long the module has to report after the input box shows. On a busy machine the box comes first.
const MODULE_TIMEOUT: Duration = Duration::from_secs(2);
/// While Claude Code works, these words are in the last `FOOTER_ROWS` rows of its screen.
const BUSY_FOOTER: &str = "esc to interrupt";
const FOOTER_ROWS: usize = 3;

#[derive(Default)]
pub struct ClaudePane {
    pid: Option<u32>,
    /// Where a sandboxed Claude Code has its session file.
    private_sessions: PathBuf,
    /// The id of the conversation on screen. It changes with `/clear` and `/resume`.
    session: Option<String>,
    /// This is `None` until the module first reports.
    module: Option<Module>,
    /// Whether the room has been told that the module has not loaded.
    module_timed_out: bool,
    /// This follows the turns if there is no module.
    transcript: Option<TranscriptReader>,
    input_box_first_seen: Option<Instant>,
    /// This is set while the last turn to hit a usage limit was the room's.
    unwanted_resume: Option<UnwantedResume>,
    was_idle: bool,
    /// Whether the input box was empty at the last look, with no key on its way to it.
    was_box_free: bool,
    last_keys: Keys,
    image_paste: Option<ImagePaste>,
    command: Option<CommandWatch>,
    permissions: PermissionHooks,
    signals: Vec<Signal>,
}

impl ClaudePane {
    pub fn resuming(session: Option<String>) -> Self {
        Self { session, ..Self::default() }
    }

    fn on_permission_request(&mut self, event: &Value, hook_reply: oneshot::Sender<Value>) {
        self.signals.extend(presented_plan(text_at(event, "/tool_name"), &event["tool_input"]));
        if let Some(module) = &mut self.module {
            module.last_tool_may_be_denied = true;
        }
        self.permissions.add(event, hook_reply);
    }

    /// Tells the room, once, if the input box has been showing for some time and the module has not reported.
    fn check_module_timeout(&mut self, now: Instant) {
        let is_late = self.input_box_first_seen.is_some_and(|seen| now - seen >= MODULE_TIMEOUT);
        if is_late && self.module.is_none() && !self.module_timed_out {
            self.module_timed_out = true;
            let notice =
                "has not loaded the room's plugin module, so mentions are pasted and wait while you have a draft";
            self.signals.push(Signal::Notice(notice.into()));
        }
    }

    /// Does the module's work from Claude Code's files: reports the turns, and returns the status. The footer gives
    /// the status if the session file does not.
    fn follow_without_module(&mut self, screen: &Screen, input: &InputBox, now: Instant) -> Status {
        let session_file =
            self.pid.and_then(|pid| files::read_session_file(pid, &self.private_sessions)).unwrap_or_default();
        if let Some(session) = session_file["sessionId"].as_str() {
            self.session = Some(session.into());
        }
        let mut status = Status::of(&session_file);
        if status == Status::Unreported && footer_shows_busy(screen) {
            status = Status::Busy;
        }

        if let Some(session) = &self.session {
            let transcript = match &mut self.transcript {
                Some(transcript) if transcript.session() == session => transcript,
                stale => stale.insert(TranscriptReader::new(session.clone())),
            };
            let is_idle = status == Status::Idle || (status == Status::Unreported && *input != InputBox::Unknown);
            transcript.follow(is_idle, now, &mut self.signals);
        }
        status
    }

    fn has_finished_starting(&self, input_method: InputMethod, screen: &Screen) -> bool {
        let is_waiting_for_module = self.module.is_none() && !self.module_timed_out;
        // A module needs no input box, only a screen that has been set up.
        let module_can_submit = input_method == InputMethod::Direct && screen.takes_pastes;
        !is_waiting_for_module && (self.input_box_first_seen.is_some() || module_can_submit)
    }

    fn working_module(&mut self) -> Option<&mut Module> {
        self.module.as_mut().filter(|module| !module.is_broken)
    }
}

impl Driver for ClaudePane {
    fn launch(&mut self, setup: &Setup, args: &[OsString]) -> Result<Vec<OsString>> {
        let session = self.session.take().filter(|session| files::can_resume(session));
        *self = Self { session, permissions: self.permissions.for_next_process(), ..Self::default() };
        self.private_sessions = Sandbox::private_path(&setup.folder, files::SESSIONS);
        launch::pane_argv(setup, args, self.session.as_deref())
    }

    /// In 2.1.358, Left in an empty input box hands the conversation to a daemon. The daemon outlives the pane, and its
    /// spare sessions load our plugin and take the mentions.
    fn extra_environment(&self) -> Vec<(&'static str, String)> {
        vec![("CLAUDE_CODE_DISABLE_AGENT_VIEW", "1".into())]
    }

    fn on_started(&mut self, pid: u32) {
        self.pid = Some(pid);
    }

    fn via(&self) -> &'static str {
        match &self.module {
            Some(module) if !module.is_broken => "module",
            _ => "paste",
        }
    }

    fn on_hook(&mut self, event: &Value, reply: oneshot::Sender<Value>) {
        if event["module"] == "run" {
            if let Some(module) = &mut self.module {
                self.signals.extend(module.steps.on_tool_run(&event["call"]));
            }
            return self.permissions.on_tool_run(&event["call"]);
        }
        if event["module"].is_string() {
            if self.module.is_none() && self.module_timed_out {
                self.signals.push(Signal::Notice("has now loaded the room's plugin module".into()));
            }
            self.module.get_or_insert_default().on_report(event, reply, &mut self.signals);
            return;
        }
        match text_at(event, "/hook_event_name") {
            "SessionStart" => self.session = event["session_id"].as_str().map(String::from),
            "PermissionRequest" => self.on_permission_request(event, reply),
            _ => {}
        }
    }

    fn observe(&mut self, screen: &Screen, keys: Keys, now: Instant) -> Observation {
        let input = screen.input_box(&INPUT_BOX);
        self.was_box_free = input == InputBox::Empty && !keys.recent;
        self.last_keys = keys;
        if input != InputBox::Unknown && self.input_box_first_seen.is_none() {
            self.input_box_first_seen = Some(now);
        }
        self.check_module_timeout(now);
        let input_method = self.module.as_ref().map_or(InputMethod::Paste, Module::input_method);
        let status = match &self.module {
            Some(module) => module.status,
            None => self.follow_without_module(screen, &input, now),
        };

        // The status knows nothing of the questions at the start, such as whether to trust the folder.
        let screen_shows_dialog = status != Status::Busy && input == InputBox::Unknown && screen.dialog().is_some();
        let dialog_is_open = status == Status::Waiting || screen_shows_dialog;
        let permissions = self.permissions.observe(dialog_is_open);

        let activity = if dialog_is_open && permissions.is_empty() {
            Activity::Dialog(Dialog::Question(screen.question()))
        } else if dialog_is_open {
            Activity::Dialog(Dialog::Permissions(permissions))
        } else if status == Status::Busy {
            Activity::Working
        } else if self.has_finished_starting(input_method, screen) {
            Activity::Idle
        } else {
            Activity::Starting
        };
        self.was_idle = activity == Activity::Idle;
        if self.was_idle && self.image_paste.is_some() {
            return Observation { activity: Activity::Working, input, input_method };
        }
        if self.was_idle
            && let Some(resume) = &mut self.unwanted_resume
            && resume.is_being_cancelled(screen, &input, now)
        {
            return Observation { activity: Activity::Working, input, input_method };
        }
        Observation { activity, input, input_method }
    }

    fn take_signals(&mut self) -> Vec<Signal> {
        // The machine calls `prevent_resume` after this if the limited turn is the room's.
        if self.signals.iter().any(is_usage_limit) {
            self.unwanted_resume = None;
        }
        mem::take(&mut self.signals)
    }

    fn prevent_resume(&mut self) {
        self.unwanted_resume = Some(UnwantedResume::default());
        // Esc cannot cancel the resume past a draft, so the module also drops its prompt.
        if let Some(module) = self.working_module() {
            module.drop_resume();
        }
    }

    fn follow_up(&mut self, screen: &Screen, keys: Keys, terminal: &Terminal, now: Instant) {
        self.image_paste.take_if(|paste| paste.is_abandoned(keys, now));
        if self.was_idle
            && let Some(paste) = &self.image_paste
            && paste.submit_if_read(&screen.input_box(&INPUT_BOX), terminal, &mut self.signals)
        {
            self.image_paste = None;
        }
        self.unwanted_resume.take_if(|resume| resume.is_cancelled(screen));
        if self.was_idle
            && let Some(resume) = &mut self.unwanted_resume
        {
            resume.cancel_if_shown(screen, &screen.input_box(&INPUT_BOX), terminal, now);
        }
    }

    fn conversation(&self) -> Option<String> {
        self.session.clone()
    }

    fn paste(&mut self, prompt: &Prompt<'_>, terminal: &Terminal) -> bool {
        if prompt.images().is_empty() {
            return paste_and_submit(prompt, can_paste, "\r", terminal);
        }
        let text = prompt.render(Reader::WithTools(can_paste));
        self.image_paste = ImagePaste::start(&text, prompt, self.last_keys, terminal);
        self.image_paste.is_some()
    }

    fn prefers_paste(&mut self, prompt: &Prompt<'_>) -> bool {
        let has_images = !prompt.images().is_empty();
        if has_images && !self.was_box_free {
            self.signals.push(Signal::Notice(images::NOT_PAST_A_DRAFT.into()));
        }
        has_images && self.was_box_free
    }

    fn start_command(
        &mut self,
        line: CommandLine<'_>,
        method: InputMethod,
        terminal: &Terminal,
    ) -> Result<(), Impossible> {
        self.command = Some(CommandWatch::new(line.command, self.session.clone()));
        if let Some(module) = self.module.as_mut().filter(|_| method == InputMethod::Direct) {
            module.run_command(line);
        } else if !line.paste("\r", terminal) {
            self.signals.push(Signal::Refused);
        }
        Ok(())
    }

    fn command_outcome(&mut self) -> Option<Outcome> {
        self.command.as_mut()?.outcome(self.session.as_deref())
    }

    /// The module can abort only a turn.
    fn interrupt_command(&mut self) -> Vec<u8> {
        if let Some(module) = &mut self.module {
            module.on_escape();
        }
        ESCAPE.into()
    }

    fn submit(&mut self, prompt: &Prompt<'_>) {
        if let Some(module) = &mut self.module {
            module.submit(prompt.render(Reader::EXACT), prompt.is_from_human());
        }
    }

    /// A paste would steer too, but a question that opened just then would take it for its answer.
    fn steering(&self) -> Steering {
        match self.module.as_ref().map(Module::input_method) {
            Some(InputMethod::Direct) => Steering::Native,
            // The human has just pressed Esc.
            Some(InputMethod::PasteForHumans) => Steering::NotNow,
            _ => Steering::Interrupt,
        }
    }

    fn steer(&mut self, correction: &Prompt<'_>, _terminal: &Terminal) -> bool {
        let Some(module) = self.working_module() else { return false };
        module.steer(correction.render(Reader::EXACT));
        true
    }

    fn interrupt(&mut self) -> Option<Vec<u8>> {
        let Some(module) = self.working_module() else {
            return Some(ESCAPE.into());
        };
        module.abort_turn();
        None
    }

    fn answer_permission(
        &mut self,
        number: u64,
        allow: bool,
        _screen: &Screen,
        _keys: Keys,
        _press: &dyn Fn(&[u8]) -> bool,
    ) -> bool {
        let is_answered = self.permissions.answer(number, allow);
        if is_answered && let Some(module) = &mut self.module {
            module.last_tool_may_be_denied = !allow;
        }
        is_answered
    }
}

fn is_usage_limit(signal: &Signal) -> bool {
    matches!(signal, Signal::Ended(outcome) if outcome.failure() == Some(Reason::UsageLimit))
}

fn footer_shows_busy(screen: &Screen) -> bool {
    screen.rows.iter().rev().take(FOOTER_ROWS).any(|row| row.contains(BUSY_FOOTER))
}
