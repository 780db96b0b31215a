//! The diff of some runs: one patch that `git apply` takes at the repository's root, and what it lacks.

use std::{
    collections::BTreeMap,
    ffi::OsString,
    fs,
    io::BufRead,
    os::unix::ffi::OsStrExt,
    path::{Path, PathBuf},
};

use agent_room_protocol::{
    changes::{self, Diff, DiffFormat, DiffRequest, DiffedFile},
    text,
};
use agent_room_work::SnapshotRange;
use anyhow::{Context, Result};
use tempfile::TempDir;

use super::{
    changes::{Content, RunChanges, Version},
    history::{self, Doubt, NetChange, PastRun},
    paths,
    store::Snapshots,
};
use crate::git::command::Git;

/// Files by their paths from the repository's root.
type Files = BTreeMap<PathBuf, NetChange>;

impl Snapshots {
    /// The patch has at most `max_bytes`. A file that does not fit is left out whole, and named in a warning.
    pub fn diff(&self, ranges: &[SnapshotRange], request: DiffRequest, max_bytes: usize) -> Result<Diff> {
        let mut runs = self.past_runs(ranges, None)?;
        for run in runs.iter_mut().filter(|run| run.range.is_undone && request.run.is_some()) {
            // A run that is asked for by its number is shown, even if it has been undone.
            run.changes.files.iter_mut().for_each(|change| change.is_undone = false);
        }
        let files = history::net_changes(&runs, path_from_root);
        let mut diff = self.diff_of_files(&runs, &files, request.format, max_bytes)?;
        diff.warnings.extend(warnings(&runs, &files));
        diff.unseen = history::unseen_changes(&runs).into_iter().cloned().collect();
        Ok(diff)
    }

    /// The patch that brings `folder` to where the runs have got in other folders.
    pub fn patch_for_handover(&self, ranges: &[SnapshotRange], folder: &str) -> Result<Diff> {
        let runs = self.past_runs(ranges, None)?;
        let mut files = history::net_changes(&runs, path_from_root);
        for run in runs.iter().filter(|run| run.changes.folder == folder) {
            for change in run.changes.files.iter().filter(|change| !change.is_undone) {
                if let Some(net) = files.get_mut(&path_from_root(&run.changes, &change.path)) {
                    net.before.clone_from(&change.after);
                }
            }
        }
        self.diff_of_files(&runs, &files, DiffFormat::Patch, usize::MAX)
    }

    fn diff_of_files(&self, runs: &[PastRun], files: &Files, format: DiffFormat, max_bytes: usize) -> Result<Diff> {
        if files.is_empty() {
            return Ok(Diff::default());
        }
        let trees = TreePair::write(self, runs, files)?;
        let listed = trees.list()?;
        let mut diff = Diff { files: listed.iter().map(|entry| entry.file.clone()).collect(), ..Diff::default() };
        if format == DiffFormat::Stat {
            return Ok(diff);
        }

        let mut not_utf8 = Files::new();
        let mut too_long = Vec::new();
        for (index, (entry, section)) in listed.iter().zip(trees.sections(format, max_bytes)?).enumerate() {
            match section.map(String::from_utf8) {
                None => {
                    too_long.push(entry.file.path.as_str());
                    diff.files[index].is_omitted = true;
                }
                Some(Ok(section)) => diff.diff += &section,
                Some(Err(bytes)) if format == DiffFormat::Readable => {
                    diff.diff += &String::from_utf8_lossy(bytes.as_bytes());
                }
                Some(Err(_)) => {
                    let own_files = entry.paths.iter().filter_map(|path| files.get_key_value(path));
                    not_utf8.extend(own_files.map(|(path, net)| (path.clone(), net.clone())));
                }
            }
        }
        if !not_utf8.is_empty() {
            diff.diff += &TreePair::write(self, runs, &not_utf8)?.binary_patch()?;
        }
        if !too_long.is_empty() {
            let limit = text::size(max_bytes as u64);
            diff.warnings.push(format!("a diff holds at most {limit}, so it lacks {}", changes::some_of(&too_long)));
        }
        Ok(diff)
    }
}

fn path_from_root(changes: &RunChanges, path: &Path) -> PathBuf {
    changes.prefix.join(path)
}

fn warnings(runs: &[PastRun], files: &Files) -> Vec<String> {
    let mut warnings = Vec::new();
    for PastRun { range, .. } in runs {
        let name = format!("task {}'s run {}", range.start.run.task, range.start.run.run);
        if range.after.is_none() && range.is_late {
            warnings.push(format!(
                "{name} has no second snapshot, so this is all that has changed since it began; `git apply -R` takes it back"
            ));
        } else if range.after.is_none() {
            warnings.push(format!("{name} is still going, and these are its changes so far"));
        } else if range.is_late {
            warnings.push(format!("{name} ended while no server watched, so later changes may be among its own"));
        }
    }
    let disturbed = files.iter().filter(|(_, net)| net.doubt == Some(Doubt::ChangedBetweenRuns));
    let disturbed: Vec<_> = disturbed.map(|(path, _)| path.to_string_lossy()).collect();
    if !disturbed.is_empty() {
        warnings.push(format!("the diff also has what happened between the runs to {}", changes::some_of(&disturbed)));
    }
    let unseen = history::unseen_changes(runs);
    if !unseen.is_empty() {
        warnings.push(format!("the diff lacks the changes to {}", changes::some_of(&unseen)));
    }
    warnings
}

