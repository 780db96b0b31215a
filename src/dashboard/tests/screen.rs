//! A dashboard with no terminal and a made-up clock.

use std::time::{Duration, Instant};

use ratatui_core::{
    buffer::{Buffer, Cell},
    layout::Rect,
};
use unicode_width::UnicodeWidthStr;

use super::fixtures;
use crate::{
    dashboard::{
        model::{Action, Command, Event, Key, Model, Order, Query},
        view,
    },
    room_snapshot::RoomSnapshot,
};

pub struct Screen {
    pub model: Model,
    pub actions: Vec<Action>,
    buffer: Buffer,
    now: Instant,
}

impl Screen {
    /// The rooms have been on screen for a while.
    pub fn new([width, height]: [u16; 2], rooms: impl IntoIterator<Item = RoomSnapshot>) -> Self {
        let buffer = Buffer::empty(Rect::new(0, 0, width, height));
        let mut screen = Self { model: Model::default(), actions: Vec::new(), buffer, now: Instant::now() };
        rooms.into_iter().for_each(|room| screen.room(room));
        screen.wait(1000);
        screen
    }

    pub fn wait(&mut self, millis: u64) {
        self.now += Duration::from_millis(millis);
    }

    pub fn without_drawing(&mut self, event: Event) {
        self.actions.extend(self.model.update(event, self.now));
    }

    pub fn event(&mut self, event: Event) {
        self.without_drawing(event);
        self.draw(self.buffer.area);
    }

    pub fn draw(&mut self, area: Rect) {
        self.buffer = Buffer::empty(area);
        let drawn = view::draw(&self.model, fixtures::NOW.parse().unwrap(), &mut self.buffer);
        self.model.on_drawn(drawn, self.now);
    }

    pub fn room(&mut self, room: RoomSnapshot) {
        self.event(Event::Room(Box::new(room)));
    }

    pub fn key(&mut self, key: Key) {
        self.wait(100);
        self.event(Event::Key(key));
    }

    /// `\n` is Enter, `\t` is Tab and `\x1b` is Esc.
    pub fn press(&mut self, keys: &str) {
        for c in keys.chars() {
            self.key(match c {
                '\n' => Key::Enter,
                '\t' => Key::Tab,
                '\x1b' => Key::Esc,
                c => Key::Char(c),
            });
        }
    }

    pub fn orders(&self) -> Vec<Order> {
        let sent = |action: &Action| if let Action::Send(order) = action { Some(order.clone()) } else { None };
        self.actions.iter().filter_map(sent).collect()
    }

    pub fn commands(&self) -> Vec<Command> {
        self.orders().into_iter().map(|order| order.command).collect()
    }

    pub fn details_queries(&self) -> Vec<Query> {
        let query = |action: &Action| if let Action::LoadDetails(query) = action { Some(query.clone()) } else { None };
        self.actions.iter().filter_map(query).collect()
    }

    pub fn diff_queries(&self) -> Vec<Query> {
        let query = |action: &Action| if let Action::LoadDiff(query) = action { Some(query.clone()) } else { None };
        self.actions.iter().filter_map(query).collect()
    }

    pub fn text(&self) -> String {
        let rows = self.buffer.content.chunks(self.buffer.area.width.max(1).into());
        rows.map(row_text).collect::<Vec<_>>().join("\n")
    }

    /// The cell in which `words` start. Their row must have no wide character before them.
    #[track_caller]
    pub fn cell_of(&self, words: &str) -> &Cell {
        let text = self.text();
        let (row, line) = text.lines().enumerate().find(|(_, line)| line.contains(words)).expect(&text);
        let column = line[..line.find(words).unwrap()].width();
        &self.buffer.content[row * usize::from(self.buffer.area.width) + column]
    }

    #[track_caller]
    pub fn assert_shows(&self, words: &str) {
        assert!(self.text().contains(words), "expected {words:?} in:\n{}", self.text());
    }
}

/// A wide character hides the cell after it.
fn row_text(cells: &[Cell]) -> String {
    let mut text = String::new();
    for (column, cell) in cells.iter().enumerate() {
        if text.width() <= column {
            text += cell.symbol();
        }
    }
    text.trim_end().into()
}
