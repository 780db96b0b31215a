//! What holds for tasks on branches, whatever git, the checks, the agents and the human do.

use agent_room_protocol::{
    Body, Reason, Redacted, TaskNumber,
    tasks::{
        BranchState, Change, CheckResult, DiffSize, Job, JobFailure, JobOutcome, LandingOrder, Outcome, TaskRequest,
        TaskState, Worktree,
    },
    team::RoomLimits,
};
use agent_room_work::{Task, TaskAction};
use proptest::{collection::vec, prelude::*, sample::Index, test_runner::RngSeed};

use crate::{
    example_flows::review,
    simulator::{Action, Action::*, Simulator, cast, request},
};

#[derive(Clone, Debug)]
pub enum Move {
    Usual(Action),
    OpenOnBranch { is_flow: bool, land: bool, attempt_count: usize },
    Land { task: usize, pull_request: bool },
    EndJob(usize, Box<JobOutcome>),
}

/// A commit that no earlier event has.
fn new_state(room: &Simulator) -> BranchState {
    let name = room.log.len();
    let size = DiffSize { files: 1, added: 1, removed: 0 };
    BranchState { commit: format!("commit{name}"), tree: format!("tree{name}"), size, ..BranchState::default() }
}

fn check_result(passed: bool) -> JobOutcome {
    let result = CheckResult { passed, exit_status: None, timed_out: false, seconds: 1.0, output: Redacted::default() };
    JobOutcome::Checked { result }
}

/// The first is that of a job which goes well.
fn outcomes_of(room: &Simulator, task: &Task) -> Vec<JobOutcome> {
    let state = new_state(room);
    let unchanged = task.changes.clone().unwrap_or(state.clone());
    let commit = unchanged.commit.clone();
    let mut outcomes = match task.job.as_ref().unwrap() {
        Job::Prepare => vec![JobOutcome::Prepared { state: unchanged }, JobOutcome::Prepared { state }],
        Job::Check(_) => vec![check_result(true), check_result(false)],
        Job::Rebase => vec![
            JobOutcome::Rebased { state: state.clone() },
            JobOutcome::Rebased { state: unchanged },
            JobOutcome::Conflict { state, files: vec!["code".into()], report: Redacted::default() },
            JobOutcome::NothingToLand,
        ],
        Job::MoveTarget => vec![JobOutcome::Landed { commit }, JobOutcome::TargetMoved],
        Job::OpenPullRequest => vec![JobOutcome::PullRequestOpened { url: "https://forge.example/1".into() }],
        Job::CleanUp => {
            vec![JobOutcome::CleanedUp { state: None, is_branch_kept: task.landed.is_none(), landed: None }]
        }
    };
    outcomes.push(JobOutcome::Failed(JobFailure { why: Redacted::new("no"), output: Redacted::new("no") }));
    outcomes.push(JobOutcome::Stopped);
    outcomes
}

/// By kind. Those that move work on are listed several times, to make them likelier.
fn possible_moves(room: &Simulator) -> Vec<Vec<Move>> {
    let mut openings = Vec::new();
    if room.work.unfinished().count() < 3 {
        for (is_flow, land, attempt_count) in
            [(false, false, 1), (false, true, 1), (true, false, 1), (true, true, 1), (false, false, 2)]
        {
            openings.push(Move::OpenOnBranch { is_flow, land, attempt_count });
        }
    }
    let mut good = Vec::from_iter(room.pending_effects().into_iter().map(Move::Usual));
    let mut any = vec![Move::Usual(RestartAfterMinutes(0))];
    for run in room.running() {
        good.push(Move::Usual(Reply(run, "APPROVE")));
        any.extend([RequestPermission(run), Grant(run)].map(Move::Usual));
        any.extend([Reply(run, "REJECT"), Fail(run, Reason::ApiError), Ask(run, "Which?")].map(Move::Usual));
        any.push(Move::Usual(HitLimit(run, 5)));
        any.extend(room.run(run).turn.is_none().then_some(Move::Usual(Delegate(run, "codex"))));
    }
    for task in room.work.with_jobs() {
        let mut endings =
            outcomes_of(room, task).into_iter().map(|outcome| Move::EndJob(task.number.0, outcome.into()));
        good.extend(endings.next());
        any.extend(endings);
    }
    let mut human = Vec::new();
    for task in room.work.tasks().rev().take(4).map(|task| task.number.0) {
        human.extend(
            [Note(task, "note"), Answer(task, "approve"), Rerun(task), Cancel(task), Close(task)].map(Move::Usual),
        );
        human.extend([false, false, false, true].map(|pull_request| Move::Land { task, pull_request }));
    }
    let mut kinds = vec![openings, human, any];
    kinds.extend(std::iter::repeat_n(good, 6));
    kinds.retain(|moves| !moves.is_empty());
    kinds
}

