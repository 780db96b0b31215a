//! Reading a transcript. No event is kept in memory: a sparse index finds any part of the file.

use std::{
    fs::File,
    io::{self, BufRead, BufReader, Read},
    os::unix::fs::FileExt,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
};

use agent_room_protocol::{Body, Event, Message, MessageId, Time};

use super::{json_of, parse};

/// The distance between marks, and so the most that is read in vain to find one event.
const BLOCK_BYTES: u64 = 32 * 1024;

/// The start of a line, and what came before it.
#[derive(Clone, Copy, Default)]
struct Mark {
    offset: u64,
    seq: u64,
    latest: Time,
}

/// The synced part of the file.
pub(super) struct Index {
    pub file: Arc<File>,
    pub length: u64,
    pub seq: u64,
    /// Whether the last line lacks its line feed.
    pub unterminated: bool,
    latest: Time,
    marks: Vec<Mark>,
}

impl Index {
    pub fn new(file: Arc<File>) -> Self {
        Self { file, length: 0, seq: 0, unterminated: false, latest: Time::default(), marks: vec![Mark::default()] }
    }

    /// Takes in one more line, which ends at `end`.
    pub fn advance(&mut self, end: u64, event: Option<&Event>) {
        if self.marks.last().is_some_and(|mark| self.length - mark.offset >= BLOCK_BYTES) {
            self.marks.push(Mark { offset: self.length, seq: self.seq, latest: self.latest });
        }
        self.length = end;
        if let Some(event) = event {
            (self.seq, self.latest) = (event.seq, self.latest.max(event.created_at));
        }
    }

    /// The last block that starts where `passed` still holds.
    fn block(&self, passed: impl Fn(&Mark) -> bool) -> usize {
        self.marks.partition_point(passed).saturating_sub(1)
    }

    fn lines(&self, block: usize, end: u64) -> Lines {
        let Mark { offset, seq, .. } = self.marks[block];
        Lines { reader: BufReader::new(Span { file: Arc::clone(&self.file), offset, end }), seq, line: Vec::new() }
    }
}

/// The reading end of a transcript, shared by any number of readers.
#[derive(Clone)]
pub struct Log(Arc<Mutex<Index>>);

impl Log {
    pub(super) fn new(index: Index) -> Self {
        Self(Arc::new(Mutex::new(index)))
    }

    pub(super) fn index(&self) -> MutexGuard<'_, Index> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The `seq` of the newest event.
    pub fn seq(&self) -> u64 {
        self.index().seq
    }

    /// The events after `seq`, oldest first.
    pub fn after(&self, seq: u64) -> Cursor {
        let index = self.index();
        let after = seq.min(index.seq);
        Cursor { log: self.clone(), lines: index.lines(index.block(|mark| mark.seq <= after), index.length), after }
    }

    /// The events created at or after `time`, oldest first.
    pub fn since(&self, time: Time) -> impl Iterator<Item = io::Result<Record>> + use<> {
        let start = {
            let index = self.index();
            index.marks[index.block(|mark| mark.latest < time)].seq
        };
        self.after(start).filter(move |record| !record.as_ref().is_ok_and(|record| record.event.created_at < time))
    }

    /// The events up to and including `seq`, newest first.
    pub fn back_from(&self, seq: u64) -> impl Iterator<Item = io::Result<Event>> + use<> {
        let last = self.index().block(|mark| mark.seq < seq);
        let log = self.clone();
        (0..=last).rev().flat_map(move |block| {
            let mut lines = {
                let index = log.index();
                // The file can have shrunk, if an editor replaced it meanwhile.
                let block = block.min(index.marks.len() - 1);
                index.lines(block, index.marks.get(block + 1).map_or(index.length, |next| next.offset))
            };
            let events: io::Result<Vec<Event>> = std::iter::from_fn(|| lines.next().transpose()).collect();
            match events {
                Ok(events) => events.into_iter().rev().filter(|event| event.seq <= seq).map(Ok).collect(),
                Err(error) => vec![Err(error)],
            }
        })
    }

