//! Keeping the list of all rooms up to date, for as long as a browser reads it.

use std::{collections::BTreeMap, sync::Arc, time::Duration};

use agent_room_protocol::RoomKey;
use anyhow::Result;
use tokio::{
    sync::{Notify, watch},
    task::JoinSet,
    time::sleep,
};

use super::summary::RoomSummary;
use crate::discovery::{
    following::{self, Reading, Source},
    registry_changes,
};

/// The rooms are still followed for this long after the last reader has gone, because starting again reads the
/// transcript of every closed room.
const LINGER: Duration = Duration::from_secs(10 * 60);

/// A room has no summary until it has been read.
pub type Summaries = BTreeMap<RoomKey, Option<RoomSummary>>;

pub struct RoomListWatcher {
    /// There is no list while the rooms are not followed.
    list: watch::Sender<Option<Summaries>>,
    reader_came: Notify,
}

impl RoomListWatcher {
    pub fn start() -> Result<Arc<Self>> {
        let watcher = Arc::new(Self { list: watch::Sender::default(), reader_came: Notify::new() });
        tokio::spawn(Arc::clone(&watcher).run(registry_changes::subscribe()?));
        Ok(watcher)
    }

    pub fn subscribe(&self) -> watch::Receiver<Option<Summaries>> {
        self.reader_came.notify_one();
        self.list.subscribe()
    }

    async fn run(self: Arc<Self>, registry_changes: watch::Receiver<()>) {
        loop {
            self.reader_came.notified().await;
            tokio::select! {
                () = self.follow_all(registry_changes.clone()) => {}
                () = self.wait_until_unread() => self.list.send_modify(|list| *list = None),
            }
        }
    }

    async fn wait_until_unread(&self) {
        loop {
            self.list.closed().await;
            sleep(LINGER).await;
            if self.list.is_closed() {
                return;
            }
        }
    }

    async fn follow_all(&self, mut registry_changes: watch::Receiver<()>) {
        // Each set has one task, which ends when the set is dropped.
        let mut followers: BTreeMap<RoomKey, JoinSet<()>> = BTreeMap::new();
        loop {
            // A folder that cannot be read just now is read again at the next change.
            let sources = Source::all().unwrap_or_default();
            followers.retain(|key, _| sources.iter().any(|source| source.key == *key));
            for source in sources {
                followers.entry(source.key.clone()).or_insert_with(|| self.follow(source, registry_changes.clone()));
            }
            self.list.send_modify(|list| {
                let mut known = list.take().unwrap_or_default();
                *list = Some(followers.keys().map(|key| (key.clone(), known.remove(key).flatten())).collect());
            });
            // Deleting a closed room's files changes nothing in the registry, so a new reader leads to a look too.
            tokio::select! {
                Ok(()) = registry_changes.changed() => {}
                () = self.reader_came.notified() => {}
            }
        }
    }

    fn follow(&self, source: Source, registry_changes: watch::Receiver<()>) -> JoinSet<()> {
        let list = self.list.clone();
        let mut follower = JoinSet::new();
        follower.spawn(following::follow(source, registry_changes, move |reading| put_in_list(&list, reading)));
        follower
    }
}

fn put_in_list(list: &watch::Sender<Option<Summaries>>, Reading { snapshot, .. }: Reading) {
    let key = snapshot.key.clone();
    let summary = Some(RoomSummary::of(snapshot));
    list.send_if_modified(|list| {
        let Some(summaries) = list else { return false };
        summaries.insert(key, summary.clone()) != Some(summary)
    });
}
