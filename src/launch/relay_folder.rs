//! A relay's private folder, for its socket and its driver's files. A relay can live for months, and macOS sweeps
//! `$TMPDIR` after three days, so the folder is in `~/.agent-room`.

use std::{
    env,
    fs::{self, File, Permissions},
    os::unix::fs::PermissionsExt,
    path::Path,
    time::Duration,
};

use anyhow::{Context, Result};
use tempfile::TempDir;
use tracing::warn;

use crate::config::paths;

/// A socket's whole path can have 103 bytes on macOS. The folder's own name and the socket's take the rest.
const MAX_PARENT_BYTES: usize = 103 - "/ar-123456/relay".len();
/// A folder that is younger than this may be about to be locked.
const MIN_ABANDONED_AGE: Duration = Duration::from_secs(60);

/// The folder is locked while its relay lives, and removed when this is dropped.
pub struct RelayFolder {
    folder: TempDir,
    _lock: File,
}

impl RelayFolder {
    pub fn create() -> Result<Self> {
        let mut parent = paths::folder("relays")?;
        remove_abandoned(&parent);
        if parent.as_os_str().len() > MAX_PARENT_BYTES {
            warn!("the home directory's path is too long for a socket, so the relay's is in TMPDIR");
            parent = env::temp_dir();
        }
        let folder =
            tempfile::Builder::new().prefix("ar-").permissions(Permissions::from_mode(0o700)).tempdir_in(&parent);
        let folder = folder.with_context(|| format!("cannot make a folder in {}", parent.display()))?;
        let lock = File::open(folder.path())?;
        lock.lock_shared()?;
        Ok(Self { folder, _lock: lock })
    }

    pub fn path(&self) -> &Path {
        self.folder.path()
    }
}

/// A relay that is killed leaves its folder.
fn remove_abandoned(parent: &Path) {
    for entry in fs::read_dir(parent).into_iter().flatten().flatten() {
        let age = entry.metadata().and_then(|metadata| metadata.modified()).ok().and_then(|time| time.elapsed().ok());
        if age > Some(MIN_ABANDONED_AGE) && File::open(entry.path()).is_ok_and(|folder| folder.try_lock().is_ok()) {
            let _ = fs::remove_dir_all(entry.path());
        }
    }
}
