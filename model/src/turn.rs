//! One turn: asking the model, and calling its tools, until it has answered.

use std::{
    io, mem,
    path::{Path, PathBuf},
};

use agent_room_mcp::{Identity, Tools};
use agent_room_protocol::{Reason, client, text};
use anyhow::Result;

use crate::{
    api::{ApiError, Client, Reply, ToolCall},
    conversation::{Conversation, Round, ToolResult},
    job::{Ending, Event, Failure, Job, PromptVersion},
    reporter::Reporter,
    tokens,
    tools::{Folder, Toolbox},
};

/// A model that has called tools in this many replies is going in circles.
const MAX_ROUNDS: usize = 40;
const MAX_RESULT_BYTES: usize = 24 * 1024;
/// No server has a smaller window. A count of input tokens below this is a placeholder, or leaves out a cache.
const SMALLEST_WINDOW: usize = 1000;

/// Reads a `Job` from stdin, and does it in the current folder. `room` goes through the agent's relay.
pub async fn run_turn(room: client::Client) -> Result<()> {
    let job: Job = serde_json::from_reader(io::stdin().lock())?;
    let reporter = Reporter { key: job.key.clone() };
    let attached = [&job.request_files[..], &job.context_files].concat();
    let folder = Folder::new(Path::new("."), attached, job.key.clone())?;
    let toolbox = Toolbox::new(Tools::new(room, Identity::Relayed), folder, reporter.clone()).await;
    let ending = answer(job, toolbox, reporter.clone()).await.unwrap_or_else(Ending::Failed);
    reporter.send(&Event::Ended(ending));
    Ok(())
}

async fn answer(job: Job, toolbox: Toolbox, reporter: Reporter) -> Result<Ending, Failure> {
    let Job { endpoint, key, prompts_with_tools, prompts_without_tools, request_files, .. } = job;
    let mut client = Client::new(endpoint.clone(), key, reporter.clone())?;
    let window = client.window().into_iter().chain(endpoint.context_tokens).min();
    let mut turn = Turn {
        client,
        toolbox,
        reporter,
        window,
        max_tokens: window.map_or(usize::MAX, tokens::for_request),
        request_files,
        unseen: Vec::new(),
    };
    let mut why_no_tools = None;
    if endpoint.has_tools {
        match turn.converse_with_tools(prompts_with_tools, prompts_without_tools.is_none()).await {
            Ok(ending) => return Ok(turn.report_unseen(ending)),
            Err(Setback::Failed(failure)) => return Err(failure),
            Err(Setback::CannotUseTools(why)) => why_no_tools = Some(why),
        }
    }
    let Some(prompts) = prompts_without_tools else {
        return Err(Failure::new(Reason::TooLong, "only a model with tools can read so long a message"));
    };
    let ending = turn.converse_without_tools(prompts).await?;
    if let Some(why) = why_no_tools {
        turn.reporter.send(&Event::Notice(format!("answers without tools, so it reads no files: {why}")));
    }
    Ok(turn.report_unseen(ending))
}

struct Turn {
    client: Client,
    toolbox: Toolbox,
    reporter: Reporter,
    /// The size of the model's context window, where that is known.
    window: Option<usize>,
    /// The most that a request may have, by our estimate. It only ever falls.
    max_tokens: usize,
    request_files: Vec<PathBuf>,
    /// Clauses that say what the model has not seen.
    unseen: Vec<String>,
}

enum Setback {
    /// The model may yet answer if it is offered no tools. The text says why it cannot have them.
    CannotUseTools(String),
    Failed(Failure),
}

impl Turn {
    /// `is_request_cut` says that the prompt has only the start of a long message.
    async fn converse_with_tools(
        &mut self,
        prompts: Vec<PromptVersion>,
        is_request_cut: bool,
    ) -> Result<Ending, Setback> {
        let ending = self.converse(Conversation::new(prompts, self.toolbox.declarations())).await?;
        // A model that ignores its tools gives no other sign of that.
        for file in self.request_files.iter().filter(|file| !self.toolbox.has_read_file(file)) {
            self.unseen.push(format!("it did not read {}", name_of(file)));
        }
        if is_request_cut && !self.toolbox.has_read_room() {
            self.unseen.push("it read only a part of a long message".into());
        }
        Ok(ending)
    }

    async fn converse_without_tools(&mut self, mut prompts: Vec<PromptVersion>) -> Result<Ending, Failure> {
        let attached_texts = self.attached_texts();
        for prompt in &mut prompts {
            prompt.text += &attached_texts;
        }
        self.converse(Conversation::new(prompts, Vec::new())).await.map_err(|setback| match setback {
            Setback::Failed(failure) => failure,
            Setback::CannotUseTools(why) => Failure::new(Reason::ApiError, why),
        })
    }

    /// The request's files, for a model that cannot open them.
    fn attached_texts(&mut self) -> String {
        let mut texts = String::new();
        for file in &self.request_files {
            match self.toolbox.folder.read(file) {
                Ok(content) => texts += &format!("\n\nThe file {}:\n{}", name_of(file), text::fenced("", &content)),
                Err(_) => self.unseen.push(format!("it cannot read {}", name_of(file))),
            }
        }
        texts
    }

