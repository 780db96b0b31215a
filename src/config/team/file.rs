//! `agent-room.toml`.

use std::path::{Path, PathBuf};

use agent_room_protocol::{
    Handle, Mode, Name, Redacted, RoomName,
    team::{AgentSettings, EVERYONE, MAX_CONTEXT, MAX_ROLE_BYTES, Minutes, RESERVED_HANDLES, RoomLimits},
    text,
};
use agent_room_relay::{Cli, PLACEHOLDER, Patterns, Program};
use anyhow::Result;
use regex::Regex;

use super::{
    agent::{Agent, Site, Team},
    describe::describe,
};
use crate::config::{
    paths,
    toml_file::{Field, Source, Table, read_text},
    trust::{self, Consent},
};

pub const FILE_NAME: &str = "agent-room.toml";
const MAX_AGENTS: usize = 32;
/// The most that a limit on a count can be raised to.
const MAX_COUNT: usize = 1000;
const MAX_DEPTH: usize = 10;

const TOP_KEYS: [&str; 10] = [
    "room",
    "max_handoffs",
    "handoff_minutes",
    "max_runs",
    "max_minutes",
    "max_output_tokens",
    "max_delegation_depth",
    "max_parallel_runs",
    "silence_minutes",
    "agents",
];
const AGENT_KEYS: [&str; 15] = [
    "cli",
    "command",
    "args",
    "role",
    "role_file",
    "may_call",
    "mode",
    "context",
    "cwd",
    "worktree",
    "headless",
    "remote",
    "ready",
    "busy",
    "dialog",
];

pub struct TeamFile {
    pub source: Source,
    pub project: PathBuf,
}

impl TeamFile {
    /// The project's, or else the user's own.
    pub fn find(project: &Path) -> Result<Option<Self>> {
        let places = [project.join(FILE_NAME), paths::dir()?.join(FILE_NAME)];
        let source = places.iter().find(|path| path.symlink_metadata().is_ok()).map(|path| Source::read(path));
        Ok(source.transpose()?.map(|source| Self { source, project: project.into() }))
    }

    pub fn room(&self) -> Result<Option<RoomName>> {
        self.source.root()?.table(&TOP_KEYS, &[])?.get("room", Field::parsed)
    }

    pub fn team(&self) -> Result<Team> {
        let top = self.source.root()?.table(&TOP_KEYS, &[])?;
        let tables = top.all("agents").map(Field::entries).collect::<Result<Vec<_>>>()?.concat();
        let mut handles: Vec<Handle> = Vec::new();
        for table in &tables {
            let handle = Handle::of(&name(table)?);
            if handles.contains(&handle) {
                return Err(table.mistake(format!("two agents would both be @{handle}; rename one")));
            } else if RESERVED_HANDLES.contains(&&*handle) {
                return Err(table.mistake(format!("an agent cannot be called @{handle}; choose another name")));
            } else if handles.len() == MAX_AGENTS {
                return Err(table.mistake(format!("a team can have at most {MAX_AGENTS} agents")));
            }
            handles.push(handle);
        }
        let agents = tables.iter().map(|table| self.agent(table, &handles)).collect::<Result<Vec<_>>>()?;
        for (table, agent) in tables.iter().zip(&agents) {
            let is_called = |other: &&Agent| agent.settings.may_call.contains(&other.handle());
            if let Some(shell) = agents.iter().filter(is_called).find(|other| other.program.cli == Cli::Shell) {
                return Err(table.mistake(format!("@{} is a shell, which only a human may call", shell.handle())));
            }
        }
        Ok(Team { rules: rules(&top)?, agents })
    }

    /// The team, once it is trusted, and whether it became trusted by this call.
    pub fn trusted(&self, consent: Consent) -> Result<(Team, bool)> {
        let team = self.team()?;
        let is_newly_trusted = trust::confirm(&self.source.path, &describe(&team), consent)?;
        Ok((team, is_newly_trusted))
    }

    fn agent(&self, table: &Field<'_>, handles: &[Handle]) -> Result<Agent> {
        let keys = table.table(&AGENT_KEYS, &TOP_KEYS)?;
        let site = self.site(&keys)?;
        let settings = AgentSettings {
            role: self.role(&keys)?,
            may_call: keys.get("may_call", |field| callees(field, handles))?.unwrap_or_default(),
            context: keys.get("context", |field| field.count(0..=MAX_CONTEXT))?,
            ..AgentSettings::default()
        };
        let mode = keys.get("mode", |field| field.choice(&Mode::ALL, |mode| mode.to_string()))?;
        let program = program(table, &keys, site == Site::Remote)?;
        Ok(Agent { name: name(table)?, identifier: None, mode, settings, program, site })
    }

    fn role(&self, keys: &Table<'_>) -> Result<Option<Redacted>> {
        let role = match (keys.field("role")?, keys.field("role_file")?) {
            (Some(_), Some(file)) => return Err(file.mistake("give role or role_file, not both")),
            (Some(role), None) if role.text()?.len() > MAX_ROLE_BYTES => {
                return Err(role.mistake(format!("a role can have at most {}", text::size(MAX_ROLE_BYTES as u64))));
            }
            (Some(role), None) => role.text()?,
            (None, Some(file)) => {
                let path = resolve(self.source.path.parent().unwrap_or(&self.project), &file.text()?);
                read_text(&path, MAX_ROLE_BYTES).map_err(|error| file.mistake(format!("{error:#}")))?
            }
            (None, None) => String::new(),
        };
        Ok(Some(Redacted::new(role.trim())).filter(|role| !role.is_empty()))
    }

