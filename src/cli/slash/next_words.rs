//! The subcommands and names that Tab offers after a `/command`.

use agent_room_relay::Cli;
use clap::CommandFactory;

use crate::{
    cli::commands::{flow::FlowArgs, task::TaskArgs},
    config::{flows, paths},
};

/// The prompt refuses this subcommand of `task`.
const ONLY_IN_A_SHELL: &str = "wait";

pub fn next_words(words: &[&str]) -> Vec<String> {
    match words {
        ["/task"] => subcommands::<TaskArgs>(),
        ["/flow"] => [flow_names(), subcommands::<FlowArgs>()].concat(),
        ["/flow", "run" | "show"] => flow_names(),
        ["/add"] => {
            Cli::offered().into_iter().filter(|cli| cli.needs_no_team_file()).map(|cli| cli.name().into()).collect()
        }
        _ => Vec::new(),
    }
}

fn subcommands<T: CommandFactory>() -> Vec<String> {
    let command = T::command();
    let names = command.get_subcommands().filter(|sub| !sub.is_hide_set()).map(|sub| sub.get_name());
    names.filter(|name| *name != ONLY_IN_A_SHELL).map(String::from).collect()
}

fn flow_names() -> Vec<String> {
    let flows = paths::project().and_then(|project| flows::all(&project)).unwrap_or_default();
    flows.into_iter().map(|flow| flow.name).collect()
}
