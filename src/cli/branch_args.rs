//! The arguments that give a new task a branch and a check, and those of `task land`.

use std::time::Duration;

use agent_room_protocol::{
    TaskNumber,
    tasks::{NewTask, TaskLanding},
};
use anyhow::Result;
use clap::Args;

use super::args::{parse_seconds, parse_task_number};
use crate::config::shell_command;

#[derive(Args)]
pub struct BranchArgs {
    /// Give the task its own branch, in a new git worktree [default: as the team file says]
    ///
    /// See docs/branches.md.
    #[arg(long, overrides_with = "no_branch")]
    branch: bool,
    /// Work in place, in the agent's folder
    #[arg(long, conflicts_with_all = ["base", "land"])]
    no_branch: bool,
    /// Start the task's branch from this commit or branch [default: HEAD]
    #[arg(long, value_name = "REF")]
    base: Option<String>,
    /// A shell command that must pass on the agent's work [default: the team file's check]
    #[arg(long, value_name = "CMD", value_parser = parse_command)]
    check: Option<String>,
    /// Run no check
    #[arg(long, conflicts_with = "check")]
    no_check: bool,
    /// Give the task a branch, and land it as soon as it has passed
    #[arg(long)]
    land: bool,
}

fn parse_command(text: &str) -> Result<String> {
    Ok(shell_command::checked(text)?.to_string())
}

impl BranchArgs {
    pub fn add_to(&self, new: NewTask) -> NewTask {
        NewTask {
            branch: (self.branch || self.no_branch).then_some(self.branch),
            base: self.base.clone(),
            check: if self.no_check { Some(String::new()) } else { self.check.clone() },
            land: self.land,
            ..new
        }
    }
}

#[derive(Args)]
pub struct LandArgs {
    /// The tasks' numbers; they land in this order
    #[arg(required = true, value_name = "N", value_parser = parse_task_number)]
    pub numbers: Vec<TaskNumber>,
    /// Push the task's branch and open a pull request with gh; your branch stays as it is
    #[arg(long)]
    pr: bool,
    /// Land on this branch [default: the one that the task started from]
    #[arg(long, value_name = "BRANCH")]
    onto: Option<String>,
    /// The commit message [default: made from the request and the agent's result]
    #[arg(short, long, value_name = "TEXT")]
    message: Option<String>,
    /// Stop waiting after this long; the landing carries on
    #[arg(long, value_name = "SECONDS", value_parser = parse_seconds)]
    pub timeout: Option<Duration>,
}

impl LandArgs {
    pub fn landing(&self) -> TaskLanding {
        TaskLanding { pr: self.pr, onto: self.onto.clone(), message: self.message.clone(), add_agents: false }
    }
}
