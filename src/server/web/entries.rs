//! Events as the page's chat shows them, and pages of those.

use std::io;

use agent_room_protocol::{
    Body, Delivery, Event, Handle, Message, Participant, ParticipantId, TaskNumber, Time,
    tasks::{Change, TaskState},
    text,
};
use axum::Json;
use serde::{Deserialize, Serialize};

use super::markdown::{self, Token};
use crate::server::{
    blocking::blocking,
    http::extract::{InRoom, JsonResult, Params},
};

/// Messages and lines in a page.
const PAGE: usize = 60;

#[derive(Serialize)]
pub struct Entry {
    seq: u64,
    at: Time,
    #[serde(flatten)]
    shown: Shown,
}

#[derive(Serialize)]
#[serde(tag = "kind", rename_all = "lowercase", rename_all_fields = "camelCase")]
enum Shown {
    Message {
        message: Box<Message>,
        tokens: Vec<Token>,
    },
    /// The room's own words. `more` is the whole of a run's prompt.
    Line {
        text: String,
        is_warning: bool,
        task: Option<TaskNumber>,
        more: Option<String>,
    },
    Receipt {
        receipt: Delivery,
        agent: Handle,
        why: Option<String>,
    },
}

impl Entry {
    pub fn of(Event { seq, created_at: at, body, .. }: Event, people: &[Participant]) -> Option<Self> {
        let handle = |id: &ParticipantId| {
            people.iter().find(|who| who.id == *id).map_or_else(|| Handle::of(id), |who| who.identifier.clone())
        };
        let line = |words: &str, is_warning, task| Shown::Line {
            text: text::plain(words).into(),
            is_warning,
            task,
            more: None,
        };
        let shown = match body {
            Body::Message(message) => match message.notice() {
                Some(words) => {
                    let (task, more) = message.run.map(|run| (run.task, text::plain(&message.content).into())).unzip();
                    Shown::Line { text: text::plain(words).into(), is_warning: false, task, more }
                }
                None => {
                    let is_command = people.iter().any(|who| who.is_shell() && message.to.contains(&who.id));
                    let source =
                        if is_command { text::fenced("sh", &message.content).into() } else { message.markdown() };
                    let (tokens, sender_name) = (markdown::tokens(&source), message.speaker());
                    Shown::Message { tokens, message: Box::new(Message { sender_name, ..message }) }
                }
            },
            Body::Delivery(receipt) if receipt.run.is_none() => {
                let agent = handle(&receipt.participant_id);
                Shown::Receipt { why: receipt.explain(&agent), agent, receipt }
            }
            Body::Notice(notice) => line(&notice.text, true, None),
            Body::ModeChanged(who) => line(&format!("@{} is now in mode {}", who.identifier, who.mode), false, None),
            Body::Left(who) if who.removed => line(&format!("@{} was removed", who.identifier), false, None),
            // While it is open, it is a card.
            Body::Request(request) => {
                line(&request.outcome(&handle(&request.participant_id))?, false, request.run.map(|run| run.task))
            }
            Body::Task(event) => {
                let is_warning =
                    matches!(event.change, Change::State { state: TaskState::NeedsYou | TaskState::Failed, .. });
                line(&event.line()?, is_warning, Some(event.number))
            }
            _ => return None,
        };
        Some(Self { seq, at, shown })
    }
}

#[derive(Deserialize)]
pub struct Wanted {
    /// With neither of these two, the newest are meant.
    before: Option<u64>,
    after: Option<u64>,
    /// Only this participant's messages.
    from: Option<ParticipantId>,
    /// No lines.
    #[serde(default)]
    quiet: bool,
}

impl Wanted {
    /// The speaker comes first, so that nobody else's markdown is parsed.
    fn entry(&self, event: Event, people: &[Participant]) -> Option<Entry> {
        let is_by = |from: &ParticipantId| matches!(&event.body, Body::Message(message) if message.sender_id == *from);
        let entry = self.from.as_ref().is_none_or(is_by).then(|| Entry::of(event, people))??;
        (!self.quiet || !matches!(entry.shown, Shown::Line { .. })).then_some(entry)
    }
}

/// All that is wanted of the events from `first` to `last`, oldest first.
#[derive(Serialize)]
pub struct Page {
    entries: Vec<Entry>,
    first: u64,
    last: u64,
}

pub async fn page(InRoom(room): InRoom, Params(wanted): Params<Wanted>) -> JsonResult<Page> {
    let (people, newest) = room.writer.run(|room| (room.participants(), room.seq())).await?;
    blocking(move || {
        // Gives where it stopped, if that was before the end.
        let gather = |events: &mut dyn Iterator<Item = io::Result<Event>>| {
            let (mut entries, mut count) = (Vec::new(), 0);
            for event in events {
                let Some(entry) = wanted.entry(event?, &people) else { continue };
                count += usize::from(!matches!(entry.shown, Shown::Receipt { .. }));
                let seq = entries.push_mut(entry).seq;
                if count == PAGE {
                    return io::Result::Ok((entries, Some(seq)));
                }
            }
            Ok((entries, None))
        };
        Ok(Json(if let Some(after) = wanted.after {
            let events = room.log.after(after).map(|record| record.map(|record| record.event));
            let (entries, stop) =
                gather(&mut events.take_while(|event| !event.as_ref().is_ok_and(|event| event.seq > newest)))?;
            Page { entries, first: after.saturating_add(1), last: stop.unwrap_or(newest) }
        } else {
            let last = wanted.before.map_or(newest, |before| before.saturating_sub(1).min(newest));
            let (entries, stop) = gather(&mut room.log.back_from(last))?;
            Page { entries: entries.into_iter().rev().collect(), first: stop.unwrap_or(1), last }
        }))
    })
    .await
}
