//! Work that a room needs done outside itself. The server does it, and then calls the method that is named here.

use agent_room_protocol::{Handle, RelayId, RunId, changes::UnseenChange};
use agent_room_work::{Run, SnapshotRange};
use serde::{Deserialize, Serialize};

#[derive(Debug)]
pub enum Effect {
    /// Start a headless agent's relay. `Room::spawned_relay_exited` follows.
    SpawnRelay(SpawnRelay),
    /// Make the run's folder ready, take its first snapshot, and make the diff that its brief shows. `Room::send_brief` follows.
    PrepareRun { run: Box<Run>, changes_to_show: Vec<SnapshotRange>, changes_to_hand_over: Vec<SnapshotRange> },
    /// Wait until the run's processes have gone, and take its second snapshot. `Room::finish_run` follows.
    FinishRun { run: Box<Run> },
    /// Remove the saved environment of a task that has been closed.
    ForgetEnvironment { client_key: String },
}

/// What the second snapshot of a run has found. The default is that of a run with no snapshots.
#[derive(Default)]
pub struct Capture {
    pub after: Option<String>,
    pub files: Vec<String>,
    pub unseen: Vec<UnseenChange>,
}

/// Says which agent to start. Its program is in a file that only a launcher writes, so no route can name a program.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SpawnRelay {
    pub handle: Handle,
    pub instance: RelayId,
    /// The conversation to go on with.
    pub resume: Option<String>,
    pub run: Option<RunId>,
    /// The key of the request that opened the run's task. That task's environment is saved under it.
    #[serde(skip)]
    pub client_key: Option<String>,
}
