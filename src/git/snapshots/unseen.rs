//! Finding the changes that a run's snapshots do not hold, so that a diff can say what it lacks.

use std::{
    collections::BTreeMap,
    os::unix::fs::MetadataExt,
    path::Path,
    time::{Duration, SystemTime},
};

use agent_room_archives::readable_paths_in;
use agent_room_protocol::changes::{UnseenChange, UnseenReason};

use super::{listing, store::Snapshots, survey::Survey};

/// The most entries that are looked at in one folder that is left out, such as `node_modules`.
const MAX_ENTRIES_CHECKED: usize = 200_000;

/// The changes, with their paths from the repository's root.
pub fn find(store: &Snapshots, before: &Survey, after: &Survey) -> Vec<UnseenChange> {
    let mut reasons = BTreeMap::new();
    for (path, left_out) in after.left_out.iter().chain(&before.left_out) {
        reasons.insert(path.to_path_buf(), left_out.reason);
    }
    let mut unseen = Vec::new();
    for (path, reason) in reasons {
        if reason == UnseenReason::Unlisted {
            unseen.push(unseen_change(before, &path, reason));
            continue;
        }
        match has_changed(store, before, &path) {
            Some(true) => unseen.push(unseen_change(before, &path, reason)),
            Some(false) => {}
            None => unseen.push(unseen_change(before, &path, UnseenReason::Unchecked)),
        }
    }
    for repository in &before.repositories {
        let folder = before.folder.join(repository);
        if !listing::is_repository(&folder) {
            unseen.push(unseen_change(before, &folder.join(".git"), UnseenReason::DeletedRepository));
        }
    }
    unseen
}

fn unseen_change(survey: &Survey, full_path: &Path, reason: UnseenReason) -> UnseenChange {
    let path = full_path.strip_prefix(&survey.root).unwrap_or(full_path).to_string_lossy();
    let path = if path.is_empty() { "." } else { &path };
    UnseenChange { path: format!("{path}{}", if full_path.is_dir() { "/" } else { "" }), reason }
}

/// Whether anything at or below `path` has been written, added, renamed or deleted since the survey. Each of those sets
/// the change time of a file or of its folder. Returns `None` if there is too much to check.
fn has_changed(store: &Snapshots, since: &Survey, path: &Path) -> Option<bool> {
    let mut to_check = vec![path.to_path_buf()];
    for _ in 0..MAX_ENTRIES_CHECKED {
        let Some(path) = to_check.pop() else { return Some(false) };
        if store.is_own_file(&since.folder, &path) {
            continue;
        }
        let Ok(metadata) = path.symlink_metadata() else { return Some(true) };
        let since_epoch = Duration::new(metadata.ctime().max(0) as u64, metadata.ctime_nsec() as u32);
        if SystemTime::UNIX_EPOCH + since_epoch > since.taken_at {
            return Some(true);
        }
        if metadata.is_dir() {
            to_check.extend(readable_paths_in(&path));
        }
    }
    None
}
