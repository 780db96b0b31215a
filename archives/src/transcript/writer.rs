//! Writing a transcript.

use std::{
    fs::{self, File},
    io::{self, Write},
    os::unix::fs::MetadataExt,
    path::{Path, PathBuf},
    sync::Arc,
};

use agent_room_protocol::{Event, Time};
use anyhow::{Context, Result};

use super::{
    index::Index,
    log::Log,
    scan::{Scan, scan},
};
use crate::private_files::private_file;

/// The writing end of a transcript. Only the holder of the room's lock has one.
pub struct Transcript {
    path: PathBuf,
    log: Log,
}

impl Transcript {
    /// Reads the whole file once, giving each event to `fold`. Also returns a warning for each damaged line.
    pub fn open(path: PathBuf, fold: impl FnMut(&Event)) -> Result<(Self, Vec<String>)> {
        let (index, warnings) = open_and_repair(&path, fold).with_context(|| cannot_open(&path))?;
        Ok((Self { path, log: Log::new(index) }, warnings))
    }

    /// Reads the file afresh after a failed append. Readers carry on where they were.
    pub fn reopen(&mut self, fold: impl FnMut(&Event)) -> Result<()> {
        let (index, _warnings) = open_and_repair(&self.path, fold).with_context(|| cannot_open(&self.path))?;
        *self.log.index() = index;
        Ok(())
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn log(&self) -> Log {
        self.log.clone()
    }

    /// Appends and syncs all of `events`, or none. Readers see them only afterwards.
    pub fn append(&mut self, events: &[Event]) -> io::Result<()> {
        // The index is not kept locked, so that readers need not wait for the disk.
        let index = self.log.index();
        let file = Arc::clone(&index.file);
        let old_length = index.length;
        let mut bytes = if index.lacks_final_newline { vec![b'\n'] } else { Vec::new() };
        drop(index);

        self.check_unchanged(&file, old_length)?;
        let mut line_ends = Vec::with_capacity(events.len());
        for event in events {
            serde_json::to_writer(&mut bytes, event)?;
            bytes.push(b'\n');
            line_ends.push(old_length + bytes.len() as u64);
        }
        if let Err(error) = (&*file).write_all(&bytes).and_then(|()| file.sync_data()) {
            // If this fails too, reopening sets the torn line aside.
            let _ = file.set_len(old_length);
            return Err(error);
        }

        let mut index = self.log.index();
        for (event, end) in events.iter().zip(line_ends) {
            index.add_line(end, Some(event));
        }
        index.lacks_final_newline = false;
        Ok(())
    }

    /// An editor saves by replacing the file, and appending to the old one would lose every later message.
    fn check_unchanged(&self, file: &File, length: u64) -> io::Result<()> {
        let ours = file.metadata()?;
        let on_disk = fs::metadata(&self.path)?;
        if on_disk.ino() != ours.ino() || on_disk.len() != length {
            return Err(io::Error::other("another program changed it; it has been read again, so try once more"));
        }
        Ok(())
    }
}

/// Opens or creates the file. A last line that a crash has torn is moved to a file of its own.
fn open_and_repair(path: &Path, fold: impl FnMut(&Event)) -> io::Result<(Index, Vec<String>)> {
    let is_new = !path.exists();
    let file = private_file().read(true).append(true).open(path)?;
    if is_new && let Some(folder) = path.parent() {
        File::open(folder)?.sync_all()?;
    }
    let Scan { index, mut warnings, torn_line } = scan(file, path, fold)?;
    if !torn_line.is_empty() {
        let torn_path = path.with_added_extension(format!("torn-{}", Time::now().millis()));
        let mut torn_file = private_file().append(true).open(&torn_path)?;
        torn_file.write_all(&torn_line)?;
        torn_file.sync_all()?;
        index.file.set_len(index.length)?;
        warnings.push(format!("{} ended in half a record, which is now in {}", path.display(), torn_path.display()));
    }
    Ok((index, warnings))
}

fn cannot_open(path: &Path) -> String {
    format!("cannot open {}", path.display())
}
