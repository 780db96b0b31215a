//! Tasks, flows and the board.

use std::sync::Arc;

use agent_room_protocol::{
    Name, Redacted, TaskNumber,
    flows::Flow,
    tasks::{BoardEntry, Comment, Diff, NewTask, TaskOrder, TaskSummary, Undo, UndoAction},
};
use agent_room_work::{Run, SnapshotRange, Task, TaskAction};
use axum::{Json, extract::State};
use serde::Deserialize;

use super::{
    Answer, blocking,
    extract::{InRoom, JsonBody, Number, Params},
};
use crate::{
    config::{environment, flows, trust::Consent},
    server::{
        ApiError, App, OpenRoom,
        room::{Room, RoomError},
    },
};

#[derive(Clone, Copy)]
pub enum Action {
    Note,
    Answer,
    Rerun,
    Cancel,
    Close,
}

fn by(name: Option<Name>) -> String {
    name.unwrap_or_else(environment::user_name).to_string()
}

fn invalid(error: anyhow::Error) -> ApiError {
    ApiError::Invalid(format!("{error:#}"))
}

pub async fn list(InRoom(room): InRoom) -> Answer<Vec<TaskSummary>> {
    room.writer.change(|room| room.work().tasks().map(Task::line).collect()).await.map(Json)
}

pub async fn show(InRoom(room): InRoom, Number(number): Number) -> Answer<Task> {
    room.writer.act(move |room| room.task(number).cloned()).await.map(Json)
}

pub async fn board(InRoom(room): InRoom) -> Answer<Vec<BoardEntry>> {
    room.writer.change(|room| room.work().board.pins().cloned().collect()).await.map(Json)
}

/// Those that can be read. `flow list` says what is wrong with the others.
pub async fn flows(State(app): State<Arc<App>>) -> Answer<Vec<Flow>> {
    let found = blocking(move || flows::all(&app.spec.project).map_err(invalid)).await?;
    Ok(Json(found.iter().filter_map(|file| file.read().ok()).collect()))
}

pub async fn open(
    State(app): State<Arc<App>>,
    InRoom(room): InRoom,
    JsonBody(new): JsonBody<NewTask>,
) -> Answer<TaskSummary> {
    let name = new.flow.clone();
    let load = move |name: String| flows::find(&app.spec.project, &name)?.trusted(Consent::Elsewhere);
    let flow = blocking(move || name.map(load).transpose().map_err(invalid)).await?;
    let by = by(new.name.clone());
    room.writer.act(move |room| room.open_task(new, by, flow).and_then(|number| room.settled(number))).await.map(Json)
}

pub async fn order(
    InRoom(room): InRoom,
    Number(number): Number,
    action: Action,
    JsonBody(TaskOrder { text, name, agent, .. }): JsonBody<TaskOrder>,
) -> Answer<TaskSummary> {
    let words = Comment { text: Redacted::new(text.trim()), by: by(name) };
    let carry_out = move |room: &mut Room| {
        let order = match action {
            Action::Note => TaskAction::Note(words),
            Action::Answer => TaskAction::Answer(words),
            Action::Rerun => TaskAction::Rerun(agent.map(|typed| room.worker_called(&typed)).transpose()?),
            Action::Cancel => TaskAction::Cancel,
            Action::Close => TaskAction::Close,
        };
        room.order_task(number, order).and_then(|()| room.settled(number))
    };
    room.writer.act(carry_out).await.map(Json)
}

#[derive(Deserialize)]
pub struct Which {
    run: Option<usize>,
}

/// One run, or all of the task's and of those that it delegated, but for what has been undone.
fn chosen(room: &Room, number: TaskNumber, run: Option<usize>) -> Result<Vec<Run>, RoomError> {
    let task = room.task(number)?;
    let missing = |run| RoomError::NotFound(format!("task {number} has no run {run}"));
    let runs = match run {
        Some(run) => vec![task.run(run).ok_or_else(|| missing(run))?],
        None => room.work().family_runs(task),
    };
    let begun = || runs.iter().filter(|run| run.brief_id.is_some());
    let is_unwatched = |run: &&Run| run.before.is_none() || (!run.is_live() && run.after.is_none());
    if begun().next().is_some() && begun().all(is_unwatched) {
        let why = match begun().all(|run| run.read_only) {
            true => "a read-only run takes none",
            false => "only a folder in a git repository on this machine has them",
        };
        return Err(RoomError::Conflict(format!("task {number} has no snapshots: {why}")));
    }
    Ok(runs.into_iter().filter(|one| run.is_some() || !one.is_undone).cloned().collect())
}

pub async fn diff(InRoom(room): InRoom, Number(number): Number, Params(Which { run }): Params<Which>) -> Answer<Diff> {
    let mut runs = room.writer.act(move |room| chosen(room, number, run)).await?;
    blocking(move || {
        let mut warnings = catch_up(&room, &mut runs).map_err(ApiError::disk)?;
        let diff = room.snapshots.diff(&SnapshotRange::of(&runs)).map_err(ApiError::disk)?;
        if diff.lines().any(|line| line.starts_with("Binary files ")) {
            warnings.push("binary files are only named, so `git apply` needs --exclude for them".into());
        }
        Ok(Json(Diff { diff, warnings }))
    })
    .await
}

/// Gives a run that is still going its changes so far, and says what to know of each run's.
fn catch_up(room: &OpenRoom, runs: &mut [Run]) -> anyhow::Result<Vec<String>> {
    let mut warnings = Vec::new();
    for run in runs {
        let name = format!("task {}'s run {}", run.id.task, run.id.run);
        if let Some((folder, before)) = run.folder.as_ref().zip(run.before.as_ref()).filter(|_| run.is_live()) {
            run.after = Some(room.snapshots.after(folder.as_ref(), before)?);
            warnings.push(format!("{name} is still going, and these are its changes so far"));
        } else if run.is_late && run.after.is_some() {
            warnings.push(format!("{name} ended while no server watched, so later changes may be among its own"));
        }
    }
    Ok(warnings)
}

pub async fn undo(InRoom(room): InRoom, Number(number): Number, JsonBody(order): JsonBody<TaskOrder>) -> Answer<Undo> {
    let (run, applied) = (order.run, order.apply);
    let choose = move |room: &mut Room| {
        let runs = chosen(room, number, run)?;
        let writer =
            runs.iter().find_map(|run| room.work().writer_in(run.folder.as_ref()?)).map(|writer| writer.id.task);
        match writer.or(room.task(number)?.state.is_moving().then_some(number)) {
            Some(task) => {
                Err(RoomError::Conflict(format!("task {task} is at work in that folder; wait for it, or cancel it")))
            }
            None => Ok(runs),
        }
    };
    let runs = room.writer.act(choose).await?;
    let (stretches, open) = (SnapshotRange::of(&runs), Arc::clone(&room));
    let files = blocking(move || open.snapshots.undo(&stretches, applied).map_err(ApiError::disk)).await?;
    let count = files.iter().filter(|file| file.action != UndoAction::Refuse).count();
    if applied && count > 0 {
        let whole = runs.iter().filter(|run| count == files.len() && !run.files.is_empty()).map(|run| run.id).collect();
        room.writer.change(move |room| room.undone(number, whole, count)).await?;
    }
    Ok(Json(Undo { applied, files }))
}
