//! The steps of runs and checks: `task log`, its route, the status and the progress line.

use std::fs;

use reqwest::Method;
use serde_json::{Value, json};

use crate::harness::{Api, Sandbox, assert_has, wait_for, wait_until};

/// A repository, and an agent `w` that takes `turns`. `top` begins the team file.
fn project(top: &str, turns: &[&str]) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.own_team(&[top, &sandbox.scripted("w", turns)]);
    sandbox.init_repository();
    sandbox.commit();
    sandbox
}

/// A line of shell that waits for the file of that name in HOME.
fn until(name: &str) -> String {
    format!("until [ -e $HOME/{name} ]; do sleep 0.05; done")
}

fn wait_for_step(sandbox: &Sandbox, text: &str) -> Value {
    wait_for(&format!("the step {text:?}"), || {
        Some(sandbox.run(&["status", "--json"]).json()).filter(|status| status["tasks"][0]["step"]["text"] == text)
    })
}

fn without_times(log: &str) -> String {
    regex::Regex::new(r"\d\d:\d\d:\d\d").unwrap().replace_all(log, "00:00:00").into()
}

#[test]
fn a_log_has_the_set_up_each_run_and_each_check_and_outlasts_the_room() {
    let top = "setup = 'echo installed'\ncheck = 'test -e fixed || { echo \"  not yet\"; exit 1; }'";
    let sandbox = project(top, &["touch new; echo tried", "touch fixed; echo fixed"]);
    sandbox.task("new --branch --wait go").ok();
    sandbox.stop();
    let log = without_times(&sandbox.task("log 1").ok());
    insta::assert_snapshot!(regex::Regex::new(r"in \d+s").unwrap().replace_all(&log, "in 0s"));
    assert_eq!(sandbox.task("log 1 --last 2 --json").ok().lines().count(), 2);
    sandbox.task("log 2").fails(1, "has no task 2");
}

#[test]
fn a_log_is_followed_while_the_task_moves_and_across_the_servers_death() {
    let check = format!("check = 'echo checking; {}'", until("second"));
    let sandbox = project(&check, &["echo before >&2; gate first; touch new; echo after"]);
    sandbox.task("new go").ok();
    let follower = sandbox.spawn(&["task", "log", "1", "-f"]);
    wait_until("the first step", || follower.stdout().contains("| before"));
    sandbox.crash([]);
    sandbox.write("first", "");
    wait_until("the check's output", || follower.stdout().contains("| checking"));
    assert_eq!(wait_for_step(&sandbox, "checking")["tasks"][0]["step"]["kind"], "output");
    sandbox.write("second", "");
    let done = follower.finish();
    assert_has(&done.stderr, "task 1 is ready");
    let followed = done.ok();
    assert_has(&followed, "| after");
    assert_eq!(followed, sandbox.task("log 1").ok());
}

#[test]
fn steps_are_redacted_and_reach_no_agent_no_search_and_no_transcript() {
    let secret = format!("ghp_{}", "Zq7".repeat(12));
    let print = format!(r"printf 'weathervane \033[2J{secret}\n' >&2; gate go; agent-room status --json > $HOME/seen");
    let sandbox = project("", &[&format!("{print}; gate end; echo done"), "echo again"]);
    sandbox.task("new go").ok();
    let shown = "weathervane [REDACTED:github-token]";
    let status = wait_for_step(&sandbox, shown);
    wait_until("the agent's own step", || sandbox.member("w")["step"] == status["tasks"][0]["step"]);
    assert_has(&sandbox.run(&["status"]).ok(), shown);

    sandbox.write("go", "");
    let seen = wait_for("the agent to look", || {
        serde_json::from_slice::<Value>(&fs::read(sandbox.home.join("seen")).ok()?).ok()
    });
    assert_eq!(seen["tasks"][0]["state"], "working");
    assert!(!seen.to_string().contains("weathervane"), "{seen}");
    sandbox.write("end", "");
    sandbox.task("wait 1").ok();
    assert_eq!(sandbox.member("w")["step"], Value::Null);

    sandbox.task("rerun 1").ok();
    assert!(!sandbox.prompt_of("w", 2).contains("weathervane"));
    assert_has(&sandbox.run(&["search", "weathervane"]).stdout, "(no matches)");
    assert!(!json!(sandbox.log("shop")).to_string().contains("weathervane"));
    assert_eq!(sandbox.sh("grep -rl Zq7Zq7 $HOME/.agent-room/activity; true"), "");
}

