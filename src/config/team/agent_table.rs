//! Reading one `[agents.NAME]` table of the team file.

use std::path::{Path, PathBuf};

use agent_room_protocol::{
    Handle, Mode, Name, Redacted,
    team::{AgentSettings, EVERYONE, MAX_CONTEXT, MAX_ROLE_BYTES},
    text,
};
use agent_room_relay::SandboxGrants;
use anyhow::{Result, bail};

use super::{
    agent::{Agent, Workplace},
    keys::{AGENT_KEYS, TOP_KEYS},
    permissions::{read_allowed_commands, read_level},
    program::read_program,
    sandbox::read_sandbox,
};
use crate::config::{
    paths, text_file,
    toml_file::{Field, Table},
};

/// The keys that mean nothing for an agent on another machine.
const LOCAL_KEYS: [&str; 7] = ["command", "args", "cwd", "worktree", "headless", "permissions", "sandbox"];

pub struct AgentReader<'a> {
    /// The folder that a `cwd` is relative to.
    pub project: &'a Path,
    /// The team file's folder, which a `role_file` is relative to.
    pub file_folder: &'a Path,
    /// The handles of the whole team.
    pub handles: &'a [Handle],
    /// The commands that every agent may run.
    pub allow: &'a [Redacted],
    /// The sandbox of the whole team.
    pub sandbox: Option<&'a SandboxGrants>,
}

impl AgentReader<'_> {
    pub fn read(&self, header: &Field<'_>) -> Result<Agent> {
        let table = header.table(&AGENT_KEYS, &TOP_KEYS)?;
        let workplace = self.read_workplace(&table)?;
        let settings = AgentSettings {
            role: self.read_role(&table)?,
            may_call: table.get("may_call", |field| self.read_may_call(field))?.unwrap_or_default(),
            context: table.get("context", |field| field.integer_in(0..=MAX_CONTEXT))?,
            allow: [self.allow, &read_allowed_commands(&table)?].concat(),
            fallback: table.get("fallback", |field| self.read_handle(field, false))?,
            ..AgentSettings::default()
        };
        let mode = table.get("mode", |field| field.choice(&Mode::ALL, |mode| mode.to_string()))?;
        let mut program = read_program(header, &table, &workplace)?;
        program.permissions = table.get("permissions", |field| read_level(field, &program))?.or(program.permissions);
        // A shell runs the human's own commands.
        let inherited = self.sandbox.filter(|_| workplace != Workplace::Remote && !program.cli.is_shell());
        program.sandbox = read_sandbox(&table, self.project, inherited)?;
        Ok(Agent { name: read_name(header)?, identifier: None, mode, settings, program, workplace })
    }

    fn read_workplace(&self, table: &Table<'_>) -> Result<Workplace> {
        let is_remote = table.get("remote", Field::boolean)?.unwrap_or(false);
        let has_worktree = table.get("worktree", Field::boolean)?.unwrap_or(false);
        let cwd = table.field("cwd")?;
        if is_remote {
            if let Some(local) = LOCAL_KEYS.into_iter().find_map(|key| table.spellings(key).next()) {
                bail!(local.error(format!("a remote agent's {} is set where it runs", local.key)));
            }
            return Ok(Workplace::Remote);
        }
        if has_worktree {
            if let Some(cwd) = cwd
                && cwd.string()? != "."
            {
                bail!(cwd.error("give cwd or worktree, not both"));
            }
            return Ok(Workplace::Worktree(self.project.into()));
        }
        let Some(cwd) = cwd else { return Ok(Workplace::Folder(self.project.into())) };
        let path = read_path(cwd, self.project)?;
        match path.canonicalize() {
            Ok(folder) if folder.is_dir() => Ok(Workplace::Folder(folder)),
            _ => Err(cwd.error(format!("there is no folder {}", path.display()))),
        }
    }

    fn read_role(&self, table: &Table<'_>) -> Result<Option<Redacted>> {
        let role = match (table.field("role")?, table.field("role_file")?) {
            (Some(_), Some(role_file)) => bail!(role_file.error("give role or role_file, not both")),
            (Some(role), None) => read_inline_role(role)?,
            (None, Some(role_file)) => {
                let path = read_path(role_file, self.file_folder)?;
                text_file::read(&path, MAX_ROLE_BYTES).map_err(|error| role_file.error(format!("{error:#}")))?
            }
            (None, None) => return Ok(None),
        };
        let role = Redacted::new(role.trim());
        Ok(if role.is_empty() { None } else { Some(role) })
    }

    fn read_may_call(&self, field: &Field<'_>) -> Result<Vec<Handle>> {
        let mut callees = Vec::new();
        for item in field.list()? {
            callees.push(self.read_handle(&item, true)?);
        }
        Ok(callees)
    }

    fn read_handle(&self, field: &Field<'_>, may_be_everyone: bool) -> Result<Handle> {
        let word = field.string()?;
        let handle = Handle::typed(word.trim());
        if self.handles.contains(&handle) || (may_be_everyone && *handle == *EVERYONE) {
            return Ok(handle);
        }
        let known: Vec<&str> = self.handles.iter().map(|handle| &**handle).collect();
        Err(field.unknown_word("agent", &word, &known))
    }
}

/// The `NAME` of an `[agents.NAME]` table.
pub fn read_name(header: &Field<'_>) -> Result<Name> {
    header.key.trim_start_matches(['@', '＠']).parse().map_err(|error| header.error(error))
}

fn read_inline_role(field: &Field<'_>) -> Result<String> {
    let role = field.string()?;
    if role.len() > MAX_ROLE_BYTES {
        bail!(field.error(format!("a role can have at most {}", text::size(MAX_ROLE_BYTES as u64))));
    }
    Ok(role)
}

/// A path that may start with `~` or be relative to `base`.
fn read_path(field: &Field<'_>, base: &Path) -> Result<PathBuf> {
    Ok(base.join(paths::expand_home(Path::new(&field.string()?))))
}
