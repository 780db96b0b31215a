//! Listing archives.

use std::fs;

use agent_room_archives::{Log, archive, listing::list};
use agent_room_protocol::Time;

use crate::scratch::{Scratch, message};

#[test]
fn an_edited_archive_lists_like_a_clean_one() {
    let scratch = Scratch::new();
    let events = [message("dev", 1, "```\n### not a speaker\n```"), message("dev", 2, "two")];
    let log = Log::open(&scratch.write("dev", &events)).unwrap().0;
    let path = archive::write(&scratch.files("dev"), &log, Time::now()).unwrap().unwrap();
    let clean = fs::read_to_string(&path).unwrap();
    for edited in [
        format!("\u{feff}{}", clean.trim_end().replace('\n', "\r\n")),
        format!("\n\n{}", clean.replace("room: dev", "Room:  'dev'  # mine")),
        clean.replace("message_count: 2", "message_count: two").replace("last_message_at", "last"),
        clean[clean.find("# Room").unwrap()..].into(),
    ] {
        fs::write(&path, &edited).unwrap();
        let entry = &list(&scratch.dir, None).unwrap().entries[0];
        assert_eq!((&*entry.room, entry.message_count, entry.last_message_at), ("dev", 2, events[1].created_at));
    }
    fs::write(&path, b"\xff\xfe-\0-\0").unwrap();
    let warning = &list(&scratch.dir, None).unwrap().warnings[0];
    assert!(warning.contains(path.to_str().unwrap()) && warning.contains("UTF-8"), "{warning}");
}
