//! Carrying out a room's effects: starting headless relays, clearing up after them, and taking snapshots.

use std::{
    path::Path,
    process::Stdio,
    sync::{Arc, Weak},
    time::Duration,
};

use agent_room_protocol::text;
use agent_room_room::{Effect, SpawnRelay};
use agent_room_work::{Run, ShownDiff, SnapshotRange};
use anyhow::Result;
use tokio::{process::Command, sync::mpsc::UnboundedReceiver, task::spawn_blocking};
use tracing::{info, warn};

use super::open_room::OpenRoom;
use crate::{
    discovery::spawn,
    launch::jobs::{self, HeadlessJob},
};

/// How long the processes of a run that has ended have to exit by themselves.
const EXIT_TIMEOUT: Duration = Duration::from_secs(2);
/// The most names of changed files that the log keeps for one run.
const MAX_FILES: usize = 1000;

/// Runs for as long as the room exists. Effects run side by side.
pub async fn carry_out_all(room: Weak<OpenRoom>, mut effects: UnboundedReceiver<Effect>) {
    while let Some(effect) = effects.recv().await
        && let Some(room) = room.upgrade()
    {
        match effect {
            Effect::SpawnRelay(spawn) => tokio::spawn(supervise_relay(room, spawn)),
            Effect::PrepareRun { run, changes_to_show } => {
                spawn_blocking(move || prepare_run(&room, &run, &changes_to_show))
            }
            Effect::FinishRun { run } => spawn_blocking(move || finish_run(&room, &run)),
        };
    }
}

fn prepare_run(room: &OpenRoom, run: &Run, changes_to_show: &[SnapshotRange]) {
    let before = match &run.folder {
        Some(folder) if !run.read_only => report_if_failed(room, run, room.snapshots.before(Path::new(folder))),
        _ => None,
    };
    let diff = diff_for_brief(room, changes_to_show);
    let id = run.id;
    room.writer.tell(move |room| room.send_brief(id, before, diff));
}

fn diff_for_brief(room: &OpenRoom, changes: &[SnapshotRange]) -> ShownDiff {
    match room.snapshots.diff(changes) {
        Ok(patch) => ShownDiff::of(&patch),
        Err(error) => ShownDiff::failed(format!("{error:#}")),
    }
}

fn finish_run(room: &OpenRoom, run: &Run) {
    if run.headless {
        agent_room_relay::wait_for_agent_processes(
            &jobs::process_mark(&room.key, &run.agent, Some(run.id)),
            EXIT_TIMEOUT,
        );
    }
    let id = run.id;
    match report_if_failed(room, run, snapshot_after(room, run)) {
        Some((after, files)) => room.writer.tell(move |room| room.finish_run(id, Some(after), files)),
        None => room.writer.tell(move |room| room.finish_run(id, None, Vec::new())),
    }
}

/// The snapshot at the end of a run, and the files that the run has changed. There is none without a first snapshot.
fn snapshot_after(room: &OpenRoom, run: &Run) -> Result<Option<(String, Vec<String>)>> {
    let (Some(folder), Some(before)) = (&run.folder, &run.snapshot_before) else { return Ok(None) };
    let folder = Path::new(folder);
    let after = room.snapshots.after(folder, before)?;
    let changes = room.snapshots.changes(folder, before, &after)?;
    let files = changes.iter().take(MAX_FILES).map(|change| change.path.to_string_lossy().into_owned()).collect();
    Ok(Some((after, files)))
}

/// A run goes on without its snapshot, and the room says so.
fn report_if_failed<T>(room: &OpenRoom, run: &Run, snapshot: Result<Option<T>>) -> Option<T> {
    let id = run.id;
    snapshot.unwrap_or_else(|error| {
        warn!(task = %id.task, run = id.run, "cannot take a snapshot: {error:#}");
        room.writer.tell(move |room| room.report_failed_snapshot(id, &format!("{error:#}")));
        None
    })
}

/// Runs a headless agent's relay to its end, and clears up after it.
async fn supervise_relay(room: Arc<OpenRoom>, spawn: SpawnRelay) {
    let job = HeadlessJob { key: room.key.clone(), spawn: spawn.clone() };
    let how_it_ended = run_relay(&job).await.unwrap_or_else(|error| format!("{error:#}"));
    info!(agent = %spawn.handle, instance = %spawn.instance, "a headless relay ended: {how_it_ended}");
    // A relay that was killed has left its agent behind, which must go before the next relay comes. If one has come
    // already, the processes with this mark are its own.
    let relay_id = spawn.instance.clone();
    let has_successor = room.writer.run(move |room| room.has_successor(&spawn)).await.unwrap_or_default();
    if !has_successor {
        let _ = spawn_blocking(move || agent_room_relay::kill_agent_processes(&job.process_mark(), None)).await;
    }
    room.writer.tell(move |room| room.spawned_relay_exited(&relay_id, &how_it_ended));
}

/// Returns the relay's last words, or else its exit status.
async fn run_relay(job: &HeadlessJob) -> Result<String> {
    let relay = Command::new(spawn::exe()?)
        .args(["worker", &serde_json::to_string(job)?])
        // In a group of its own, the relay outlives a server that is killed.
        .process_group(0)
        .stdin(Stdio::null())
        .stdout(Stdio::null())
        .stderr(Stdio::piped())
        .spawn()?;
    let output = relay.wait_with_output().await?;
    let last_words = text::last_lines(&String::from_utf8_lossy(&output.stderr));
    Ok(if last_words.is_empty() { output.status.to_string() } else { last_words })
}
