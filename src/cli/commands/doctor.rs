//! `doctor`: what is installed against what was tested, and how each open room is doing.

use std::{
    os::unix::fs::PermissionsExt,
    path::Path,
    process::{ExitCode, Stdio},
    time::Duration,
};

use agent_room_protocol::{Time, text};
use agent_room_relay::Cli;
use anyhow::Result;
use tokio::{process::Command, time::timeout};

use crate::{
    app::output,
    cli::args::DataDirArgs,
    config::{
        paths,
        team::{self, TeamFile},
    },
    discovery::{
        Address,
        registry::{self, Found},
    },
    launch::tmux,
};

const OLDEST_TMUX: [u32; 2] = [3, 2];
const VERSION_TIMEOUT: Duration = Duration::from_secs(20);

enum Finding {
    Fine(String),
    Warning(String),
    Problem(String),
}
use Finding::{Fine, Problem, Warning};

pub async fn run(storage: DataDirArgs) -> Result<ExitCode> {
    // The CLIs are asked at the same time, because some take seconds to say their version.
    let cli_checks: Vec<_> = Cli::products().into_iter().map(|cli| tokio::spawn(check_cli(cli))).collect();
    let mut findings = vec![Fine(format!("agent-room {}", env!("CARGO_PKG_VERSION"))), check_tmux().await];
    for check in cli_checks {
        findings.extend(check.await?);
    }
    findings.extend(check_team());
    findings.push(
        paths::data_dir(storage.data_dir.as_deref())
            .map_or_else(|error| Problem(format!("{error:#}")), |dir| check_data(&dir)),
    );
    let rooms = registry::all();
    if rooms.is_empty() {
        findings.push(Fine("no room is open".into()));
    }
    for room in rooms {
        findings.extend(check_room(room).await);
    }
    for finding in &findings {
        output::say(&match finding {
            Fine(line) => format!("ok       {line}"),
            Warning(line) => format!("warning  {line}"),
            Problem(line) => format!("problem  {line}"),
        })?;
    }
    Ok(u8::from(findings.iter().any(|finding| matches!(finding, Problem(_)))).into())
}

/// The first word that starts with a digit in what `program` says of its version.
async fn version(program: &str, flag: &str) -> Option<String> {
    let mut command = Command::new(program);
    let output = timeout(VERSION_TIMEOUT, command.arg(flag).stdin(Stdio::null()).kill_on_drop(true).output())
        .await
        .ok()?
        .ok()?;
    let said = String::from_utf8_lossy(&output.stdout);
    said[said.find(|c: char| c.is_ascii_digit())?..].split_whitespace().next().map(Into::into)
}

async fn check_tmux() -> Finding {
    if let Err(missing) = tmux::ensure_installed() {
        return Problem(missing.to_string());
    }
    let Some(found) = version("tmux", "-V").await else { return Warning("tmux does not say its version".into()) };
    let numbers: Vec<u32> = found.split(|c: char| !c.is_ascii_digit()).filter_map(|part| part.parse().ok()).collect();
    let [major, minor] = OLDEST_TMUX;
    match numbers[..] >= OLDEST_TMUX[..] {
        true => Fine(format!("tmux {found} (needs {major}.{minor} or later)")),
        false => Problem(format!("tmux {found} is too old; install {major}.{minor} or later")),
    }
}

async fn check_cli(cli: Cli) -> Option<Finding> {
    let (product, program) = (cli.product()?, cli.name());
    let (title, tested) = (product.title, product.tested);
    Some(match (team::install_hint(cli), version(program, "--version").await) {
        // No command needs it unless a team file names it.
        (Some(_), _) if !product.is_expected => return None,
        (Some(missing), _) => Warning(missing),
        (None, Some(found)) if found == tested => Fine(format!("{title} {found}, the tested version")),
        (None, Some(found)) => Warning(format!(
            "{title} {found}; tested with {tested}. If mentions are held at a screen that is not recognised, /force sends them"
        )),
        (None, None) => Problem(format!("{title} does not say its version; run `{program} --version` to see why")),
    })
}

fn check_team() -> Option<Finding> {
    let check = |file: TeamFile| {
        let agents = file.team()?.agents;
        agents.iter().try_for_each(team::Agent::ensure_installed)?;
        let names =
            if agents.is_empty() { "no agents".into() } else { text::handles(agents.iter().map(team::Agent::handle)) };
        Ok(Fine(format!("team file {}: {names}", file.source.path.display())))
    };
    let found = paths::project().and_then(|project| TeamFile::find(&project)).transpose()?;
    Some(found.and_then(check).unwrap_or_else(|error| Problem(format!("{error:#}"))))
}

fn check_data(dir: &Path) -> Finding {
    let place = format!("data directory {}", dir.display());
    match (dir.metadata(), tempfile::tempfile_in(dir)) {
        (Err(_), _) => Fine(format!("{place} is made on first use")),
        (_, Err(error)) => Problem(format!("{place} cannot be written: {error}")),
        (Ok(folder), _) if folder.permissions().mode() & 0o077 != 0 => {
            Warning(format!("{place} is open to other users; run chmod 700 on it"))
        }
        _ => Fine(place),
    }
}

async fn check_room(Found { entry, is_alive }: Found) -> Vec<Finding> {
    let place = format!("room {} in {}", entry.room, entry.server.project.display());
    if !is_alive {
        return vec![Warning(format!(
            "{place}: its server died; `agent-room trio` opens it again, and `agent-room stop` archives it"
        ))];
    }
    let status = match async { anyhow::Ok(Address::of(&entry).client()?.status().await?) }.await {
        Ok(status) => status,
        Err(error) => return vec![Problem(format!("{place}: {error:#}"))],
    };
    let mut findings = vec![Fine(format!("{place}, at {} (pid {})", entry.url, entry.pid))];
    findings.extend(status.warnings.into_iter().map(Warning));
    for member in status.participants {
        let (who, Some(agent)) = (member.participant, member.agent) else { continue };
        let (client, glance) = (text::one_line(&who.client, 20), agent.status_line(member.waiting, Time::now()));
        let line = format!("  @{} ({client}): prompts go in by {}; {glance}", who.identifier, agent.via);
        findings
            .push(member.held.map_or(Fine(line.clone()), |reason| Warning(format!("{line}; held: {}", reason.why()))));
    }
    findings
}
