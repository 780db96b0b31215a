//! The command line. docs/cli.md and docs/commands.md are its manual. No other module knows clap.

mod args;
mod branch_args;
mod commands;
mod exit;
mod help;
mod piped;
mod program;
mod progress;
#[cfg(test)]
mod reference;
mod send_room;
mod slash;
mod suggestions;
mod task_args;
mod task_wait;
mod team_session;
mod team_tabs;

pub use program::run;
