//! Whether a run made a file or folder, or only brought it into view. A file that was moved from an ignored name, or
//! from outside the folder, is new to the snapshots, but it may be the user's only copy.

use std::{collections::HashSet, os::unix::fs::MetadataExt, path::Path, time::SystemTime};

use super::{
    changes::{Content, Version},
    fingerprint,
    survey::Survey,
    trees::Tree,
};

/// What was there when a run began.
pub struct Origins<'a> {
    survey: &'a Survey,
    contents: HashSet<&'a Content>,
    inodes: HashSet<u64>,
    /// The digests of the ignored files that are no longer as they were, and of the lines of those that are gone.
    lost_files: HashSet<&'a String>,
    lost_lines: HashSet<&'a String>,
}

impl<'a> Origins<'a> {
    pub fn new(survey: &'a Survey, tree: &'a Tree) -> Self {
        let mut lost_files = HashSet::new();
        let mut lost_lines = HashSet::new();
        for old in survey.left_out.values().flat_map(|left_out| &left_out.fingerprints) {
            if fingerprint::read_small_file(&old.path).is_none_or(|text| fingerprint::digest(&text) != old.whole) {
                lost_files.insert(&old.whole);
            }
            if old.path.symlink_metadata().is_err() {
                lost_lines.extend(&old.lines);
            }
        }
        Self {
            survey,
            contents: tree.values().map(|version| &version.content).collect(),
            inodes: survey.files.values().chain(survey.folders.values()).map(|identity| identity.inode).collect(),
            lost_files,
            lost_lines,
        }
    }

    /// Whether the file at `path` holds something from before the run that the first snapshot does not.
    pub fn is_from_elsewhere(&self, path: &Path, version: &Version) -> bool {
        if self.contents.contains(&version.content) {
            return false;
        }
        self.holds_lost_content(path) || self.is_old_and_unknown(path)
    }

    fn holds_lost_content(&self, path: &Path) -> bool {
        if self.lost_files.is_empty() {
            return false;
        }
        let Some(text) = fingerprint::read_small_file(&self.survey.folder.join(path)) else { return false };
        self.lost_files.contains(&fingerprint::digest(&text))
            || fingerprint::line_digests(&text).any(|line| self.lost_lines.contains(&line))
    }

    /// Whether the file or folder at `path` is older than the run, and is none that the survey saw under any name.
    pub fn is_old_and_unknown(&self, path: &Path) -> bool {
        let full_path = self.survey.folder.join(path);
        let is_known = full_path.symlink_metadata().is_ok_and(|metadata| self.inodes.contains(&metadata.ino()));
        !is_known && is_older_than(&full_path, self.survey.taken_at)
    }
}

/// A file keeps its birth time when it is renamed, and its time of modification also when it comes from another disk.
pub fn is_older_than(path: &Path, time: SystemTime) -> bool {
    let Ok(metadata) = path.symlink_metadata() else { return false };
    [metadata.created(), metadata.modified()].into_iter().flatten().any(|own| own <= time)
}
