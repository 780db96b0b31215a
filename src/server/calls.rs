//! Calling the human with their notify command, and keeping the room open for the answer.
//!
//! The room only says how far its calls have come. All else happens here, beside it, so nothing waits for the command.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use agent_room_protocol::{
    Redacted, RoomKey, Time,
    calls::{Call, CallKind, Notification},
};
use anyhow::{Result, anyhow, bail};
use tokio::{
    task::spawn_blocking,
    time::{sleep, timeout},
};
use tracing::{info, warn};

use super::{
    auth::credentials::{BrowserSession, all_rooms},
    lifetime::CallProgress,
    open_room::{LAST_CALL_TIMEOUT, OpenRoom},
    web,
};
use crate::{
    config::user::UserConfig,
    discovery::{
        call_record::{self, CallRecord},
        hub,
    },
    launch::notify,
};

/// Calls that follow each other more closely than this go out as one.
const QUIET_TIME: Duration = Duration::from_secs(2);
/// The longest that a call waits for others to join it.
const MAX_GATHERING_TIME: Duration = Duration::from_secs(10);

pub struct Notifier {
    room: Arc<OpenRoom>,
    record: CallRecord,
}

impl Notifier {
    /// Calls the human about the room until it closes.
    pub async fn start(room: Arc<OpenRoom>) {
        // A room with no record has had no notify command, so its past is no news.
        let mut record = CallRecord::read(&room.key).unwrap_or(CallRecord { seq: u64::MAX, failure: None });
        record.seq = record.seq.min(room.opened_seq);
        let notifier = Self { room, record };
        if UserConfig::read().is_ok_and(|config| config.notify.is_some()) {
            // If this server dies before its first call, the next one knows where to begin.
            notifier.save_record().await;
        }
        tokio::spawn(notifier.run());
    }

    async fn run(mut self) {
        let mut is_closing = false;
        while !is_closing {
            self.catch_up().await;
            is_closing = self.wait_for(|calls| calls.is_pending() || calls.is_closing).await.is_closing;
        }
        if self.room.keep_alive.borrow().calls.is_pending() {
            self.catch_up().await;
        }
        self.room.keep_alive.send_modify(|users| users.calls.has_ended = true);
    }

    /// Deals with all that has come up so far. The settings are read each time, so that a change needs no restart.
    async fn catch_up(&mut self) {
        if !is_off(&UserConfig::read()) {
            self.gather().await;
        }
        let config = UserConfig::read();
        let due_seq = self.room.keep_alive.borrow().calls.due_seq;
        let called_seq = self.record.seq;
        let news = self.room.writer.run(move |room| (room.calls_after(called_seq), room.seq())).await;
        let mut stay_until = None;
        if let Ok((calls, seq)) = news {
            self.record.seq = seq;
            if is_off(&config) {
                self.record.failure = None;
                CallRecord::remove(&self.room.key);
            } else {
                self.call(&calls, &config).await;
                stay_until = self.stay_until(&config).await;
            }
        }
        self.room.keep_alive.send_modify(|users| {
            users.calls.done_seq = due_seq;
            users.calls.stay_until = stay_until;
        });
    }

    /// Waits for a burst to end.
    async fn gather(&self) {
        let start = Instant::now();
        let mut seen = self.room.keep_alive.borrow().calls;
        while !seen.is_closing && start.elapsed() + QUIET_TIME <= MAX_GATHERING_TIME {
            let change = self.wait_for(move |calls| calls.due_seq != seen.due_seq || calls.is_closing);
            let Ok(changed) = timeout(QUIET_TIME, change).await else { return };
            seen = changed;
        }
    }

    async fn call(&mut self, calls: &[Call], config: &Result<UserConfig>) {
        let Some(notification) = Notification::about(&self.room.files.room, calls) else { return };
        // The record comes first, so that a crash can never lead to a second call.
        self.save_record().await;
        let outcome = match config {
            Ok(config) => self.run_command(config, &notification, &self.url_for(calls)).await,
            Err(error) => Err(anyhow!("{error:#}")),
        };
        let failure = outcome.err().map(|error| Redacted::new(&format!("{error:#}")));
        info!(calls = calls.len(), has_failed = failure.is_some(), "ran the notify command");
        if let Some(why) = &failure
            && self.record.failure.is_none()
        {
            let notice = call_record::describe_failure(why);
            self.room.writer.tell(move |room| room.notice(&notice));
        }
        if failure != self.record.failure {
            self.record.failure = failure;
            self.save_record().await;
        }
    }

    async fn run_command(&self, config: &UserConfig, notification: &Notification, url: &str) -> Result<()> {
        let Some(command) = &config.notify else { return Ok(()) };
        let last_moment = async {
            self.wait_for(|calls| calls.is_closing).await;
            sleep(LAST_CALL_TIMEOUT).await;
        };
        tokio::select! {
            outcome = notify::run(command, notification, url, config.notify_timeout) => outcome,
            () = last_moment => bail!("`{}` had not ended when the room closed", command.program.display()),
        }
    }

    /// Where to answer. It holds no credential, because a notification may pass through other people's servers.
    fn url_for(&self, calls: &[Call]) -> String {
        let key = &self.room.key;
        let home = match (tunnel_origin(key), hub::running()) {
            (Some(tunnel), _) => tunnel,
            // The hub can also open a room that has closed by then.
            (None, Some(hub)) => format!("{}/r/{key}", tunnel_origin(&all_rooms()).unwrap_or(hub.url())),
            (None, None) => self.room.url.clone(),
        };
        format!("{home}/{}", web::view_of(calls))
    }

    /// The room stays for what needs the human, and for a task's end too if a browser could come to look at it.
    async fn stay_until(&self, config: &Result<UserConfig>) -> Option<Instant> {
        let stay = config.as_ref().ok()?.stay;
        let since = Time::now().before(stay);
        let mut calls = self.room.writer.run(move |room| room.calls_since(since)).await.ok()?;
        let has_browser = BrowserSession::all().any(|session| session.key == self.room.key);
        calls.retain(|call| match call.kind {
            CallKind::NeedsYou => true,
            CallKind::Failed | CallKind::Ready => has_browser && call.task.is_some(),
            CallKind::Landed => false,
        });
        let newest = calls.iter().map(|call| call.at).max()?;
        Some(Instant::now() + newest.since(since).min(stay))
    }

    /// On a full disk the human is still called, although a crash could then repeat the call.
    async fn save_record(&self) {
        let record = self.record.clone();
        let key = self.room.key.clone();
        if let Ok(Err(error)) = spawn_blocking(move || record.save(&key)).await {
            warn!("cannot record a notification: {error:#}");
        }
    }

    async fn wait_for(&self, condition: impl Fn(&CallProgress) -> bool) -> CallProgress {
        let mut users = self.room.keep_alive.subscribe();
        // The room holds the sender, so the channel cannot close.
        users.wait_for(|users| condition(&users.calls)).await.map(|users| users.calls).unwrap_or_default()
    }
}

fn tunnel_origin(key: &RoomKey) -> Option<String> {
    BrowserSession::newest_tunnel(key)?.public
}

/// A file that cannot be read may have a notify command, so a call is tried, and fails with the reason.
fn is_off(config: &Result<UserConfig>) -> bool {
    config.as_ref().is_ok_and(|config| config.notify.is_none())
}
