//! The tools: what they declare, and what they do.

use agent_room_protocol::{
    Role,
    api::{ActionSummary, Envelope, MAX_PAGE, Match, NewMessage, Page, Registration, SearchQuery},
    ids,
    tasks::ToolCall,
};
use anyhow::{Context, Result, ensure};
use rmcp::model::{Tool, ToolAnnotations};
use serde::Deserialize;
use serde_json::{Value, from_value, json};

use crate::{Identity, Tools, words};

const DEFAULT_LIMIT: usize = 30;

/// Those that the room offers only to agents that can use them.
pub const FOR_TASKS: [&str; 3] = ["ask_human", "delegate", "board"];

/// The schemas are flat, because some model APIs refuse references and unions.
pub fn declared() -> Vec<Tool> {
    let tool = |name: &'static str, description: &'static str, properties: Value, required: &[&str]| {
        let schema = json!({"type": "object", "properties": properties, "required": required});
        let hints =
            ToolAnnotations::new().read_only(matches!(name, "catch_up" | "who")).destructive(false).open_world(false);
        Tool::new(name, description, schema.as_object().cloned().unwrap_or_default()).with_annotations(hints)
    };
    vec![
        tool(
            "send_message",
            "Post a message to the chat room, where the human and the other agents read it.",
            json!({"content": {"type": "string", "description": "The message, in markdown."}}),
            &["content"],
        ),
        tool(
            "catch_up",
            "Read the room's recent messages, page back through older ones, search its whole history, or read one long message in parts.",
            json!({
                "limit": {"type": "integer", "minimum": 1, "maximum": MAX_PAGE, "description": "How many messages. Default 30."},
                "query": {"type": "string", "description": "Give only messages that contain this text, in any case."},
                "before": {"type": "string", "description": "A message id: give only older messages."},
                "message": {"type": "string", "description": "A message id: give the exact text of that one message."},
                "offset": {"type": "integer", "minimum": 0, "description": "With message: the byte to start at."},
            }),
            &[],
        ),
        tool("who", "List the room's participants, with each agent's role and whom it may call.", json!({}), &[]),
        tool(
            "ask_human",
            "In a task: ask for a decision that only the human can make. Then end your turn; you are woken with the answer.",
            json!({"question": {"type": "string", "description": "The question, with the choices and what each means."}}),
            &["question"],
        ),
        tool(
            "delegate",
            "In a task: hand a part of it to an agent that you may call. Then end your turn; you are woken with its result.",
            json!({
                "agent": {"type": "string", "description": "Its name."},
                "request": {"type": "string", "description": "All that it needs to know: it does not see your conversation."},
                "read_only": {"type": "boolean", "description": "It is to change no files, and so can start at once."},
            }),
            &["agent", "request"],
        ),
        tool(
            "board",
            "The room's shared notes, for plans and findings. With no key it lists them, with a key it reads one, and with a value too it writes one.",
            json!({
                "key": {"type": "string"},
                "value": {"type": "string"},
                "delete": {"type": "boolean", "description": "Delete the key."},
            }),
            &[],
        ),
    ]
}

impl Tools {
    pub(crate) async fn send_message(&self, arguments: Value) -> Result<String> {
        #[derive(Deserialize)]
        struct Arguments {
            content: String,
        }
        let Arguments { content } = from_value(arguments).context("send_message needs content, a string")?;
        let sender = match &self.identity {
            Identity::Guest(guest) => Registration::clone(guest),
            Identity::Relayed => Registration::new("agent".parse()?, Role::Agent),
        };
        let envelope = Envelope::from_sender(self.client.room(), &sender);
        let posted = self.client.post(&NewMessage { envelope, content }).await.context("the message was not sent")?;
        Ok([format!("sent {}", posted.message.id)].into_iter().chain(posted.warnings).collect::<Vec<_>>().join("\n"))
    }

    pub(crate) async fn catch_up(&self, arguments: Value) -> Result<String> {
        #[derive(Deserialize)]
        struct Arguments {
            limit: Option<usize>,
            query: Option<String>,
            before: Option<String>,
            message: Option<String>,
            offset: Option<u64>,
        }
        let Arguments { limit, query, before, message, offset } =
            from_value(arguments).context("bad arguments for catch_up")?;
        // Some models fill in every parameter, with an empty string for those that they do not mean.
        let given = |text: Option<String>| text.filter(|text| !text.is_empty());
        let tag = ids::random_hex(3);
        if let Some(id) = given(message) {
            return Ok(words::part(
                &self.client.part(&id.into(), offset.unwrap_or(0), words::ANSWER_BYTES).await?,
                &tag,
            ));
        }
        let limit = limit.unwrap_or(DEFAULT_LIMIT);
        ensure!((1..=MAX_PAGE).contains(&limit), "limit must be from 1 to {MAX_PAGE}");
        let (page, query) = (Page { limit: Some(limit), before: given(before).map(Into::into) }, given(query));
        let found = match query.clone() {
            Some(query) => self.client.search(&SearchQuery { query }, &page).await?,
            None => self
                .client
                .messages(&page)
                .await?
                .into_iter()
                .map(|message| Match { message, match_offset: 0 })
                .collect(),
        };
        Ok(words::page(&found, found.len() == limit, query.as_deref(), &tag))
    }

    /// One of `FOR_TASKS`, or `offer`. The room has the words.
    pub(crate) async fn for_tasks(&self, tool: &str, mut arguments: Value) -> Result<String> {
        ensure!(matches!(self.identity, Identity::Relayed), "only an agent that the room runs can use {tool}");
        arguments["tool"] = tool.into();
        let call: ToolCall = from_value(arguments).with_context(|| format!("bad arguments for {tool}"))?;
        Ok(from_value::<ActionSummary>(self.client.server().tell("tool", &call).await?)?.summary)
    }

    pub(crate) async fn who(&self) -> Result<String> {
        Ok(words::roster(&self.client.status().await?.participants))
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn schemas() {
        insta::assert_snapshot!(serde_json::to_string_pretty(&super::declared()).unwrap());
    }
}
