//! What a room needs done outside itself: starting headless relays, clearing up after them, and taking snapshots.

use std::{
    path::Path,
    process::Stdio,
    sync::{Arc, Weak},
    time::Duration,
};

use agent_room_protocol::text;
use agent_room_work::{Run, SnapshotRange};
use anyhow::Result;
use tokio::{process::Command, sync::mpsc::UnboundedReceiver, task::spawn_blocking};

use super::{OpenRoom, room::Effect};
use crate::{
    discovery::spawn,
    launch::jobs::{self, WorkerJob},
};

/// How long the processes of a run that has ended have to go by themselves.
const EXIT_TIMEOUT: Duration = Duration::from_secs(2);
/// The most of a diff that a brief holds.
const DIFF_BYTES: usize = 60 * 1024;
/// The most names of changed files that the log keeps for one run.
const MAX_FILES: usize = 1000;

/// `key` is the room's, in the registry.
pub async fn serve(room: Weak<OpenRoom>, key: String, mut effects: UnboundedReceiver<Effect>) {
    while let Some(effect) = effects.recv().await
        && let Some(room) = room.upgrade()
    {
        let key = key.clone();
        match effect {
            Effect::SpawnRelay(summons) => tokio::spawn(attend(room, WorkerJob { key, summons })),
            Effect::PrepareRun { run, changes_to_show } => spawn_blocking(move || begin(&room, &run, &changes_to_show)),
            Effect::FinishRun { run } => spawn_blocking(move || finish(&room, &key, &run)),
        };
    }
}

fn begin(room: &OpenRoom, run: &Run, changes_to_show: &[SnapshotRange]) {
    let folder = run.folder.as_deref().filter(|_| !run.read_only).map(Path::new);
    let before = folder.and_then(|folder| or_report(room, run, room.snapshots.before(folder))).flatten();
    let diff = match room.snapshots.diff(changes_to_show) {
        Ok(diff) if diff.len() <= DIFF_BYTES => diff,
        Ok(diff) => {
            let (start, size) = (text::head(&diff, DIFF_BYTES), text::size(diff.len() as u64));
            format!("{start}\n(That is the start of {size}. Read the rest in the files.)")
        }
        Err(error) => format!("(The changes cannot be shown, so read the files: {error:#})"),
    };
    let id = run.id;
    room.writer.tell(move |room| room.send_brief(id, before, &diff));
}

fn finish(room: &OpenRoom, key: &str, run: &Run) {
    if run.headless {
        agent_room_relay::wait_out(&jobs::mark(key, &run.agent, Some(run.id)), EXIT_TIMEOUT);
    }
    let capture = |(folder, before): (&String, &String)| {
        let (folder, snapshots) = (Path::new(folder), &room.snapshots);
        let after = snapshots.after(folder, before)?;
        let changes = snapshots.changes(folder, before, &after)?.into_iter().take(MAX_FILES);
        anyhow::Ok((after, changes.map(|change| change.path.to_string_lossy().into()).collect::<Vec<String>>()))
    };
    let captured = run.folder.as_ref().zip(run.before.as_ref()).and_then(|ends| or_report(room, run, capture(ends)));
    let (id, (after, files)) = (run.id, captured.unzip());
    room.writer.tell(move |room| room.finish_run(id, after, files.unwrap_or_default()));
}

/// A run goes on without its snapshot, and the room says so.
fn or_report<T>(room: &OpenRoom, run: &Run, taken: Result<T>) -> Option<T> {
    let id = run.id;
    taken.map_err(|error| room.writer.tell(move |room| room.report_failed_snapshot(id, &format!("{error:#}")))).ok()
}

async fn attend(room: Arc<OpenRoom>, job: WorkerJob) {
    let why = run(&job).await.unwrap_or_else(|error| format!("{error:#}"));
    let mark = job.mark();
    // A relay that was killed has left its agent behind. It goes before a successor can come.
    let has_successor = room.writer.change({
        let summons = job.summons.clone();
        move |room| room.has_successor(&summons)
    });
    if !has_successor.await.unwrap_or_default() {
        let _ = spawn_blocking(move || agent_room_relay::end_all(&mark, None)).await;
    }
    room.writer.tell(move |room| room.spawned_relay_exited(&job.summons.instance, &why));
}

/// Returns how it ended. It is in a group of its own, and outlives a server that is killed.
async fn run(job: &WorkerJob) -> Result<String> {
    let mut command = Command::new(spawn::exe()?);
    command.args(["worker", &serde_json::to_string(job)?]).process_group(0);
    let output = command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::piped()).spawn()?.wait_with_output();
    let output = output.await?;
    Ok(match text::last_lines(&String::from_utf8_lossy(&output.stderr)) {
        said if said.is_empty() => output.status.to_string(),
        said => said,
    })
}
