//! The lines of an answer in which a verdict can stand.

use std::{borrow::Cow, sync::LazyLock};

use agent_room_protocol::flows::Verdict;
use regex::Regex;

/// A label such as `Final verdict:` at the start of a line.
static LABEL: LazyLock<Regex> = LazyLock::new(|| {
    let adjectives = "(?:(?:my|the|final|overall|review) )*";
    let noun = "(?:verdict|answer|decision|result|status|recommendation)";
    Regex::new(&format!(r"^(?i-u:{adjectives}{noun}(?: is)?)\W*")).unwrap()
});

/// A line whose last sentence is a verdict, outside any quotation. Its groups are the earlier sentences and that one.
static ENDS_IN_VERDICT: LazyLock<Regex> = LazyLock::new(|| {
    let sentences = r#"(?:[^"`“]|"[^"]*"|`[^`]*`|“[^”]*”)*[A-Za-z0-9]{2}[.!]"#;
    let verdict = r"(?:APPROVED?|REJECT(?:ED)?)[*`.!]*|(?i-u:(?:final |overall )?(?:verdict|score))\**:[^'’]*";
    Regex::new(&format!(r"^({sentences}) +([*`]*(?:{verdict}))$")).unwrap()
});

/// Where a line stands in its answer. More forms count as a verdict in the first line than in later ones.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Position {
    First,
    Later,
}

/// The answer's own lines, without their markdown. Quotations, code, headings, and lines that are struck out or left
/// unticked are dropped. A verdict that ends a line becomes a line of its own.
pub(super) fn own_lines(answer: &str) -> Vec<String> {
    let mut lines = Vec::new();
    let mut in_code_block = false;
    for line in answer.lines().map(str::trim) {
        if line.starts_with("```") || line.starts_with("~~~") {
            in_code_block = !in_code_block;
            continue;
        }
        if in_code_block || is_quoted_or_withdrawn(line) {
            continue;
        }
        match ENDS_IN_VERDICT.captures(line) {
            Some(found) => lines.extend([without_markdown(&found[1]), without_markdown(&found[2])]),
            None => lines.push(without_markdown(line)),
        }
    }
    lines.retain(|line| !is_blank_or_heading(line));
    lines
}

/// The verdict that `read_line` finds in `lines`, with the index of the first line that has it. If two lines have
/// different verdicts, there is none.
pub(super) fn unanimous_verdict(
    lines: &[String],
    read_line: fn(&str, Position) -> Option<Verdict>,
) -> Option<(usize, Verdict)> {
    let mut first = None;
    for (index, line) in lines.iter().enumerate() {
        let position = if index == 0 { Position::First } else { Position::Later };
        let Some(verdict) = read_line(line, position) else { continue };
        match first {
            None => first = Some((index, verdict)),
            Some((_, earlier)) if earlier != verdict => return None,
            Some(_) => {}
        }
    }
    first
}

pub(super) fn without_label(line: &str) -> Cow<'_, str> {
    LABEL.replace(line, "")
}

fn is_quoted_or_withdrawn(line: &str) -> bool {
    line.starts_with('>') || ["~~", "[ ]", "☐"].iter().any(|mark| line.contains(mark))
}

fn without_markdown(line: &str) -> String {
    let line = line.replace("[x]", "").replace("[X]", "");
    let line = line.replace(['*', '`', '"', '[', ']'], "").replace('_', " ").replace('’', "'");
    line.trim_start_matches(|c: char| !c.is_alphanumeric()).trim_end_matches([' ', '|']).to_owned()
}

/// A heading such as "Verdict" or "Review" must not take the place of the first line.
fn is_blank_or_heading(line: &str) -> bool {
    without_label(line).is_empty() || ["review", "score"].contains(&line.to_lowercase().as_str())
}
