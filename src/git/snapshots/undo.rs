//! Taking a run's changes back, file by file. A file is written only if it is exactly as the run left it.

use std::{
    collections::{BTreeMap, BTreeSet},
    ffi::OsStr,
    fs::{self, Permissions},
    io::Write,
    os::unix::{
        ffi::{OsStrExt, OsStringExt},
        fs::{PermissionsExt, symlink},
    },
    path::{Path, PathBuf},
};

use agent_room_protocol::tasks::{UndoAction, UndoneFile};
use agent_room_work::SnapshotRange;
use anyhow::{Context, Result};

use super::store::{Blob, FileChange, Snapshots, is_inside};

/// git's modes.
const PLAIN: u32 = 0o100_644;
const PROGRAM: u32 = 0o100_755;
const LINK: u32 = 0o120_000;

#[derive(PartialEq)]
enum Content {
    Absent,
    File {
        mode: u32,
        bytes: Vec<u8>,
    },
    /// A folder, or something behind a link.
    Other,
}

impl Snapshots {
    /// Says what becomes of each file, and with `apply` does that. `stretches` are oldest first.
    pub fn undo(&self, stretches: &[SnapshotRange], apply: bool) -> Result<Vec<UndoneFile>> {
        // With each change, whether it is the runs' alone.
        let mut changes: BTreeMap<(&str, PathBuf), (FileChange, bool)> = BTreeMap::new();
        for SnapshotRange { folder, before, after, is_late } in stretches {
            for later in self.changes(folder.as_ref(), before, after)? {
                let key = (folder.as_str(), later.path.clone());
                let whole = match changes.remove(&key) {
                    Some((earlier, is_own)) => {
                        let follows = later.before == earlier.after || later.before == earlier.before;
                        (FileChange { after: later.after, ..earlier }, is_own && follows && !is_late)
                    }
                    None => (later, !is_late),
                };
                changes.insert(key, whole);
            }
        }
        // New files go first, because one may stand where an old one is to come back.
        let mut changes: Vec<_> = changes.into_iter().collect();
        changes.sort_by_key(|(_, (change, _))| change.before.is_some());
        let is_spread = stretches.iter().any(|other| other.folder != stretches[0].folder);
        let (mut files, mut deleted) = (Vec::new(), BTreeSet::new());
        for ((folder, path), (change, is_own)) in changes {
            let (folder, shown) = (Path::new(folder), if is_spread { Path::new(folder).join(path) } else { path });
            let whole = folder.join(&change.path);
            let now =
                if !apply && goes_with(&whole, &deleted) { Ok(Content::Absent) } else { present(folder, &change.path) };
            let action = now.and_then(|now| self.undo_file(folder, &change, now, is_own, apply));
            let action = action.with_context(|| format!("cannot undo {}", shown.display()))?;
            deleted.extend((action == Some(UndoAction::Delete)).then_some(whole));
            files.extend(action.map(|action| UndoneFile { path: shown.to_string_lossy().into(), action }));
        }
        files.sort_by(|one, other| one.path.cmp(&other.path));
        Ok(files)
    }

    /// Gives nothing for a file that is as it was.
    fn undo_file(
        &self,
        folder: &Path,
        change: &FileChange,
        now: Content,
        is_own: bool,
        apply: bool,
    ) -> Result<Option<UndoAction>> {
        let (before, after) =
            (self.content(folder, change.before.as_ref())?, self.content(folder, change.after.as_ref())?);
        let path = folder.join(&change.path);
        Ok(Some(match before {
            before if before == now => return Ok(None),
            Content::Absent if path.symlink_metadata().is_err() => return Ok(None),
            _ if now != after || !is_own => UndoAction::Refuse,
            Content::File { mode, bytes } => {
                apply.then(|| restore(&path, mode, &bytes)).transpose().map(|_| UndoAction::Restore)?
            }
            _ => apply.then(|| delete(folder, &path)).transpose().map(|_| UndoAction::Delete)?,
        }))
    }

    fn content(&self, folder: &Path, blob: Option<&Blob>) -> Result<Content> {
        let Some(Blob { mode, id }) = blob else { return Ok(Content::Absent) };
        Ok(Content::File { mode: *mode, bytes: self.reader(folder).run(&["cat-file", "blob", id])? })
    }
}

/// Whether nothing will stand at `path` once those files have been deleted.
fn goes_with(path: &Path, deleted: &BTreeSet<PathBuf>) -> bool {
    let is_emptied = || {
        let mut entries = fs::read_dir(path).into_iter().flatten().flatten();
        deleted.iter().any(|file| file.starts_with(path)) && entries.all(|entry| goes_with(&entry.path(), deleted))
    };
    path.ancestors().any(|part| deleted.contains(part)) || is_emptied()
}

fn present(folder: &Path, path: &Path) -> Result<Content> {
    let whole = folder.join(path);
    Ok(match whole.symlink_metadata() {
        _ if !is_inside(folder, path) => Content::Other,
        Err(_) => Content::Absent,
        Ok(file) if file.is_symlink() => {
            Content::File { mode: LINK, bytes: whole.read_link()?.into_os_string().into_vec() }
        }
        Ok(file) if file.is_file() => Content::File {
            mode: if file.permissions().mode() & 0o100 == 0 { PLAIN } else { PROGRAM },
            bytes: fs::read(whole)?,
        },
        Ok(_) => Content::Other,
    })
}

/// The file appears whole or not at all, and keeps who may read it.
fn restore(path: &Path, mode: u32, bytes: &[u8]) -> Result<()> {
    let parent = path.parent().context("it has no folder")?;
    fs::create_dir_all(parent)?;
    let mut builder = tempfile::Builder::new();
    if mode == LINK {
        return Ok(builder.make_in(parent, |link| symlink(OsStr::from_bytes(bytes), link))?.persist(path)?);
    }
    let mut file = builder.permissions(Permissions::from_mode(mode & 0o777)).tempfile_in(parent)?;
    file.write_all(bytes)?;
    if let Some(old) = path.symlink_metadata().ok().filter(fs::Metadata::is_file) {
        let access = old.permissions().mode() & 0o666;
        let runners = if mode == PROGRAM { (access & 0o444) >> 2 } else { 0 };
        file.as_file().set_permissions(Permissions::from_mode(access | runners))?;
    }
    Ok(file.persist(path).map(drop)?)
}

/// As in git, a folder that this leaves empty goes too.
fn delete(folder: &Path, path: &Path) -> Result<()> {
    fs::remove_file(path)?;
    let _ = path.ancestors().skip(1).take_while(|parent| *parent != folder).try_for_each(fs::remove_dir);
    Ok(())
}
