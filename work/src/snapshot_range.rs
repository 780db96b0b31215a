//! The snapshots that a diff or an undo works from. An undo stores these, so their names in JSON stay.

use agent_room_protocol::{RunId, Time};
use serde::{Deserialize, Serialize};

use crate::run::Run;

/// Where and when a run began, with the snapshot from then.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RunStart {
    pub run: RunId,
    pub folder: String,
    pub started_at: Time,
    pub before: String,
}

/// One run, from its first snapshot to its second.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SnapshotRange {
    pub start: RunStart,
    /// A run has none while it is going, or if that snapshot failed. The folder as it is now then stands in.
    pub after: Option<String>,
    /// Others may have changed the folder between the end of the run and `after`.
    pub is_late: bool,
    pub is_undone: bool,
}

impl RunStart {
    pub fn of(run: &Run) -> Option<Self> {
        Some(Self {
            run: run.id,
            folder: run.folder.clone()?,
            started_at: run.started_at?,
            before: run.snapshot_before.clone()?,
        })
    }
}

impl SnapshotRange {
    /// The ranges of those `runs` that have snapshots.
    pub fn of<'a>(runs: impl IntoIterator<Item = &'a Run>) -> Vec<Self> {
        runs.into_iter().filter_map(Self::of_one).collect()
    }

    fn of_one(run: &Run) -> Option<Self> {
        let after = run.snapshot_after.clone();
        let is_late = run.is_late || (after.is_none() && !run.is_live());
        Some(Self { start: RunStart::of(run)?, after, is_late, is_undone: run.is_undone })
    }
}
