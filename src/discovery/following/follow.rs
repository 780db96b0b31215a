//! Following one room: by its server while it has one, and else by its log.

use std::{
    collections::BTreeMap,
    time::{Duration, Instant},
};

use agent_room_protocol::{
    Role, TaskNumber,
    api::RoomStatus,
    client::{Error, Frames},
    tasks::{TaskState, TaskSummary},
};
use agent_room_work::Task;
use anyhow::{Context, Result};
use tokio::{
    sync::watch,
    task::spawn_blocking,
    time::{sleep, timeout},
};

use super::source::Source;
use crate::{
    config::environment,
    discovery::{registry, stored_room::StoredRoom},
    room_snapshot::{RoomSnapshot, ServerState},
};

/// A busy room is asked again only after this many times as long as its last answer took, within these limits.
const PAUSE_FACTOR: u32 = 4;
const SHORTEST_PAUSE: Duration = Duration::from_millis(30);
const LONGEST_PAUSE: Duration = Duration::from_secs(1);
/// A server that has been killed drops its connections a moment before its lock.
const DYING_TIME: Duration = Duration::from_millis(100);
/// How often a server that runs and does not answer is tried again.
const RETRY_INTERVAL: Duration = Duration::from_secs(3);

/// The tasks that are not closed, of a room that has no server to ask for them.
pub type StoredTasks = BTreeMap<TaskNumber, Task>;

pub struct Reading {
    pub snapshot: RoomSnapshot,
    pub stored_tasks: StoredTasks,
}

/// Runs until it is cancelled. It starts no server, and keeps none running.
pub async fn follow(source: Source, mut registry_changes: watch::Receiver<()>, report: impl Fn(Reading)) {
    let mut last_read = None;
    loop {
        registry_changes.mark_unchanged();
        let mut failure = None;
        if server_state(&source) == ServerState::Open {
            let report_live = |snapshot| {
                last_read = None;
                report(Reading { snapshot, stored_tasks: StoredTasks::new() });
            };
            failure = follow_server(&source, report_live).await.err();
            sleep(DYING_TIME).await;
        }
        let server = match (server_state(&source), &failure) {
            (ServerState::Open, None) => continue,
            (ServerState::Open, Some(error)) if is_closing(error) => continue,
            (ServerState::Open, Some(_)) => ServerState::Silent,
            (state, _) => state,
        };
        let version = Some((server, source.files.transcript().metadata().map(|file| file.len()).ok()));
        if last_read != version {
            last_read = version;
            let mut reading = read_log(source.clone()).await;
            reading.snapshot.server = server;
            reading.snapshot.problems.extend(failure.filter(|_| server == ServerState::Silent).map(explain_silence));
            report(reading);
        }
        let wait = if server == ServerState::Silent { RETRY_INTERVAL } else { Duration::MAX };
        if let Ok(Err(_)) = timeout(wait, registry_changes.changed()).await {
            return;
        }
    }
}

fn server_state(source: &Source) -> ServerState {
    match registry::get(&source.key) {
        Some(found) if found.is_alive => ServerState::Open,
        Some(_) => ServerState::Died,
        None => ServerState::Closed,
    }
}

fn is_closing(error: &anyhow::Error) -> bool {
    matches!(error.downcast_ref(), Some(Error::Closed(_)))
}

fn explain_silence(error: anyhow::Error) -> String {
    match error.downcast_ref() {
        Some(Error::Refused { status: 404, .. }) => {
            "its server is of an older release; close the room, and open it again".into()
        }
        _ => format!("{error:#}"),
    }
}

/// Returns when the server's stream has ended.
async fn follow_server(source: &Source, mut report: impl FnMut(RoomSnapshot)) -> Result<()> {
    let client = source.client()?;
    let opening = timeout(environment::request_timeout()?, client.changes());
    let mut changes = opening.await.context("the room's server does not answer")??;
    let mut tasks = Vec::new();
    let mut tasks_seq = None;
    let mut pause = Duration::ZERO;
    let mut count = 0;
    while next_change(&mut changes, pause).await {
        let start = Instant::now();
        let status = client.status().await?;
        if tasks_seq != Some(status.seq) {
            tasks_seq = Some(status.seq);
            tasks = client.tasks().await?;
        }
        count += 1;
        report(RoomSnapshot { server: ServerState::Open, changes: count, ..snapshot(source, status, &tasks) });
        pause = (start.elapsed() * PAUSE_FACTOR).clamp(SHORTEST_PAUSE, LONGEST_PAUSE);
    }
    Ok(())
}

/// Waits for `pause` and for a change, and returns false once the stream has ended. All changes until then count as one.
async fn next_change(changes: &mut Frames, pause: Duration) -> bool {
    let mut has_changed = false;
    let until_the_end = async {
        while changes.next().await.is_some() {
            has_changed = true;
        }
    };
    let has_ended = timeout(pause, until_the_end).await.is_ok();
    !has_ended && (has_changed || changes.next().await.is_some())
}

/// `all_tasks` may be newer than `status`. The status wins, so that its needs and their tasks agree.
fn snapshot(source: &Source, status: RoomStatus, all_tasks: &[TaskSummary]) -> RoomSnapshot {
    let tasks: BTreeMap<TaskNumber, &TaskSummary> =
        all_tasks.iter().chain(&status.tasks).map(|task| (task.number, task)).collect();
    let mut agents = status.participants;
    agents.retain(|member| member.participant.role == Role::Agent && !member.participant.removed);
    agents.retain(|member| member.participant.is_online() || member.agent.is_some() || member.waiting > 0);
    RoomSnapshot {
        seq: status.seq,
        agents,
        tasks: tasks.into_values().cloned().collect(),
        needs: status.needs,
        requests: status.requests,
        problems: status.problems,
        warnings: status.warnings,
        ..source.blank_snapshot()
    }
}

async fn read_log(source: Source) -> Reading {
    let mut blank = Reading { snapshot: source.blank_snapshot(), stored_tasks: StoredTasks::new() };
    if !source.files.transcript().exists() {
        return blank;
    }
    let reading = async { spawn_blocking(move || try_read_log(&source)).await? };
    reading.await.unwrap_or_else(|error| {
        blank.snapshot.problems.push(format!("its log cannot be read: {error:#}"));
        blank
    })
}

fn try_read_log(source: &Source) -> Result<Reading> {
    let StoredRoom { room, warnings, .. } = StoredRoom::read(&source.files, |_| {})?;
    // Only a server knows what an agent is doing.
    let status = RoomStatus { warnings, participants: Vec::new(), ..room.status() };
    let unclosed = room.work().tasks().filter(|task| task.state != TaskState::Closed);
    Ok(Reading {
        snapshot: snapshot(source, status, &room.task_summaries()),
        stored_tasks: unclosed.map(|task| (task.number, task.clone())).collect(),
    })
}
