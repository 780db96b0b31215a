//! The rows of all rooms, and the selection, which stays with its subject when the rows move.

use std::rc::Rc;

use agent_room_protocol::RoomKey;

use super::row::{self, Group, Row};
use crate::room_snapshot::RoomSnapshot;

#[derive(Default)]
pub struct List {
    /// By name.
    pub rooms: Vec<Rc<RoomSnapshot>>,
    /// Those that match the filter.
    pub rows: Vec<Row>,
    pub selected: usize,
    pub filter: String,
    /// Until the human has pressed a key, the selection stays at the top while the rooms come in.
    pub is_touched: bool,
}

impl List {
    pub fn selected_row(&self) -> Option<&Row> {
        self.rows.get(self.selected)
    }

    pub fn room(&self, key: &RoomKey) -> Option<&Rc<RoomSnapshot>> {
        self.rooms.iter().find(|room| room.key == *key)
    }

    pub fn count(&self, group: Group) -> usize {
        self.rows.iter().filter(|row| row.group == group).count()
    }

    /// Also those that the filter hides.
    pub fn count_all_needs(&self) -> usize {
        self.rooms.iter().map(|room| room.needs.len() + usize::from(!room.problems.is_empty())).sum()
    }

    pub fn need_ids(&self) -> Vec<String> {
        self.rows.iter().filter_map(Row::need_id).map(String::from).collect()
    }

    pub fn set_room(&mut self, room: RoomSnapshot) {
        self.rooms.retain(|known| known.key != room.key);
        self.rooms.push(Rc::new(room));
        self.rooms.sort_by(|one, other| (&one.name, &one.key).cmp(&(&other.name, &other.key)));
        let earlier = self.selected_row().filter(|row| self.is_touched || row.need.is_some()).cloned();
        self.rebuild();
        let same_place = self.selected.min(self.rows.len().saturating_sub(1));
        self.selected = earlier.map_or(0, |earlier| self.find(&earlier).unwrap_or(same_place));
    }

    /// Clearing the filter keeps the row that it has found.
    pub fn set_filter(&mut self, filter: &str) {
        let earlier = self.selected_row().filter(|_| filter.is_empty()).cloned();
        self.filter = filter.into();
        self.rebuild();
        self.selected = earlier.and_then(|earlier| self.find(&earlier)).unwrap_or(0);
    }

    fn rebuild(&mut self) {
        self.rows = self.rooms.iter().filter(|room| room.is_listed()).flat_map(row::rows_of).collect();
        let filter = self.filter.to_lowercase();
        let words: Vec<&str> = filter.split_whitespace().collect();
        self.rows.retain(|row| words.is_empty() || row.matches(&words));
        self.rows.sort_by_key(|row| row.group);
    }

    /// The row that is most like `earlier`: one with the same need, or else in the same group, or else any of its subject.
    fn find(&self, earlier: &Row) -> Option<usize> {
        let subject = earlier.subject();
        let candidates = self.rows.iter().enumerate().filter(|(_, row)| row.subject() == subject);
        let best = candidates.min_by_key(|(_, row)| (row.need_id() != earlier.need_id(), row.group != earlier.group));
        best.map(|(index, _)| index)
    }

    pub fn move_by(&mut self, rows: isize) {
        self.selected = self.selected.saturating_add_signed(rows).min(self.rows.len().saturating_sub(1));
    }

    pub fn move_to_next_group(&mut self) {
        let group = self.selected_row().map(|row| row.group);
        self.selected = self.rows.iter().position(|row| Some(row.group) > group).unwrap_or(self.selected);
    }

    /// From inside a group, this goes to its own first row.
    pub fn move_to_previous_group(&mut self) {
        self.move_by(-1);
        let group = self.selected_row().map(|row| row.group);
        self.selected = self.rows.iter().position(|row| Some(row.group) == group).unwrap_or(0);
    }
}
