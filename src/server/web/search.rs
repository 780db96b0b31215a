//! Searching this room, or every room, for the page.

use agent_room_archives::{
    RoomFiles,
    listing::Entry,
    search::{Hit, Pattern, Query},
};
use agent_room_protocol::{Handle, MessageId, RoomName, TaskNumber, Time, text};
use axum::Json;
use serde::{Deserialize, Serialize};

use super::archives::{all_archives, archive_id};
use crate::server::{
    blocking::blocking,
    error::ApiError,
    http::extract::{InRoom, JsonResult, Params},
};

const DEFAULT_HITS: usize = 100;
/// The hits are held in memory, each with its whole text.
const MAX_HITS: usize = 10_000;
const MAX_SPEAKER_CHARS: usize = 100;
/// How much of a message is shown on either side of a match.
const CONTEXT_BYTES: usize = 120;
const PASSAGE_CONTEXT_BYTES: usize = 2000;

#[derive(Deserialize)]
pub struct SearchParams {
    query: String,
    from: Option<Handle>,
    /// Whether to search every room, and not only this one.
    #[serde(default)]
    everywhere: bool,
    /// How many of the newest hits are wanted.
    count: Option<usize>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct SearchResults {
    /// The newest hits, newest first.
    hits: Vec<SearchHit>,
    /// The number of all hits, including those that are left out.
    total: usize,
    /// One for each file or line that could not be searched.
    warnings: Vec<String>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
struct SearchHit {
    room: String,
    at: Time,
    speaker: String,
    excerpt: Excerpt,
    message_id: Option<MessageId>,
    task: Option<TaskNumber>,
    /// The newest archive in which the hit can be read, if there is one.
    archive_id: Option<String>,
    /// More of the text, with its line breaks. Only another room's hit that is in no archive has it, because the web UI
    /// cannot open that message.
    passage: Option<Excerpt>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
struct Excerpt {
    before: String,
    matched: String,
    after: String,
}

impl Excerpt {
    fn passage_around(hit: &Hit) -> Self {
        let start = hit.text.ceil_char_boundary(hit.found.start.saturating_sub(PASSAGE_CONTEXT_BYTES));
        Self {
            before: text::plain(&hit.text[start..hit.found.start]).into(),
            matched: text::plain(&hit.text[hit.found.clone()]).into(),
            after: text::plain(text::head(&hit.text[hit.found.end..], PASSAGE_CONTEXT_BYTES)).into(),
        }
    }
}

impl SearchHit {
    fn new(hit: &Hit, archive_id: Option<String>, own_room: &RoomName) -> Self {
        let can_be_opened = archive_id.is_some() || hit.room == **own_room;
        let [before, matched, after] = hit.excerpt(CONTEXT_BYTES, CONTEXT_BYTES);
        Self {
            room: hit.room.clone(),
            at: hit.time,
            speaker: text::one_line(&hit.speaker, MAX_SPEAKER_CHARS),
            excerpt: Excerpt { before, matched, after },
            message_id: hit.message.as_ref().map(|message| message.id.clone()),
            task: hit.task,
            archive_id,
            passage: (!can_be_opened).then(|| Excerpt::passage_around(hit)),
        }
    }
}

pub async fn search(InRoom(room): InRoom, Params(params): Params<SearchParams>) -> JsonResult<SearchResults> {
    let query = Query {
        pattern: Pattern::any_order(&params.query).map_err(|error| ApiError::Invalid(error.to_string()))?,
        room: if params.everywhere { None } else { Some(room.files.room.clone()) },
        from: params.from,
        since: None,
    };
    let count = params.count.unwrap_or(DEFAULT_HITS).min(MAX_HITS);
    blocking(move || find_hits(&room.files, &query, count)).await.map(Json)
}

fn find_hits(files: &RoomFiles, query: &Query, count: usize) -> Result<SearchResults, ApiError> {
    let dir = &files.dir;
    let newest = query.newest(dir, count).map_err(ApiError::disk)?;
    let archives = all_archives(dir)?;
    let mut hits = Vec::new();
    for hit in newest.hits.iter().rev() {
        let archive = archives.iter().find(|archive| contains_hit(archive, hit));
        hits.push(SearchHit::new(hit, archive.map(|archive| archive_id(dir, archive)), &files.room));
    }
    Ok(SearchResults { hits, total: newest.total, warnings: newest.warnings })
}

fn contains_hit(archive: &Entry, hit: &Hit) -> bool {
    let is_from_transcript = hit.message.is_some() || hit.task.is_some();
    if is_from_transcript {
        archive.room == hit.room && archive.last_message_at >= hit.time
    } else {
        archive.path == hit.path
    }
}
