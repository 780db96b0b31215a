//! Codex in a pane. Prompts are pasted, and its state is read from the terminal's title.

use std::{ffi::OsString, mem, time::Instant};

use anyhow::Result;
use serde_json::Value;
use tokio::sync::oneshot;

use super::{
    approval::Approvals,
    commands::CommandWatch,
    first_prompt::FirstPrompt,
    hooks::{self, Hook, HookSettings},
    keymap::{self, STEER_KEY},
    launch, prompt_text,
    skills::names_no_skill,
    title::{self, RunState},
    turns::Turns,
};
use crate::{
    drivers::{
        agent_command::{CommandLine, Impossible},
        driver::{Driver, ESCAPE, paste_and_submit},
        setup::Setup,
    },
    machine::{Activity, InputBox, InputMethod, Keys, Observation, Outcome, Signal, Steering},
    prompt::Prompt,
    terminal::{InputBoxStyle, Screen, Terminal, bracketed},
};

const INPUT_BOX: InputBoxStyle = InputBoxStyle { marker: "› ", ruled: false, placeholder: true };
/// Tab submits a prompt as Enter does, but Enter would also approve a dialog that had just opened.
const SUBMIT_KEY: &str = "\t";
const TRUST_QUESTION: &str = "Trust this folder?";
/// Codex 0.177.3 keeps asking until it has saved the answer, and a sandbox makes its settings read-only.
const CANNOT_SAVE_TRUST: &str =
    "cannot save your trust from inside its sandbox. Run `codex` once in its folder, answer there, and /restart it";

#[derive(Default)]
pub struct CodexPane {
    turns: Turns,
    approvals: Approvals,
    command: Option<CommandWatch>,
    first_prompt: FirstPrompt,
    signals: Vec<Signal>,
    /// This is set in a sandbox, until the human has been told.
    must_explain_trust: bool,
    has_steer_key: bool,
}

impl CodexPane {
    pub fn resuming(thread: Option<String>) -> Self {
        Self { turns: Turns::resuming(thread), ..Self::default() }
    }
}

impl Driver for CodexPane {
    fn launch(&mut self, setup: &Setup, args: &[OsString]) -> Result<Vec<OsString>> {
        let resume = self.turns.start_over();
        self.approvals.clear();
        self.first_prompt = FirstPrompt::default();
        self.must_explain_trust = setup.sandbox.is_some();
        self.has_steer_key = false;
        let mut settings = match hooks::settings(setup) {
            Ok(HookSettings { settings, user_config }) => {
                self.has_steer_key = keymap::is_default(&user_config, args);
                settings
            }
            Err(error) => {
                self.signals.push(Signal::Notice(format!(
                    "runs without the room's hooks ({error}), so its permissions can be answered only in its pane"
                )));
                Vec::new()
            }
        };
        self.turns.has_hooks = !settings.is_empty();
        if self.has_steer_key {
            settings.push(keymap::STEER_SETTING.into());
        }
        launch::pane_argv(setup, &settings, args, resume.as_deref())
    }

