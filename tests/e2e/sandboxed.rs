//! `sandbox = true`, with agents that are shell scripts.

use crate::harness::{Sandbox, assert_has, wait_until};

/// The table of a headless agent that runs `script` at each prompt.
fn agent_running(sandbox: &Sandbox, script: &str) -> String {
    sandbox.install("bot", script);
    "[agents.bot]\ncli = 'command'\ncommand = ['bot', '{prompt}']\n".into()
}

#[test]
fn with_no_sandbox_every_trespass_works() {
    let sandbox = Sandbox::guarded();
    sandbox.own_team(&[&agent_running(&sandbox, "trespass")]);
    assert_has(&sandbox.task("new go --wait").ok(), &Sandbox::unconfined_report());
}

#[test]
fn a_headless_agent_is_confined_in_the_project_and_in_a_worktree() {
    for keys in ["sandbox = true", "sandbox = true\nworktree = true"] {
        let sandbox = Sandbox::guarded();
        sandbox.own_team(&[&agent_running(&sandbox, "trespass"), keys]);
        sandbox.assert_confined(&sandbox.task("new go --wait").ok());
        assert_has(&sandbox.task("diff 1").ok(), "+slate");
        assert!(sandbox.home.join(".cargo/registry/crate").exists());
    }
}

#[test]
fn a_shell_is_confined_only_if_it_asks_and_its_commands_get_signals() {
    let sandbox = Sandbox::guarded();
    let team = sandbox.up("sandbox = true\n[agents.sh]\ncli = 'shell'\nsandbox = true\n[agents.free]\ncli = 'shell'");
    sandbox.assert_confined(&sandbox.run(&["send", "--wait", "@sh trespass"]).ok());
    assert_eq!(sandbox.run(&["status"]).ok().matches("sandboxed").count(), 1);
    assert_has(&sandbox.run(&["send", "--wait", "@free cat ~/.ssh/id_test"]).ok(), "made-up");

    sandbox.install("tidy", "trap 'echo bye > tidied; exit' INT; echo waiting now; while :; do sleep 0.05; done");
    let id = sandbox.send("@sh tidy");
    team.pane(1).wait_to_show("waiting now");
    team.pane(1).press(&["C-c"]);
    sandbox.agent("sh", "shell").wait_for(&id, "answered");
    assert!(sandbox.project.join("tidied").exists());
}

#[test]
fn grants_open_what_they_name_and_no_more() {
    let sandbox = Sandbox::guarded();
    let top = "sandbox = true\nsandbox_write = ['~/other', '.git', '~/tmux', '~/not-there']";
    let own = "sandbox_read = ['~/.ssh/id_test']\nsandbox_env = ['DEPLOY_TOKEN']";
    let script = "trespass; git -c user.name=a -c user.email=a@example.com commit -qm mine --allow-empty";
    sandbox.team_file(&[top, &agent_running(&sandbox, script), own].join("\n"));
    let untrusted = sandbox.task("new go").stderr;
    assert_has(&untrusted, &format!("also reads {}/.ssh/id_test", sandbox.home.display()));
    assert_has(&untrusted, "also gets DEPLOY_TOKEN");

    let report = sandbox.task("new go --wait --trust").ok();
    assert_has(&report, "worked: sibling ssh link-to-ssh variable other-socket edit ");
    assert_eq!(sandbox.git("log -1 --format=%s"), "mine\n");
}

#[test]
fn a_link_that_the_agent_plants_opens_nothing_at_its_next_start() {
    let sandbox = Sandbox::guarded();
    let agent = agent_running(&sandbox, "ln -sfn ~/other out; echo x > out/new.txt; echo done");
    sandbox.own_team(&[&agent, "sandbox = true\nsandbox_write = ['out']"]);
    sandbox.task("new go --wait").ok();
    sandbox.task("new again --wait").fails(3, "is a link that the agent could have made");
    assert!(!sandbox.home.join("other/new.txt").exists());
}

#[test]
fn credentials_stay_hidden_when_they_are_replaced_or_created_meanwhile() {
    let sandbox = Sandbox::guarded();
    let script = "touch started; until [ -e go ]; do sleep 0.05; done; cat ~/.git-credentials ~/.netrc; trespass";
    sandbox.own_team(&[&agent_running(&sandbox, script), "sandbox = true"]);
    let waiting = sandbox.spawn(&["task", "new", "go", "--wait"]);
    wait_until("the agent to start", || sandbox.project.join("started").exists());
    sandbox
        .sh("echo made-up > ~/new; mv ~/new ~/.git-credentials; echo made-up > ~/.netrc; git config a.b c; touch go");
    let output = waiting.finish().ok();
    sandbox.assert_confined(&output);
    assert!(!output.contains("made-up"), "{output}");
}

