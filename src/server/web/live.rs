//! The page's one stream: entries, the status and the terminals. A browser has only six connections for a host.

use std::{collections::BTreeMap, sync::Arc, time::Duration};

use agent_room_archives::Cursor;
use agent_room_protocol::Body;
use agent_room_room::Room;
use axum::{Json, extract::State, response::Response};
use serde::Deserialize;
use serde_json::json;

use super::entries::Entry;
use crate::server::{
    app::App,
    auth::{browser::Browser, credentials::LINK_LIFE},
    error::ApiError,
    http::{
        extract::{InRoom, Params},
        streaming::{CHUNK_BYTES, EventStream},
    },
    lifetime::User,
    open_room::OpenRoom,
};

/// News that comes within this of the last is sent together.
const PAUSE: Duration = Duration::from_millis(30);

#[derive(Deserialize)]
pub struct Wanted {
    after: u64,
    #[serde(default)]
    screens: bool,
}

pub async fn follow(
    State(app): State<Arc<App>>,
    InRoom(room): InRoom,
    browser: Browser,
    Params(Wanted { after, screens }): Params<Wanted>,
) -> Result<Response, ApiError> {
    let permit = app.stream_permit()?;
    let (frames, response) = EventStream::open();
    tokio::spawn(async move {
        let _user = room.add_user(User::Page);
        if screens {
            room.writer.tell(Room::add_terminal_viewer);
        }
        pass_on(&room, &browser, room.log.after(after), screens, frames).await;
        if screens {
            room.writer.tell(Room::remove_terminal_viewer);
        }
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

async fn pass_on(
    room: &OpenRoom,
    browser: &Browser,
    mut cursor: Cursor,
    with_screens: bool,
    mut frames: EventStream,
) -> Option<()> {
    let (mut head, mut status, mut screens) =
        (room.head.subscribe(), room.status.subscribe(), room.screens.subscribe());
    let (mut last_status, mut last_screens) = (String::new(), BTreeMap::new());
    // Any action brings the status up to date.
    let mut people = room.writer.run(|room| room.participants()).await.ok()?;
    while browser.is_signed_in() {
        let (is_closed, mut chunk) = (head.borrow_and_update().is_closed(), String::new());
        let mut add = |kind: &str, json: &dyn std::fmt::Display| {
            chunk += &format!("data: {{\"{kind}\":{json}}}\n\n");
            chunk.len() < CHUNK_BYTES
        };
        if let new = status.borrow_and_update().clone()
            && new != last_status
        {
            add("status", &new);
            last_status = new;
        }
        for (agent, picture) in screens.borrow_and_update().iter().filter(|_| with_screens) {
            if !last_screens.insert(agent.clone(), Arc::clone(picture)).is_some_and(|last| Arc::ptr_eq(&last, picture))
            {
                add("screen", &json!({"id": agent, "picture": **picture}));
            }
        }
        let mut is_drained = true;
        while is_drained && let Some(record) = cursor.next().transpose().ok()? {
            if let Body::Joined(who) = &record.event.body {
                people.retain(|known| known.id != who.id);
                people.push(who.clone());
            }
            is_drained = Entry::of(record.event, &people).is_none_or(|entry| add("entry", &json!(entry)));
        }
        if is_drained && is_closed {
            add("closed", &true);
            return frames.send(chunk).await;
        } else if !chunk.is_empty() {
            frames.send(chunk).await?;
        }
        if is_drained {
            let news = async {
                tokio::time::sleep(PAUSE).await;
                tokio::select! {
                    changed = head.changed() => changed,
                    changed = status.changed() => changed,
                    changed = screens.changed(), if with_screens => changed,
                }
            };
            frames.idle_until(news).await?.ok()?;
        }
    }
    None
}
