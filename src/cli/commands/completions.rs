//! `completions`: a shell's completion script.

use std::io::{self, Write};

use clap::Command;
use clap_complete::Shell;

pub fn run(shell: Shell, program: &Command) -> io::Result<()> {
    // clap_complete would offer hidden subcommands too.
    let offered = program.get_subcommands().filter(|command| !command.is_hide_set()).cloned();
    let mut command = Command::new("agent-room").version(env!("CARGO_PKG_VERSION")).subcommands(offered);
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut command, "agent-room", &mut script);
    // clap_complete 4.6 spells a name with a hyphen in two ways in bash, and then completes nothing.
    let script = String::from_utf8_lossy(&script).replace("agent__subcmd__room", "agent__room");
    io::stdout().write_all(script.as_bytes())
}
