//! Codex with no screen: `codex exec`, once for each turn. It has no way to ask, so its sandbox alone decides.

use std::ffi::OsString;

use agent_room_protocol::{Reason, api::Tokens};
use anyhow::Result;
use serde_json::Value;

use super::launch;
use crate::{
    drivers::{
        Program, Setup,
        stream::{Stream, TurnState, failure_in},
        string, total,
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
    fn via(&self) -> &'static str {
        "JSON stream"
    }

    fn launch(
        &mut self,
        setup: &Setup,
        program: &Program,
        _: &Prompt<'_>,
        talk: &mut TurnState,
    ) -> Result<Vec<OsString>> {
        let mut argv: Vec<OsString> = ["codex", "exec", "--json"].map(Into::into).into();
        argv.extend(launch::server_overrides(setup)?.into_iter().flat_map(|setting| ["-c".into(), setting.into()]));
        argv.extend_from_slice(&program.args);
        argv.extend(talk.conversation.iter().flat_map(|thread| ["resume".into(), thread.into()]));
        argv.push("-".into());
        Ok(argv)
    }

    fn prompt(&mut self, prompt: &Prompt<'_>, talk: &mut TurnState) {
        talk.input.push(prompt.render(Reader::WithTools(&|_, text| !super::SKILL.is_match(text))));
        talk.ends_input = true;
    }

    fn hear(&mut self, line: &str, talk: &mut TurnState) {
        let event: Value = serde_json::from_str(line).unwrap_or_default();
        match (string(&event, "/type"), string(&event, "/item/type")) {
            ("thread.started", _) => {
                let thread = event["thread_id"].as_str().map(Into::into);
                if thread != talk.conversation {
                    (talk.conversation, talk.total) = (thread, Tokens::default());
                }
            }
            ("turn.started", _) => talk.begin(),
            ("item.completed", "agent_message") => self.last_words = string(&event, "/item/text").into(),
            ("item.started", "mcp_tool_call") => {
                let tool = [string(&event, "/item/server"), string(&event, "/item/tool")];
                talk.signals.push(Signal::Tool(tool.join("__")));
            }
            ("item.started", kind @ ("command_execution" | "file_change" | "web_search")) => {
                talk.signals.push(Signal::Tool(kind.replace('_', " ")));
            }
            ("turn.completed", _) => {
                let [input, output] = ["input_tokens", "output_tokens"].map(|key| total(&event["usage"], &[key]));
                let before = std::mem::replace(&mut talk.total, Tokens { input, output });
                talk.signals.push(Signal::Used(talk.total.since(before)));
                self.outcome = Some(Outcome::Answer(std::mem::take(&mut self.last_words)));
            }
            ("turn.failed", _) => self.outcome = Some(failure_in(string(&event, "/error/message"), Reason::ApiError)),
            _ => {}
        }
    }

    fn exited(&mut self, _: bool, _: &str) -> Option<Outcome> {
        self.outcome.take()
    }
}
