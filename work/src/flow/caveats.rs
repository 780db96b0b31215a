//! The ways in which a flow that has passed was checked less than its gates suggest.

use std::collections::BTreeSet;

use agent_room_protocol::{reviews::list_gaps, text};

use super::{
    placeholder::{self, Placeholder},
    turn::Turn,
    walk::Walk,
};
use crate::{run::Run, task::Task};

pub(crate) fn caveats(task: &Task) -> Vec<String> {
    let Some(plan) = &task.request.flow else { return Vec::new() };
    let mut walk = Walk::new(task, plan);
    walk.advance();

    let mut judges: Vec<&Turn<'_>> = Vec::new();
    for step in plan.flow.steps.iter().filter(|step| step.gate.is_some()) {
        judges.extend(walk.latest_turns_of(&step.name));
    }
    let mut caveats = Vec::new();
    for caveat in judges.iter().flat_map(|turn| caveats_of_turn(task, &walk, turn)) {
        if !caveats.contains(&caveat) {
            caveats.push(caveat);
        }
    }
    if let Some(last_gate) = judges.iter().map(|turn| turn.position.visit).max() {
        caveats.extend(unreviewed_changes(task, last_gate));
    }
    if task.flow_runs().iter().any(|run| run.is_undone) {
        caveats.push("changes of its runs were undone".into());
    }
    caveats
}

fn caveats_of_turn(task: &Task, walk: &Walk<'_>, turn: &Turn<'_>) -> Vec<String> {
    let Some(review) = turn.answers().pop() else { return Vec::new() };
    let reviewer = &review.agent;
    let mut caveats = Vec::new();
    if let Some(human) = turn.human_verdict() {
        caveats.push(format!("{} passed the step {}, not @{reviewer}", human.by, turn.step.name));
    } else if task.flow_runs().iter().any(|run| is_own_work(run, review)) {
        caveats.push(format!("@{reviewer} reviewed its own work"));
    }
    if !review.diff_gaps.is_empty() {
        caveats.push(format!("@{reviewer} did not see the whole diff: {}", list_gaps(&review.diff_gaps)));
    }
    for run in quoted_answers(walk, turn).into_iter().filter(|run| run.is_too_long_to_quote()) {
        caveats.push(format!("@{reviewer} was given only the start of run {}'s answer", run.id.run));
    }
    caveats
}

/// The answers of earlier steps that the prompt of `turn` had.
fn quoted_answers<'a>(walk: &Walk<'a>, turn: &Turn<'_>) -> Vec<&'a Run> {
    let mut answers = Vec::new();
    for word in placeholder::words_in(&turn.step.prompt) {
        let Placeholder::AnswersOf(step_name) = Placeholder::named(word) else { continue };
        let quoted = walk.latest_turns_of(&step_name).into_iter();
        answers.extend(quoted.filter(|quoted| quoted.position.visit < turn.position.visit).flat_map(Turn::answers));
    }
    answers
}

fn is_own_work(run: &Run, review: &Run) -> bool {
    let has_written = !run.files.is_empty() || run.has_unrecorded_changes();
    run.agent == review.agent && run.id < review.id && has_written && !run.is_undone
}

/// The files that changed during the visit to the last gate, or after it.
fn unreviewed_changes(task: &Task, last_gate: usize) -> Option<String> {
    let mut files = BTreeSet::new();
    for run in task.flow_runs() {
        if !run.is_undone && run.turn.as_ref().is_some_and(|turn| turn.visit >= last_gate) {
            files.extend(run.files.iter().map(|file| (&run.folder, file)));
        }
    }
    (!files.is_empty()).then(|| format!("no gate saw the last changes to {}", text::count(files.len(), "file")))
}