    /// The messages up to and including `seq`, each with its own, newest first.
    pub fn messages_back(&self, seq: u64) -> impl Iterator<Item = io::Result<(u64, Message)>> + use<> {
        let numbered = |event: Event| Some((event.seq, event.body.into_message()?));
        self.back_from(seq).filter_map(move |event| event.map(numbered).transpose())
    }

    pub fn message_at(&self, seq: u64) -> io::Result<Message> {
        let event = self.after(seq.saturating_sub(1)).next().transpose()?.map(|record| record.event);
        let message = event.filter(|event| event.seq == seq).and_then(|event| event.body.into_message());
        message.ok_or_else(|| io::Error::other(format!("message number {seq} has gone from the transcript")))
    }

    pub fn message(&self, id: &MessageId) -> io::Result<Option<(u64, Message)>> {
        self.messages_back(u64::MAX)
            .find(|found| !found.as_ref().is_ok_and(|(_, message)| message.id != *id))
            .transpose()
    }
}

/// An event, and its JSON as stored: fields that this release does not know are passed on too.
pub struct Record {
    pub event: Event,
    pub json: String,
}

impl Record {
    pub fn message_json(&self) -> Option<String> {
        let Body::Message(message) = &self.event.body else { return None };
        serde_json::to_string(message).ok()
    }
}

/// Walks forward. It ends at the newest event, and goes on from there once more have been appended.
pub struct Cursor {
    log: Log,
    lines: Lines,
    after: u64,
}

impl Cursor {
    fn step(&mut self) -> io::Result<Option<Record>> {
        loop {
            match self.lines.next()? {
                Some(event) if event.seq <= self.after => {}
                Some(event) => {
                    self.after = event.seq;
                    return Ok(Some(Record { json: numbered(&self.lines.line, event.seq)?, event }));
                }
                None => {
                    let (index, span) = (self.log.index(), self.lines.reader.get_mut());
                    if !Arc::ptr_eq(&index.file, &span.file) {
                        drop(index);
                        *self = self.log.after(self.after);
                    } else if std::mem::replace(&mut span.end, index.length) == index.length {
                        return Ok(None);
                    }
                }
            }
        }
    }
}

impl Iterator for Cursor {
    type Item = io::Result<Record>;

    fn next(&mut self) -> Option<Self::Item> {
        self.step().transpose()
    }
}

/// A line's JSON, with the `seq` that it has by position if it does not say so itself.
fn numbered(line: &[u8], seq: u64) -> io::Result<String> {
    let json = String::from_utf8_lossy(json_of(line));
    if json.starts_with(&format!("{{\"v\":1,\"seq\":{seq},")) && !json.contains('\r') {
        return Ok(json.into_owned());
    }
    let mut fields: serde_json::Map<String, serde_json::Value> = serde_json::from_str(&json)?;
    fields.insert("seq".into(), seq.into());
    Ok(serde_json::to_string(&fields)?)
}

struct Lines {
    reader: BufReader<Span>,
    seq: u64,
    line: Vec<u8>,
}

impl Lines {
    /// The next event. Damaged lines were reported when the file was opened.
    fn next(&mut self) -> io::Result<Option<Event>> {
        loop {
            self.line.clear();
            if self.reader.read_until(b'\n', &mut self.line)? == 0 {
                return Ok(None);
            }
            if let Some(Ok(event)) = parse(&self.line, self.seq) {
                self.seq = event.seq;
                return Ok(Some(event));
            }
        }
    }
}

/// A stretch of a file, read without moving the file's own position.
struct Span {
    file: Arc<File>,
    offset: u64,
    end: u64,
}

impl Read for Span {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let wanted = self.end.saturating_sub(self.offset).min(buffer.len() as u64) as usize;
        let read = if wanted == 0 { 0 } else { self.file.read_at(&mut buffer[..wanted], self.offset)? };
        self.offset += read as u64;
        Ok(read)
    }
}
