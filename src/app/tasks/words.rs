//! Tasks and flows, for people.

use std::path::Path;

use agent_room_protocol::{
    Time,
    flows::Flow,
    needs::Need,
    tasks::{self, BoardEntry, TaskSummary, Undo, UndoAction},
    text,
};
use agent_room_work::{Run, Task};

use crate::app::{actions::CommandOutput, render::table};

/// The most changed files that one run's line names.
const FILES_SHOWN: usize = 5;
pub const UNWATCHED: &str = "ignored files, files over 32 MB and nested repositories are not watched";

pub fn opened(task: TaskSummary) -> CommandOutput {
    let warnings = Vec::from_iter(task.reason.is_some().then(|| line(&task)));
    CommandOutput { warnings, ..CommandOutput::new(task.number.to_string(), task) }
}

pub fn line(task: &TaskSummary) -> String {
    tasks::describe_state(task.number, task.state, task.reason.as_deref())
}

pub fn standing(task: TaskSummary) -> CommandOutput {
    CommandOutput::new(line(&task), task)
}

fn or_none(lines: Vec<String>, none: &str) -> String {
    if lines.is_empty() { none.into() } else { lines.join("\n") }
}

/// Later lines cannot pass for entries of their own.
fn indented(words: &str) -> String {
    text::plain(words).trim_end().replace('\n', "\n  ")
}

/// `total` also counts the closed ones that are left out.
pub fn list(tasks: &[TaskSummary], total: usize) -> String {
    let cells = |task: &TaskSummary| {
        let flow = task.flow.as_ref().map(|flow| format!("{flow}: ")).unwrap_or_default();
        let parent = task.parent.map(|parent| format!("for {parent}: ")).unwrap_or_default();
        let (age, title) = (text::duration(Time::now().since(task.changed_at)), text::one_line(&task.title, 60));
        [
            task.number.to_string(),
            task.state.to_string(),
            age,
            format!("@{}", task.agent),
            format!("{flow}{parent}{title}"),
        ]
    };
    let none = if total == 0 { "(no tasks)" } else { "(no open tasks; --all lists the closed ones)" };
    or_none(table(&tasks.iter().map(cells).collect::<Vec<_>>()), none)
}

pub fn show(task: &Task, result: Option<&str>, needs: &[Need], project: &Path) -> String {
    let (opening, summary) = (&task.request, task.summary());
    let mut lines = vec![indented(&line(&summary))];
    lines.extend(crate::app::status::next_command(&summary, needs).map(|command| format!("next: {command}")));
    let from = opening.parent.map_or(opening.by.clone(), |parent| format!("@{} in task {}", opening.by, parent.task));
    lines.push(format!(
        "request from {from}, {}:\n  {}",
        task.created_at.local("%Y-%m-%d %H:%M"),
        indented(&opening.text)
    ));
    if let Some(plan) = &opening.flow {
        let cast = plan.cast.iter().map(|(role, agents)| format!("{role} {}", text::handles(agents)));
        lines.push(format!("flow {}, begun with {}", plan.flow.name, cast.collect::<Vec<_>>().join("; ")));
    }
    lines.extend(task.notes.iter().map(|note| format!("note from {}: {}", note.by, indented(&note.text))));
    for run in &task.runs {
        lines.push(run_line(run, project));
        for question in task.questions.iter().filter(|question| question.run == run.id.run) {
            lines.push(format!("  asked: {}", text::one_line(&question.text, 300)));
            lines.extend(
                question
                    .answer
                    .iter()
                    .map(|answer| format!("  {} answered: {}", answer.by, text::one_line(&answer.text, 300))),
            );
        }
    }
    lines.extend((task.undone_files > 0).then(|| format!("undone in {}", text::count(task.undone_files, "file"))));
    lines.extend(task.children.iter().map(|child| format!("delegated: task {child}")));
    let author = task.last_answer().map(|run| format!("result of run {}", run.id.run));
    lines.extend(author.zip(result).map(|(title, result)| format!("{title}:\n  {}", indented(result))));
    lines.join("\n")
}

fn run_line(run: &Run, project: &Path) -> String {
    let time = run.started_at.map(|start| text::duration(run.ended_at.unwrap_or_else(Time::now).since(start)));
    let names: Vec<String> = run.files.iter().take(FILES_SHOWN).map(|file| text::one_line(file, 80)).collect();
    let more = run.files.len().checked_sub(FILES_SHOWN + 1).map(|rest| format!(" and {} more", rest + 1));
    let files = (!names.is_empty()).then(|| format!("changed {}{}", names.join(", "), more.unwrap_or_default()));
    let spent = run.ending.iter().flat_map(|ending| ending.spent.words());
    let folder = run.folder.iter().filter(|folder| Path::new(folder) != project);
    let place = folder.map(|folder| format!("in {}", text::one_line(folder, 1000)));
    [run.headline()].into_iter().chain(time).chain(spent).chain(files).chain(place).collect::<Vec<_>>().join(" · ")
}

pub fn undo(Undo { applied, files }: &Undo) -> String {
    let line = |action, path: &str| match (action, applied) {
        (UndoAction::Restore, true) => format!("restored {path}"),
        (UndoAction::Restore, false) => format!("would restore {path}"),
        (UndoAction::Delete, true) => format!("deleted {path}"),
        (UndoAction::Delete, false) => format!("would delete {path}"),
        (UndoAction::Refuse, _) => format!("refused {path}: it has changed since, or may have"),
    };
    let lines = files.iter().map(|file| line(file.action, &text::escaped(&file.path).replace('\n', "\\n")));
    let can_apply = !applied && files.iter().any(|file| file.action != UndoAction::Refuse);
    or_none(
        lines.chain(can_apply.then(|| "add --apply to do that".into())).collect(),
        &format!("there is nothing to undo; {UNWATCHED}"),
    )
}

pub fn board(pins: &[BoardEntry]) -> String {
    let entry = |pin: &BoardEntry| {
        format!("{} (@{}):\n  {}", pin.key, pin.by, indented(pin.value.as_deref().unwrap_or_default()))
    };
    or_none(pins.iter().map(entry).collect(), "(the board is empty)")
}

pub fn flows(flows: &[Flow]) -> String {
    let cells = |flow: &Flow| [flow.name.clone(), flow.roles.join(", "), flow.description.to_string()];
    table(&flows.iter().map(cells).collect::<Vec<_>>()).join("\n")
}
