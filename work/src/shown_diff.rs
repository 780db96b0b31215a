//! The diff in a brief, and each way in which it falls short of the real changes.

use std::collections::BTreeSet;

use agent_room_protocol::{
    Redacted,
    changes::Diff,
    reviews::{DiffGap, list_gaps},
    text,
};

/// This much more is redacted before the cut, so that the cut does not leave half of a secret.
const MARGIN_BYTES: usize = 16 * 1024;
const NO_DIFF: &str = "(None was recorded. Outside a git repository none is, so check the files.)";

/// The default is a diff with no changes.
#[derive(Debug, Default)]
pub struct ShownDiff {
    patch: String,
    /// Why there is no patch.
    error: Option<String>,
    /// These name the files that the patch lacks.
    warnings: Vec<String>,
    pub gaps: BTreeSet<DiffGap>,
}

impl ShownDiff {
    /// The most of a diff that a brief holds.
    pub const MAX_BYTES: usize = 60 * 1024;

    /// A diff with what the snapshots know of its gaps.
    pub fn with_warnings(diff: Diff) -> Self {
        let mut shown = Self { warnings: diff.warnings, ..Self::of(&diff.diff) };
        if diff.files.iter().any(|file| file.is_omitted) {
            shown.gaps.insert(DiffGap::Cut);
        }
        if !diff.unseen.is_empty() {
            shown.gaps.insert(DiffGap::Missing);
        }
        shown
    }

    pub fn of(whole_patch: &str) -> Self {
        let start = text::head(whole_patch, Self::MAX_BYTES + MARGIN_BYTES).replace("\r\n", "\n");
        let (redacted, secrets) = Redacted::with_findings(&start);
        let mut diff = Self { patch: redacted.to_string(), ..Self::default() };
        for (gap, is_found) in [
            (DiffGap::Redacted, !secrets.is_empty()),
            (DiffGap::Cut, whole_patch.len() > Self::MAX_BYTES + MARGIN_BYTES),
            (DiffGap::Binary, start.lines().any(is_about_binary_file)),
            (DiffGap::Controls, text::plain(&start) != start),
        ] {
            if is_found {
                diff.gaps.insert(gap);
            }
        }
        diff.cut_to(Self::MAX_BYTES);
        diff
    }

    /// The diff for changes that git could not compare.
    pub fn failed(error: String) -> Self {
        Self { error: Some(error), gaps: [DiffGap::Missing].into(), ..Self::default() }
    }

    /// Makes the patch that much shorter, or as short as it can be.
    pub(crate) fn shorten_by(&mut self, bytes: usize) {
        self.cut_to(self.patch.len().saturating_sub(bytes));
    }

    fn cut_to(&mut self, max_bytes: usize) {
        if self.patch.len() > max_bytes {
            self.patch.truncate(self.patch.floor_char_boundary(max_bytes));
            self.gaps.insert(DiffGap::Cut);
        }
    }

    /// The text that takes the place of `{diff}`.
    pub(crate) fn for_prompt(&self) -> String {
        let mut text = self.patch_for_prompt();
        for warning in &self.warnings {
            text += &format!("\n(Note: {warning}.)");
        }
        text
    }

    fn patch_for_prompt(&self) -> String {
        if let Some(error) = &self.error {
            return format!("(The changes cannot be shown, so read the files: {error})");
        }
        if self.patch.is_empty() && !self.gaps.contains(&DiffGap::Cut) {
            return NO_DIFF.into();
        }
        let fenced = text::fenced("diff", self.patch.trim_end());
        if self.gaps.is_empty() {
            return fenced;
        }
        format!("{fenced}\n(That is not the whole diff: {}. Read the rest in the files.)", list_gaps(&self.gaps))
    }
}

fn is_about_binary_file(line: &str) -> bool {
    line.starts_with("Binary files ") || line == "GIT binary patch"
}
