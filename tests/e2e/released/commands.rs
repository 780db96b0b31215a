//! What the commands for chat, history and launching do and print for scripts.

use std::{fs, net::TcpListener, path::Path};

use rustix::process::Signal;
use serde_json::{Value, json};

use super::{
    agents::{acp_agent, add, open_request},
    shape::{NUMBER, TEXT, TIME, check, find, text},
};
use crate::harness::{Sandbox, assert_has, wait_for, wait_until};

/// Runs a command that must succeed. Its words are split at spaces.
#[track_caller]
fn run(sandbox: &Sandbox, line: &str) -> String {
    sandbox.run(&line.split(' ').collect::<Vec<_>>()).ok()
}

#[track_caller]
fn run_json(sandbox: &Sandbox, line: &str) -> Value {
    serde_json::from_str(&run(sandbox, line)).unwrap()
}

/// The file that a line `archived: PATH` names.
#[track_caller]
fn archived_path(stdout: &str) -> &str {
    let path = stdout.lines().find_map(|line| line.strip_prefix("archived: ")).expect(stdout);
    assert!(Path::new(path).is_file(), "{stdout}");
    path
}

#[test]
fn send_prints_ids_and_replies_and_its_status_says_what_happened() {
    let sandbox = Sandbox::new();
    sandbox.own_team(&[
        &sandbox.scripted("a", &["echo from a"]),
        &sandbox.scripted("b", &["echo from b"]),
        &sandbox.scripted("broken", &["exit 1"]),
        &sandbox.scripted("quiet", &["echo '[pass]'"]),
        &sandbox.scripted("slow", &["gate never"]),
    ]);
    let (_host, api) = sandbox.host(&[]);
    add(&sandbox, &["a", "b", "broken", "quiet", "slow"]);

    let printed = run(&sandbox, "send two words -n ann");
    let newest = &api.get("/rooms/shop/messages?limit=1")[0];
    check(newest, json!({"content": "two words", "senderName": "ann"}));
    assert_eq!(printed, format!("sent {}\n", text(&newest["id"])));
    check(
        &sandbox.pipe(&["send", "--json", "--stdin", "--", "-n"], b"@a piped").json(),
        json!({"id": TEXT, "seq": NUMBER, "senderName": "pat", "content": "-n\n\n@a piped", "to": []}),
    );

    assert_eq!(run(&sandbox, "send -w @a hello"), "from a\n");
    let both = run(&sandbox, "send -w @a @b hello");
    assert_has(&both, "a> from a\n");
    assert_has(&both, "b> from b\n");
    let waited = run_json(&sandbox, "send -w --json @a hello");
    let id = &waited["message"]["id"];
    check(
        &waited,
        json!({
            "message": {"content": "@a hello", "seq": NUMBER},
            "replies": [{"senderName": "a", "senderType": "agent", "content": "from a", "replyTo": id}],
            "receipts": [{"messageId": id, "participantId": TEXT, "state": "answered", "replyIds": [TEXT]}],
        }),
    );
    for (message, status) in [("@broken hello", 3), ("@quiet hello", 3), ("@a @broken hello", 3), ("to nobody", 3)] {
        assert_eq!(sandbox.run(&["send", "--wait", message]).code, Some(status), "{message}");
    }
    assert_eq!(sandbox.run(&["send", "--wait", "--timeout", "0.1", "@slow hello"]).code, Some(4));
}

#[test]
fn tail_and_status_print_json_and_stop_prints_the_archive() {
    let sandbox = Sandbox::new();
    let (host, api) = sandbox.host(&[]);
    api.say("first");
    api.say("second");
    let last = run(&sandbox, "tail -n 1");
    assert!(last.contains("second") && !last.contains("first"), "{last}");
    assert_eq!(run_json(&sandbox, "tail --lines 1 --json"), sandbox.log("shop").pop().unwrap());
    check(&run_json(&sandbox, "status --json"), api.get("/rooms/shop/status"));

    let follower = sandbox.spawn(&["tail", "-f"]);
    wait_until("the backlog", || follower.stdout().contains("second"));
    api.say("third");
    archived_path(&run(&sandbox, "stop"));
    assert_has(&follower.finish().ok(), "third");
    host.finish().ok();
}

#[test]
fn requests_are_answered_and_agents_steered_from_a_shell() {
    let sandbox = Sandbox::new();
    sandbox.own_team(&[&acp_agent(&sandbox, "bot", &["permission", "permission", "echo understood"])]);
    let (_host, _) = sandbox.host(&[]);
    add(&sandbox, &["bot"]);
    let waiting = sandbox.spawn(&["send", "--wait", "@bot build it"]);
    let request = open_request(&sandbox);
    assert_eq!(sandbox.run(&["allow", "--request", "req_other"]).code, Some(1));
    run(&sandbox, &format!("allow @bot --request {}", text(&request["id"])));
    assert_eq!(waiting.finish().ok(), "allowed\n");

    sandbox.send("@bot again");
    open_request(&sandbox);
    run(&sandbox, "deny @bot too slow -n ann");
    assert_has(&sandbox.prompt_of("bot", 3), "too slow");

    for line in ["interrupt", "interrupt @bot", "continue", "continue @bot", "restart @bot", "mode @bot silent"] {
        assert_ne!(run(&sandbox, line), "", "{line}");
    }
    check(&sandbox.member("bot"), json!({"mode": "silent"}));
    sandbox.run(&["force", "@bot"]).fails(1, "@bot");
    run(&sandbox, "remove @bot");
    assert_ne!(sandbox.member("bot")["status"], "online");
}

