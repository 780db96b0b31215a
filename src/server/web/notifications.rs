//! What a browser shows in a notification of its own. The words are those that the notify command gets.

use agent_room_protocol::calls::{Call, Notification};
use axum::Json;
use serde::{Deserialize, Serialize};

use crate::server::http::extract::{InRoom, JsonResult, Params};

#[derive(Deserialize)]
pub struct NewsQuery {
    /// The `seq` up to which the human has been told.
    after: u64,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct News {
    title: String,
    body: String,
    /// The view that a click leads to, such as `#task?number=3`.
    view: String,
    /// The newest event that this takes in.
    seq: u64,
}

/// Answers with `null` if nothing has come up that the human has not dealt with.
pub async fn news(InRoom(room): InRoom, Params(NewsQuery { after }): Params<NewsQuery>) -> JsonResult<Option<News>> {
    let (calls, seq) = room.writer.run(move |room| (room.calls_after(after), room.seq())).await?;
    let Some(Notification { title, body }) = Notification::about(&room.files.room, &calls) else {
        return Ok(Json(None));
    };
    Ok(Json(Some(News { title, body, view: view_of(&calls), seq })))
}

/// The part of the web UI's address that shows what the calls are about. It is empty for the chat.
pub fn view_of(calls: &[Call]) -> String {
    match calls {
        [Call { task: Some(task), .. }] => format!("#task?number={task}"),
        _ if calls.iter().all(|call| call.task.is_some()) => "#tasks".into(),
        _ => String::new(),
    }
}
