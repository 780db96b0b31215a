//! Any program that takes a prompt as an argument and prints its answer. No shell is involved.

use std::ffi::OsString;

use agent_room_protocol::{Reason, Redacted, activity::OutputLines, api::MAX_ATTACHMENT_BYTES, text};
use anyhow::{Result, bail};

use super::{
    descriptor::{Descriptor, Origin, Requires, Resume, StreamFactory},
    levels::Levels,
    setup::Setup,
    stream::{Stream, TurnState, failure_from_message},
};
use crate::{
    machine::{Outcome, Signal},
    prompt::{Prompt, Reader},
};

pub static DESCRIPTOR: Descriptor = Descriptor {
    name: "command",
    usual_name: "command",
    origin: Origin::UserCommand(Requires::PromptPlaceholder),
    pane: None,
    headless: Some(StreamFactory { via: "argv", create: || Box::<CommandStream>::default() }),
    has_tools: false,
    takes_images: false,
    resume: Resume::FromRoomLog,
    levels: Levels::Unsupported,
    nesting_markers: &[],
};

/// The prompt replaces this text in the command's arguments.
pub const PLACEHOLDER: &str = "{prompt}";
/// Linux takes no argument over 128 KiB.
const MAX_PROMPT_BYTES: usize = 120 * 1024;
/// The program keeps no conversation of its own. The room's log is its memory, so this id never changes.
pub(super) const CONVERSATION_ID: &str = "room";

#[derive(Default)]
pub(super) struct CommandStream {
    stdout: String,
    /// The lines that the program prints are all that is known of its steps.
    stdout_lines: OutputLines,
    stderr_lines: OutputLines,
}

impl Stream for CommandStream {
    fn launch(
        &mut self,
        _setup: &Setup,
        user_argv: &[OsString],
        prompt: &Prompt<'_>,
        turn: &mut TurnState,
    ) -> Result<Vec<OsString>> {
        let Some(prompt_text) = prompt.render_within(Reader::WithoutTools, MAX_PROMPT_BYTES) else {
            let limit = format!("a command takes at most {}", text::size(MAX_PROMPT_BYTES as u64));
            turn.fatal_failure = Some(Outcome::Failed(Reason::TooLong, Some(limit.clone())));
            bail!(limit);
        };
        turn.conversation = Some(CONVERSATION_ID.into());
        Ok(user_argv.iter().map(|arg| arg.to_string_lossy().replace(PLACEHOLDER, &prompt_text).into()).collect())
    }

    /// The prompt is in the argv already, so the turn has begun.
    fn send_prompt(&mut self, _prompt: &Prompt<'_>, turn: &mut TurnState) {
        turn.close_stdin = true;
        turn.begin();
    }

    fn on_line(&mut self, line: &str, turn: &mut TurnState) {
        if self.stdout.len() + line.len() > MAX_ATTACHMENT_BYTES {
            turn.give_up(&format!("it printed more than {}", text::size(MAX_ATTACHMENT_BYTES as u64)));
        } else {
            self.stdout += line;
            turn.signals.extend(self.stdout_lines.push(line.as_bytes()).into_iter().map(Signal::Step));
        }
    }

    fn on_stderr(&mut self, bytes: &[u8], turn: &mut TurnState) {
        turn.signals.extend(self.stderr_lines.push(bytes).into_iter().map(Signal::Step));
    }

    fn outcome_at_exit(&mut self, success: bool, stderr: &str, turn: &mut TurnState) -> Option<Outcome> {
        let last_lines = [self.stderr_lines.finish(), self.stdout_lines.finish()];
        turn.signals.extend(last_lines.into_iter().flatten().map(Signal::Step));
        let stdout = text::plain(self.stdout.trim());
        if success {
            return Some(if stdout.trim().is_empty() { Outcome::Passed } else { Outcome::Answer(stdout.into()) });
        }
        // Some programs print their errors where they print their answers.
        if stderr.trim().is_empty() && !stdout.is_empty() {
            return Some(failure_from_message(&text::last_lines(&Redacted::new(&stdout)), Reason::Crashed));
        }
        None
    }
}
