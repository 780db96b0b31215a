//! Posting and reading messages.

use std::{
    collections::VecDeque,
    io::{self, Write},
    sync::Arc,
};

use agent_room_archives::{
    Log, attachments,
    search::{Pattern, Query},
};
use agent_room_protocol::{
    Message, MessageId, Time,
    api::{Envelope, MAX_PAGE, Match, NewMessage, Page, Part, Posted, SearchQuery},
    text,
};
use axum::{Extension, Json, extract::State, response::Response};
use serde::Deserialize;
use serde_json::json;

use super::{
    Answer, Caller, blocking,
    extract::{Id, InRoom, JsonBody, Params, TextBody},
    streams::json_list,
};
use crate::server::{app::App, error::ApiError, open_room::OpenRoom};
use agent_room_room::Draft;
use agent_room_room::PostOutcome;

const DEFAULT_PAGE: usize = 50;
/// What a message keeps of an attachment's text.
const OPENING_LINES: usize = 20;
const OPENING_BYTES: usize = 2048;
const MAX_PART_BYTES: usize = 1024 * 1024;

pub async fn post(
    InRoom(room): InRoom,
    Extension(caller): Extension<Caller>,
    JsonBody(new): JsonBody<NewMessage>,
) -> Answer<Posted> {
    submit(&room, Draft::new(NewMessage { envelope: caller.sign(new.envelope)?, ..new })?).await.map(Json)
}

pub async fn attach(
    InRoom(room): InRoom,
    Extension(caller): Extension<Caller>,
    Params(envelope): Params<Envelope>,
    TextBody(content): TextBody,
) -> Answer<Posted> {
    let (files, envelope) = (room.files.clone(), caller.sign(envelope)?);
    let draft = blocking(move || {
        let mut draft = Draft::new(NewMessage { envelope, content })?;
        draft.attachment = Some(attachments::store(&files, &draft.content)?);
        draft.content = draft.content.opening(OPENING_LINES, OPENING_BYTES);
        Ok(draft)
    });
    let draft = draft.await?;
    let stored = draft.attachment.clone();
    let posted = submit(&room, draft).await;
    if let Some(unused) =
        stored.filter(|stored| !posted.as_ref().is_ok_and(|posted| posted.message.attachment.as_ref() == Some(stored)))
    {
        // No message refers to it, so a file that stays is only wasted space.
        let _ = std::fs::remove_file(attachments::path(&room.files, &unused));
    }
    posted.map(Json)
}

pub async fn submit(room: &OpenRoom, draft: Draft) -> Result<Posted, ApiError> {
    let redaction_warning = draft.redaction_warning();
    match room.writer.act(move |room| room.post(draft)).await? {
        PostOutcome::New(posted) => {
            if let Some(summary) = redaction_warning {
                let _ = writeln!(io::stderr(), "{}: {summary}", posted.message.id);
            }
            Ok(*posted)
        }
        PostOutcome::Repeated(seq) => {
            Ok(Posted { message: room.log.message_at(seq)?, seq, warnings: redaction_warning.into_iter().collect() })
        }
    }
}

fn page_size(limit: Option<usize>) -> Result<usize, ApiError> {
    let invalid = || ApiError::Invalid(format!("limit must be an integer from 1 to {MAX_PAGE}"));
    Some(limit.unwrap_or(DEFAULT_PAGE)).filter(|limit| (1..=MAX_PAGE).contains(limit)).ok_or_else(invalid)
}

/// The newest matches before the cursor, oldest first.
pub async fn search(
    InRoom(room): InRoom,
    Params(sought): Params<SearchQuery>,
    Params(page): Params<Page>,
) -> Answer<Vec<Match>> {
    let limit = page_size(page.limit)?;
    let pattern = Pattern::new(&sought.query, false).map_err(|error| ApiError::Invalid(error.to_string()))?;
    blocking(move || {
        let (mut newest, mut reached) = (VecDeque::new(), false);
        Query { pattern, room: None, from: None, since: None }.in_room(&room.files, |message, offset| {
            reached |= Some(&message.id) == page.before.as_ref();
            if !reached {
                newest.push_back(Match { message, match_offset: offset as u64 });
                newest.drain(..newest.len().saturating_sub(limit));
            }
        })?;
        match page.before.is_none() || reached {
            true => Ok(Json(newest.into())),
            false => Err(ApiError::Invalid("with a query, before must be the id of one of its matches".into())),
        }
    })
    .await
}

pub async fn page(InRoom(room): InRoom, Params(Page { limit, before }): Params<Page>) -> Answer<Vec<Message>> {
    let limit = page_size(limit)?;
    blocking(move || {
        let newest = before.map_or(Ok(u64::MAX), |id| find(&room.log, &id).map(|(seq, _)| seq - 1))?;
        let messages = room.log.messages_back(newest).take(limit).map(|found| found.map(|(_, message)| message));
        Ok(Json(messages.collect::<io::Result<Vec<_>>>()?.into_iter().rev().collect()))
    })
    .await
}

#[derive(Deserialize)]
pub struct PartQuery {
    offset: Option<u64>,
    bytes: Option<usize>,
}

pub async fn part(
    InRoom(room): InRoom,
    Id(id): Id<MessageId>,
    Params(PartQuery { offset, bytes }): Params<PartQuery>,
) -> Answer<Part> {
    let bytes = bytes.unwrap_or(MAX_PART_BYTES).min(MAX_PART_BYTES);
    blocking(move || Ok(Json(attachments::part(&room.files, find(&room.log, &id)?, offset.unwrap_or(0), bytes)?))).await
}

fn find(log: &Log, id: &MessageId) -> Result<(u64, Message), ApiError> {
    log.message(id)?.ok_or_else(|| ApiError::NotFound(format!("this room has no message {}", text::one_line(id, 100))))
}

/// `GET /rooms/R`: the participants, and the newest messages.
pub async fn snapshot(State(app): State<Arc<App>>, InRoom(room): InRoom) -> Result<Response, ApiError> {
    let (participants, last) = room.writer.act(|room| Ok((room.participants(), room.seq()))).await?;
    let log = room.log.clone();
    let too_old = blocking(move || Ok(log.messages_back(last).nth(app.limits.messages).transpose()?)).await?;
    let records = room.log.after(too_old.map_or(0, |(seq, _)| seq));
    let messages = records.take_while(move |record| !record.as_ref().is_ok_and(|record| record.event.seq > last));
    let messages = messages.filter_map(|record| record.map(|record| record.message_json()).transpose());
    let opening =
        format!("{{\"room\":{},\"participants\":{},\"messages\":[", json!(room.files.room), json!(participants));
    Ok(json_list(opening, messages, "]}"))
}

#[derive(Deserialize)]
pub struct Since {
    since: Option<String>,
}

pub async fn events(
    State(app): State<Arc<App>>,
    InRoom(room): InRoom,
    Params(query): Params<Since>,
) -> Result<Response, ApiError> {
    let last = room.log.seq();
    // A `+` that was not escaped arrives as a space.
    let since = query
        .since
        .filter(|since| !since.is_empty())
        .map(|since| since.parse().or_else(|_| since.replace(' ', "+").parse()));
    let records: Box<dyn Iterator<Item = _> + Send> = match since.transpose().map_err(ApiError::Invalid)? {
        Some::<Time>(since) => Box::new(room.log.since(since)),
        None => Box::new(room.log.after(last.saturating_sub(app.limits.events as u64))),
    };
    let records = records.take_while(move |record| !record.as_ref().is_ok_and(|record| record.event.seq > last));
    Ok(json_list("[".into(), records.map(|record| record.map(|record| record.json)), "]"))
}
