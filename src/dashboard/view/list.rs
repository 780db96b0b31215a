//! The list: a heading for each group, and a line for each row. Only the lines on screen are made.

use agent_room_protocol::{
    Time,
    api::{AgentState, Member},
    tasks::{CheckState, TaskSummary},
    text,
};
use ratatui_core::{buffer::Buffer, layout::Rect, style::Modifier};
use unicode_width::UnicodeWidthStr;

use super::{
    lines::{Line, Span, fit, line, put, span, spread},
    summary::{agent_activity, server_words},
    theme::{BAD, BOLD, BUSY, DIM, GOOD, PLAIN, SELECTED, URGENT},
};
use crate::{
    dashboard::model::{Drawn, Group, Item, List, Row},
    room_snapshot::ServerState,
};

const MAX_NAME_WIDTH: usize = 14;
/// A narrower list leaves out the size of a task's change.
const WIDTH_FOR_SIZES: usize = 70;
const MAX_TEXT_CHARS: usize = 300;
/// With less room than this, what follows the main words of a row is left out and not cut.
const MIN_ASIDE_WIDTH: usize = 14;

#[derive(Clone, Copy, PartialEq)]
enum Entry {
    Gap,
    Heading(Group),
    Row(usize),
}

/// How many lines the list has with no gaps.
pub fn length(list: &List) -> usize {
    entries(list, false).len().max(1)
}

pub fn draw(list: &List, now: Time, area: Rect, has_gaps: bool, buffer: &mut Buffer, drawn: &mut Drawn) {
    let entries = entries(list, has_gaps);
    let height = usize::from(area.height);
    let Some(selected) = entries.iter().position(|entry| *entry == Entry::Row(list.selected)) else {
        let words = if list.filter.is_empty() { "" } else { " Nothing matches. Esc clears the filter." };
        return put(buffer, area, 0, &line(DIM, words));
    };
    let top = drawn.list_top.min(entries.len().saturating_sub(height));
    drawn.list_top = top.min(selected - 1).max((selected + 1).saturating_sub(height));
    drawn.list_height = height;

    let columns = Columns::of(list, area.width.into());
    for (place, entry) in entries.iter().skip(drawn.list_top).take(height).enumerate() {
        let line = match *entry {
            Entry::Gap => continue,
            Entry::Heading(group) => heading(list, group),
            // The heading of a group that has scrolled stays at the top.
            Entry::Row(index) if place == 0 && index != list.selected => heading(list, list.rows[index].group),
            Entry::Row(index) => columns.line(&list.rows[index], index == list.selected, now),
        };
        put(buffer, area, place, &line);
    }
    if entries.len() > height {
        draw_scroll_bar(drawn.list_top, entries.len(), area, buffer);
    }
}

/// It has the last column, which the rows leave free.
fn draw_scroll_bar(top: usize, length: usize, area: Rect, buffer: &mut Buffer) {
    let height = usize::from(area.height);
    let size = (height * height / length).max(1);
    let start = (height - size) * top / (length - height);
    let column = Rect { x: area.right() - 1, width: 1, ..area };
    for row in 0..height {
        let symbol = if (start..start + size).contains(&row) { "▐" } else { " " };
        put(buffer, column, row, &line(DIM.remove_modifier(Modifier::REVERSED), symbol));
    }
}

fn entries(list: &List, has_gaps: bool) -> Vec<Entry> {
    let mut entries = Vec::new();
    for (index, row) in list.rows.iter().enumerate() {
        if index == 0 || list.rows[index - 1].group != row.group {
            entries.extend((index > 0 && has_gaps).then_some(Entry::Gap));
            entries.push(Entry::Heading(row.group));
        }
        entries.push(Entry::Row(index));
    }
    entries
}

fn heading(list: &List, group: Group) -> Line {
    let name = match group {
        Group::NeedsYou => "Needs you",
        Group::Agents => "Agents",
        Group::Working => "Working",
        Group::Ready => "Ready",
        Group::Failed => "Failed",
        Group::Queued => "Waiting",
        Group::Projects => "Projects",
    };
    Line::from(vec![span(BOLD, format!(" {name}")), span(DIM, format!(" {}", list.count(group)))])
}

/// The columns' widths are those of the whole list, so that scrolling does not move them.
struct Columns {
    whole: usize,
    /// With one project, this column is left out.
    project: usize,
    number: usize,
    agent: usize,
}

impl Columns {
    fn of(list: &List, whole: usize) -> Self {
        let names: Vec<usize> =
            list.rooms.iter().filter(|room| room.is_listed()).map(|room| room.name.width()).collect();
        let project = if names.len() > 1 { names.into_iter().max() } else { None };
        let number = list.rows.iter().filter_map(Row::task).map(|task| task.number).max();
        let agent = list.rows.iter().filter_map(Row::handle).map(|handle| handle.width() + 1).max();
        let most = MAX_NAME_WIDTH.min(whole / 6);
        Self {
            whole,
            project: project.unwrap_or(0).min(most),
            number: number.map_or(0, |number| number.to_string().len() + 1),
            agent: agent.unwrap_or(0).min(most),
        }
    }

