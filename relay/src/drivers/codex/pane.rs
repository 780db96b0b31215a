//! Codex. Prompts are pasted and submitted with Tab, because Enter would approve a dialog that had just opened.
//! Its state is in the terminal's title.

use std::{ffi::OsString, sync::LazyLock, time::Instant};

use anyhow::Result;
use regex::Regex;
use serde_json::Value;
use tokio::sync::oneshot;

use super::{approval::Approvals, launch, skills::names_no_skill, turns::Turns};
use crate::{
    drivers::{
        driver::{Driver, paste_and_submit},
        setup::Setup,
    },
    machine::{Activity, InputBox, InputMethod, Keys, Observation, Signal},
    prompt::Prompt,
    terminal::{InputBoxStyle, Screen, Terminal},
};

const LOOKS: InputBoxStyle = InputBoxStyle { marker: "› ", ruled: false, placeholder: true };

static THREAD: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"[0-9a-f]{8}-[0-9a-f-]{14,}").unwrap());

#[derive(Default)]
pub struct Codex {
    turns: Turns,
    approvals: Approvals,
    signals: Vec<Signal>,
}

impl Codex {
    pub fn resuming(thread: Option<String>) -> Self {
        Self { turns: Turns::resuming(thread), ..Self::default() }
    }
}

impl Driver for Codex {
    fn launch(&mut self, setup: &Setup, args: &[OsString]) -> Result<Vec<OsString>> {
        let resume = self.turns.start_over();
        self.approvals.clear();
        let hooks = launch::hook_overrides(setup).unwrap_or_else(|error| {
            let text =
                format!("runs without the room's hooks ({error}), so its permissions can be answered only in its pane");
            self.signals.push(Signal::Notice(text));
            Vec::new()
        });
        self.turns.hooked = !hooks.is_empty();
        launch::argv(setup, &hooks, args, resume.as_deref())
    }

    fn via(&self) -> &'static str {
        if self.turns.hooked { "paste" } else { "paste, no hooks" }
    }

    fn on_hook(&mut self, event: &Value, _: oneshot::Sender<Value>) {
        match event["hook_event_name"].as_str() {
            Some("PermissionRequest") => self.approvals.ask(event),
            Some("UserPromptSubmit" | "Stop") => self.approvals.clear(),
            _ => {}
        }
        self.turns.hear(event, &mut self.signals);
    }

    fn observe(&mut self, screen: &Screen, keys: Keys, now: Instant) -> Observation {
        let (title, input) = (&screen.title, screen.input_box(&LOOKS));
        let idle = title.contains("Ready");
        self.turns.follow(THREAD.find(title).map(|id| id.as_str()), idle, now, &mut self.signals);
        let approval = self.approvals.watch(title.contains("Action Required"), screen, keys);
        // Menus and the questions at the start do not show in the title.
        let activity = match approval
            .or_else(|| screen.dialog().filter(|_| input == InputBox::Unknown && (idle || title.is_empty())))
        {
            Some(dialog) => Activity::Dialog(dialog),
            None if idle => Activity::Idle,
            None if title.is_empty() || title.contains("Starting") => Activity::Starting,
            None => Activity::Working,
        };
        Observation { activity, input, input_method: InputMethod::Paste }
    }

    fn take_signals(&mut self) -> Vec<Signal> {
        std::mem::take(&mut self.signals)
    }

    fn conversation(&self) -> Option<String> {
        self.turns.resumable()
    }

    fn paste(&mut self, prompt: &Prompt<'_>, terminal: &Terminal) -> bool {
        paste_and_submit(prompt, names_no_skill, '\t', terminal)
    }

    fn answer_permission(
        &mut self,
        permission: u64,
        allow: bool,
        screen: &Screen,
        keys: Keys,
        press: &dyn Fn(&[u8]) -> bool,
    ) -> bool {
        self.approvals.answer(permission, allow, screen, keys, press)
    }
}
