//! Launching in tmux.

use std::{collections::HashSet, fs};

use rustix::process::Signal;

use crate::harness::{Sandbox, assert_has, kill, wait_for, wait_until};

fn sessions(sandbox: &Sandbox) -> Vec<String> {
    sandbox.tmux(&["list-sessions", "-F", "#{session_name}"]).lines().map(Into::into).collect()
}

#[test]
fn a_cli_that_fails_at_once_leaves_its_error_and_no_session() {
    let sandbox = Sandbox::new();
    sandbox.run(&["run", "claude"]).fails(1, "npm install -g @anthropic-ai/claude-code");
    sandbox.install("claude", "echo 'unknown option --bogus' >&2; exit 2");
    for args in [&["trio"][..], &["run", "claude"]] {
        assert_has(&sandbox.run(args).fails(1, "status 2: unknown option --bogus").stderr, "run `claude` by itself");
        sandbox.wait_for_no_process();
    }
    fs::remove_file(sandbox.bin.join("tmux")).unwrap();
    sandbox.run(&["trio"]).fails(1, "tmux is not installed");
}

#[test]
fn another_cli_takes_the_place_of_one_that_is_missing() {
    let sandbox = Sandbox::new();
    for cli in ["gemini", "pi"] {
        sandbox.install(cli, "exec cat");
    }
    let trio = sandbox.trio(&["--cc-arg=--only-for-claude"]);
    trio.prompt().wait_to_show("npm install -g @anthropic-ai/claude-code`. @pi takes its place");
    trio.prompt().wait_to_show("npm install -g @openai/codex`. @gemini takes its place");
    assert_eq!(
        (&sandbox.member("pi")["client"], &sandbox.member("gemini")["client"]),
        (&"pi".into(), &"gemini".into())
    );
    assert!(sandbox.member("cc").is_null());
    assert!(sandbox.processes().iter().all(|(_, line)| !line.contains("--only-for-claude")));
}

#[test]
fn with_no_cli_installed_the_demo_starts() {
    let sandbox = Sandbox::new();
    let trio = sandbox.trio(&[]);
    for words in ["npm install -g @openai/codex", "both agents are scripts", "@codex connected (demo)"] {
        trio.prompt().wait_to_show(words);
    }
    trio.prompt().enter("@cc review the retry design");
    trio.prompt().wait_to_show("cc> Demo reply");
    trio.prompt().enter("@codex do you agree?");
    trio.prompt().wait_to_show("My context ends with cc's");
    assert_eq!(sandbox.tmux(&["show-options", "-v", "-t", &trio.session, "mouse"]), "on\n");
    let corners = [0, 1, 2].map(|place| trio.pane(place).format("#{pane_at_left}#{pane_at_top}#{pane_active}"));
    assert_eq!(corners, ["111", "010", "000"]);
}

#[test]
fn the_users_tmux_is_respected_and_left_as_it_was() {
    let mut sandbox = Sandbox::new();
    sandbox.install("slow-shell", "sleep 600");
    let options =
        "set -g base-index 1\nset -g pane-base-index 1\nset -g synchronize-panes on\nset -g remain-on-exit on";
    sandbox.write(".tmux.conf", &format!("{options}\nset -g default-shell '{}/slow-shell'\n", sandbox.bin.display()));
    sandbox.set("STALE", "old");
    sandbox.tmux(&["new-session", "-d", "-s", "agent_room_shop_trio_old", "sleep", "600"]);
    sandbox.env.remove("STALE");
    sandbox.env.remove("LANG");
    [("FRESH", "a secret value"), ("CLAUDECODE", "1")].iter().for_each(|(name, value)| sandbox.set(name, value));
    let settings = || {
        ["show-options -g", "show-options -gw", "show-options -s", "list-keys", "show-environment -g"]
            .map(|query| sandbox.tmux(&query.split(' ').collect::<Vec<_>>()))
    };
    let before = settings();

    sandbox.install("claude", "printf '%s\\n' \"$@\" > args; env > environment; exec cat");
    let long = format!("--cc-arg={} $(x) #{{pid}};", "界".repeat(700));
    sandbox.trio(&["--fresh", &long, "--cc-arg", "-x", "--keep"]);
    let read =
        |name| wait_for(name, || fs::read_to_string(sandbox.project.join(name)).ok().filter(|text| !text.is_empty()));
    let (environment, args) = (read("environment"), read("args"));
    assert!(args.ends_with(&format!("{}\n-x\n", &long["--cc-arg=".len()..])));
    assert!(
        environment.contains("FRESH=a secret value")
            && !environment.contains("STALE")
            && !environment.contains("CLAUDECODE")
    );
    assert!(!environment.contains(sandbox.run(&["token"]).ok().trim()));
    assert!(!sandbox.processes().iter().any(|(_, line)| line.contains("secret value")));

    let trio = sandbox.trio(&["--fresh", "--demo"]);
    sandbox.tmux(&[
        "swap-pane",
        "-s",
        &trio.panes[1],
        "-t",
        &trio.panes[2],
        ";",
        "split-window",
        "-t",
        &trio.panes[0],
        "sleep",
        "600",
    ]);
    trio.prompt().enter("@codex after the swap");
    trio.pane(2).wait_to_show("after the swap");
    trio.prompt().wait_to_show("codex> Demo reply");
    assert!(!trio.pane(1).shows("after the swap"));
    assert_eq!(sessions(&sandbox), ["agent_room_shop_trio", "agent_room_shop_trio_old"]);
    assert_eq!(settings(), before);
}

