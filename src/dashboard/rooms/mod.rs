//! The dashboard's side of the rooms: loading a task's details, and carrying out orders.

mod details;
mod orders;

pub use details::{load_details, load_diff};
pub use orders::{carry_out, confirm_team_file, is_about_trust, show_pane};