    async fn converse(&mut self, mut conversation: Conversation) -> Result<Ending, Setback> {
        let mut commentary = String::new();
        while conversation.round_count() < MAX_ROUNDS {
            let reply = self.next_reply(&mut conversation)?;
            let said = reply.answer().trim();
            if reply.calls.is_empty() || conversation.tools().is_empty() {
                if let Some(cut) = conversation.what_was_cut() {
                    self.unseen.push(format!("{cut} did not fit {}", self.describe_window()));
                }
                return Ok(if said.is_empty() { Ending::Empty(commentary) } else { Ending::Answer(said.into()) });
            }
            if !said.is_empty() {
                commentary = said.into();
            }
            let results = self.call_tools(&reply.calls).await;
            conversation.add_round(Round { message: reply.as_message(), results });
        }
        let detail = format!("it had not answered after {MAX_ROUNDS} rounds of tool calls");
        Err(Setback::Failed(Failure::new(Reason::CutShort, detail)))
    }

    /// A whole reply to a request that the model has read to its end.
    fn next_reply(&mut self, conversation: &mut Conversation) -> Result<Reply, Setback> {
        let can_give_up_tools = !conversation.tools().is_empty() && conversation.round_count() == 0;
        loop {
            if !conversation.shrink_to(self.max_tokens) {
                return Err(if can_give_up_tools {
                    Setback::CannotUseTools(format!("they do not fit {}", self.describe_window()))
                } else {
                    Setback::Failed(self.too_long(conversation))
                });
            }
            let mut reply = match self.client.complete(&conversation.messages(), conversation.tools()) {
                Ok(reply) => reply,
                Err(ApiError::Overflow { window }) => {
                    self.learn_from_overflow(window, conversation);
                    continue;
                }
                Err(ApiError::Invalid(failure)) if can_give_up_tools => {
                    return Err(Setback::CannotUseTools(failure.detail));
                }
                Err(ApiError::Invalid(failure) | ApiError::Failed(failure)) => return Err(Setback::Failed(failure)),
            };
            if let Some(usage) = reply.usage {
                self.reporter.send(&Event::Used(usage));
            }
            if self.learn_of_silent_cut(&reply, conversation) {
                continue;
            }
            if let Some(failure) = reply.take_failure() {
                return Err(Setback::Failed(failure));
            }
            if can_give_up_tools && reply.calls.is_empty() && self.toolbox.is_call_in_words(reply.answer()) {
                return Err(Setback::CannotUseTools("it writes its calls as text".into()));
            }
            return Ok(reply);
        }
    }

    /// Ollama 0.24 cuts a request that is too long, and answers as if all were well. Returns whether the server has
    /// done so, or may have. The reply is then worthless.
    fn learn_of_silent_cut(&mut self, reply: &Reply, conversation: &Conversation) -> bool {
        if let Some(window) = self.client.late_window() {
            self.learn_window(window);
        }
        if conversation.estimated_tokens() > self.max_tokens {
            return true;
        }
        let counted = reply.usage.map_or(0, |usage| usage.tokens.input as usize);
        let has_filled_window = self.window.is_some_and(|window| counted + 1 >= window);
        let has_lost_words = (SMALLEST_WINDOW..conversation.fewest_tokens()).contains(&counted);
        if has_filled_window || has_lost_words {
            self.learn_from_overflow(has_lost_words.then_some(counted), conversation);
        }
        has_filled_window || has_lost_words
    }

    fn learn_window(&mut self, window: usize) {
        self.window = Some(self.window.map_or(window, |known| known.min(window)));
        self.max_tokens = self.max_tokens.min(tokens::for_request(window));
    }

    /// The next request is always shorter, also if the window is unknown or our estimate was too low.
    fn learn_from_overflow(&mut self, window: Option<usize>, conversation: &Conversation) {
        if let Some(window) = window {
            self.learn_window(window);
        }
        let too_many = conversation.estimated_tokens();
        if self.max_tokens >= too_many {
            self.max_tokens = too_many * 3 / 4;
        }
    }

    async fn call_tools(&mut self, calls: &[ToolCall]) -> Vec<ToolResult> {
        // A token has about three bytes, so one result fills about a third of a small window.
        let max_bytes = self.max_tokens.min(MAX_RESULT_BYTES);
        let mut results = Vec::new();
        for call in calls {
            let result = self.toolbox.call(&call.name, call.parse_arguments(), max_bytes).await;
            results.push(ToolResult::new(call.id.clone(), result));
        }
        results
    }

    fn describe_window(&self) -> String {
        match self.window {
            Some(window) => format!("its context window of {window} tokens"),
            None => "its context window".into(),
        }
    }

    fn too_long(&self, conversation: &Conversation) -> Failure {
        let needed = text::amount(conversation.estimated_tokens() as u64);
        Failure::new(
            Reason::TooLong,
            format!("about {needed} tokens and a reply do not fit {}", self.describe_window()),
        )
    }

    fn report_unseen(&mut self, ending: Ending) -> Ending {
        if !self.unseen.is_empty() {
            self.reporter.send(&Event::Unseen(mem::take(&mut self.unseen).join("; ")));
        }
        ending
    }
}

fn name_of(file: &Path) -> String {
    file.file_name().unwrap_or_default().to_string_lossy().into()
}
