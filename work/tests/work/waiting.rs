//! What goes on while a run waits for the human's permission.

use agent_room_protocol::{
    TaskNumber,
    tasks::{Change, Job, JobOutcome, TaskState},
    team::RoomLimits,
};

use crate::{
    landing::{Move, make, next_of_the_rooms_own},
    simulator::{Action, Action::*, Simulator},
};

/// A room with one slot, and so many tasks on branches that are to land.
fn queue(task_count: usize) -> Simulator {
    let mut room = Simulator::new(RoomLimits { max_parallel_runs: 1, ..RoomLimits::default() });
    for _ in 0..task_count {
        make(&mut room, Move::OpenOnBranch { is_flow: false, land: true, attempt_count: 1 });
    }
    play(&mut room, &[PassMinutes(0)]);
    room
}

/// Every job goes well, and takes no time.
fn play(room: &mut Simulator, actions: &[Action]) {
    for action in actions {
        make(room, Move::Usual(action.clone()));
        while let Some(next) = next_of_the_rooms_own(room) {
            make(room, next);
        }
    }
}

#[test]
fn later_tasks_work_and_land_while_one_waits() {
    let mut room = queue(3);
    play(&mut room, &[RequestPermission((1, 1)), Reply((2, 1), "done")]);
    assert_eq!(room.states()[0], "task 1 needs you: @cc wants to run make");
    assert!(room.task(2).landed.is_some());
    assert_eq!(room.running(), [(1, 1), (3, 1)]);
}

#[test]
fn an_answered_run_goes_on_at_once_and_no_other_starts_until_a_slot_is_free() {
    let mut room = queue(3);
    play(&mut room, &[RequestPermission((1, 1)), Grant((1, 1))]);
    let full = "task 3 is queued: the room is at its limit max_parallel_runs = 1";
    assert_eq!(room.states(), ["task 1 is working", "task 2 is working", full]);

    play(&mut room, &[Reply((2, 1), "done")]);
    assert_eq!(room.states()[2], full);
    play(&mut room, &[Reply((1, 1), "done")]);
    assert_eq!(room.running(), [(3, 1)]);
}

#[test]
fn the_wait_does_not_count_towards_the_time_limit() {
    let mut room = queue(1);
    play(&mut room, &[RequestPermission((1, 1)), PassMinutes(600), Grant((1, 1)), PassMinutes(119)]);
    assert_eq!(room.states(), ["task 1 is working"]);
    play(&mut room, &[PassMinutes(2)]);
    assert_eq!(room.task(1).state, TaskState::Failed);
}

#[test]
fn only_so_many_runs_give_up_their_slots() {
    let mut room = queue(5);
    play(&mut room, &[1, 2, 3, 4].map(|task| RequestPermission((task, 1))));
    assert_eq!(room.task(5).state, TaskState::Queued);
    play(&mut room, &[Cancel(1)]);
    assert_eq!(room.task(5).state, TaskState::Working);
}

#[test]
fn a_delegated_run_gives_up_its_slot_too() {
    let mut room = queue(1);
    play(&mut room, &[Delegate((1, 1), "codex"), EndSilently((1, 1)), Open("apart")]);
    assert_eq!(room.running(), [(2, 1)]);
    play(&mut room, &[RequestPermission((2, 1))]);
    assert_eq!(room.running(), [(2, 1), (3, 1)]);
}

#[test]
fn a_run_that_waits_while_it_mends_a_conflict_does_not_hold_up_the_landing_queue() {
    let mut room = queue(2);
    make(&mut room, Move::Usual(Reply((1, 1), "done")));
    while room.task(1).job != Some(Job::Rebase) {
        let next = next_of_the_rooms_own(&room).unwrap();
        make(&mut room, next);
    }
    let state = room.task(1).changes.clone().unwrap();
    let outcome = JobOutcome::Conflict { state, files: vec!["code".into()], report: Default::default() };
    room.log_change(TaskNumber(1), Change::JobEnded { outcome, warnings: Vec::new() });

    play(&mut room, &[PassMinutes(0), RequestPermission((1, 2)), Reply((2, 1), "done")]);
    assert_eq!(room.task(1).state, TaskState::NeedsYou);
    assert!(room.task(2).landed.is_some());
}

#[test]
fn a_task_with_no_branch_keeps_its_slot() {
    let mut room = queue(0);
    play(&mut room, &[Open("cc"), Open("apart"), RequestPermission((1, 1))]);
    assert_eq!(room.task(2).state, TaskState::Queued);
}
