//! Tasks, with agents that are shell scripts.

use std::fs;

use rustix::process::Signal;

use crate::harness::{Process, Sandbox, assert_has, kill, wait_until};

pub fn with_worker(rules: &str, turns: &[&str]) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.own_team(&[rules, &sandbox.scripted("w", turns)]);
    sandbox
}

#[test]
fn a_task_needs_no_tmux_and_no_room_and_leaves_nothing_running() {
    let sandbox = with_worker("", &["echo first result", "echo second result"]);
    fs::remove_file(sandbox.bin.join("tmux")).unwrap();
    assert_eq!(sandbox.task("list --json").ok(), "[]\n");
    assert!(sandbox.log("shop").is_empty(), "looking made a room");
    sandbox.task("new hi --agent x").fails(1, "the nearest is @w");

    assert_eq!(sandbox.task("new mend the {roof}").ok(), "1\n");
    assert_eq!(sandbox.task("wait 1").ok(), "first result\n");
    sandbox.wait_for_no_process();
    assert_has(&sandbox.task("note 1 use slate").ok(), "task rerun 1");
    sandbox.task("rerun 1").ok();
    assert_eq!(sandbox.task("wait 1 --json").json()["result"], "second result");
    ["mend the {roof}", "- use slate", "first result"]
        .iter()
        .for_each(|part| assert_has(&sandbox.prompt_of("w", 2), part));

    sandbox.task("answer 1 yes").fails(1, "no open question");
    sandbox.task("show 2").fails(1, "the newest is 1");
    sandbox.task("diff 1").fails(1, "git repository");
    sandbox.task("close 1").ok();
    assert_eq!(sandbox.task("list").ok(), "(no open tasks; --all lists the closed ones)\n");
    assert_has(&sandbox.task("list --all").ok(), "mend the {roof}");
    sandbox.task("wait 1").fails(3, "task 1 is closed");
    sandbox.stop();
    assert_has(&sandbox.run(&["show"]).ok(), "mend the {roof}");
}

#[test]
fn with_no_cli_it_says_how_to_get_one() {
    let sandbox = Sandbox::new();
    sandbox.task("new anything").fails(1, "npm install -g");
    sandbox.team_file(&sandbox.scripted("w", &["echo done"]));
    sandbox.task("new anything").fails(1, "is new to you");
    assert_eq!(sandbox.task("new anything --trust --wait").ok(), "done\n");
}

#[test]
fn commands_that_start_the_server_at_once_all_get_the_same_one() {
    let sandbox = with_worker("", &["gate open; echo done"]);
    let event = r#"{"id":"e","room":"shop","type":"notice","notice":{"text":"slow to read"},"createdAt":"2026-01-01T00:00:00Z"}"#;
    sandbox.write(".agent-room/shop.jsonl", &format!("{event}\n").repeat(20_000));
    // Also if the first of them is gone before its server has read the transcript.
    let first = sandbox.spawn(&["task", "list"]);
    wait_until("a server to hold the room", || sandbox.data().join("shop.lock").exists());
    first.signal(Signal::KILL);
    let starts = [0; 4].map(|_| Process::start(sandbox.command("agent-room").args(["task", "new", "hi"])));
    for mut start in starts {
        assert!(start.child.wait().unwrap().success(), "{}", start.stderr());
    }
    assert_eq!(sandbox.task("list").ok().lines().count(), 4);
}

#[test]
fn a_task_never_goes_to_another_than_was_meant() {
    let sandbox = Sandbox::new();
    sandbox.own_team(&[&sandbox.scripted("a", &["echo from a"]), &sandbox.scripted("b", &["echo from b"])]);
    fs::remove_file(sandbox.bin.join("a")).unwrap();
    sandbox.task("new @src/main.rs is slow").fails(1, "@a runs `a`, which cannot be found");
    assert_eq!(sandbox.task("new @B, look --read-only --wait").ok(), "from b\n");
    sandbox.task("undo 1").fails(1, "none is taken for a read-only run");
}

#[test]
fn runs_queue_in_order_for_a_slot_and_writers_for_their_folder() {
    let sandbox = with_worker("max_parallel_runs = 2", &["gate $n; echo done"]);
    sandbox.task("new one").ok();
    assert_has(&sandbox.task("new two").stderr, "it is behind task 1, which writes in its folder");
    sandbox.prompt_of("w", 1);
    sandbox.task("new three --read-only").ok();
    assert_has(&sandbox.prompt_of("w", 2), "three");
    assert_has(&sandbox.task("new four --read-only").stderr, "max_parallel_runs = 2");
    sandbox.task("wait 4 --timeout 0.1").fails(4, "task 4 is queued");
    for (gate, next, request) in [("1", 3, "two"), ("2", 4, "four")] {
        sandbox.write(gate, "");
        assert_has(&sandbox.prompt_of("w", next), request);
    }
}

