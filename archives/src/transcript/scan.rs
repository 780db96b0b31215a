//! The one pass over a whole transcript that opens it.

use std::{
    fs::File,
    io::{self, BufRead, BufReader},
    path::Path,
    sync::Arc,
};

use agent_room_protocol::Event;

use super::{damage::Damage, index::Index, line::parse_line};

const BUFFER_BYTES: usize = 256 * 1024;

pub(super) struct Scan {
    pub index: Index,
    pub warnings: Vec<String>,
    /// An unfinished last line, which the index leaves out. It is empty if there is none.
    pub torn_line: Vec<u8>,
}

/// Reads `file`, and gives each event to `fold`. `path` is only for the warnings.
pub(super) fn scan(file: File, path: &Path, mut fold: impl FnMut(&Event)) -> io::Result<Scan> {
    let file = Arc::new(file);
    let mut index = Index::new(Arc::clone(&file));
    let mut reader = BufReader::with_capacity(BUFFER_BYTES, &*file);
    let mut damage = Damage::new(path);
    let mut line = Vec::new();
    for line_number in 1.. {
        line.clear();
        if reader.read_until(b'\n', &mut line)? == 0 {
            break;
        }
        let end = index.length + line.len() as u64;
        let has_newline = line.ends_with(b"\n");
        match parse_line(&line, index.seq) {
            Some(Ok(event)) => {
                fold(&event);
                index.add_line(end, Some(&event));
            }
            Some(Err(_)) if !has_newline => break,
            Some(Err(error)) => {
                damage.add(line_number, &error);
                index.add_line(end, None);
            }
            None => index.add_line(end, None),
        }
        index.lacks_final_newline = !has_newline;
    }
    Ok(Scan { index, warnings: damage.into_warnings(), torn_line: line })
}
