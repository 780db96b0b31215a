//! A JSON file that a process keeps locked for as long as it runs. A file that is not locked is that of a process that
//! has ended, so no pid or port in it has to be trusted.

use std::{
    fs::File,
    io::{self, Write},
    path::Path,
};

use anyhow::{Context, Result};
use serde::{Serialize, de::DeserializeOwned};
use tempfile::NamedTempFile;

/// The file is whole and locked from the moment that it has its name, and until the result is dropped.
pub fn write(path: &Path, contents: &impl Serialize) -> Result<File> {
    try_write(path, contents).with_context(|| format!("cannot write {}", path.display()))
}

fn try_write(path: &Path, contents: &impl Serialize) -> Result<File> {
    let mut file = NamedTempFile::new_in(path.parent().context("it is in no folder")?)?;
    file.write_all(&serde_json::to_vec(contents)?)?;
    file.as_file().lock()?;
    Ok(file.persist(path)?)
}

/// The file's contents, and whether its process still runs.
pub fn read<T: DeserializeOwned>(path: &Path) -> Option<(T, bool)> {
    let file = File::open(path).ok()?;
    let contents = serde_json::from_str(&io::read_to_string(&file).ok()?).ok()?;
    Some((contents, file.try_lock_shared().is_err()))
}
