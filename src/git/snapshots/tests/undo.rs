use std::{fs, os::unix::fs::MetadataExt};

use agent_room_work::SnapshotRange;

use super::{Project, TASK, actions, caseless_folder, snapshots_in};

#[test]
fn every_kind_of_change_comes_back_byte_for_byte_and_can_be_redone() {
    let project = Project::set_up_with(
        r"echo '* text=auto eol=lf' > .gitattributes; printf 'a\r\nb\377\r\n' > crlf; echo x > '界 -x'
          echo y > tool; chmod 750 tool; ln -s tool link; echo z > swap; echo w > shared; mkdir empty private
          echo key > private/key; chmod 600 crlf private/key; chmod 700 private; git add -A; echo unstaged >> tool",
    );
    let git_state = "cksum .git/index; find .git/objects -type f";
    let (before, git_before) = (project.contents(), project.sh(git_state));
    let run = [project.run(
        "echo new > crlf; rm -r '界 -x' link swap private; ln -s crlf link; chmod 644 tool; chmod 666 shared
         mkdir -p swap/deep; echo n > swap/deep/new; echo n > empty/new",
    )];
    let after = project.contents();
    project.assert_undoes(
        &run,
        "Restore crlf, Delete empty/new, Restore link, Restore private/key, Restore shared, Restore swap, \
         Delete swap/deep/new, Restore tool, Restore 界 -x",
    );
    assert_eq!(project.contents(), before);
    assert_eq!(project.sh(git_state), git_before);
    project.assert_undoes(&run, "");

    assert_eq!(actions(&project.redo(false)), actions(&project.redo(true)));
    assert_eq!(project.contents(), after);
    assert_eq!(actions(&project.redo(true)), "");
    project.undo(&run, true);
    assert_eq!(project.contents(), before);
}

#[test]
fn what_anyone_else_has_changed_is_refused() {
    let project = Project::set_up_with("echo 0 | tee since between own; mkdir dir elsewhere; echo 0 > dir/file");
    let first = project.run("echo 1 | tee since between own; rm dir/file");
    project.sh("echo mine > between");
    let second = project.run("echo 2 | tee -a between own");
    project.sh("echo mine > since; rmdir dir; ln -s elsewhere dir; chmod 600 own");
    let runs = [first, second];
    project.assert_undoes(&runs, "Refuse between, Refuse dir/file, Restore own, Refuse since");
    assert_eq!(project.sh("cat since between own; ls elsewhere"), "mine\nmine\n2\n0\n");
    assert_eq!(project.root.join("own").metadata().unwrap().mode() & 0o777, 0o600);
    let still_changed: Vec<String> = project.diff(&runs).files.into_iter().map(|file| file.path).collect();
    assert_eq!(still_changed, ["between", "dir/file", "since"]);

    let late = SnapshotRange { is_late: true, ..project.run("echo 3 > own") };
    project.assert_undoes(&[late], "Refuse own");
}

#[test]
fn a_redo_refuses_what_has_changed_since_and_keeps_its_saved_copy() {
    let project = Project::set_up_with("echo 0 | tee a b");
    let run = [project.run("echo 1 | tee a b")];
    project.undo(&run, true);
    project.sh("echo mine > b");
    let redo = project.redo(true);
    assert_eq!(actions(&redo), "Restore a, Refuse b");
    assert_eq!(project.sh(&format!("cat a b {}/*-b", redo.saved_in.unwrap())), "1\nmine\n1\n");
    project.sh("echo 0 > b");
    assert_eq!(actions(&project.redo(true)), "Restore b");
}

#[test]
fn each_redo_reverses_one_undo() {
    let project = Project::set_up_with("echo 0 > a");
    let runs = [project.run("echo 1 > a"), project.run("echo 2 > a")];
    project.assert_undoes(&runs[1..], "Restore a");
    project.assert_undoes(&runs, "Restore a");
    for expected in ["0\n", "1\n", "2\n"] {
        assert_eq!(project.sh("cat a"), expected);
        project.redo(true);
    }
}

