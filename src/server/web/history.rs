//! Pages of the chat's entries, which the browser loads as the reader scrolls.

use std::{collections::BTreeMap, io};

use agent_room_archives::Log;
use agent_room_protocol::{Body, Event, MessageId, Participant, ParticipantId};
use axum::Json;
use serde::{Deserialize, Serialize};

use super::entries::{Entry, EntryContent};
use crate::server::{
    blocking::blocking,
    http::extract::{InRoom, JsonResult, Params},
};

/// A row is a message or a line.
const ROWS_PER_PAGE: usize = 60;

/// With neither `before` nor `after`, the query asks for the newest entries.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct EntryQuery {
    before: Option<u64>,
    after: Option<u64>,
    /// Only this participant's messages are wanted.
    from: Option<ParticipantId>,
    #[serde(default)]
    hide_lines: bool,
}

/// Every wanted row whose `seq` is from `first` to `last`, oldest first, and then the current receipts of its messages.
#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct EntryPage {
    entries: Vec<Entry>,
    first: u64,
    last: u64,
}

pub async fn page(InRoom(room): InRoom, Params(query): Params<EntryQuery>) -> JsonResult<EntryPage> {
    let (participants, newest_seq) = room.writer.run(|room| (room.participants(), room.seq())).await?;
    let reader = PageReader { query, participants, newest_seq };
    blocking(move || Ok(Json(reader.read(&room.log)?))).await
}

struct PageReader {
    query: EntryQuery,
    participants: Vec<Participant>,
    /// A later event could come from someone who is not in `participants`, so the page stops here.
    newest_seq: u64,
}

struct Collected {
    entries: Vec<Entry>,
    /// The event that filled the page, or `None` if the events ran out first.
    stopped_at: Option<u64>,
}

impl PageReader {
    fn read(&self, log: &Log) -> io::Result<EntryPage> {
        let mut page = match (self.query.after, self.query.before) {
            (Some(after), _) => self.read_forwards(log, after)?,
            (None, Some(before)) => self.read_backwards(log, before.saturating_sub(1).min(self.newest_seq))?,
            (None, None) => self.read_backwards(log, self.newest_seq)?,
        };
        let receipts = self.current_receipts(log, &page.entries)?;
        page.entries.extend(receipts);
        Ok(page)
    }

    /// A receipt can come long after its message, so the log is read on until every mention has its final one.
    fn current_receipts(&self, log: &Log, rows: &[Entry]) -> io::Result<Vec<Entry>> {
        let Some(first_row) = rows.first() else { return Ok(Vec::new()) };
        let mut unsettled: Vec<Mention> = rows.iter().flat_map(mentions_in).collect();
        let mut newest = BTreeMap::new();
        for record in log.after(first_row.seq) {
            let event = record?.event;
            if unsettled.is_empty() || event.seq > self.newest_seq {
                break;
            }
            let Body::Delivery(receipt) = &event.body else { continue };
            let mention = (receipt.message_id.clone(), receipt.participant_id.clone());
            let Some(index) = unsettled.iter().position(|known| *known == mention) else { continue };
            if receipt.state.is_final() {
                unsettled.swap_remove(index);
            }
            newest.insert(mention, event);
        }
        Ok(newest.into_values().filter_map(|event| Entry::from_event(event, &self.participants)).collect())
    }

    fn read_forwards(&self, log: &Log, after: u64) -> io::Result<EntryPage> {
        let events = log.after(after).map(|record| record.map(|record| record.event));
        let Collected { entries, stopped_at } = self.collect(events)?;
        Ok(EntryPage { entries, first: after.saturating_add(1), last: stopped_at.unwrap_or(self.newest_seq) })
    }

    fn read_backwards(&self, log: &Log, last: u64) -> io::Result<EntryPage> {
        let Collected { mut entries, stopped_at } = self.collect(log.back_from(last))?;
        entries.reverse();
        Ok(EntryPage { entries, first: stopped_at.unwrap_or(1), last })
    }

    fn collect(&self, events: impl Iterator<Item = io::Result<Event>>) -> io::Result<Collected> {
        let mut entries = Vec::new();
        for event in events {
            let event = event?;
            let seq = event.seq;
            if seq > self.newest_seq {
                break;
            }
            let Some(entry) = self.wanted_row(event) else { continue };
            entries.push(entry);
            if entries.len() == ROWS_PER_PAGE {
                return Ok(Collected { entries, stopped_at: Some(seq) });
            }
        }
        Ok(Collected { entries, stopped_at: None })
    }

    fn wanted_row(&self, event: Event) -> Option<Entry> {
        // The speaker is checked first, so that nobody else's markdown is parsed.
        if let Some(speaker) = &self.query.from
            && !matches!(&event.body, Body::Message(message) if message.sender_id == *speaker)
        {
            return None;
        }
        let entry = Entry::from_event(event, &self.participants)?;
        match entry.content {
            EntryContent::Receipt { .. } => None,
            EntryContent::Line(_) if self.query.hide_lines => None,
            EntryContent::Line(_) | EntryContent::Message { .. } => Some(entry),
        }
    }
}

/// A message, and an agent that it prompts.
type Mention = (MessageId, ParticipantId);

fn mentions_in(row: &Entry) -> Vec<Mention> {
    let EntryContent::Message { message, .. } = &row.content else { return Vec::new() };
    message.to.iter().map(|agent| (message.id.clone(), agent.clone())).collect()
}
