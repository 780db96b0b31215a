//! The bodies of the HTTP routes.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::{
    Handle, Message, MessageId, Mode, Name, Participant, ParticipantId, Reason, Request, Role, RoomName, RunnerKind,
    Time, Tokens,
    activity::Step,
    ids,
    needs::Need,
    tasks::{TaskSummary, UsageLimit},
    team::{AgentSettings, RoomLimits},
    text,
};

pub const MAX_JSON_BYTES: usize = 64 * 1024;
pub const MAX_ATTACHMENT_BYTES: usize = 16 * 1024 * 1024;
pub const MAX_PAGE: usize = 100;

/// The body of every answer that is no success.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ErrorBody {
    pub error: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub code: Option<ErrorCode>,
}

/// Only an error that a caller can act on has a code.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ErrorCode {
    UntrustedTeamFile,
    UntrustedFlow,
    #[serde(other)]
    Unknown,
}

/// `GET /server`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ServerInfo {
    pub version: String,
    /// The room that the server was started for.
    pub room: RoomName,
    /// Internal: the version of the messages between the server and its relays.
    #[serde(default, rename = "linkVersion")]
    pub link_version: u32,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Registration {
    pub name: Name,
    pub id: Option<Name>,
    pub identifier: Option<Name>,
    #[serde(rename = "type")]
    pub role: Option<Role>,
    pub client: Option<Name>,
    pub mode: Option<Mode>,
    pub confirmed: Option<bool>,
    /// Internal.
    #[serde(default)]
    pub runner: RunnerKind,
    /// Internal: only a launcher gives this. Without it, the settings that the room knows stay.
    pub launch: Option<Launch>,
}

/// What a launcher has decided about the agent that it enrols.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Launch {
    pub settings: AgentSettings,
    pub conversation: ConversationChoice,
    /// What the room is to tell the human about the launch.
    pub warning: Option<String>,
}

/// What becomes of the conversation that an agent last had in the room.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum ConversationChoice {
    #[default]
    Fresh,
    Resume,
    /// This launch does not decide. The agent joins for tasks, whose runs have conversations of their own, or is
    /// launched on another machine.
    Unchanged,
}

impl Registration {
    pub fn new(name: Name, role: Role) -> Self {
        Self {
            name,
            id: None,
            identifier: None,
            role: Some(role),
            client: None,
            mode: None,
            confirmed: None,
            runner: RunnerKind::Unmanaged,
            launch: None,
        }
    }

    pub fn handle(&self) -> Handle {
        Handle::of(self.identifier.as_ref().unwrap_or(&self.name))
    }
}

/// All of a new message but its text. It stands beside `content` in JSON, or in the query of an attachment.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Envelope {
    pub sender_id: Name,
    pub sender_name: Option<Name>,
    pub sender_type: Option<Role>,
    pub reply_to: Option<Name>,
    /// The ids of uploaded files, with commas between them.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub files: Option<String>,
    pub client_key: Option<Name>,
    /// The byte of the text from which nothing counts as a mention.
    pub quoted_from: Option<usize>,
    /// The message is a correction for the running turn of the agents that it names first.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub steer: bool,
}

impl Envelope {
    /// An envelope with a key of its own, so that sending it again is safe.
    pub fn from_sender(room: &RoomName, sender: &Registration) -> Self {
        Self {
            sender_id: id_as_name(&ParticipantId::of(room, &sender.handle())),
            sender_name: Some(sender.name.clone()),
            sender_type: sender.role,
            reply_to: None,
            files: None,
            client_key: Some(id_as_name(&ids::random_hex(8))),
            quoted_from: None,
            steer: false,
        }
    }
}

fn id_as_name(id: &str) -> Name {
    id.parse().expect("ids are short and plain")
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct NewMessage {
    #[serde(flatten)]
    pub envelope: Envelope,
    pub content: String,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct Posted {
    #[serde(flatten)]
    pub message: Message,
    /// The `seq` of the message's event. Its receipts and replies come after it.
    #[serde(default)]
    pub seq: u64,
    /// What the sender should know: a secret was redacted, or a name matched nobody.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<String>,
}

/// What has come of steering a task.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct SteeredTask {
    #[serde(flatten)]
    pub task: TaskSummary,
    /// The message for the task's running agents. With none running, the words have only become a note.
    pub correction: Option<Posted>,
}

/// The query of `GET /rooms/R/messages`.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Page {
    pub limit: Option<usize>,
    /// A message id: only older messages are given.
    pub before: Option<MessageId>,
}

/// The query of `GET /rooms/R/search`, beside that of a `Page`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SearchQuery {
    pub query: String,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Match {
    #[serde(flatten)]
    pub message: Message,
    /// The byte of the whole text at which the first match starts.
    pub match_offset: u64,
}