#[test]
fn a_redo_that_is_refused_says_so_before_the_next_one_passes_it_over() {
    let project = Project::set_up_with("echo 0 > a");
    let runs = [project.run("echo 1 > a"), project.run("echo 2 > b")];
    project.undo(&runs[1..], true);
    project.undo(&runs[..1], true);
    project.sh("echo mine > a");
    assert_eq!(actions(&project.redo(true)), "Refuse a");
    let next = project.redo(true);
    assert_eq!(actions(&next), "Restore b");
    assert!(next.warnings[0].contains("still refused"));
}

#[test]
fn a_file_that_was_left_out_never_passes_for_a_new_one() {
    let project = Project::set_up_with(
        r"printf '.env\nbuild/\n*.log\n' > .gitignore; mkdir build logs; touch .env build/out logs/old.log kept
          dd if=/dev/zero of=large bs=1 count=0 seek=40000000",
    );
    let run = project.run("echo kept > .gitignore; echo small > large; touch logs/new.txt");
    project.assert_undoes(&[run], "Restore .gitignore, Delete logs/new.txt");
}

#[test]
fn the_only_copy_of_something_older_than_the_run_is_left() {
    let setup = "printf '.env\nsecrets/\n' > .gitignore; printf 'USER=someone\nTOKEN=made-up\n' > .env; mkdir secrets; echo pem > secrets/tls
                 echo old > settings; echo photo > ../photo; mkdir lib; cd lib; git init -q; echo code > code; commit";
    for (script, expected) in [
        ("mv .env env.bak", "Refuse env.bak"),
        ("mv .env settings", "Refuse settings"),
        ("cp .env env.bak; rm .env", "Refuse env.bak"),
        ("mv .env env.txt; sed s/USER/NAME/ env.txt > x; mv x env.txt", "Refuse env.txt"),
        ("cat .env >> settings; rm .env", "Refuse settings"),
        ("cp secrets/tls tls.txt; rm -r secrets; echo new > made", "Delete made, Refuse tls.txt"),
        ("cp -p ../photo photo; rm ../photo", "Refuse photo"),
        ("mv secrets public", "Refuse public/tls"),
        ("mv ../photo photo", "Refuse photo"),
        ("rm -rf lib/.git", ""),
        ("cp .env env.bak", "Delete env.bak"),
        ("mv settings renamed; echo more >> renamed", "Delete renamed, Restore settings"),
        ("echo new > lib/code", "Restore lib/code"),
    ] {
        let project = Project::set_up_with(setup);
        project.assert_undoes(&[project.run(script)], expected);
    }
}

#[test]
fn an_undo_warns_when_a_file_that_it_takes_could_be_a_changed_last_copy() {
    let project = Project::set_up_with("echo .env > .gitignore; echo TOKEN=made-up > .env");
    let undo = project.undo(&[project.run("tr A-Z a-z < .env > lower; rm .env")], false);
    assert!(undo.warnings[1].starts_with("the task deleted .env, which no snapshot holds"), "{undo:?}");
}

#[test]
fn a_run_of_the_first_release_is_undone_by_the_same_rules() {
    let project = Project::set_up_with("echo .env > .gitignore; echo key > .env; echo 0 > a; echo b > b; chmod 600 a");
    let run = project.run("echo 1 > a; mv .env env.bak; mv b c; mkdir new; echo n > new/file");
    fs::remove_dir_all(project.snapshots.runs_folder()).unwrap();
    project.assert_undoes(&[run], "Restore a, Restore b, Delete c, Refuse env.bak, Delete new/file");
    assert_eq!(project.sh("ls; ls -l a | cut -c1-10"), "a\nb\nenv.bak\n-rw-------\n");
}

