//! Going through a transcript's lines at the speed of the disk.

use std::{
    fs::File,
    io::{self, Read},
};

use regex::bytes::Regex;

const CHUNK_BYTES: u64 = 256 * 1024;

pub(super) struct Line<'a> {
    pub number: usize,
    pub bytes: &'a [u8],
    /// A last line without a line feed may be one that the server is still writing.
    pub is_finished: bool,
}

/// Gives `on_line` each line in which `regex` matches, and each that does not look like an event. For speed, whole chunks
/// are searched at once.
pub(super) fn for_each_line_to_parse(
    file: File,
    regex: &Regex,
    mut on_line: impl FnMut(Line<'_>) -> io::Result<()>,
) -> io::Result<()> {
    let mut chunk = Vec::with_capacity(2 * CHUNK_BYTES as usize);
    let mut number = 1;
    while (&file).take(CHUNK_BYTES).read_to_end(&mut chunk)? > 0 {
        // An unfinished line at the end of the chunk stays there, to be searched with the next.
        let whole_lines = &chunk[..memchr::memrchr(b'\n', &chunk).map_or(0, |newline| newline + 1)];
        let mut next_match = regex.find(whole_lines);
        let mut start = 0;
        for end in memchr::memchr_iter(b'\n', whole_lines) {
            let bytes = &whole_lines[start..end];
            let has_match = next_match.is_some_and(|found| found.start() <= end);
            if has_match || !looks_like_an_event(bytes) {
                on_line(Line { number, bytes, is_finished: true })?;
            }
            start = end + 1;
            number += 1;
            if has_match {
                next_match = regex.find_at(whole_lines, start);
            }
        }
        chunk.drain(..start);
    }
    on_line(Line { number, bytes: &chunk, is_finished: false })
}

/// Every event that we write ends with its time, so a line that was cut short hardly ever ends like one.
fn looks_like_an_event(line: &[u8]) -> bool {
    line.starts_with(b"{\"") && line.trim_ascii_end().ends_with(b"Z\"}")
}
