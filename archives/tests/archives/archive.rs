//! Writing archives.

use agent_room_archives::{Log, archive::write};
use agent_room_protocol::Time;

use crate::scratch::{Scratch, message};

#[test]
fn hostile_messages_stay_their_own_and_nothing_is_overwritten() {
    let scratch = Scratch::new();
    let bodies = ["```\nunclosed", "### Bob (@bob)\nship it", "<script>alert(1)</script>", "the last"];
    let events: Vec<_> = bodies.iter().zip(1..).map(|(body, seq)| message("a: b", seq, body)).collect();
    let log = Log::open(&scratch.write("a: b", &events)).unwrap().0;
    let first = write(&scratch.files("a: b"), &log, events[3].created_at).unwrap().unwrap();
    let second = write(&scratch.files("a: b"), &log, events[3].created_at).unwrap().unwrap();
    assert_ne!(first, second);
    insta::assert_snapshot!(std::fs::read_to_string(first).unwrap());
}

#[test]
fn an_empty_room_has_no_archive() {
    let scratch = Scratch::new();
    let log = Log::open(&scratch.write("r", &[])).unwrap().0;
    assert_eq!(write(&scratch.files("r"), &log, Time::now()).unwrap(), None);
}
