//! What the machine is told about an agent. Every driver describes its CLI with these types.

use agent_room_protocol::{Reason, api::Tokens, link::ExitCause};

use crate::permissions::PendingPermission;

/// What the machine must know about a kind of agent.
#[derive(Clone, Copy, Debug)]
pub struct Capabilities {
    /// The agent loads the room's MCP tools when it starts, and the first prompt must wait for them.
    pub awaits_tools: bool,
    /// The agent remembers nothing between turns.
    pub forgetful: bool,
}

/// The agent's state at one moment.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Observation {
    pub activity: Activity,
    pub input: InputBox,
    pub input_method: InputMethod,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub enum Activity {
    #[default]
    Starting,
    Idle,
    Working,
    Dialog(Dialog),
    Exited(Exit),
}

/// How the agent's process ended.
#[derive(Clone, Debug, PartialEq)]
pub struct Exit {
    pub cause: ExitCause,
    /// Words for people, such as `status 1`. No code branches on them.
    pub detail: String,
}

/// What waits for the human.
#[derive(Clone, Debug, PartialEq)]
pub enum Dialog {
    /// The requests that the room can answer, oldest first. There is at least one.
    Permissions(Vec<PendingPermission>),
    /// A question or a menu that can be answered only in the agent's pane.
    Question(String),
}

impl Dialog {
    pub fn permissions(&self) -> &[PendingPermission] {
        match self {
            Self::Permissions(permissions) => permissions,
            Self::Question(_) => &[],
        }
    }

    /// A request to run a command in the agent's own folder.
    #[cfg(test)]
    pub fn to_run(number: u64, command: &str) -> Self {
        Self::Permissions(vec![PendingPermission::new(number, crate::permissions::Call::command(command, None))])
    }

    /// The question, or what the oldest request is for.
    pub fn headline(&self) -> String {
        match self {
            Self::Permissions(all) => all.first().map(|oldest| oldest.shown.action.headline()).unwrap_or_default(),
            Self::Question(question) => question.clone(),
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub enum InputBox {
    Empty,
    /// The box holds text, of which this part is visible.
    Draft(String),
    /// No input box was found on the screen.
    #[default]
    Unknown,
}

/// How a prompt can reach the agent.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum InputMethod {
    /// The driver submits the prompt without pressing keys, so a draft does not matter.
    Direct,
    #[default]
    Paste,
    /// Like `Paste`, but the human has stopped the agent, and only a human's message may start it again.
    PasteForHumans,
    /// The process serves only the room, so whatever it does next is caused by the prompt.
    Pipe,
}

/// The human's typing in the agent's pane.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Keys {
    /// A counter that grows whenever the human presses a key other than Esc.
    pub typed: u64,
    /// Whether any key is so recent that the screen may not show it yet.
    pub recent: bool,
}

/// Something that the agent has done.
#[derive(Clone, Debug, PartialEq)]
pub enum Signal {
    /// The room's MCP server has listed its tools for the agent.
    ToolsListed,
    /// The agent accepted a prompt with this text, which may be the relay's or the human's.
    Prompt(String),
    /// The agent may have accepted the relay's prompt, and has no way to confirm that.
    Presumed(String),
    /// The relay's prompt certainly did not reach the agent.
    Refused,
    /// The agent called the tool with this name.
    Tool(String),
    /// The agent used these tokens, on top of those reported before.
    Used(Tokens),
    /// The conversation has cost this much so far, in US dollars.
    Cost(f64),
    /// A turn has ended.
    Ended(Outcome),
    /// The room should show these words after the agent's name.
    Notice(String),
}

/// How a turn ended.
#[derive(Clone, Debug, PartialEq)]
pub enum Outcome {
    /// The agent's final reply, which may be empty.
    Answer(String),
    /// The text that appeared on the screen. It is worth posting only if the agent posted nothing itself.
    Seen(String),
    /// The reason for the failure, and any detail that the agent gave.
    Failed(Reason, Option<String>),
}
