//! What a task's agents and checks have done, step by step.

use agent_room_protocol::activity::{LoggedStep, PlanItem, PlanState, Step, StepKind};

use super::{
    lines::{Line, fit, span},
    page::Page,
    theme::{BOLD, BUSY, DIM, GOOD, PLAIN},
};

/// The summary has this many of the latest steps.
const LATEST_COUNT: usize = 5;
/// The width of the longest label.
const LABEL_WIDTH: usize = "subagent".len();
/// A step's text starts here, after its time and its label.
const TEXT_COLUMN: usize = "00:00:00 ".len() + LABEL_WIDTH + 1;

/// With a heading wherever the steps pass to another run.
pub fn write_all(steps: &[LoggedStep], page: &mut Page) {
    let mut last_source = None;
    for LoggedStep { source, step, .. } in steps {
        if last_source.replace(source) != Some(source) {
            match (source.run, &source.agent) {
                (Some(run), Some(agent)) => page.heading(&format!("Run {run} · @{agent}")),
                _ => page.gap(),
            }
        }
        page.line(step_line(step));
        write_plan(&step.plan, TEXT_COLUMN, page);
    }
}

/// The last few on one line each, and the plan of the run that is going on.
pub fn write_latest(steps: &[LoggedStep], page: &mut Page) {
    let Some(newest) = steps.last() else { return };
    page.heading("Latest activity");
    for logged in &steps[steps.len().saturating_sub(LATEST_COUNT)..] {
        page.line(fit(step_line(&logged.step), page.inner_width()));
    }
    if let Some(planned) = steps.iter().rfind(|logged| logged.source == newest.source && !logged.step.plan.is_empty()) {
        page.heading("Plan");
        write_plan(&planned.step.plan, 0, page);
    }
}

fn step_line(step: &Step) -> Line {
    let (label, style) = match step.kind {
        StepKind::Output => ("│", PLAIN),
        StepKind::Skipped => ("…", DIM),
        StepKind::Result => ("result", BOLD),
        kind => (kind.label(), PLAIN),
    };
    let label_style = if step.kind == StepKind::Output { DIM } else { BUSY };
    let label = span(label_style, format!(" {label:>LABEL_WIDTH$} "));
    Line::from(vec![span(DIM, step.at.local("%T")), label, span(style, &*step.text)])
}

fn write_plan(plan: &[PlanItem], indent: usize, page: &mut Page) {
    for item in plan {
        let (mark, style) = match item.state {
            PlanState::Done => (span(GOOD, "✓ "), DIM),
            PlanState::Active => (span(BUSY, "● "), BOLD),
            PlanState::Pending => (span(DIM, "○ "), PLAIN),
        };
        page.line(Line::from(vec![span(PLAIN, " ".repeat(indent)), mark, span(style, &*item.text)]));
    }
}
