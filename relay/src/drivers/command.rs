//! Any program that takes a prompt as an argument and prints its answer. No shell is involved.

use std::ffi::OsString;

use agent_room_protocol::{Reason, Redacted, api::MAX_ATTACHMENT_BYTES, text};
use anyhow::{Result, bail};

use super::{
    descriptor::{Descriptor, Origin, Requires, Resume, StreamFactory},
    setup::Setup,
    stream::{Stream, TurnState, failure_in},
};
use crate::{
    machine::Outcome,
    prompt::{Prompt, Reader},
};

pub static DESCRIPTOR: Descriptor = Descriptor {
    name: "command",
    usual_name: "command",
    origin: Origin::UserCommand(Requires::PromptPlaceholder),
    pane: None,
    headless: Some(StreamFactory { via: "argv", create: || Box::<Command>::default() }),
    has_tools: false,
    resume: Resume::FromRoomLog,
    nesting_markers: &[],
};

/// Where the prompt goes in the argv.
pub const PLACEHOLDER: &str = "{prompt}";
/// Linux takes no argument over 128 KiB.
const MAX_PROMPT_BYTES: usize = 120 * 1024;

#[derive(Default)]
pub struct Command {
    output: String,
}

impl Stream for Command {
    fn launch(
        &mut self,
        _: &Setup,
        user_argv: &[OsString],
        prompt: &Prompt<'_>,
        state: &mut TurnState,
    ) -> Result<Vec<OsString>> {
        let words = prompt.render(Reader::Bare);
        if words.len() > MAX_PROMPT_BYTES || prompt.is_cut() {
            let limit = format!("a command takes at most {}", text::size(MAX_PROMPT_BYTES as u64));
            state.fault = Some(Outcome::Failed(Reason::TooLong, Some(limit.clone())));
            bail!(limit);
        }
        // The room's own log is its memory.
        state.conversation = Some("room".into());
        Ok(user_argv.iter().map(|arg| arg.to_string_lossy().replace(PLACEHOLDER, &words).into()).collect())
    }

    fn send_prompt(&mut self, _: &Prompt<'_>, state: &mut TurnState) {
        state.ends_input = true;
        state.begin();
    }

    fn on_line(&mut self, line: &str, state: &mut TurnState) {
        match self.output.len() + line.len() > MAX_ATTACHMENT_BYTES {
            true => state.give_up(&format!("it printed more than {}", text::size(MAX_ATTACHMENT_BYTES as u64))),
            false => self.output += line,
        }
    }

    fn outcome_at_exit(&mut self, success: bool, stderr: &str) -> Option<Outcome> {
        let output = text::plain(self.output.trim());
        match success {
            true => Some(Outcome::Answer(output.into())),
            // Some programs print their errors where they print their answers.
            false if stderr.trim().is_empty() && !output.is_empty() => {
                Some(failure_in(&text::last_lines(&Redacted::new(&output)), Reason::Crashed))
            }
            false => None,
        }
    }
}
