//! What is on disk, and what is there after something has gone wrong.

use std::{
    collections::HashSet,
    fs,
    os::unix::fs::PermissionsExt,
    path::{Path, PathBuf},
    sync::Mutex,
    thread,
};

use reqwest::Method;
use rustix::process::Signal;
use serde_json::{Value, json};

use crate::harness::{Sandbox, assert_has, wait_until};

fn walk(path: &Path) -> Vec<PathBuf> {
    let inside = fs::read_dir(path).into_iter().flatten().flat_map(|entry| walk(&entry.unwrap().path()));
    std::iter::once(path.into()).chain(inside).collect()
}

/// Copies a data directory from tests/data, passing each file's text through `edit`.
pub fn install(sandbox: &Sandbox, name: &str, edit: impl Fn(String) -> String) {
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/data").join(name);
    for file in walk(&source).iter().filter(|path| path.is_file()) {
        let name = Path::new(".agent-room").join(file.strip_prefix(&source).unwrap());
        sandbox.write(name.to_str().unwrap(), &edit(fs::read_to_string(file).unwrap()));
    }
}

#[test]
fn files_of_agent_room_cli_open_whole_however_they_were_saved() {
    let edits: [fn(String) -> String; 2] =
        [|text| text, |text| format!("\u{feff}{}", text.trim_end().replace('\n', "\r\n"))];
    for edit in edits {
        let sandbox = Sandbox::new();
        install(&sandbox, "legacy", edit);
        let before = fs::read(sandbox.data().join("dev.jsonl")).unwrap();
        assert_has(&sandbox.run(&["list", "--room", "dev"]).ok(), "2026-04-22 01:20  dev  5 messages");
        let (host, api) = sandbox.host(&["--room", "dev"]);
        let room = api.get("/rooms/dev");
        assert_eq!(
            room["participants"].as_array().unwrap().iter().map(|who| &who["name"]).collect::<Vec<_>>(),
            ["Alice", "cc", "codex", "pat"]
        );
        assert_eq!(api.contents("dev").len(), 6);
        assert_eq!(api.get("/rooms/dev/events?since=2026-04-22T01:22:00Z")[0]["seq"], 12);
        sandbox.send("today");
        insta::assert_snapshot!("legacy_tail", sandbox.run(&["tail"]).ok());
        assert!(fs::read(sandbox.data().join("dev.jsonl")).unwrap().starts_with(&before));
        assert_eq!(host.stderr(), "");
    }
}

#[test]
fn damage_is_set_aside_and_named() {
    let sandbox = Sandbox::new();
    install(&sandbox, "legacy", |text| text.replacen("\n", "\nnot json\n", 1));
    let path = sandbox.data().join("dev.jsonl");
    let whole = fs::read(&path).unwrap();
    let cut = whole.windows(3).position(|bytes| bytes == "你".as_bytes()).unwrap() + 1;
    fs::write(&path, &whole[..cut]).unwrap();
    let (host, api) = sandbox.host(&["--room", "dev"]);
    assert_has(&host.stderr(), "dev.jsonl:2:");
    let aside = walk(&sandbox.data()).into_iter().find(|path| path.to_string_lossy().contains(".torn-")).unwrap();
    assert!(whole[..cut].ends_with(&fs::read(aside).unwrap()));
    sandbox.send("after the cut");
    assert_eq!(api.contents("dev")[2..], ["after the cut"]);
}

#[cfg(target_os = "linux")] // Only there can another process's limits be changed.
#[test]
fn a_full_disk_is_an_error_that_passes() {
    use rustix::process::{Pid, Resource, Rlimit, prlimit};
    let sandbox = Sandbox::new();
    let (host, api) = sandbox.host(&[]);
    let prompt = sandbox.terminal([100, 30], "agent-room host");
    prompt.wait_to_show("you>");
    api.say("before");
    let limit = |current| {
        prlimit(Some(Pid::from_child(&host.child)), Resource::Fsize, Rlimit { current, maximum: None }).unwrap()
    };
    limit(Some(fs::metadata(sandbox.data().join("shop.jsonl")).unwrap().len() + 100));
    sandbox.run(&["send", "no room for this"]).fails(1, "nothing was saved");
    prompt.enter("my long draft");
    prompt.wait_to_show("your draft is kept");
    wait_until("the draft to come back", || prompt.screen().ends_with("you> my long draft"));
    sandbox.run(&["status"]).ok();
    limit(None);
    prompt.press(&["Enter"]);
    wait_until("the draft to be sent", || api.contents("shop") == ["before", "my long draft"]);
    let lines = fs::read_to_string(sandbox.data().join("shop.jsonl")).unwrap().lines().count();
    assert!(sandbox.log("shop").iter().map(|event| event["seq"].as_u64().unwrap()).eq(1..=lines as u64));
}

