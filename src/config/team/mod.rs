//! A team: the agents that are to be in a room, and the room's limits. docs/teams.md describes its file.

mod agent;
mod agent_table;
mod describe;
mod endpoint;
mod file;
mod installed;
mod keys;
mod limits;
mod permissions;
mod program;
mod sandbox;
mod task_settings;
pub mod template;
#[cfg(test)]
mod tests;
mod usual_check;

pub use agent::{Agent, Team, Workplace};
pub use file::{FILE_NAME, TeamFile};
pub use installed::{install_hint, installed_clis};
pub use task_settings::TaskSettings;
pub use usual_check::usual_check;
