//! Searching transcripts, attachments and archives.

use std::fs;

use agent_room_archives::{
    Log, archive, attachments,
    search::{Hit, Pattern, Query},
};
use agent_room_protocol::{Body, Handle, Redacted, Time};

use crate::scratch::{Scratch, message};

fn query(text: &str, is_regex: bool) -> Query {
    let pattern = if is_regex { Pattern::regex(text) } else { Pattern::phrase(text) };
    Query { pattern: pattern.unwrap(), room: None, from: None, since: None }
}

/// Each hit as `room:match`.
fn hits(scratch: &Scratch, query: &Query) -> Vec<String> {
    let mut hits = Vec::new();
    let mut take = |hit: Hit| {
        hits.push(format!("{}:{}", hit.room, &hit.text[hit.found]));
        Ok(())
    };
    assert_eq!(query.run(&scratch.dir, &mut take).unwrap(), Vec::<String>::new());
    hits
}

#[test]
fn text_is_found_in_any_case_and_script_and_only_in_what_was_said() {
    let scratch = Scratch::new();
    let texts = ["Retry RETRY", "ПРИВЕТ мир", "检查重试逻辑", "say \"a\\b\"\nnext line", "a.c", "abc"];
    scratch.write("dev", &texts.iter().zip(1..).map(|(text, seq)| message("dev", seq, text)).collect::<Vec<_>>());
    let escaped = serde_json::to_string(&message("old", 1, "重试")).unwrap().replace("重试", r"\u91cd\u8bd5");
    fs::write(scratch.files("old").transcript(), format!("\u{feff}{escaped}")).unwrap();
    for (text, is_regex, expected) in [
        ("retry", false, &["dev:Retry"][..]),
        ("привет", false, &["dev:ПРИВЕТ"]),
        ("重试", false, &["dev:重试", "old:重试"]),
        ("\"A\\B\"", false, &["dev:\"a\\b\""]),
        ("a.c", false, &["dev:a.c"]),
        ("^a.c$", true, &["dev:a.c", "dev:abc"]),
        (r"^next\s\w+", true, &["dev:next line"]),
        (r"\p{Han}{6}", true, &["dev:检查重试逻辑"]),
        ("senderName", false, &[]),
        ("alice", false, &[]),
    ] {
        assert_eq!(hits(&scratch, &query(text, is_regex)), expected, "{text}");
    }
    assert_eq!(hits(&scratch, &Query { room: "old".parse().ok(), ..query("重试", false) }), ["old:重试"]);
    assert_eq!(
        hits(&scratch, &Query { since: Some(message("", 3, "").created_at), ..query("重试", false) }),
        ["dev:重试"]
    );
    assert_eq!(hits(&scratch, &Query { from: Some(Handle::typed("@ALICE")), ..query("abc", false) }).len(), 1);
    assert_eq!(hits(&scratch, &Query { from: Some(Handle::typed("bob")), ..query("abc", false) }).len(), 0);
}

#[test]
fn words_are_found_as_they_are_read() {
    let scratch = Scratch::new();
    let texts =
        ["we use **Postgres** here", "**Note**: call `run`()", "这是**重要**的", "upload\n  queue", "use_postgres"];
    scratch.write("dev", &texts.iter().zip(1..).map(|(text, seq)| message("dev", seq, text)).collect::<Vec<_>>());
    for (text, expected) in [
        ("use postgres", &["dev:use **Postgres"][..]),
        ("use **Postgres** here", &["dev:use **Postgres** here"]),
        ("note: call run()", &["dev:Note**: call `run`()"]),
        ("是重要的", &["dev:是**重要**的"]),
        ("upload queue", &["dev:upload\n  queue"]),
        ("postgres use", &[]),
    ] {
        assert_eq!(hits(&scratch, &query(text, false)), expected, "{text}");
    }
    for (text, count) in [("postgres use", 2), ("here \"use postgres\"", 1), ("\"postgres use\"", 0), ("use queue", 0)]
    {
        let any_order = Query { pattern: Pattern::any_order(text).unwrap(), ..query(text, false) };
        assert_eq!(hits(&scratch, &any_order).len(), count, "{text}");
    }
}

#[test]
fn a_damaged_line_gets_a_warning_whether_or_not_it_has_the_words() {
    let scratch = Scratch::new();
    let line = |text: &str| serde_json::to_string(&message("dev", 1, text)).unwrap();
    let cut = &line("other")[..120];
    let wrong_inside = line("needle").replace("\"content\":", "\"content\"");
    let lines = [&line("needle"), cut, "", &wrong_inside, &line("needle"), "{\"still being written"];
    fs::write(scratch.files("dev").transcript(), lines.join("\n")).unwrap();
    let found = query("needle", false).newest(&scratch.dir, 10).unwrap();
    assert_eq!(found.total, 2);
    let [first, second] = &found.warnings[..] else { panic!("{:?}", found.warnings) };
    assert!(first.contains("dev.jsonl:2: skipped") && second.contains("dev.jsonl:4: skipped"), "{first}\n{second}");
}

#[test]
fn every_chunk_and_every_attachment_is_covered() {
    let scratch = Scratch::new();
    let mut events: Vec<_> =
        (1..=3000).map(|seq| message("dev", seq, &format!("{} needle", "x".repeat(seq as usize % 500)))).collect();
    let whole = Redacted::new(&format!("{}deep inside", "filler\n".repeat(20_000)));
    let Body::Message(last) = &mut events[2999].body else { unreachable!() };
    last.attachment = attachments::store(&scratch.files("dev"), &whole).ok();
    scratch.write("dev", &events);
    assert_eq!(hits(&scratch, &query("needle", false)).len(), 3000);
    assert_eq!(hits(&scratch, &query("DEEP inside", false)), ["dev:deep inside"]);
}

/// Adds a message to the room `dev`, and archives the room.
fn say_and_archive(scratch: &Scratch, seq: u64, text: &str) {
    let path = scratch.write("dev", &[message("dev", seq, text)]);
    archive::write(&scratch.files("dev"), &Log::open(&path).unwrap().0, Time::now()).unwrap();
}

#[test]
fn archives_stand_in_for_a_transcript_that_is_gone_and_each_hit_comes_once() {
    let scratch = Scratch::new();
    let plans = query("plan .", true);
    say_and_archive(&scratch, 1, "plan A");
    say_and_archive(&scratch, 2, "plan B");
    assert_eq!(hits(&scratch, &plans), ["dev:plan A", "dev:plan B"]);
    fs::remove_file(scratch.files("dev").transcript()).unwrap();
    assert_eq!(hits(&scratch, &plans), ["dev:plan A", "dev:plan B"]);
    say_and_archive(&scratch, 3, "plan C");
    assert_eq!(hits(&scratch, &plans), ["dev:plan A", "dev:plan B", "dev:plan C"]);
}