#[test]
fn odd_names_stay_distinct_and_stay_text() {
    let sandbox = Sandbox::new();
    let rooms = ["v1.2", "v1_2", "api:v2", "设计", "测试", "../x", "#(touch marker);"];
    for room in rooms {
        let trio = sandbox.trio(&["--demo", "--room", room, "--cc-name", "小明", "--name", "#[fg=red]#{pid}"]);
        assert_has(&sandbox.run(&["send", "--wait", "--room", room, "@小明 hello"]).ok(), "Demo reply");
        assert_has(&trio.prompt().format("#{pane_title}"), &format!("#[fg=red]#{{pid}} in {room}"));
    }
    assert_eq!(sessions(&sandbox).into_iter().collect::<HashSet<_>>().len(), rooms.len());
    let transcripts = fs::read_dir(sandbox.data())
        .unwrap()
        .flatten()
        .filter(|file| file.path().extension().is_some_and(|ending| ending == "jsonl"));
    assert_eq!(transcripts.count(), rooms.len());
    assert!(!sandbox.project.join("marker").exists());
    sandbox.run(&["send", "which?"]).fails(1, "several rooms are open");
    sandbox.run(&["trio", "--demo", "--room", "a", "--session", "a.b"]).fails(1, "use letters");
    sandbox.run(&["trio", "--demo", "--room", "a", "--cc-name", "Codex"]).fails(1, "both be @codex");
}

#[test]
fn a_session_that_is_not_ours_is_not_touched() {
    let sandbox = Sandbox::new();
    sandbox.tmux(&["new-session", "-d", "-s", "agent_room_shop_trio", "sleep", "600"]);
    sandbox.run(&["trio", "--demo"]).fails(1, "--session");
    assert_eq!(sandbox.trio(&["--demo", "--session", "mine"]).session, "mine");
    assert_eq!(sessions(&sandbox), ["agent_room_shop_trio", "mine"]);
}

#[test]
fn trio_attaches_survives_a_detach_and_says_where_the_archive_is() {
    let sandbox = Sandbox::new();
    assert_has(&sandbox.run(&["trio", "--demo"]).ok(), "tmux attach -t agent_room_shop_trio");
    // Without TMUX this pane is a terminal like any other, and a small one.
    let outside = sandbox.terminal([60, 15], "env -u TMUX agent-room trio --demo; env -u TMUX agent-room trio --demo");
    outside.wait_to_show("@codex (demo) · idle");
    let first = sandbox.tmux(&["list-clients", "-F", "#{client_pid}"]);
    outside.press(&["C-b", "d"]);
    wait_until("the second attach", || {
        ![&*first, ""].contains(&&*sandbox.tmux(&["list-clients", "-F", "#{client_pid}"]))
    });
    outside.wait_to_show("you>");
    outside.press(&["@all hi", "Enter"]);
    wait_until("both replies", || {
        sandbox.log("shop").iter().filter(|event| event["delivery"]["state"] == "answered").count() == 2
    });
    outside.press(&["/exit", "Enter"]);
    outside.wait_to_show("archived: /");
    outside.wait_to_show("[ended 0]");
}

#[test]
fn inside_tmux_the_client_is_switched() {
    let sandbox = Sandbox::new();
    sandbox.tmux(&["new-session", "-d", "-s", "work", "env", "ENV=", "sh"]);
    let outside = sandbox.terminal([120, 30], "env -u TMUX tmux attach -t work");
    let shown = || sandbox.tmux(&["list-clients", "-F", "#{client_session}"]);
    wait_until("the client", || shown() == "work\n");
    outside.press(&["agent-room trio --demo", "Enter"]);
    wait_until("the switch", || shown() == "agent_room_shop_trio\n");
}

