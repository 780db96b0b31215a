//! Tasks, flows and the board.

use std::sync::Arc;

use agent_room_protocol::{
    Name, Redacted,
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
    server::{app::App, error::ApiError, open_room::OpenRoom},
};
use agent_room_room::Room;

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
    room.writer.run(|room| room.work().tasks().map(Task::line).collect()).await.map(Json)
}

pub async fn show(InRoom(room): InRoom, Number(number): Number) -> Answer<Task> {
    room.writer.act(move |room| room.task(number).cloned()).await.map(Json)
}

pub async fn board(InRoom(room): InRoom) -> Answer<Vec<BoardEntry>> {
    room.writer.run(|room| room.work().board.pins().cloned().collect()).await.map(Json)
}

/// Those that can be read. `flow list` says what is wrong with the others.
pub async fn flows(State(app): State<Arc<App>>) -> Answer<Vec<Flow>> {
    let found = blocking(move || flows::all(&app.config.project).map_err(invalid)).await?;
    Ok(Json(found.iter().filter_map(|file| file.read().ok()).collect()))
}

pub async fn open(
    State(app): State<Arc<App>>,
    InRoom(room): InRoom,
    JsonBody(new): JsonBody<NewTask>,
) -> Answer<TaskSummary> {
    let name = new.flow.clone();
    let load = move |name: String| flows::find(&app.config.project, &name)?.trusted(Consent::Elsewhere);
    let flow = blocking(move || name.map(load).transpose().map_err(invalid)).await?;
    let by = by(new.name.clone());
    room.writer.act(move |room| room.open_task(&new, by, flow, &new.team)).await.map(Json)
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
            Action::Rerun => TaskAction::Rerun(agent.map(|typed| room.task_agent_named(&typed)).transpose()?),
            Action::Cancel => TaskAction::Cancel,
            Action::Close => TaskAction::Close,
        };
        room.act_on_task(number, order)
    };
    room.writer.act(carry_out).await.map(Json)
}

#[derive(Deserialize)]
pub struct Which {
    run: Option<usize>,
}

pub async fn diff(InRoom(room): InRoom, Number(number): Number, Params(Which { run }): Params<Which>) -> Answer<Diff> {
    let mut runs = room.writer.act(move |room| room.runs_to_diff(number, run)).await?;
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
    let runs = room.writer.act(move |room| room.runs_to_undo(number, run)).await?;
    let (stretches, open) = (SnapshotRange::of(&runs), Arc::clone(&room));
    let files = blocking(move || open.snapshots.undo(&stretches, applied).map_err(ApiError::disk)).await?;
    let count = files.iter().filter(|file| file.action != UndoAction::Refuse).count();
    if applied && count > 0 {
        let whole = runs.iter().filter(|run| count == files.len() && !run.files.is_empty()).map(|run| run.id).collect();
        room.writer.run(move |room| room.record_undo(number, whole, count)).await?;
    }
    Ok(Json(Undo { applied, files }))
}