#[test]
fn a_worker_that_dies_hangs_or_is_logged_out_fails_its_task_with_its_words() {
    let turns = ["echo the disk is on fire >&2; exit 7", "echo not logged in >&2; exit 1", "true"];
    let sandbox = with_worker("", &turns);
    for why in ["status 7: the disk is on fire", "it is not logged in", "it gave no result"] {
        sandbox.task("new try --wait").fails(3, why);
    }
    sandbox.own_team(&["silence_minutes = 0.05", &sandbox.scripted("w", &["echo thinking >&2; sleep 600"])]);
    sandbox.task("new try --wait").fails(3, "no output for 3s after: thinking");
    sandbox.stop();
}

#[test]
fn runs_and_minutes_are_limited() {
    let sandbox = with_worker("max_runs = 2", &["echo done"]);
    sandbox.task("new go --wait").ok();
    sandbox.task("rerun 1").ok();
    sandbox.task("wait 1").ok();
    sandbox.task("rerun 1").fails(1, "max_runs = 2");

    sandbox.own_team(&["max_minutes = 0.02", &sandbox.scripted("w", &["sleep 600"])]);
    sandbox.task("new go --wait").fails(3, "max_minutes = 0.02");
    assert_has(&sandbox.run(&["tail"]).ok(), "[room] task 2 failed: it reached the limit max_minutes");
    sandbox.stop();
}

#[test]
fn cancelling_ends_every_process_of_that_run_and_no_other() {
    let sandbox = with_worker(
        "",
        &["setsid sleep 601 & env -i HOME=$HOME $(command -v sleep) 602 & sleep 603", "gate open; echo fine"],
    );
    sandbox.task("new spread").ok();
    let sleepers = ["sleep 601", "sleep 602", "sleep 603"].map(|line| sandbox.pid(&[line]));
    sandbox.task("new bystander --read-only").ok();
    sandbox.prompt_of("w", 2);
    assert_eq!(sandbox.task("cancel 1").ok(), "task 1 is closed: it was cancelled\n");
    assert!(!sandbox.processes().iter().any(|(pid, _)| sleepers.contains(pid)));
    sandbox.write("open", "");
    assert_eq!(sandbox.task("wait 2").ok(), "fine\n");
}

#[test]
fn a_run_outlives_its_server_and_one_that_does_not_says_so() {
    let sandbox = with_worker(
        "",
        &["gate open; echo survived", "sleep 600", "echo was queued", "sleep 600", "echo after a stop"],
    );
    sandbox.task("new one").ok();
    sandbox.prompt_of("w", 1);
    kill(sandbox.pid(&["agent-room serve"]), Signal::KILL);
    sandbox.write("open", "");
    assert_eq!(sandbox.task("wait 1").ok(), "survived\n");

    ["new two", "new three"].iter().for_each(|command| drop(sandbox.task(command).ok()));
    let sleeper = sandbox.pid(&["sleep 600"]);
    sandbox.crash([sandbox.pid(&["agent-room worker"])]);
    sandbox.task("wait 2").fails(3, "was interrupted");
    assert_eq!(sandbox.task("wait 3").ok(), "was queued\n");
    assert!(sandbox.processes().iter().all(|(pid, _)| *pid != sleeper));

    ["new four", "new five"].iter().for_each(|command| drop(sandbox.task(command).ok()));
    sandbox.prompt_of("w", 4);
    sandbox.stop();
    assert_has(&sandbox.run(&["status"]).ok(), "needs you: task 5");
    sandbox.task("wait 4").fails(3, "was interrupted: the room was closed");
    assert_eq!(sandbox.task("wait 5").ok(), "after a stop\n");
}

#[test]
fn undo_previews_reverts_and_refuses_and_leaves_git_alone() {
    let sandbox = with_worker("", &["echo agent > kept; echo agent > edited; echo new > made; rm gone; echo done"]);
    let (path, read) = (|name| sandbox.project.join(name), |name| fs::read_to_string(sandbox.project.join(name)).ok());
    ["kept", "edited", "gone"].into_iter().for_each(|name| fs::write(path(name), "committed\n").unwrap());
    sandbox.commit();
    fs::write(path("kept"), "unsaved\r\n").unwrap();
    let git_state =
        || (fs::read(path(".git/index")).unwrap(), sandbox.git("for-each-ref"), sandbox.git("count-objects"));
    let before = git_state();

    sandbox.task("new change things --wait").ok();
    assert_has(&sandbox.task("diff 1").ok(), "-unsaved\r\n+agent\n");
    fs::write(path("edited"), "mine\n").unwrap();
    let preview = "refused edited: it has changed since\nwould restore gone\nwould restore kept\nwould delete made\n";
    assert_has(&sandbox.task("undo 1").ok(), preview);
    assert_eq!(read("made").unwrap(), "new\n");
    assert_eq!(sandbox.task("undo 1 --apply").code, Some(1));
    let expected = [Some("unsaved\r\n"), Some("mine\n"), Some("committed\n"), None];
    assert_eq!(["kept", "edited", "gone", "made"].map(read), expected.map(|text| text.map(String::from)));
    assert_eq!(git_state(), before);
    assert_has(&sandbox.task("show 1").ok(), "\nundone in 3 files\n");
}

