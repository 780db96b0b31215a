//! Taking snapshots, and comparing them.

use std::{
    collections::BTreeSet,
    ffi::OsStr,
    fs,
    os::unix::ffi::OsStrExt,
    path::{Path, PathBuf},
    sync::{Mutex, PoisonError},
};

use agent_room_archives::create_private_dir;
use agent_room_protocol::ids;
use agent_room_work::SnapshotRange;
use anyhow::Result;

use crate::git::command::Git;

/// A larger file is data, and copying it would hold up every run.
const MAX_FILE_BYTES: u64 = 32 * 1024 * 1024;
/// Files are kept byte for byte, whatever the project's own attributes say.
const ATTRIBUTES: &str = "* -text -ident -filter -working-tree-encoding\n";
/// The paths that the latest first snapshot left out. The second must too, or they would pass for new files.
const UNSEEN: &str = "unseen";

pub struct Snapshots {
    root: PathBuf,
    /// A folder's snapshots share one index.
    taking: Mutex<()>,
}

/// A file in a snapshot.
#[derive(Clone, PartialEq)]
pub(super) struct Blob {
    pub mode: u32,
    pub id: String,
}

pub struct FileChange {
    pub path: PathBuf,
    pub(super) before: Option<Blob>,
    pub(super) after: Option<Blob>,
}

impl Snapshots {
    pub fn new(root: PathBuf) -> Self {
        Self { root, taking: Mutex::default() }
    }

    fn store(&self, folder: &Path) -> PathBuf {
        self.root.join(ids::digest(&folder.to_string_lossy(), 16))
    }

    /// For reading snapshots, which outlive their folder.
    pub(super) fn reader(&self, folder: &Path) -> Git {
        Git::apart(&self.root, &self.store(folder))
    }

    /// There is none of a folder that is in no git repository.
    pub fn before(&self, folder: &Path) -> Result<Option<String>> {
        let Ok(listed) = listed(folder) else { return Ok(None) };
        let store = self.store(folder);
        if !store.join("info/attributes").exists() {
            create_private_dir(&store.join("info"))?;
            self.reader(folder).run(&["init", "--quiet", "--bare", "--template="])?;
            fs::write(store.join("info/attributes"), ATTRIBUTES)?;
        }
        let (small, large): (BTreeSet<_>, BTreeSet<_>) =
            listed.into_iter().partition(|path| is_small(&folder.join(path)));
        let ignored =
            Git::at(folder).run(&["ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"])?;
        // git also lists a folder that holds only ignored files, and a new file there is no old one.
        let ignored = paths(&ignored);
        let leaves = ignored.iter().zip(ignored.iter().map(Some).skip(1).chain([None]));
        let leaves =
            leaves.filter(|(path, next)| !next.is_some_and(|next| next.starts_with(path))).map(|(path, _)| path);
        fs::write(store.join(UNSEEN), joined(leaves.chain(&large)))?;
        self.take(folder, small).map(Some)
    }

    pub fn after(&self, folder: &Path, before: &str) -> Result<String> {
        let unseen = paths(&fs::read(self.store(folder).join(UNSEEN))?);
        let mut files = listed(folder)?;
        files.retain(|path| is_small(&folder.join(path)) && !path.ancestors().any(|part| unseen.contains(part)));
        // A file that has become ignored or large has not been deleted.
        files.extend(paths(&self.reader(folder).run(&["ls-tree", "-rz", "--name-only", before])?));
        self.take(folder, files)
    }

    fn take(&self, folder: &Path, mut files: BTreeSet<PathBuf>) -> Result<String> {
        let (_turn, store) = (self.taking.lock().unwrap_or_else(PoisonError::into_inner), self.store(folder));
        let git = Git::apart(folder, &store);
        // Only a server that was killed leaves it.
        let _ = fs::remove_file(store.join("index.lock"));
        let is_file =
            |path: &PathBuf| folder.join(path).symlink_metadata().is_ok_and(|file| file.is_file() || file.is_symlink());
        files.retain(|path| is_file(path) && is_inside(folder, path));
        let known = paths(&git.run(&["--work-tree=.", "ls-files", "-z"])?);
        git.feed(
            &["--work-tree=.", "update-index", "--force-remove", "-z", "--stdin"],
            &joined(known.difference(&files)),
        )?;
        git.feed(&["--work-tree=.", "update-index", "--add", "--remove", "-z", "--stdin"], &joined(&files))?;
        Ok(String::from_utf8(git.run(&["write-tree"])?)?.trim().into())
    }

    pub fn diff(&self, stretches: &[SnapshotRange]) -> Result<String> {
        let patch = |SnapshotRange { folder, before, after, .. }: &SnapshotRange| {
            let args = ["-c", "core.quotePath=false", "diff-tree", "--patch", "--find-renames", before, after];
            Ok(String::from_utf8_lossy(&self.reader(folder.as_ref()).run(&args)?).into_owned())
        };
        stretches.iter().map(patch).collect()
    }

    pub fn changes(&self, folder: &Path, before: &str, after: &str) -> Result<Vec<FileChange>> {
        let raw = self.reader(folder).run(&["diff-tree", "-r", "-z", "--no-renames", before, after])?;
        let fields: Vec<&[u8]> = raw.split(|byte| *byte == 0).collect();
        // Each pair is `:MODE MODE ID ID STATUS`, and then the path.
        let change = |[facts, path]: &[&[u8]; 2]| {
            let facts: Vec<&str> = str::from_utf8(facts).ok()?.trim_start_matches(':').split(' ').collect();
            let blob = |side: usize| {
                let mode = u32::from_str_radix(facts.get(side)?, 8).ok().filter(|mode| *mode != 0)?;
                Some(Blob { mode, id: (*facts.get(side + 2)?).into() })
            };
            Some(FileChange { path: OsStr::from_bytes(path).into(), before: blob(0), after: blob(1) })
        };
        Ok(fields.as_chunks().0.iter().filter_map(change).collect())
    }
}

/// The files that the folder's own repository tracks, or would.
fn listed(folder: &Path) -> Result<BTreeSet<PathBuf>> {
    Ok(paths(&Git::at(folder).run(&["ls-files", "-z", "--cached", "--others", "--exclude-standard"])?))
}

fn is_small(path: &Path) -> bool {
    !path.symlink_metadata().is_ok_and(|file| file.len() > MAX_FILE_BYTES)
}

/// Whether all that lies between `folder` and the file is real folders, or nothing. A link could lead anywhere.
pub(super) fn is_inside(folder: &Path, path: &Path) -> bool {
    let mut parents = path.ancestors().skip(1).filter(|parent| !parent.as_os_str().is_empty());
    parents.all(|parent| folder.join(parent).symlink_metadata().ok().is_none_or(|found| found.is_dir()))
}

fn paths(list: &[u8]) -> BTreeSet<PathBuf> {
    list.split(|byte| *byte == 0).filter(|path| !path.is_empty()).map(|path| OsStr::from_bytes(path).into()).collect()
}

fn joined<'a>(paths: impl IntoIterator<Item = &'a PathBuf>) -> Vec<u8> {
    paths.into_iter().flat_map(|path| path.as_os_str().as_bytes().iter().copied().chain([0])).collect()
}
