//! Whether a run made a file or folder, or only brought it into view. A file that was moved from an ignored name, or
//! from outside the folder, is new to the snapshots, but it may be the user's only copy.

use std::{collections::HashSet, os::unix::fs::MetadataExt, path::Path, time::SystemTime};

use super::{
    changes::{Content, Version},
    survey::{self, Survey},
    trees::Tree,
};

/// What was there when a run began.
pub struct Origins<'a> {
    survey: &'a Survey,
    contents: HashSet<&'a Content>,
    inodes: HashSet<u64>,
    /// The digests of the ignored files that are no longer as they were.
    lost_digests: HashSet<&'a str>,
}

impl<'a> Origins<'a> {
    pub fn new(survey: &'a Survey, tree: &'a Tree) -> Self {
        let mut lost_digests = HashSet::new();
        for (path, left_out) in &survey.left_out {
            if let Some(digest) = &left_out.digest
                && survey::digest_of_small_file(path).as_ref() != Some(digest)
            {
                lost_digests.insert(digest.as_str());
            }
        }
        Self {
            survey,
            contents: tree.values().map(|version| &version.content).collect(),
            inodes: survey.files.values().chain(survey.folders.values()).map(|identity| identity.inode).collect(),
            lost_digests,
        }
    }

    /// Whether the file at `path` holds something from before the run that the first snapshot does not.
    pub fn is_from_elsewhere(&self, path: &Path, version: &Version) -> bool {
        if self.contents.contains(&version.content) {
            return false;
        }
        let is_last_copy = !self.lost_digests.is_empty()
            && survey::digest_of_small_file(&self.survey.folder.join(path))
                .is_some_and(|digest| self.lost_digests.contains(digest.as_str()));
        is_last_copy || self.is_old_and_unknown(path)
    }

    /// Whether the file or folder at `path` is older than the run, and is none that the survey saw under any name.
    pub fn is_old_and_unknown(&self, path: &Path) -> bool {
        let full_path = self.survey.folder.join(path);
        let is_known = full_path.symlink_metadata().is_ok_and(|metadata| self.inodes.contains(&metadata.ino()));
        !is_known && is_older_than(&full_path, self.survey.taken_at)
    }
}

/// A file keeps its birth time when it is moved. On a disk that has none, its time of modification has to do.
pub fn is_older_than(path: &Path, time: SystemTime) -> bool {
    let born = path.symlink_metadata().and_then(|metadata| metadata.created().or_else(|_| metadata.modified()));
    born.is_ok_and(|born| born <= time)
}
