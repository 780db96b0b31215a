//! What the dashboard knows, and what each key does. Nothing here does I/O or reads a clock.

mod attention;
mod events;
mod field;
mod keys;
mod list;
mod loading;
mod offers;
mod row;
mod state;

pub use events::{Action, Drawn, Event, Key, Order, Query, TaskDetails};
pub use field::Field;
pub use list::List;
pub use offers::Command;
pub use row::{Group, Item, Row};
pub use state::{Input, Mode, Model, Tab};
