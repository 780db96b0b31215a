//! The state machine of a task.

use agent_room_protocol::{
    Redacted,
    tasks::{Change, Outcome, RunEnding, TaskEvent, TaskState},
};

use crate::{Phase, RoomView, Run, Task, Work, flow};

/// What a task's own course calls for.
pub(crate) enum Next {
    Log(Change),
    /// Its runs, its questions or its children decide its state.
    Wait,
    /// Only a rerun gets it further.
    Pause(String),
    End(TaskState, Option<String>),
}

impl Work {
    /// The next event to log. The room asks again after each, until there is none.
    pub fn decide(&self, scene: &RoomView) -> Option<TaskEvent> {
        let event = |task: &Task, change| TaskEvent { number: task.number, change };
        let start = || {
            let run = self.startable(scene)?;
            let desk = scene.desks.get(&run.agent)?;
            let change = Change::Started { run: run.id.run, folder: desk.folder.clone(), headless: desk.headless };
            Some(TaskEvent { number: run.id.task, change })
        };
        // A parent's state follows from its children's, which are newer.
        let settle = || {
            let live: Vec<&Run> = self.live_runs().collect();
            self.unfinished().rev().find_map(|task| Some(event(task, self.settle(task, &live, scene)?)))
        };
        self.unfinished().find_map(|task| Some(event(task, self.advance(task, scene)?))).or_else(start).or_else(settle)
    }

    fn next(&self, task: &Task, scene: &RoomView) -> Next {
        match &task.opening.flow {
            Some(plan) => flow::next(task, plan, scene),
            None => self.next_of_plain(task, scene),
        }
    }

    fn next_of_plain(&self, task: &Task, scene: &RoomView) -> Next {
        let queue = |agent| Next::Log(Change::Queued { agent, read_only: task.opening.read_only, turn: None });
        let Some(last) = task.runs.last() else { return queue(task.opening.agent.clone()) };
        let has_asked = task.questions.iter().any(|question| question.run == last.id.run);
        let has_delegated = self.children(task).any(|child| child.opening.parent == Some(last.id));
        let has_handed_over = has_asked || has_delegated;
        match last.ending.as_ref().filter(|_| last.phase == Phase::Done) {
            None => Next::Wait,
            Some(_) if task.course.runs_before_rerun == task.runs.len() => {
                queue(task.course.stand_in.clone().unwrap_or(last.agent.clone()))
            }
            // Having asked, it may well end its turn without a word.
            Some(ending) if ending.outcome != Outcome::Answered && !(has_handed_over && ending.is_blameless()) => {
                Next::End(TaskState::Failed, Some(format!("@{}'s run {ending}", last.agent)))
            }
            Some(_) if task.question().is_some() || self.children(task).any(|child| !child.state.is_final()) => {
                Next::Wait
            }
            Some(_) if has_handed_over => queue(last.agent.clone()),
            Some(_) => Next::End(TaskState::Ready, self.overspent(task, scene).map(|why| format!("on the way, {why}"))),
        }
    }

    /// Anything but a start or a change of state.
    fn advance(&self, task: &Task, scene: &RoomView) -> Option<Change> {
        let end = |state, reason: Option<String>| {
            Some(Change::Ending { state, reason: reason.as_deref().map(Redacted::new) })
        };
        if task.is_ending() {
            let unbriefed = task.runs.iter().find(|run| run.phase < Phase::Running);
            let cancel = |run: &Run| Change::Ended { run: run.id.run, ending: RunEnding::of(Outcome::Cancelled) };
            let is_quiet = task.runs.iter().all(|run| run.phase == Phase::Done);
            return unbriefed.map(cancel).or((is_quiet && !task.sealed().is_empty()).then_some(Change::Revealed));
        }
        if let Some(parent) = self.ancestry(task).nth(1).filter(|parent| parent.is_ending()) {
            return end(TaskState::Closed, Some(format!("it was cancelled with task {}", parent.number)));
        }
        match self.next(task, scene) {
            Next::Log(queued @ Change::Queued { .. }) => {
                self.exhausted(task, scene).map_or(Some(queued), |why| end(TaskState::Failed, Some(why)))
            }
            Next::Log(change) => Some(change),
            Next::End(state, reason) => end(state, reason),
            // A run that has ended within its limits keeps its result.
            _ if task.runs.last().is_some_and(|run| run.phase == Phase::Ending) => None,
            Next::Wait | Next::Pause(_) if task.state == TaskState::Working => {
                end(TaskState::Failed, Some(self.overrun(task, scene)?))
            }
            Next::Wait | Next::Pause(_) => None,
        }
    }

    fn settle(&self, task: &Task, live: &[&Run], scene: &RoomView) -> Option<Change> {
        let child = |state: TaskState| self.children(task).find(move |child| child.state == state);
        let (state, reason, waits_for) = match (self.standing(task, live, scene), child(TaskState::NeedsYou)) {
            (Some((state, reason)), _) => (state, reason, None),
            (None, Some(Task { number, state, .. })) => {
                (*state, Some(format!("see task {number}, which it delegated")), Some(*number))
            }
            (None, None) => (child(TaskState::Working).map_or(TaskState::Queued, |child| child.state), None, None),
        };
        let reason = reason.as_deref().map(Redacted::new);
        // A queue's reasons change with every run that ends, so only the first is logged.
        let is_news = (state, waits_for) != (task.state, task.waits_for)
            || (reason != task.reason && (state != TaskState::Queued || task.reason.is_none()));
        is_news.then(|| Change::State { state, reason, waits_for, seconds: task.worked(scene).as_secs_f64() })
    }

    /// Its state and the reason, unless it only waits for what it has delegated.
    fn standing(&self, task: &Task, live: &[&Run], scene: &RoomView) -> Option<(TaskState, Option<String>)> {
        let needs = |why: String| Some((TaskState::NeedsYou, Some(why)));
        let is_running = task.runs.iter().any(Run::is_live);
        if let Some((state, reason)) = &task.course.ending {
            let is_over = !is_running && self.children(task).all(|child| child.state.is_final());
            return Some(if is_over {
                (*state, reason.as_deref().map(Into::into))
            } else {
                (TaskState::Working, None)
            });
        }
        let queued = task.runs.iter().filter(|run| run.phase == Phase::Queued);
        let waits = queued.filter_map(|run| Some(self.wait(run, live, scene)?.standing(run, scene)));
        let wait = waits.max_by_key(|(state, _)| *state == TaskState::NeedsYou).map(|(state, why)| (state, Some(why)));
        if let Some(asks) = task.runs.iter().find_map(|run| scene.asking.get(&run.id)) {
            needs(asks.clone())
        } else if is_running {
            Some((TaskState::Working, None))
        } else if let Some(question) = task.question() {
            let asker =
                task.run(question.run).filter(|_| !question.is_verdict).map(|run| format!("@{} asks: ", run.agent));
            needs(format!("{}{}", asker.unwrap_or_default(), question.text))
        } else if wait.is_some() {
            wait
        } else if let Next::Pause(why) = self.next(task, scene) {
            needs(why)
        } else {
            None
        }
    }
}
