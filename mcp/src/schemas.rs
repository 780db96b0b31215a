//! The tools' names, descriptions and parameters, as a model reads them.

use agent_room_protocol::{api::MAX_PAGE, tasks::TaskTool};
use rmcp::model::{Tool, ToolAnnotations};
use serde_json::{Value, json};

#[derive(Clone, Copy, PartialEq)]
pub enum ToolName {
    SendMessage,
    CatchUp,
    Who,
    ForTasks(TaskTool),
}

impl ToolName {
    /// Every tool, in the order in which they are listed.
    pub const ALL: [Self; 7] = [
        Self::SendMessage,
        Self::CatchUp,
        Self::Who,
        Self::ForTasks(TaskTool::AskHuman),
        Self::ForTasks(TaskTool::Delegate),
        Self::ForTasks(TaskTool::Board),
        Self::ForTasks(TaskTool::Verdict),
    ];

    pub fn parse(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|tool| tool.as_str() == name)
    }

    pub fn as_str(self) -> &'static str {
        match self {
            Self::SendMessage => "send_message",
            Self::CatchUp => "catch_up",
            Self::Who => "who",
            Self::ForTasks(TaskTool::AskHuman) => "ask_human",
            Self::ForTasks(TaskTool::Delegate) => "delegate",
            Self::ForTasks(TaskTool::Board) => "board",
            Self::ForTasks(TaskTool::Verdict) => "verdict",
        }
    }

    /// The schemas are flat, because some model APIs refuse references and unions.
    pub fn schema(self) -> Tool {
        match self {
            Self::SendMessage => self.declare(
                "Post a message to the chat room, where the human and the other agents read it.",
                json!({"content": {"type": "string", "description": "The message, in markdown."}}),
                &["content"],
            ),
            Self::CatchUp => self.declare(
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
            Self::Who => self.declare(
                "List the room's participants, with each agent's role and whom it may call.",
                json!({}),
                &[],
            ),
            Self::ForTasks(TaskTool::AskHuman) => self.declare(
                "In a task: ask for a decision that only the human can make. Then end your turn; you are woken with the answer.",
                json!({"question": {"type": "string", "description": "The question, with the choices and what each means."}}),
                &["question"],
            ),
            Self::ForTasks(TaskTool::Delegate) => self.declare(
                "In a task: hand a part of it to an agent that you may call. Then end your turn; you are woken with its result.",
                json!({
                    "agent": {"type": "string", "description": "Its name."},
                    "request": {"type": "string", "description": "All that it needs to know: it does not see your conversation."},
                    "read_only": {"type": "boolean", "description": "It is to change no files, and so can start at once."},
                }),
                &["agent", "request"],
            ),
            Self::ForTasks(TaskTool::Board) => self.declare(
                "The room's shared notes, for plans and findings. With no key it lists them, with a key it reads one, and with a value too it writes one.",
                json!({
                    "key": {"type": "string"},
                    "value": {"type": "string"},
                    "delete": {"type": "boolean", "description": "Delete the key."},
                }),
                &[],
            ),
            Self::ForTasks(TaskTool::Verdict) => self.declare(
                "When a task's brief asks for your verdict: give it, once, after you have finished reviewing. The findings go to whoever did the work.",
                json!({
                    "verdict": {"type": "string", "enum": ["approve", "reject"], "description": "Approve only work that can be used as it is. If anything must change first, reject."},
                    "score": {"type": "integer", "minimum": 0, "maximum": 100, "description": "Out of 100, where the brief asks for a score."},
                    "findings": {"type": "array", "description": "One for each problem, in any language.", "items": finding_schema()},
                }),
                &["verdict"],
            ),
        }
    }

    fn declare(self, description: &'static str, properties: Value, required: &[&str]) -> Tool {
        let schema = json!({"type": "object", "properties": properties, "required": required});
        let is_read_only = matches!(self, Self::CatchUp | Self::Who);
        let hints = ToolAnnotations::new().read_only(is_read_only).destructive(false).open_world(false);
        Tool::new(self.as_str(), description, schema.as_object().cloned().unwrap_or_default()).with_annotations(hints)
    }
}

fn finding_schema() -> Value {
    let properties = json!({
        "file": {"type": "string", "description": "The file's path, as the diff has it."},
        "line": {"type": "integer", "description": "The line in the file as it is now."},
        "text": {"type": "string", "description": "What is wrong, and why."},
        "blocking": {"type": "boolean", "description": "It must be fixed first. One such finding makes the verdict a rejection."},
    });
    json!({"type": "object", "properties": properties, "required": ["text"]})
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn schemas() {
        let mut schemas = json!(ToolName::ALL.map(ToolName::schema));
        // The order of keys depends on whether another crate of the build has asked serde_json to keep it.
        schemas.sort_all_objects();
        insta::assert_snapshot!(format!("{schemas:#}"));
    }
}
