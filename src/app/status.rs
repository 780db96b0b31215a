//! A room's status as text: who is doing what, and what needs the human.

use agent_room_protocol::{
    Role, TaskNumber, Time,
    api::{Member, RoomStatus},
    needs::{Need, NeedAction, NeedKind},
    tasks::{TaskState, TaskSummary},
    text,
};

use super::render;

const MAX_NEED_CHARS: usize = 300;

/// One line for each participant.
pub fn participant_lines(status: &RoomStatus, now: Time) -> Vec<String> {
    let members = status.participants.iter().filter(|member| !member.participant.removed);
    let rows: Vec<_> = members.map(|member| participant_row(member, now)).collect();
    render::table(&rows)
}

fn participant_row(member: &Member, now: Time) -> [String; 4] {
    let participant = &member.participant;
    let mut activity = match &member.agent {
        Some(agent) => agent.status_line(member.waiting, now),
        None if member.waiting == 0 => participant.status.to_string(),
        None => format!("{} · {} waiting", participant.status, member.waiting),
    };
    if let Some(reason) = member.held {
        activity += &format!(" · held: {}", reason.why());
    }
    if !participant.settings.may_call.is_empty() {
        activity += &format!(" · may call {}", text::handles(&participant.settings.may_call));
    }
    let mode = if participant.role == Role::Agent { participant.mode.to_string() } else { String::new() };
    [format!("@{}", participant.identifier), text::one_line(&participant.client, 20), mode, activity]
}

/// A line for each need, those of the chat first, and one for the tasks that go on by themselves.
pub fn need_lines(status: &RoomStatus) -> Vec<String> {
    let mut needs: Vec<&Need> = status.needs.iter().collect();
    needs.sort_by_key(|need| need.task);
    let mut lines: Vec<String> = needs.into_iter().map(need_line).collect();
    let moving = status.tasks.iter().filter(|task| task.state.is_moving()).count();
    if moving > 0 {
        lines.push(format!("{} under way", text::count(moving, "task")));
    }
    lines
}

fn need_line(need: &Need) -> String {
    let description = text::one_line(&need.description, MAX_NEED_CHARS);
    match (need.task, task_command(need)) {
        (Some(task), Some(command)) => format!("needs you: task {task}: {description} ({command})"),
        (Some(task), None) => format!("needs you: task {task}: {description}"),
        (None, _) if matches!(need.kind, NeedKind::Permission { .. }) => {
            format!("needs you: {description} (allow or deny)")
        }
        (None, _) => format!("needs you: {description}"),
    }
}

/// The command that answers a task's need, to follow `/` or `agent-room`.
pub fn task_command(need: &Need) -> Option<String> {
    let task = need.task?;
    match need.actions.first()? {
        NeedAction::Allow | NeedAction::Deny => Some(format!("task answer {task} allow|deny [REASON]")),
        NeedAction::Approve | NeedAction::Reject => Some(format!("task answer {task} approve|reject [REASON]")),
        NeedAction::Answer => Some(format!("task answer {task} TEXT")),
        NeedAction::Rerun | NeedAction::Cancel => Some(rerun_command(task)),
        NeedAction::OpenTerminal | NeedAction::Continue | NeedAction::Interrupt => None,
    }
}

/// The command that gets a task further, to follow `/` or `agent-room`.
pub fn next_command(task: &TaskSummary, needs: &[Need]) -> Option<String> {
    if let Some(child) = task.waits_for {
        return Some(format!("task show {child}"));
    }
    if task.state == TaskState::Failed {
        return Some(rerun_command(task.number));
    }
    needs.iter().find(|need| need.task == Some(task.number)).and_then(task_command)
}

fn rerun_command(task: TaskNumber) -> String {
    format!("task rerun {task} [--agent NAME]")
}
