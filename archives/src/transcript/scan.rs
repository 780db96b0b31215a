//! The one pass over a whole transcript that opens it.

use std::{
    fs::File,
    io::{self, BufRead, BufReader},
    path::Path,
    sync::Arc,
};

use agent_room_protocol::Event;

use super::{index::Index, line::parse_line};

const BUFFER_BYTES: usize = 256 * 1024;
/// A transcript that is garbage throughout gives this many warnings, and one more with a count.
const MAX_WARNINGS: usize = 10;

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
    let mut warnings = Vec::new();
    let mut damaged_lines = 0;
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
                damaged_lines += 1;
                if damaged_lines <= MAX_WARNINGS {
                    warnings.push(describe_damage(path, line_number, &error));
                }
                index.add_line(end, None);
            }
            None => index.add_line(end, None),
        }
        index.lacks_final_newline = !has_newline;
    }
    if damaged_lines > MAX_WARNINGS {
        let path = path.display();
        warnings.push(format!("{path}: skipped {damaged_lines} lines in all; it must be JSON lines in UTF-8"));
    }
    Ok(Scan { index, warnings, torn_line: line })
}

fn describe_damage(path: &Path, line_number: usize, error: &serde_json::Error) -> String {
    // The parser saw only this line, so it calls it line 1.
    let cause = error.to_string().replace("line 1 column", "column");
    format!("{}:{line_number}: skipped a line that is no event ({cause})", path.display())
}
