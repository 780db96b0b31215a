//! Hiding from the markdown parser the marks that it would misread.
//!
//! The parser reads a copy of the message in which such a mark is another character of the same length. What is shown is
//! then taken from the message itself, at the same offsets.

use std::sync::LazyLock;

use agent_room_protocol::markup::{self, lines_with_offsets};
use regex::Regex;

/// Matches up to the colon of a line such as `[ERROR]: timeout`, which would define a link and not be shown.
static LINK_DEFINITION: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?m)^[ \t>*+0-9.)-]*(?:\[[ xX]\][ \t]+)?\[(?:[^\[\]\\]|\\(?s:.))*\]:").unwrap());

/// These stand in for Chinese, Japanese and Korean characters, and have three bytes as those do.
const WIDE_PUNCTUATION: &str = "。";
const WIDE_LETTER: &str = "字";

pub fn masked(markdown: &str) -> String {
    let mut masked = markup::without_false_fences(markdown);
    if markdown.contains("]:") {
        for definition in LINK_DEFINITION.find_iter(markdown) {
            masked.replace_range(definition.end() - 1..definition.end(), ";");
        }
    }
    mask_signs_of_diffs(markdown, &mut masked);
    mask_neighbours_of_strong_marks(markdown, &mut masked);
    masked
}

/// Where lines that start with `-` and with `+` stand together, they are a diff and not a list.
fn mask_signs_of_diffs(markdown: &str, masked: &mut String) {
    let lines: Vec<(usize, &str)> = lines_with_offsets(markdown).collect();
    for paragraph in lines.split(|(_, line)| line.trim().is_empty()) {
        let has_both_signs = ['-', '+'].iter().all(|sign| paragraph.iter().any(|(_, line)| line.starts_with(*sign)));
        if has_both_signs {
            for (offset, _) in paragraph.iter().filter(|(_, line)| line.starts_with(['-', '+'])) {
                masked.replace_range(*offset..=*offset, "x");
            }
        }
    }
}

/// Markdown ignores a `**` between punctuation and a letter, as in `**注意：**这里`, because it expects a space there.
/// Scripts without spaces have none to offer, so both neighbours are made the same kind of character.
fn mask_neighbours_of_strong_marks(markdown: &str, masked: &mut String) {
    for (offset, _) in markdown.match_indices("**") {
        // Only the first pair of a run of asterisks is looked at.
        let Some(before) = markdown[..offset].chars().next_back().filter(|c| *c != '*') else { continue };
        let rest = markdown[offset..].trim_start_matches('*');
        let Some(after) = rest.chars().next() else { continue };
        if before.is_whitespace() || after.is_whitespace() || before.is_alphanumeric() == after.is_alphanumeric() {
            continue;
        }
        let neighbours = [(offset - before.len_utf8(), before), (markdown.len() - rest.len(), after)];
        let wide_neighbours = neighbours.into_iter().filter(|(_, c)| c.len_utf8() == WIDE_LETTER.len());
        if let Some((start, c)) = wide_neighbours.max_by_key(|(_, c)| c.is_alphanumeric()) {
            let mask = if c.is_alphanumeric() { WIDE_PUNCTUATION } else { WIDE_LETTER };
            masked.replace_range(start..start + mask.len(), mask);
        }
    }
}
