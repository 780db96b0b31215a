//! Claude Code. Prompts go in through a plugin module, which also reports each turn. Where the module does not load
//! (`disableAllHooks`, `--bare`, `--safe-mode`, an older version), they are pasted, and turns are read from its files.

use std::{
    ffi::OsString,
    path::Path,
    sync::LazyLock,
    time::{Duration, Instant},
};

use agent_room_protocol::Role;
use anyhow::Result;
use regex::Regex;
use serde_json::{Value, json};
use tokio::sync::oneshot;

use super::{
    events::{DENIAL, describe},
    files::{self, Turns},
    launch,
    module::Module,
};
use crate::{
    drivers::{
        driver::{Driver, ESCAPE, paste_and_submit},
        json::text_at,
        permission,
        setup::Setup,
    },
    machine::{Activity, Dialog, InputBox, InputMethod, Keys, Observation, Signal},
    prompt::Prompt,
    terminal::{InputBoxStyle, Screen, Terminal},
};

const LOOKS: InputBoxStyle = InputBoxStyle { marker: "❯\u{a0}", ruled: true, placeholder: false };
/// How long after the input box shows the module may yet report. On a busy machine the box comes first.
const MODULE_TIMEOUT: Duration = Duration::from_secs(2);
const BUSY_FOOTER: &str = "esc to interrupt";

/// Tools whose dialog is a question with many answers, although it comes as a permission.
const QUESTIONS: [&str; 2] = ["AskUserQuestion", "ExitPlanMode"];

/// What a paste does not survive: tabs become spaces, invisible characters stop the submit, accents are composed,
/// a line that is an image's path becomes an attachment, and `ultrathink` is obeyed.
static ALTERED: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?m)[\t\p{Mn}\p{Cf}\p{Default_Ignorable_Code_Point}]|(?i-u:\.(?:png|jpe?g|gif|webp))['\x22 ]*$|(?i-u:ultrathink)").unwrap()
});

/// Even inside a paste, `@` and then a path attaches that file. The other forms name a resource or a subagent.
static REFERENCE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#"(?:^|[^A-Za-z0-9])@(?:("|agent-|[\w-]+:\S)|([^\s#]+))"#).unwrap());

#[derive(Default)]
pub struct Claude {
    pid: u32,
    /// The conversation on screen. It changes with `/clear` and `/resume`.
    session: Option<String>,
    module: Option<Module>,
    turns: Option<Turns>,
    /// When the input box first showed.
    box_since: Option<Instant>,
    has_owned_up: bool,
    permission: Option<Permission>,
    permissions_asked: u64,
    signals: Vec<Signal>,
}

/// A PermissionRequest hook that is waiting. Claude Code shows its own dialog meanwhile, and the first answer wins.
struct Permission {
    number: u64,
    summary: String,
    hook: oneshot::Sender<Value>,
    shown: bool,
}

impl Claude {
    pub fn resuming(session: Option<String>) -> Self {
        Self { session, ..Self::default() }
    }

    fn dialog(&mut self, waiting: bool, screen: &Screen) -> Option<Dialog> {
        // The hook is killed on Esc, but lives on after a Yes in the pane.
        self.permission.take_if(|permission| permission.hook.is_closed() || (permission.shown && !waiting));
        waiting.then(|| match &mut self.permission {
            Some(permission) => {
                permission.shown = true;
                Dialog { permission: Some(permission.number), summary: permission.summary.clone() }
            }
            None => Dialog { permission: None, summary: screen.question() },
        })
    }

    /// The status from Claude Code's own files, or failing that from its footer.
    fn status_without_module(&mut self, screen: &Screen, now: Instant) -> String {
        let record = files::session_record(self.pid).unwrap_or_default();
        if let Some(session) = record["sessionId"].as_str() {
            self.session = Some(session.into());
        }
        let footer_is_busy = || screen.rows.iter().rev().take(3).any(|row| row.contains(BUSY_FOOTER));
        let status = record["status"].as_str().unwrap_or_else(|| if footer_is_busy() { "busy" } else { "" });
        if let Some(session) = &self.session {
            self.turns.take_if(|turns| turns.session != *session);
            let idle = status == "idle" || (status.is_empty() && screen.input_box(&LOOKS) != InputBox::Unknown);
            self.turns.get_or_insert_with(|| Turns::new(session.clone())).follow(idle, now, &mut self.signals);
        }
        status.into()
    }
}

impl Driver for Claude {
    fn launch(&mut self, setup: &Setup, args: &[OsString]) -> Result<Vec<OsString>> {
        let resume = self.session.take().filter(|session| files::can_resume(session));
        *self = Self { session: resume.clone(), permissions_asked: self.permissions_asked, ..Self::default() };
        launch::argv(setup, args, resume.as_deref())
    }