    fn line(&self, row: &Row, is_selected: bool, now: Time) -> Line {
        let mut left =
            Line::from(vec![span(PLAIN, if is_selected { " › " } else { "   " }), mark(row), span(PLAIN, " ")]);
        if let Some(handle) = row.handle() {
            let number = row.task().map(|task| format!("#{}", task.number)).unwrap_or_default();
            left.spans.extend(cell(line(PLAIN, &row.room.name), self.project));
            left.spans.extend(cell(line(DIM, number), self.number));
            left.spans.extend(cell(line(PLAIN, format!("@{handle}")), self.agent));
        } else {
            left.spans.extend(cell(line(PLAIN, &row.room.name), self.project.max(row.room.name.width())));
        }
        let (main, aside) = words(row);
        left.push_span(span(PLAIN, text::one_line(&main, MAX_TEXT_CHARS)));
        let right = row.task().map_or_else(|| line(PLAIN, " "), |task| self.figures(task, now));
        if !aside.is_empty() && left.width() + MIN_ASIDE_WIDTH.min(aside.width() + 3) + right.width() <= self.whole {
            left.push_span(span(DIM, format!(" · {}", text::one_line(&aside, MAX_TEXT_CHARS))));
        }
        let mut whole = spread(left, right, self.whole);
        if is_selected {
            whole.spans.iter_mut().for_each(|part| part.style = SELECTED);
        }
        whole
    }

    fn figures(&self, task: &TaskSummary, now: Time) -> Line {
        let mut figures = Line::default();
        if let Some(size) = task.size.filter(|size| size.files > 0 && self.whole >= WIDTH_FOR_SIZES) {
            figures.push_span(span(GOOD, format!("  +{}", size.added)));
            figures.push_span(span(BAD, format!(" -{}", size.removed)));
        }
        figures.push_span(match task.check {
            Some(CheckState::Passed) => span(GOOD, " ✓"),
            Some(CheckState::Failed) => span(BAD, " ✗"),
            Some(CheckState::Running) => span(BUSY, " ◌"),
            Some(CheckState::Pending) | None => span(PLAIN, "  "),
        });
        figures.push_span(span(DIM, format!(" {:>3} ", age(task.changed_at, now))));
        figures
    }
}

fn cell(words: Line, width: usize) -> Vec<Span> {
    if width == 0 {
        return Vec::new();
    }
    let mut cell = fit(words, width);
    cell.push_span(span(PLAIN, "  "));
    cell.spans
}

fn mark(row: &Row) -> Span {
    match row.group {
        Group::NeedsYou => span(URGENT, "◆"),
        Group::Agents => agent_mark(row.member()),
        Group::Working => span(BUSY, "●"),
        Group::Ready => span(GOOD, "●"),
        Group::Failed => span(BAD, "●"),
        Group::Queued => span(DIM, "○"),
        Group::Projects => match row.room.server {
            ServerState::Open => span(GOOD, "▪"),
            ServerState::Closed => span(DIM, "▫"),
            ServerState::Died | ServerState::Silent => span(BAD, "▪"),
        },
    }
}

fn agent_mark(member: Option<&Member>) -> Span {
    match member.and_then(|member| member.agent.as_ref()).map(|agent| agent.state) {
        Some(AgentState::Working) => span(BUSY, "●"),
        Some(AgentState::NeedsYou) => span(URGENT, "◆"),
        Some(AgentState::Failed | AgentState::Exited) => span(BAD, "●"),
        Some(AgentState::Idle | AgentState::Starting) | None => span(DIM, "○"),
    }
}

/// What a row says, and what it adds where there is room.
fn words(row: &Row) -> (String, String) {
    if let Some(need) = &row.need {
        let description = need.description.strip_prefix(&format!("@{} ", need.agent)).unwrap_or(&need.description);
        return (description.into(), row.task().map(|task| task.title.clone()).unwrap_or_default());
    }
    match &row.item {
        Item::Task(task) if task.state.is_moving() && row.room.is_stopped() => {
            (task.title.clone(), server_words(row.room.server).into())
        }
        // The figures say why it is ready.
        Item::Task(task) if row.group == Group::Ready => (task.title.clone(), String::new()),
        Item::Task(task) => {
            let reason = task.reason.as_ref().map(ToString::to_string);
            (task.title.clone(), task.step.as_ref().map(ToString::to_string).or(reason).unwrap_or_default())
        }
        Item::Agent(_) => {
            row.member().map(|member| (agent_activity(member), member.participant.client.clone())).unwrap_or_default()
        }
        Item::Project if row.group == Group::NeedsYou => (row.room.problems.join("; "), String::new()),
        Item::Project => (server_words(row.room.server).into(), row.room.folder.clone().unwrap_or_default()),
    }
}

/// It has no seconds, so that the screen changes at most once a minute while nothing happens.
fn age(since: Time, now: Time) -> String {
    match now.since(since).as_secs() / 60 {
        0 => "now".into(),
        minutes @ 1..60 => format!("{minutes}m"),
        minutes @ 60..1440 => format!("{}h", minutes / 60),
        minutes => format!("{}d", minutes / 1440),
    }
}
