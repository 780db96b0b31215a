//! Browsing, searching and reading the archives of every room in the data directory.

use agent_room_archives::{
    DataDir,
    listing::{self, Entry},
    reading::{self, Section},
    search::{Hit, Pattern, Query},
};
use agent_room_protocol::{Time, text};
use axum::Json;
use serde::Deserialize;
use serde_json::{Value, json};

use super::markdown;
use crate::server::{
    blocking::blocking,
    error::ApiError,
    http::extract::{InRoom, JsonResult, Params},
};

const PAGE: usize = 100;
const MAX_HITS: usize = 100;
/// An archive is read whole for each page of it.
const MAX_ARCHIVE_BYTES: u64 = 64 * 1024 * 1024;
/// How much of a message is shown on either side of a match.
const CONTEXT_BYTES: usize = 120;

fn entries(dir: &DataDir) -> Result<Vec<Entry>, ApiError> {
    Ok(listing::list(dir, None).map_err(ApiError::disk)?.entries)
}

/// An archive is asked for by this, and found among those listed, so no path comes from the page.
fn id(dir: &DataDir, entry: &Entry) -> String {
    entry.path.strip_prefix(&dir.0).unwrap_or(&entry.path).to_string_lossy().into()
}

fn summary(dir: &DataDir, entry: &Entry) -> Value {
    json!({"id": id(dir, entry), "room": entry.room, "at": entry.last_message_at, "count": entry.message_count, "size": text::size(entry.bytes)})
}

pub async fn list(InRoom(room): InRoom) -> JsonResult<Vec<Value>> {
    let dir = room.files.dir.clone();
    blocking(move || Ok(Json(entries(&dir)?.iter().map(|entry| summary(&dir, entry)).collect()))).await
}

#[derive(Deserialize)]
pub struct Place {
    id: String,
    /// The first message to give, or else a time that the page is to hold.
    offset: Option<usize>,
    at: Option<Time>,
}

pub async fn read(InRoom(room): InRoom, Params(place): Params<Place>) -> JsonResult<Value> {
    let dir = room.files.dir.clone();
    blocking(move || {
        let entry = entries(&dir)?.into_iter().find(|entry| id(&dir, entry) == place.id);
        let entry = entry.ok_or(ApiError::NotFound("that archive is no longer there".into()))?;
        if entry.bytes > MAX_ARCHIVE_BYTES {
            let limit = text::size(MAX_ARCHIVE_BYTES);
            return Err(ApiError::TooLarge(format!("the page reads archives of up to {limit}; use `agent-room show`")));
        }
        let sections = reading::sections(&reading::load(&entry.path)?);
        let found = place.at.and_then(|at| sections.iter().position(|section| section.time >= Some(at)));
        let offset = place.offset.or(found.map(|place| place / PAGE * PAGE)).unwrap_or_default();
        let shown = |Section { speaker, time, text, .. }: &Section| json!({"speaker": speaker, "at": time, "tokens": markdown::tokens(text)});
        let messages: Vec<Value> = sections.iter().skip(offset).take(PAGE).map(shown).collect();
        Ok(Json(json!({"archive": summary(&dir, &entry), "offset": offset, "size": PAGE, "total": sections.len(), "messages": messages})))
    })
    .await
}

#[derive(Deserialize)]
pub struct HitsQuery {
    query: String,
    from: Option<String>,
    /// Every room, and not only this one.
    #[serde(default)]
    everywhere: bool,
}

/// The newest hits first, each with the latest archive of its room if that can hold it.
pub async fn search(
    InRoom(room): InRoom,
    Params(HitsQuery { query, from, everywhere }): Params<HitsQuery>,
) -> JsonResult<Value> {
    let pattern = Pattern::new(&query, false).map_err(|error| ApiError::Invalid(error.to_string()))?;
    let (dir, own) = (room.files.dir.clone(), room.files.room.clone());
    let query = Query { pattern, room: (!everywhere).then_some(own), from: from.map(Into::into), since: None };
    blocking(move || {
        let (newest, archives) = (query.newest(&dir, MAX_HITS).map_err(ApiError::disk)?, entries(&dir)?);
        let shown = |hit: &Hit| {
            let holds = |entry: &&Entry| match hit.message.is_some() || hit.task.is_some() {
                true => entry.room == hit.room && entry.last_message_at >= hit.time,
                false => entry.path == hit.path,
            };
            let (archive, id) = (
                archives.iter().find(holds).map(|entry| id(&dir, entry)),
                hit.message.as_ref().map(|message| &message.id),
            );
            let (speaker, words) = (text::one_line(&hit.speaker, 100), hit.excerpt(CONTEXT_BYTES, CONTEXT_BYTES));
            json!({"room": hit.room, "at": hit.time, "speaker": speaker, "words": words, "id": id, "task": hit.task, "archive": archive})
        };
        Ok(Json(json!({"hits": newest.hits.iter().rev().map(shown).collect::<Vec<_>>(), "total": newest.total})))
    })
    .await
}
