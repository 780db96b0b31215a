//! Whether a file may be changed. It may only if it is exactly as the runs, or the undo, have left it.

use std::{
    collections::{BTreeSet, HashMap},
    fs::{File, Metadata},
    io,
    os::unix::{ffi::OsStrExt, fs::MetadataExt},
    path::{Path, PathBuf},
};

use agent_room_archives::readable_paths_in;

use crate::git::snapshots::{
    blobs::BlobReader,
    changes::{self, Content, Folders, Version},
    history::{Doubt, NetChange},
    lookup::{Found, Lookup},
};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Direction {
    Undo,
    Redo,
}

impl Direction {
    /// The version that must be there.
    pub(super) fn source(self, change: &NetChange) -> Option<&Version> {
        if self == Self::Undo { change.after.as_ref() } else { change.before.as_ref() }
    }

    /// The version that is to be there.
    pub(super) fn target(self, change: &NetChange) -> Option<&Version> {
        if self == Self::Undo { change.before.as_ref() } else { change.after.as_ref() }
    }
}

pub struct Step {
    pub change: NetChange,
    pub state: StepState,
}

pub enum StepState {
    /// The file is as it is to be.
    Needless,
    /// It may be changed. This is the file that was checked, if there is one.
    Allowed(Option<Metadata>),
    Refused(&'static str),
    Done,
    Failed(io::Error),
}

pub const CHANGED_SINCE: &str = "it has changed since";

impl Step {
    pub fn is_allowed(&self) -> bool {
        matches!(self.state, StepState::Allowed(_))
    }

    pub fn has_failed(&self) -> bool {
        matches!(self.state, StepState::Failed(_))
    }

    /// Whether the file is now as it was to be.
    pub fn has_arrived(&self) -> bool {
        matches!(self.state, StepState::Needless | StepState::Done)
    }
}

/// Checks each change, and puts the deletions first, because a file may stand where another is to come back.
/// `leaving_folders` are those that will be removed if the deletions leave them empty.
pub fn check_all(
    mut changes: Vec<NetChange>,
    direction: Direction,
    leaving_folders: &Folders,
    blobs: &mut BlobReader,
) -> Vec<Step> {
    changes.sort_by_key(|change| direction.target(change).is_some());
    let mut checker =
        Checker { direction, leaving_folders, blobs, lookups: HashMap::new(), leaving_files: BTreeSet::new() };
    let mut steps = Vec::new();
    for change in changes {
        let state = checker.check(&change).unwrap_or_else(StepState::Failed);
        let step = Step { change, state };
        if step.is_allowed() && direction.target(&step.change).is_none() {
            checker.leaving_files.insert(step.change.full_path());
        }
        steps.push(step);
    }
    steps
}

struct Checker<'a> {
    direction: Direction,
    leaving_folders: &'a Folders,
    leaving_files: BTreeSet<PathBuf>,
    blobs: &'a mut BlobReader,
    lookups: HashMap<String, Lookup>,
}

impl Checker<'_> {
    fn check(&mut self, change: &NetChange) -> io::Result<StepState> {
        let source = self.direction.source(change);
        let target = self.direction.target(change);
        if changes::are_same(source, target) {
            return Ok(StepState::Needless);
        }
        let folder = Path::new(&change.folder);
        let lookup = self.lookups.entry(change.folder.clone()).or_insert_with(|| Lookup::new(folder));
        let in_the_way = match lookup.find(&change.path) {
            Found::Entry { path, metadata } if path == *change.path && !metadata.is_dir() => {
                return self.check_file(change, *metadata);
            }
            Found::Entry { path, .. } | Found::Obstacle(path) => Some(folder.join(path)),
            Found::Nothing => None,
            Found::Unreadable => return Ok(StepState::Refused("it cannot be read")),
        };
        Ok(if target.is_none() {
            StepState::Needless
        } else if source.is_some() {
            StepState::Refused(CHANGED_SINCE)
        } else if in_the_way.is_some_and(|path| !self.is_leaving(&path)) {
            StepState::Refused("something else stands in its place")
        } else {
            allow_unless_in_doubt(change, None)
        })
    }

    fn check_file(&mut self, change: &NetChange, metadata: Metadata) -> io::Result<StepState> {
        let source = self.direction.source(change);
        let target = self.direction.target(change);
        let path = change.full_path();
        Ok(if self.is_version(&path, &metadata, source, target)? {
            allow_unless_in_doubt(change, Some(metadata))
        } else if self.is_version(&path, &metadata, target, source)? {
            StepState::Needless
        } else {
            StepState::Refused(CHANGED_SINCE)
        })
    }

    /// Whether the file is `version`. Its permissions count only where they tell that from the `other` version.
    fn is_version(
        &mut self,
        path: &Path,
        metadata: &Metadata,
        version: Option<&Version>,
        other: Option<&Version>,
    ) -> io::Result<bool> {
        let Some(version) = version else { return Ok(false) };
        let do_permissions_count = other.is_some_and(|other| version.has_other_permissions_than(other));
        if version.git_mode != changes::git_mode_of(metadata)
            || (do_permissions_count && version.permissions != changes::permissions_of(metadata))
        {
            return Ok(false);
        }
        match &version.content {
            Content::TooLarge { .. } => Ok(version.content == Content::too_large(metadata)),
            Content::Blob(id) if metadata.is_file() => self.blobs.equals(id, File::open(path)?),
            Content::Blob(id) if metadata.is_symlink() => {
                self.blobs.equals(id, path.read_link()?.as_os_str().as_bytes())
            }
            Content::Blob(_) => Ok(false),
        }
    }

    /// Whether the deletions take away what stands at `path`.
    fn is_leaving(&self, path: &Path) -> bool {
        self.leaving_files.contains(path)
            || (self.leaving_folders.contains_key(path)
                && readable_paths_in(path).iter().all(|entry| self.is_leaving(entry)))
    }
}

fn allow_unless_in_doubt(change: &NetChange, checked: Option<Metadata>) -> StepState {
    match change.doubt {
        None => StepState::Allowed(checked),
        Some(Doubt::ChangedBetweenRuns) => StepState::Refused("it has changed between two runs"),
        Some(Doubt::LateSnapshot) => {
            StepState::Refused("no snapshot was taken when its run ended, so it may have changed since")
        }
        Some(Doubt::FromElsewhere) => StepState::Refused("it is older than the run, and may be your only copy"),
    }
}

/// Whether `path` still holds the very file that was checked, or still none.
pub fn is_unchanged(path: &Path, checked: Option<&Metadata>) -> bool {
    match (path.symlink_metadata(), checked) {
        (Ok(current), Some(checked)) => stamp(&current) == stamp(checked),
        // This may be another spelling of a file that the undo has just deleted.
        (Ok(_), None) => path
            .parent()
            .zip(path.file_name())
            .is_some_and(|(folder, name)| matches!(Lookup::new(folder).find(Path::new(name)), Found::Nothing)),
        (Err(_), checked) => checked.is_none(),
    }
}

fn stamp(metadata: &Metadata) -> (u64, u64, i64, i64) {
    (metadata.ino(), metadata.len(), metadata.mtime(), metadata.mtime_nsec())
}
