//! Warnings for the lines of a transcript that are no events.

use std::path::Path;

/// A transcript that is garbage throughout gives this many warnings, and one more with a count.
const MAX_WARNINGS: usize = 10;

pub(crate) struct Damage<'a> {
    path: &'a Path,
    line_count: usize,
    warnings: Vec<String>,
}

impl<'a> Damage<'a> {
    pub fn new(path: &'a Path) -> Self {
        Self { path, line_count: 0, warnings: Vec::new() }
    }

    pub fn add(&mut self, line_number: usize, error: &serde_json::Error) {
        self.line_count += 1;
        if self.line_count <= MAX_WARNINGS {
            // The parser saw only this line, so it calls it line 1.
            let cause = error.to_string().replace("line 1 column", "column");
            let path = self.path.display();
            self.warnings.push(format!("{path}:{line_number}: skipped a line that is no event ({cause})"));
        }
    }

    pub fn into_warnings(self) -> Vec<String> {
        let Self { path, line_count, mut warnings } = self;
        if line_count > MAX_WARNINGS {
            let path = path.display();
            warnings.push(format!("{path}: skipped {line_count} lines in all; it must be JSON lines in UTF-8"));
        }
        warnings
    }
}
