//! Where a chat's text is code. Messages are full of pasted logs, whose marks strict markdown would take for its own.

use std::ops::Range;

use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag};

/// A copy of `text` in which a line of tildes that is no fence starts with a letter instead. Every offset is kept.
///
/// Compilers underline with tildes. So tildes are a fence only if they stand at the left edge or name a language, and
/// the same tildes come again to close it.
pub fn without_false_fences(text: &str) -> String {
    let mut masked = text.to_owned();
    if !text.contains("~~~") {
        return masked;
    }
    let lines: Vec<TildeLine<'_>> =
        lines_with_offsets(text).filter_map(|(at, line)| TildeLine::parse(at, line)).collect();
    let mut index = 0;
    while let Some(line) = lines.get(index) {
        index += 1;
        let mut later_lines = lines[index..].iter().take(MAX_TILDE_LINES_IN_A_FENCE);
        match later_lines.position(|later| line.can_open() && later.closes(line)) {
            Some(inner_lines) => index += inner_lines + 1,
            None => masked.replace_range(line.offset..=line.offset, "x"),
        }
    }
    masked
}

/// The search for a fence's end gives up after so many other lines of tildes.
const MAX_TILDE_LINES_IN_A_FENCE: usize = 100;

/// A line that starts with three or more tildes.
struct TildeLine<'a> {
    /// Where the first tilde is in the text.
    offset: usize,
    /// The spaces and the marks of quotations before the tildes.
    margin: &'a str,
    tildes: usize,
    rest: &'a str,
}

impl<'a> TildeLine<'a> {
    fn parse(line_offset: usize, line: &'a str) -> Option<Self> {
        let from_tildes = line.trim_start_matches([' ', '\t', '>']);
        let rest = from_tildes.trim_start_matches('~');
        let tildes = from_tildes.len() - rest.len();
        let margin = &line[..line.len() - from_tildes.len()];
        (tildes >= 3).then(|| Self { offset: line_offset + margin.len(), margin, tildes, rest: rest.trim() })
    }

    fn can_open(&self) -> bool {
        let is_at_left_edge = self.margin.is_empty() || self.margin.trim_end().ends_with('>');
        if self.rest.is_empty() { is_at_left_edge } else { self.rest.starts_with(char::is_alphabetic) }
    }

    fn closes(&self, opening: &Self) -> bool {
        self.rest.is_empty() && self.tildes == opening.tildes && self.margin == opening.margin
    }
}

/// Each line of `text` with its line feed, and the offset at which it starts.
pub fn lines_with_offsets(text: &str) -> impl Iterator<Item = (usize, &str)> {
    text.split_inclusive('\n').scan(0, |next_offset, line| {
        let offset = *next_offset;
        *next_offset += line.len();
        Some((offset, line))
    })
}

/// Code spans and fenced blocks, in order. An indented block is left out, because people indent by accident.
pub(crate) fn code_ranges(text: &str) -> Vec<Range<usize>> {
    let mut ranges = Vec::new();
    for (event, range) in Parser::new(&without_false_fences(text)).into_offset_iter() {
        let source = &text[range.clone()];
        match event {
            // Backticks on different lines are rarely a pair: GNU's tools quote a name as `name'.
            Event::Code(_) if !source.contains('\n') || source.starts_with("```") => ranges.push(range),
            Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(_))) => {
                ranges.push(range.start..range.start + meant_length(source));
            }
            _ => {}
        }
    }
    ranges
}

/// The length of a fenced block as its writer meant it. Other chats let a fence close at the end of a line of code.
fn meant_length(block: &str) -> usize {
    let mut later_lines = block.lines().skip(1);
    let is_closed = later_lines.any(|line| line.trim_start_matches([' ', '\t', '>']).starts_with("```"));
    if is_closed || !block.starts_with("```") {
        return block.len();
    }
    let last_line = lines_with_offsets(block).skip(1).find(|(_, line)| line.trim_end().ends_with("```"));
    last_line.map_or(block.len(), |(offset, line)| offset + line.len())
}
