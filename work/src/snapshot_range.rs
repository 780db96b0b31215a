//! The pairs of snapshots that a diff or an undo works from.

use crate::run::Run;

/// The snapshots of one folder from before and after a series of runs. Nobody else changed it between those runs.
#[derive(Clone, Debug, PartialEq)]
pub struct SnapshotRange {
    pub folder: String,
    pub before: String,
    pub after: String,
    /// See [`Run::is_late`].
    pub is_late: bool,
}

impl SnapshotRange {
    /// The ranges that cover `runs`, which must be in the order in which they started.
    pub fn of<'a>(runs: impl IntoIterator<Item = &'a Run>) -> Vec<Self> {
        let mut ranges: Vec<Self> = Vec::new();
        for range in runs.into_iter().filter_map(Self::of_one) {
            match ranges.iter_mut().rfind(|earlier| earlier.folder == range.folder) {
                Some(last) if last.after == range.before && last.is_late == range.is_late => last.after = range.after,
                _ => ranges.push(range),
            }
        }
        ranges
    }

    fn of_one(run: &Run) -> Option<Self> {
        Some(Self {
            folder: run.folder.clone()?,
            before: run.snapshot_before.clone()?,
            after: run.snapshot_after.clone()?,
            is_late: run.is_late,
        })
    }
}