#[test]
fn the_route_is_for_the_owner_and_browsers_and_gives_what_is_new() {
    let sandbox = project("", &["echo one >&2; echo two >&2; gate go; echo three"]);
    let (_host, owner) = sandbox.host(&[]);
    sandbox.task("new go").ok();
    wait_for_step(&sandbox, "two");
    let path = "/rooms/shop/tasks/1/log";
    let log = owner.get(path);
    let first = json!({"seq": 1, "run": 1, "agent": "w", "at": log["steps"][0]["at"], "kind": "output", "text": "one"});
    assert_eq!((&log["steps"][0], &log["next"], &log["isMoving"]), (&first, &json!(2), &json!(true)));
    assert_eq!(owner.get(&format!("{path}?last=0")), json!({"steps": [], "next": 2, "isMoving": true}));

    let browser = owner.anonymous(Method::GET, path).header("cookie", sandbox.sign_in());
    assert_eq!(Api::answer(browser), (200, log));
    let mut agent = owner.clone();
    agent.token = sandbox.run(&["token", "--agent", "far"]).ok().trim().into();
    assert_eq!(Api::answer(agent.request(Method::GET, path)).0, 403);
    assert_eq!(agent.get("/rooms/shop/status")["tasks"][0]["step"], Value::Null);
    assert_eq!(Api::answer(owner.anonymous(Method::GET, path)).0, 401);
    assert_eq!(Api::answer(owner.request(Method::GET, &format!("{path}?after=x"))).0, 400);

    std::thread::scope(|scope| {
        let waiting = scope.spawn(|| owner.get(&format!("{path}?after=2&wait=true")));
        sandbox.write("go", "");
        assert_eq!(waiting.join().unwrap()["steps"][0]["text"], "three");
    });
}

#[test]
fn a_flood_keeps_its_start_and_its_end_and_the_answer_still_comes() {
    let flood = r"head -c 100000 /dev/zero | sed 's/\x0/noise\n/g'";
    let sandbox = project("", &[&format!("echo first >&2; {flood} >&2; echo last >&2; gate go; echo done")]);
    sandbox.task("new go").ok();
    wait_for_step(&sandbox, "last");
    sandbox.write("go", "");
    assert_eq!(sandbox.task("wait 1").ok(), "done\n");

    let printed = sandbox.task("log 1 --json").ok();
    let steps: Vec<Value> = printed.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert!(steps.len() <= 2001, "{} steps are kept", steps.len());
    assert_eq!([&steps[0]["text"], &steps[steps.len() - 2]["text"]], ["first", "last"]);
    assert_eq!(steps.iter().map(|step| step["skipped"].as_u64().unwrap_or(1)).sum::<u64>(), 100_003);
}

#[test]
fn work_goes_on_where_steps_cannot_be_written() {
    let sandbox = project("check = 'echo checked'", &["echo step >&2; echo done"]);
    sandbox.write(".agent-room/activity", "a file is in the folder's place");
    assert_eq!(sandbox.task("new --wait go").ok(), "done\n");
    sandbox.task("log 1").fails(1, "cannot read");
}

#[test]
fn clean_removes_the_steps_of_closed_tasks_and_nothing_else() {
    let sandbox = project("", &["echo done"]);
    sandbox.task("new --wait one").ok();
    sandbox.task("new --wait two").ok();
    sandbox.task("close 1").ok();
    sandbox.write(".agent-room/activity/shop/notes.jsonl", "mine");
    assert_has(&sandbox.run(&["clean", "--older-than", "0d"]).ok(), "activity/shop");
    sandbox.run(&["clean", "--apply"]).ok();
    assert_eq!(sandbox.logged_steps(1), ["output done"]);

    sandbox.run(&["clean", "--apply", "--older-than", "0d"]).ok();
    assert_has(&sandbox.task("log 1").stderr, "task 1 has no recorded activity");
    assert_eq!(sandbox.logged_steps(2), ["output done"]);
    assert!(sandbox.data().join("activity/shop/notes.jsonl").exists());
}

