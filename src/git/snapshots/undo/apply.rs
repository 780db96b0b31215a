//! Changing the user's files, once they have been checked and saved.

use std::{
    collections::{BTreeSet, HashSet},
    ffi::OsString,
    fs::{self, File, Metadata, Permissions},
    io,
    os::unix::{
        ffi::OsStringExt,
        fs::{OpenOptionsExt, PermissionsExt, symlink},
    },
    path::{Path, PathBuf},
};

use super::{
    check::{self, CHANGED_SINCE, Direction, Step, StepState},
    journal::{self, Journal},
};
use crate::git::snapshots::{
    blobs::BlobReader,
    changes::{self, Content, EXECUTABLE_MODE, LINK_MODE, Version},
    history::NetChange,
};

/// A file is written under this name beside its place, and then renamed. The name is always the same, so that the file
/// which a crash has left can be found.
const PARTIAL_FILE: &str = ".agent-room-partial";

pub fn remove_partial_files(journal: &Journal) {
    let partial_files = journal.changes.iter().map(|change| change.full_path().with_file_name(PARTIAL_FILE));
    for path in partial_files.collect::<BTreeSet<_>>() {
        let _ = fs::remove_file(path);
    }
}

/// Carries out the steps that are allowed. One that fails does not stop the others.
pub fn apply_all(steps: &mut [Step], direction: Direction, journal: &Journal, blobs: &mut BlobReader) {
    let deletion_count = steps.partition_point(|step| direction.target(&step.change).is_none());
    let (deletions, writes) = steps.split_at_mut(deletion_count);
    let mut applier = Applier { direction, journal, blobs, real_folders: HashSet::new() };
    for step in deletions {
        applier.apply(step);
    }
    // The deepest folder goes first. One that is not empty stays.
    for folder in journal.leaving_folders(direction).keys().rev() {
        let _ = fs::remove_dir(folder);
    }
    for step in writes {
        applier.apply(step);
    }
}

struct Applier<'a> {
    direction: Direction,
    journal: &'a Journal,
    blobs: &'a mut BlobReader,
    /// The folders that are known to exist, and to be no links.
    real_folders: HashSet<PathBuf>,
}

impl Applier<'_> {
    fn apply(&mut self, step: &mut Step) {
        let StepState::Allowed(checked) = &step.state else { return };
        let path = step.change.full_path();
        let outcome = match self.direction.target(&step.change) {
            None if check::is_unchanged(&path, checked.as_ref()) => fs::remove_file(&path).map(|()| StepState::Done),
            None => Ok(StepState::Refused(CHANGED_SINCE)),
            Some(target) => self.write(&step.change, target, checked.as_ref()),
        };
        step.state = outcome.unwrap_or_else(StepState::Failed);
    }

    fn write(&mut self, change: &NetChange, target: &Version, checked: Option<&Metadata>) -> io::Result<StepState> {
        let path = change.full_path();
        self.make_parents(Path::new(&change.folder), &change.path)?;
        let partial = path.with_file_name(PARTIAL_FILE);
        let written = match self.direction {
            Direction::Undo => self.write_from_snapshot(&partial, target, permissions_for(change, target, checked)),
            Direction::Redo => journal::duplicate(&self.journal.saved_copy(change), &partial),
        };
        let outcome = match written {
            Ok(()) if check::is_unchanged(&path, checked) => fs::rename(&partial, &path).map(|()| StepState::Done),
            Ok(()) => Ok(StepState::Refused(CHANGED_SINCE)),
            Err(error) => Err(error),
        };
        if !matches!(outcome, Ok(StepState::Done)) {
            let _ = fs::remove_file(partial);
        }
        outcome
    }

    fn write_from_snapshot(&mut self, path: &Path, version: &Version, permissions: Option<u32>) -> io::Result<()> {
        let Content::Blob(id) = &version.content else { return Err(io::Error::other("it was too large to store")) };
        if version.git_mode == LINK_MODE {
            let mut link_target = Vec::new();
            self.blobs.copy(id, &mut link_target)?;
            return symlink(OsString::from_vec(link_target), path);
        }
        let first_permissions = permissions.unwrap_or(version.git_mode) & 0o777;
        let mut file = File::options().write(true).create_new(true).mode(first_permissions).open(path)?;
        self.blobs.copy(id, &mut file)?;
        // The umask has had its say in the first permissions.
        permissions.map_or(Ok(()), |exact| file.set_permissions(Permissions::from_mode(exact)))
    }

    /// Makes the folders that lead to `path`, with the permissions that they had. It fails at a link, which could lead
    /// anywhere.
    fn make_parents(&mut self, root: &Path, path: &Path) -> io::Result<()> {
        let mut folder = root.to_path_buf();
        for name in path.parent().into_iter().flatten() {
            folder.push(name);
            if self.real_folders.contains(&folder) {
                continue;
            }
            match fs::create_dir(&folder) {
                Ok(()) => {
                    if let Some(permissions) = self.journal.returning_folders(self.direction).get(&*folder) {
                        fs::set_permissions(&folder, Permissions::from_mode(permissions | 0o700))?;
                    }
                }
                Err(_) if folder.symlink_metadata().is_ok_and(|metadata| metadata.is_dir()) => {}
                Err(error) => return Err(error),
            }
            self.real_folders.insert(folder.clone());
        }
        Ok(())
    }
}

/// The permissions from before the runs, unless the runs left them alone: then the user may have changed them since.
fn permissions_for(change: &NetChange, target: &Version, replaced: Option<&Metadata>) -> Option<u32> {
    let Some(current) = replaced.and_then(changes::permissions_of) else { return target.permissions };
    let after_runs = change.after.as_ref().and_then(|version| version.permissions);
    match target.permissions {
        Some(own) if Some(own) == after_runs => Some(current),
        Some(own) => Some(own),
        // Only git's mode is known. If that is a program's, whoever may read the file may also run it.
        None if target.git_mode == EXECUTABLE_MODE => Some((current & 0o666) | ((current & 0o444) >> 2)),
        None => Some(current & 0o666),
    }
}
