//! Closing a task removes no work that has not landed.

use std::path::Path;

use super::project;
use crate::harness::assert_has;

#[test]
fn the_users_edits_in_the_worktree_are_on_the_kept_branch_which_can_still_land() {
    let sandbox = project("copy = ['.env']", &["touch new; echo done"]);
    sandbox.sh("printf '.env\\n*.notes\\n' > .gitignore; git add -A; git commit -qm rules; echo old > .env");
    sandbox.task("new --branch --wait go").ok();
    let folder = sandbox.folder_of(1);
    sandbox.sh(&format!("cd {folder}; echo mine > new; echo edited > .env; echo thoughts > my.notes"));
    assert_has(&sandbox.task("diff 1").ok(), "+mine");

    assert_has(&sandbox.task("close 1").ok(), "the branch agent-room/shop/task-1-go keeps what has not landed");
    assert!(!Path::new(&folder).exists());
    assert_eq!(sandbox.git("show agent-room/shop/task-1-go:new"), "mine\n");
    assert_eq!(sandbox.sh("cd $HOME/.agent-room/worktrees/*/.saved/task-1/1; cat .env my.notes"), "edited\nthoughts\n");
    sandbox.run(&["clean", "--apply", "--older-than", "0"]).ok();

    sandbox.task("land 1").ok();
    assert_eq!(sandbox.sh("cat new .env"), "mine\nold\n");
    sandbox.assert_no_worktree_or_branch();
}

#[test]
fn several_tasks_are_closed_by_their_numbers_or_all_that_are_ready() {
    let sandbox = project("", &["echo done", "echo done", "echo done", "echo done", "exit 1"]);
    for place in ["--branch", "--no-branch", "--branch", "--no-branch", "--no-branch"] {
        sandbox.task(&format!("new {place} --wait go"));
    }
    assert_eq!(sandbox.task("close 1 9 2").fails(1, "task 9").stdout, "task 1 is closed\ntask 2 is closed\n");
    assert_eq!(sandbox.task("close --ready --json").json().as_array().unwrap().len(), 2);
    assert_eq!(sandbox.task("close --ready").ok(), "no task is ready\n");
    assert_eq!(sandbox.task("list --json").json()[0]["number"], 5);
    sandbox.assert_no_worktree_or_branch();
}

#[test]
fn a_change_that_the_user_has_merged_by_hand_is_recognised() {
    for (merge, command) in [("merge --squash", "close"), ("merge --no-ff --no-commit", "land")] {
        let sandbox = project("", &["sed -i s/5/five/ code; echo done"]);
        sandbox.task("new --branch --wait go").ok();
        sandbox.sh(&format!("sed -i s/3/three/ code; git commit -qam before; git {merge} agent-room/shop/task-1-go; git commit -qm merged"));
        let merged = sandbox.git("rev-parse main");
        sandbox.sh("sed -i s/five/FIVE/ code; git commit -qam after");

        assert_eq!(sandbox.task(&format!("{command} 1 --json")).json()["landed"], merged.trim());
        assert_eq!(sandbox.subjects()[0], "after");
        sandbox.assert_no_worktree_or_branch();
    }
}

#[test]
fn the_second_of_two_equal_changes_says_that_it_made_no_commit() {
    let sandbox = project("", &["sed -i s/5/five/ code; echo done"]);
    sandbox.task("new --branch --wait first").ok();
    sandbox.task("new --branch --wait second").ok();
    assert!(!sandbox.task("land 1").ok().contains("no new one"));
    assert!(sandbox.task("land 2").ok().contains("that commit already had the change, so no new one was made"));
    assert_eq!(sandbox.subjects()[0], "first");
}

#[test]
fn the_same_line_in_another_place_is_not_taken_for_the_tasks_change() {
    let sandbox = project("", &["sed -i '1a same' code; echo done"]);
    sandbox.task("new --branch --wait go").ok();
    sandbox.sh("sed -i '8a same' code; git commit -qam mine");
    assert_has(&sandbox.task("close 1").ok(), "keeps what has not landed");
}
