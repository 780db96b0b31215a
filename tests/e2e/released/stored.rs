//! The files that the release stored. `tests/data/defa4da/README.md` says what they hold.

use std::{
    fs,
    path::{Path, PathBuf},
};

use reqwest::Method;
use serde_json::{Value, json};

use super::shape::{NUMBER, TIME, check, find, items, text};
use crate::harness::{Api, Sandbox, assert_has, wait_until};

const RECORDED_UNDER: &str = "/tmp/released";
const RECORDED_COOKIE_EXPIRY: &str = r#""expires":"2027-"#;

fn recording() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/data/defa4da")
}

fn given(name: &str) -> String {
    fs::read_to_string(recording().join("given").join(name)).unwrap().trim_end().to_owned()
}

fn sha256(text: &str) -> String {
    let script = r#"printf %s "$0" | sha256sum"#;
    let output = std::process::Command::new("sh").args(["-c", script, text]).output().unwrap();
    String::from_utf8(output.stdout).unwrap()[..64].to_owned()
}

/// The changes that move the recording from the folder in which it was made to a sandbox.
struct Relocation {
    root: PathBuf,
    replacements: Vec<(String, String)>,
}

impl Relocation {
    fn to(sandbox: &Sandbox) -> Self {
        let root = sandbox.home.parent().unwrap().to_str().unwrap();
        let mut replacements = vec![
            (RECORDED_UNDER.to_owned(), root.to_owned()),
            (RECORDED_COOKIE_EXPIRY.to_owned(), r#""expires":"2200-"#.to_owned()),
        ];
        // The release made digests of these texts, and kept that many digits of each.
        let digested = [
            (format!("{RECORDED_UNDER}/home/.agent-room\nshop"), 16),
            (format!("{RECORDED_UNDER}/shop"), 16),
            (format!("{RECORDED_UNDER}/shop/agent-room.toml"), 32),
            (format!("{RECORDED_UNDER}/shop/.agent-room/flows/checked.toml"), 32),
            (given("team-as-shown.txt"), 64),
        ];
        for (recorded, digits) in digested {
            let moved = recorded.replace(RECORDED_UNDER, root);
            replacements.push((sha256(&recorded)[..digits].to_owned(), sha256(&moved)[..digits].to_owned()));
        }
        Self { root: root.into(), replacements }
    }

    fn apply(&self, text: &str) -> String {
        self.replacements.iter().fold(text.to_owned(), |text, (old, new)| text.replace(old, new))
    }

    /// Copies a file or a folder, whose path starts from the recording's folder.
    fn copy(&self, path: &str) {
        let source = recording().join(path);
        let target = self.root.join(self.apply(path));
        if source.is_dir() {
            fs::create_dir_all(&target).unwrap();
            for entry in fs::read_dir(source).unwrap() {
                self.copy(&format!("{path}/{}", entry.unwrap().file_name().display()));
            }
            return;
        }
        match String::from_utf8(fs::read(source).unwrap()) {
            Ok(text) => fs::write(target, self.apply(&text)).unwrap(),
            Err(binary) => fs::write(target, binary.as_bytes()).unwrap(),
        }
    }
}

/// A sandbox whose user has just upgraded from the release.
fn upgraded() -> Sandbox {
    let sandbox = Sandbox::new();
    let relocation = Relocation::to(&sandbox);
    relocation.copy("home");
    relocation.copy("shop");
    for repository in fs::read_dir(sandbox.data().join("snapshots/shop")).unwrap() {
        fs::create_dir_all(repository.unwrap().path().join("refs")).unwrap();
    }
    sandbox.commit();
    sandbox
}

fn project_file(sandbox: &Sandbox, name: &str) -> Option<String> {
    fs::read_to_string(sandbox.project.join(name)).ok()
}

#[test]
fn every_event_is_served_as_it_was_stored_and_the_transcript_is_only_appended_to() {
    let sandbox = upgraded();
    let transcript = sandbox.data().join("shop.jsonl");
    let stored_bytes = fs::read(&transcript).unwrap();
    let stored = sandbox.log("shop");
    let (host, api) = sandbox.host(&[]);

    let served = api.get("/rooms/shop/events");
    check(&json!(items(&served)[..stored.len()]), json!(stored));
    let messages: Vec<&Value> = stored.iter().filter_map(|event| event.get("message")).collect();
    let room = api.get("/rooms/shop");
    for message in messages.into_iter().filter(|message| message["senderId"] != "system") {
        find(&room["messages"], message.clone());
    }
    find(&room["participants"], json!({"name": "writer", "role": "You write.", "mayCall": ["asker"]}));
    find(&room["participants"], json!({"name": "asker", "client": "acp", "context": 5, "headless": true}));
    check(&api.get("/rooms/shop/status"), json!({"rules": {"maxRuns": 9}, "warnings": []}));
    assert_eq!(host.stderr(), "");

    api.say("after the upgrade");
    assert!(fs::read(&transcript).unwrap().starts_with(&stored_bytes));
}

#[test]
fn archives_and_attachments_can_be_listed_searched_and_read() {
    let sandbox = upgraded();
    let archives = sandbox.run(&["list", "--json"]).json();
    check(&archives, json!([{"room": "shop", "messageCount": NUMBER}, {"room": "shop", "messageCount": 1}]));
    let archive = sandbox.run(&["show", "shop"]).ok();
    for said in ["typed at the prompt", "@asker 你好", "Hello from the writer.", "Which colour?"] {
        assert_has(&archive, said);
    }
    check(&sandbox.run(&["search", "--json", "你好"]).json(), json!([{"senderName": "sam"}]));
    check(&sandbox.run(&["search", "--json", "after the archive"]).json(), json!([{"senderName": "pat"}]));

    let hits = sandbox.run(&["search", "--json", "line 900 of"]).json();
    let (_host, api) = sandbox.host(&[]);
    let whole = api.get(&format!("/rooms/shop/messages/{}?bytes=100000", text(&hits[0]["id"])));
    assert_eq!(text(&whole["text"]).matches("of the long log").count(), 900);
}

#[test]
fn every_task_is_there_with_its_runs() {
    let sandbox = upgraded();
    check(
        &sandbox.task("list --json").json(),
        json!([
            {"number": 1, "state": "ready", "title": "mend the roof", "agent": "writer"},
            {"number": 2, "state": "ready", "title": "a sign", "flow": "checked"},
            {"number": 3, "state": "needs-you", "agent": "asker", "question": "Which colour?"},
        ]),
    );
    assert_eq!(sandbox.task("wait 1").ok(), "The roof is mended.\n");
    check(
        &sandbox.task("show 1 --json").json()["runs"],
        json!([{"phase": "done", "endedAt": TIME, "files": ["gutter.txt", "moss.txt", "roof.txt"]}]),
    );
    check(
        &sandbox.task("show 2 --json").json()["runs"],
        json!([
            {"agent": "writer", "turn": {"step": "draft", "round": 1}, "result": "Drafted."},
            {"agent": "asker", "turn": {"step": "judge", "round": 1}, "ending": {"verdict": "reject"}},
            {"agent": "writer", "turn": {"step": "draft", "round": 2}, "result": "Drafted again."},
            {"agent": "asker", "ending": {"verdict": "approve", "tokens": {"input": 100, "output": 10}}},
        ]),
    );
    assert_has(&sandbox.task("show 3").ok(), "use the small brush");
    check(&sandbox.task("board --json").json(), json!([{"key": "paint", "value": "two tins are left", "by": "asker"}]));
    assert_has(&sandbox.run(&["status"]).ok(), "Which colour?");
}

#[test]
fn a_stored_snapshot_gives_a_diff_and_can_be_undone() {
    let sandbox = upgraded();
    let patch = sandbox.task("diff 1").ok();
    for change in ["+++ b/gutter.txt", "--- a/moss.txt", "-thatch\n+slate\n"] {
        assert_has(&patch, change);
    }
    sandbox.task("undo 1 --apply").ok();
    assert_eq!(project_file(&sandbox, "roof.txt").unwrap(), "thatch\n");
    assert_eq!(project_file(&sandbox, "moss.txt").unwrap(), "green\n");
    assert_eq!(project_file(&sandbox, "gutter.txt"), None);

    // New snapshots go into the repository that the release made.
    sandbox.task("rerun 1").ok();
    sandbox.task("wait 1").ok();
    assert_has(&sandbox.task("diff 1 --run 2").ok(), "-thatch\n+slate\n");
}

#[test]
fn the_waiting_task_goes_on_with_its_answer() {
    let sandbox = upgraded();
    sandbox.task("wait 3").fails(5, "Which colour?");
    sandbox.task("answer 3 moss green").ok();
    assert_eq!(sandbox.task("wait 3").ok(), "The door is moss green.\n");
}

#[test]
fn the_team_file_and_the_flows_need_no_new_confirming_until_they_change() {
    let sandbox = upgraded();
    // Closing the room makes the next command bring the team in from its file.
    sandbox.stop();
    assert_eq!(sandbox.flow("run checked --wait a gate").ok(), "APPROVE\n");
    assert_eq!(sandbox.flow("run mine --wait a gate").ok(), "Drafted.\n");
    sandbox.task("rerun 2").ok();
    assert_eq!(sandbox.task("wait 2").ok(), "APPROVE\n");

    sandbox.team_file(&project_file(&sandbox, "agent-room.toml").unwrap().replace("max_runs = 9", "max_runs = 8"));
    sandbox.task("new hello").fails(1, "has changed");
}

#[test]
fn headless_agents_start_from_the_jobs_that_a_killed_server_left() {
    let sandbox = upgraded();
    fs::remove_file(sandbox.project.join("agent-room.toml")).unwrap();
    sandbox.task("list").ok();
    assert_eq!(sandbox.run(&["send", "--wait", "@writer hello"]).ok(), "Hello from the writer.\n");
    assert_eq!(sandbox.run(&["send", "--wait", "@asker hello"]).ok(), "Hello from the asker.\n");
}

#[test]
fn the_owners_token_an_agents_token_and_a_cookie_still_work() {
    let sandbox = upgraded();
    let owner_token = fs::read_to_string(recording().join("home/.agent-room/token")).unwrap();
    let (_host, api) = sandbox.host(&[]);
    assert_eq!(sandbox.run(&["token"]).ok(), owner_token);
    let as_owner = api.anonymous(Method::GET, "/rooms/shop/board").bearer_auth(owner_token.trim());
    assert_eq!(Api::answer(as_owner).0, 200);

    let as_agent = api.anonymous(Method::POST, "/rooms/shop/messages").bearer_auth(given("agent-token.txt"));
    let (_, posted) = Api::answer(as_agent.json(&json!({"senderId": "anyone", "content": "from afar"})));
    check(&posted, json!({"senderName": "far", "senderType": "agent"}));

    let cookie = Relocation::to(&sandbox).apply(&given("cookie.txt"));
    let as_browser = api.anonymous(Method::GET, "/rooms/shop/tasks").header("Cookie", cookie);
    assert_eq!(Api::answer(as_browser).0, 200);
}

#[test]
fn the_prompt_recalls_what_was_typed() {
    let sandbox = upgraded();
    let prompt = sandbox.terminal([100, 30], "agent-room host");
    prompt.wait_to_show("you>");
    prompt.press(&["Up", "Up"]);
    wait_until("the line to be recalled", || prompt.screen().ends_with("you> typed at the prompt"));
}