    /// In 2.1.358, Left in an empty input box hands the conversation to a daemon. That outlives the pane, and its spare
    /// sessions load our plugin and take the mentions.
    fn extra_environment(&self) -> &'static [(&'static str, &'static str)] {
        &[("CLAUDE_CODE_DISABLE_AGENT_VIEW", "1")]
    }

    fn on_started(&mut self, pid: u32) {
        self.pid = pid;
    }

    fn via(&self) -> &'static str {
        match &self.module {
            Some(module) if !module.broken => "module",
            _ => "paste",
        }
    }

    fn on_hook(&mut self, event: &Value, reply: oneshot::Sender<Value>) {
        if event["module"].is_string() {
            return self.module.get_or_insert_default().hear(event, reply, &mut self.signals);
        }
        match text_at(event, "/hook_event_name") {
            "SessionStart" => self.session = event["session_id"].as_str().map(Into::into),
            "PermissionRequest" => {
                self.module.iter_mut().for_each(|module| module.asked = true);
                self.permissions_asked += 1;
                let (number, tool) = (self.permissions_asked, text_at(event, "/tool_name"));
                let (summary, is_question) =
                    (permission::summary_with_pane(&describe(tool, &event["tool_input"])), QUESTIONS.contains(&tool));
                self.permission = (!is_question).then_some(Permission { number, summary, hook: reply, shown: false });
            }
            _ => {}
        }
    }

    fn observe(&mut self, screen: &Screen, _: Keys, now: Instant) -> Observation {
        let input = screen.input_box(&LOOKS);
        self.box_since = self.box_since.or((input != InputBox::Unknown).then_some(now));
        if self.module.is_none()
            && self.box_since.is_some_and(|since| now - since >= MODULE_TIMEOUT)
            && !self.has_owned_up
        {
            self.has_owned_up = true;
            let text =
                "has not loaded the room's plugin module, so mentions are pasted and wait while you have a draft";
            self.signals.push(Signal::Notice(text.into()));
        }
        let (status, input_method) = match &self.module {
            Some(module) if module.broken => (module.status.clone(), InputMethod::Paste),
            Some(module) if module.stopped => (module.status.clone(), InputMethod::PasteForHumans),
            Some(module) => (module.status.clone(), InputMethod::Direct),
            None => (self.status_without_module(screen, now), InputMethod::Paste),
        };
        // The status knows nothing of the questions at the start.
        let waiting =
            status == "waiting" || (status != "busy" && input == InputBox::Unknown && screen.dialog().is_some());
        let activity = match self.dialog(waiting, screen) {
            Some(dialog) => Activity::Dialog(dialog),
            None if status == "busy" => Activity::Working,
            None if self.module.is_none() && !self.has_owned_up => Activity::Starting,
            None if self.box_since.is_some() || (input_method == InputMethod::Direct && screen.takes_pastes) => {
                Activity::Idle
            }
            None => Activity::Starting,
        };
        Observation { activity, input, input_method }
    }

    fn take_signals(&mut self) -> Vec<Signal> {
        std::mem::take(&mut self.signals)
    }

    fn conversation(&self) -> Option<String> {
        self.session.clone()
    }

    /// Claude Code records a paste as typed by the human, which another agent's words must never be.
    fn paste(&mut self, prompt: &Prompt<'_>, terminal: &Terminal) -> bool {
        paste_and_submit(
            prompt,
            |author, text| author == Role::Human && !ALTERED.is_match(text) && !attaches(text),
            '\r',
            terminal,
        )
    }

    fn submit(&mut self, prompt: String, from_human: bool) {
        if let Some(module) = &mut self.module {
            module.submit(prompt, from_human);
        }
    }

    fn interrupt(&mut self) -> Option<Vec<u8>> {
        let Some(module) = self.module.as_mut().filter(|module| !module.broken) else { return Some(ESCAPE.into()) };
        module.abort();
        None
    }

    fn answer_permission(&mut self, number: u64, allow: bool, _: &Screen, _: Keys, _: &dyn Fn(&[u8]) -> bool) -> bool {
        let Some(permission) = self.permission.take_if(|permission| permission.number == number) else { return false };
        let decision = match allow {
            true => json!({"behavior": "allow"}),
            false => json!({"behavior": "deny", "message": DENIAL, "interrupt": true}),
        };
        self.module.iter_mut().for_each(|module| module.asked = !allow);
        permission
            .hook
            .send(json!({"hookSpecificOutput": {"hookEventName": "PermissionRequest", "decision": decision}}))
            .is_ok()
    }
}

fn attaches(text: &str) -> bool {
    let exists = |path: &str| path.starts_with('~') || Path::new(path).exists();
    REFERENCE.captures_iter(text).any(|found| {
        found.get(2).is_none_or(|path| {
            exists(path.as_str()) || exists(path.as_str().trim_end_matches(|c: char| !c.is_ascii_alphanumeric()))
        })
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_module_that_reports_after_the_input_box_shows_is_waited_for() {
        let rule = "─".repeat(40);
        let screen = Screen::drawn(&format!("\x1b[?2004h{rule}\r\n❯\u{a0}\r\n{rule}\x1b[2;3H"));
        let (mut claude, start) = (Claude::default(), Instant::now());
        let look = |claude: &mut Claude, after| {
            let observation = claude.observe(&screen, Keys::default(), start + after);
            (observation.activity, observation.input_method)
        };
        assert_eq!(look(&mut claude, Duration::ZERO), (Activity::Starting, InputMethod::Paste));
        assert_eq!(look(&mut claude, MODULE_TIMEOUT), (Activity::Idle, InputMethod::Paste));
        claude.on_hook(&json!({"module": "listen"}), oneshot::channel().0);
        assert_eq!(look(&mut claude, MODULE_TIMEOUT), (Activity::Idle, InputMethod::Direct));
    }
}