pub fn make(room: &mut Simulator, chosen: Move) {
    match chosen {
        Move::Usual(Capture(run)) if !room.run(run).read_only => {
            room.log_change(TaskNumber(run.0), Change::Committed { run: Some(run.1), state: new_state(room) });
            room.apply(Capture(run));
        }
        Move::Usual(action) => room.apply(action),
        Move::OpenOnBranch { is_flow, land, attempt_count } => open(room, is_flow, land, attempt_count),
        Move::Land { task, pull_request } => {
            let _ = room.act_on(task, TaskAction::Land(LandingOrder { pull_request, ..LandingOrder::default() }));
        }
        Move::EndJob(task, outcome) => {
            let has_landed = matches!(*outcome, JobOutcome::Landed { .. });
            room.log_change(TaskNumber(task), Change::JobEnded { outcome: *outcome, warnings: Vec::new() });
            for event in room.work.after_landing(TaskNumber(task)).into_iter().filter(|_| has_landed) {
                room.log_change(event.number, event.change);
            }
        }
    }
    room.apply(PassMinutes(0));
}

fn open(room: &mut Simulator, is_flow: bool, land: bool, attempt_count: usize) {
    let numbers: Vec<TaskNumber> = (room.work.next_number().0..).take(attempt_count).map(TaskNumber).collect();
    for number in &numbers {
        let worktree = Worktree {
            folder: format!("/worktrees/{number}"),
            project: "/app".into(),
            target: Some("main".into()),
            ..Worktree::default()
        };
        let opened = room.open(TaskRequest {
            flow: is_flow.then(|| cast(review())),
            check: Some(Redacted::new("make test")),
            worktree: Some(worktree),
            land,
            attempts: if attempt_count > 1 { numbers.clone() } else { Vec::new() },
            ..request("add retries", "cc")
        });
        opened.unwrap();
    }
}

fn play(choices: &[(Index, Index)], after_event: fn(&Simulator)) -> Simulator {
    let mut room =
        Simulator::new(RoomLimits { max_parallel_runs: 2, max_fixes: 1, max_runs: 12, ..RoomLimits::default() });
    room.after_event = after_event;
    for (kind, choice) in choices {
        let kinds = possible_moves(&room);
        let moves: &Vec<Move> = kind.get(&kinds);
        make(&mut room, choice.get(moves).clone());
    }
    room
}

/// The good end of a job or a snapshot that is under way.
pub fn next_of_the_rooms_own(room: &Simulator) -> Option<Move> {
    match room.work.with_jobs().next() {
        Some(task) => Some(Move::EndJob(task.number.0, outcomes_of(room, task).remove(0).into())),
        None => room.pending_effects().pop().map(Move::Usual),
    }
}

fn let_all_go_well(room: &mut Simulator) {
    for _ in 0..1000 {
        let reply = room.running().first().map(|run| Reply(*run, "APPROVE"));
        let reset = room.work.tasks().any(|task| task.held_until.is_some()).then_some(PassMinutes(1));
        let Some(next) = next_of_the_rooms_own(room).or(reply.or(reset).map(Move::Usual)) else { return };
        make(room, next);
    }
    panic!("the work does not end: {:?}", room.states());
}

