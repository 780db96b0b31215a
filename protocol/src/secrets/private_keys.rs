//! Finding the lines of a private key. Code that only names the `BEGIN` and `END` lines has none.

use std::{ops::Range, sync::LazyLock};

use regex::Regex;

use super::values;

/// This much may stand between two lines of a key: a header such as `DEK-Info`, or the prefix of a log's line.
const MAX_GAP_BYTES: usize = 200;
const MIN_LINE_BYTES: usize = 16;

/// Matches what can follow a `BEGIN` line. An escaped line break is matched so that its letter is no part of a line.
static PIECE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?<end>-----END [A-Z0-9 ]+-----)|(?<begin>-----BEGIN )|\\+[nr]|(?<base64>(?:[A-Za-z0-9+/=]|\\/)+)")
        .unwrap()
});
/// Matches line breaks, as they are or escaped, and the marks of a diff or a quotation.
static ONLY_LINE_BREAKS: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"^(?:[ \t\r\n+>-]|\\+[nr])*$").unwrap());

/// The secret parts of the key whose `BEGIN` line is at `begin`. A key that stands by itself is one part, with its
/// `BEGIN` and `END` lines. Anything else between its lines, such as the quotes of a program, is no part of it.
pub fn parts_after(text: &str, begin: Range<usize>) -> Vec<Range<usize>> {
    let mut lines = Vec::new();
    // A key's last line can be short, and so can every line of a key that somebody has shortened.
    let mut short_lines = Vec::new();
    let mut end = None;
    let mut last_line_end = begin.end;
    let mut position = begin.end;
    while let Some(captures) = PIECE.captures_at(text, position) {
        let piece = captures.get_match();
        position = piece.end();
        if piece.start() - last_line_end > MAX_GAP_BYTES || captures.name("begin").is_some() {
            break;
        }
        if captures.name("end").is_some() {
            end = Some(piece.range());
            break;
        }
        if is_key_line(piece.as_str()) {
            last_line_end = piece.end();
            lines.push(piece.range());
            short_lines.clear();
        } else if captures.name("base64").is_some() && piece.len() > 1 {
            short_lines.push(piece.range());
        }
    }

    if let Some(end) = &end {
        let rest = &text[last_line_end..end.start];
        if !short_lines.is_empty() && is_one_word_a_line(rest) {
            lines.extend(short_lines);
        } else if !lines.is_empty() {
            lines.extend(short_lines.into_iter().filter(|line| is_last_line(&text[line.clone()])));
        }
    }
    if lines.is_empty() { lines } else { join_neighbours(text, begin, lines, end) }
}

fn is_key_line(base64: &str) -> bool {
    // A hash in hex that follows a key has no upper case.
    let has_upper_case = base64.contains(|c: char| c.is_ascii_uppercase());
    base64.len() >= MIN_LINE_BYTES && has_upper_case && (values::is_generated(base64, 8) || base64.starts_with("MII"))
}

fn is_last_line(base64: &str) -> bool {
    base64.ends_with('=') || (base64.len().is_multiple_of(4) && is_mixed_case(&base64[1..]))
}

fn is_mixed_case(letters: &str) -> bool {
    letters.contains(|c: char| c.is_ascii_uppercase()) && letters.contains(|c: char| c.is_ascii_lowercase())
}

fn is_one_word_a_line(rest: &str) -> bool {
    let rest = rest.replace("\\r", "").replace("\\n", "\n");
    let mut words = rest.lines().map(|line| line.trim_matches([' ', '\t', '>', '-', '+']));
    rest.contains('\n') && words.all(|word| word.bytes().all(|b| b.is_ascii_alphanumeric() || b"+/=".contains(&b)))
}

/// Joins the lines that have only line breaks between them. The `BEGIN` and `END` lines go only with a whole key.
fn join_neighbours(
    text: &str,
    begin: Range<usize>,
    lines: Vec<Range<usize>>,
    end: Option<Range<usize>>,
) -> Vec<Range<usize>> {
    let mut parts: Vec<Range<usize>> = Vec::new();
    for line in lines {
        match parts.last_mut() {
            Some(part) if are_neighbours(text, part, &line) => part.end = line.end,
            _ => parts.push(line),
        }
    }
    if let [key] = &mut parts[..]
        && are_neighbours(text, &begin, key)
    {
        key.start = begin.start;
        if let Some(end) = end.filter(|end| are_neighbours(text, key, end)) {
            key.end = end.end;
        }
    }
    parts
}

fn are_neighbours(text: &str, first: &Range<usize>, second: &Range<usize>) -> bool {
    ONLY_LINE_BREAKS.is_match(&text[first.end..second.start])
}