#[test]
fn a_wait_shows_one_line_on_a_terminal_and_leaves_none_behind() {
    let long = "界".repeat(60);
    let check = format!("check = 'if [ -e $HOME/landing ]; then echo checking again; {}; fi'", until("landed"));
    let turns =
        [&*format!("echo {long} >&2; gate first; touch new; echo done"), "echo musing >&2; gate second; echo hi"];
    let sandbox = project(&check, &turns);
    sandbox.task("new --branch go").ok();
    let piped = sandbox.terminal([60, 10], "agent-room task wait 1 | cat");
    let waiting = sandbox.terminal([60, 10], "agent-room task wait 1");
    waiting.wait_to_show("] task 1 @w · 界界");
    assert!(waiting.screen().ends_with('…') && waiting.screen().lines().count() == 1, "{}", waiting.screen());
    assert_eq!(piped.screen(), "");
    sandbox.write("first", "");
    waiting.wait_to_show("[ended 0]");
    piped.wait_to_show("[ended 0]");
    assert_eq!(waiting.text(), piped.text());

    let sending = sandbox.terminal([60, 10], "agent-room send --wait @w hello");
    sending.wait_to_show("] @w · musing");
    sandbox.write("second", "");
    sending.wait_to_show("[ended 0]");
    assert_eq!(sending.screen(), "hi\n[ended 0]");

    sandbox.sh("touch other; git add other; git commit -qm other; touch $HOME/landing");
    let landing = sandbox.terminal([60, 10], "agent-room task land 1");
    landing.wait_to_show("] task 1 · checking again");
    sandbox.write("landed", "");
    landing.wait_to_show("[ended 0]");
    assert!(landing.screen().starts_with("task 1 landed"), "{}", landing.screen());
}

#[test]
fn the_prompt_shows_the_log_of_a_demo_agent_in_its_pane_and_on_a_branch() {
    let sandbox = Sandbox::new();
    sandbox.init_repository();
    sandbox.commit();
    let trio = sandbox.trio(&["--demo"]);
    sandbox.task("new --wait here").ok();
    assert_eq!(
        sandbox.logged_steps(1),
        ["plan 1 of 2 done, now: Give a scripted reply", "tool agent_room.send_message"]
    );
    sandbox.task("new --branch --wait there").ok();
    let prompt = trio.prompt();
    prompt.enter("/task log 2");
    prompt.wait_to_show("[>] Add a line to a file");
    prompt.wait_to_show("edit demo-task-2.txt");
    prompt.enter("/task log 2 -f");
    prompt.wait_to_show("only a shell can follow a log");
}

#[test]
fn a_custom_agent_shows_its_busy_row_and_a_shell_its_command() {
    let sandbox = Sandbox::new();
    let busy = format!(r"printf 'busy: sawing'; {}; printf '\r\033[Kdone\n'", until("go"));
    sandbox.install("saw", &format!("while printf 'ask> '; read -r line; do {busy}; done"));
    sandbox.up(
        "[agents.o]\ncli = 'custom'\ncommand = ['saw']\nready = '^ask> '\nbusy = '^busy'\n[agents.sh]\ncli = 'shell'",
    );
    sandbox.send("@o cut it");
    sandbox.send(&format!("@sh {}", until("go")));
    wait_until("the busy row", || sandbox.member("o")["step"]["text"] == "busy: sawing");
    wait_until("the command", || sandbox.member("sh")["step"]["text"] == until("go"));
    sandbox.write("go", "");
    wait_until("the steps to go", || ["o", "sh"].iter().all(|agent| sandbox.member(agent)["step"].is_null()));
}

#[test]
fn a_run_that_goes_on_with_a_correction_keeps_its_log() {
    let sandbox = project("", &["echo dollars >&2; gate never", "echo cents"]);
    sandbox.task("new add prices").ok();
    wait_for_step(&sandbox, "dollars");
    sandbox.task("steer 1 use cents").ok();
    sandbox.task("wait 1").ok();
    assert_eq!(sandbox.logged_steps(1), ["output dollars", "output cents"]);
}