/// Two trees that hold only the changed files. They are written apart from the snapshots, and go when this is dropped.
struct TreePair {
    git: Git,
    before: String,
    after: String,
    scratch: TempDir,
}

struct ListedFile {
    file: DiffedFile,
    /// A file that was renamed has two.
    paths: Vec<PathBuf>,
}

impl TreePair {
    fn write(store: &Snapshots, runs: &[PastRun], files: &Files) -> Result<Self> {
        let scratch = tempfile::tempdir_in(&store.root).context("its snapshots cannot be read")?;
        let git = store.reader(&history::folders_of(runs)).with_variable("GIT_OBJECT_DIRECTORY", scratch.path());
        let mut old_entries = Vec::new();
        let mut new_entries = Vec::new();
        for (path, net) in files {
            if let (Some(old), Some(new)) = (index_entry(path, &net.before), index_entry(path, &net.after)) {
                old_entries.extend(old);
                new_entries.extend(new);
            }
        }
        let before = write_tree(&git, &scratch.path().join("before"), &old_entries)?;
        let after = write_tree(&git, &scratch.path().join("after"), &new_entries)?;
        Ok(Self { git, before, after, scratch })
    }

    fn args<'a>(&'a self, options: &[&'a str]) -> Vec<&'a str> {
        [&["diff-tree", "-r", "--find-renames"], options, &[&self.before, &self.after]].concat()
    }

    /// The files, in the order of the patch. Git prints `ADDED<tab>REMOVED<tab>PATH` for each, with `-` for the lines
    /// of a binary file. For a renamed file the path is empty, and the old and the new one follow.
    fn list(&self) -> Result<Vec<ListedFile>> {
        let output = self.git.run(&self.args(&["--numstat", "-z"]))?;
        let mut entries = paths::entries(&output);
        let mut listed = Vec::new();
        while let Some(entry) = entries.next() {
            let mut fields = entry.splitn(3, |byte| *byte == b'\t');
            let added = fields.next().and_then(parse_count);
            let removed = fields.next().and_then(parse_count);
            let paths: Vec<PathBuf> = match fields.next() {
                Some(path) if !path.is_empty() => vec![paths::from_bytes(path)],
                _ => entries.by_ref().take(2).map(paths::from_bytes).collect(),
            };
            let mut names = paths.iter().rev().map(|path| path.to_string_lossy().into_owned());
            let path = names.next().context("git listed a change with no path")?;
            let file = DiffedFile { path, old_path: names.next(), added, removed, is_omitted: false };
            listed.push(ListedFile { file, paths });
        }
        Ok(listed)
    }

    /// The part of the patch for each file, or `None` where it does not fit into what is left of `max_bytes`.
    fn sections(&self, format: DiffFormat, max_bytes: usize) -> Result<Vec<Option<Vec<u8>>>> {
        let option = if format == DiffFormat::Patch { "--binary" } else { "--patch" };
        let mut git = self.git.clone().with_setting("core.quotePath=false").start(&self.args(&[option]))?;
        let mut sections: Vec<Option<Vec<u8>>> = Vec::new();
        let mut bytes_left = max_bytes;
        let mut header = Vec::new();
        let mut line = Vec::new();
        while git.output.read_until(b'\n', &mut line)? > 0 {
            // A file that has become a link has two parts with the same header.
            if line.starts_with(b"diff --git ") && line != header {
                header.clone_from(&line);
                sections.push(Some(Vec::new()));
            }
            if let Some(section) = sections.last_mut()
                && let Some(bytes) = section
            {
                if line.len() <= bytes_left {
                    bytes_left -= line.len();
                    bytes.extend_from_slice(&line);
                } else {
                    bytes_left += bytes.len();
                    *section = None;
                }
            }
            line.clear();
        }
        git.finish()?;
        Ok(sections)
    }

    /// A patch travels as UTF-8. Text in another encoding survives that if git takes every file for binary.
    fn binary_patch(&self) -> Result<String> {
        let attributes = self.scratch.path().join("attributes");
        fs::write(&attributes, "* -diff\n")?;
        let mut setting = OsString::from("core.attributesFile=");
        setting.push(attributes);
        let git = self.git.clone().with_setting(setting);
        Ok(String::from_utf8(git.run(&self.args(&["--binary"]))?)?)
    }
}

/// A line for `git update-index --index-info`, which is empty for no file. One that is too large to store has none.
fn index_entry(path: &Path, version: &Option<Version>) -> Option<Vec<u8>> {
    let Some(version) = version else { return Some(Vec::new()) };
    let Content::Blob(id) = &version.content else { return None };
    Some([format!("{:o} {id}\t", version.git_mode).as_bytes(), path.as_os_str().as_bytes(), b"\0"].concat())
}

fn write_tree(git: &Git, index: &Path, entries: &[u8]) -> Result<String> {
    let git = git.clone().with_variable("GIT_INDEX_FILE", index);
    git.run_with_input(&["update-index", "-z", "--index-info"], entries)?;
    git.line(&["write-tree"])
}

fn parse_count(digits: &[u8]) -> Option<usize> {
    str::from_utf8(digits).ok()?.parse().ok()
}
