//! The one engine of all flows. It keeps no state of its own: it walks the flow from its start along the task's runs,
//! and stops at the first turn that is not done. So a restart loses nothing.

mod check;
mod prompt;
mod verdict;

use std::{collections::BTreeSet, ops::Range};

use agent_room_protocol::{
    Handle, Redacted,
    flows::{Flow, FlowPlan, FlowTurn, Gate, Step, Verdict},
    tasks::{Change, Outcome, TaskState},
    text,
};
pub use check::{Fault, cast, check};
pub(crate) use prompt::{demand, prompt, shows_diff};
pub(crate) use verdict::human_ruling;
pub use verdict::ruling;

use crate::{Phase, RoomView, Run, Task, decide::Next};

/// The places of the steps that run side by side.
fn groups(flow: &Flow) -> Vec<Range<usize>> {
    let starts: Vec<usize> = (0..flow.steps.len()).filter(|place| *place == 0 || !flow.steps[*place].beside).collect();
    starts.iter().zip(starts.iter().skip(1).chain([&flow.steps.len()])).map(|(start, end)| *start..*end).collect()
}

fn step_of<'a>(task: &'a Task, run: &Run) -> Option<&'a Step> {
    let name = &run.turn.as_ref()?.step;
    task.opening.flow.as_ref()?.flow.steps.iter().find(|step| step.name == *name)
}

pub fn gate_of(task: &Task, run: usize) -> Option<Gate> {
    step_of(task, task.run(run)?)?.gate
}

pub(crate) fn next(task: &Task, plan: &FlowPlan, scene: &RoomView) -> Next {
    let mut walk = Walk::new(task, plan);
    match walk.on() {
        Next::End(state, Some(outcome)) => Next::End(state, Some(walk.summary(&outcome, scene))),
        next => next,
    }
}

/// Whether it is a flow that has passed or has stopped at a gate.
pub(crate) fn is_over(task: &Task, scene: &RoomView) -> bool {
    task.opening.flow.as_ref().is_some_and(|plan| matches!(next(task, plan, scene), Next::End(..)))
}

/// One agent's turn at a step.
struct Part<'a> {
    step: &'a Step,
    turn: FlowTurn,
    /// Each try at it, oldest first.
    runs: Vec<&'a Run>,
}

impl<'a> Part<'a> {
    /// The runs that make up its answer: the answer itself, and the verdict that was asked for once more.
    fn answers(&self) -> Vec<&'a Run> {
        let is_repeat = |run: &&Run| run.turn.as_ref().is_some_and(|turn| turn.is_repeat);
        let answered = self.runs.iter().copied().filter(|run| run.outcome() == Some(Outcome::Answered));
        let (repeats, firsts): (Vec<&Run>, Vec<&Run>) = answered.partition(is_repeat);
        firsts.last().into_iter().chain(repeats.last()).copied().collect()
    }
}

struct Walk<'a> {
    task: &'a Task,
    plan: &'a FlowPlan,
    groups: Vec<Range<usize>>,
    visit: usize,
    /// How often each group has sent the flow back, in the present pass of the loops around it.
    returns: Vec<usize>,
    /// The same, in all.
    rounds: usize,
    /// Every part that is done, oldest first.
    done: Vec<Part<'a>>,
    /// The visit that last sent the flow back, until its gate is passed.
    rejection: Option<(usize, usize)>,
}

impl<'a> Walk<'a> {
    fn new(task: &'a Task, plan: &'a FlowPlan) -> Self {
        let groups = groups(&plan.flow);
        Self {
            task,
            plan,
            returns: vec![0; groups.len()],
            groups,
            visit: 0,
            rounds: 1,
            done: Vec::new(),
            rejection: None,
        }
    }

