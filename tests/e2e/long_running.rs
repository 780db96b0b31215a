//! A room that is open for months: whose environment a run has, what the server survives, and what it leaves on disk.

use std::fs;

use rustix::process::Signal;
use serde_json::json;

use crate::harness::{Process, Sandbox, assert_has, freeze, kill, wait_until};
use crate::tasks::with_worker;

fn saved_environments(sandbox: &Sandbox) -> String {
    sandbox.sh("cat $HOME/.agent-room/environments/* 2>/dev/null; true")
}

#[test]
fn each_task_has_the_environment_of_the_shell_that_opened_it() {
    let sandbox = with_worker("", &["gate open; echo $DB ${GIT_INDEX_FILE-none} ${GIT_AUTHOR_DATE-none}"]);
    sandbox.sh("DB=first GIT_INDEX_FILE=.git/index.lock GIT_AUTHOR_DATE=@1 agent-room task new one");
    sandbox.prompt_of("w", 1);
    sandbox.sh("DB=second agent-room task new two");
    kill(sandbox.pid(&["agent-room serve"]), Signal::KILL);
    sandbox.write("open", "");
    assert_eq!(sandbox.task("wait 1").ok(), "first none none\n");
    assert_eq!(sandbox.task("wait 2").ok(), "second none none\n");
    sandbox.stop();
    sandbox.sh("DB=third agent-room task rerun 2");
    assert_eq!(sandbox.task("wait 2").ok(), "second none none\n");
    assert!(!json!(sandbox.log("shop")).to_string().contains("GIT_INDEX_FILE"));

    sandbox.task("close 1").ok();
    sandbox.task("close 2").ok();
    sandbox.stop();
    assert_eq!(saved_environments(&sandbox), "");
    sandbox.sh("DB=fourth agent-room task rerun 2");
    assert_eq!(sandbox.task("wait 2").ok(), "fourth none none\n");
}

#[test]
fn a_task_from_a_route_has_the_rooms_environment_and_a_shells_task_its_path() {
    let mut sandbox = with_worker("", &["echo $DB"]);
    sandbox.set("DB", "room");
    let (_server, api) = sandbox.host(&[]);
    api.post("/rooms/shop/tasks", json!({"text": "go", "addAgents": true, "clientKey": "k"}));
    assert_eq!(sandbox.task("wait 1").ok(), "room\n");

    fs::create_dir(sandbox.home.join("more")).unwrap();
    fs::rename(sandbox.bin.join("w"), sandbox.home.join("more/w")).unwrap();
    assert_eq!(sandbox.sh("DB=shell PATH=$PATH:$HOME/more agent-room task new go --wait"), "shell\n");
}

#[test]
fn the_server_stays_for_a_headless_agents_answer() {
    let sandbox = with_worker("", &["echo done", "gate open; echo late answer"]);
    sandbox.task("new go --wait").ok();
    let server = sandbox.pid(&["agent-room serve"]);
    sandbox.run(&["send", "@w think"]).ok();
    sandbox.prompt_of("w", 2);
    // Another room's server, which began to idle later, shows that this one's time has run out.
    sandbox.task("new --room other --read-only --wait --timeout 0.1 go");
    sandbox.task("cancel --room other 1").ok();
    wait_until("the other server to end", || {
        !sandbox.processes().iter().any(|(pid, line)| *pid != server && line.contains("agent-room serve"))
    });
    sandbox.write("open", "");
    sandbox.wait_for_no_process();
    assert_has(&json!(sandbox.log("shop")).to_string(), "late answer");
}

#[test]
fn time_asleep_counts_towards_no_limit() {
    let sandbox = with_worker("max_minutes = 0.2\nsilence_minutes = 0.2", &["gate open; echo done"]);
    sandbox.task("new go").ok();
    sandbox.prompt_of("w", 1);
    let sleepers = [sandbox.pid(&["agent-room serve"]), sandbox.pid(&["agent-room worker"])];
    sleepers.into_iter().for_each(freeze);
    let asleep_since = std::time::Instant::now();
    wait_until("both limits to have passed", || asleep_since.elapsed().as_secs() > 12);
    sleepers.into_iter().for_each(|pid| kill(pid, Signal::CONT));
    assert_eq!(sandbox.task("show 1 --json").json()["state"], "working");
    sandbox.write("open", "");
    assert_eq!(sandbox.task("wait 1").ok(), "done\n");
}

