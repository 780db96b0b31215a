//! A task's steps on disk: one JSON object on each line, in a file beside the transcript and no part of it.
//!
//! Nothing depends on a step, so the file is not synced, and a line that cannot be read is skipped.

use std::{
    collections::HashMap,
    fs,
    io::{self, Write},
    path::{Path, PathBuf},
};

use agent_room_protocol::{
    TaskNumber, Time,
    activity::{KEPT_FIRST, KEPT_LAST, LoggedStep, Step, StepSource},
};

use crate::{
    layout::RoomFiles,
    private_files::{create_private_dir, private_file},
};

/// The middle of long runs is dropped whenever this many steps have been added.
const TRIM_INTERVAL: u64 = 1000;

pub struct StepFile {
    pub path: PathBuf,
}

impl StepFile {
    /// The name has the task's time, because a room whose transcript was deleted uses the same numbers again.
    pub fn of(files: &RoomFiles, task: TaskNumber, opened_at: Time) -> Self {
        Self { path: files.activity().join(format!("{task}-{}.jsonl", opened_at.millis())) }
    }

    /// Whether `path` has a name such as `of` gives.
    pub fn is_one(path: &Path) -> bool {
        let numbers = path.file_name().and_then(|name| name.to_str()?.strip_suffix(".jsonl")?.split_once('-'));
        numbers.is_some_and(|(task, time)| task.parse::<TaskNumber>().is_ok() && time.parse::<i64>().is_ok())
    }

    /// The newest steps whose `seq` is over `after`, at most `limit` of them, oldest first.
    pub fn read(&self, after: u64, limit: usize) -> io::Result<Vec<LoggedStep>> {
        let content = self.content()?;
        let mut steps: Vec<LoggedStep> =
            newest_first(&content).take_while(|step| step.seq > after).take(limit).collect();
        steps.reverse();
        Ok(steps)
    }

    /// Only one caller at a time may add to a file. Readers need not wait.
    pub fn append(&self, source: &StepSource, steps: Vec<Step>) -> io::Result<()> {
        let content = self.content()?;
        let seq_before = newest_first(&content).next().map_or(0, |newest| newest.seq);
        let seq_after = seq_before + steps.len() as u64;
        let numbered = steps.into_iter().zip(seq_before + 1..);
        let mut lines = as_lines(numbered.map(|(step, seq)| LoggedStep { seq, source: source.clone(), step }))?;
        if content.last().is_some_and(|byte| *byte != b'\n') {
            // A crash or a full disk has left half a line.
            lines.insert(0, b'\n');
        }
        let folder = self.path.parent().unwrap_or(&self.path);
        create_private_dir(folder)?;
        private_file().append(true).open(&self.path)?.write_all(&lines)?;

        if seq_after / TRIM_INTERVAL > seq_before / TRIM_INTERVAL {
            let mut trimmed = tempfile::NamedTempFile::new_in(folder)?;
            trimmed.write_all(&as_lines(trim(self.read(0, usize::MAX)?))?)?;
            trimmed.persist(&self.path)?;
        }
        Ok(())
    }

    fn content(&self) -> io::Result<Vec<u8>> {
        match fs::read(&self.path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(Vec::new()),
            result => result,
        }
    }
}

fn newest_first(content: &[u8]) -> impl Iterator<Item = LoggedStep> {
    content.rsplit(|byte| *byte == b'\n').filter_map(|line| serde_json::from_slice(line).ok())
}

fn as_lines(steps: impl IntoIterator<Item = LoggedStep>) -> io::Result<Vec<u8>> {
    let mut lines = Vec::new();
    for step in steps {
        serde_json::to_writer(&mut lines, &step)?;
        lines.push(b'\n');
    }
    Ok(lines)
}

/// Keeps the first and the last steps of each run and job, with one step that counts those between them.
fn trim(steps: Vec<LoggedStep>) -> Vec<LoggedStep> {
    let mut by_source: HashMap<StepSource, Vec<LoggedStep>> = HashMap::new();
    for step in steps {
        by_source.entry(step.source.clone()).or_default().push(step);
    }
    let mut kept = Vec::new();
    for (source, mut steps) in by_source {
        if steps.len() > KEPT_FIRST + 1 + KEPT_LAST {
            let middle: Vec<LoggedStep> = steps.drain(KEPT_FIRST..steps.len() - KEPT_LAST).collect();
            let count = middle.iter().map(|logged| logged.step.skipped.unwrap_or(1)).sum();
            let newest = &middle[middle.len() - 1];
            steps.push(LoggedStep { seq: newest.seq, source, step: Step::skipped(count, newest.step.at) });
        }
        kept.extend(steps);
    }
    kept.sort_by_key(|step| step.seq);
    kept
}

#[cfg(test)]
mod tests {
    use std::ops::RangeInclusive;

    use agent_room_protocol::activity::{RawStep, StepKind};

    use super::*;

    fn add(file: &StepFile, run: usize, numbers: RangeInclusive<usize>) {
        let steps = numbers.map(|number| RawStep::new(StepKind::Output, &number.to_string()).redact(Time::default()));
        file.append(&StepSource { run: Some(run), ..StepSource::default() }, steps.collect()).unwrap();
    }

    fn texts(file: &StepFile, after: u64, limit: usize) -> Vec<String> {
        file.read(after, limit).unwrap().iter().map(|logged| logged.step.to_string()).collect()
    }

    #[test]
    fn steps_are_read_from_any_place_and_half_a_line_loses_no_other() {
        let folder = tempfile::tempdir().unwrap();
        let file = StepFile { path: folder.path().join("room/1.jsonl") };
        assert!(texts(&file, 0, 10).is_empty());
        add(&file, 1, 1..=3);
        private_file().append(true).open(&file.path).unwrap().write_all(br#"{"seq":4,"te"#).unwrap();
        add(&file, 1, 4..=5);
        assert_eq!(texts(&file, 0, 10), ["1", "2", "3", "4", "5"]);
        assert_eq!(texts(&file, 2, 10), ["3", "4", "5"]);
        assert_eq!(texts(&file, 0, 2), ["4", "5"]);
    }

    #[test]
    fn a_long_run_keeps_its_start_and_its_end_and_takes_nothing_from_another() {
        let folder = tempfile::tempdir().unwrap();
        let file = StepFile { path: folder.path().join("1.jsonl") };
        add(&file, 1, 1..=500);
        for start in (1..3500).step_by(500) {
            add(&file, 2, start..=start + 499);
        }
        let all = texts(&file, 0, usize::MAX);
        assert_eq!(all[499..501], ["500", "1"]);
        assert_eq!(all[699..702], ["200", "2500 lines left out", "2701"]);
        assert_eq!((all.len(), all[1500].as_str()), (1501, "3500"));
    }
}
