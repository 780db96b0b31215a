//! The hunks of a unified diff.

use std::{
    ops::Range,
    time::{Duration, Instant},
};

use similar::{Algorithm, DiffOp, DiffTag};

const CONTEXT_LINES: usize = 3;
/// After this long, the lines that have not been paired yet are shown as removed and added.
const COMPARE_TIMEOUT: Duration = Duration::from_secs(1);

#[derive(Default)]
pub struct Diff {
    pub text: String,
    pub added: usize,
    pub removed: usize,
}

impl Diff {
    /// Compares two versions of a whole file.
    pub fn of_file(old: &str, new: &str) -> Self {
        let old = lines(old);
        let new = lines(new);
        let mut diff = Self::default();
        for hunk in similar::group_diff_ops(compare(&old, &new), CONTEXT_LINES) {
            let (Some(first), Some(last)) = (hunk.first(), hunk.last()) else { continue };
            let old_range = hunk_range(first.old_range().start..last.old_range().end);
            let new_range = hunk_range(first.new_range().start..last.new_range().end);
            diff.text += &format!("@@ -{old_range} +{new_range} @@\n");
            diff.push_operations(&hunk, &old, &new);
        }
        diff
    }

    /// Adds a hunk whose place in its file is not known, and which therefore has no line numbers.
    pub fn push_fragment(&mut self, old: &str, new: &str) {
        let old = with_final_line_break(old);
        let new = with_final_line_break(new);
        let old = lines(&old);
        let new = lines(&new);
        self.text += "@@\n";
        self.push_operations(&compare(&old, &new), &old, &new);
    }

    fn push_operations(&mut self, operations: &[DiffOp], old: &[&str], new: &[&str]) {
        for operation in operations {
            let old_lines = &old[operation.old_range()];
            let new_lines = &new[operation.new_range()];
            if operation.tag() == DiffTag::Equal {
                self.push_lines(' ', old_lines);
            } else {
                self.push_lines('-', old_lines);
                self.push_lines('+', new_lines);
                self.removed += old_lines.len();
                self.added += new_lines.len();
            }
        }
    }

    fn push_lines(&mut self, sign: char, lines: &[&str]) {
        for line in lines {
            self.text.push(sign);
            self.text += line;
            if !line.ends_with('\n') {
                self.text += "\n\\ No newline at end of file\n";
            }
        }
    }
}

/// Only a line feed ends a line. A carriage return is a part of its line, and is spelled out later.
fn lines(text: &str) -> Vec<&str> {
    text.split_inclusive('\n').collect()
}

fn with_final_line_break(text: &str) -> String {
    if text.is_empty() || text.ends_with('\n') { text.into() } else { format!("{text}\n") }
}

fn compare(old: &[&str], new: &[&str]) -> Vec<DiffOp> {
    similar::capture_diff_slices_deadline(Algorithm::Myers, old, new, Some(Instant::now() + COMPARE_TIMEOUT))
}

fn hunk_range(lines: Range<usize>) -> String {
    match lines.len() {
        0 => format!("{},0", lines.start),
        1 => lines.end.to_string(),
        count => format!("{},{count}", lines.start + 1),
    }
}