#[test]
fn a_room_outlives_an_upgrade_and_a_swept_temporary_folder() {
    let sandbox = with_worker("", &["echo done", "gate open; agent-room send swept; echo done"]);
    let program = sandbox.bin.join("agent-room");
    let install = || {
        let copy = std::process::Command::new("cp")
            .arg(env!("CARGO_BIN_EXE_agent-room"))
            .arg(sandbox.home.join("new"))
            .status();
        assert!(copy.unwrap().success());
        fs::rename(sandbox.home.join("new"), &program).unwrap();
    };
    install();
    let (_server, _api) = sandbox.host(&[]);
    install();
    assert_eq!(sandbox.task("new go --wait").ok(), "done\n");
    assert_has(&sandbox.run(&["status"]).ok(), "warning: agent-room has been replaced");

    sandbox.task("new go").ok();
    sandbox.prompt_of("w", 2);
    sandbox.sh("rm -r $TMPDIR");
    sandbox.write("open", "");
    sandbox.task("wait 2").ok();
    assert_has(&sandbox.run(&["tail"]).ok(), "swept");
}

#[test]
fn a_relay_of_another_release_makes_the_room_say_how_to_restart() {
    let sandbox = Sandbox::new();
    let (_server, api) = sandbox.host(&[]);
    let hello = json!({"agent": {"name": "old", "type": "agent"}, "instance": "i", "rejoin": false});
    let _link = api.request(reqwest::Method::POST, "/rooms/shop/relays").json(&hello).send().unwrap();
    assert_has(&json!(sandbox.log("shop")).to_string(), "two releases of agent-room; run `agent-room stop`");
}

#[test]
fn with_few_open_files_fewer_runs_go_at_once_and_status_says_so() {
    let sandbox = with_worker("max_parallel_runs = 32", &["gate open; echo done"]);
    sandbox.sh("ulimit -n 96; agent-room task new --read-only go");
    for _ in 0..15 {
        sandbox.task("new --read-only go").ok();
    }
    sandbox.prompt_of("w", 6);
    assert_has(&sandbox.run(&["status"]).ok(), "warning: only 6 of 32 runs go at once");
    sandbox.write("open", "");
    for number in 1..=16 {
        sandbox.task(&format!("wait {number}")).ok();
    }
    sandbox.stop();

    sandbox.sh("ulimit -S -n 96; agent-room task new --read-only go");
    assert!(!sandbox.run(&["status"]).ok().contains("warning"));
}

#[test]
fn status_and_doctor_say_when_the_transcript_cannot_be_written() {
    let sandbox = Sandbox::new();
    let script = "ulimit -f 8; exec agent-room host --port 0";
    let server = Process::start(sandbox.command("sh").args(["-c", script]));
    wait_until("the server to listen", || server.stdout().contains("listening"));
    sandbox.run(&["send", &"long ".repeat(4000)]).fails(1, "nothing was saved");
    assert_has(&sandbox.run(&["status"]).ok(), "problem: the last write to the transcript failed");
    assert_eq!(sandbox.run(&["doctor"]).code, Some(1));
    sandbox.run(&["send", "short"]).ok();
    assert_eq!(sandbox.run(&["status", "--json"]).json()["problems"], json!([]));
}

