//! The three tools: what they declare, and what they do.

use agent_room_protocol::{
    Role,
    api::{Envelope, MAX_PAGE, Match, NewMessage, Page, Registration, Sought},
    ids,
};
use anyhow::{Context, Result, ensure};
use rmcp::model::{Tool, ToolAnnotations};
use serde::Deserialize;
use serde_json::{Value, from_value, json};

use crate::{Identity, Tools, words};

const DEFAULT_LIMIT: usize = 30;

/// The schemas are flat, because some model APIs refuse references and unions.
pub fn declared() -> Vec<Tool> {
    let tool = |name: &'static str, description: &'static str, properties: Value, required: &[&str]| {
        let schema = json!({"type": "object", "properties": properties, "required": required});
        let hints = ToolAnnotations::new().read_only(name != "send_message").destructive(false).open_world(false);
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
            Identity::Guest(guest) => guest.clone(),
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
            return Ok(words::part(&self.client.part(&id, offset.unwrap_or(0), words::ANSWER_BYTES).await?, &tag));
        }
        let limit = limit.unwrap_or(DEFAULT_LIMIT);
        ensure!((1..=MAX_PAGE).contains(&limit), "limit must be from 1 to {MAX_PAGE}");
        let (page, query) = (Page { limit: Some(limit), before: given(before) }, given(query));
        let found = match query.clone() {
            Some(query) => self.client.search(&Sought { query }, &page).await?,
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
