//! Following the file in which a CLI records its conversation, one JSON record on each line.

use std::{
    fs::{self, File},
    io::{BufRead, BufReader},
    mem,
    path::{Path, PathBuf},
};

use agent_room_protocol::Time;
use serde_json::Value;

use super::json::text_at;

pub struct Journal {
    reader: BufReader<File>,
    /// The start of a line that the CLI has not finished writing.
    partial_line: Vec<u8>,
    since: Time,
}

impl Journal {
    /// Records that are stamped before `since` belong to the past of a resumed conversation, and are skipped.
    pub fn open(path: &Path, since: Time) -> Option<Self> {
        let file = File::open(path).ok()?;
        Some(Self { reader: BufReader::new(file), partial_line: Vec::new(), since })
    }

    /// The next whole record. After `None`, a later call returns what the CLI has written meanwhile.
    pub fn next_record(&mut self) -> Option<Value> {
        loop {
            let record = self.next_record_of_any_time()?;
            if text_at(&record, "/timestamp").parse::<Time>().is_ok_and(|time| time >= self.since) {
                return Some(record);
            }
        }
    }

    /// The same for a file whose records have no time.
    pub fn next_record_of_any_time(&mut self) -> Option<Value> {
        Some(serde_json::from_slice(&self.next_line()?).unwrap_or_default())
    }

    /// The last of the remaining records that has this type. It need not have a time.
    pub fn last_of_type(mut self, kind: &str) -> Option<Value> {
        let records = std::iter::from_fn(|| self.next_line()).filter_map(|line| serde_json::from_slice(&line).ok());
        records.filter(|record: &Value| record["type"] == kind).last()
    }

    fn next_line(&mut self) -> Option<Vec<u8>> {
        self.reader.read_until(b'\n', &mut self.partial_line).ok()?;
        if !self.partial_line.ends_with(b"\n") {
            return None;
        }
        Some(mem::take(&mut self.partial_line))
    }
}

/// Finds the journal that is `depth` folders below `folder` and has `id` in its name. Names that sort later are tried
/// first, because they are the newer ones where folders are named by date.
pub fn find(folder: &Path, depth: usize, id: &str) -> Option<PathBuf> {
    let mut paths: Vec<PathBuf> = fs::read_dir(folder).ok()?.flatten().map(|entry| entry.path()).collect();
    paths.sort_unstable();
    paths.reverse();
    if depth == 0 {
        return paths.into_iter().find(|path| is_journal_of(path, id));
    }
    paths.iter().find_map(|subfolder| find(subfolder, depth - 1, id))
}

fn is_journal_of(path: &Path, id: &str) -> bool {
    let name = path.file_name().and_then(|name| name.to_str()).unwrap_or_default();
    name.contains(id) && name.ends_with(".jsonl")
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use super::*;

    #[test]
    fn old_records_are_skipped_and_a_half_written_one_is_waited_for() {
        let mut file = tempfile::NamedTempFile::new().unwrap();
        let mut journal = Journal::open(file.path(), "2026-01-02T00:00:00Z".parse().unwrap()).unwrap();

        writeln!(file, r#"{{"timestamp": "2026-01-01T00:00:00Z", "text": "old"}}"#).unwrap();
        write!(file, r#"{{"timestamp": "2026-01-03T00:00:00Z", "#).unwrap();
        assert_eq!(journal.next_record(), None);

        writeln!(file, r#""text": "new"}}"#).unwrap();
        assert_eq!(journal.next_record().unwrap()["text"], "new");
    }
}
