//! The first page of a row's details: what it needs from the human, and then how it stands.

use std::time::Duration;

use agent_room_protocol::{
    Role, RunnerKind,
    api::{AgentState, Member},
    reviews::list_findings,
    tasks::{TaskState, TaskSummary},
    text,
};
use agent_room_work::Task;

use super::{
    lines::{Line, dotted, span},
    page::Page,
    steps,
    tabs::check_headline,
    theme::{BAD, BADGE, BOLD, BUSY, DIM, GOOD, PLAIN},
};
use crate::{
    app::render::{self, markdown},
    dashboard::model::{Item, Model, Row, TaskDetails},
    room_snapshot::{RoomSnapshot, ServerState},
};

/// A longer result is cut, because a page is made anew for each frame.
const MAX_RESULT_BYTES: usize = 64 * 1024;

/// All that the human must see to answer.
pub fn write_need(row: &Row, page: &mut Page) {
    let Some(need) = &row.need else { return };
    let request = row.room.request_of(need);
    let mut heading = Line::from(span(BADGE, " Needs you "));
    heading
        .spans
        .extend(request.and_then(|request| request.label.as_ref()).map(|label| span(DIM, format!(" {label}"))));
    page.styled_heading(heading);
    page.prose(BOLD, &need.description);
    let details = request.and_then(|request| render::request::details(request, &need.agent, "", page.render_style()));
    // The first line of those only says who asks.
    if let Some((_, details)) = details.as_ref().and_then(|details| details.split_once('\n')) {
        page.painted(details);
    }
}

pub fn write(model: &Model, row: &Row, page: &mut Page) {
    match &row.item {
        Item::Task(task) => {
            write_state(row, task, page);
            match &model.details.value {
                Some(Ok(details)) => write_details(details, page),
                Some(Err(why)) => page.prose(BAD, why),
                None => {}
            }
        }
        Item::Agent(_) => row.member().into_iter().for_each(|member| write_agent(member, page)),
        Item::Project => write_project(&row.room, page),
    }
}

fn write_state(row: &Row, task: &TaskSummary, page: &mut Page) {
    let is_stopped = task.state.is_moving() && row.room.is_stopped();
    let state = match task.state {
        _ if is_stopped => span(BOLD, "Waiting"),
        TaskState::Queued => span(BOLD, "Queued"),
        TaskState::Working => span(BUSY.patch(BOLD), "Working"),
        TaskState::NeedsYou => span(BOLD, "Paused"),
        TaskState::Ready | TaskState::Closed => span(GOOD.patch(BOLD), "Ready"),
        TaskState::Failed => span(BAD.patch(BOLD), "Failed"),
    };
    let mut facts = vec![format!("@{}", task.agent)];
    facts.extend(task.flow.as_ref().map(|flow| format!("flow {flow}")));
    // The reason of a task that is ready has its size.
    facts
        .extend(task.size.filter(|size| size.files > 0 && task.state != TaskState::Ready).map(|size| size.to_string()));
    if !task.state.is_moving() && task.seconds >= 1.0 {
        facts.push(text::duration(Duration::try_from_secs_f64(task.seconds).unwrap_or_default()));
    }
    facts.extend(task.spent.words());
    page.styled_heading(dotted([state].into_iter().chain(facts.iter().map(|fact| span(PLAIN, fact)))));
    if is_stopped {
        page.prose(PLAIN, "No server runs this room, so the task does not move. c opens the room.");
    } else if let Some(reason) = task.reason.as_ref().filter(|_| row.need.is_none()) {
        page.prose(PLAIN, reason);
    }
}

fn write_details(TaskDetails { task, result, steps, warnings }: &TaskDetails, page: &mut Page) {
    if let Some(check) = task.checks.last() {
        page.line(check_headline(check));
    }
    for warning in task.warnings.iter().map(ToString::to_string).chain(warnings.iter().cloned()) {
        page.prose(BAD, &format!("warning: {warning}"));
    }
    if !task.state.is_final() {
        steps::write_latest(steps, page);
    }
    if let (Some(run), Some(result)) = (task.last_answer(), result) {
        let noun = if task.has_run_since(run) { "Earlier result" } else { "Result" };
        page.heading(&format!("{noun} · @{}", run.agent));
        write_answer(task, result, page);
    }
    if let Some(run) = task.work_run.and_then(|run| task.run(run))
        && let Some(account) = &run.result
    {
        page.heading(&format!("Work · @{}", run.agent));
        write_answer(task, account, page);
    }
    page.heading("Request");
    page.prose(PLAIN, &task.request.text);
    write_history(task, page);
}

