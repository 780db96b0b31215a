//! Posting and reading messages.

use std::{collections::VecDeque, io, sync::Arc};

use agent_room_archives::search::{Pattern, Query};
use agent_room_protocol::{
    Message, MessageId,
    api::{Envelope, MAX_PAGE, Match, NewMessage, Page, Part, Posted, SearchQuery},
};
use agent_room_room::Draft;
use axum::{Json, extract::State, response::Response};
use serde::Deserialize;
use serde_json::json;

use crate::server::{
    app::App,
    auth::caller::Caller,
    blocking::blocking,
    error::ApiError,
    http::{
        extract::{Id, InRoom, JsonBody, JsonResult, Params, TextBody},
        streaming::json_list,
    },
    operations::{MAX_PART_BYTES, find_message},
};

const DEFAULT_PAGE: usize = 50;

pub async fn post(InRoom(room): InRoom, caller: Caller, JsonBody(new): JsonBody<NewMessage>) -> JsonResult<Posted> {
    let draft = Draft::new(NewMessage { envelope: caller.sign(new.envelope)?, content: new.content })?;
    room.post(draft).await.map(Json)
}

pub async fn post_attachment(
    InRoom(room): InRoom,
    caller: Caller,
    Params(envelope): Params<Envelope>,
    TextBody(content): TextBody,
) -> JsonResult<Posted> {
    room.post_as_attachment(NewMessage { envelope: caller.sign(envelope)?, content }).await.map(Json)
}

/// The newest messages before the page's cursor, oldest first.
pub async fn list(InRoom(room): InRoom, Params(page): Params<Page>) -> JsonResult<Vec<Message>> {
    let limit = page_size(&page)?;
    blocking(move || {
        let newest_seq = match &page.before {
            Some(id) => find_message(&room.log, id)?.0 - 1,
            None => u64::MAX,
        };
        let newest_first = room.log.messages_back(newest_seq).take(limit).collect::<io::Result<Vec<_>>>()?;
        Ok(Json(newest_first.into_iter().rev().map(|(_, message)| message).collect()))
    })
    .await
}

/// The newest matches before the page's cursor, oldest first.
pub async fn search(
    InRoom(room): InRoom,
    Params(search): Params<SearchQuery>,
    Params(page): Params<Page>,
) -> JsonResult<Vec<Match>> {
    let limit = page_size(&page)?;
    let pattern = Pattern::phrase(&search.query).map_err(|error| ApiError::Invalid(error.to_string()))?;
    let query = Query { pattern, room: None, from: None, since: None };
    blocking(move || {
        let mut newest = VecDeque::new();
        let mut has_reached_cursor = false;
        query.in_room(&room.files, |message, offset| {
            has_reached_cursor |= page.before.as_ref() == Some(&message.id);
            if has_reached_cursor {
                return;
            }
            newest.push_back(Match { message, match_offset: offset as u64 });
            if newest.len() > limit {
                newest.pop_front();
            }
        })?;
        if page.before.is_some() && !has_reached_cursor {
            return Err(ApiError::Invalid("with a query, before must be the id of one of its matches".into()));
        }
        Ok(Json(newest.into()))
    })
    .await
}

fn page_size(page: &Page) -> Result<usize, ApiError> {
    match page.limit.unwrap_or(DEFAULT_PAGE) {
        limit @ 1..=MAX_PAGE => Ok(limit),
        _ => Err(ApiError::Invalid(format!("limit must be an integer from 1 to {MAX_PAGE}"))),
    }
}

#[derive(Deserialize)]
pub struct PartQuery {
    offset: Option<u64>,
    bytes: Option<usize>,
}

pub async fn read_part(
    InRoom(room): InRoom,
    Id(id): Id<MessageId>,
    Params(part): Params<PartQuery>,
) -> JsonResult<Part> {
    room.read_part(id, part.offset.unwrap_or(0), part.bytes.unwrap_or(MAX_PART_BYTES)).await.map(Json)
}

/// `GET /rooms/R`: the participants, and the newest messages.
pub async fn room_snapshot(State(app): State<Arc<App>>, InRoom(room): InRoom) -> Result<Response, ApiError> {
    let (participants, last_seq) = room.writer.run(|room| (room.participants(), room.seq())).await?;
    let log = room.log.clone();
    let newest_left_out =
        blocking(move || Ok(log.messages_back(last_seq).nth(app.limits.messages).transpose()?)).await?;
    let start_after = newest_left_out.map_or(0, |(seq, _)| seq);
    let messages = room
        .log
        .after(start_after)
        .take_while(move |record| !record.as_ref().is_ok_and(|record| record.event.seq > last_seq))
        .filter_map(|record| record.map(|record| record.message_json()).transpose());
    let opening = format!(r#"{{"room":{},"participants":{},"messages":["#, json!(room.files.room), json!(participants));
    Ok(json_list(opening, messages, "]}"))
}
