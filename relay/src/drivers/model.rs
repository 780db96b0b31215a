//! A bare model behind an OpenAI-compatible endpoint. Each turn is a process of our own, `agent-room model-turn`, so
//! that it is confined, interrupted and ended as any agent is. `model/` has what that process does.

use std::{ffi::OsString, path::PathBuf};

use agent_room_model::{ApiKey, Ending, Event, Job, PromptVersion};
use agent_room_protocol::{Message, Reason, link::Batch};
use anyhow::{Context, Result, bail};

use super::{
    command::CONVERSATION_ID,
    descriptor::{Descriptor, Origin, Resume, StreamFactory},
    levels::Levels,
    setup::Setup,
    stream::{Stream, TurnState},
};
use crate::{
    machine::{Outcome, Signal},
    prompt::{Prompt, Reader},
};

pub static DESCRIPTOR: Descriptor = Descriptor {
    name: "model",
    usual_name: "model",
    origin: Origin::Endpoint,
    pane: None,
    headless: Some(StreamFactory { via: "chat completions", create: || Box::<ModelStream>::default() }),
    has_tools: true,
    takes_images: false,
    resume: Resume::FromRoomLog,
    levels: Levels::AlwaysReadOnly,
    nesting_markers: &[],
};

#[derive(Default)]
struct ModelStream {
    /// What the turn has cost so far, in US dollars.
    cost: f64,
    /// The turn ends with this once the process has exited, so that the next prompt gets a new process.
    outcome: Option<Outcome>,
}

impl Stream for ModelStream {
    fn launch(
        &mut self,
        setup: &Setup,
        _user_argv: &[OsString],
        prompt: &Prompt<'_>,
        turn: &mut TurnState,
    ) -> Result<Vec<OsString>> {
        let endpoint = setup.endpoint.clone().context("it has no base_url")?;
        let key = match endpoint.api_key_env.as_deref().map(ApiKey::from_variable).transpose() {
            Ok(key) => key,
            Err(why) => {
                turn.fatal_failure = Some(Outcome::Failed(Reason::NotLoggedIn, Some(why.clone())));
                bail!(why);
            }
        };
        let job = Job {
            endpoint,
            key,
            prompts_with_tools: versions_of(prompt, Reader::EXACT),
            prompts_without_tools: (!prompt.is_truncated()).then(|| versions_of(prompt, Reader::WithoutTools)),
            request_files: copies_of(&prompt.batch.triggers, prompt.batch),
            context_files: copies_of(&prompt.batch.context, prompt.batch),
        };
        turn.stdin_queue.push(serde_json::to_string(&job)?);
        turn.conversation = Some(CONVERSATION_ID.into());
        Ok(vec![setup.exe.clone().into(), "model-turn".into()])
    }

    /// The prompt is in the job, which is on its way already.
    fn send_prompt(&mut self, _prompt: &Prompt<'_>, turn: &mut TurnState) {
        turn.close_stdin = true;
        turn.begin();
    }

    fn on_line(&mut self, line: &str, turn: &mut TurnState) {
        let Ok(event) = serde_json::from_str(line) else { return };
        match event {
            Event::Progress => {}
            Event::Step(step) => turn.signals.push(Signal::Step(step)),
            Event::Tool(name) => turn.signals.push(Signal::Tool(name)),
            Event::Used(usage) => {
                turn.signals.push(Signal::Used(usage.tokens));
                if let Some(cost) = usage.cost {
                    self.cost += cost;
                    turn.signals.push(Signal::Cost(self.cost));
                }
            }
            Event::Notice(notice) => turn.notice_once(notice),
            Event::Unseen(what) => turn.signals.push(Signal::Caveat(Reason::PartlySeen, Some(what))),
            Event::Ended(Ending::Answer(text)) => self.outcome = Some(Outcome::Answer(text)),
            Event::Ended(Ending::Empty(commentary)) => self.outcome = Some(Outcome::Empty(commentary)),
            Event::Ended(Ending::Failed(failure)) => {
                turn.signals.extend(failure.resets_at.map(Signal::LimitResets));
                self.outcome =
                    Some(Outcome::failed_after(failure.partial_answer, failure.reason, Some(failure.detail)));
            }
        }
    }

    fn outcome_at_exit(&mut self, _success: bool, _stderr: &str, _turn: &mut TurnState) -> Option<Outcome> {
        self.outcome.take()
    }
}

/// The prompt with all of its context, and then with less and less, down to none. Only the turn's process learns how
/// much the model can take.
fn versions_of(prompt: &Prompt<'_>, reader: Reader) -> Vec<PromptVersion> {
    let mut batch = prompt.batch.clone();
    let mut versions = Vec::new();
    loop {
        let text = Prompt { batch: &batch, ..*prompt }.render(reader);
        versions.push(PromptVersion { text, dropped_messages: prompt.batch.context.len() - batch.context.len() });
        if batch.context.is_empty() {
            return versions;
        }
        let oldest_quarter = batch.context.len().div_ceil(4);
        batch.context.drain(..oldest_quarter);
        batch.left_out += oldest_quarter;
    }
}

fn copies_of(messages: &[Message], batch: &Batch) -> Vec<PathBuf> {
    let files = messages.iter().flat_map(|message| &message.files);
    files.filter_map(|file| batch.copies.get(&file.id).cloned()).collect()
}
