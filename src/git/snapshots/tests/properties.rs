//! Random trees, runs and edits by the user. Whatever they are, an undo loses nothing, and a redo reverses it.

use std::{collections::BTreeSet, path::Path};

use agent_room_protocol::changes::UndoAction;
use proptest::{
    prelude::*,
    test_runner::{Config, RngSeed, TestRunner},
};

use super::{Contents, Project, actions, caseless_folder, contents_of};

/// Few names, so that steps often meet. `.env` and `build` are ignored at first.
const PATHS: [&str; 12] =
    ["a", "A", "b", "d", "d/a", "D/a", "d/e/c", ".env", "d/.env", "build/out", "lib/a", "../outside"];

#[derive(Clone, Debug)]
enum Step {
    Write(&'static str),
    Append(&'static str),
    Delete(&'static str),
    Move(&'static str, &'static str),
    Copy(&'static str, &'static str),
    Link(&'static str, &'static str),
    HardLink(&'static str, &'static str),
    Chmod(&'static str, &'static str),
    Shell(&'static str),
}

fn step() -> impl Strategy<Value = Step> {
    let path = || proptest::sample::select(&PATHS[..]);
    let mode = proptest::sample::select(&["700", "711", "755", "777"][..]);
    let shell = proptest::sample::select(
        &["git init -q lib", "rm -rf lib/.git", ": > .gitignore", "echo b >> .gitignore", "git add -A"][..],
    );
    prop_oneof![
        5 => path().prop_map(Step::Write),
        2 => path().prop_map(Step::Append),
        2 => path().prop_map(Step::Delete),
        4 => (path(), path()).prop_map(|(from, to)| Step::Move(from, to)),
        1 => (path(), path()).prop_map(|(from, to)| Step::Copy(from, to)),
        1 => (path(), path()).prop_map(|(from, to)| Step::Link(from, to)),
        1 => (path(), path()).prop_map(|(from, to)| Step::HardLink(from, to)),
        2 => (mode, path()).prop_map(|(mode, path)| Step::Chmod(mode, path)),
        2 => shell.prop_map(Step::Shell),
    ]
}

/// A step that cannot be done does nothing. All that is written is different, because of `label`.
fn script(label: &str, steps: &[Step]) -> String {
    let mut script = "set +e; into() { mkdir -p $(dirname $1); }\n".to_owned();
    for (index, step) in steps.iter().enumerate() {
        script += &match step {
            Step::Write(path) => format!("into {path}; rm -rf {path}; echo {label}{index} > {path}"),
            Step::Append(path) => format!("echo {label}{index} >> {path}"),
            Step::Delete(path) => format!("rm -rf {path}"),
            Step::Move(from, to) => format!("mv {from} moving && into {to} && mv moving {to}"),
            Step::Copy(from, to) => format!("into {to}; cp {from} {to}"),
            Step::Link(from, to) => format!("into {to}; ln -s {from} {to}"),
            Step::HardLink(from, to) => format!("into {to}; ln {from} {to}"),
            Step::Chmod(mode, path) => format!("test -f {path} && chmod {mode} {path}"),
            Step::Shell(command) => command.to_string(),
        };
        script += "\n";
    }
    script + "true"
}

fn files_of(mut contents: Contents) -> Contents {
    contents.retain(|_, (_, bytes)| bytes.is_some());
    contents
}

fn bytes_of(contents: &Contents) -> BTreeSet<&Vec<u8>> {
    contents.values().filter_map(|(_, bytes)| bytes.as_ref()).collect()
}

fn check(parent: &Path, setup: &[Step], runs: &[(Vec<Step>, Vec<Step>)]) {
    let project = Project::under(parent, &format!("printf '.env\nbuild\n' > .gitignore\n{}", script("setup", setup)));
    let at_start = files_of(project.contents());
    let outside = project.root.with_file_name("outside");
    let mut ranges = Vec::new();
    for (index, (run, user)) in runs.iter().enumerate() {
        ranges.push(project.run(&script(&format!("run{index}-"), run)));
        project.sh(&script(&format!("user{index}-"), user));
    }
    let before_undo = files_of(project.contents());
    let outside_before = contents_of(&outside);

    let preview = project.undo(&ranges, false);
    let undo = project.undo(&ranges, true);
    assert_eq!(actions(&preview), actions(&undo));
    let after_undo = files_of(project.contents());
    assert_eq!(contents_of(&outside), outside_before);

    // A file changes only as the report says, and what is restored is from before a run.
    for path in before_undo.keys().chain(after_undo.keys()) {
        let action = undo.files.iter().find(|file| Path::new(&file.path) == path).map(|file| file.action);
        match action {
            Some(UndoAction::Delete) => assert!(!after_undo.contains_key(path), "{path:?} is still there"),
            Some(UndoAction::Restore) if runs.len() == 1 && runs[0].1.is_empty() => {
                assert_eq!(after_undo.get(path), at_start.get(path), "{path:?}");
            }
            Some(UndoAction::Restore) => {}
            Some(UndoAction::Refuse) | None => assert_eq!(after_undo.get(path), before_undo.get(path), "{path:?}"),
        }
    }
    // All that has left the folder is saved.
    let saved = undo.saved_in.as_ref().map(|folder| contents_of(Path::new(folder))).unwrap_or_default();
    for gone in bytes_of(&before_undo).difference(&bytes_of(&after_undo)) {
        assert!(bytes_of(&saved).contains(gone), "{:?} is lost", String::from_utf8_lossy(gone));
    }

    let redo = project.redo(true);
    assert_eq!(redo.changed_count(), redo.files.len(), "{}", actions(&redo));
    assert_eq!(files_of(project.contents()), before_undo);
}

fn check_random_histories(parent: &Path, cases: u32) {
    let steps = |most| proptest::collection::vec(step(), 0..=most);
    let histories = (steps(14), proptest::collection::vec((steps(7), steps(2)), 1..=2));
    let cases = std::env::var("PROPTEST_CASES").map_or(cases, |cases| cases.parse().unwrap());
    let config = Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() };
    let outcome = TestRunner::new(Config { max_shrink_iters: 20, ..config }).run(&histories, |(setup, runs)| {
        check(parent, &setup, &runs);
        Ok(())
    });
    outcome.unwrap();
}

#[test]
fn nothing_is_lost_by_an_undo() {
    check_random_histories(&std::env::temp_dir(), 60);
}

#[test]
fn nothing_is_lost_by_an_undo_on_a_disk_that_ignores_case() {
    if let Some(folder) = caseless_folder() {
        check_random_histories(&folder, 15);
    }
}
