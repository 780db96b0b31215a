//! The limits on one request.

use agent_room_protocol::team::{Minutes, RoomLimits};

use crate::{
    example_flows::review,
    simulator::{Action, Action::*, Simulator},
};

fn reached(limit: &str) -> String {
    format!("it reached the limit {limit}, which a team file can raise")
}

/// `expected` is each task's state, and then each refusal.
#[track_caller]
fn check(actions: &[Action], expected: &[&str]) {
    let mut room = Simulator::new(RoomLimits {
        max_runs: 3,
        max_minutes: Minutes(10.0),
        max_output_tokens: Some(100),
        max_delegation_depth: 1,
        ..RoomLimits::default()
    });
    room.play(actions);
    assert_eq!([room.states(), room.refusals].concat(), expected);
}

#[test]
fn runs_are_counted_over_steps_reruns_and_delegated_tasks() {
    let limit = reached("max_runs = 3");
    check(
        &[OpenFlow(review()), Reply((1, 1), "a"), Reply((1, 2), "REJECT"), Reply((1, 3), "b")],
        &[&format!("task 1 failed: {limit}")],
    );
    check(
        &[Open("cc"), Delegate((1, 1), "codex"), Reply((1, 1), "a"), Reply((2, 1), "b"), Reply((1, 2), "c"), Rerun(1)],
        &[
            "task 1 is ready",
            "task 2 is ready",
            &format!("task 1 cannot run again: {limit}; raise that, or open a new task"),
        ],
    );
}

#[test]
fn a_run_that_was_never_prompted_is_not_counted() {
    check(
        &[Open("nobody"), RerunWith(1, "nobody"), RerunWith(1, "nobody"), RerunWith(1, "nobody"), RerunWith(1, "cc")],
        &["task 1 is working"],
    );
}

#[test]
fn the_last_run_can_be_given_to_another_agent_while_its_own_is_away() {
    let two_runs = [Open("cc"), Reply((1, 1), "a"), Rerun(1), Reply((1, 2), "b")];
    check(&[&two_runs[..], &[RerunWith(1, "nobody"), RerunWith(1, "cc")]].concat(), &["task 1 is working"]);
}

#[test]
fn only_time_spent_working_is_counted() {
    let failed = format!("task 1 failed: {}", reached("max_minutes = 10"));
    check(&[Open("cc"), PassMinutes(9)], &["task 1 is working"]);
    check(&[Open("cc"), PassMinutes(10)], &[&failed]);
    check(&[Open("cc"), PassMinutes(6), Reply((1, 1), "a"), Rerun(1), PassMinutes(6)], &[&failed]);
    check(&[Open("cc"), RequestPermission((1, 1)), PassMinutes(60), Grant((1, 1))], &["task 1 is working"]);
    check(&[Open("cc"), RestartAfterMinutes(60), PassMinutes(9)], &["task 1 is working"]);
}

#[test]
fn the_deadline_is_that_of_the_task_with_the_least_time_left() {
    let mut room = Simulator::after(&[Open("cc"), PassMinutes(30), Open("apart")]);
    assert_eq!(room.work.deadline(&room.view).unwrap().since(room.view.now).as_secs(), 90 * 60);
    room.play(&[Cancel(1), Cancel(2)]);
    assert_eq!(room.work.deadline(&room.view), None);
}

#[test]
fn a_run_that_ends_in_time_keeps_its_result() {
    let mut room = Simulator::after(&[Open("cc"), PassMinutes(119)]);
    room.apply(Reply((1, 1), "done"));
    room.play(&[PassMinutes(2)]);
    assert_eq!(room.states(), ["task 1 is ready"]);
}

#[test]
fn output_tokens_stop_a_run_but_do_not_take_a_result_away() {
    let limit = reached("max_output_tokens = 100");
    check(&[Open("cc"), Spend((1, 1), 99)], &["task 1 is working"]);
    check(&[Open("cc"), Spend((1, 1), 100)], &[&format!("task 1 failed: {limit}")]);
    check(
        &[Open("cc"), Spend((1, 1), 60), Reply((1, 1), "a"), Rerun(1), Spend((1, 2), 60)],
        &[&format!("task 1 failed: {limit}")],
    );

    let mut room = Simulator::after(&[Open("cc"), Spend((1, 1), 100)]);
    room.view.limits.max_output_tokens = Some(100);
    room.play(&[Reply((1, 1), "done")]);
    assert_eq!(room.states(), [format!("task 1 is ready: on the way, {limit}")]);
}

#[test]
fn a_request_is_handed_down_only_so_often() {
    check(
        &[Open("cc"), Delegate((1, 1), "apart"), Delegate((2, 1), "pane")],
        &["task 1 is working", "task 2 is working", &reached("max_delegation_depth = 1")],
    );
}
