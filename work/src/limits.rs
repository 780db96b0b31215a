//! The budget of a request: a human's task, with all that it delegates and every rerun.

use std::time::Duration;

use agent_room_protocol::{
    Time,
    tasks::{TaskState, Usage},
};

use crate::{Phase, RoomView, Task, Work};

impl Task {
    pub(crate) fn worked(&self, scene: &RoomView) -> Duration {
        let running =
            (self.state == TaskState::Working).then(|| scene.now.since(self.changed_at.max(scene.awake_since)));
        Duration::try_from_secs_f64(self.seconds).unwrap_or_default() + running.unwrap_or_default()
    }
}

impl Work {
    fn request<'a>(&'a self, task: &'a Task) -> &'a Task {
        self.ancestry(task).last().unwrap_or(task)
    }

    /// Why the request can have no more runs.
    pub(crate) fn exhausted(&self, task: &Task, scene: &RoomView) -> Option<String> {
        let runs = self.family_runs(self.request(task));
        let count = runs.iter().filter(|run| run.phase != Phase::Done || run.brief_id.is_some()).count();
        let most = scene.rules.max_runs;
        (count >= most).then(|| reached("max_runs", most)).or_else(|| self.overrun(task, scene))
    }

    /// Why the runs that the request has must stop.
    pub(crate) fn overrun(&self, task: &Task, scene: &RoomView) -> Option<String> {
        let (minutes, request) = (scene.rules.max_minutes, self.request(task));
        if task.worked(scene).max(request.worked(scene)) >= minutes.span() {
            return Some(reached("max_minutes", minutes.0));
        }
        self.overspent(task, scene)
    }

    pub(crate) fn overspent(&self, task: &Task, scene: &RoomView) -> Option<String> {
        let most = scene.rules.max_output_tokens?;
        let runs = self.family_runs(self.request(task)).into_iter();
        let spent = runs.filter_map(|run| run.ending.as_ref().map(|end| &end.spent).or(scene.spending.get(&run.id)));
        (spent.copied().sum::<Usage>().tokens.output >= most).then(|| reached("max_output_tokens", most))
    }

    /// When the first task that is working runs out of time.
    pub fn deadline(&self, scene: &RoomView) -> Option<Time> {
        let working = self.unfinished().filter(|task| task.state == TaskState::Working && !task.is_ending());
        let left = working.map(|task| scene.rules.max_minutes.span().saturating_sub(task.worked(scene))).min()?;
        Some(scene.now.after(left).after(Duration::from_millis(1)))
    }
}

pub(crate) fn reached(key: &str, limit: impl std::fmt::Display) -> String {
    format!("it reached the limit {key} = {limit}, which a team file can raise")
}
