//! Writing archives.

use agent_room_archives::{Log, archive::write, reading};
use agent_room_protocol::{Body, Notice, Redacted, Role, Time};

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
fn messages_and_notes_are_read_back_as_they_were_written() {
    let scratch = Scratch::new();
    let bodies = ["a <div> in C:\\me\\_x", "# diff\n- expected\n+ actual\n  ~~~~\n    &amp;"];
    let note = "cannot run [ -f <a> ] #1";
    let mut events: Vec<_> =
        [bodies[0], bodies[1], ""].iter().zip(1..).map(|(body, seq)| message("r", seq, body)).collect();
    events[2].body = Body::Notice(Notice { text: Redacted::new(note) });
    let log = Log::open(&scratch.write("r", &events)).unwrap().0;
    let path = write(&scratch.files("r"), &log, Time::now()).unwrap().unwrap();
    let sections = reading::sections(&reading::load(&path).unwrap());
    assert_eq!(sections.iter().map(|section| &section.text).collect::<Vec<_>>(), bodies);
    assert_eq!(sections[1].role, Role::Human);
    assert_eq!(sections[1].notes, [note]);
}

#[test]
fn an_empty_room_has_no_archive() {
    let scratch = Scratch::new();
    let log = Log::open(&scratch.write("r", &[])).unwrap().0;
    assert_eq!(write(&scratch.files("r"), &log, Time::now()).unwrap(), None);
}
