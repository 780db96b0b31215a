//! What the human and the agents may ask of a task, and what they are told when they may not.

use agent_room_work::TaskAction;

use crate::{
    example_flows::{review, scored},
    simulator::{Action, Action::*, Simulator, comment, request},
};

const STILL_GOING: &str = "task 1 is still going; wait for it, or cancel it first";

/// `expected` is the refusal, or else the state of task 1.
#[track_caller]
fn check(actions: &[Action], expected: &str) {
    let room = Simulator::after(actions);
    let states = room.states();
    assert_eq!(room.refusals.first().unwrap_or(&states[0]), expected);
}

#[test]
fn rerun() {
    check(&[Open("cc"), Rerun(1)], STILL_GOING);
    check(&[Open("cc"), RequestPermission((1, 1)), Rerun(1)], STILL_GOING);
    check(&[Open("cc"), Delegate((1, 1), "nobody"), EndSilently((1, 1)), Rerun(1)], STILL_GOING);
    check(&[Open("cc"), Reply((1, 1), "done"), Rerun(1)], "task 1 is working");
    check(&[Open("cc"), Cancel(1), Rerun(1)], "task 1 is working");
    check(&[Open("cc"), Ask((1, 1), "Which?"), EndSilently((1, 1)), Rerun(1)], "task 1 is working");
}

#[test]
fn a_rerun_can_give_the_task_to_another_agent() {
    let room = Simulator::after(&[Open("nobody"), RerunWith(1, "codex"), Reply((1, 2), "done"), Rerun(1)]);
    let runs = ["run 1 (@nobody) was cancelled", "run 2 (@codex) answered", "run 3 (@codex) is working"];
    assert_eq!(room.headlines(1), runs);
}

#[test]
fn cancel_and_close() {
    check(&[Open("nobody"), Cancel(1)], "task 1 is closed: it was cancelled");
    check(&[Open("cc"), Reply((1, 1), "done"), Cancel(1)], "task 1 has already ended");
    check(&[Open("cc"), Close(1)], STILL_GOING);
    check(&[Open("cc"), Reply((1, 1), "done"), Close(1)], "task 1 is closed");
    check(&[Open("cc"), Ask((1, 1), "Which?"), EndSilently((1, 1)), Close(1)], "task 1 is closed");
}

#[test]
fn questions_and_answers() {
    check(&[Open("cc"), Answer(1, "yes")], "task 1 has no open question");
    check(&[Open("cc"), Ask((1, 1), "Which?"), Answer(1, " ")], "the answer is empty");
    check(&[Open("cc"), Ask((1, 1), "Which?"), Cancel(1), Answer(1, "this")], "task 1 has no open question");
    check(&[Open("cc"), Ask((1, 1), "\n")], "the question is empty");
    check(
        &[Open("cc"), Ask((1, 1), "Which?"), Ask((1, 1), "Why?")],
        "you have asked already; end your turn, and ask again when you are woken",
    );
}

#[test]
fn an_answer_in_place_of_a_verdict_must_be_one() {
    for (flow, also) in [(review(), ""), (scored(), ", or a score such as 90/100")] {
        check(
            &[OpenFlow(flow), Reply((1, 1), "done"), Reply((1, 2), "hm"), Reply((1, 3), "hm"), Answer(1, "maybe")],
            &format!("begin the answer with approve or reject{also}. If you have a condition, reject and give it"),
        );
    }
}

#[test]
fn notes_are_bounded() {
    let mut room = Simulator::after(&[Open("cc")]);
    let too_long = room.act_on(1, TaskAction::Note(comment(&"x ".repeat(4097)))).unwrap_err();
    assert!(too_long.starts_with("the note can have at most 8"), "{too_long}");
    room.play(&vec![Note(1, "mind the cap"); 101]);
    assert_eq!(room.refusals, ["a task can have at most 100 notes"]);
}

#[test]
fn requests_are_bounded() {
    let mut room = Simulator::after(&[]);
    assert_eq!(room.open(request(" ", "cc")).unwrap_err(), "the request is empty");
    for _ in 0..1000 {
        room.open(request("add retries", "cc")).unwrap();
    }
    let refusal = room.open(request("add retries", "cc")).unwrap_err();
    assert_eq!(refusal, "a room can have at most 1000 unfinished tasks; cancel some");
}
