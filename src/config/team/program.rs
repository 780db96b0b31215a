//! Reading the keys of an agent's table that say which program it runs, and how.

use agent_room_relay::{Cli, PLACEHOLDER, Patterns, Program};
use anyhow::{Result, bail};
use regex::Regex;

use super::{agent::Workplace, endpoint::read_endpoint};
use crate::config::toml_file::{Field, Table};

/// `header` is the table's `[agents.NAME]` line, where a missing key is reported.
pub fn read_program(header: &Field<'_>, table: &Table<'_>, workplace: &Workplace) -> Result<Program> {
    let is_remote = *workplace == Workplace::Remote;
    let cli = match table.get("cli", |field| field.choice(&Cli::offered(), |cli| cli.name().into()))? {
        Some(cli) => cli,
        None if is_remote => Cli::Custom,
        None => bail!(header.error(format!("{} needs a cli, such as cli = \"claude\"", header.key))),
    };
    let args = table.get("args", Field::strings)?.unwrap_or_default();
    let mut program = Program::new(cli, Vec::new());
    program.endpoint = read_endpoint(header, table, cli)?;
    if let Some(field) = table.field("headless")? {
        program.headless = read_headless(field, cli)?;
    }
    if let Some(field) = table.field("command")? {
        program.command = read_command(field, cli, &args)?;
    }
    program.args = args.into_iter().map(Into::into).collect();
    program.patterns = Patterns {
        ready: table.get("ready", |field| read_pattern(field, cli))?,
        busy: table.get("busy", |field| read_pattern(field, cli))?,
        dialog: table.get("dialog", |field| read_pattern(field, cli))?,
    };
    if !is_remote && let Some(missing) = missing_key(&program) {
        bail!(header.error(format!("cli = \"{}\" needs {missing}", cli.name())));
    }
    Ok(program)
}

fn read_headless(field: &Field<'_>, cli: Cli) -> Result<bool> {
    let is_headless = field.boolean()?;
    if is_headless && !cli.can_be_headless() {
        bail!(field.error(format!("cli = \"{}\" always has a pane; leave this line out", cli.name())));
    }
    if !is_headless && !cli.can_have_pane() {
        bail!(field.error(format!("cli = \"{}\" is always headless; leave this line out", cli.name())));
    }
    Ok(is_headless)
}

fn read_command(field: &Field<'_>, cli: Cli, args: &[String]) -> Result<Vec<String>> {
    let command = field.strings()?;
    if cli.product().is_some() {
        let name = cli.name();
        bail!(field.error(format!("cli = \"{name}\" runs `{name}`; its flags go in args")));
    }
    let takes_prompt = command.iter().chain(args).skip(1).any(|arg| arg.contains(PLACEHOLDER));
    if cli.needs_placeholder() && !takes_prompt {
        bail!(field.error(format!("command needs {PLACEHOLDER} in one of its arguments")));
    }
    Ok(command)
}

fn read_pattern(field: &Field<'_>, cli: Cli) -> Result<String> {
    let pattern = field.string()?;
    if !cli.needs_patterns() {
        bail!(field.error(format!("{} is only for cli = \"custom\"", field.key)));
    }
    let regex = Regex::new(&pattern).map_err(|error| field.error(error))?;
    if regex.is_match("") {
        bail!(field.error(format!("{} matches any screen", field.key)));
    }
    Ok(pattern)
}

/// A key without which the program cannot be run on this machine, with an example of its value.
fn missing_key(program: &Program) -> Option<&'static str> {
    if program.cli.needs_command() && program.command.is_empty() {
        Some("command = [\"program\", \"argument\"]")
    } else if program.cli.needs_patterns() && program.patterns.ready.is_none() {
        Some("ready, a pattern for its empty prompt, such as '^> '")
    } else {
        None
    }
}
