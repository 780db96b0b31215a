//! The people and agents in a room.

use std::{ops::Not, str::FromStr};

use serde::{Deserialize, Serialize};

use crate::{
    Handle, ParticipantId, Time,
    team::{self, AgentSettings},
    text,
};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(from = "StoredParticipant", into = "StoredParticipant")]
pub struct Participant {
    pub id: ParticipantId,
    pub room: String,
    pub name: String,
    pub identifier: Handle,
    pub role: Role,
    pub client: String,
    pub mode: Mode,
    pub joined_at: Time,
    pub last_seen_at: Time,
    pub status: Presence,
    /// Whether an agent's MCP server has attached.
    pub confirmed: Option<bool>,
    pub runner: RunnerKind,
    /// The agent was taken out of the team, so its name does not count as a mention.
    pub removed: bool,
    pub settings: AgentSettings,
}

impl Participant {
    /// Whether the room can start the agent with no terminal, for one run.
    pub fn can_run_headless(&self) -> bool {
        self.runner == RunnerKind::Headless || (self.runner == RunnerKind::Pane && self.settings.can_run_headless)
    }

    /// Whether the agent can get a task, or a role in a flow, without being named for it.
    pub fn takes_unnamed_work(&self) -> bool {
        self.is_online() && self.mode != Mode::Silent && matches!(self.runner, RunnerKind::Pane | RunnerKind::Headless)
    }

    pub fn is_shell(&self) -> bool {
        self.runner == RunnerKind::Shell
    }

    pub fn is_online(&self) -> bool {
        self.status == Presence::Online
    }
}

/// How a participant runs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(rename_all = "lowercase")]
pub enum RunnerKind {
    /// The room does not run it and cannot prompt it: a person, a script, or an MCP client that reads by itself.
    #[default]
    Unmanaged,
    /// A relay runs its CLI in a terminal.
    Pane,
    /// A relay runs the human's commands in a shell.
    Shell,
    /// It has no process until it has a message. Then the server starts a relay for it.
    Headless,
    /// It is expected to join from another machine, and has not yet.
    Remote,
}

impl RunnerKind {
    /// Whether a relay passes it its messages.
    pub fn has_relay(self) -> bool {
        matches!(self, Self::Pane | Self::Shell | Self::Headless)
    }

    pub fn has_terminal(self) -> bool {
        matches!(self, Self::Pane | Self::Shell)
    }
}

/// A participant as the log and the routes have it. There, the runner is spread over several fields.
#[derive(Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
struct StoredParticipant {
    id: ParticipantId,
    room: String,
    name: String,
    identifier: Handle,
    #[serde(rename = "type")]
    role: Role,
    client: String,
    mode: Mode,
    joined_at: Time,
    last_seen_at: Time,
    status: Presence,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    confirmed: Option<bool>,
    #[serde(default, skip_serializing_if = "Not::not")]
    relayed: bool,
    #[serde(default, skip_serializing_if = "Not::not")]
    headless: bool,
    #[serde(default, skip_serializing_if = "Not::not")]
    remote: bool,
    #[serde(default, skip_serializing_if = "Not::not")]
    removed: bool,
    #[serde(flatten)]
    settings: AgentSettings,
}

impl StoredParticipant {
    fn runner(&self) -> RunnerKind {
        if self.headless {
            RunnerKind::Headless
        } else if self.relayed && self.client == team::SHELL {
            RunnerKind::Shell
        } else if self.relayed {
            RunnerKind::Pane
        } else if self.remote {
            RunnerKind::Remote
        } else {
            RunnerKind::Unmanaged
        }
    }
}

/// In JSON a participant has the stored shape. `#[ts(as)]` would say the same, but ts-rs 12 cannot flatten such a type.
#[cfg(feature = "typescript")]
impl ts_rs::TS for Participant {
    type WithoutGenerics = Self;
    type OptionInnerType = Self;

    fn name(config: &ts_rs::Config) -> String {
        StoredParticipant::inline(config)
    }

    fn inline(config: &ts_rs::Config) -> String {
        StoredParticipant::inline(config)
    }

    fn inline_flattened(config: &ts_rs::Config) -> String {
        StoredParticipant::inline_flattened(config)
    }

