//! Reading the patches of `apply_patch`, Codex's tool for edits. Other CLIs give it to OpenAI's models too.
//!
//! ```text
//! *** Begin Patch
//! *** Update File: src/a.rs
//! *** Move to: src/b.rs
//! @@ fn main() {
//! -    old();
//! +    new();
//! *** Add File: notes.txt
//! +hello
//! *** Delete File: old.txt
//! *** End Patch
//! ```

use std::path::Path;

use agent_room_protocol::activity::StepKind;

use super::steps::file_step;
use crate::{
    machine::Signal,
    permissions::{Change, Edit, Replacement, Rewrite},
};

const PATCH_HEADERS: [&str; 4] = ["*** Add File: ", "*** Update File: ", "*** Delete File: ", "*** Move to: "];

pub fn patch_steps(patch: &str) -> Vec<Signal> {
    let paths = patch.lines().filter_map(|line| PATCH_HEADERS.iter().find_map(|header| line.strip_prefix(header)));
    paths.map(|path| file_step(StepKind::Edit, path.trim_end())).collect()
}

/// Returns `None` if any line is not understood, so that no part of a patch goes unshown.
pub fn read_patch(patch: &str, folder: &Path) -> Option<Vec<Edit>> {
    let lines: Vec<&str> = patch.trim().lines().collect();
    let ["*** Begin Patch", body @ .., "*** End Patch"] = &lines[..] else { return None };
    let mut edits: Vec<Edit> = Vec::new();
    for section in body.chunk_by(|_, line| !starts_a_file(line)) {
        let edit = read_section(section, folder)?;
        // A second change to a file is made in the result of the first, which the disk does not have yet.
        if edits.iter().any(|earlier| earlier.path == edit.path || earlier.move_to.as_ref() == Some(&edit.path)) {
            return None;
        }
        edits.push(edit);
    }
    Some(edits)
}

fn starts_a_file(line: &str) -> bool {
    ["*** Add File: ", "*** Delete File: ", "*** Update File: "].iter().any(|start| line.starts_with(start))
}

fn read_section(section: &[&str], folder: &Path) -> Option<Edit> {
    let (header, lines) = section.split_first()?;
    let (kind, path) = header.trim_end().split_once(": ")?;
    let path = folder.join(path);
    match kind {
        "*** Add File" => {
            let mut content = String::new();
            for line in lines {
                content += line.strip_prefix('+')?;
                content.push('\n');
            }
            Some(Edit::new(path, Change::Write(content)))
        }
        "*** Delete File" if lines.is_empty() => Some(Edit::new(path, Change::Delete)),
        "*** Update File" => {
            let move_to = lines.first().and_then(|line| line.strip_prefix("*** Move to: "));
            let hunks = read_hunks(&lines[usize::from(move_to.is_some())..])?;
            let move_to = move_to.map(|path| folder.join(path.trim_end()));
            Some(Edit { path, change: Change::rewrite(hunks), move_to })
        }
        _ => None,
    }
}

#[derive(Debug, Default)]
struct Hunk {
    /// A line somewhere above the hunk.
    anchor: Option<String>,
    old: Vec<String>,
    new: Vec<String>,
    is_at_end: bool,
}

#[derive(Debug)]
struct Hunks(Vec<Hunk>);

fn read_hunks(lines: &[&str]) -> Option<Hunks> {
    let mut hunks = Vec::new();
    for hunk_lines in lines.chunk_by(|_, line| !line.starts_with("@@")) {
        let mut hunk = Hunk::default();
        for line in hunk_lines {
            match line.split_at_checked(1).unwrap_or((" ", line)) {
                _ if *line == "@@" => {}
                _ if *line == "*** End of File" => hunk.is_at_end = true,
                ("@", _) => hunk.anchor = Some(line.strip_prefix("@@ ")?.into()),
                ("-", text) => hunk.old.push(text.into()),
                ("+", text) => hunk.new.push(text.into()),
                (" ", text) if line.is_empty() || line.starts_with(' ') => {
                    hunk.old.push(text.into());
                    hunk.new.push(text.into());
                }
                _ => return None,
            }
        }
        hunks.push(hunk);
    }
    Some(Hunks(hunks))
}

