//! A task's further pages: its steps, its check and its diff.

use agent_room_protocol::{
    TaskNumber,
    activity::{LoggedStep, StepKind},
    changes::{Diff, DiffedFile},
    text,
};
use agent_room_work::Check;
use ratatui_core::style::Style;

use super::{
    lines::{Line, line, span},
    page::Page,
    steps,
    theme::{BAD, BOLD, BUSY, DIM, GOOD, PLAIN},
};
use crate::dashboard::model::{Model, Row};

/// More than this of a diff is left out, because a page is made anew for each frame.
const MAX_DIFF_LINES: usize = 5000;
const MAX_DIFF_BYTES: usize = 512 * 1024;
const MAX_LISTED_FILES: usize = 200;

/// The value once it is there. Until then, the page says why it is not.
fn loaded<'a, T>(value: Option<&'a Result<T, String>>, page: &mut Page) -> Option<&'a T> {
    match value {
        Some(Ok(value)) => return Some(value),
        Some(Err(why)) => page.prose(BAD, why),
        None => page.prose(DIM, "Loading…"),
    }
    None
}

pub fn write_steps(model: &Model, page: &mut Page) {
    let Some(details) = loaded(model.details.value.as_ref(), page) else { return };
    match details.steps.first() {
        None => page.prose(DIM, "This task has no recorded activity."),
        Some(first) if first.seq > 1 => {
            page.prose(DIM, &format!("`task log {}` has the earlier activity.", details.task.number));
        }
        Some(_) => {}
    }
    steps::write_all(&details.steps, page);
}

pub fn check_headline(check: &Check) -> Line {
    let mark = match &check.result {
        Some(result) if result.passed => span(GOOD, "✓ "),
        Some(_) => span(BAD, "✗ "),
        None => span(BUSY, "◌ "),
    };
    Line::from(vec![mark, span(PLAIN, check.headline())])
}

/// The page follows its end, so the latest check's outcome comes after its output.
pub fn write_check(model: &Model, page: &mut Page) {
    let Some(details) = loaded(model.details.value.as_ref(), page) else { return };
    let task = &details.task;
    match (task.checks.split_last(), &task.request.check) {
        (Some((latest, earlier)), _) => {
            earlier.iter().for_each(|check| page.line(check_headline(check)));
            if let Some(result) = latest.result.as_ref().filter(|result| !result.output.is_empty()) {
                page.gap();
                write_output(&result.output, page);
                page.gap();
            }
            if latest.result.is_none() {
                write_output_so_far(&details.steps, page);
            }
            page.line(check_headline(latest));
        }
        (None, Some(command)) => page.prose(DIM, &format!("The check `{command}` has not run yet.")),
        (None, None) => page.prose(DIM, "This task has no check."),
    }
    if let Some(failure) = &task.job_failure {
        page.gap();
        write_output(&failure.output, page);
        page.prose(BAD, &failure.why);
    }
}

/// A check that is still running has its output only in the steps.
fn write_output_so_far(steps: &[LoggedStep], page: &mut Page) {
    let Some(newest) = steps.last().filter(|newest| newest.source.job.is_some()) else { return };
    for logged in steps.iter().filter(|logged| logged.source == newest.source && logged.step.kind == StepKind::Output) {
        write_output(&logged.step.text, page);
    }
}

fn write_output(output: &str, page: &mut Page) {
    for words in text::plain(output).lines() {
        page.line(Line::from(vec![span(DIM, "│ "), span(PLAIN, words)]));
    }
}

pub fn write_diff(model: &Model, row: &Row, page: &mut Page) {
    let Some(task) = row.task() else { return };
    if !Model::can_load_diff(row) {
        return page
            .prose(DIM, "A diff needs the room, and opening that would start its waiting tasks. Press c on one.");
    }
    let Some(diff) = loaded(model.diff.value.as_ref(), page) else { return };
    diff.warnings.iter().for_each(|warning| page.prose(DIM, warning));
    if diff.files.is_empty() && diff.unseen.is_empty() {
        return page.prose(DIM, "This task has no changes.");
    }
    if diff.files.len() > 1 {
        diff.files.iter().take(MAX_LISTED_FILES).for_each(|file| page.line(file_line(file)));
    }
    if diff.files.len() > MAX_LISTED_FILES {
        page.prose(DIM, &format!("and {} more", diff.files.len() - MAX_LISTED_FILES));
    }
    write_patch(diff, task.number, page);
}

fn file_line(file: &DiffedFile) -> Line {
    let mut words = line(PLAIN, text::escaped(&file.path));
    words.spans.extend(file.added.map(|added| span(GOOD, format!(" +{added}"))));
    words.spans.extend(file.removed.map(|removed| span(BAD, format!(" -{removed}"))));
    words
}

fn write_patch(diff: &Diff, task: TaskNumber, page: &mut Page) {
    let start = text::head(&diff.diff, MAX_DIFF_BYTES);
    let mut lines = start.lines();
    let mut is_in_header = false;
    for words in lines.by_ref().take(MAX_DIFF_LINES) {
        if let Some(paths) = words.strip_prefix("diff --git ") {
            is_in_header = true;
            page.styled_heading(line(BOLD, text::escaped(path_in(paths))));
            continue;
        }
        is_in_header &= !words.starts_with("@@");
        if !is_in_header {
            page.code(style_of(words), words);
        } else if !["index ", "--- ", "+++ "].iter().any(|noise| words.starts_with(noise)) {
            page.code(DIM, words);
        }
    }
    if start.len() < diff.diff.len() || lines.next().is_some() {
        page.gap();
        page.prose(BOLD, &format!("That is the start of the diff. `task diff {task}` prints all of it."));
    }
}

/// `x` for `a/x b/x`. The paths of a rename stay as they are.
fn path_in(paths: &str) -> &str {
    let halves = paths.split_at_checked(paths.len() / 2);
    let same = halves.and_then(|(old, new)| old.strip_prefix("a/").filter(|old| new.strip_prefix(" b/") == Some(old)));
    same.unwrap_or(paths)
}

fn style_of(line: &str) -> Style {
    match line.bytes().next() {
        Some(b'+') => GOOD,
        Some(b'-') => BAD,
        Some(b'@') => BUSY,
        Some(b'\\') => DIM,
        _ => PLAIN,
    }
}
