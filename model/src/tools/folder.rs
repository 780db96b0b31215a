//! Which files a model may read, and what of them may leave the machine.
//!
//! A file can be read only if it is in the folder's listing. So links, `..` and git's ignore rules are dealt with once.

use std::{
    collections::BTreeSet,
    ffi::OsStr,
    fs,
    os::unix::ffi::OsStrExt,
    path::{Path, PathBuf},
    process::{Command, Stdio},
};

use agent_room_protocol::{Redacted, text};
use anyhow::{Context, Result, bail, ensure};

use super::secret_files::is_secret_file;
use crate::key::{self, ApiKey};

const MAX_FILE_BYTES: u64 = 2 << 20;
/// The most files in a folder that is no git repository. Such a folder may be a whole home directory.
const MAX_FILES_OUTSIDE_GIT: usize = 100_000;

pub struct Folder {
    root: PathBuf,
    /// The copies of the files that people have attached. They lie outside the folder.
    attached: Vec<PathBuf>,
    key: Option<ApiKey>,
    /// Relative to `root`. It is made when it is first needed.
    listing: Option<BTreeSet<PathBuf>>,
}

impl Folder {
    pub fn new(root: &Path, attached: Vec<PathBuf>, key: Option<ApiKey>) -> Result<Self> {
        Ok(Self { root: root.canonicalize().context("its folder has gone")?, attached, key, listing: None })
    }

    /// The listed files at or under `path`, relative to the folder.
    pub fn files_under(&mut self, path: &str) -> Result<Vec<PathBuf>> {
        let place = self.resolve(path)?;
        Ok(self.listing()?.iter().filter(|file| file.starts_with(&place)).cloned().collect())
    }

    /// The text of a file, without its secrets.
    pub fn read(&mut self, path: impl AsRef<Path>) -> Result<String> {
        let text = self.read_with_secrets(path.as_ref())?;
        Ok(self.redact(&text))
    }

    /// The same, or `None` if the file cannot be read or `is_wanted` is false of it. Redaction is the slower test.
    pub fn read_if(&mut self, path: &Path, is_wanted: impl Fn(&str) -> bool) -> Option<String> {
        self.read_with_secrets(path).ok().filter(|text| is_wanted(text)).map(|text| self.redact(&text))
    }

    fn redact(&self, text: &str) -> String {
        key::hide(self.key.as_ref(), &Redacted::new(text))
    }

    fn read_with_secrets(&mut self, path: &Path) -> Result<String> {
        if self.attached.iter().any(|attached| attached == path) {
            return read_text(path);
        }
        let file = self.resolve(path)?;
        let whole_path = self.root.join(&file);
        ensure!(!whole_path.is_dir(), "that is a folder; list_files lists it");
        ensure!(!is_secret_file(&file), "that kind of file holds secrets, so you cannot read it");
        ensure!(self.listing()?.contains(&file), "git ignores that file, or it is hidden, so you cannot read it");
        read_text(&whole_path)
    }

    /// Where `path` really is, relative to the folder. The error does not tell whether a file outside it exists.
    fn resolve(&self, path: impl AsRef<Path>) -> Result<PathBuf> {
        let real_path = self.root.join(path).canonicalize().ok();
        let inner = real_path.as_deref().and_then(|real_path| real_path.strip_prefix(&self.root).ok());
        Ok(inner.context("your folder has no such file")?.into())
    }

    fn listing(&mut self) -> Result<&BTreeSet<PathBuf>> {
        if self.listing.is_none() {
            let mut files = Vec::new();
            if self.root.ancestors().any(is_repository) {
                list_with_git(&self.root, &mut files)?;
            } else {
                list_without_git(&self.root, &mut files)?;
            }
            let relative = files.iter().filter_map(|file| file.strip_prefix(&self.root).ok());
            self.listing = Some(relative.map(Path::to_owned).collect());
        }
        Ok(self.listing.get_or_insert_default())
    }
}

fn read_text(path: &Path) -> Result<String> {
    let metadata = fs::metadata(path)?;
    ensure!(metadata.is_file(), "that is no regular file");
    ensure!(metadata.len() <= MAX_FILE_BYTES, "that file has more than {}", text::size(MAX_FILE_BYTES));
    let bytes = fs::read(path)?;
    ensure!(!bytes.contains(&0), "that file is not text");
    Ok(String::from_utf8_lossy(&bytes).into())
}

fn is_repository(folder: &Path) -> bool {
    folder.join(".git").exists()
}

/// Adds the files that git tracks or would offer to add, also those of submodules.
fn list_with_git(folder: &Path, files: &mut Vec<PathBuf>) -> Result<()> {
    let mut git = Command::new("git");
    // A file system monitor is a program, and reading must start none.
    git.args(["-c", "core.fsmonitor=false", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]);
    let output = git.current_dir(folder).stdin(Stdio::null()).output().context("cannot run git")?;
    if !output.status.success() {
        bail!("git cannot say which files it ignores: {}", text::last_lines(&String::from_utf8_lossy(&output.stderr)));
    }
    for name in output.stdout.split(|byte| *byte == 0).filter(|name| !name.is_empty()) {
        let path = folder.join(OsStr::from_bytes(name));
        match path.symlink_metadata() {
            Ok(metadata) if metadata.is_file() => files.push(path),
            Ok(metadata) if metadata.is_dir() && name != b"./" && is_repository(&path) => list_with_git(&path, files)?,
            _ => {}
        }
    }
    Ok(())
}

/// With no rules to go by, this leaves out all that is hidden.
fn list_without_git(folder: &Path, files: &mut Vec<PathBuf>) -> Result<()> {
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        ensure!(files.len() < MAX_FILES_OUTSIDE_GIT, "the folder is no git repository, and has too many files");
        let path = entry.path();
        match entry.file_type() {
            _ if entry.file_name().as_bytes().starts_with(b".") => {}
            Ok(kind) if kind.is_file() => files.push(path),
            Ok(kind) if kind.is_dir() && is_repository(&path) => list_with_git(&path, files)?,
            Ok(kind) if kind.is_dir() => list_without_git(&path, files)?,
            _ => {}
        }
    }
    Ok(())
}
