//! Joining, leaving, modes, and who is doing what.

use agent_room_protocol::{
    Mode, Participant, ParticipantId,
    api::{Registration, RoomStatus},
};
use axum::{Extension, Json};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{
    Answer, Caller,
    extract::{Id, InRoom, JsonBody},
};

pub async fn register(
    InRoom(room): InRoom,
    Extension(caller): Extension<Caller>,
    JsonBody(new): JsonBody<Registration>,
) -> Answer<Participant> {
    let new = caller.vet(new)?;
    room.writer.act(move |room| room.register(&new)).await.map(Json)
}

pub async fn leave(InRoom(room): InRoom, Id(id): Id<ParticipantId>) -> Answer<Value> {
    room.writer.act(move |room| Ok(json!({ "ok": room.leave(&id) }))).await.map(Json)
}

#[derive(Deserialize)]
pub struct NewMode {
    mode: Mode,
}

pub async fn set_mode(
    InRoom(room): InRoom,
    Id(id): Id<ParticipantId>,
    JsonBody(new): JsonBody<NewMode>,
) -> Answer<Participant> {
    room.writer.act(move |room| room.set_mode(&id, new.mode)).await.map(Json)
}

pub async fn status(InRoom(room): InRoom) -> Answer<RoomStatus> {
    room.note_command();
    let status = room.writer.act(|room| room.ensure_staying_open().map(|()| room.status())).await?;
    Ok(Json(RoomStatus { warnings: room.warnings.clone(), ..status }))
}