fn write_answer(task: &Task, answer: &str, page: &mut Page) {
    let start = text::head(answer, MAX_RESULT_BYTES);
    page.painted(&markdown::render_unsigned(start, Role::Agent, page.render_style()));
    if start.len() < answer.len() {
        page.prose(DIM, &format!("That is its start. `task show {}` prints all of it.", task.number));
    }
}

fn write_history(task: &Task, page: &mut Page) {
    if !task.runs.is_empty() {
        page.heading("Runs");
    }
    for run in &task.runs {
        page.prose(PLAIN, &run.headline());
        if !run.findings.is_empty() {
            page.prose(PLAIN, &list_findings(&run.findings));
        }
        for question in task.questions.iter().filter(|question| question.run == run.id.run) {
            if let Some(answer) = &question.answer {
                page.prose(DIM, &format!("asked: {}\n{} answered: {}", question.text, answer.by, answer.text));
            }
        }
    }
    if let Some(branch) = &task.branch {
        page.heading("Branch");
        let target = task.target().map(|target| format!(", to land on {target}")).unwrap_or_default();
        page.prose(PLAIN, &format!("{branch}{target}"));
        task.pull_request.iter().for_each(|address| page.prose(PLAIN, address));
    }
}

fn write_agent(member: &Member, page: &mut Page) {
    let participant = &member.participant;
    page.heading(&format!("@{}", participant.identifier));
    page.prose(PLAIN, &agent_activity(member));
    if let Some(reason) = member.held {
        page.prose(PLAIN, &format!("Its messages are held: {}", reason.why()));
    }
    let mut facts = vec![participant.client.clone()];
    facts.extend(runner_words(member.runner).map(String::from));
    facts.push(format!("mode {}", participant.mode));
    facts.extend(participant.settings.sandbox.then(|| "sandboxed".into()));
    if let Some(agent) = &member.agent {
        facts.extend(agent.tokens.map(|tokens| tokens.to_string()));
        facts.extend(agent.cost.map(text::dollars));
    }
    page.prose(DIM, &facts.join(" · "));
    participant.settings.folder.iter().for_each(|folder| page.prose(DIM, folder));
    if let Some(role) = &participant.settings.role {
        page.heading("Role");
        page.prose(PLAIN, role);
    }
}

fn runner_words(runner: RunnerKind) -> Option<&'static str> {
    match runner {
        RunnerKind::Pane | RunnerKind::Shell => Some("in a pane"),
        RunnerKind::Headless => Some("headless"),
        RunnerKind::Remote => Some("on another machine"),
        RunnerKind::Unmanaged => None,
    }
}

/// Unlike the line in `status`, this counts no seconds.
pub fn agent_activity(member: &Member) -> String {
    let mut activity = match member.agent.as_ref().map(|agent| agent.state) {
        Some(AgentState::Starting) => "starting".into(),
        Some(AgentState::Idle) => "idle".into(),
        Some(AgentState::Working) => "working".into(),
        // The row of its need says what for.
        Some(AgentState::NeedsYou) => return "needs you".into(),
        Some(AgentState::Failed) => "failed".into(),
        Some(AgentState::Exited) => "exited".into(),
        None => member.participant.status.to_string(),
    };
    let detail = member.agent.as_ref().and_then(|agent| agent.detail.clone());
    let step =
        member.step.as_ref().filter(|_| member.agent.as_ref().is_some_and(|agent| agent.state == AgentState::Working));
    activity.extend(step.map(ToString::to_string).or(detail).map(|words| format!(": {words}")));
    if member.waiting > 0 {
        activity += &format!(" · {} waiting", member.waiting);
    }
    activity
}

fn write_project(room: &RoomSnapshot, page: &mut Page) {
    page.heading(room.folder.as_deref().unwrap_or(&room.name));
    room.problems.iter().for_each(|problem| page.prose(BAD, &format!("problem: {problem}")));
    room.warnings.iter().for_each(|warning| page.prose(PLAIN, &format!("warning: {warning}")));
    page.prose(
        PLAIN,
        match room.server {
            ServerState::Open => "The room is open.",
            ServerState::Closed => "The room is closed. It opens when you act on one of its tasks.",
            ServerState::Died => "The room's server has died. It starts again when you act on one of its tasks.",
            ServerState::Silent => "The room's server gives no status, so the tasks are as its log has them.",
        },
    );
    if room.listed_tasks().next().is_none() {
        page.prose(PLAIN, "It has no open tasks. Press n for a new one.");
    }
}

pub fn server_words(server: ServerState) -> &'static str {
    match server {
        ServerState::Open => "room open",
        ServerState::Closed => "room closed",
        ServerState::Died => "server died",
        ServerState::Silent => "server not answering",
    }
}
