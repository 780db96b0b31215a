//! The few words in which every driver describes its agent.

use agent_room_protocol::{Reason, api::Tokens, link::ExitCause};

/// How things stand at one look.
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

#[derive(Clone, Debug, PartialEq)]
pub struct Dialog {
    /// Set for a permission that the room can answer. No two permissions share a number.
    pub permission: Option<u64>,
    pub summary: String,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub enum InputBox {
    Empty,
    /// What is visible of it.
    Draft(String),
    #[default]
    Unknown,
}

/// How a prompt can go in.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum InputMethod {
    /// With no keys, so that a draft does not matter.
    Direct,
    #[default]
    Paste,
    /// The human has stopped the agent, and only a human's message may start it again.
    PasteForHumans,
    /// To a process that serves only the room, so that whatever it does next is this prompt's doing.
    Pipe,
}

/// The human's keys in the agent's pane.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Keys {
    /// How many reads have held keys other than Esc.
    pub typed: u64,
    /// Whether any key is so recent that the screen may not show it yet.
    pub recent: bool,
}

/// Something that has happened.
#[derive(Clone, Debug, PartialEq)]
pub enum Signal {
    /// The agent's MCP server has listed its tools.
    Attached,
    /// The agent took in a prompt, ours or the human's.
    Prompt(String),
    /// The agent may have taken in our prompt, and has no way to say.
    Presumed(String),
    /// Our prompt certainly did not go in.
    Refused,
    Tool(String),
    Used(Tokens),
    /// What the conversation has cost so far, in US dollars.
    Cost(f64),
    Ended(Outcome),
    Notice(String),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Outcome {
    /// The turn's last words, which may be none.
    Answer(String),
    /// What the screen showed, which is worth posting only if the agent posted nothing.
    Seen(String),
    Failed(Reason, Option<String>),
}
