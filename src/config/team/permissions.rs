//! Reading the keys that say what an agent may do without asking.

use agent_room_protocol::{PermissionLevel, Redacted, allow_rules::ANY_ARGUMENTS};
use agent_room_relay::Program;
use anyhow::{Result, bail};

use crate::config::toml_file::{Field, Table};

/// The value of `permissions`, for the agent that runs `program`.
pub fn read_level(field: &Field<'_>, program: &Program) -> Result<PermissionLevel> {
    let level = field.choice(&PermissionLevel::ALL, |level| level.to_string())?;
    program.ensure_can_have_level(level).map_err(|error| field.error(error))?;
    Ok(level)
}

/// The commands under `allow`, at the top of the file or in an agent's table.
pub fn read_allowed_commands(table: &Table<'_>) -> Result<Vec<Redacted>> {
    let mut commands = Vec::new();
    for item in table.get("allow", Field::list)?.unwrap_or_default() {
        let text = item.string()?;
        let command = Redacted::new(text.trim());
        let fixed_part = command.strip_suffix(ANY_ARGUMENTS).unwrap_or(&command);
        if fixed_part.is_empty() || fixed_part == "*" || fixed_part.contains('\n') {
            bail!(item.error("give one command, such as \"cargo test\", or \"cargo test *\" with any arguments"));
        }
        if *command != *text.trim() {
            bail!(item.error("no rule covers a command that has a secret in it; put the secret in a variable"));
        }
        commands.push(command);
    }
    Ok(commands)
}

/// The commands as the human is shown them before trusting the file.
pub fn describe_allowed_commands(commands: &[Redacted]) -> String {
    shell_words::join(commands.iter().map(|command| &**command))
}
