//! What goes into the model, and what comes out of it.

use std::ops::Range;

use agent_room_protocol::{RoomKey, TaskNumber, Time, activity::LoggedStep, changes::Diff};
use agent_room_work::Task;

use super::offers::Command;
use crate::room_snapshot::{RoomSnapshot, ServerState};

#[derive(Clone, Debug, PartialEq)]
pub enum Key {
    Char(char),
    Ctrl(char),
    Enter,
    /// Alt+Enter or Shift+Enter.
    LineBreak,
    Esc,
    Tab,
    BackTab,
    Backspace,
    Delete,
    Up,
    Down,
    Left,
    Right,
    Home,
    End,
    PageUp,
    PageDown,
    Paste(String),
}

pub enum Event {
    Key(Key),
    Room(Box<RoomSnapshot>),
    Details(Query, Result<Box<TaskDetails>, String>),
    Diff(Query, Result<Diff, String>),
    /// What came of an order, in words for the human.
    Done(Order, Result<String, String>),
}

#[derive(Debug, PartialEq)]
pub enum Action {
    LoadDetails(Query),
    LoadDiff(Query),
    Send(Order),
    Repaint,
    Suspend,
    Quit,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Order {
    pub room: RoomKey,
    pub command: Command,
    /// What the human has typed for it.
    pub text: String,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Query {
    pub room: RoomKey,
    pub task: TaskNumber,
    /// The same task is loaded again when this changes.
    pub version: Version,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Version {
    /// It changes with each event of the room, and when the room opens or closes.
    Room(ServerState, u64),
    /// The room's `seq`, and a number that grows with the task's steps.
    Moving(u64, u64),
    /// It changes only with the task's state.
    Task(Time),
}

pub struct TaskDetails {
    pub task: Task,
    pub result: Option<String>,
    /// The latest, oldest first.
    pub steps: Vec<LoggedStep>,
    /// What could not be loaded.
    pub warnings: Vec<String>,
}

/// What the view has put on the screen.
#[derive(Clone, Debug, Default)]
pub struct Drawn {
    /// The first line of the list that is shown, and how many are.
    pub list_top: usize,
    pub list_height: usize,
    /// The lines of the details that are shown. There are none if something else has their place.
    pub page: Range<usize>,
    pub page_length: usize,
    /// How many lines at the top of the details are the selected row's need.
    pub need_length: usize,
    /// Where the terminal's cursor goes, while the human types.
    pub cursor: Option<(u16, u16)>,
}