/// A stretch of one message's whole text. Offsets are in bytes.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct Part {
    pub message: Message,
    /// The `seq` of the message's event.
    pub seq: u64,
    pub text: String,
    pub offset: u64,
    /// Where the next part starts, if there is one.
    pub next: Option<u64>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct RoomStatus {
    pub room: RoomName,
    /// The newest event that this status takes in.
    pub seq: u64,
    pub participants: Vec<Member>,
    pub rules: RoomLimits,
    /// The open requests. An agent with several runs can have several.
    pub requests: Vec<Request>,
    /// The tasks that have not reached a final state.
    pub tasks: Vec<TaskSummary>,
    /// All that waits for the human.
    #[serde(default)]
    pub needs: Vec<Need>,
    /// What the human should know, such as what was wrong with the transcript when the room was opened.
    pub warnings: Vec<String>,
    /// What keeps the room from working, such as a full disk.
    #[serde(default)]
    pub problems: Vec<String>,
}

impl RoomStatus {
    /// The status as an agent gets it. One agent's steps are never part of another's context.
    pub fn without_steps(mut self) -> Self {
        for member in &mut self.participants {
            member.step = None;
        }
        for task in &mut self.tasks {
            task.step = None;
        }
        self
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct Member {
    #[serde(flatten)]
    pub participant: Participant,
    /// Internal: the participant's runner, in one field, for the web UI.
    #[serde(default)]
    pub runner: RunnerKind,
    /// Present while a relay runs this agent, or would as soon as it was mentioned.
    pub agent: Option<AgentStatus>,
    /// The latest step of the agent's turn, while it is in one.
    #[serde(default)]
    pub step: Option<Step>,
    /// How many mentions have not been delivered yet.
    pub waiting: usize,
    /// Why the oldest of those is held.
    pub held: Option<Reason>,
    /// The limit for which its runs wait.
    #[serde(default, rename = "usageLimit")]
    pub usage_limit: Option<UsageLimit>,
    pub request: Option<Request>,
    /// Internal: the conversation that the agent would resume.
    pub conversation: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct AgentStatus {
    pub state: AgentState,
    pub since: Time,
    /// The tool in use, what the agent needs, or why it failed or exited.
    pub detail: Option<String>,
    pub tokens: Option<Tokens>,
    /// What the conversation has cost in US dollars, where the CLI says.
    pub cost: Option<f64>,
    /// How prompts reach the agent.
    pub via: String,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(rename_all = "snake_case")]
pub enum AgentState {
    #[default]
    Starting,
    Idle,
    Working,
    NeedsYou,
    Failed,
    Exited,
}

impl AgentStatus {
    pub fn is_in_turn(&self) -> bool {
        matches!(self.state, AgentState::Working | AgentState::NeedsYou)
    }

    /// `working 12s (Bash) · 2 waiting · 1.2k tokens`.
    pub fn status_line(&self, waiting: usize, now: Time) -> String {
        let mut line = match self.state {
            AgentState::Starting => "starting".into(),
            AgentState::Idle => "idle".into(),
            AgentState::Working => format!("working {}", text::duration(now.since(self.since))),
            AgentState::NeedsYou => "needs you".into(),
            AgentState::Failed => "failed".into(),
            AgentState::Exited => "exited".into(),
        };
        if let Some(detail) = &self.detail {
            line += &format!(" ({})", text::one_line(detail, 60));
        }
        if waiting > 0 {
            line += &format!(" · {waiting} waiting");
        }
        line.extend(self.tokens.map(|tokens| format!(" · {tokens}")));
        line.extend(self.cost.map(|cost| format!(" · {}", text::dollars(cost))));
        line
    }
}

/// What the human can do to an agent. Each action has a route of the same name.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ControlAction {
    Interrupt,
    /// Like `Interrupt`, but the messages that wait are kept.
    EndTurn,
    /// Makes corrections of the human's messages that wait.
    Steer,
    Restart,
    Continue,
    Force,
    Remove,
}

impl ControlAction {
    pub fn route(self) -> &'static str {
        match self {
            Self::Interrupt => "interrupt",
            Self::EndTurn => "end-turn",
            Self::Steer => "steer",
            Self::Restart => "restart",
            Self::Continue => "continue",
            Self::Force => "force",
            Self::Remove => "remove",
        }
    }
}

/// The body of the routes that control agents. With no `agent`, those that allow it apply to all.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct AgentTarget {
    pub agent: Option<String>,
}

/// What a control route did, in words for a person.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct ActionSummary {
    pub summary: String,
}

/// The human's answer to a permission request.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct PermissionAnswer {
    pub allow: bool,
    /// With `allow`, this makes a rule that allows the same again.
    #[serde(default)]
    pub always: bool,
    /// Goes to the agent as a message from `name`.
    pub reason: Option<String>,
    pub name: Option<Name>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Archived {
    /// None for a room with no messages.
    pub archive: Option<PathBuf>,
}

/// Internal: asks for the project's agents that a message with these words would prompt.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct AgentsWanted {
    pub words: String,
}

/// Internal: whom a link to the page is for.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Invitation {
    pub name: Name,
    /// The origin of the user's own tunnel, such as `https://box.example.net`.
    pub public: Option<String>,
}