#[test]
fn history_is_read_from_any_data_directory_with_no_room_open() {
    let sandbox = Sandbox::new();
    let (host, api) = sandbox.host(&["-r", "attic", "--data-dir", "../data", "-n", "ann"]);
    check(&api.get("/server"), json!({"room": "attic"}));
    let said = run_json(&sandbox, "send --json -r attic -n sam the Slate roof");
    run(&sandbox, "send slate too");
    host.signal(Signal::TERM);
    host.finish();

    let printed = run(&sandbox, "archive -r attic --data-dir ../data");
    let path = archived_path(&printed);
    let listed = run_json(&sandbox, "list --json -r attic --data-dir ../data");
    find(&listed, json!({"room": "attic", "lastMessageAt": TIME, "messageCount": 2, "bytes": NUMBER, "path": path}));
    check(&run_json(&sandbox, "list --json -r other --data-dir ../data"), json!([]));
    for which in ["attic", "--room=attic", path] {
        assert_has(&run(&sandbox, &format!("show {which} --data-dir ../data")), "the Slate roof");
    }

    let hit = json!({
        "room": "attic", "createdAt": said["createdAt"], "senderName": "sam", "id": said["id"], "task": null,
        "content": "the Slate roof", "match": "Slate", "offset": 4, "path": TEXT,
    });
    for (arguments, expected) in [
        ("slate", json!([hit, {"senderName": "pat"}])),
        ("slate --from sam -r attic --since 1w", json!([hit])),
        ("sl.te --from sam --regex", json!([hit])),
        ("sl.te", json!([])),
        ("slate --since 2200-01-01", json!([])),
    ] {
        check(&run_json(&sandbox, &format!("search {arguments} --json --data-dir ../data")), expected);
    }
}

#[test]
fn web_prints_a_link_on_its_first_line() {
    let mut sandbox = Sandbox::new();
    sandbox.install("browser", r#"echo "$1" > "$HOME/opened""#);
    sandbox.set("BROWSER", "browser");
    let (_host, api) = sandbox.host(&[]);
    assert!(run(&sandbox, "web").starts_with(&format!("{}/", api.url)));
    wait_until("the browser", || {
        fs::read_to_string(sandbox.home.join("opened")).is_ok_and(|url| url.starts_with(&api.url))
    });
    assert!(run(&sandbox, "web --public-url https://box.example").starts_with("https://box.example/"));
}

#[test]
fn init_writes_a_team_file_once_and_doctor_exits_with_1_on_a_problem() {
    let sandbox = Sandbox::new();
    sandbox.install("gemini", "echo 0.72.0");
    run(&sandbox, "init");
    assert_has(&fs::read_to_string(sandbox.project.join("agent-room.toml")).unwrap(), "cli = \"gemini\"");
    assert_eq!(sandbox.run(&["init"]).code, Some(1));
    run(&sandbox, "doctor");
    sandbox.team_file("no_such_key = 1");
    assert_eq!(sandbox.run(&["doctor"]).code, Some(1));

    let taken = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = taken.local_addr().unwrap().port().to_string();
    sandbox.run(&["host", "-r", "shop", "-p", &port]).fails(1, &port);
}

#[test]
fn trio_add_and_run_bring_agents_in_as_their_flags_say() {
    let sandbox = Sandbox::new();
    let flags = "--demo -p 0 -n ann --handoffs --cc-name a --cc-mode silent --codex-name b --codex-mode agents --keep";
    let trio = sandbox.trio(&flags.split(' ').collect::<Vec<_>>());
    assert_eq!(trio.session, "agent_room_shop_trio");
    check(&sandbox.member("a"), json!({"mode": "silent", "mayCall": ["all"]}));
    check(&sandbox.member("b"), json!({"mode": "agents", "mayCall": ["all"]}));
    wait_until("the human to join", || sandbox.member("ann")["type"] == "human");

    sandbox.install("gemini", r#"echo "$@" > "$HOME/gemini.arguments""#);
    run(&sandbox, "add gemini helper --headless --mode people --role reviews --may-call a,b -- --model flash");
    let settings =
        json!({"client": "gemini", "headless": true, "mode": "people", "role": "reviews", "mayCall": ["a", "b"]});
    check(&sandbox.member("helper"), settings);
    sandbox.send("hello");
    wait_for("its arguments", || {
        fs::read_to_string(sandbox.home.join("gemini.arguments")).ok().filter(|line| line.ends_with("--model flash\n"))
    });

    sandbox.install("claude", r#"case $1 in --version) echo 2.1.0 ;; *) echo started; exec cat ;; esac"#);
    run(&sandbox, "run claude -n Claudia --id cl --mode silent --role writes --may-call b --no-attach");
    check(&sandbox.member("cl"), json!({"name": "Claudia", "mode": "silent", "role": "writes", "mayCall": ["b"]}));
    assert_has(&sandbox.tmux(&["list-sessions", "-F", "#S"]), "agent_room_cl\n");

    assert_eq!(sandbox.trio(&["--demo", "-p", "0", "--fresh", "--resume", "--session", "work"]).session, "work");
}
