//! Tasks, flows and the board.

use std::sync::Arc;

use agent_room_protocol::{
    activity::{TaskLog, TaskLogQuery},
    api::SteeredTask,
    changes::{Diff, DiffRequest, RedoRequest, Undo, UndoRequest},
    flows::Flow,
    tasks::{BoardEntry, NewTask, OpenedTask, TaskAnswer, TaskLanding, TaskNote, TaskRerun, TaskSummary, TaskUpdate},
};
use agent_room_work::Task;
use axum::{Json, extract::State};
use serde::de::IgnoredAny;

use crate::{
    config::flows,
    server::{
        app::App,
        auth::caller::Caller,
        blocking::blocking,
        error::ApiError,
        http::extract::{InRoom, JsonBody, JsonResult, Params, PermittedRoom, TaskInPath},
    },
};

/// The flows that can be read. `flow list` says what is wrong with the others.
pub async fn flows(State(app): State<Arc<App>>, _: PermittedRoom) -> JsonResult<Vec<Flow>> {
    blocking(move || {
        let files = flows::all(&app.config.project).map_err(ApiError::invalid)?;
        Ok(Json(files.iter().filter_map(|file| file.read().ok()).collect()))
    })
    .await
}

pub async fn board(InRoom(room): InRoom) -> JsonResult<Vec<BoardEntry>> {
    room.writer.run(|room| room.board()).await.map(Json)
}

pub async fn list(InRoom(room): InRoom) -> JsonResult<Vec<TaskSummary>> {
    room.writer.run(|room| room.task_summaries()).await.map(Json)
}

pub async fn show(InRoom(room): InRoom, TaskInPath(number): TaskInPath) -> JsonResult<Task> {
    room.task(number).await.map(Json)
}

pub async fn log(
    InRoom(room): InRoom,
    TaskInPath(number): TaskInPath,
    Params(query): Params<TaskLogQuery>,
) -> JsonResult<TaskLog> {
    room.task_log(number, query).await.map(Json)
}

pub async fn open(InRoom(room): InRoom, caller: Caller, JsonBody(new): JsonBody<NewTask>) -> JsonResult<OpenedTask> {
    let new = NewTask { is_from_browser: !matches!(caller, Caller::Owner), ..new };
    if new.needs_owner() && new.is_from_browser {
        return Err(ApiError::only_owner_names_commands());
    }
    room.open_task(new).await.map(Json)
}

pub async fn note(
    InRoom(room): InRoom,
    TaskInPath(number): TaskInPath,
    JsonBody(note): JsonBody<TaskNote>,
) -> JsonResult<TaskSummary> {
    room.update_task(number, TaskUpdate::Note(note)).await.map(Json)
}

pub async fn steer(
    InRoom(room): InRoom,
    TaskInPath(number): TaskInPath,
    JsonBody(correction): JsonBody<TaskNote>,
) -> JsonResult<SteeredTask> {
    room.steer_task(number, correction).await.map(Json)
}

pub async fn answer(
    InRoom(room): InRoom,
    TaskInPath(number): TaskInPath,
    JsonBody(answer): JsonBody<TaskAnswer>,
) -> JsonResult<TaskSummary> {
    room.update_task(number, TaskUpdate::Answer(answer)).await.map(Json)
}

pub async fn rerun(
    InRoom(room): InRoom,
    TaskInPath(number): TaskInPath,
    caller: Caller,
    JsonBody(rerun): JsonBody<TaskRerun>,
) -> JsonResult<TaskSummary> {
    let rerun = TaskRerun { is_from_browser: !matches!(caller, Caller::Owner), ..rerun };
    room.update_task(number, TaskUpdate::Rerun(rerun)).await.map(Json)
}

pub async fn resume(
    InRoom(room): InRoom,
    TaskInPath(number): TaskInPath,
    _: JsonBody<IgnoredAny>,
) -> JsonResult<TaskSummary> {
    room.update_task(number, TaskUpdate::Resume {}).await.map(Json)
}

pub async fn cancel(
    InRoom(room): InRoom,
    TaskInPath(number): TaskInPath,
    _: JsonBody<IgnoredAny>,
) -> JsonResult<TaskSummary> {
    room.update_task(number, TaskUpdate::Cancel {}).await.map(Json)
}

pub async fn close(
    InRoom(room): InRoom,
    TaskInPath(number): TaskInPath,
    _: JsonBody<IgnoredAny>,
) -> JsonResult<TaskSummary> {
    room.update_task(number, TaskUpdate::Close {}).await.map(Json)
}

pub async fn land(
    InRoom(room): InRoom,
    TaskInPath(number): TaskInPath,
    JsonBody(landing): JsonBody<TaskLanding>,
) -> JsonResult<TaskSummary> {
    room.update_task(number, TaskUpdate::Land(landing)).await.map(Json)
}

pub async fn diff(
    InRoom(room): InRoom,
    TaskInPath(number): TaskInPath,
    Params(request): Params<DiffRequest>,
) -> JsonResult<Diff> {
    room.diff(number, request).await.map(Json)
}

pub async fn undo(
    InRoom(room): InRoom,
    TaskInPath(number): TaskInPath,
    JsonBody(request): JsonBody<UndoRequest>,
) -> JsonResult<Undo> {
    room.undo(number, request).await.map(Json)
}

pub async fn redo(
    InRoom(room): InRoom,
    TaskInPath(number): TaskInPath,
    JsonBody(request): JsonBody<RedoRequest>,
) -> JsonResult<Undo> {
    room.redo(number, request).await.map(Json)
}