#[cfg(target_os = "linux")] // Only there can another process's limits be changed.
#[test]
fn a_run_that_ends_while_the_transcript_cannot_be_written_keeps_its_answer() {
    use rustix::process::{Pid, Resource, Rlimit, prlimit};
    let sandbox = with_worker("", &["agent-room send the answer >/dev/null; gate open"]);
    sandbox.task("new go").ok();
    wait_until("the answer", || json!(sandbox.log("shop")).to_string().contains(r#""content":"the answer""#));
    let server = Pid::from_raw(sandbox.pid(&["agent-room serve"]) as i32);
    let limit_files_to = |current| prlimit(server, Resource::Fsize, Rlimit { current, maximum: None }).unwrap();
    limit_files_to(Some(1));
    sandbox.write("open", "");
    wait_until("a write to fail", || sandbox.run(&["status"]).stdout.contains("problem:"));
    limit_files_to(None);
    assert_eq!(sandbox.task("wait 1").ok(), "the answer\n");
}

#[test]
fn a_second_project_of_the_same_name_gets_its_own_room_and_a_deleted_one_can_be_stopped() {
    let sandbox = with_worker("", &["gate open; pwd"]);
    sandbox.task("new first").ok();
    let second = "cd $HOME/again/shop; agent-room";
    fs::create_dir_all(sandbox.home.join("again/shop")).unwrap();
    assert_eq!(sandbox.sh(&format!("{second} task new second")), "1\n");
    assert_has(&sandbox.sh(&format!("{second} status")), "room shop-");
    assert_has(&sandbox.sh("cd $HOME/again/shop; rm -r $HOME/again; agent-room stop"), "closed room shop-");
    assert_has(&sandbox.task("list").ok(), "first");
}

#[test]
fn a_flow_that_cannot_fit_its_limit_is_refused_at_once() {
    let sandbox = Sandbox::new();
    let agents = ["a", "b", "c", "d", "e", "f", "g"].map(|name| sandbox.scripted(name, &["echo said"]));
    sandbox.own_team(&[&agents.join("\n")]);
    sandbox.flow("run debate why").fails(1, "and max_runs = 20");
    assert_eq!(sandbox.task("list").ok(), "(no tasks)\n");
}

#[test]
fn an_agent_reads_the_history_of_its_own_room_only() {
    let turn =
        "agent-room search falcon; agent-room list; agent-room search -r other falcon 2>&1; agent-room show other 2>&1";
    let sandbox = with_worker("", &["echo done", &format!("{turn}; true")]);
    sandbox.task("new --room other --wait falcon elsewhere").ok();
    sandbox.run(&["archive", "--room", "other"]).ok();
    sandbox.stop();
    let seen = sandbox.task("new --wait falcon here").ok();
    assert_has(&seen, "falcon here");
    assert_eq!(seen.matches("only its own room").count(), 2, "{seen}");
    assert!(!seen.contains("elsewhere") && !seen.contains("archives/other"), "{seen}");
}

#[test]
fn closing_again_and_again_extends_one_archive_until_somebody_touches_it() {
    let sandbox = Sandbox::new();
    let open_say_close = |words: &[&str]| {
        let (server, api) = sandbox.host(&[]);
        words.iter().for_each(|word| drop(api.say(word)));
        let closed = sandbox.run(&["stop"]).ok();
        server.finish();
        std::path::PathBuf::from(closed.split_once("archived: ").unwrap().1.trim())
    };
    let read = |path: &std::path::Path| fs::read_to_string(path).unwrap();
    let first = open_say_close(&["monday"]);
    assert_eq!(open_say_close(&["tuesday"]), first);
    let both_days = read(&first);
    assert!(both_days.contains("monday") && both_days.contains("tuesday") && both_days.contains("message_count: 2"));
    assert_eq!(open_say_close(&[]), first);
    assert_eq!(read(&first), both_days);

    let mut latest = first;
    let edits: [fn(&str) -> String; 4] = [
        |text| text.replace("monday", "MONDAY"),
        |text| text.replace("room: shop", "room: Shop"),
        |text| text.to_owned() + "my own note\n",
        |text| text[..text.rfind("\n### ").unwrap()].to_owned(),
    ];
    for edit in edits {
        let edited = edit(&read(&latest));
        fs::write(&latest, &edited).unwrap();
        let next = open_say_close(&["later"]);
        assert_eq!(read(&latest), edited);
        assert_has(&read(&next), "monday");
        latest = next;
    }
    // With the transcript gone, the archive is the only copy.
    let only_copy = read(&latest);
    fs::remove_file(sandbox.data().join("shop.jsonl")).unwrap();
    assert_ne!(open_say_close(&["afresh"]), latest);
    assert_eq!(read(&latest), only_copy);
}

#[test]
fn clean_removes_only_what_closed_tasks_have_left() {
    let sandbox = Sandbox::new();
    let writer = sandbox.scripted("w", &["head -c 300000 /dev/urandom > built; echo done"]);
    let busy = sandbox.scripted("busy", &["echo unlanded > work; pwd"]) + "worktree = true";
    let idle = sandbox.scripted("idle", &["pwd"]) + "worktree = true";
    sandbox.own_team(&[&writer, &busy, &idle]);
    sandbox.commit();
    for _ in 1..=4 {
        sandbox.task("new go --wait").ok();
    }
    let worktrees = ["busy", "idle"].map(|agent| sandbox.task(&format!("new go --wait --agent {agent}")).ok());
    sandbox.task("undo 4 --apply").ok();
    for number in [1, 2, 4, 5, 6] {
        sandbox.task(&format!("close {number}")).ok();
    }
    sandbox.stop();

    assert_has(&sandbox.run(&["clean", "--apply"]).ok(), "nothing to remove");
    let preview = sandbox.run(&["clean", "--older-than", "0", "--json"]).json();
    assert!(preview["items"][0]["freedBytes"].as_u64().unwrap() > 300_000, "{preview}");
    assert_has(&sandbox.task("diff 1 --stat").ok(), "built");
    sandbox.stop();
    let cleaned = sandbox.run(&["clean", "--older-than", "0s", "--apply"]).ok();
    assert_has(&cleaned, "kept: 1 task open or closed lately, 1 task that redo can bring back");
    assert_has(&cleaned, "kept: it has changes that are not committed");
    assert_eq!(worktrees.map(|path| std::path::Path::new(path.trim()).exists()), [true, false]);

    sandbox.task("diff 1").fails(1, "agent-room clean");
    assert_has(&sandbox.task("diff 3").ok(), "GIT binary patch");
    sandbox.task("redo 4 --apply").ok();
    sandbox.task("new go --wait --agent idle").ok();
}
