//! Starting agents: enrolling them in a room, the jobs of their relays, and their tmux panes.

pub mod add;
pub mod agent_choices;
pub mod agent_start;
pub mod enrolment;
pub mod here;
pub mod jobs;
pub mod level_warnings;
pub mod notify;
pub mod pane_start;
mod relay_folder;
pub mod task_agents;
pub mod tmux;
