//! Taking snapshots. Each folder has a bare repository of its own for them.

use std::{
    collections::BTreeSet,
    fs,
    path::{Path, PathBuf},
    sync::{Mutex, PoisonError},
};

use agent_room_archives::create_private_dir;
use agent_room_protocol::ids;
use anyhow::Result;

use super::{files, path_list};
use crate::git::command::Git;

/// A larger file is data, and copying it would hold up every run.
const MAX_FILE_BYTES: u64 = 32 * 1024 * 1024;
/// Files are kept byte for byte, whatever the project's own attributes say.
const ATTRIBUTES: &str = "* -text -ident -filter -working-tree-encoding\n";
/// A file in the repository that lists the paths which the latest `before` snapshot left out. The `after` snapshot must
/// leave them out too, or they would pass for new files.
const LEFT_OUT_FILE: &str = "unseen";

pub struct Snapshots {
    /// The folder that holds the repositories.
    root: PathBuf,
    /// Snapshots are taken one at a time, because those of one folder share an index.
    index_lock: Mutex<()>,
}

impl Snapshots {
    pub fn new(root: PathBuf) -> Self {
        Self { root, index_lock: Mutex::default() }
    }

    /// Takes the snapshot before a run, and returns its id. A folder that is in no git repository gets none.
    pub fn before(&self, folder: &Path) -> Result<Option<String>> {
        let Ok(candidates) = unignored_files(folder) else { return Ok(None) };
        self.ensure_repository(folder)?;
        let (large, small): (BTreeSet<_>, BTreeSet<_>) =
            candidates.into_iter().partition(|path| is_large(&folder.join(path)));
        let ignored = ignored_paths(folder)?;
        fs::write(self.repository(folder).join(LEFT_OUT_FILE), path_list::format(ignored.iter().chain(&large)))?;
        self.write_tree(folder, small).map(Some)
    }

    /// Takes the snapshot after the run that started from the snapshot `before`, and returns its id.
    pub fn after(&self, folder: &Path, before: &str) -> Result<String> {
        let left_out = path_list::parse(&fs::read(self.repository(folder).join(LEFT_OUT_FILE))?);
        let mut paths = unignored_files(folder)?;
        paths.retain(|path| !is_large(&folder.join(path)));
        paths.retain(|path| !path.ancestors().any(|ancestor| left_out.contains(ancestor)));
        // A file that has become ignored or large has not been deleted, so each file of `before` stays in.
        let earlier_files = self.reader(folder).run(&["ls-tree", "-rz", "--name-only", before])?;
        paths.extend(path_list::parse(&earlier_files));
        self.write_tree(folder, paths)
    }

    /// Git for reading a folder's snapshots. It does not run in the folder, which may have been deleted since.
    pub(super) fn reader(&self, folder: &Path) -> Git {
        Git::with_private_repository(&self.root, &self.repository(folder))
    }

    fn repository(&self, folder: &Path) -> PathBuf {
        self.root.join(ids::digest(&folder.to_string_lossy(), 16))
    }

    fn ensure_repository(&self, folder: &Path) -> Result<()> {
        let info = self.repository(folder).join("info");
        let attributes = info.join("attributes");
        if !attributes.exists() {
            create_private_dir(&info)?;
            self.reader(folder).run(&["init", "--quiet", "--bare", "--template="])?;
            fs::write(attributes, ATTRIBUTES)?;
        }
        Ok(())
    }

    /// Stores those of `paths` that are files or links as one tree, and returns the tree's id.
    fn write_tree(&self, folder: &Path, mut paths: BTreeSet<PathBuf>) -> Result<String> {
        let _guard = self.index_lock.lock().unwrap_or_else(PoisonError::into_inner);
        let repository = self.repository(folder);
        // Git's own lock is there only if a server was killed while it took a snapshot.
        let _ = fs::remove_file(repository.join("index.lock"));
        paths.retain(|path| is_file_or_link(&folder.join(path)) && files::is_inside(folder, path));

        let git = Git::with_private_repository(folder, &repository);
        let indexed = path_list::parse(&git.run(&["--work-tree=.", "ls-files", "-z"])?);
        let to_remove = path_list::format(indexed.difference(&paths));
        git.run_with_input(&["--work-tree=.", "update-index", "--force-remove", "-z", "--stdin"], &to_remove)?;
        let to_add = path_list::format(&paths);
        git.run_with_input(&["--work-tree=.", "update-index", "--add", "--remove", "-z", "--stdin"], &to_add)?;
        Ok(String::from_utf8(git.run(&["write-tree"])?)?.trim().into())
    }
}

/// The files that the folder's own repository tracks, or would track if they were added.
fn unignored_files(folder: &Path) -> Result<BTreeSet<PathBuf>> {
    let list = Git::at(folder).run(&["ls-files", "-z", "--cached", "--others", "--exclude-standard"])?;
    Ok(path_list::parse(&list))
}

/// The files and whole folders that the folder's own repository ignores.
fn ignored_paths(folder: &Path) -> Result<Vec<PathBuf>> {
    let list =
        Git::at(folder).run(&["ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"])?;
    let mut ignored: Vec<PathBuf> = Vec::new();
    for path in path_list::parse(&list) {
        // Git also lists a folder that merely holds only ignored files, just before those files. That folder is dropped,
        // because a file that the run adds to it is a new file.
        if ignored.last().is_some_and(|previous| path.starts_with(previous)) {
            ignored.pop();
        }
        ignored.push(path);
    }
    Ok(ignored)
}

fn is_large(path: &Path) -> bool {
    path.symlink_metadata().is_ok_and(|metadata| metadata.len() > MAX_FILE_BYTES)
}

fn is_file_or_link(path: &Path) -> bool {
    path.symlink_metadata().is_ok_and(|metadata| metadata.is_file() || metadata.is_symlink())
}
