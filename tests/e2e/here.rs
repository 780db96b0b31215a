//! `--here`: a room in the tabs of any terminal. tmux plays that terminal, and agent-room cannot find it.

use std::{fs, os::unix::fs::symlink};

use rustix::process::Signal;

use crate::harness::{Agent, Pane, Sandbox, assert_has, kill, wait_until};

/// A full-screen program that tidies nothing up. It shows its size at each key, and fails at `x`.
const UNTIDY: &str = r#"
stty raw -echo
printf '\033[?1049h\033[?25l\033[?1h\033=\033[?1000h\033[?7l\033[2;9r'
while printf 'size %s\r\n' "$(stty size)"; do [ "$(head -c 1)" != x ] || exit 3; done"#;

const MODES: &str = "#{alternate_on} #{cursor_flag} #{keypad_cursor_flag} #{keypad_flag} #{mouse_any_flag} \
    #{wrap_flag} #{scroll_region_upper}";

/// The start of a shell script for which tmux is not installed.
fn without_tmux(sandbox: &Sandbox) -> String {
    let bin = sandbox.home.join("bin");
    if fs::create_dir(&bin).is_ok() {
        for program in fs::read_dir(&sandbox.bin).unwrap().flatten().filter(|program| program.file_name() != "tmux") {
            symlink(program.path(), bin.join(program.file_name())).unwrap();
        }
    }
    format!("unset TMUX TMUX_PANE; PATH={};", bin.display())
}

fn tab<'a>(sandbox: &'a Sandbox, command: &str) -> Pane<'a> {
    sandbox.terminal([100, 30], &format!("{} {command}", without_tmux(sandbox)))
}

/// The commands that `command` tells the user to type, as it fails for want of tmux.
fn suggested_by(sandbox: &Sandbox, command: &str) -> Vec<String> {
    let said = sandbox.sh(&format!("{} {command} 2>&1; test $? = 1", without_tmux(sandbox)));
    assert_has(&said, "tmux is not installed");
    said.lines().skip(1).map(|line| line.split_once(". ").unwrap().1.into()).collect()
}

#[test]
fn with_no_tmux_trio_says_what_to_type_and_that_works() {
    let sandbox = Sandbox::new();
    let trio = "agent-room trio --demo --session x --handoffs --cc-name 'my cc' --codex-mode silent --room den --fresh";
    let commands = suggested_by(&sandbox, trio);
    assert_eq!(
        commands,
        [
            "agent-room trio --demo --handoffs --cc-name 'my cc' --codex-mode silent --room den --here",
            "agent-room run demo --here --room den --name 'my cc' --may-call all",
            "agent-room run demo --here --room den --name codex --mode silent --may-call all",
        ]
    );
    sandbox.wait_for_no_process();

    let prompt = tab(&sandbox, &commands[0]);
    prompt.wait_to_show(&commands[1..].concat());
    let agents = [tab(&sandbox, &commands[1]), tab(&sandbox, &commands[2])];
    prompt.wait_to_show("@my-cc connected");
    prompt.wait_to_show("@codex connected");
    prompt.enter("@my-cc hello");
    prompt.wait_to_show("Demo reply");
    prompt.enter("/add shell");
    prompt.wait_to_show("as `agent-room add` with --here");

    prompt.enter("/exit");
    for agent in agents {
        agent.wait_to_show("has left room den [ended 0]");
    }
}

#[test]
fn with_no_tmux_a_team_file_has_its_members_and_its_tasks() {
    let sandbox = Sandbox::new();
    let worker = sandbox.scripted("w", &["echo mended"]);
    sandbox.own_team(&["max_runs = 7", &worker, "[agents.sh]\ncli = 'shell'"]);
    let commands = suggested_by(&sandbox, "agent-room up");
    assert_eq!(commands, ["agent-room up --here", "agent-room add sh --here"]);

    let prompt = tab(&sandbox, &commands[0]);
    prompt.wait_to_show(&commands[1]);
    let shell = tab(&sandbox, &commands[1]);
    shell.wait_to_show("to run it here");
    prompt.enter("@sh echo $((6 * 7))th");
    prompt.wait_to_show("42th");
    prompt.enter("/task @w mend the roof");
    prompt.wait_to_show("task 1 is ready");
    assert_eq!(sandbox.run(&["status", "--json"]).json()["rules"]["maxRuns"], 7);

    tab(&sandbox, "agent-room add sh --here").wait_to_show("@sh is already in the room");
    tab(&sandbox, "agent-room add w other --here").wait_to_show("@other needs no terminal");
    sandbox.run(&["add", "shell", "piped", "--here"]).fails(1, "--here needs a terminal");
    assert!(sandbox.member("piped").is_null() && sandbox.member("other").is_null());
    let doctor = sandbox.sh(&format!("{} agent-room doctor; echo status $?", without_tmux(&sandbox)));
    assert_has(&doctor, "the flag --here");
    assert_has(&doctor, "status 1");
}