#[test]
fn piped_text_joins_the_request_and_chooses_no_agent() {
    let sandbox = Sandbox::new();
    let apart = sandbox.scripted("a", &["echo APPROVE"]) + "worktree = true";
    sandbox.own_team(&[&apart, &sandbox.scripted("b", &["echo APPROVE"])]);
    sandbox.commit();
    sandbox.pipe(&["task", "new", "--wait", "--stdin"], "\u{feff}@b is slow\n".as_bytes()).ok();
    assert_has(&sandbox.prompt_of("a", 1), "@b is slow");
    assert_has(&sandbox.task("show 1").ok(), "/.agent-room/worktrees/");
    sandbox.pipe(&["flow", "run", "review", "--wait", "--stdin", "mend", "this"], b"```\npanic\n").ok();
    assert_eq!(sandbox.task("show 2 --json").json()["text"], "mend this\n\n````\n```\npanic\n````");

    assert_has(&sandbox.pipe(&["task", "new", "--wait", "hi"], b"unasked").stderr, "--stdin sends it");
    sandbox.pipe(&["task", "new", "--stdin", "hi"], b"\n").fails(1, "--stdin got no text");
    sandbox.pipe(&["task", "new", "--stdin"], &[b'x'; 70_000]).fails(1, "at most 64.0 KB");
}

#[test]
fn what_was_said_on_a_task_is_found_once_also_in_its_archive() {
    let (sandbox, note) = (with_worker("", &["echo done"]), format!("{} with slate", "at-length".repeat(40)));
    sandbox.task("new mend the slate roof --wait").ok();
    sandbox.task(&format!("note 1 {note}")).ok();
    sandbox.task("rerun 1").ok();
    sandbox.task("wait 1").ok();
    let found = |flags: &[&str], field: &str| {
        let hits = sandbox.run(&[&["search", "--json"], flags].concat()).json();
        hits.as_array().unwrap().iter().map(|hit| hit[field].clone()).collect::<Vec<_>>()
    };
    assert_eq!(found(&["SLATE"], "content"), ["mend the slate roof", &note]);
    assert_eq!(found(&["--from", "pat", "--regex", "."], "task"), [1, 1]);

    sandbox.run(&["archive"]).ok();
    sandbox.wait_for_no_process();
    fs::remove_file(sandbox.data().join("shop.jsonl")).unwrap();
    assert_eq!(found(&["SLATE"], "content"), ["mend the slate roof", &note]);
}

#[test]
fn the_prompt_joins_the_server_asks_before_it_exits_and_can_be_lost() {
    let sandbox = with_worker("", &["gate open; echo first", "gate later; echo second"]);
    sandbox.task("new early").ok();
    let server = sandbox.pid(&["agent-room serve"]);
    let prompt = sandbox.open(&["up"]).prompt();
    assert_eq!(sandbox.pid(&["agent-room serve"]), server);
    prompt.enter("/exit");
    prompt.wait_to_show("work is under way on 1 task");
    prompt.enter("/task @w don't hurry");
    prompt.wait_to_show("pat opened task 2 for @w: don't hurry");
    sandbox.write("open", "");
    prompt.wait_to_show("task 1 is ready");
    prompt.enter("/task show 1");
    prompt.wait_to_show("result of run 1");

    sandbox.prompt_of("w", 2);
    sandbox.tmux(&["kill-server"]);
    wait_until("the prompt to go", || !sandbox.processes().iter().any(|(_, line)| line.contains("agent-room prompt")));
    sandbox.write("later", "");
    assert_eq!(sandbox.task("wait 2").ok(), "second\n");
}

#[test]
fn a_command_in_the_wrong_folder_names_the_rooms_that_are_open() {
    let sandbox = with_worker("", &["echo done"]);
    let (_server, _) = sandbox.host(&[]);
    for command in ["task land 1", "send '@w hello'"] {
        let printed = sandbox.sh(&format!("cd; agent-room {command} 2>&1 || true"));
        assert_has(&printed, "go to its folder or add --room (open: shop)");
    }
}
