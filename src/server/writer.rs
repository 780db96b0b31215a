//! The one thread that changes a room. Actions that arrive together share one append and one sync, and nobody hears
//! of an action before that.

use std::{
    sync::mpsc::{self, RecvTimeoutError},
    thread,
    time::Duration,
};

use agent_room_archives::Transcript;
use agent_room_protocol::{Time, link::RelayCommand};
use tokio::sync::{broadcast, mpsc::UnboundedSender, oneshot, watch};

use super::{
    ApiError,
    open::{KeepAlive, LogHead},
    room::{Effect, LinkId, Room, RoomError, State},
};

/// The most actions in one append, which bounds how long the first of them waits.
const MAX_BATCH: usize = 256;

/// How long a deadline waits after the disk has refused its events.
const DISK_PAUSE: Duration = Duration::from_secs(5);

/// Acts on the room, and returns how to tell the caller whether that reached the disk.
type Job = Box<dyn FnOnce(&mut Room) -> Box<dyn FnOnce(Result<(), ApiError>)> + Send>;

pub struct Writer(mpsc::Sender<Job>);

/// Where the thread announces what it has written.
pub struct Outlets {
    pub head: watch::Sender<LogHead>,
    pub orders: broadcast::Sender<(LinkId, RelayCommand)>,
    pub effects: UnboundedSender<Effect>,
    pub users: watch::Sender<KeepAlive>,
    pub status: watch::Sender<String>,
}

impl Writer {
    /// The thread ends when the writer is dropped.
    pub fn start(mut room: Room, mut transcript: Transcript, outlets: Outlets) -> Self {
        let (jobs, queue) = mpsc::channel::<Job>();
        thread::spawn(move || {
            let mut pause = Duration::ZERO;
            loop {
                let wait = room.deadline().map_or(Duration::MAX, |deadline| deadline.since(Time::now()).max(pause));
                let first = match queue.recv_timeout(wait) {
                    Err(RecvTimeoutError::Disconnected) => return,
                    first => first.ok(),
                };
                let batch = first.into_iter().chain(queue.try_iter()).take(MAX_BATCH);
                pause = if commit(&mut room, &mut transcript, &outlets, batch) { Duration::ZERO } else { DISK_PAUSE };
            }
        });
        Self(jobs)
    }

    /// Queues an action that nobody waits for.
    pub fn tell(&self, action: impl FnOnce(&mut Room) + Send + 'static) {
        drop(self.change(action));
    }

    /// `act`, for an action that cannot fail.
    pub fn change<T: Send + 'static, A: FnOnce(&mut Room) -> T + Send + 'static>(
        &self,
        action: A,
    ) -> impl Future<Output = Result<T, ApiError>> + use<T, A> {
        self.act(|room| Ok(action(room)))
    }

    /// Queues `action` at once. Its result comes when its events are on disk.
    pub fn act<T: Send + 'static, A: FnOnce(&mut Room) -> Result<T, RoomError> + Send + 'static>(
        &self,
        action: A,
    ) -> impl Future<Output = Result<T, ApiError>> + use<T, A> {
        let (reply, result) = oneshot::channel();
        // If the thread has gone, the reply is dropped with the job.
        let _ = self.0.send(Box::new(move |room| {
            let outcome = room.ensure_not_closed().and_then(|()| action(room)).map_err(ApiError::from);
            Box::new(move |written| drop(reply.send(written.and(outcome))))
        }));
        async { result.await.unwrap_or_else(|_| Err(ApiError::Unavailable("the room's writer has stopped".into()))) }
    }
}

/// Returns whether all is on disk.
fn commit(room: &mut Room, transcript: &mut Transcript, outlets: &Outlets, batch: impl Iterator<Item = Job>) -> bool {
    room.set_time(Time::now());
    // An action that left nothing to write, and saw nothing unwritten, does not depend on the disk.
    let replies: Vec<_> = batch.map(|job| (job(room), room.has_unwritten_events())).collect();
    room.reconcile();
    let events = room.take_events();
    let written = if events.is_empty() { Ok(()) } else { transcript.append(&events) };
    let written = written.map_err(|error| {
        let mut state = State::default();
        if let Err(error) = transcript.reopen(|event| state.fold(event)) {
            // Carrying on with a state that the log does not back could deliver a prompt twice.
            super::log(&format!("stopping: {error:#}"));
            std::process::exit(1);
        }
        room.rewind(state);
        ApiError::Disk(format!("nothing was saved, because {} cannot be written: {error}", transcript.path().display()))
    });
    outlets.head.send_if_modified(|head| std::mem::replace(&mut head.seq, room.seq()) != room.seq());
    room.take_commands().into_iter().for_each(|order| drop(outlets.orders.send(order)));
    room.take_effects().into_iter().for_each(|effect| drop(outlets.effects.send(effect)));
    outlets.users.send_if_modified(|users| {
        let was = *users;
        (users.has_work, users.runs) = (room.has_moving_tasks(), room.live_run_count());
        *users != was
    });
    if outlets.status.receiver_count() > 0 {
        let new = serde_json::to_string(&room.status()).unwrap_or_default();
        outlets.status.send_if_modified(|status| std::mem::replace(status, new) != *status);
    }
    for (reply, needs_disk) in replies {
        reply(if needs_disk { written.clone() } else { Ok(()) });
    }
    written.is_ok()
}
