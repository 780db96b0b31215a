//! Showing and undoing what a task has changed.

use std::{path::Path, sync::Arc};

use agent_room_protocol::{
    TaskNumber,
    tasks::{Diff, Undo, UndoAction, UndoRequest},
};
use agent_room_work::{Run, SnapshotRange};

use crate::{
    git::snapshots::Snapshots,
    server::{blocking::blocking, error::ApiError, open_room::OpenRoom},
};

impl OpenRoom {
    pub async fn diff(self: &Arc<Self>, number: TaskNumber, only_run: Option<usize>) -> Result<Diff, ApiError> {
        let runs = self.writer.act(move |room| room.runs_to_diff(number, only_run)).await?;
        let room = Arc::clone(self);
        blocking(move || diff_of(&room.snapshots, runs).map_err(ApiError::disk)).await
    }

    pub async fn undo(self: &Arc<Self>, number: TaskNumber, request: UndoRequest) -> Result<Undo, ApiError> {
        let runs = self.writer.act(move |room| room.runs_to_undo(number, request.run)).await?;
        let ranges = SnapshotRange::of(&runs);
        let room = Arc::clone(self);
        let files = blocking(move || room.snapshots.undo(&ranges, request.apply).map_err(ApiError::disk)).await?;

        let undone_count = files.iter().filter(|file| file.action != UndoAction::Refuse).count();
        if request.apply && undone_count > 0 {
            let wholly_undone = if undone_count == files.len() {
                runs.iter().filter(|run| !run.files.is_empty()).map(|run| run.id).collect()
            } else {
                Vec::new()
            };
            self.writer.run(move |room| room.record_undo(number, wholly_undone, undone_count)).await?;
        }
        Ok(Undo { applied: request.apply, files })
    }
}

fn diff_of(snapshots: &Snapshots, mut runs: Vec<Run>) -> anyhow::Result<Diff> {
    let mut warnings = Vec::new();
    for run in &mut runs {
        let name = format!("task {}'s run {}", run.id.task, run.id.run);
        if run.is_live()
            && let Some(folder) = &run.folder
            && let Some(before) = &run.snapshot_before
        {
            run.snapshot_after = Some(snapshots.after(Path::new(folder), before)?);
            warnings.push(format!("{name} is still going, and these are its changes so far"));
        } else if run.is_late && run.snapshot_after.is_some() {
            warnings.push(format!("{name} ended while no server watched, so later changes may be among its own"));
        }
    }
    let diff = snapshots.diff(&SnapshotRange::of(&runs))?;
    if diff.lines().any(|line| line.starts_with("Binary files ")) {
        warnings.push("binary files are only named, so `git apply` needs --exclude for them".into());
    }
    Ok(Diff { diff, warnings })
}
