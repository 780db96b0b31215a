//! A room that this server has open, from taking its lock to closing it.

use std::{
    collections::BTreeMap,
    sync::{Arc, Mutex, PoisonError},
    time::{Duration, Instant},
};

use agent_room_archives::{Log, RoomFiles, RoomLock, Transcript, archive};
use agent_room_protocol::{
    ParticipantId, Time,
    api::Archived,
    link::{RelayCommand, ScreenContents},
};
use tokio::{
    sync::{OnceCell, broadcast, mpsc, watch},
    task::spawn_blocking,
    time::{sleep, timeout},
};

use super::{
    ApiError,
    room::{LinkId, Room, State},
    writer::{Outlets, Writer},
};
use crate::{
    discovery::registry::{Entry, Listed},
    git::snapshots::Snapshots,
};

/// How long the relays of a server that was killed have to find this one.
const REJOIN_GRACE: Duration = Duration::from_secs(5);
/// How long closing waits for the agents to end. Their relays kill them sooner than this.
const AGENTS_TIMEOUT: Duration = Duration::from_secs(5);

/// What a stream waits on.
#[derive(Clone, Default)]
pub struct LogHead {
    pub seq: u64,
    /// The room is closing, and so ending its agents.
    pub closing: bool,
    pub closed: Option<Archived>,
}

/// What keeps a room in use.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct KeepAlive {
    pub prompts: usize,
    pub pages: usize,
    /// Until when a page may yet come or come back, or a command go on.
    pub expected: Option<Instant>,
    pub relays: usize,
    /// The relays of headless members. They are there for the room, and so do not keep it open.
    pub workers: usize,
    /// Whether any task moves on without the human, and how many runs have a slot.
    pub has_work: bool,
    pub runs: usize,
    /// Counts the calls that show a command to be at work, in a room that has no prompt or pane.
    pub calls: u64,
}

pub struct OpenRoom {
    pub files: RoomFiles,
    pub log: Log,
    pub snapshots: Snapshots,
    /// What was wrong with the transcript.
    pub warnings: Vec<String>,
    pub writer: Writer,
    pub head: watch::Sender<LogHead>,
    pub orders: broadcast::Sender<(LinkId, RelayCommand)>,
    pub users: watch::Sender<KeepAlive>,
    /// In JSON. It is kept up to date only while a page listens.
    pub status: watch::Sender<String>,
    /// By participant id.
    pub screens: watch::Sender<BTreeMap<ParticipantId, Arc<ScreenContents>>>,
    held: Mutex<Option<(Listed, RoomLock)>>,
    closing: OnceCell<Result<Archived, ApiError>>,
}

impl OpenRoom {
    /// Reads the transcript, and then lets commands find the room.
    pub async fn load(files: RoomFiles, lock: RoomLock, entry: Entry) -> anyhow::Result<Arc<Self>> {
        let (path, mut state) = (files.transcript(), State::default());
        let read = move || Transcript::open(path, |event| state.fold(event)).map(|opened| (opened, state));
        let ((transcript, warnings), state) = spawn_blocking(read).await??;
        warnings.iter().for_each(|warning| super::log(&format!("warning: {warning}")));

        let room = Room::new(files.room.clone(), state, Time::now());
        let (head, orders) =
            (watch::Sender::new(LogHead { seq: room.seq(), ..LogHead::default() }), broadcast::Sender::new(1024));
        let ((effects, due), users, log) = (mpsc::unbounded_channel(), watch::Sender::default(), transcript.log());
        let status = watch::Sender::default();
        let outlets = Outlets {
            head: head.clone(),
            orders: orders.clone(),
            effects,
            users: users.clone(),
            status: status.clone(),
        };
        let room = Arc::new(Self {
            writer: Writer::start(room, transcript, outlets),
            held: Mutex::new(Some((entry.list()?, lock))),
            snapshots: Snapshots::new(files.snapshots()),
            files,
            log,
            warnings,
            head,
            orders,
            users,
            status,
            screens: watch::Sender::default(),
            closing: OnceCell::new(),
        });
        tokio::spawn(super::effects::serve(Arc::downgrade(&room), entry.key(), due));
        // Work that was queued goes on at once.
        room.writer.tell(|_| ());
        room.give_up_after(REJOIN_GRACE, LinkId::EARLIER_SERVER);
        Ok(room)
    }

    /// Counts the relay that had `link` as gone, unless it links again within `grace`.
    pub fn give_up_after(self: &Arc<Self>, grace: Duration, link: LinkId) {
        let room = Arc::clone(self);
        tokio::spawn(async move {
            sleep(grace).await;
            room.writer.tell(move |room| room.give_up_on(link));
        });
    }

    pub async fn archive(&self) -> anyhow::Result<Archived> {
        let (files, log) = (self.files.clone(), self.log.clone());
        Ok(Archived { archive: spawn_blocking(move || archive::write(&files, &log, Time::now())).await?? })
    }

    /// Ends the agents, writes an archive if asked to, and lets the room go. Later callers get the first one's result.
    pub async fn close(self: &Arc<Self>, with_archive: bool) -> Result<Archived, ApiError> {
        let room = Arc::clone(self);
        // In a task of its own, because the caller's terminal may be on its way out.
        let closing =
            tokio::spawn(async move { room.closing.get_or_init(|| room.wind_up(with_archive)).await.clone() });
        closing.await.map_err(|error| ApiError::Unavailable(error.to_string()))?
    }

    async fn wind_up(&self, with_archive: bool) -> Result<Archived, ApiError> {
        // A full disk must not keep a room open. The next run reports what was in flight as lost.
        let _ = self.writer.change(Room::stop_runs).await;
        let _ = timeout(AGENTS_TIMEOUT, self.users.subscribe().wait_for(|users| users.runs == 0)).await;
        let _ = self.writer.change(Room::close).await;
        self.head.send_modify(|head| head.closing = true);

        let written = if with_archive { self.archive().await } else { Ok(Archived::default()) };
        let _ =
            timeout(AGENTS_TIMEOUT, self.users.subscribe().wait_for(|users| users.relays + users.workers == 0)).await;

        if let Some((listed, _lock)) = self.held.lock().unwrap_or_else(PoisonError::into_inner).take() {
            listed.remove();
        }
        let failed = |error| ApiError::Disk(format!("the room is closed and its transcript is whole, but {error:#}"));
        let archived = written.map_err(failed);
        self.head.send_modify(|head| head.closed = Some(archived.clone().unwrap_or_default()));
        archived
    }

    /// Keeps a room that has no prompt or pane open a little longer.
    pub fn note_call(&self) {
        self.users.send_modify(|users| users.calls += 1);
    }

    /// Keeps any room open that long.
    pub fn expect_user(&self, within: Duration) {
        self.users.send_modify(|users| users.expected = users.expected.max(Some(Instant::now() + within)));
    }

    pub fn is_closed(&self) -> bool {
        self.head.borrow().closed.is_some()
    }
}