    fn site(&self, keys: &Table<'_>) -> Result<Site> {
        let is_on = |key| anyhow::Ok(keys.get(key, Field::flag)?.unwrap_or_default());
        match (is_on("remote")?, is_on("worktree")?, keys.field("cwd")?) {
            (true, ..) => {
                let local = ["command", "args", "cwd", "worktree", "headless"];
                let stray = local.into_iter().find_map(|key| keys.all(key).next());
                let refuse =
                    |key: &Field<'_>| key.mistake(format!("a remote agent's {} is set where it runs", key.name));
                stray.map_or(Ok(Site::Remote), |key| Err(refuse(key)))
            }
            (_, true, Some(cwd)) if cwd.text()? != "." => Err(cwd.mistake("give cwd or worktree, not both")),
            (_, true, _) => Ok(Site::Worktree(self.project.clone())),
            (.., Some(cwd)) => {
                let path = resolve(&self.project, &cwd.text()?);
                let folder = path.canonicalize().ok().filter(|folder| folder.is_dir());
                folder.map(Site::Folder).ok_or_else(|| cwd.mistake(format!("there is no folder {}", path.display())))
            }
            (.., None) => Ok(Site::Folder(self.project.clone())),
        }
    }
}

fn resolve(base: &Path, path: &str) -> PathBuf {
    base.join(paths::expanded(Path::new(path)))
}

fn name(table: &Field<'_>) -> Result<Name> {
    table.name.trim_start_matches(['@', '＠']).parse().map_err(|error| table.mistake(error))
}

fn rules(top: &Table<'_>) -> Result<RoomLimits> {
    let usual = RoomLimits::default();
    let count = |key, range, usual| anyhow::Ok(top.get(key, |field| field.count(range))?.unwrap_or(usual));
    let minutes = |key, usual| anyhow::Ok(top.get(key, Field::amount)?.map_or(usual, Minutes));
    Ok(RoomLimits {
        max_handoffs: count("max_handoffs", 0..=MAX_COUNT, usual.max_handoffs)?,
        handoff_minutes: minutes("handoff_minutes", usual.handoff_minutes)?,
        max_runs: count("max_runs", 1..=MAX_COUNT, usual.max_runs)?,
        max_minutes: minutes("max_minutes", usual.max_minutes)?,
        max_output_tokens: top.get("max_output_tokens", |field| Ok(field.count(1..=1_000_000_000)? as u64))?,
        max_delegation_depth: count("max_delegation_depth", 0..=MAX_DEPTH, usual.max_delegation_depth)?,
        max_parallel_runs: count("max_parallel_runs", 1..=MAX_AGENTS, usual.max_parallel_runs)?,
        silence_minutes: minutes("silence_minutes", usual.silence_minutes)?,
    })
}

fn callees(list: &Field<'_>, handles: &[Handle]) -> Result<Vec<Handle>> {
    let callee = |(item, word): (&Field<'_>, String)| match Handle::typed(word.trim()) {
        handle if handles.contains(&handle) || *handle == *EVERYONE => Ok(handle),
        _ => Err(item.unknown("agent", &word, handles.iter().map(|handle| &**handle))),
    };
    list.items().iter().zip(list.words()?).map(callee).collect()
}

fn program(table: &Field<'_>, keys: &Table<'_>, is_remote: bool) -> Result<Program> {
    let cli = keys.get("cli", |field| field.choice(&Cli::OFFERED, |cli| cli.name().into()))?;
    let cli = cli.or(is_remote.then_some(Cli::Custom));
    let cli = cli.ok_or_else(|| table.mistake(format!("{} needs a cli, such as cli = \"claude\"", table.name)))?;
    let kind = cli.name();
    let mut program = Program::new(cli, Vec::new());
    let args = keys.get("args", Field::words)?.unwrap_or_default();
    if let Some(headless) = keys.field("headless")? {
        program.headless = headless.flag()?;
        if !(if program.headless { cli.can_be_headless() } else { cli.can_have_pane() }) {
            let always = if program.headless { "always has a pane" } else { "is always headless" };
            return Err(headless.mistake(format!("cli = \"{kind}\" {always}; leave this line out")));
        }
    }
    if let Some(command) = keys.field("command")? {
        program.command = command.words()?;
        if cli.product().is_some() {
            return Err(command.mistake(format!("cli = \"{kind}\" runs `{kind}`; its flags go in args")));
        } else if cli == Cli::Command
            && !program.command.iter().chain(&args).skip(1).any(|arg| arg.contains(PLACEHOLDER))
        {
            return Err(command.mistake(format!("command needs {PLACEHOLDER} in one of its arguments")));
        }
    }
    let pattern = |key| keys.get(key, |field| pattern(field, cli));
    program.patterns = Patterns { ready: pattern("ready")?, busy: pattern("busy")?, dialog: pattern("dialog")? };
    program.args = args.into_iter().map(Into::into).collect();
    let lacks = |what: &str| Err(table.mistake(format!("cli = \"{kind}\" needs {what}")));
    match cli {
        _ if is_remote => Ok(program),
        _ if cli.needs_command() && program.command.is_empty() => lacks("command = [\"program\", \"argument\"]"),
        Cli::Custom if program.patterns.ready.is_none() => {
            lacks("ready, a pattern for its empty prompt, such as '^> '")
        }
        _ => Ok(program),
    }
}

fn pattern(field: &Field<'_>, cli: Cli) -> Result<String> {
    let pattern = field.text()?;
    match Regex::new(&pattern) {
        _ if cli != Cli::Custom => Err(field.mistake(format!("{} is only for cli = \"custom\"", field.name))),
        Ok(regex) if regex.is_match("") => Err(field.mistake(format!("{} matches any screen", field.name))),
        Ok(_) => Ok(pattern),
        Err(error) => Err(field.mistake(error)),
    }
}
