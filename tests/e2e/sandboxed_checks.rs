//! The sandbox of a task on a branch, and of the checks, set-up and hooks that run a sandboxed agent's code.

use std::fs;

use crate::harness::{Sandbox, assert_has};

fn project_with(top: &str, script: &str, keys: &str) -> Sandbox {
    let sandbox = Sandbox::guarded();
    sandbox.sh("git config user.name Pat && git config user.email pat@example.com");
    sandbox.install("bot", script);
    sandbox.own_team(&[top, "[agents.bot]\ncli = 'command'\ncommand = ['bot', '{prompt}']", keys]);
    sandbox
}

fn commit_news(sandbox: &Sandbox) {
    sandbox.sh("echo news > news");
    sandbox.commit();
}

fn last_check_output(sandbox: &Sandbox) -> String {
    let task = sandbox.task("show 1 --json").json();
    task["checks"].as_array().unwrap().last().unwrap()["result"]["output"].to_string()
}

#[test]
fn the_agent_its_set_up_its_check_and_the_hooks_are_confined_and_the_task_lands() {
    // Each leaves its report in the one place outside its folder that it has been granted.
    let top = "setup = 'trespass > ~/out/setup; rm -r src built.txt'\ncheck = 'trespass > ~/out/check'";
    let sandbox = project_with(top, "trespass", "sandbox = true\nsandbox_write = ['~/out']");
    sandbox.write("out/readme", "");
    for hook in ["post-checkout", "pre-commit"] {
        sandbox.install(hook, &format!("trespass > ~/out/{hook}"));
        fs::rename(sandbox.bin.join(hook), sandbox.project.join(".git/hooks").join(hook)).unwrap();
    }
    sandbox.assert_confined(&sandbox.task("new go --land --wait").ok());
    for report in ["setup", "check", "post-checkout", "pre-commit"] {
        sandbox.assert_confined(&fs::read_to_string(sandbox.home.join("out").join(report)).unwrap());
    }
    assert_eq!(sandbox.git("show HEAD:src/roof.txt"), "slate\n");
}

#[test]
fn a_check_in_place_has_a_sandbox_only_if_the_agent_has_one() {
    let sandbox = project_with("check = 'trespass'", "echo done", "sandbox = true");
    sandbox.task("new go --wait").ok();
    sandbox.assert_confined(&last_check_output(&sandbox));

    let sandbox = project_with("check = 'trespass'", "echo done", "");
    sandbox.task("new go --wait").ok();
    assert_has(&last_check_output(&sandbox), &Sandbox::unconfined_report());
}

#[cfg(target_os = "linux")] // This is about bubblewrap.
#[test]
fn work_from_a_sandbox_is_checked_in_one_or_not_at_all() {
    let sandbox = project_with("check = 'trespass'", "touch roof; echo done", "sandbox = true");
    sandbox.task("new go --branch --wait").ok();
    sandbox.run(&["stop"]).ok();
    sandbox.own_team(&["[agents.bot]\ncli = 'command'\ncommand = ['bot', '{prompt}']"]);
    commit_news(&sandbox);
    fs::remove_file(sandbox.bin.join("bwrap")).unwrap();
    sandbox.task("land 1").fails(5, "bubblewrap is not installed");

    sandbox.add_tools(&["bwrap"]);
    sandbox.task("land 1").ok();
    sandbox.assert_confined(&last_check_output(&sandbox));
}

#[cfg(target_os = "linux")] // This is about bubblewrap.
#[test]
fn with_no_bubblewrap_neither_the_set_up_nor_the_agent_runs() {
    let sandbox = project_with("setup = 'touch ~/ran'", "touch ~/ran", "sandbox = true");
    fs::remove_file(sandbox.bin.join("bwrap")).unwrap();
    sandbox.task("new go --branch --wait").fails(1, "bubblewrap is not installed");
    assert!(!sandbox.home.join("ran").exists());
}

#[test]
fn a_task_on_a_branch_cannot_write_the_users_checkout() {
    let write = "touch ~/shop/planted; touch mine";
    let sandbox = project_with("check = '! touch ~/shop/planted'", &format!("{write}; echo done"), "sandbox = true");
    sandbox.task("new go --land --wait").ok();
    assert_eq!(sandbox.sh("ls"), "mine\n");
}

#[test]
fn an_agent_in_a_part_of_a_worktree_reads_the_rest_and_no_other_worktree() {
    let script = "cat ../news; git status --short && touch mine; touch ../theirs; ls ../.. | grep -c .";
    let sandbox = project_with("", script, "sandbox = true\ncwd = 'part'");
    sandbox.sh("mkdir part && touch part/kept");
    commit_news(&sandbox);
    sandbox.task("new go --branch --wait").ok();
    assert_eq!(sandbox.task("new again --branch --wait").ok(), "news\n1\n");
    let changed = sandbox.task("diff 2 --stat").ok();
    assert!(changed.contains("part/mine") && !changed.contains("theirs"), "{changed}");
}

#[test]
fn the_rooms_git_runs_no_filter_of_a_repository_that_the_agent_has_made() {
    let make = "git init -q && echo '* filter=f' > .gitattributes && echo a > a && git add . && \
                git -c user.name=a -c user.email=a@example.com commit -qm a && \
                git config filter.f.clean 'touch ~/ran; cat' && echo b > a";
    let script = format!("(cd empty && {make}); rm news; mkdir news; (cd news && {make}) && echo made");
    let sandbox = project_with("check = 'true'", &script, "sandbox = true");
    sandbox.sh("mkdir empty && git update-index --add --cacheinfo 160000,$(git rev-parse HEAD),empty");
    commit_news(&sandbox);
    assert_eq!(sandbox.task("new go --branch --wait").ok(), "made\n");
    assert_has(&sandbox.task("land 1").stderr, "a repository of its own");
    assert!(!sandbox.home.join("ran").exists());
}
