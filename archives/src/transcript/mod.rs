//! The transcript: one event a line, only ever appended to.

mod log;

use std::{
    fs::{self, File},
    io::{self, BufRead, BufReader, Write},
    os::unix::fs::MetadataExt,
    path::{Path, PathBuf},
    sync::Arc,
};

use agent_room_protocol::{Event, Time};
use anyhow::{Context, Result};
use log::Index;
pub use log::{Cursor, Log, Record};

use crate::private_file;

/// A transcript that is garbage throughout gives this many warnings, and one more with a count.
const MAX_WARNINGS: usize = 10;

/// The event on one line, or `None` for a blank one. An event with no `seq` past `previous` is numbered by position.
pub(crate) fn parse(line: &[u8], previous: u64) -> Option<serde_json::Result<Event>> {
    let json = json_of(line);
    let number = |event: Event| Event { seq: event.seq.max(previous.saturating_add(1)), ..event };
    (!json.is_empty()).then(|| serde_json::from_slice(json).map(number))
}

pub(crate) fn first_event(path: &Path) -> Option<Event> {
    let lines = BufReader::new(File::open(path).ok()?).split(b'\n');
    lines.map_while(Result::ok).take(100).find_map(|line| parse(&line, 0)?.ok())
}

/// A line without what editors add to it.
pub(crate) fn json_of(line: &[u8]) -> &[u8] {
    line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line).trim_ascii()
}

/// The writing end of a transcript. Only the holder of the room's lock has one.
pub struct Transcript {
    path: PathBuf,
    log: Log,
}

impl Transcript {
    /// Reads the whole file once, giving each event to `fold`. Also returns a warning for each damaged line.
    pub fn open(path: PathBuf, fold: impl FnMut(&Event)) -> Result<(Self, Vec<String>)> {
        let (index, warnings) = load(&path, fold)?;
        Ok((Self { path, log: Log::new(index) }, warnings))
    }

    /// Reads the file afresh after a failed append. Readers carry on where they were.
    pub fn reopen(&mut self, fold: impl FnMut(&Event)) -> Result<()> {
        *self.log.index() = load(&self.path, fold)?.0;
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
        let (file, length, unterminated) = {
            let index = self.log.index();
            (Arc::clone(&index.file), index.length, index.unterminated)
        };
        // An editor saves by replacing the file, and appending to the old one would lose every later message.
        let (ours, on_disk) = (file.metadata()?, fs::metadata(&self.path)?);
        if (ours.ino(), length) != (on_disk.ino(), on_disk.len()) {
            return Err(io::Error::other("another program changed it; it has been read again, so try once more"));
        }
        let mut bytes = Vec::from(if unterminated { "\n" } else { "" });
        let mut ends = Vec::with_capacity(events.len());
        for event in events {
            serde_json::to_writer(&mut bytes, event)?;
            bytes.push(b'\n');
            ends.push(length + bytes.len() as u64);
        }
        if let Err(error) = (&*file).write_all(&bytes).and_then(|()| file.sync_data()) {
            // If this fails too, reopening sets the fragment aside.
            let _ = file.set_len(length);
            return Err(error);
        }
        let mut index = self.log.index();
        events.iter().zip(ends).for_each(|(event, end)| index.advance(end, Some(event)));
        index.unterminated = false;
        Ok(())
    }
}

impl Log {
    /// Reads a transcript that a server may be writing, and leaves it as it is.
    pub fn open(path: &Path) -> Result<(Self, Vec<String>)> {
        let scan = File::open(path).and_then(|file| Scan::of(file, path, |_| {}));
        let Scan { index, mut warnings, fragment } = scan.with_context(|| format!("cannot read {}", path.display()))?;
        if !fragment.is_empty() {
            warnings.push(format!("{}: skipped its last line, which is no whole event", path.display()));
        }
        Ok((Self::new(index), warnings))
    }
}

fn load(path: &Path, fold: impl FnMut(&Event)) -> Result<(Index, Vec<String>)> {
    let open = || -> io::Result<(Index, Vec<String>)> {
        let is_new = !path.exists();
        let file = private_file().read(true).append(true).open(path)?;
        if let Some(folder) = path.parent().filter(|_| is_new) {
            File::open(folder)?.sync_all()?;
        }
        let Scan { index, mut warnings, fragment } = Scan::of(file, path, fold)?;
        if !fragment.is_empty() {
            let aside = path.with_added_extension(format!("torn-{}", Time::now().millis()));
            let mut kept = private_file().append(true).open(&aside)?;
            kept.write_all(&fragment).and_then(|()| kept.sync_all())?;
            index.file.set_len(index.length)?;
            warnings.push(format!("{} ended in half a record, which is now in {}", path.display(), aside.display()));
        }
        Ok((index, warnings))
    };
    open().with_context(|| format!("cannot open {}", path.display()))
}

struct Scan {
    index: Index,
    warnings: Vec<String>,
    /// An unfinished last record, which the index leaves out.
    fragment: Vec<u8>,
}

impl Scan {
    fn of(file: File, path: &Path, mut fold: impl FnMut(&Event)) -> io::Result<Self> {
        let file = Arc::new(file);
        let mut index = Index::new(Arc::clone(&file));
        let mut reader = BufReader::with_capacity(256 * 1024, &*file);
        let (mut line, mut warnings, mut skipped) = (Vec::new(), Vec::new(), 0);
        for number in 1.. {
            line.clear();
            if reader.read_until(b'\n', &mut line)? == 0 {
                break;
            }
            let end = index.length + line.len() as u64;
            match parse(&line, index.seq) {
                Some(Err(_)) if !line.ends_with(b"\n") => break,
                Some(Err(error)) => {
                    skipped += 1;
                    if skipped <= MAX_WARNINGS {
                        let cause = error.to_string().replace("line 1 column", "column");
                        warnings
                            .push(format!("{}:{number}: skipped a line that is no event ({cause})", path.display()));
                    }
                    index.advance(end, None);
                }
                Some(Ok(event)) => {
                    fold(&event);
                    index.advance(end, Some(&event));
                }
                None => index.advance(end, None),
            }
            index.unterminated = !line.ends_with(b"\n");
        }
        if skipped > MAX_WARNINGS {
            warnings
                .push(format!("{}: skipped {skipped} lines in all; it must be JSON lines in UTF-8", path.display()));
        }
        Ok(Self { index, warnings, fragment: line })
    }
}
