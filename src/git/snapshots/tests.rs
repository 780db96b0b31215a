use std::{fs, os::unix::fs::PermissionsExt, path::PathBuf, process::Command};

use agent_room_protocol::tasks::UndoAction::{self, Delete, Refuse, Restore};
use agent_room_work::SnapshotRange;

use super::Snapshots;

struct Project {
    folder: PathBuf,
    snapshots: Snapshots,
    _root: tempfile::TempDir,
}

impl Project {
    fn set_up_with(script: &str) -> Self {
        let root = tempfile::tempdir().unwrap();
        let project =
            Self { folder: root.path().join("shop"), snapshots: Snapshots::new(root.path().join("s")), _root: root };
        fs::create_dir(&project.folder).unwrap();
        project.sh(&format!("git init -q; {script}"));
        project
    }

    fn sh(&self, script: &str) -> String {
        let mut shell = Command::new("sh");
        let output = shell
            .args(["-ec", script])
            .env("GIT_CONFIG_GLOBAL", "/dev/null")
            .current_dir(&self.folder)
            .output()
            .unwrap();
        assert!(output.status.success(), "{output:?}");
        String::from_utf8_lossy(&output.stdout).into()
    }

    fn run(&self, script: &str) -> SnapshotRange {
        let before = self.snapshots.before(&self.folder).unwrap().unwrap();
        self.sh(script);
        let after = self.snapshots.after(&self.folder, &before).unwrap();
        SnapshotRange { folder: self.folder.display().to_string(), before, after, is_late: false }
    }

    #[track_caller]
    fn assert_undoes(&self, ranges: &[SnapshotRange], expected: &[(&str, UndoAction)]) {
        for apply in [false, true] {
            let files = self.snapshots.undo(ranges, apply).unwrap();
            assert_eq!(files.iter().map(|file| (&*file.path, file.action)).collect::<Vec<_>>(), expected);
        }
    }
}

#[test]
fn every_kind_of_change_comes_back_byte_for_byte() {
    let project = Project::set_up_with(
        r"echo '* text=auto eol=lf' > .gitattributes; printf 'a\r\nb\377\r\n' > crlf; chmod 600 crlf; echo x > '界 -x'
          echo y > tool; chmod 755 tool; ln -s tool link; echo z > swap; git add -A; echo unstaged >> tool",
    );
    let state = "ls -AF; readlink link; cksum crlf tool .git/index; find .git/objects -type f";
    let before = project.sh(state);
    let run = project.run("echo new > crlf; rm '界 -x' link swap; ln -s crlf link; chmod 644 tool; mkdir -p swap/deep; echo n > swap/deep/new");
    assert!(project.snapshots.diff(std::slice::from_ref(&run)).unwrap().contains("--- a/界 -x"));
    let expected = [
        ("crlf", Restore),
        ("link", Restore),
        ("swap", Restore),
        ("swap/deep/new", Delete),
        ("tool", Restore),
        ("界 -x", Restore),
    ];
    project.assert_undoes(std::slice::from_ref(&run), &expected);
    assert_eq!(project.sh(state), before);
    assert_eq!(project.folder.join("crlf").metadata().unwrap().permissions().mode() & 0o777, 0o600);
    project.assert_undoes(&[run], &[]);
}

#[test]
fn what_anyone_else_has_changed_is_refused() {
    let project = Project::set_up_with("echo 0 | tee since between own; mkdir dir elsewhere; echo 0 > dir/file");
    let first = project.run("echo 1 | tee since between own; rm dir/file");
    project.sh("echo mine > between");
    let second = project.run("echo 2 | tee -a between own");
    project.sh("echo mine > since; rmdir dir; ln -s elsewhere dir");
    project.assert_undoes(
        &[first, second],
        &[("between", Refuse), ("dir/file", Refuse), ("own", Restore), ("since", Refuse)],
    );
    assert_eq!(project.sh("cat since between own; ls elsewhere"), "mine\nmine\n2\n0\n");

    let late = SnapshotRange { is_late: true, ..project.run("echo 3 > own") };
    project.assert_undoes(&[late], &[("own", Refuse)]);
}

#[test]
fn a_file_that_was_left_out_never_passes_for_a_new_one() {
    let project = Project::set_up_with(
        r"printf '.env\nbuild/\n*.log\n' > .gitignore; mkdir build logs; touch .env build/out logs/old.log kept
          dd if=/dev/zero of=large bs=1 count=0 seek=40000000",
    );
    let run = project.run("echo kept > .gitignore; echo small > large; touch logs/new.txt");
    project.assert_undoes(&[run], &[(".gitignore", Restore), ("logs/new.txt", Delete)]);
}