#[test]
fn the_terminal_is_given_back_on_every_way_out() {
    for way_out in ["quit", "remove", "stop", "SIGTERM", "SIGINT", "SIGQUIT"] {
        let sandbox = Sandbox::new();
        sandbox.install("claude", UNTIDY);
        let tab = tab(&sandbox, "stty -g > before; agent-room run claude --here; stty -g > after");
        tab.wait_to_show("size 30 100");
        assert_eq!(tab.format(MODES), "1 0 1 1 1 0 1");
        let (relay, _) = sandbox.processes().into_iter().find(|(_, line)| line.starts_with("agent-room run")).unwrap();
        match way_out {
            "quit" => {
                tab.press(&["x"]);
                tab.wait_to_show("Enter restarts it, and q quits");
                tab.press(&["q"]);
            }
            "remove" => drop(sandbox.run(&["remove", "@cc"]).ok()),
            "stop" => drop(sandbox.run(&["stop"]).ok()),
            "SIGTERM" => kill(relay, Signal::TERM),
            "SIGINT" => kill(relay, Signal::INT),
            _ => kill(relay, Signal::QUIT),
        }
        tab.wait_to_show("@cc has left room shop [ended 0]");
        assert_eq!(tab.format(MODES), "0 1 0 0 0 1 0", "{way_out}");
        assert_eq!(sandbox.sh("cat after"), sandbox.sh("cat before"), "{way_out}");
    }
}

#[test]
fn an_agent_follows_its_tab_through_a_resize_and_a_restart_and_ends_with_it() {
    let sandbox = Sandbox::new();
    sandbox.install("claude", &format!("echo $$ >> launches; {UNTIDY}"));
    let prompt = tab(&sandbox, "agent-room host");
    prompt.wait_to_show("you>");
    let agent = tab(&sandbox, "agent-room run claude --here");
    agent.wait_to_show("size 30 100");

    sandbox.tmux(&["resize-window", "-t", &agent.id, "-x", "70", "-y", "20"]);
    wait_until("the agent to have the new size", || {
        agent.press(&["s"]);
        agent.shows("size 20 70")
    });
    prompt.enter("/restart @cc");
    wait_until("a second launch", || sandbox.sh("cat launches").lines().count() == 2);

    sandbox.tmux(&["kill-pane", "-t", &agent.id]);
    wait_until("the room to hear of it", || prompt.text().matches("@cc left").count() == 2);
    wait_until("the agent to end", || !sandbox.processes().iter().any(|(_, line)| line.contains("claude")));
    tab(&sandbox, "agent-room run claude --here").wait_to_show("size 30 100");
}

#[test]
#[ignore = "needs the real CLIs: run scripts/test"]
fn a_real_cli_takes_over_from_its_headless_self_and_answers_after_ctrl_z() {
    let sandbox = Sandbox::new().with_real_clis();
    sandbox.own_team(&["[agents.cc]\ncli = 'claude'"]);
    let prompt = tab(&sandbox, "agent-room up --here");
    prompt.wait_to_show("agent-room add cc --here");
    sandbox.task("new --read-only --wait look around").ok();
    assert_eq!(sandbox.member("cc")["runner"], "headless");

    let cc = Agent { pane: tab(&sandbox, "agent-room add cc --here"), ..sandbox.agent("cc", "claude") };
    prompt.wait_to_show("@cc connected");
    cc.pane.press(&["C-z"]);
    cc.assert_answers();
    cc.pane.wait_to_show("ping");
    prompt.enter("/exit");
    cc.pane.wait_to_show("@cc has left room shop [ended 0]");
}