#[test]
fn options_that_end_what_is_unattached_spare_our_sessions_and_come_back() {
    let sandbox = Sandbox::new();
    sandbox.write(".tmux.conf", "set -g exit-unattached on\nset -g destroy-unattached on\n");
    sandbox.trio(&["--demo"]);
    sandbox.trio(&["--demo", "--fresh"]);
    sandbox.run(&["run", "demo", "--room", "den", "--name", "solo", "--no-attach"]).ok();
    sandbox.run(&["stop", "--room", "shop"]).ok();
    wait_until("the trio's session to close", || sessions(&sandbox) == ["agent_room_solo"]);
    assert_has(&sandbox.run(&["send", "--wait", "@solo hello"]).ok(), "Demo reply");

    // This keeps the server, so that its options can still be read.
    sandbox.tmux(&["set-option", "-s", "exit-empty", "off"]);
    sandbox.run(&["stop", "--room", "den"]).ok();
    wait_until("the option to come back", || sandbox.tmux(&["show-options", "-sv", "exit-unattached"]) == "on\n");
    assert!(!sandbox.tmux(&["show-hooks", "-g"]).contains("exit-unattached"));
    assert_eq!(sandbox.tmux(&["show-options", "-gv", "destroy-unattached"]), "on\n");
}

#[test]
fn a_session_that_a_switch_would_destroy_shows_ours_inside_it() {
    let sandbox = Sandbox::new();
    sandbox.tmux(&["new-session", "-d", "-s", "work", "env", "ENV=", "sh"]);
    let outside = sandbox.terminal([120, 30], "env -u TMUX tmux attach -t work");
    wait_until("the client", || sandbox.tmux(&["list-clients", "-F", "#{client_session}"]) == "work\n");
    sandbox.tmux(&["set-option", "-t", "work", "destroy-unattached", "on"]);
    outside.press(&["agent-room trio --demo; echo back at $((6 * 7))", "Enter"]);
    outside.wait_to_show("you>");
    sandbox.run(&["stop"]).ok();
    outside.wait_to_show("back at 42");
}

#[test]
fn losing_the_prompt_closes_the_room() {
    for how in ["pane", "kill", "term"] {
        let sandbox = Sandbox::new();
        let trio = sandbox.trio(&["--demo"]);
        sandbox.send("worth keeping");
        trio.prompt().wait_to_show("worth keeping");
        match how {
            "pane" => drop(sandbox.tmux(&["kill-pane", "-t", &trio.panes[0]])),
            "kill" => kill(sandbox.pid(&["agent-room prompt"]), Signal::KILL),
            _ => kill(sandbox.pid(&["agent-room serve"]), Signal::TERM),
        }
        sandbox.wait_for_no_process();
        assert_eq!(sandbox.run(&["list"]).ok().lines().filter(|line| line.contains("1 message ")).count(), 1, "{how}");
    }
}

#[test]
fn agents_that_come_and_go_prompt_nobody() {
    let sandbox = Sandbox::new();
    let trio = sandbox.trio(&["--demo", "--cc-mode", "everyone"]);
    for round in 1..=10 {
        sandbox.run(&["restart", "@codex"]).ok();
        wait_until("it to connect", || trio.prompt().text().matches("@codex connected").count() > round);
    }
    assert!(!sandbox.log("shop").iter().any(|event| event["type"] == "delivery"));
    assert!(!trio.pane(1).shows("From the room"));
}

#[test]
fn the_users_own_window_in_our_session_is_kept() {
    let sandbox = Sandbox::new();
    let trio = sandbox.trio(&["--demo"]);
    let own = sandbox.tmux(&["new-window", "-t", &trio.session, "-PF", "#{pane_id}", "sleep", "600"]);
    sandbox.run(&["stop"]).ok();
    sandbox.trio(&["--demo"]).prompt().wait_to_show("@codex connected");
    assert_has(&sandbox.tmux(&["list-panes", "-s", "-t", &trio.session, "-F", "#{pane_id}"]), &own);
}

#[test]
fn an_agent_that_has_exited_is_replaced_and_its_last_words_are_redacted() {
    let sandbox = Sandbox::new();
    sandbox.install(
        "claude",
        "echo waiting; read -r line; printf '%080d sk-ant-Zq8Xw7Vk6Jm5Hn4Gp3Fr2Ds1Zq8Xw7Vk6Jm5\\n' 0; exit 3",
    );
    let trio = sandbox.trio(&[]);
    trio.pane(1).press(&["Enter"]);
    trio.prompt().wait_to_show("0 [REDACTED:anthropic-key]). Its queued messages are kept");
    sandbox.run(&["run", "claude", "--no-attach"]).ok();
    assert_eq!(sandbox.member("cc")["agent"]["state"], "starting");
    wait_until("the old pane to close", || sandbox.tmux(&["list-panes", "-t", &trio.session]).lines().count() == 1);
}
