//! Where a room's files lie in a data directory.

use std::{
    fs::{DirBuilder, OpenOptions},
    io,
    os::unix::fs::{DirBuilderExt, OpenOptionsExt},
    path::{Path, PathBuf},
};

use agent_room_protocol::{RoomName, ids, text};

use crate::{Holder, transcript};

/// Creates a directory and its parents, for the user alone.
pub fn create_private_dir(path: &Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(path)
}

/// Options that create a file for the user alone.
pub fn private_file() -> OpenOptions {
    let mut options = OpenOptions::new();
    options.create(true).mode(0o600);
    options
}

#[derive(Clone, Debug)]
pub struct DataDir(pub PathBuf);

impl DataDir {
    pub fn archives(&self) -> PathBuf {
        self.0.join("archives")
    }

    /// The files of `room`. They have the name that agent-room-cli gave them, unless another room has that name:
    /// it turns both `api:v2` and `api v2` into `api_v2`, and every Chinese name into `_`.
    pub fn room(&self, room: &RoomName) -> RoomFiles {
        let files = |stem: String| RoomFiles { room: room.clone(), dir: self.clone(), stem };
        let readable = text::replace_runs(room, |c| c.is_alphanumeric() || matches!(c, '.' | '_' | '-'), '_');
        let distinct = files(format!("{}-{}", text::head(&readable, 150), ids::digest(room, 8)));
        if distinct.transcript().exists() {
            return distinct;
        }
        let old = files(old_stem(room));
        match old.owner() {
            Some(owner) if owner == **room => old,
            // A transcript that was copied or renamed by hand belongs to the room of its new name.
            Some(owner) if old_stem(&owner).eq_ignore_ascii_case(&old.stem) => distinct,
            _ if room.is_ascii() => old,
            _ => distinct,
        }
    }
}

fn old_stem(room: &str) -> String {
    text::replace_runs(room, |c| c.is_ascii_alphanumeric() || matches!(c, '.' | '_' | '-'), '_')
}

#[derive(Clone, Debug)]
pub struct RoomFiles {
    pub room: RoomName,
    pub dir: DataDir,
    stem: String,
}

impl RoomFiles {
    pub fn transcript(&self) -> PathBuf {
        self.dir.0.join(format!("{}.jsonl", self.stem))
    }

    pub(crate) fn lock(&self) -> PathBuf {
        self.dir.0.join(format!("{}.lock", self.stem))
    }

    pub fn archives(&self) -> PathBuf {
        self.dir.archives().join(&self.stem)
    }

    /// Where the snapshots of runs' folders are kept.
    pub fn snapshots(&self) -> PathBuf {
        self.dir.0.join("snapshots").join(&self.stem)
    }

    /// An attachment's path within the data directory. The id comes from a file that people can edit.
    pub(crate) fn attachment_name(&self, id: &str) -> String {
        format!("attachments/{}/{}.txt", self.stem, old_stem(id))
    }

    /// The room that first used these files.
    fn owner(&self) -> Option<String> {
        let first = transcript::first_event(&self.transcript());
        first.map(|event| event.room).or_else(|| Some(Holder::last(self)?.room.to_string()))
    }
}
