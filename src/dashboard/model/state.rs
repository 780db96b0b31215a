//! The model, and how it follows the rooms.

use std::time::Instant;

use agent_room_protocol::{TaskNumber, activity::StepKind, changes::Diff};

use super::{
    attention::{Attention, Focus},
    events::{Action, Drawn, Order, Query, TaskDetails, Version},
    field::Field,
    list::List,
    loading::Loading,
    offers::Command,
    row::{Group, Row},
};
use crate::{app::tasks::text::state_line, room_snapshot::RoomSnapshot};

#[derive(Default)]
pub struct Model {
    pub list: List,
    pub mode: Mode,
    /// The details have the whole screen.
    pub is_zoomed: bool,
    /// The first line of the details. Without one, a tab is at its start or follows its end.
    pub scroll: Option<usize>,
    pub details: Loading<Box<TaskDetails>>,
    pub diff: Loading<Diff>,
    /// What came of the last order. It stays until the next key.
    pub notice: Option<Result<String, String>>,
    /// The orders that have been sent, and have no outcome yet.
    pub pending: Vec<Order>,
    pub drawn: Drawn,
    pub(super) chosen_tab: Tab,
    pub(super) attention: Attention,
    /// The last order that failed, whose text the same key brings back.
    pub(super) unsent: Option<Order>,
}

#[derive(Default)]
pub enum Mode {
    #[default]
    Browse,
    Help,
    Filter(Field),
    Input(Input),
    Confirm {
        question: String,
        label: &'static str,
        order: Order,
    },
    /// A key was refused. What is typed next was meant to follow it, so that is ignored until the human has noticed.
    Refused(String),
}

pub struct Input {
    pub prompt: String,
    pub field: Field,
    pub order: Order,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Tab {
    #[default]
    Summary,
    Steps,
    Check,
    Diff,
}

impl Tab {
    pub const ALL: [Self; 4] = [Self::Summary, Self::Steps, Self::Check, Self::Diff];

    pub fn follows_its_end(self) -> bool {
        matches!(self, Self::Steps | Self::Check)
    }
}

impl Model {
    /// Only a task has more than a summary.
    pub fn tab(&self) -> Tab {
        if self.list.selected_row().and_then(Row::task).is_some() { self.chosen_tab } else { Tab::Summary }
    }

    /// Call this once the terminal has the frame.
    pub fn on_drawn(&mut self, drawn: Drawn, now: Instant) {
        self.attention.on_drawn(&drawn, now);
        self.drawn = drawn;
    }

    pub(super) fn on_room(&mut self, room: RoomSnapshot, now: Instant) {
        if let Some(landing) = self.landing_in(&room)
            && !matches!(self.notice, Some(Err(_)))
        {
            self.notice = Some(Ok(landing));
        }
        let earlier_needs = self.list.need_ids();
        self.list.set_room(room);
        if self.list.need_ids() != earlier_needs {
            self.attention.on_needs_changed(now);
        }
    }

    /// A task that has landed leaves the list, so a notice says what became of it.
    fn landing_in(&self, room: &RoomSnapshot) -> Option<String> {
        let earlier = self.list.room(&room.key)?;
        let unfinished: Vec<TaskNumber> = earlier
            .tasks
            .iter()
            .filter(|task| task.can_land || !task.state.is_final())
            .map(|task| task.number)
            .collect();
        let mut landed = room.tasks.iter().filter(|task| task.landed.is_some() && task.state.is_final());
        let task = landed.find(|task| unfinished.binary_search(&task.number).is_ok())?;
        Some(format!("{}: {}", room.name, state_line(task)))
    }

    pub(super) fn on_done(&mut self, order: Order, outcome: Result<String, String>) {
        self.pending.retain(|pending| *pending != order);
        self.notice = match outcome {
            Ok(words) if words.is_empty() => self.notice.take(),
            Err(why) if !order.text.is_empty() => {
                self.unsent = Some(order);
                Some(Err(format!("{why}. The same key brings your text back.")))
            }
            outcome => Some(outcome),
        };
    }

    /// Brings all that depends on the selected row up to date.
    pub(super) fn follow_selection(&mut self, is_by_key: bool, now: Instant) -> Vec<Action> {
        let focus = self.list.selected_row().map(Focus::on);
        if focus != self.attention.focus {
            self.on_focus_changed(focus.as_ref());
            self.attention.shift(focus, is_by_key, now);
        }
        let details = self.details.want(self.details_query()).map(Action::LoadDetails);
        let diff = self.diff.want(self.diff_query()).map(Action::LoadDiff);
        details.into_iter().chain(diff).collect()
    }

    fn on_focus_changed(&mut self, focus: Option<&Focus>) {
        let earlier = self.attention.focus.as_ref();
        let is_same_subject = focus.map(|focus| &focus.subject) == earlier.map(|earlier| &earlier.subject);
        let need = focus.and_then(|focus| focus.need.as_ref());
        let has_new_need = need.is_some() && need != earlier.and_then(|earlier| earlier.need.as_ref());
        if has_new_need {
            self.chosen_tab = Tab::Summary;
        }
        if has_new_need || !is_same_subject {
            self.scroll = None;
        }
        if matches!(self.mode, Mode::Confirm { .. }) {
            self.mode = Mode::Refused("That has changed before you confirmed, so nothing was done.".into());
        }
    }

    fn details_query(&self) -> Option<Query> {
        let row = self.list.selected_row()?;
        let version = if row.group == Group::Working {
            Version::Moving(row.room.seq, row.room.changes)
        } else {
            Version::Room(row.room.server, row.room.seq)
        };
        Some(Query { room: row.room.key.clone(), task: row.task()?.number, version })
    }

    /// Only a server can make a diff, and opening a room would start its waiting tasks. Looking must not do that.
    pub fn can_load_diff(row: &Row) -> bool {
        !row.room.is_stopped() || !row.room.tasks.iter().any(|task| task.state.is_moving())
    }

    fn diff_query(&self) -> Option<Query> {
        let row = self.list.selected_row().filter(|row| self.tab() == Tab::Diff && Self::can_load_diff(row))?;
        let task = row.task()?;
        let version = if task.state.is_moving() {
            Version::Moving(row.room.seq, self.last_deed())
        } else {
            Version::Task(task.changed_at)
        };
        Some(Query { room: row.room.key.clone(), task: task.number, version })
    }

    /// The number of the selected task's last step that was more than a line of output. A diff is too costly to make for those.
    fn last_deed(&self) -> u64 {
        let Some(Ok(details)) = &self.details.value else { return 0 };
        details.steps.iter().rfind(|logged| logged.step.kind != StepKind::Output).map_or(0, |logged| logged.seq)
    }

    /// The text of the last order that failed, if `command` is of the same kind.
    pub(super) fn unsent_text(&self, command: &Command) -> String {
        let unsent = self.unsent.as_ref().filter(|unsent| is_same_kind(&unsent.command, command));
        unsent.map(|unsent| unsent.text.clone()).unwrap_or_default()
    }
}

pub(super) fn is_same_kind(one: &Command, other: &Command) -> bool {
    std::mem::discriminant(one) == std::mem::discriminant(other)
}