#[test]
fn no_acknowledged_message_is_lost_in_a_hundred_kills() {
    let sandbox = Sandbox::new();
    let acknowledged = Mutex::new(Vec::new());
    for round in 0..100 {
        let (host, api) = sandbox.host(&[]);
        let enough = acknowledged.lock().unwrap().len() + 1 + round % 17;
        thread::scope(|scope| {
            for sender in 0..4 {
                let (api, acknowledged) = (&api, &acknowledged);
                scope.spawn(move || {
                    for number in 0.. {
                        let body = json!({"senderId": format!("s{sender}"), "content": format!("{round:03} {number:06} {sender}")});
                        let answer = api.request(Method::POST, "/rooms/shop/messages").json(&body).send().and_then(|answer| answer.json::<Value>());
                        let Ok(message) = answer else { return };
                        acknowledged.lock().unwrap().push((message["seq"].as_u64().unwrap(), message["id"].clone()));
                    }
                });
            }
            wait_until("some load", || acknowledged.lock().unwrap().len() >= enough);
            host.signal(Signal::KILL);
        });
        host.finish();
    }
    let log = sandbox.log("shop");
    assert!(log.iter().zip(1..).all(|(event, seq)| event["seq"] == seq));
    assert!(acknowledged.lock().unwrap().iter().all(|(seq, id)| log[*seq as usize - 1]["message"]["id"] == *id));
    let contents: Vec<&str> = log.iter().filter_map(|event| event["message"]["content"].as_str()).collect();
    assert_eq!(contents.iter().collect::<HashSet<_>>().len(), contents.len());
    assert!(
        ['0', '1', '2', '3']
            .iter()
            .all(|sender| contents.iter().filter(|content| content.ends_with(*sender)).is_sorted())
    );
}

#[test]
fn no_piece_of_a_secret_is_kept_and_every_file_is_private() {
    let sandbox = Sandbox::new();
    let trio = sandbox.trio(&["--demo"]);
    let body = "Zq8Xw7Vk6Jm5Hn4Gp3Fr2Ds1";
    let text = format!(
        "@cc {{\"key\":\"sk-proj-{body}\"}} token=github_pat_{body} 密钥是sk-ant-{body} ghs_{body} ASIA{}",
        &body.to_uppercase()[..16]
    );
    trio.prompt().enter(&text);
    trio.prompt().wait_to_show("redacted 5 secrets");
    trio.prompt().wait_to_show("Demo reply");
    let long = format!("{}\n{text}", "padding\n".repeat(20_000));
    assert_has(&sandbox.pipe(&["send", "--stdin", "a log"], long.as_bytes()).stderr, "redacted 5 secrets");
    let stream = sandbox.run(&["tail", "--json"]).ok();
    sandbox.run(&["stop"]).ok();
    sandbox.wait_for_no_process();

    let files: Vec<PathBuf> = walk(&sandbox.data());
    let kept: String = files.iter().filter_map(|path| fs::read_to_string(path).ok()).chain([stream]).collect();
    assert!(!kept.to_lowercase().contains(&body[..8].to_lowercase()));
    for folder in ["attachments", "archives", "history", "logs"] {
        let text: String =
            walk(&sandbox.data().join(folder)).iter().filter_map(|path| fs::read_to_string(path).ok()).collect();
        assert_has(&text, "anthropic-key");
    }
    for path in files {
        assert_eq!(
            path.metadata().unwrap().permissions().mode() & 0o777,
            if path.is_dir() { 0o700 } else { 0o600 },
            "{path:?}"
        );
    }
}

/// tests/data/v1 was written by the first release. Later formats get a folder of their own, and none is ever edited.
#[test]
fn files_of_format_1_open_whole() {
    let sandbox = Sandbox::new();
    install(&sandbox, "v1", |text| text);
    let stored = sandbox.log("shop");
    let (host, api) = sandbox.host(&["--name", "me"]);
    assert_eq!(api.get("/rooms/shop/events").as_array().unwrap()[..stored.len()], stored);
    let (codex, messages) = (sandbox.member("codex"), api.get("/rooms/shop/messages"));
    assert_eq!((&codex["mode"], &codex["held"]), (&json!("people"), &json!("earlier_run")));
    let attached = messages.as_array().unwrap().iter().find(|message| message["attachment"].is_object()).unwrap();
    let whole = api.get(&format!("/rooms/shop/messages/{}", attached["id"].as_str().unwrap()));
    assert_eq!(whole["text"].as_str().unwrap().matches("a line of the log").count(), 4000);
    assert_eq!(sandbox.run(&["list", "--json"]).json()[0]["messageCount"], messages.as_array().unwrap().len());
    assert_eq!(host.stderr(), "");
}
