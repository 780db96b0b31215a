//! Following the file in which a CLI records its conversation.

use std::{
    fs::{self, File},
    io::{BufRead, BufReader},
    path::{Path, PathBuf},
};

use agent_room_protocol::Time;
use serde_json::Value;

pub struct Journal {
    reader: BufReader<File>,
    line: Vec<u8>,
    since: Time,
}

impl Journal {
    /// Records stamped before `since` are those of a resumed conversation, and are passed over.
    pub fn open(path: &Path, since: Time) -> Option<Self> {
        Some(Self { reader: BufReader::new(File::open(path).ok()?), line: Vec::new(), since })
    }

    /// The next whole record, if one has been written.
    pub fn next(&mut self) -> Option<Value> {
        loop {
            self.reader.read_until(b'\n', &mut self.line).ok().filter(|_| self.line.ends_with(b"\n"))?;
            let record: Value = serde_json::from_slice(&std::mem::take(&mut self.line)).unwrap_or_default();
            if super::json::text_at(&record, "/timestamp").parse().is_ok_and(|time: Time| time >= self.since) {
                return Some(record);
            }
        }
    }
}

/// The file `depth` folders below `root` whose name holds `id`. Later names are tried first.
pub fn find(root: &Path, depth: usize, id: &str) -> Option<PathBuf> {
    let mut paths: Vec<PathBuf> = fs::read_dir(root).ok()?.filter_map(|entry| Some(entry.ok()?.path())).collect();
    paths.sort_unstable();
    paths.into_iter().rev().find_map(|path| match depth {
        0 => path
            .file_name()?
            .to_str()
            .filter(|name| name.contains(id) && name.ends_with(".jsonl"))
            .map(|_| path.clone()),
        _ => find(&path, depth - 1, id),
    })
}
