use std::{collections::BTreeSet, fs};

use agent_room_protocol::changes::DiffFormat;
use agent_room_work::{SnapshotRange, Work};

use super::{Project, TASK};

impl Project {
    /// Applies the diff at the root of the last commit, and returns what that leaves.
    #[track_caller]
    fn apply_to_last_commit(&self, ranges: &[SnapshotRange]) -> super::Contents {
        fs::write(self.root.join("../patch"), self.diff(ranges).diff).unwrap();
        self.sh("git reset -q --hard; git clean -qfd; git apply --whitespace=nowarn ../patch");
        self.contents()
    }
}

#[test]
fn git_apply_takes_every_kind_of_file_at_the_repositorys_root() {
    let mut project = Project::set_up_with(
        r"mkdir -p packages/app; cd packages/app; printf 'a\0b' > image; printf 'caf\351\n' > latin; seq 50 > old
          printf 'a\r\n' > crlf; echo x > becomes-link; echo y > tool; echo z > '界 z'; commit",
    );
    project.folder = project.root.join("packages/app");
    let runs = [
        project.run(r"cd packages/app; printf 'c\0d' > image; printf 'th\351\n' >> latin; mv old new; rm '界 z'"),
        project.run(
            r#"cd packages/app; printf 'b\r\nno end' >> crlf; rm becomes-link; ln -s tool becomes-link; chmod +x tool
               echo 51 >> new; : > empty; echo n > "$(printf 'two\nlines')"; printf 'e\0f' >> image"#,
        ),
    ];
    let after = project.contents();
    assert_eq!(project.apply_to_last_commit(&runs), after);

    let readable = project.snapshots.diff(&runs, super::request(DiffFormat::Readable), usize::MAX).unwrap();
    assert!(readable.diff.contains("Binary files a/packages/app/image") && readable.diff.contains("+th\u{fffd}"));
    let renamed = readable.files.iter().find(|file| file.old_path.is_some()).unwrap();
    assert_eq!((&*renamed.path, renamed.added), ("packages/app/new", Some(1)));
}

#[test]
fn runs_in_two_worktrees_give_one_patch() {
    let mut project = Project::set_up_with("echo 0 | tee both first; commit; git worktree add -q ../other");
    let first = project.run("echo 1 | tee both first");
    project.folder = project.root.with_file_name("other");
    let second = project.run("echo 2 > ../other/both");
    project.apply_to_last_commit(&[first, second]);
    assert_eq!(project.sh("cat both first"), "2\n1\n");
}

#[test]
fn a_diff_names_the_changes_that_it_lacks_and_no_others() {
    let mut project = Project::set_up_with(
        "printf '.env\nbuild/\ncache/\n' > .gitignore; mkdir -p app/build/deep app/cache lib; echo 0 > lib/code
         touch lib/same app/.env app/build/deep/out app/cache/same app/code; commit",
    );
    project.folder = project.root.join("app");
    let run = project.run(
        "echo 1 | tee lib/code app/.env app/code; rm app/build/deep/out; git init -q app/clone; touch app/clone/a",
    );
    let expected = "the diff lacks the changes to lib/code (outside the run's folder), app/clone/ (a repository of its own), \
                    app/.env (ignored by git), app/build/ (ignored by git)";
    assert_eq!(project.diff(&[run]).warnings, [expected]);
}

#[test]
fn an_edit_in_a_submodule_is_in_the_diff() {
    let project = Project::set_up_with(
        "git init -q ../lib; (cd ../lib; echo 0 > code; commit)
         git -c protocol.file.allow=always submodule add -q \"$PWD/../lib\" vendor; commit",
    );
    let diff = project.diff(&[project.run("echo 1 > vendor/code")]);
    assert!(diff.diff.contains("+++ b/vendor/code\n@@ -1 +1 @@\n-0\n+1\n"), "{}", diff.diff);
    assert_eq!(diff.warnings, [""; 0]);
}

#[test]
fn a_file_that_does_not_fit_is_left_out_whole_and_hides_no_other() {
    let project = Project::set_up_with("");
    let run = project.run("seq 5000 > a.lock; echo real > main.rs");
    let diff = project.snapshots.diff(&[run], super::request(DiffFormat::Readable), 1024).unwrap();
    assert!(diff.diff.starts_with("diff --git a/main.rs") && diff.diff.ends_with("+real\n"), "{}", diff.diff);
    assert_eq!(diff.warnings, ["a diff holds at most 1.0 KB, so it lacks a.lock"]);
}

#[test]
fn the_diff_of_a_run_that_is_going_has_its_changes_so_far() {
    let project = Project::set_up_with("");
    let going = SnapshotRange { start: project.start_run(), after: None, is_late: false, is_undone: false };
    project.sh("echo half > file");
    let diff = project.diff(&[going]);
    assert!(diff.diff.ends_with("+half\n") && diff.warnings[0].contains("still going"), "{diff:?}");
}

#[test]
fn pruning_keeps_all_that_other_tasks_need() {
    let project = Project::set_up_with("seq 1000 > shared; seq 2000 > old");
    let old = [project.run("rm old")];
    let run = agent_room_protocol::RunId { task: agent_room_protocol::TaskNumber(2), run: 1 };
    let folder = old[0].start.folder.clone();
    let before = project.snapshots.before(run, &folder).unwrap().unwrap();
    let going = agent_room_work::RunStart { run, before, ..old[0].start.clone() };

    let expired = BTreeSet::from([TASK]);
    let size = project.snapshots.prune(&Work::default(), &expired, false).unwrap();
    assert!(size > 0 && !project.diff(&old).diff.is_empty());
    assert_eq!(project.snapshots.prune(&Work::default(), &expired, true).unwrap(), size);
    let refusal = project.snapshots.diff(&old, super::request(DiffFormat::Patch), usize::MAX).unwrap_err();
    assert!(format!("{refusal:#}").contains("agent-room clean"), "{refusal:#}");

    project.sh("rm shared");
    let after = Some(project.snapshots.after(&going).unwrap().after);
    project.assert_undoes(&[SnapshotRange { start: going, after, is_late: false, is_undone: false }], "Restore shared");
}
