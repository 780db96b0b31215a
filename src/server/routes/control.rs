//! The routes by which the human steers agents and closes the room.

use std::time::Duration;

use agent_room_protocol::{
    Body, Redacted, Request, RequestId, RequestState, Role,
    api::{ActionSummary, AgentTarget, Archived, ControlAction, Envelope, NewMessage, PermissionAnswer, Registration},
    tasks::Comment,
    team::RoomLimits,
};
use axum::Json;
use tokio::time::timeout;

use super::{
    Answer,
    extract::{Id, InRoom, JsonBody},
    messages,
};
use crate::server::{error::ApiError, open_room::OpenRoom};
use agent_room_room::Draft;

/// How long a relay has to say what came of an answer.
const SETTLE_TIMEOUT: Duration = Duration::from_secs(5);

pub async fn steer(
    InRoom(room): InRoom,
    action: ControlAction,
    JsonBody(target): JsonBody<AgentTarget>,
) -> Answer<ActionSummary> {
    room.writer.act(move |room| room.control(action, &target)).await.map(Json)
}

pub async fn answer(
    InRoom(room): InRoom,
    Id(id): Id<RequestId>,
    JsonBody(verdict): JsonBody<PermissionAnswer>,
) -> Answer<Request> {
    let (asked, allow, name) =
        (id.clone(), verdict.allow, verdict.name.unwrap_or_else(crate::config::environment::user_name));
    let reason = verdict.reason.filter(|reason| !allow && !reason.trim().is_empty());
    let words = reason.as_ref().map(|reason| Comment { text: Redacted::new(reason), by: name.to_string() });
    let (handle, seq) =
        room.writer.act(move |room| Ok((room.answer_request(&asked, allow, words)?, room.seq()))).await?;
    let silent = |_| ApiError::Unavailable(format!("@{handle}'s relay has not confirmed the answer; look at its pane"));
    let request = timeout(SETTLE_TIMEOUT, next_state(&room, &id, seq)).await.map_err(silent)??;
    match (request.state, allow) {
        (RequestState::Allowed, true) | (RequestState::Denied, false) => {}
        (RequestState::Open, _) => {
            let message = format!("@{handle}'s pane is in use or shows something else; try again, or answer there");
            return Err(ApiError::Conflict(message));
        }
        _ => return Err(ApiError::Conflict("that request had just been answered, and the first answer stands".into())),
    }
    if let Some(reason) = reason.filter(|_| request.run.is_none()) {
        let address = format!("@{handle} I denied that: ");
        let envelope = Envelope::from_sender(&room.files.room, &Registration::new(name, Role::Human));
        let envelope = Envelope { quoted_from: Some(address.len()), ..envelope };
        messages::submit(&room, Draft::new(NewMessage { envelope, content: address + &reason })?).await?;
    }
    Ok(Json(request))
}

/// The first event about a request after `seq`.
async fn next_state(room: &OpenRoom, id: &RequestId, seq: u64) -> Result<Request, ApiError> {
    let (mut head, mut cursor) = (room.head.subscribe(), room.log.after(seq));
    loop {
        for record in cursor.by_ref() {
            match record?.event.body {
                Body::Request(request) if request.id == *id => return Ok(request),
                _ => {}
            }
        }
        head.changed().await.map_err(|_| ApiError::Closed(room.files.room.clone()))?;
    }
}

pub async fn set_rules(InRoom(room): InRoom, JsonBody(rules): JsonBody<RoomLimits>) -> Answer<()> {
    room.writer.run(move |room| room.set_limits(rules)).await.map(Json)
}

/// A command is about to use the room, which must not close between its requests.
pub async fn stay(InRoom(room): InRoom) -> Answer<()> {
    room.promise_to_stay(crate::server::lifetime::COMMAND_GRACE);
    room.writer.act(|room| room.ensure_staying_open()).await.map(Json)
}

pub async fn archive(InRoom(room): InRoom) -> Answer<Archived> {
    room.archive().await.map(Json).map_err(ApiError::disk)
}

pub async fn close(InRoom(room): InRoom) -> Answer<Archived> {
    room.close(true).await.map(Json)
}
