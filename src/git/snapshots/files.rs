//! Reading, restoring and deleting one file in the user's folder, with git's idea of its mode.

use std::{
    ffi::OsStr,
    fs::{self, Permissions},
    io::Write,
    os::unix::{
        ffi::{OsStrExt, OsStringExt},
        fs::{PermissionsExt, symlink},
    },
    path::Path,
};

use anyhow::{Context, Result};

const REGULAR_MODE: u32 = 0o100_644;
const EXECUTABLE_MODE: u32 = 0o100_755;
const LINK_MODE: u32 = 0o120_000;

/// What stands at a path, on disk or in a snapshot.
#[derive(PartialEq)]
pub enum Content {
    Absent,
    /// A file, or a link with its target for its bytes.
    File {
        mode: u32,
        bytes: Vec<u8>,
    },
    /// A folder, or something that is reached through a link.
    Other,
}

/// Whether each parent of `path` in `folder` is a real folder or does not exist. A link could lead anywhere.
pub fn is_inside(folder: &Path, path: &Path) -> bool {
    let mut parents = path.ancestors().skip(1).filter(|parent| !parent.as_os_str().is_empty());
    !parents.any(|parent| folder.join(parent).symlink_metadata().is_ok_and(|metadata| !metadata.is_dir()))
}

/// What stands at `path` in `folder`.
pub fn read(folder: &Path, path: &Path) -> Result<Content> {
    if !is_inside(folder, path) {
        return Ok(Content::Other);
    }
    let full_path = folder.join(path);
    let Ok(metadata) = full_path.symlink_metadata() else { return Ok(Content::Absent) };
    if metadata.is_symlink() {
        let target = full_path.read_link()?;
        return Ok(Content::File { mode: LINK_MODE, bytes: target.into_os_string().into_vec() });
    }
    if !metadata.is_file() {
        return Ok(Content::Other);
    }
    let is_executable = metadata.permissions().mode() & 0o100 != 0;
    let mode = if is_executable { EXECUTABLE_MODE } else { REGULAR_MODE };
    Ok(Content::File { mode, bytes: fs::read(full_path)? })
}

/// Writes a file or a link, which appears whole or not at all. A file that it replaces keeps its readers and writers.
pub fn restore(path: &Path, mode: u32, bytes: &[u8]) -> Result<()> {
    let parent = path.parent().context("it has no folder")?;
    fs::create_dir_all(parent)?;
    if mode == LINK_MODE {
        let link = tempfile::Builder::new().make_in(parent, |link| symlink(OsStr::from_bytes(bytes), link))?;
        link.persist(path)?;
        return Ok(());
    }
    let mut file = tempfile::Builder::new().permissions(Permissions::from_mode(mode & 0o777)).tempfile_in(parent)?;
    file.write_all(bytes)?;
    if let Ok(replaced) = path.symlink_metadata()
        && replaced.is_file()
    {
        file.as_file().set_permissions(kept_permissions(&replaced.permissions(), mode))?;
    }
    file.persist(path)?;
    Ok(())
}

/// The read and write bits of `replaced`. If `mode` is that of a program, whoever may read the file may also run it.
fn kept_permissions(replaced: &Permissions, mode: u32) -> Permissions {
    let read_write_bits = replaced.mode() & 0o666;
    let execute_bits = if mode == EXECUTABLE_MODE { (read_write_bits & 0o444) >> 2 } else { 0 };
    Permissions::from_mode(read_write_bits | execute_bits)
}

/// Deletes the file at `full_path`. As in git, each folder below `folder` that this leaves empty goes too.
pub fn delete(folder: &Path, full_path: &Path) -> Result<()> {
    fs::remove_file(full_path)?;
    for parent in full_path.ancestors().skip(1) {
        if parent == folder || fs::remove_dir(parent).is_err() {
            break;
        }
    }
    Ok(())
}
