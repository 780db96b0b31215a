//! A project's files can start programs, so they run only once the human has seen what they say. The user's own
//! files, under `~/.agent-room`, need no confirming.

use std::{
    fs,
    io::{self, IsTerminal, Write},
    path::{Path, PathBuf},
};

use agent_room_archives::private_file;
use agent_room_protocol::{Mode, ids, text};
use anyhow::{Context, Result, bail, ensure};

use super::team::{Agent, Site, Team, TeamFile};
use crate::{app::output, config::paths};

/// How a file that is new or has changed gets its yes.
#[derive(Clone, Copy, PartialEq)]
pub enum Consent {
    /// By `--trust`.
    Given,
    Ask,
    /// The keyboard is in other use, so the human is shown it and told to add `--trust`.
    Tell,
    /// The human is at a page, which cannot let a program run.
    Elsewhere,
}

impl Consent {
    pub fn of(trust: bool) -> Self {
        match (trust, io::stdin().is_terminal()) {
            (true, _) => Self::Given,
            (false, true) => Self::Ask,
            (false, false) => Self::Tell,
        }
    }
}

/// Returns whether the file was new or had changed. `meaning` is all that it says, as the human is shown it.
pub fn confirm(path: &Path, meaning: &str, consent: Consent) -> Result<bool> {
    let (record, digest) = (record(path)?, ids::digest(meaning, 64));
    let known = fs::read_to_string(&record).ok();
    if path.starts_with(paths::dir()?) || known.as_ref() == Some(&digest) {
        return Ok(false);
    }
    let news = if known.is_some() { "has changed" } else { "is new to you" };
    let shown = format!("{} {news}. It says:\n\n{}\n", path.display(), text::escaped(meaning));
    match consent {
        Consent::Given => {}
        Consent::Tell => bail!("{shown}\nIf you trust that, add --trust."),
        Consent::Elsewhere => bail!("{} {news}; confirm it in a terminal first, with the same command", path.display()),
        Consent::Ask => {
            output::warn(&shown);
            write!(io::stderr(), "Trust it, and run it? [y/N] ")?;
            let answer = io::stdin().lines().next().transpose()?.unwrap_or_default();
            ensure!(["y", "yes"].contains(&&*answer.trim().to_lowercase()), "nothing was started");
        }
    }
    let written = private_file().write(true).truncate(true).open(&record).and_then(|mut file| write!(file, "{digest}"));
    written.with_context(|| format!("cannot write {}", record.display()))?;
    Ok(true)
}

fn record(path: &Path) -> Result<PathBuf> {
    Ok(paths::folder("trusted")?.join(ids::digest(&path.to_string_lossy(), 32)))
}

impl TeamFile {
    /// The team, once it is trusted, and whether that is only now.
    pub fn trusted(&self, consent: Consent) -> Result<(Team, bool)> {
        let team = self.team()?;
        let is_news = confirm(&self.source.path, &describe(&team), consent)?;
        Ok((team, is_news))
    }
}

/// Made from what was read and not from the file's text, so that no layout or comment can hide a thing.
pub fn describe(team: &Team) -> String {
    let agents = team.agents.iter().map(describe_agent);
    agents.chain([format!("limits: {}", team.rules)]).collect::<Vec<_>>().join("\n")
}

fn describe_agent(agent: &Agent) -> String {
    let (program, settings) = (&agent.program, &agent.settings);
    let own = program.cli.product().map(|_| program.cli.name().into());
    let args = program.args.iter().map(|arg| arg.to_string_lossy().into_owned());
    let argv: Vec<String> = own.into_iter().chain(program.command.iter().cloned()).chain(args).collect();
    let patterns = [&program.patterns.ready, &program.patterns.busy, &program.patterns.dialog];
    let facts = [
        ("runs", Some(shell_words::join(argv)).filter(|argv| !argv.is_empty() && agent.site != Site::Remote)),
        (
            "in",
            Some(match &agent.site {
                Site::Folder(folder) => folder.display().to_string(),
                Site::Worktree(_) => "a git worktree of its own".into(),
                Site::Remote => "a terminal on another machine".into(),
            }),
        ),
        ("mode", agent.mode.filter(|mode| *mode != Mode::default()).map(|mode| mode.to_string())),
        ("may call", (!settings.may_call.is_empty()).then(|| text::handles(&settings.may_call))),
        ("patterns", patterns[0].as_ref().map(|_| shell_words::join(patterns.into_iter().flatten()))),
        ("role", settings.role.as_ref().map(ToString::to_string)),
    ];
    let line = |(name, fact): (&str, Option<String>)| Some(format!("\n  {name}: {}", indented(&fact?)));
    let kind = format!("{}{}", program.cli.name(), if program.headless { ", headless" } else { "" });
    format!("@{} ({kind}){}", agent.handle(), facts.into_iter().filter_map(line).collect::<String>())
}

/// Later lines cannot pass for facts of their own, and empty ones cannot push a fact off the screen.
pub fn indented(text: &str) -> String {
    text.lines().filter(|line| !line.trim().is_empty()).collect::<Vec<_>>().join("\n    | ")
}
