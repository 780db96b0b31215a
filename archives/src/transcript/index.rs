//! A sparse index that finds any part of a transcript, so that no event needs to be kept in memory.

use std::{
    fs::File,
    io::{self, BufRead, BufReader, Read},
    os::unix::fs::FileExt,
    sync::Arc,
};

use agent_room_protocol::{Event, Time};

use super::line::parse_line;

/// The least size of a block, and so about the most that is read in vain to find one event.
const BLOCK_BYTES: u64 = 32 * 1024;

/// A series of whole lines, which lasts until the next block starts.
#[derive(Clone, Copy, Default)]
pub(super) struct Block {
    offset: u64,
    /// The `seq` of the last event before the block.
    pub seq_before: u64,
    /// The latest time of any event before the block.
    pub latest_before: Time,
}

/// The index covers only the part of the file that has been synced.
pub(super) struct Index {
    pub file: Arc<File>,
    pub length: u64,
    /// The `seq` of the last event.
    pub seq: u64,
    pub lacks_final_newline: bool,
    /// The latest time of any event. Clocks can go back, so it need not be that of the last one.
    latest: Time,
    /// There is always at least one block.
    blocks: Vec<Block>,
}

impl Index {
    pub fn new(file: Arc<File>) -> Self {
        let blocks = vec![Block::default()];
        Self { file, length: 0, seq: 0, lacks_final_newline: false, latest: Time::default(), blocks }
    }

    /// Takes in one more line, which ends at the offset `end`. A blank or damaged line has no event.
    pub fn add_line(&mut self, end: u64, event: Option<&Event>) {
        if self.blocks.last().is_some_and(|block| self.length - block.offset >= BLOCK_BYTES) {
            self.blocks.push(Block { offset: self.length, seq_before: self.seq, latest_before: self.latest });
        }
        self.length = end;
        if let Some(event) = event {
            self.seq = event.seq;
            self.latest = self.latest.max(event.created_at);
        }
    }

    /// The number of the last block that `is_early_enough`, or else of the first block.
    pub fn find_block(&self, is_early_enough: impl Fn(&Block) -> bool) -> usize {
        self.blocks.partition_point(is_early_enough).saturating_sub(1)
    }

    pub fn block(&self, number: usize) -> Block {
        self.blocks[number]
    }

    /// Reads from the start of that block to the end of the index.
    pub fn read_from_block(&self, number: usize) -> EventReader {
        self.reader(self.blocks[number], self.length)
    }

    /// Reads that block alone.
    pub fn read_block(&self, number: usize) -> EventReader {
        // The file can have shrunk since the block was found, if an editor has replaced it.
        let number = number.min(self.blocks.len() - 1);
        let end = self.blocks.get(number + 1).map_or(self.length, |next| next.offset);
        self.reader(self.blocks[number], end)
    }

    fn reader(&self, start: Block, end: u64) -> EventReader {
        let range = FileRange { file: Arc::clone(&self.file), offset: start.offset, end };
        EventReader { reader: BufReader::new(range), seq: start.seq_before, line: Vec::new() }
    }
}

/// Reads the events in a part of the file.
pub(super) struct EventReader {
    reader: BufReader<FileRange>,
    seq: u64,
    line: Vec<u8>,
}

/// What has happened to the file since a reader was made or last caught up.
pub(super) enum FileChange {
    Unchanged,
    Appended,
    /// The index is that of a file that was opened afresh, in which the reader's offsets mean nothing.
    Reopened,
}

impl EventReader {
    /// The next event. Damaged lines are skipped, because they were reported when the file was opened.
    pub fn next_event(&mut self) -> io::Result<Option<Event>> {
        loop {
            self.line.clear();
            if self.reader.read_until(b'\n', &mut self.line)? == 0 {
                return Ok(None);
            }
            if let Some(Ok(event)) = parse_line(&self.line, self.seq) {
                self.seq = event.seq;
                return Ok(Some(event));
            }
        }
    }

    /// The line of the event that was read last.
    pub fn last_line(&self) -> &[u8] {
        &self.line
    }

    /// Lets the reader go on to the present end of `index`.
    pub fn catch_up(&mut self, index: &Index) -> FileChange {
        let range = self.reader.get_mut();
        if !Arc::ptr_eq(&index.file, &range.file) {
            return FileChange::Reopened;
        }
        if range.end == index.length {
            return FileChange::Unchanged;
        }
        range.end = index.length;
        FileChange::Appended
    }
}

/// A part of a file. Reading it does not move the file's own position, so many readers can share the file.
struct FileRange {
    file: Arc<File>,
    offset: u64,
    end: u64,
}

impl Read for FileRange {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let wanted = self.end.saturating_sub(self.offset).min(buffer.len() as u64) as usize;
        if wanted == 0 {
            return Ok(0);
        }
        let read = self.file.read_at(&mut buffer[..wanted], self.offset)?;
        self.offset += read as u64;
        Ok(read)
    }
}