impl Rewrite for Hunks {
    fn apply(&self, content: &str) -> Option<(String, String)> {
        let lines: Vec<&str> = content.split_terminator('\n').collect();
        let mut result: Vec<&str> = Vec::new();
        let mut appended: Vec<&str> = Vec::new();
        let mut copied_up_to = 0;
        let mut search_from = 0;
        for hunk in &self.0 {
            if let Some(anchor) = &hunk.anchor {
                search_from = find(&lines, std::slice::from_ref(anchor), search_from)? + 1;
            }
            // A hunk with no old lines goes to the end of the file, whatever its anchor.
            if hunk.old.is_empty() {
                appended.extend(hunk.new.iter().map(String::as_str));
                continue;
            }
            if hunk.is_at_end {
                search_from = search_from.max(lines.len().saturating_sub(hunk.old.len()));
            }
            let start = find(&lines, &hunk.old, search_from)?;
            result.extend(&lines[copied_up_to..start]);
            result.extend(hunk.new.iter().map(String::as_str));
            copied_up_to = start + hunk.old.len();
            search_from = copied_up_to;
        }
        result.extend(&lines[copied_up_to..]);
        result.extend(appended);
        Some((content.into(), joined(&result)))
    }

    fn fragments(&self) -> Vec<Replacement> {
        self.0.iter().map(Hunk::as_replacement).collect()
    }
}

impl Hunk {
    fn as_replacement(&self) -> Replacement {
        Replacement { old: joined(&self.old), new: joined(&self.new), everywhere: false }
    }
}

/// Where `wanted` first is, from line `from` on. As in Codex, an exact match anywhere comes before one that differs in
/// white space.
fn find(lines: &[&str], wanted: &[String], from: usize) -> Option<usize> {
    let trims: [fn(&str) -> &str; 3] = [|line| line, str::trim_end, str::trim];
    for trim in trims {
        let mut windows = lines[from..].windows(wanted.len());
        let found = windows.position(|window| window.iter().zip(wanted).all(|(line, other)| trim(line) == trim(other)));
        if let Some(offset) = found {
            return Some(from + offset);
        }
    }
    None
}

fn joined(lines: &[impl AsRef<str>]) -> String {
    lines.iter().map(|line| format!("{}\n", line.as_ref())).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(body: &str) -> Option<Vec<Edit>> {
        read_patch(&format!("*** Begin Patch\n{body}\n*** End Patch"), Path::new("/p"))
    }

    fn patched(content: &str, hunks: &str) -> Option<String> {
        let Change::Rewrite(rewrite) = read(&format!("*** Update File: a\n{hunks}"))?.remove(0).change else {
            panic!("an update is a rewrite")
        };
        Some(rewrite.apply(content)?.1)
    }

    #[test]
    fn a_hunk_goes_where_codex_puts_it() {
        for (hunks, result) in [
            ("@@\n-x\n+z", Some("z\nb\nx\n")),
            ("@@ b\n-x\n+z", Some("x\nb\nz\n")),
            ("@@\n-x\n+z\n*** End of File", Some("x\nb\nz\n")),
            ("@@ b\n+z", Some("x\nb\nx\nz\n")),
            ("@@\n-  b\n+z", Some("x\nz\nx\n")),
            ("@@\n-q\n+z", None),
        ] {
            assert_eq!(patched("x\nb\nx\n", hunks).as_deref(), result, "{hunks}");
        }
    }

    #[test]
    fn a_patch_is_read_whole_or_not_at_all() {
        assert_eq!(read("*** Add File: a\n+a\n*** Delete File: b").unwrap().len(), 2);
        assert!(read("*** Add File: a\n+a\n*** Chmod File: a").is_none());
        assert!(read("*** Add File: a\n+a\n*** Delete File: a").is_none());
    }
}