    fn via(&self) -> &'static str {
        if self.turns.has_hooks { "paste" } else { "paste, no hooks" }
    }

    fn on_hook(&mut self, event: &Value, _reply: oneshot::Sender<Value>) {
        let Some(hook) = Hook::of(event) else {
            return;
        };
        self.first_prompt.end();
        match hook {
            Hook::PermissionRequest => self.approvals.add_request(event),
            Hook::UserPromptSubmit | Hook::Stop => self.approvals.clear(),
            Hook::PreToolUse => self.approvals.on_tool_use(event),
        }
        self.turns.on_hook(hook, event, &mut self.signals);
    }

    fn follow_up(&mut self, screen: &Screen, keys: Keys, terminal: &Terminal, now: Instant) {
        match title::run_state(&screen.title) {
            RunState::Working | RunState::ActionRequired => self.first_prompt.end(),
            RunState::Ready if self.first_prompt.needs_key(&screen.input_box(&INPUT_BOX), keys, now) => {
                // If a key of the human's comes first, nothing is written and the prompt is theirs to send.
                let _ = terminal.write(SUBMIT_KEY.into());
            }
            RunState::Ready | RunState::Starting | RunState::Untitled => {}
        }
    }

    fn observe(&mut self, screen: &Screen, keys: Keys, now: Instant) -> Observation {
        let input = screen.input_box(&INPUT_BOX);
        let state = title::run_state(&screen.title);
        self.turns.follow(screen, state == RunState::Ready, now, &mut self.signals);
        if state != RunState::ActionRequired {
            self.approvals.on_no_dialog();
        }

        // Menus and the questions at the start do not show in the title.
        let menu = if input == InputBox::Unknown { screen.dialog() } else { None };
        let asks_for_trust = menu.as_ref().is_some_and(|menu| menu.headline().contains(TRUST_QUESTION));
        if asks_for_trust && mem::take(&mut self.must_explain_trust) {
            self.signals.push(Signal::Notice(CANNOT_SAVE_TRUST.into()));
        }
        let activity = match state {
            RunState::ActionRequired => {
                self.approvals.on_dialog(screen, keys, now).map_or(Activity::Working, Activity::Dialog)
            }
            // Codex 0.177.3 shows its input box before its thread is open, and drops a submitting key until then.
            RunState::Ready if input != InputBox::Unknown && title::thread_id_prefix(&screen.title).is_none() => {
                Activity::Starting
            }
            RunState::Ready if self.turns.has_working_subagents() => menu.map_or(Activity::Working, Activity::Dialog),
            RunState::Ready => menu.map_or(Activity::Idle, Activity::Dialog),
            RunState::Untitled => menu.map_or(Activity::Starting, Activity::Dialog),
            RunState::Starting => Activity::Starting,
            RunState::Working => Activity::Working,
        };
        Observation { activity, input, input_method: InputMethod::Paste }
    }

    fn take_signals(&mut self) -> Vec<Signal> {
        mem::take(&mut self.signals)
    }

    fn conversation(&self) -> Option<String> {
        self.turns.resumable_thread()
    }

    /// The space closes any list of completions, which would take the key. A paste of only an image's path attaches it.
    fn paste(&mut self, prompt: &Prompt<'_>, terminal: &Terminal) -> bool {
        let mut keys = bracketed(&format!("{} ", prompt_text::text(prompt)));
        for image in prompt.images() {
            keys += &bracketed(&format!("{} ", shell_words::quote(&image.path.to_string_lossy())));
        }
        keys += SUBMIT_KEY;
        let is_written = terminal.write(keys.into());
        if is_written {
            self.first_prompt.on_paste(Instant::now());
        }
        is_written
    }

    fn start_command(&mut self, line: CommandLine<'_>, _: InputMethod, terminal: &Terminal) -> Result<(), Impossible> {
        self.command = Some(CommandWatch::new(line, self.turns.thread_on_screen())?);
        if !line.paste(SUBMIT_KEY, terminal) {
            self.signals.push(Signal::Refused);
        }
        Ok(())
    }

    fn command_outcome(&mut self) -> Option<Outcome> {
        self.command.as_mut()?.outcome(self.turns.thread_on_screen())
    }

    fn steering(&self) -> Steering {
        if self.has_steer_key { Steering::Native } else { Steering::Interrupt }
    }

    fn steer(&mut self, correction: &Prompt<'_>, terminal: &Terminal) -> bool {
        paste_and_submit(correction, names_no_skill, STEER_KEY, terminal)
    }

    /// Between turns, Esc does not stop a subagent. It opens the history.
    fn interrupt(&mut self) -> Option<Vec<u8>> {
        self.first_prompt.end();
        if !self.turns.abandon_subagents() {
            return Some(ESCAPE.into());
        }
        self.signals.push(Signal::Notice("still has a subagent at work, which only its pane can stop".into()));
        None
    }

    fn answer_permission(
        &mut self,
        number: u64,
        allow: bool,
        screen: &Screen,
        keys: Keys,
        press: &dyn Fn(&[u8]) -> bool,
    ) -> bool {
        self.approvals.answer(number, allow, screen, keys, press)
    }
}