#[test]
fn a_file_that_grows_too_large_to_store_is_still_undone_and_redone() {
    let project = Project::set_up_with("echo start > log");
    let run = [project.run("dd if=/dev/zero of=log bs=1 count=0 seek=40000000")];
    assert_eq!(project.diff(&run).warnings, ["the diff lacks the changes to log (over 32 MB)"]);
    project.assert_undoes(&run, "Restore log");
    assert_eq!(project.sh("cat log"), "start\n");
    project.redo(true);
    assert_eq!(project.root.join("log").metadata().unwrap().len(), 40_000_000);
}

#[test]
fn the_data_directory_is_left_out() {
    for data_dir in [".rooms", ""] {
        let mut project = Project::set_up_with("mkdir .rooms; touch shop.lock shop.jsonl");
        project.snapshots = snapshots_in(&project.root.join(data_dir));
        let run = [project.run(&format!("echo event >> ./{data_dir}/shop.jsonl; echo new > made"))];
        assert_eq!(project.diff(&run).warnings, [""; 0]);
        assert_eq!(actions(&project.undo(&run, true)), "Delete made");
        assert_eq!(actions(&project.redo(true)), "Restore made");
    }
}

#[test]
fn nothing_is_written_where_a_project_was_before_it_moved() {
    let project = Project::set_up_with("echo 0 | tee a b");
    let run = [project.run("rm a")];
    project.sh("mv ../shop ../moved");
    let refusal = project.snapshots.undo(&project.snapshots.lock().unwrap(), TASK, &run, true).err().unwrap();
    assert!(refusal.to_string().contains("moved or deleted"), "{refusal}");
    assert!(!project.root.exists());
    fs::create_dir(&project.root).unwrap();
    project.sh("git init -q");
    assert!(project.snapshots.undo(&project.snapshots.lock().unwrap(), TASK, &run, true).is_err());
    project.sh("cp ../moved/b .");
    project.assert_undoes(&run, "Restore a");
}

#[test]
fn a_damaged_index_or_repository_costs_no_snapshot() {
    let project = Project::set_up_with("echo 0 > a; commit; echo garbage > .git/index");
    project.assert_undoes(&[project.run("echo 1 > a")], "Restore a");
    let own_index = project.snapshots.repository(project.folder.to_str().unwrap()).join("index");
    fs::write(own_index, "garbage").unwrap();
    let run = [project.run("echo 2 > a; rm -rf .git")];
    assert!(project.diff(&run).warnings[0].contains(".git (a repository that is gone)"));
    project.assert_undoes(&run, "Restore a");
}

#[test]
fn an_undo_that_fails_part_of_the_way_can_be_finished_and_is_redone_as_one() {
    let project = Project::set_up_with("echo 0 > a; mkdir dir; echo 0 > dir/b");
    let run = [project.run("echo 1 | tee a dir/b")];
    project.sh("mkdir dir/.agent-room-partial");
    assert_eq!(actions(&project.undo(&run, true)), "Restore a, Refuse dir/b");
    assert!(project.snapshots.has_stopped_undo(TASK).unwrap());
    project.sh("rmdir dir/.agent-room-partial");
    project.assert_undoes(&run, "Restore dir/b");
    assert!(!project.snapshots.has_stopped_undo(TASK).unwrap());
    assert_eq!(actions(&project.redo(true)), "Restore a, Restore dir/b");
}

#[test]
fn a_rename_that_changes_only_case_is_undone_on_a_disk_that_ignores_case() {
    let Some(parent) = caseless_folder() else { return };
    for (script, expected) in [
        ("git mv button.tsx Button.tsx", "Delete Button.tsx, Restore button.tsx"),
        ("mv button.tsx x; mv x Button.tsx; echo more >> Button.tsx", "Delete Button.tsx, Restore button.tsx"),
        ("mv Utils x; mv x utils", "Restore Utils/a, Delete utils/a"),
    ] {
        let project = Project::under(&parent, "echo button > button.tsx; mkdir Utils; echo a > Utils/a; commit");
        let before = project.contents();
        let run = [project.run(script)];
        let after = project.contents();
        project.assert_undoes(&run, expected);
        assert_eq!(project.contents(), before);
        project.redo(true);
        assert_eq!(project.contents(), after);
    }
}
