//! Codex with no screen: `codex exec`, once for each turn. It has no way to ask, so its sandbox alone decides.

use std::ffi::OsString;

use agent_room_protocol::{Reason, api::Tokens};
use anyhow::Result;
use serde_json::Value;

use super::{launch, skills::names_no_skill};
use crate::{
    drivers::{
        json::{text_at, total},
        setup::Setup,
        stream::{Stream, TurnState, failure_in},
    },
    machine::{Outcome, Signal},
    prompt::{Prompt, Reader},
};

#[derive(Default)]
pub struct CodexStream {
    last_words: String,
    /// It is kept until the process has gone, so that the next turn finds the thread free.
    outcome: Option<Outcome>,
}

impl Stream for CodexStream {
    fn launch(
        &mut self,
        setup: &Setup,
        user_argv: &[OsString],
        _: &Prompt<'_>,
        state: &mut TurnState,
    ) -> Result<Vec<OsString>> {
        let mut argv: Vec<OsString> = ["codex", "exec", "--json"].map(Into::into).into();
        argv.extend(launch::server_overrides(setup)?.into_iter().flat_map(|setting| ["-c".into(), setting.into()]));
        argv.extend_from_slice(user_argv);
        argv.extend(state.conversation.iter().flat_map(|thread| ["resume".into(), thread.into()]));
        argv.push("-".into());
        Ok(argv)
    }

    fn send_prompt(&mut self, prompt: &Prompt<'_>, state: &mut TurnState) {
        state.input.push(prompt.render(Reader::WithTools(names_no_skill)));
        state.ends_input = true;
    }

    fn on_line(&mut self, line: &str, state: &mut TurnState) {
        let event: Value = serde_json::from_str(line).unwrap_or_default();
        match (text_at(&event, "/type"), text_at(&event, "/item/type")) {
            ("thread.started", _) => {
                let thread = event["thread_id"].as_str().map(Into::into);
                if thread != state.conversation {
                    (state.conversation, state.total) = (thread, Tokens::default());
                }
            }
            ("turn.started", _) => state.begin(),
            ("item.completed", "agent_message") => self.last_words = text_at(&event, "/item/text").into(),
            ("item.started", "mcp_tool_call") => {
                let tool = [text_at(&event, "/item/server"), text_at(&event, "/item/tool")];
                state.signals.push(Signal::Tool(tool.join("__")));
            }
            ("item.started", kind @ ("command_execution" | "file_change" | "web_search")) => {
                state.signals.push(Signal::Tool(kind.replace('_', " ")));
            }
            ("turn.completed", _) => {
                let [input, output] = ["input_tokens", "output_tokens"].map(|key| total(&event["usage"], &[key]));
                let before = std::mem::replace(&mut state.total, Tokens { input, output });
                state.signals.push(Signal::Used(state.total.since(before)));
                self.outcome = Some(Outcome::Answer(std::mem::take(&mut self.last_words)));
            }
            ("turn.failed", _) => self.outcome = Some(failure_in(text_at(&event, "/error/message"), Reason::ApiError)),
            _ => {}
        }
    }

    fn outcome_at_exit(&mut self, _: bool, _: &str) -> Option<Outcome> {
        self.outcome.take()
    }
}
