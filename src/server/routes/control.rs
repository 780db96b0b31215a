//! The routes by which the human steers agents and closes the room.

use std::time::Duration;

use agent_room_protocol::{
    Body, Redacted, Request, RequestState, Role,
    api::{Archived, Done, Envelope, NewMessage, Registration, Target, Verdict},
    tasks::Words,
    team::Rules,
};
use axum::Json;
use tokio::time::timeout;

use super::{
    Answer,
    extract::{Id, InRoom, JsonBody},
    messages,
};
use crate::server::{
    OpenRoom, Refusal,
    room::{Draft, Steer},
};

/// How long a relay has to say what came of an answer.
const SETTLE_PATIENCE: Duration = Duration::from_secs(5);

pub async fn steer(InRoom(room): InRoom, action: Steer, JsonBody(target): JsonBody<Target>) -> Answer<Done> {
    room.writer.act(move |room| room.steer(action, &target)).await.map(Json)
}

pub async fn answer(InRoom(room): InRoom, Id(id): Id, JsonBody(verdict): JsonBody<Verdict>) -> Answer<Request> {
    let (asked, allow, name) =
        (id.clone(), verdict.allow, verdict.name.unwrap_or_else(crate::config::environment::user_name));
    let reason = verdict.reason.filter(|reason| !allow && !reason.trim().is_empty());
    let words = reason.as_ref().map(|reason| Words { text: Redacted::new(reason), by: name.to_string() });
    let (handle, seq) = room.writer.act(move |room| Ok((room.answer(&asked, allow, words)?, room.seq()))).await?;
    let silent = |_| Refusal::Unavailable(format!("@{handle}'s relay has not confirmed the answer; look at its pane"));
    let request = timeout(SETTLE_PATIENCE, next_state(&room, &id, seq)).await.map_err(silent)??;
    match (request.state, allow) {
        (RequestState::Allowed, true) | (RequestState::Denied, false) => {}
        (RequestState::Open, _) => {
            let message = format!("@{handle}'s pane is in use or shows something else; try again, or answer there");
            return Err(Refusal::Conflict(message));
        }
        _ => return Err(Refusal::Conflict("that request had just been answered, and the first answer stands".into())),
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
async fn next_state(room: &OpenRoom, id: &str, seq: u64) -> Result<Request, Refusal> {
    let (mut tide, mut cursor) = (room.tide.subscribe(), room.log.after(seq));
    loop {
        for record in cursor.by_ref() {
            match record?.event.body {
                Body::Request(request) if request.id == id => return Ok(request),
                _ => {}
            }
        }
        tide.changed().await.map_err(|_| Refusal::Closed(room.files.room.clone()))?;
    }
}

pub async fn set_rules(InRoom(room): InRoom, JsonBody(rules): JsonBody<Rules>) -> Answer<()> {
    room.writer.change(move |room| room.set_rules(rules)).await.map(Json)
}

/// A command is about to use the room, which must not close between its requests.
pub async fn stay(InRoom(room): InRoom) -> Answer<()> {
    room.expect_user(crate::server::COMMAND_GRACE);
    room.writer.act(|room| room.ensure_staying()).await.map(Json)
}

pub async fn archive(InRoom(room): InRoom) -> Answer<Archived> {
    room.archive().await.map(Json).map_err(Refusal::disk)
}

pub async fn close(InRoom(room): InRoom) -> Answer<Archived> {
    room.close(true).await.map(Json)
}
