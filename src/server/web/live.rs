//! The web UI's live stream, which carries the entries, the status and the terminals.

use std::{collections::BTreeMap, io, sync::Arc, time::Duration};

use agent_room_archives::Cursor;
use agent_room_protocol::{Body, Participant, ParticipantId, link::ScreenContents};
use agent_room_room::Room;
use axum::{Json, extract::State, response::Response};
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use tokio::sync::watch;

use super::entries::Entry;
use crate::server::{
    app::App,
    auth::{browser::Browser, credentials::LINK_LIFE},
    error::ApiError,
    http::{
        extract::{InRoom, Params},
        streaming::{CHUNK_BYTES, EventStream, data_frame},
    },
    lifetime::User,
    open_room::OpenRoom,
    writer::LogHead,
};

/// Changes that come within this time of the last are sent together.
const BATCH_DELAY: Duration = Duration::from_millis(30);

#[derive(Deserialize)]
pub struct LiveQuery {
    /// The `seq` of the last event that the page has.
    after: u64,
    /// Whether the page shows the agents' terminals.
    #[serde(default)]
    screens: bool,
}

/// The data of one server-sent event.
#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "lowercase")]
pub enum Update<'a> {
    /// The room writes its status as JSON once, for all of its readers.
    Status(#[cfg_attr(test, ts(as = "agent_room_protocol::api::RoomStatus"))] &'a RawValue),
    Screen {
        id: &'a ParticipantId,
        contents: &'a ScreenContents,
    },
    Entry(Box<Entry>),
    /// The room has been closed, and this is the last update.
    Closed {},
}

pub async fn follow(
    State(app): State<Arc<App>>,
    InRoom(room): InRoom,
    browser: Browser,
    Params(query): Params<LiveQuery>,
) -> Result<Response, ApiError> {
    let permit = app.stream_permit()?;
    let (stream, response) = EventStream::open();
    tokio::spawn(async move {
        let _keep_alive = room.add_user(User::Page);
        if query.screens {
            room.writer.tell(Room::add_terminal_viewer);
        }
        if let Ok(feed) = Feed::new(&room, &query).await {
            send_updates(feed, &browser, stream).await;
        }
        if query.screens {
            room.writer.tell(Room::remove_terminal_viewer);
        }
        // The page may only be reloading, or out of reach for a while.
        room.promise_to_stay(LINK_LIFE);
        drop(permit);
    });
    Ok(response)
}

/// Wakes every page's stream, which ends if its browser has been signed out.
pub async fn recheck(InRoom(room): InRoom) -> Json<()> {
    room.status.send_modify(|_| ());
    Json(())
}

/// Returns when the browser has gone or been signed out, when the room has closed, or when the log cannot be read.
/// The page reconnects by itself, so no reason is reported.
async fn send_updates(mut feed: Feed, browser: &Browser, mut stream: EventStream) {
    while browser.is_signed_in() {
        let mut chunk = String::new();
        let Ok(progress) = feed.write_updates(&mut chunk) else { return };
        if !chunk.is_empty() && stream.send(chunk).await.is_none() {
            return;
        }
        match progress {
            Progress::MoreToRead => {}
            Progress::RoomClosed => return,
            Progress::UpToDate => {
                let Some(Ok(())) = stream.idle_until(feed.next_change()).await else { return };
            }
        }
    }
}

enum Progress {
    /// The chunk filled up before the end of the log.
    MoreToRead,
    UpToDate,
    RoomClosed,
}

/// The sources of one page's updates, and what that page has been sent so far.
struct Feed {
    log: Cursor,
    head: watch::Receiver<LogHead>,
    status: watch::Receiver<String>,
    screens: watch::Receiver<Screens>,
    wants_screens: bool,
    participants: Vec<Participant>,
    sent_status: String,
    sent_screens: Screens,
}

type Screens = BTreeMap<ParticipantId, Arc<ScreenContents>>;

impl Feed {
    async fn new(room: &OpenRoom, query: &LiveQuery) -> Result<Self, ApiError> {
        Ok(Self {
            log: room.log.after(query.after),
            head: room.head.subscribe(),
            status: room.status.subscribe(),
            screens: room.screens.subscribe(),
            wants_screens: query.screens,
            // The writer updates the status only while it has a subscriber, so this call must come after subscribing.
            participants: room.writer.run(|room| room.participants()).await?,
            sent_status: String::new(),
            sent_screens: Screens::new(),
        })
    }

    fn write_updates(&mut self, chunk: &mut String) -> io::Result<Progress> {
        // This is read before the log, so that the events from just before the room closed are still sent.
        let is_closed = self.head.borrow_and_update().is_closed();
        self.write_status(chunk)?;
        if self.wants_screens {
            self.write_screens(chunk)?;
        }
        for record in &mut self.log {
            let event = record?.event;
            if let Body::Joined(joined) = &event.body {
                self.participants.retain(|known| known.id != joined.id);
                self.participants.push(joined.clone());
            }
            if let Some(entry) = Entry::from_event(event, &self.participants) {
                write_update(chunk, &Update::Entry(Box::new(entry)))?;
                if chunk.len() >= CHUNK_BYTES {
                    return Ok(Progress::MoreToRead);
                }
            }
        }
        if is_closed {
            write_update(chunk, &Update::Closed {})?;
            return Ok(Progress::RoomClosed);
        }
        Ok(Progress::UpToDate)
    }

    fn write_status(&mut self, chunk: &mut String) -> io::Result<()> {
        let status = self.status.borrow_and_update().clone();
        if status != self.sent_status {
            write_update(chunk, &Update::Status(serde_json::from_str(&status)?))?;
            self.sent_status = status;
        }
        Ok(())
    }

    fn write_screens(&mut self, chunk: &mut String) -> io::Result<()> {
        let screens = self.screens.borrow_and_update().clone();
        for (id, contents) in &screens {
            let was_sent = self.sent_screens.get(id).is_some_and(|sent| Arc::ptr_eq(sent, contents));
            if !was_sent {
                write_update(chunk, &Update::Screen { id, contents })?;
            }
        }
        self.sent_screens = screens;
        Ok(())
    }

    async fn next_change(&mut self) -> Result<(), watch::error::RecvError> {
        tokio::time::sleep(BATCH_DELAY).await;
        tokio::select! {
            changed = self.head.changed() => changed,
            changed = self.status.changed() => changed,
            changed = self.screens.changed(), if self.wants_screens => changed,
        }
    }
}

fn write_update(chunk: &mut String, update: &Update<'_>) -> io::Result<()> {
    chunk.push_str(&data_frame(update)?);
    Ok(())
}
