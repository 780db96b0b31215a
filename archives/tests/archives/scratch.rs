//! A data directory for one test, and messages to put in it.

use std::path::PathBuf;

use agent_room_archives::{DataDir, RoomFiles, Transcript};
use agent_room_protocol::{Body, Event, Message, Redacted, Time};

pub struct Scratch {
    pub dir: DataDir,
    _keep: tempfile::TempDir,
}

impl Scratch {
    pub fn new() -> Self {
        let keep = tempfile::tempdir().unwrap();
        Self { dir: DataDir(keep.path().into()), _keep: keep }
    }

    pub fn files(&self, room: &str) -> RoomFiles {
        self.dir.room(&room.parse().unwrap())
    }

    pub fn write(&self, room: &str, events: &[Event]) -> PathBuf {
        let path = self.files(room).transcript();
        Transcript::open(path.clone(), |_| {}).unwrap().0.append(events).unwrap();
        path
    }
}

/// A message from Alice, `seq` seconds into a day.
pub fn message(room: &str, seq: u64, text: &str) -> Event {
    let created_at: Time = format!("2026-04-22T01:{:02}:{:02}Z", seq / 60, seq % 60).parse().unwrap();
    let message = Message {
        id: format!("msg_{seq}").into(),
        room: room.into(),
        sender_id: "p_alice".into(),
        sender_name: "Alice".into(),
        content: Redacted::new(text),
        created_at,
        ..Message::default()
    };
    Event { id: format!("evt_{seq}"), room: room.into(), seq, created_at, body: Body::Message(message) }
}