    fn visit_dependencies(visitor: &mut impl ts_rs::TypeVisitor) {
        StoredParticipant::visit_dependencies(visitor);
    }
}

impl From<StoredParticipant> for Participant {
    fn from(stored: StoredParticipant) -> Self {
        Self {
            runner: stored.runner(),
            id: stored.id,
            room: stored.room,
            name: stored.name,
            identifier: stored.identifier,
            role: stored.role,
            client: stored.client,
            mode: stored.mode,
            joined_at: stored.joined_at,
            last_seen_at: stored.last_seen_at,
            status: stored.status,
            confirmed: stored.confirmed,
            removed: stored.removed,
            settings: stored.settings,
        }
    }
}

impl From<Participant> for StoredParticipant {
    fn from(participant: Participant) -> Self {
        Self {
            relayed: participant.runner.has_relay(),
            headless: participant.runner == RunnerKind::Headless,
            remote: participant.runner == RunnerKind::Remote,
            id: participant.id,
            room: participant.room,
            name: participant.name,
            identifier: participant.identifier,
            role: participant.role,
            client: participant.client,
            mode: participant.mode,
            joined_at: participant.joined_at,
            last_seen_at: participant.last_seen_at,
            status: participant.status,
            confirmed: participant.confirmed,
            removed: participant.removed,
            settings: participant.settings,
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(rename_all = "lowercase")]
pub enum Role {
    #[default]
    Human,
    Agent,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(rename_all = "lowercase")]
pub enum Presence {
    Online,
    Offline,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(rename_all = "lowercase")]
pub enum Mode {
    #[default]
    Mentioned,
    People,
    Agents,
    Everyone,
    Silent,
}

impl Mode {
    pub const ALL: [Self; 5] = [Self::Mentioned, Self::People, Self::Agents, Self::Everyone, Self::Silent];
}

impl FromStr for Mode {
    type Err = String;

    fn from_str(word: &str) -> Result<Self, String> {
        let known = Self::ALL.into_iter().find(|mode| mode.to_string().eq_ignore_ascii_case(word));
        known.ok_or_else(|| format!("{word:?} is no mode: use mentioned, people, agents, everyone or silent"))
    }
}

/// The error for a handle that none of `known` has, with a suggestion. The sentence starts with `subject`, which is
/// `nobody` or `no agent`.
pub fn unknown_handle<'a>(subject: &str, handle: &str, known: impl Iterator<Item = &'a Participant> + Clone) -> String {
    // Whoever types `@claude` most likely means the agent that runs that CLI.
    let suggestion = match known.clone().find(|participant| participant.client == handle) {
        Some(participant) => Some(&*participant.identifier),
        None => text::nearest(handle, known.map(|participant| &*participant.identifier)),
    };
    let hint = suggestion.map(|suggestion| format!("; the nearest is @{suggestion}")).unwrap_or_default();
    format!("{subject} here is called @{}{hint}", text::one_line(handle, 100))
}

#[cfg(test)]
mod tests {
    use serde_json::{from_value, json};

    use super::*;

    #[test]
    fn the_stored_flags_give_the_runner_and_are_written_back_unchanged() {
        let time = "2026-01-01T00:00:00.000Z";
        for (flags, runner) in [
            (json!({"client": "shell"}), RunnerKind::Unmanaged),
            (json!({"client": "claude", "relayed": true}), RunnerKind::Pane),
            (json!({"client": "shell", "relayed": true}), RunnerKind::Shell),
            (json!({"client": "codex", "relayed": true, "headless": true}), RunnerKind::Headless),
            (json!({"client": "unknown", "remote": true}), RunnerKind::Remote),
        ] {
            let mut stored = json!({"id": "p", "room": "r", "name": "a", "identifier": "a", "type": "agent",
                "mode": "mentioned", "joinedAt": time, "lastSeenAt": time, "status": "online"});
            stored.as_object_mut().unwrap().extend(flags.as_object().unwrap().clone());
            let participant: Participant = from_value(stored.clone()).unwrap();
            assert_eq!(participant.runner, runner);
            assert_eq!(json!(participant), stored);
        }
    }
}