    fn steps(&self, group: usize) -> &'a [Step] {
        &self.plan.flow.steps[self.groups[group].clone()]
    }

    /// Where a group sends the flow back to, and its cap.
    fn back(&self, group: usize) -> Option<(usize, usize)> {
        let back = self.steps(group).iter().find_map(|step| step.back.as_ref())?;
        let to = (0..=group).find(|earlier| self.steps(*earlier).iter().any(|step| step.name == back.to))?;
        Some((to, back.max_rounds))
    }

    /// That of the innermost loop around the group that has gone back.
    fn round(&self, group: usize) -> usize {
        let is_around =
            |later: &usize| self.returns[*later] > 0 && self.back(*later).is_some_and(|(to, _)| to <= group);
        let is_gate = self.back(group).is_some();
        1 + (group..self.groups.len()).find(|later| is_gate || is_around(later)).map_or(0, |later| self.returns[later])
    }

    fn parts(&self, group: usize) -> Vec<Part<'a>> {
        let agents = |step: &Step| self.plan.cast.get(&step.role).map_or(0, Vec::len);
        let is_blind = self.steps(group).iter().map(agents).sum::<usize>() > 1;
        let part = |step: &'a Step, place| {
            let (round, visit) = (self.round(group), self.visit);
            let is_its = |turn: &FlowTurn| (turn.visit, &turn.step, turn.place) == (visit, &step.name, place);
            let runs = self.task.runs[self.task.course.flow_start_run..]
                .iter()
                .filter(|run| run.turn.as_ref().is_some_and(is_its));
            let turn = FlowTurn { step: step.name.clone(), place, round, visit, is_blind, is_repeat: false };
            Part { step, turn, runs: runs.collect() }
        };
        self.steps(group).iter().flat_map(|step| (0..agents(step)).map(move |place| part(step, place))).collect()
    }

    /// Walks as far as the runs reach.
    fn on(&mut self) -> Next {
        let mut group = 0;
        while group < self.groups.len() {
            self.visit += 1;
            let parts = self.parts(group);
            if let Some(next) = most_urgent(parts.iter().filter_map(|part| self.unanswered(part))) {
                return next;
            }
            let is_sealed = |part: &Part<'_>| {
                self.task.sealed().iter().any(|message| part.runs.iter().any(|run| Some(run.id) == message.run))
            };
            if parts.iter().any(is_sealed) {
                return Next::Log(Change::Revealed);
            }
            if let Some(next) = most_urgent(parts.iter().filter_map(|part| self.unread(part))) {
                return next;
            }
            let has_gate = parts.iter().any(|part| part.step.gate.is_some());
            let objector = parts.iter().find(|part| self.objects(part)).map(|part| part.step);
            self.done.extend(parts);
            let back = self.back(group).filter(|(_, cap)| self.returns[group] + 1 < *cap);
            group = match (back, objector) {
                (Some((to, _)), _) if objector.is_some() || !has_gate => {
                    self.returns[to..group].fill(0);
                    (self.returns[group], self.rounds) = (self.returns[group] + 1, self.rounds + 1);
                    self.rejection = objector.map(|_| (group, self.visit)).or(self.rejection);
                    to
                }
                (None, Some(step)) => {
                    return Next::End(TaskState::Failed, Some(format!("did not pass its step {}", step.name)));
                }
                _ => {
                    self.rejection.take_if(|(gate, _)| *gate == group);
                    group + 1
                }
            };
        }
        Next::End(TaskState::Ready, Some("passed".into()))
    }

    /// Whoever last had the part's role, unless the human has just named a stand-in for a try that went wrong.
    fn agent(&self, part: &Part<'_>) -> Option<Handle> {
        let course = &self.task.course;
        let is_retry = part.runs.last().is_some_and(|last| last.id.run <= course.runs_before_rerun);
        let is_first = self.task.runs.len() == course.runs_before_rerun && !part.turn.is_blind;
        let has_role = |run: &&Run| {
            let same_place = run.turn.as_ref().is_some_and(|turn| turn.place == part.turn.place);
            same_place && step_of(self.task, run).is_some_and(|step| step.role == part.step.role)
        };
        let stand_in = course.stand_in.as_ref().filter(|_| is_retry || is_first);
        let usual = self.task.runs.iter().rfind(has_role).map(|run| &run.agent);
        stand_in.or(usual).or(self.plan.cast.get(&part.step.role)?.get(part.turn.place)).cloned()
    }

    fn queue(&self, part: &Part<'_>, is_repeat: bool) -> Option<Next> {
        let (turn, read_only) = (FlowTurn { is_repeat, ..part.turn.clone() }, part.step.read_only || is_repeat);
        let turn = FlowTurn { is_blind: turn.is_blind && !is_repeat, ..turn };
        Some(Next::Log(Change::Queued { agent: self.agent(part)?, read_only, turn: Some(turn) }))
    }

    /// What it takes to get the part an answer, unless it has one. An error is never an answer, and costs no round.
    fn unanswered(&self, part: &Part<'_>) -> Option<Next> {
        let Some(last) = part.runs.last() else { return self.queue(part, false) };
        let again = || self.queue(part, last.turn.as_ref().is_some_and(|turn| turn.is_repeat));
        let asked = self.task.questions.iter().find(|question| question.run == last.id.run && !question.is_verdict);
        let interruptions = part.runs.iter().filter(|run| run.outcome() == Some(Outcome::Interrupted)).count();
        let Some(ending) = last.ending.as_ref().filter(|_| last.phase == Phase::Done) else { return Some(Next::Wait) };
        match (asked, ending.outcome) {
            (Some(question), _) if question.is_open => Some(Next::Wait),
            (Some(_), _) => again(),
            (None, Outcome::Answered) => None,
            _ if last.id.run <= self.task.course.runs_before_rerun => again(),
            (None, Outcome::Interrupted) if interruptions == 1 => again(),
            _ => Some(Next::Pause(format!(
                "@{}'s step {} {ending}. A rerun carries on from there",
                last.agent, part.step.name
            ))),
        }
    }

    fn ruling(&self, part: &Part<'_>) -> Option<Verdict> {
        let (last, gate) = (part.runs.last()?, part.step.gate?);
        last.ending.as_ref()?.verdict.or_else(|| human_ruling(gate, self.human_verdict(part)?))
    }

    fn human_verdict(&self, part: &Part<'_>) -> Option<&'a Redacted> {
        let last = part.runs.last()?.id.run;
        let question = self.task.questions.iter().find(|question| question.run == last && question.is_verdict)?;
        Some(&question.answer.as_ref()?.text)
    }

    fn objects(&self, part: &Part<'_>) -> bool {
        part.step.gate.zip(self.ruling(part)).is_some_and(|(gate, ruling)| !gate.is_passed_by(ruling))
    }

    /// What it takes to get the part a verdict, if it needs one.
    fn unread(&self, part: &Part<'_>) -> Option<Next> {
        let last = part.runs.last().filter(|_| part.step.gate.is_some() && self.ruling(part).is_none())?;
        match self.task.questions.iter().find(|question| question.run == last.id.run) {
            Some(question) if question.is_open => Some(Next::Wait),
            None if last.turn.as_ref().is_some_and(|turn| turn.is_repeat) => {
                let (agent, step) = (&last.agent, &part.step.name);
                let text = format!("@{agent} twice gave no clear verdict in step {step}. Answer approve or reject");
                Some(Next::Log(Change::Asked {
                    run: last.id.run,
                    text: Redacted::new(&text),
                    is_verdict: true,
                    by: None,
                }))
            }
            _ => self.queue(part, true),
        }
    }

    fn summary(&self, outcome: &str, scene: &RoomView) -> String {
        let runs = &self.task.runs[self.task.course.flow_start_run..];
        let files: BTreeSet<_> = runs.iter().flat_map(|run| run.files.iter().map(|file| (&run.folder, file))).collect();
        let is_watched = runs.iter().any(|run| run.after.is_some()) || runs.iter().all(|run| run.read_only);
        let facts = [
            Some(format!("flow {} {outcome} in {}", self.plan.flow.name, text::count(self.rounds, "round"))),
            is_watched.then(|| format!("{} changed", text::count(files.len(), "file"))),
            Some(text::duration(self.task.worked(scene))),
        ];
        facts.into_iter().flatten().chain(self.task.spent().words()).collect::<Vec<_>>().join(" · ")
    }
}

/// Of parts that are side by side, those that can go on do, before one that is paused is heard.
fn most_urgent(all: impl Iterator<Item = Next>) -> Option<Next> {
    all.min_by_key(|next| match next {
        Next::Log(_) => 0,
        Next::Wait => 1,
        Next::Pause(_) | Next::End(..) => 2,
    })
}
