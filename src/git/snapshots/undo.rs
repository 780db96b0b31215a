//! Taking the changes of runs back, file by file. A file is written only if it is exactly as the runs left it.

use std::{
    collections::{BTreeMap, BTreeSet, btree_map::Entry},
    fs,
    path::{Path, PathBuf},
};

use agent_room_protocol::tasks::{UndoAction, UndoneFile};
use agent_room_work::SnapshotRange;
use anyhow::{Context, Result};

use super::{
    compare::{Blob, FileChange},
    files::{self, Content},
    store::Snapshots,
};

/// All that the runs did to one file, from before the first run to after the last.
struct NetChange {
    folder: PathBuf,
    change: FileChange,
    /// Whether someone else may have had a part in it: the file changed between two runs, or a snapshot was late.
    may_hold_other_edits: bool,
}

impl NetChange {
    fn full_path(&self) -> PathBuf {
        self.folder.join(&self.change.path)
    }

    fn add_later(&mut self, later: FileChange) {
        let is_continuous = later.before == self.change.after || later.before == self.change.before;
        self.may_hold_other_edits |= !is_continuous;
        self.change.after = later.after;
    }
}

impl Snapshots {
    /// Says what undoing `ranges`, which are oldest first, does to each file. With `apply`, it also does that.
    pub fn undo(&self, ranges: &[SnapshotRange], apply: bool) -> Result<Vec<UndoneFile>> {
        let mut changes = self.net_changes(ranges)?;
        // New files go first, because one may stand where an old one is to come back.
        changes.sort_by_key(|net| net.change.before.is_some());
        let has_several_folders = ranges.iter().any(|range| range.folder != ranges[0].folder);
        let mut undone = Vec::new();
        let mut pretended_deletions = BTreeSet::new();
        for net in changes {
            let shown_path = if has_several_folders { net.full_path() } else { net.change.path.clone() };
            let action = self.undo_file(&net, &pretended_deletions, apply);
            let Some(action) = action.with_context(|| format!("cannot undo {}", shown_path.display()))? else {
                continue;
            };
            if action == UndoAction::Delete && !apply {
                pretended_deletions.insert(net.full_path());
            }
            undone.push(UndoneFile { path: shown_path.to_string_lossy().into(), action });
        }
        undone.sort_by(|one, other| one.path.cmp(&other.path));
        Ok(undone)
    }

    fn net_changes(&self, ranges: &[SnapshotRange]) -> Result<Vec<NetChange>> {
        let mut by_file: BTreeMap<(&str, PathBuf), NetChange> = BTreeMap::new();
        for range in ranges {
            for change in self.changes(Path::new(&range.folder), &range.before, &range.after)? {
                let net = match by_file.entry((&range.folder, change.path.clone())) {
                    Entry::Vacant(entry) => {
                        entry.insert(NetChange { folder: (&range.folder).into(), change, may_hold_other_edits: false })
                    }
                    Entry::Occupied(mut entry) => {
                        entry.get_mut().add_later(change);
                        entry.into_mut()
                    }
                };
                net.may_hold_other_edits |= range.is_late;
            }
        }
        Ok(by_file.into_values().collect())
    }

    /// Returns `None` for a file that is already as it was before the runs. `pretended_deletions` are the files that a
    /// dry run would have deleted by now.
    fn undo_file(
        &self,
        net: &NetChange,
        pretended_deletions: &BTreeSet<PathBuf>,
        apply: bool,
    ) -> Result<Option<UndoAction>> {
        let full_path = net.full_path();
        let current = if is_gone_after(pretended_deletions, &full_path) {
            Content::Absent
        } else {
            files::read(&net.folder, &net.change.path)?
        };
        let before = self.content(&net.folder, net.change.before.as_ref())?;
        let after = self.content(&net.folder, net.change.after.as_ref())?;

        let is_deleted_already = before == Content::Absent && full_path.symlink_metadata().is_err();
        if current == before || is_deleted_already {
            return Ok(None);
        }
        if current != after || net.may_hold_other_edits {
            return Ok(Some(UndoAction::Refuse));
        }
        if let Content::File { mode, bytes } = before {
            if apply {
                files::restore(&full_path, mode, &bytes)?;
            }
            return Ok(Some(UndoAction::Restore));
        }
        if apply {
            files::delete(&net.folder, &full_path)?;
        }
        Ok(Some(UndoAction::Delete))
    }

    fn content(&self, folder: &Path, blob: Option<&Blob>) -> Result<Content> {
        let Some(blob) = blob else { return Ok(Content::Absent) };
        Ok(Content::File { mode: blob.mode, bytes: self.reader(folder).run(&["cat-file", "blob", &blob.id])? })
    }
}

/// Whether nothing would stand at `path` after `deletions`: it is one of them, it lies below one, or it is a folder that
/// they leave empty.
fn is_gone_after(deletions: &BTreeSet<PathBuf>, path: &Path) -> bool {
    if path.ancestors().any(|ancestor| deletions.contains(ancestor)) {
        return true;
    }
    if !deletions.iter().any(|deleted| deleted.starts_with(path)) {
        return false;
    }
    let Ok(entries) = fs::read_dir(path) else { return true };
    entries.flatten().all(|entry| is_gone_after(deletions, &entry.path()))
}
