//! What the human has decided about a room and its agents. The launcher reads it from the team file, and the log keeps it.

use std::{fmt, ops::Not, time::Duration};

use serde::{Deserialize, Serialize};

use crate::{Handle, ParticipantId, PermissionLevel, Redacted};

/// The `client` of a member that runs the human's commands.
pub const SHELL: &str = "shell";
/// In `may_call`, it stands for every agent.
pub const EVERYONE: &str = "all";

/// An agent with one of these handles could be taken for everyone, for the human or for the room.
pub const RESERVED_HANDLES: [&str; 4] = [EVERYONE, "you", "room", "system"];

pub const MAX_ROLE_BYTES: usize = 8 * 1024;
pub const DEFAULT_CONTEXT: usize = 30;
pub const MAX_CONTEXT: usize = 1000;

/// One agent's place in the team. These fields stand among its participant's.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(default, rename_all = "camelCase")]
pub struct AgentSettings {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub role: Option<Redacted>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub may_call: Vec<Handle>,
    /// The most context messages in one prompt.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub context: Option<usize>,
    /// Where the agent works, if that is on the server's machine.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub folder: Option<String>,
    /// The agent remembers nothing from before the event with this `seq`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub since: Option<u64>,
    /// The agent that does its runs while it is at a usage limit.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub fallback: Option<Handle>,
    /// Whether the agent runs in a sandbox.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub sandbox: bool,
    /// Without a level, the CLI's own settings decide.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub permissions: Option<PermissionLevel>,
    /// Internal: its kind can be given a permission level.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub has_levels: bool,
    /// Internal: its kind has no way to change a file, at any level.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub cannot_write: bool,
    /// Internal: its arguments choose its CLI's permissions.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub has_permission_args: bool,
    /// Internal: the agent has a pane, and its CLI can also do a run with none.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub can_run_headless: bool,
    /// The commands that it may run in its own folder without asking.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub allow: Vec<Redacted>,
}

impl AgentSettings {
    pub fn allows(&self, callee: &Handle) -> bool {
        self.may_call.iter().any(|allowed| allowed == callee || **allowed == *EVERYONE)
    }
}

/// The limits of a whole room.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(default, rename_all = "camelCase")]
pub struct RoomLimits {
    /// How many turns agents can cause before a human next speaks.
    pub max_handoffs: usize,
    /// How long a hand-off may wait for its agent.
    pub handoff_minutes: Minutes,
    /// These three are for one request: a task, with all that it delegates.
    pub max_runs: usize,
    pub max_minutes: Minutes,
    pub max_output_tokens: Option<u64>,
    pub max_delegation_depth: usize,
    pub max_parallel_runs: usize,
    /// How long a headless run may print nothing.
    pub silence_minutes: Minutes,
    /// How often in a row a failed check goes back to its agent, and how often a landing does.
    pub max_fixes: usize,
    /// How long a check, a set-up command or a git hook may take.
    pub check_minutes: Minutes,
}

impl Default for RoomLimits {
    fn default() -> Self {
        Self {
            max_handoffs: 6,
            handoff_minutes: Minutes(30.0),
            max_runs: 20,
            max_minutes: Minutes(120.0),
            max_output_tokens: None,
            max_delegation_depth: 2,
            max_parallel_runs: 4,
            silence_minutes: Minutes(15.0),
            max_fixes: 3,
            check_minutes: Minutes(30.0),
        }
    }
}

/// The limits as a team file names them. Trust is a digest of this text, so it cannot change for a file that has not.
impl fmt::Display for RoomLimits {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { max_handoffs, max_runs, max_delegation_depth, max_parallel_runs, .. } = self;
        write!(f, "max_handoffs {max_handoffs}, handoff_minutes {}, ", self.handoff_minutes.0)?;
        write!(f, "max_runs {max_runs}, max_minutes {}, ", self.max_minutes.0)?;
        if let Some(tokens) = self.max_output_tokens {
            write!(f, "max_output_tokens {tokens}, ")?;
        }
        write!(f, "max_delegation_depth {max_delegation_depth}, max_parallel_runs {max_parallel_runs}, ")?;
        write!(f, "silence_minutes {}", self.silence_minutes.0)?;
        if self.max_fixes != Self::default().max_fixes {
            write!(f, ", max_fixes {}", self.max_fixes)?;
        }
        if self.check_minutes != Self::default().check_minutes {
            write!(f, ", check_minutes {}", self.check_minutes.0)?;
        }
        Ok(())
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct Minutes(pub f64);

impl Minutes {
    pub fn span(self) -> Duration {
        Duration::try_from_secs_f64(self.0 * 60.0).unwrap_or(Duration::MAX)
    }
}

/// The CLI's own id for the conversation in which an agent last had a turn.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Conversation {
    pub participant_id: ParticipantId,
    pub id: String,
    /// The id means nothing to another CLI, or in another folder.
    pub client: String,
    pub folder: Option<String>,
}
