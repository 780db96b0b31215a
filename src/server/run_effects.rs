//! What a run needs done in its folder, before it is prompted and after it has ended. All of this blocks.

use std::time::Duration;

use agent_room_protocol::{changes::DiffFormat, tasks::RunId};
use agent_room_room::Capture;
use agent_room_work::{Run, RunStart, ShownDiff, SnapshotRange};
use anyhow::Result;
use tracing::warn;

use super::open_room::OpenRoom;
use crate::launch::jobs;

/// How long the processes of a run that has ended have to exit by themselves.
const EXIT_TIMEOUT: Duration = Duration::from_secs(2);
/// The most names of changed files that the log keeps for one run.
const MAX_FILES: usize = 1000;

pub fn prepare_run(room: &OpenRoom, run: &Run, changes_to_show: &[SnapshotRange]) {
    let id = run.id;
    let before = match &run.folder {
        Some(folder) if !run.read_only => report_if_failed(room, id, room.snapshots.before(id, folder)),
        _ => None,
    };
    let diff = match room.snapshots.diff(changes_to_show, DiffFormat::Readable, ShownDiff::MAX_BYTES) {
        Ok(diff) => ShownDiff::with_warnings(diff),
        Err(error) => ShownDiff::failed(format!("{error:#}")),
    };
    room.writer.tell(move |room| room.send_brief(id, before, diff));
}

pub fn finish_run(room: &OpenRoom, run: &Run) {
    let id = run.id;
    if run.headless {
        agent_room_relay::wait_for_agent_processes(&jobs::process_mark(&room.key, &run.agent, Some(id)), EXIT_TIMEOUT);
    }
    let capture = RunStart::of(run).and_then(|start| report_if_failed(room, id, capture(room, &start).map(Some)));
    let logged = room.writer.run(move |room| room.finish_run(id, capture.unwrap_or_default()));
    if tokio::runtime::Handle::current().block_on(logged).is_ok() {
        room.snapshots.forget_survey(id);
    }
}

fn capture(room: &OpenRoom, start: &RunStart) -> Result<Capture> {
    let changes = room.snapshots.after(start)?;
    let files = changes.files.iter().take(MAX_FILES).map(|change| change.path.to_string_lossy().into_owned()).collect();
    let mut unseen = changes.unseen;
    unseen.sort();
    unseen.truncate(MAX_FILES);
    Ok(Capture { after: Some(changes.after), files, unseen })
}

/// A run goes on without its snapshot, and the room says so.
fn report_if_failed<T>(room: &OpenRoom, id: RunId, snapshot: Result<Option<T>>) -> Option<T> {
    snapshot.unwrap_or_else(|error| {
        warn!(task = %id.task, run = id.run, "cannot take a snapshot: {error:#}");
        room.writer.tell(move |room| room.report_failed_snapshot(id, &format!("{error:#}")));
        None
    })
}
