//! The headings under which the commands are listed.

use clap::Command;

/// Every public command is in one of these. A test sees to that.
const GROUPS: [(&str, &[&str]); 7] = [
    ("Open and close a room", &["trio", "init", "up", "host", "stop"]),
    ("Give agents work", &["send", "task", "flow", "review"]),
    ("See what is happening", &["status", "dash", "web", "tail", "digest", "cost"]),
    ("Answer permission requests", &["allow", "deny", "rules"]),
    ("Manage agents", &["add", "run", "remove", "interrupt", "restart", "mode", "continue", "force"]),
    ("Read the history", &["search", "list", "show", "archive"]),
    ("Set up and maintain", &["doctor", "clean", "token", "mcp", "completions"]),
];

pub struct Group<'a> {
    pub heading: &'static str,
    pub commands: Vec<&'a Command>,
}

/// The public subcommands of `parent`. Only the program has enough of them for several groups.
pub fn of(parent: &Command) -> Vec<Group<'_>> {
    if parent.get_name() == env!("CARGO_PKG_NAME") {
        return GROUPS.iter().map(|(heading, names)| named(parent, heading, names)).collect();
    }
    let commands: Vec<&Command> = parent.get_subcommands().filter(|command| !command.is_hide_set()).collect();
    if commands.is_empty() { Vec::new() } else { vec![Group { heading: "Commands", commands }] }
}

fn named<'a>(program: &'a Command, heading: &'static str, names: &[&str]) -> Group<'a> {
    Group { heading, commands: names.iter().filter_map(|name| program.find_subcommand(name)).collect() }
}