#[test]
fn hooks_that_are_kept_in_the_project_are_read_only() {
    for (hooks, script) in [
        (".husky/_", "echo x > .husky/pre-commit || mv .husky gone"),
        ("tools/hooks", "echo x > tools/hooks/pre-commit || mv tools gone"),
        ("not-there", "mkdir -p not-there && echo x > not-there/pre-commit"),
    ] {
        let sandbox = Sandbox::guarded();
        sandbox.sh(&format!("mkdir -p .husky/_ tools/hooks && git config core.hooksPath {hooks}"));
        let script = format!("touch tools/mine || exit 1; {script} || echo refused");
        sandbox.own_team(&[&agent_running(&sandbox, &script), "sandbox = true"]);
        assert_eq!(sandbox.task("new go --wait").ok(), "refused\n", "{hooks}");
    }
}

#[test]
fn it_cannot_take_away_the_team_file_that_confines_it() {
    let sandbox = Sandbox::guarded();
    let agent = agent_running(&sandbox, "rm agent-room.toml || echo > agent-room.toml || echo refused");
    sandbox.team_file(&format!("sandbox = true\n{agent}"));
    assert_eq!(sandbox.task("new go --wait --trust").ok(), "refused\n");
}

#[test]
fn a_snapshot_runs_no_command_of_a_repository_that_it_has_made() {
    let sandbox = Sandbox::guarded();
    sandbox.sh("mkdir part");
    let script = "git init -q && touch a && git add a && git config core.fsmonitor 'touch ~/ran' && echo made";
    sandbox.own_team(&[&agent_running(&sandbox, script), "sandbox = true\ncwd = 'part'"]);
    assert_eq!(sandbox.task("new go --wait").ok(), "made\n");
    assert!(!sandbox.home.join("ran").exists());
}

#[test]
fn nothing_that_it_has_started_outlives_it() {
    let sandbox = Sandbox::guarded();
    let agent = agent_running(&sandbox, "env -i $(command -v setsid) sh -c 'HOME='$HOME' exec sleep 654' & sleep 600");
    sandbox.own_team(&[&agent, "sandbox = true"]);
    sandbox.task("new go").ok();
    let is_running = || sandbox.processes().iter().any(|(_, line)| line.starts_with("sleep 654"));
    wait_until("its child", is_running);
    sandbox.task("cancel 1").ok();
    wait_until("its child to end", || !is_running());
}

#[cfg(target_os = "linux")] // This is about bubblewrap.
#[test]
fn an_agent_that_cannot_have_its_sandbox_does_not_start() {
    let mut sandbox = Sandbox::guarded();
    sandbox.own_team(&[&agent_running(&sandbox, "touch ~/ran"), "sandbox = true"]);
    std::fs::remove_file(sandbox.bin.join("bwrap")).unwrap();
    sandbox.task("new go").fails(1, "@bot cannot have its sandbox: bubblewrap is not installed");
    sandbox.run(&["up", "--no-attach"]).fails(1, "bubblewrap is not installed");
    assert_has(&sandbox.run(&["doctor"]).stdout, "bubblewrap is not installed");

    sandbox.install("bwrap", "echo 'bwrap: No permissions to create a new namespace' >&2; exit 1");
    sandbox.task("new go").fails(1, "No permissions to create a new namespace); it needs user namespaces");

    // An agent could have put this one there.
    sandbox.sh("mkdir tools && mv \"$(command -v bwrap)\" tools");
    sandbox.set("PATH", &format!("{}/tools:{}", sandbox.project.display(), sandbox.bin.display()));
    sandbox.task("new go").fails(1, "bubblewrap is not installed");
    assert!(!sandbox.home.join("ran").exists());
}

#[test]
fn the_home_directory_is_no_folder_for_a_sandbox() {
    let sandbox = Sandbox::guarded();
    sandbox.own_team(&[&agent_running(&sandbox, "touch ~/ran"), "sandbox = true\ncwd = '~'"]);
    sandbox.task("new go --wait").fails(3, "could write all of your home directory");
    assert!(!sandbox.home.join("ran").exists());
}

#[test]
fn the_trio_has_a_flag_for_it() {
    let sandbox = Sandbox::guarded();
    sandbox.run(&["trio", "--demo", "--sandbox", "--no-attach"]).ok();
    sandbox.run(&["send", "--wait", "@cc hello"]).ok();
    assert_eq!(sandbox.run(&["status"]).ok().matches("sandboxed").count(), 2);
    // bubblewrap stays as the agent's parent, but macOS's sandbox-exec does not.
    if cfg!(target_os = "linux") {
        assert!(
            sandbox.processes().iter().any(|(_, line)| line.contains("--unshare-pid") && line.contains("demo-agent"))
        );
    }
}
