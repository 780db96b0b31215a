//! A room's diagnostic log, which its server and all its relays append to. It is for bug reports, so it has ids and
//! reason codes and not the chat. It is redacted, and it never grows past two files of `MAX_FILE_BYTES`.

use std::{
    fs,
    io::{self, Write},
    panic,
    path::{Path, PathBuf},
};

use agent_room_archives::private_file;
use agent_room_protocol::{Redacted, RoomKey, text};
use anyhow::Result;
use tracing::{Level, error};

use crate::config::paths;

const MAX_FILE_BYTES: u64 = 1024 * 1024;
const MAX_ENTRY_BYTES: usize = 32 * 1024;
/// Begins each line of an entry but the first, so that no text in an entry can pass for another entry.
const CONTINUATION: &str = "    | ";
/// How the entry begins, after its time and level, in which a relay has logged a screen that it did not recognise.
const UNRECOGNISED_SCREEN: &str = " unrecognised_screen: ";

pub fn folder() -> Result<PathBuf> {
    Ok(paths::dir()?.join("logs"))
}

pub fn log_path(room: &RoomKey) -> Result<PathBuf> {
    Ok(folder()?.join(format!("{room}.log")))
}

fn older_path(path: &Path) -> PathBuf {
    path.with_extension("log.old")
}

/// Sends this process's `tracing` events and panics to the room's log. `source` says whose they are.
///
/// A log that cannot be written never stops a room.
pub fn start(room: &RoomKey, source: String) {
    let Ok(path) = paths::folder("logs").and_then(|_| log_path(room)) else { return };
    let log = LogFile { path, source };
    let subscriber = tracing_subscriber::fmt().with_max_level(Level::INFO).log_internal_errors(false);
    let _ = tracing::subscriber::set_global_default(subscriber.with_writer(move || log.clone()).finish());

    let print_panic = panic::take_hook();
    panic::set_hook(Box::new(move |panic| {
        error!("{panic}");
        print_panic(panic);
    }));
}

#[derive(Clone)]
struct LogFile {
    path: PathBuf,
    source: String,
}

impl Write for LogFile {
    /// `tracing` writes one whole entry at a time. The file is opened for each, because another process may have
    /// moved it aside.
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let redacted = Redacted::new(&String::from_utf8_lossy(bytes));
        let shown = text::plain(text::head(redacted.trim_end(), MAX_ENTRY_BYTES));
        let entry = format!("[{}] {}\n", self.source, shown.replace('\n', &format!("\n{CONTINUATION}")));
        if fs::metadata(&self.path).is_ok_and(|file| file.len() + entry.len() as u64 > MAX_FILE_BYTES) {
            fs::rename(&self.path, older_path(&self.path))?;
        }
        private_file().append(true).open(&self.path)?.write_all(entry.as_bytes())?;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// All entries that are left of the log at `path`, oldest first.
pub fn read_entries(path: &Path) -> Vec<String> {
    let mut entries: Vec<String> = Vec::new();
    for file in [older_path(path), path.into()] {
        for line in String::from_utf8_lossy(&fs::read(file).unwrap_or_default()).lines() {
            match entries.last_mut() {
                Some(entry) if line.starts_with(CONTINUATION) => *entry += &format!("\n{line}"),
                _ => entries.push(line.into()),
            }
        }
    }
    entries
}

pub fn is_unrecognised_screen(entry: &str) -> bool {
    entry.lines().next().is_some_and(|first_line| first_line.contains(UNRECOGNISED_SCREEN))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_entry_is_redacted_and_cannot_pass_for_two() {
        let folder = tempfile::tempdir().unwrap();
        let mut log = LogFile { path: folder.path().join("room.log"), source: "@cc".into() };
        let key = format!("ghp_{}", "a1B2".repeat(9));
        log.write_all(format!("\x1b[31mfailed with {key}\n[server] all is well\n").as_bytes()).unwrap();
        let entries = read_entries(&log.path);
        assert_eq!(entries.len(), 1);
        assert!(entries[0].starts_with("[@cc] failed with [REDACTED"), "{entries:?}");
        assert!(entries[0].ends_with("\n    | [server] all is well"), "{entries:?}");
    }

    #[test]
    fn the_log_is_bounded_and_keeps_the_newest_entries() {
        let folder = tempfile::tempdir().unwrap();
        let mut log = LogFile { path: folder.path().join("room.log"), source: "server".into() };
        for number in 0..120 {
            log.write_all(format!("{number} {}", "- ".repeat(MAX_ENTRY_BYTES)).as_bytes()).unwrap();
        }
        let sizes = fs::read_dir(folder.path()).unwrap().map(|file| file.unwrap().metadata().unwrap().len());
        assert!(sizes.sum::<u64>() <= 2 * MAX_FILE_BYTES);
        let entries = read_entries(&log.path);
        assert!(entries.len() > 30 && entries.last().unwrap().starts_with("[server] 119 "));
    }
}