/// The tree that the task's branch had when its last reviewer began, after any clean rebases since.
fn reviewed_tree(room: &Simulator, task: &Task) -> Option<String> {
    let (mut present, mut reviewed) = (None, None);
    for event in &room.log {
        let Body::Task(event) = &event.body else { continue };
        match &event.change {
            _ if event.number != task.number => {}
            Change::Started { run, .. } if task.run(*run)?.read_only => reviewed.clone_from(&present),
            Change::JobEnded { outcome: JobOutcome::Rebased { state }, .. } if reviewed == present => {
                present = Some(state.tree.clone());
                reviewed.clone_from(&present);
            }
            Change::Committed { state, .. }
            | Change::JobEnded {
                outcome:
                    JobOutcome::Prepared { state } | JobOutcome::Rebased { state } | JobOutcome::Conflict { state, .. },
                ..
            } => present = Some(state.tree.clone()),
            _ => {}
        }
    }
    reviewed
}

fn assert_a_landing_has_its_evidence(room: &Simulator) {
    let Body::Task(event) = &room.log.last().unwrap().body else { return };
    if !matches!(event.change, Change::JobStarted(Job::MoveTarget | Job::OpenPullRequest)) {
        return;
    }
    let task = room.task(event.number.0);
    let tree = task.changes.as_ref().map(|state| state.tree.clone());
    assert!(task.checks.iter().rfind(|check| check.tree == tree).unwrap().has_passed());
    assert!(task.landed.is_none() && task.request.attempts.iter().all(|other| room.task(other.0).landed.is_none()));
    let last_run = task.runs.last().unwrap();
    assert_eq!(last_run.outcome(), Some(Outcome::Answered));
    if task.request.flow.is_some() {
        assert_eq!(
            last_run.ending.as_ref().unwrap().verdict.map(|verdict| verdict.to_string()).as_deref(),
            Some("approved")
        );
        assert_eq!(reviewed_tree(room, task), tree);
    }
}

fn assert_jobs_have_the_worktree_and_the_target_to_themselves(room: &Simulator) {
    let landing = room.work.with_jobs().filter(|task| matches!(task.job, Some(Job::Rebase | Job::MoveTarget)));
    assert!(landing.count() <= 1);
    for task in room.work.with_jobs() {
        assert!(room.work.family_runs(task).iter().all(|run| !run.is_live() || run.read_only), "{:?}", task.job);
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 150, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn only_a_tree_that_was_checked_and_reviewed_lands(choices in vec(any::<(Index, Index)>(), 0..200)) {
        let_all_go_well(&mut play(&choices, assert_a_landing_has_its_evidence));
    }

    #[test]
    fn nothing_disturbs_a_job(choices in vec(any::<(Index, Index)>(), 0..200)) {
        let room = play(&choices, assert_jobs_have_the_worktree_and_the_target_to_themselves);
        prop_assert_eq!(format!("{:?}", room.refold()), format!("{:?}", room.work));
    }

    #[test]
    fn every_task_comes_to_rest_and_closing_it_leaves_no_worktree(choices in vec(any::<(Index, Index)>(), 0..200)) {
        let mut room = play(&choices, |_| {});
        let_all_go_well(&mut room);
        prop_assert!(!room.work.is_busy(), "{:?}", room.states());

        for number in 1..room.work.next_number().0 {
            let way_out = if room.task(number).state.is_final() { Close(number) } else { Cancel(number) };
            make(&mut room, Move::Usual(way_out));
            let_all_go_well(&mut room);
            let task = room.task(number);
            prop_assert!(task.state == TaskState::Closed && !task.progress.has_worktree, "{:?}", room.states());
        }
    }
}
