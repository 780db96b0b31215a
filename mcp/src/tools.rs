//! The room's side: what each tool does.

use std::sync::{
    Arc,
    atomic::{AtomicBool, Ordering},
};

use agent_room_protocol::{
    ParticipantId, Role,
    api::{Envelope, MAX_PAGE, Match, NewMessage, Page, Registration, SearchQuery},
    client::Client,
    ids,
    tasks::{TaskTool, ToolAnswer, ToolCall},
};
use anyhow::{Context, Result, bail, ensure};
use serde::Deserialize;
use serde_json::{Value, from_value};

use crate::{render, schemas::ToolName};

const DEFAULT_LIMIT: usize = 30;

/// Whom the tools speak as.
#[derive(Clone)]
pub enum Identity {
    /// An agent that a relay runs. The relay signs its messages.
    Relayed,
    /// Any other MCP client, which joins the room by itself.
    Guest(Box<Registration>),
}

#[derive(Clone)]
pub struct Tools {
    client: Client,
    identity: Identity,
    has_announced: Arc<AtomicBool>,
}

#[derive(Deserialize)]
struct SendMessageArguments {
    content: String,
}

#[derive(Deserialize)]
struct CatchUpArguments {
    limit: Option<usize>,
    query: Option<String>,
    before: Option<String>,
    message: Option<String>,
    offset: Option<u64>,
}

impl Tools {
    pub fn new(client: Client, identity: Identity) -> Self {
        Self { client, identity, has_announced: Arc::default() }
    }

    /// Tells the room that the tools have attached. It is called at each use of them, because the newest MCP has no
    /// `initialize`. A guest registers every time, because its room may have been opened afresh.
    pub async fn announce(&self) -> Result<()> {
        match &self.identity {
            Identity::Relayed if self.has_announced.load(Ordering::Relaxed) => {}
            Identity::Relayed => {
                self.client.server().tell("attached", &()).await?;
            }
            Identity::Guest(guest) => {
                self.client.register(guest).await?;
            }
        }
        self.has_announced.store(true, Ordering::Relaxed);
        Ok(())
    }

    /// Takes a guest that has joined out of the room.
    pub async fn leave(&self) {
        if let Identity::Guest(guest) = &self.identity
            && self.has_announced.load(Ordering::Relaxed)
        {
            let id = ParticipantId::of(self.client.room(), &guest.handle());
            // The room may have closed first, and then there is nobody to tell.
            let _ = self.client.leave(&id).await;
        }
    }

    /// The tools for the chat, and those for tasks that the room offers this agent.
    pub async fn available(&self) -> Vec<ToolName> {
        let offered = self.offered_task_tools().await;
        let mut tools = ToolName::ALL.to_vec();
        tools.retain(|tool| match tool {
            ToolName::ForTasks(tool) => offered.contains(tool),
            ToolName::SendMessage | ToolName::CatchUp | ToolName::Who => true,
        });
        tools
    }

    /// A guest is offered none, and nor is an agent whose room cannot be reached.
    async fn offered_task_tools(&self) -> Vec<TaskTool> {
        if let Identity::Relayed = self.identity
            && let Ok(ToolAnswer::Offered(tools)) = self.pass_to_room(&ToolCall::Offer).await
        {
            return tools;
        }
        Vec::new()
    }

    /// Carries out a call, and returns the text for the model.
    pub async fn call(&self, tool: ToolName, arguments: Value) -> Result<String> {
        match tool {
            ToolName::SendMessage => {
                self.send_message(from_value(arguments).context("send_message needs content, a string")?).await
            }
            ToolName::CatchUp => self.catch_up(from_value(arguments).context("bad arguments for catch_up")?).await,
            ToolName::Who => Ok(render::members(&self.client.status().await?.participants)),
            ToolName::ForTasks(_) => self.call_task_tool(tool, arguments).await,
        }
    }

    async fn send_message(&self, arguments: SendMessageArguments) -> Result<String> {
        let sender = match &self.identity {
            Identity::Guest(guest) => Registration::clone(guest),
            // The relay puts the agent's real name in the place of this one.
            Identity::Relayed => Registration::new("agent".parse()?, Role::Agent),
        };
        let envelope = Envelope::from_sender(self.client.room(), &sender);
        let message = NewMessage { envelope, content: arguments.content };
        let posted = self.client.post(&message).await.context("the message was not sent")?;
        let mut lines = vec![format!("sent {}", posted.message.id)];
        lines.extend(posted.warnings);
        Ok(lines.join("\n"))
    }

    async fn catch_up(&self, arguments: CatchUpArguments) -> Result<String> {
        let tag = ids::random_hex(3);
        if let Some(id) = non_empty(arguments.message) {
            let offset = arguments.offset.unwrap_or(0);
            let part = self.client.part(&id.into(), offset, render::MAX_ANSWER_BYTES).await?;
            return Ok(render::part(&part, &tag));
        }

        let limit = arguments.limit.unwrap_or(DEFAULT_LIMIT);
        ensure!((1..=MAX_PAGE).contains(&limit), "limit must be from 1 to {MAX_PAGE}");
        let page = Page { limit: Some(limit), before: non_empty(arguments.before).map(Into::into) };
        let query = non_empty(arguments.query);
        let matches = match query.clone() {
            Some(query) => self.client.search(&SearchQuery { query }, &page).await?,
            None => {
                let messages = self.client.messages(&page).await?;
                messages.into_iter().map(|message| Match { message, match_offset: 0 }).collect()
            }
        };
        Ok(render::page(&matches, limit, query.as_deref(), &tag))
    }

    /// The room carries out the tools for tasks, and words their answers.
    async fn call_task_tool(&self, tool: ToolName, mut arguments: Value) -> Result<String> {
        let name = tool.as_str();
        ensure!(matches!(self.identity, Identity::Relayed), "only an agent that the room runs can use {name}");
        arguments["tool"] = name.into();
        let call: ToolCall = from_value(arguments).with_context(|| format!("bad arguments for {name}"))?;
        match self.pass_to_room(&call).await? {
            ToolAnswer::Text(text) => Ok(text),
            ToolAnswer::Offered(_) => bail!("the room gave no answer to {name}"),
        }
    }

    async fn pass_to_room(&self, call: &ToolCall) -> Result<ToolAnswer> {
        Ok(from_value(self.client.server().tell("tool", call).await?)?)
    }
}

/// Some models fill in every parameter, with an empty string for those that they do not mean.
fn non_empty(argument: Option<String>) -> Option<String> {
    argument.filter(|text| !text.is_empty())
}
