//! A room's status as text: who is doing what, and what needs the human.

use agent_room_protocol::{
    RequestKind, Role, TaskNumber, Time,
    api::{AgentState, AgentStatus, Member, RoomStatus},
    needs::{Need, NeedAction},
    tasks::{TaskState, TaskSummary},
    text,
};

use super::{
    render::{self, Style},
    requests,
};

const MAX_NEED_CHARS: usize = 300;

/// A table of the participants, with headings.
pub fn participant_table(status: &RoomStatus, now: Time, style: Style) -> Vec<String> {
    let members = status.participants.iter().filter(|member| !member.participant.removed);
    let rows = members.map(|member| participant_row(member, now)).collect();
    render::table_with_headings(["name", "client", "mode", "state"], rows, style)
}

fn participant_row(member: &Member, now: Time) -> [String; 4] {
    let participant = &member.participant;
    let mut activity = match &member.agent {
        Some(agent) if agent.state == AgentState::Working && member.step.is_some() => {
            let detail = member.step.as_ref().map(ToString::to_string);
            AgentStatus { detail, ..agent.clone() }.status_line(member.waiting, now)
        }
        Some(agent) => agent.status_line(member.waiting, now),
        None if member.waiting == 0 => participant.status.to_string(),
        None => format!("{} · {} waiting", participant.status, member.waiting),
    };
    if let Some(reason) = member.held {
        activity += &format!(" · held: {}", reason.why());
    }
    if let Some(limit) = member.usage_limit {
        activity += &format!(" · {limit}");
    }
    if participant.settings.sandbox {
        activity += " · sandboxed";
    }
    if !participant.settings.may_call.is_empty() {
        activity += &format!(" · may call {}", text::handles(&participant.settings.may_call));
    }
    let mode = if participant.role == Role::Agent { participant.mode.to_string() } else { String::new() };
    [format!("@{}", participant.identifier), text::one_line(&participant.client, 20), mode, activity]
}

/// The text for each need, those of the chat first, and a line for the tasks that go on by themselves. A permission
/// request comes whole.
pub fn need_lines(status: &RoomStatus) -> Vec<String> {
    let open_requests = requests::open_requests(status);
    let mut needs: Vec<&Need> = status.needs.iter().collect();
    needs.sort_by_key(|need| need.task);
    let mut lines = Vec::new();
    for need in needs {
        let request = open_requests.iter().find(|open| need.kind.request() == Some(&open.request.id));
        lines.push(match request {
            Some(open) if open.request.kind == RequestKind::Permission => {
                let is_plain_choice = open_requests.len() == 1 && open.request.cannot_allow().is_none();
                let how = if is_plain_choice {
                    task_command(need).unwrap_or("allow or deny".into())
                } else {
                    open.how_to_answer()
                };
                open.with_details(need_line(need, &need.description, Some(how)))
            }
            _ => need_line(need, &text::one_line(&need.description, MAX_NEED_CHARS), task_command(need)),
        });
    }
    let moving = status.tasks.iter().filter(|task| task.state.is_moving()).count();
    if moving > 0 {
        let held = held_tasks_clause(&status.tasks).unwrap_or_default();
        lines.push(format!("{} under way{held}", text::count(moving, "task")));
    }
    lines
}

/// Of several resets, this names the first.
fn held_tasks_clause(tasks: &[TaskSummary]) -> Option<String> {
    let resets: Vec<Time> = tasks.iter().filter_map(|task| task.held_until).collect();
    Some(format!(", {} held by a usage limit until {}", resets.len(), resets.iter().min()?.local("%F %R")))
}

/// `2 ready, 1 failed`, if any of the tasks that the human opened have ended and are not closed.
pub fn ended_tasks_line(tasks: &[TaskSummary]) -> Option<String> {
    let mut counts = Vec::new();
    for state in [TaskState::Ready, TaskState::Failed] {
        let count = tasks.iter().filter(|task| task.state == state && task.parent.is_none()).count();
        if count > 0 {
            counts.push(format!("{count} {state}"));
        }
    }
    (!counts.is_empty()).then(|| format!("tasks: {} (digest, or task list)", counts.join(", ")))
}

pub fn trouble_lines(status: &RoomStatus) -> Vec<String> {
    let problems = status.problems.iter().map(|problem| format!("problem: {}", text::one_line(problem, 1000)));
    let warnings = status.warnings.iter().map(|warning| format!("warning: {}", text::one_line(warning, 1000)));
    problems.chain(warnings).collect()
}

fn need_line(need: &Need, description: &str, how_to_answer: Option<String>) -> String {
    let task = need.task.map(|task| format!("task {task}: ")).unwrap_or_default();
    let how = how_to_answer.map(|how| format!(" ({how})")).unwrap_or_default();
    format!("needs you: {task}{description}{how}")
}

/// The command that answers a task's need, to follow `/` or `agent-room`.
pub fn task_command(need: &Need) -> Option<String> {
    let task = need.task?;
    match need.actions.first()? {
        NeedAction::Allow => Some(format!("task answer {task} allow|deny [REASON]")),
        NeedAction::Deny => Some(format!("task answer {task} deny [REASON]")),
        NeedAction::Approve | NeedAction::Reject => Some(format!("task answer {task} approve|reject [REASON]")),
        NeedAction::Answer => Some(format!("task answer {task} TEXT")),
        NeedAction::Land => Some(format!("task land {task}")),
        NeedAction::Rerun | NeedAction::Cancel => Some(rerun_command(task)),
        NeedAction::OpenTerminal | NeedAction::Continue | NeedAction::Interrupt | NeedAction::Restart => None,
    }
}

/// The command that gets a task further, to follow `/` or `agent-room`.
pub fn next_command(task: &TaskSummary, needs: &[Need]) -> Option<String> {
    if let Some(child) = task.waits_for {
        return Some(format!("task show {child}"));
    }
    if task.state == TaskState::Ready && task.can_land && task.pull_request.is_none() {
        return Some(format!("task land {}", task.number));
    }
    if task.state == TaskState::Failed {
        return Some(rerun_command(task.number));
    }
    needs.iter().find(|need| need.task == Some(task.number)).and_then(task_command)
}

fn rerun_command(task: TaskNumber) -> String {
    format!("task rerun {task} [--agent NAME]")
}
