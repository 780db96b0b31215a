//! Which run starts, and why the others wait.

use agent_room_protocol::{Reason, team::RoomLimits};

use crate::{
    example_flows::review,
    simulator::{Action, Action::*, Simulator},
};

const BEHIND_TASK_1: &str = "task 2 is queued: it is behind task 1, which writes in its folder";

/// The room has two slots.
#[track_caller]
fn check(actions: &[Action], states: &[&str]) {
    let mut room = Simulator::new(RoomLimits { max_parallel_runs: 2, ..RoomLimits::default() });
    room.play(actions);
    assert_eq!(room.states(), states);
}

#[test]
fn one_run_writes_in_a_folder_and_those_above_and_below_it() {
    check(&[Open("cc"), Open("codex")], &["task 1 is working", BEHIND_TASK_1]);
    check(&[Open("cc"), Open("docs")], &["task 1 is working", BEHIND_TASK_1]);
    check(&[Open("docs"), Open("cc")], &["task 1 is working", BEHIND_TASK_1]);
    check(&[Open("cc"), Open("codex"), Reply((1, 1), "done")], &["task 1 is ready", "task 2 is working"]);
}

#[test]
fn readers_and_writers_in_other_folders_run_side_by_side() {
    let both = ["task 1 is working", "task 2 is working"];
    check(&[Open("cc"), Open("apart")], &both);
    check(&[Open("cc"), OpenReadOnly("cc")], &both);
    check(&[OpenReadOnly("cc"), Open("cc")], &both);
}

#[test]
fn a_free_slot_goes_to_the_run_that_has_waited_longest() {
    let full = "task 4 is queued: the room is at its limit max_parallel_runs = 2";
    check(
        &[OpenReadOnly("cc"), OpenReadOnly("cc"), OpenReadOnly("cc"), OpenReadOnly("cc"), Reply((2, 1), "done")],
        &["task 1 is working", "task 2 is ready", "task 3 is working", full],
    );
    check(
        &[Open("cc"), Reply((1, 1), "done"), Open("cc"), Open("cc"), Rerun(1), Reply((2, 1), "done")],
        &["task 1 is queued: it is behind task 2, which writes in its folder", "task 2 is ready", "task 3 is working"],
    );
}

#[test]
fn a_run_that_must_wait_does_not_hold_up_later_runs() {
    check(&[Open("cc"), Open("codex"), Open("apart")], &["task 1 is working", BEHIND_TASK_1, "task 3 is working"]);
}

#[test]
fn a_pane_takes_one_run_at_a_time() {
    let waits = format!("task 2 is queued: it waits for @pane: {}", Reason::Busy.why());
    check(&[OpenReadOnly("pane"), OpenReadOnly("pane")], &["task 1 is working", &waits]);
}

#[test]
fn an_agent_that_is_gone_needs_the_human_and_a_busy_one_does_not() {
    let gone = format!("task 1 needs you: @pane cannot start, because {}", Reason::Away.why());
    let busy = format!("task 1 is queued: it waits for @pane: {}", Reason::Draft.why());
    check(&[Hold("pane", Reason::Away), Open("pane")], &[&gone]);
    check(&[Open("stranger")], &[&gone.replace("@pane", "@stranger")]);
    check(&[Hold("pane", Reason::Draft), Open("pane")], &[&busy]);
    check(&[Hold("pane", Reason::Away), Open("pane"), Release("pane")], &["task 1 is working"]);
}

#[test]
fn a_flow_keeps_its_folder_between_steps_unless_it_needs_the_human() {
    check(&[OpenFlow(review()), Open("cc"), Reply((1, 1), "done")], &["task 1 is working", BEHIND_TASK_1]);
    check(
        &[OpenFlow(review()), Open("cc"), Reply((1, 1), "done"), Ask((1, 2), "Why?"), EndSilently((1, 2))],
        &["task 1 needs you: @codex asks: Why?", "task 2 is working"],
    );
}

#[test]
fn nothing_starts_in_a_room_that_is_closing() {
    check(&[BeginClosing, Open("cc")], &["task 1 is queued"]);
    check(&[BeginClosing, Open("cc"), RestartAfterMinutes(1)], &["task 1 is working"]);
}
