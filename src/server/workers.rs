//! Starting the relays of headless members, and clearing up after them.

use std::{
    process::Stdio,
    sync::{Arc, Weak},
};

use agent_room_protocol::text;
use anyhow::Result;
use tokio::{process::Command, sync::mpsc::UnboundedReceiver, task::spawn_blocking};

use super::{OpenRoom, room::Summons};
use crate::{jobs::WorkerJob, spawn};

/// `key` is the room's, in the registry.
pub async fn serve(room: Weak<OpenRoom>, key: String, mut summonses: UnboundedReceiver<Summons>) {
    while let Some(summons) = summonses.recv().await
        && let Some(room) = room.upgrade()
    {
        tokio::spawn(attend(room, WorkerJob { key: key.clone(), summons }));
    }
}

async fn attend(room: Arc<OpenRoom>, job: WorkerJob) {
    let why = run(&job).await.unwrap_or_else(|error| format!("{error:#}"));
    let mark = job.mark();
    // A relay that was killed has left its agent behind. It goes before a successor can come.
    let is_replaced = room.writer.act({
        let summons = job.summons.clone();
        move |room| Ok(room.is_replaced(&summons))
    });
    if !is_replaced.await.unwrap_or_default() {
        let _ = spawn_blocking(move || agent_room_relay::end_all(&mark, None)).await;
    }
    room.writer.tell(move |room| room.worker_ended(&job.summons.instance, &why));
}

/// Returns how it ended. It is in a group of its own, and outlives a server that is killed.
async fn run(job: &WorkerJob) -> Result<String> {
    let mut command = Command::new(spawn::exe()?);
    command.args(["worker", &serde_json::to_string(job)?]).process_group(0);
    let output = command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::piped()).spawn()?.wait_with_output();
    let output = output.await?;
    Ok(match text::last_words(&String::from_utf8_lossy(&output.stderr)) {
        said if said.is_empty() => output.status.to_string(),
        said => said,
    })
}
