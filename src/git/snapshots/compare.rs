//! What differs between two snapshots.

use std::{
    ffi::OsStr,
    os::unix::ffi::OsStrExt,
    path::{Path, PathBuf},
};

use agent_room_work::SnapshotRange;
use anyhow::Result;

use super::store::Snapshots;

/// A file in a snapshot.
#[derive(Clone, PartialEq)]
pub(super) struct Blob {
    pub mode: u32,
    pub id: String,
}

/// A file that differs. It has no `before` if it was created, and no `after` if it was deleted.
pub struct FileChange {
    pub path: PathBuf,
    pub(super) before: Option<Blob>,
    pub(super) after: Option<Blob>,
}

impl Snapshots {
    /// The patch of each range, one after another.
    pub fn diff(&self, ranges: &[SnapshotRange]) -> Result<String> {
        let mut patches = String::new();
        for SnapshotRange { folder, before, after, .. } in ranges {
            let args = ["-c", "core.quotePath=false", "diff-tree", "--patch", "--find-renames", before, after];
            patches += &String::from_utf8_lossy(&self.reader(Path::new(folder)).run(&args)?);
        }
        Ok(patches)
    }

    pub fn changes(&self, folder: &Path, before: &str, after: &str) -> Result<Vec<FileChange>> {
        let output = self.reader(folder).run(&["diff-tree", "-r", "-z", "--no-renames", before, after])?;
        let fields: Vec<&[u8]> = output.split(|byte| *byte == 0).collect();
        let (pairs, _) = fields.as_chunks();
        Ok(pairs.iter().filter_map(|[header, path]| parse_change(header, path)).collect())
    }
}

/// `header` is `:MODE MODE ID ID STATUS`, as `git diff-tree` prints it before each path.
fn parse_change(header: &[u8], path: &[u8]) -> Option<FileChange> {
    let words: Vec<&str> = str::from_utf8(header).ok()?.trim_start_matches(':').split(' ').collect();
    let [mode_before, mode_after, id_before, id_after, _status] = words[..] else { return None };
    Some(FileChange {
        path: OsStr::from_bytes(path).into(),
        before: parse_blob(mode_before, id_before),
        after: parse_blob(mode_after, id_after),
    })
}

/// Git gives a mode of zero for the side on which the file does not exist.
fn parse_blob(mode: &str, id: &str) -> Option<Blob> {
    match u32::from_str_radix(mode, 8) {
        Ok(0) | Err(_) => None,
        Ok(mode) => Some(Blob { mode, id: id.into() }),
    }
}
