//! Searching, showing and archiving.

use std::fs;

use serde_json::json;

use crate::{
    files::install,
    harness::{Sandbox, assert_has},
};

#[test]
fn search_covers_transcripts_and_then_archives() {
    let sandbox = Sandbox::new();
    install(&sandbox, "legacy", |text| text);
    let (_host, api) = sandbox.host(&[]);
    api.say("the Upload\nQueue again\x1b[2J");
    let search = |args: &[&str]| sandbox.run(&[&["search"], args].concat());
    let old = "dev 2026-04-22 01:16 Alice> @cc is the upload queue safe to run twice?\n";
    let all = search(&["UPLOAD"]).ok();
    assert!(
        all.starts_with(old) && all.ends_with("sam> the Upload Queue again\n") && all.lines().count() == 2,
        "{all}"
    );
    for filter in [["--room", "dev"], ["--from", "@alice"]] {
        assert_eq!(search(&[&["upload"], &filter[..]].concat()).ok(), old);
    }
    for since in ["1h", "yesterday", "2026-04-23"] {
        assert_eq!(search(&["upload", "--since", since, "--json"]).json()[0]["room"], "shop");
    }
    assert_eq!(search(&["--regex", "--json", r"upload\s+q"]).json()[1]["match"], "Upload\nQ");
    assert_eq!((search(&["absent"]).ok(), search(&["absent", "--json"]).json()), ("(no matches)\n".into(), json!([])));
    search(&["--regex", "(open"]).fails(1, "no regular expression");
    search(&["x", "--since", "recently"]).fails(2, "2h or 3d");
    search(&["x", "--room", "dve"]).fails(1, "no room called dve");

    fs::remove_file(sandbox.data().join("dev.jsonl")).unwrap();
    assert_eq!(search(&["upload", "queue", "safe"]).ok(), old);
    let prompt = sandbox.terminal([120, 24], "agent-room host");
    prompt.wait_to_show("you>");
    prompt.enter("/search 同意");
    prompt.wait_to_show("found in 2 messages");
    assert_has(&prompt.coloured(), "7m同意");
    prompt.enter("/archive");
    prompt.wait_to_show("[room] archived: /");
}

#[test]
fn a_room_is_archived_whole_whether_it_is_open_or_not() {
    let mut sandbox = Sandbox::new();
    sandbox.set("AGENT_ROOM_MAX_MESSAGES_PER_ROOM", "2");
    install(&sandbox, "legacy", |text| text);
    sandbox.run(&["archive"]).fails(1, "room shop has no transcript");
    let said = sandbox.run(&["archive", "--room", "dev"]).ok();
    let written = fs::read_to_string(said.trim().strip_prefix("archived: ").unwrap()).unwrap();
    insta::assert_snapshot!(
        written.lines().filter(|line| !line.starts_with("archived_at")).collect::<Vec<_>>().join("\n")
    );

    let (_host, api) = sandbox.host(&[]);
    assert_has(&sandbox.run(&["archive"]).ok(), "no messages");
    (0..5).for_each(|n| drop(api.say(&n.to_string())));
    sandbox.run(&["archive"]).ok();
    sandbox.run(&["archive", "--server", &api.url]).ok();
    let counts: Vec<_> = sandbox
        .run(&["list", "--json"])
        .json()
        .as_array()
        .unwrap()
        .iter()
        .map(|entry| format!("{} {}", entry["room"], entry["messageCount"]))
        .collect();
    assert_eq!(counts, ["\"shop\" 5", "\"shop\" 5", "\"dev\" 5", "\"dev\" 5"]);
}

#[test]
fn show_renders_an_archive_however_it_was_saved() {
    let sandbox = Sandbox::new();
    sandbox.run(&["show"]).fails(1, "no archives yet");
    install(&sandbox, "legacy", |text| text);
    let clean = sandbox.run(&["show"]).ok();
    insta::assert_snapshot!(clean);
    install(&sandbox, "legacy", |text| format!("\u{feff}\n{}", text.trim_end()).replace('\n', "\r\n"));
    let path = sandbox.data().join("archives/dev/2026-04-22-012038.md");
    assert_eq!(sandbox.run(&["show", "dev"]).ok(), clean);
    assert_eq!(sandbox.run(&["show", path.to_str().unwrap()]).ok(), clean);
    sandbox.run(&["show", "other"]).fails(1, "neither a file nor a room");

    let pane = sandbox.terminal([100, 40], "PAGER='cat > paged' agent-room show");
    pane.wait_to_show("[ended 0]");
    assert_has(&fs::read_to_string(sandbox.project.join("paged")).unwrap(), "mAlice>\x1b[0m @all settled");
    fs::write(&path, b"\xff\xfe-\0-\0-\0").unwrap();
    assert_has(&sandbox.run(&["show", path.to_str().unwrap()]).fails(1, "UTF-8").stderr, "2026-04-22-012038.md");
}

#[test]
fn history_is_read_where_the_open_room_keeps_it() {
    let sandbox = Sandbox::new();
    let (_host, api) = sandbox.host(&["--data-dir", "../elsewhere"]);
    api.say("kept elsewhere");
    assert_has(&sandbox.run(&["archive"]).ok(), "/elsewhere/archives/");
    for args in [&["search", "kept"][..], &["show"], &["list"]] {
        assert_has(&sandbox.run(args).ok(), "elsewhere");
    }
}

#[test]
fn list_reads_only_the_heads_of_many_archives() {
    let sandbox = Sandbox::new();
    for n in 0..2000 {
        let front = format!(
            "---\nroom: r{}\nmessage_count: {n}\nlast_message_at: 2026-01-01T00:{:02}:{:02}Z\n---\n",
            n % 7,
            n / 60,
            n % 60
        );
        sandbox.write(&format!(".agent-room/archives/r{}/{n}.md", n % 7), &front);
    }
    // A hole of 100 GB costs no disk, and could not be read within the deadline.
    fs::File::options().write(true).open(sandbox.data().join("archives/r0/0.md")).unwrap().set_len(100 << 30).unwrap();
    let listed = sandbox.run(&["list", "--json"]).json();
    assert!(listed.as_array().unwrap().iter().map(|entry| entry["messageCount"].as_u64().unwrap()).eq((0..2000).rev()));
}
