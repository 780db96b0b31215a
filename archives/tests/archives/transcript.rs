//! Writing and reading transcripts, also torn and edited ones.

use std::{fs, path::Path};

use agent_room_archives::{Log, Transcript};
use agent_room_protocol::Event;

use crate::scratch::{Scratch, message};

fn texts(events: impl IntoIterator<Item = Event>) -> Vec<String> {
    events.into_iter().map(|event| event.body.into_message().unwrap().content.to_string()).collect()
}

fn all(log: &Log) -> Vec<Event> {
    log.after(0).map(|record| record.unwrap().event).collect()
}

fn open(path: &Path) -> (Transcript, Vec<String>) {
    Transcript::open(path.into(), |_| {}).unwrap()
}

#[test]
fn a_cut_at_any_byte_of_the_last_record_loses_only_that_record() {
    let scratch = Scratch::new();
    let whole = fs::read(scratch.write("r", &[message("r", 1, "first"), message("r", 2, "世界")])).unwrap();
    let second = whole.iter().position(|byte| *byte == b'\n').unwrap() + 1;
    for cut in second..=whole.len() {
        let scratch = Scratch::new();
        let path = scratch.files("r").transcript();
        fs::write(&path, &whole[..cut]).unwrap();
        let (mut transcript, warnings) = open(&path);
        transcript.append(&[message("r", transcript.log().seq() + 1, "next")]).unwrap();

        let torn = cut > second && cut < whole.len() - 1;
        let expected: &[&str] = if cut >= whole.len() - 1 { &["first", "世界", "next"] } else { &["first", "next"] };
        assert_eq!(texts(all(&transcript.log())), expected);
        assert_eq!(texts(all(&open(&path).0.log())), expected);
        assert_eq!(warnings.len(), usize::from(torn));
        let others = fs::read_dir(&scratch.dir.0).unwrap().map(|entry| entry.unwrap().path()).filter(|p| *p != path);
        assert_eq!(
            others.flat_map(|aside| fs::read(aside).unwrap()).eq(whole[second..cut].to_vec()),
            torn || cut == second
        );
    }
}

#[test]
fn a_file_as_an_editor_saves_it_reads_like_a_clean_one() {
    let scratch = Scratch::new();
    let events = [message("r", 1, "one\r\n"), message("r", 2, "two")];
    let path = scratch.write("r", &events);
    let clean = fs::read_to_string(&path).unwrap();
    fs::write(&path, format!("\u{feff}{}", clean.trim_end().replace('\n', "\r\n \r\n"))).unwrap();
    let (transcript, warnings) = open(&path);
    assert_eq!((all(&transcript.log()), warnings), (events.to_vec(), vec![]));
    assert_eq!(transcript.log().after(0).map(|record| record.unwrap().json + "\n").collect::<String>(), clean);
}

#[test]
fn a_damaged_line_is_named_and_the_rest_keep_their_numbers() {
    let scratch = Scratch::new();
    let path = scratch.write("r", &[message("r", 1, "a"), message("r", 2, "b"), message("r", 3, "c")]);
    fs::write(&path, fs::read_to_string(&path).unwrap().replace("\"seq\":2,", "oops")).unwrap();
    let (transcript, warnings) = open(&path);
    assert_eq!(all(&transcript.log()).iter().map(|event| event.seq).collect::<Vec<_>>(), [1, 3]);
    assert!(warnings[0].contains("r.jsonl:2: skipped"), "{warnings:?}");
}

#[test]
fn any_place_is_found_in_both_directions() {
    let scratch = Scratch::new();
    let events: Vec<Event> = (1..=600).map(|seq| message("r", seq, &"x".repeat(seq as usize))).collect();
    let log = open(&scratch.write("r", &events)).0.log();
    for seq in (0..=600).step_by(25) {
        assert!(log.after(seq).map(|record| record.unwrap().event.seq).eq(seq + 1..=600));
        assert!(log.back_from(seq).map(|event| event.unwrap().seq).eq((1..=seq).rev()));
    }
    assert!(log.since(events[400].created_at).map(|record| record.unwrap().event.seq).eq(401..=600));
    assert_eq!(log.message(&"msg_7".into()).unwrap().unwrap().0, 7);
}

#[test]
fn a_replaced_file_is_noticed_and_readers_carry_on() {
    let scratch = Scratch::new();
    let path = scratch.write("r", &[message("r", 1, "before")]);
    let (mut transcript, _) = open(&path);
    let mut cursor = transcript.log().after(1);
    fs::copy(&path, path.with_extension("new")).and_then(|_| fs::rename(path.with_extension("new"), &path)).unwrap();

    assert!(transcript.append(&[message("r", 2, "after")]).is_err());
    transcript.reopen(|_| {}).unwrap();
    transcript.append(&[message("r", 2, "after")]).unwrap();
    assert_eq!(texts([cursor.next().unwrap().unwrap().event]), ["after"]);
    assert_eq!(texts(all(&open(&path).0.log())), ["before", "after"]);
}
