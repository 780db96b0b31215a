//! Any program that takes a prompt as an argument and prints its answer. No shell is involved.

use std::ffi::OsString;

use agent_room_protocol::{Reason, Redacted, api::MAX_ATTACHMENT_BYTES, text};
use anyhow::{Result, bail};

use super::{
    Program, Setup,
    stream::{Stream, TurnState, failure_in},
};
use crate::{
    machine::Outcome,
    prompt::{Prompt, Reader},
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
    fn via(&self) -> &'static str {
        "argv"
    }

    fn launch(
        &mut self,
        _: &Setup,
        program: &Program,
        prompt: &Prompt<'_>,
        talk: &mut TurnState,
    ) -> Result<Vec<OsString>> {
        let words = prompt.render(Reader::Bare);
        if words.len() > MAX_PROMPT_BYTES || prompt.is_cut() {
            let limit = format!("a command takes at most {}", text::size(MAX_PROMPT_BYTES as u64));
            talk.fault = Some(Outcome::Failed(Reason::TooLong, Some(limit.clone())));
            bail!(limit);
        }
        // The room's own log is its memory.
        talk.conversation = Some("room".into());
        Ok(program.argv().iter().map(|arg| arg.to_string_lossy().replace(PLACEHOLDER, &words).into()).collect())
    }

    fn prompt(&mut self, _: &Prompt<'_>, talk: &mut TurnState) {
        talk.ends_input = true;
        talk.begin();
    }

    fn hear(&mut self, line: &str, talk: &mut TurnState) {
        match self.output.len() + line.len() > MAX_ATTACHMENT_BYTES {
            true => talk.give_up(&format!("it printed more than {}", text::size(MAX_ATTACHMENT_BYTES as u64))),
            false => self.output += line,
        }
    }

    fn exited(&mut self, success: bool, stderr: &str) -> Option<Outcome> {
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
