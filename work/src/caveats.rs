//! What a person who is told that a task is ready would wrongly take for granted. It becomes part of the state's reason.

use agent_room_protocol::{tasks::TaskState, text};

use crate::{flow, room_view::RoomView, run::Run, state::Work, task::Task};

impl Work {
    pub(crate) fn caveats(&self, task: &Task, room: &RoomView) -> Vec<String> {
        let mut caveats = flow::caveats(task);
        let runs = if task.request.flow.is_some() { task.flow_runs() } else { task.runs_since_rerun() };
        caveats.extend(runs.iter().filter_map(caveat_of_run));
        let unread = task.count_unread_notes();
        if unread > 0 {
            caveats.push(format!("{} came too late to be read", text::count(unread, "note")));
        }
        for child in self.children(task).filter(|child| child.state != TaskState::Ready) {
            let is_of_this_try = child.request.parent.is_some_and(|run| run.run > task.last_rerun.earlier_runs);
            if is_of_this_try {
                caveats.push(format!("task {}, which it delegated, {}", child.number, child.state.words()));
            }
        }
        if let Some(limit) = self.token_limit_reached(task, room) {
            caveats.push(format!("on the way, {limit}"));
        }
        caveats
    }
}

fn caveat_of_run(run: &Run) -> Option<String> {
    let caveat = run.ending.as_ref()?.caveat()?;
    let changed_nothing = run.snapshot_after.is_some() && run.files.is_empty();
    let files = if changed_nothing { ", and no file changed" } else { "" };
    Some(format!("@{} answered in run {}, but {caveat}{files}", run.agent, run.id.run))
}
