//! The checks that `doctor` runs.

use std::{fmt, io::Write, os::unix::fs::PermissionsExt, path::Path};

use agent_room_protocol::{
    Time,
    api::{Member, RoomStatus},
    text,
};
use agent_room_relay::{
    Cli,
    version::{is_older, printed_version},
};
use anyhow::Result;

use super::notify;
use crate::{
    config::{
        paths,
        team::{self, Agent, TeamFile},
    },
    discovery::{
        Address, hub,
        registry::{self, Entry, Found},
    },
    launch::tmux,
};

const OLDEST_TMUX: &str = "3.2";

pub enum Finding {
    Fine(String),
    Warning(String),
    Problem(String),
}
use Finding::{Fine, Problem, Warning};

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Fine(line) => write!(f, "ok       {line}"),
            Warning(line) => write!(f, "warning  {line}"),
            Problem(line) => write!(f, "problem  {line}"),
        }
    }
}

pub fn problem(error: anyhow::Error) -> Finding {
    Problem(format!("{error:#}"))
}

pub async fn run_all(data_dir: Option<&Path>) -> Result<Vec<Finding>> {
    // The CLIs are asked at the same time, because some take seconds to say their version.
    let cli_checks: Vec<_> = Cli::products().into_iter().map(|cli| tokio::spawn(check_cli(cli))).collect();
    let mut findings = vec![Fine(format!("agent-room {}", env!("CARGO_PKG_VERSION"))), check_tmux().await];
    for check in cli_checks {
        findings.extend(check.await?);
    }
    findings.extend(check_team_file().unwrap_or_else(|error| Some(problem(error))));
    findings.extend(notify::check_config().map_or_else(|error| Some(problem(error)), |line| line.map(Fine)));
    findings.push(paths::data_dir(data_dir).map_or_else(problem, |dir| check_data_dir(&dir)));
    let rooms = registry::all();
    if rooms.is_empty() {
        findings.push(Fine("no room is open".into()));
    }
    for room in rooms {
        findings.extend(check_room(room).await);
    }
    if let Some(hub) = hub::running() {
        findings.push(Fine(format!("the list of all rooms, at {} (pid {})", hub.url(), hub.pid)));
    }
    Ok(findings)
}

async fn check_tmux() -> Finding {
    if let Err(missing) = tmux::ensure_installed("give `trio`, `up`, `run` and `add` the flag --here") {
        return problem(missing);
    }
    let Some(found) = printed_version(&["tmux".into(), "-V".into()]).await else {
        return Warning("tmux does not say its version".into());
    };
    if is_older(&found, OLDEST_TMUX) {
        Problem(format!("tmux {found} is too old; install {OLDEST_TMUX} or later"))
    } else {
        Fine(format!("tmux {found} (needs {OLDEST_TMUX} or later)"))
    }
}

async fn check_cli(cli: Cli) -> Option<Finding> {
    let product = cli.product()?;
    if let Some(hint) = team::install_hint(cli) {
        // A CLI that is not expected is needed only if a team file names it.
        return product.is_expected.then_some(Warning(hint));
    }
    let title = product.title;
    Some(match printed_version(&[cli.name().into(), "--version".into()]).await {
        Some(found) if found == product.tested => Fine(format!("{title} {found}, the tested version")),
        Some(found) if let Some(why) = product.why_too_old(&found) => Warning(why),
        Some(found) => Warning(format!(
            "{title} {found}; tested with {}. If mentions are held at a screen that is not recognised, /force sends them",
            product.tested
        )),
        None => Problem(format!("{title} does not say its version; run `{} --version` to see why", cli.name())),
    })
}

fn check_team_file() -> Result<Option<Finding>> {
    let Some(file) = TeamFile::find(&paths::project()?)? else { return Ok(None) };
    let agents = file.team()?.agents;
    for agent in &agents {
        agent.ensure_installed()?;
    }
    let names = if agents.is_empty() { "no agents".into() } else { text::handles(agents.iter().map(Agent::handle)) };
    Ok(Some(Fine(format!("team file {}: {names}", file.source.path.display()))))
}

fn check_data_dir(dir: &Path) -> Finding {
    let subject = format!("data directory {}", dir.display());
    let Ok(metadata) = dir.metadata() else { return Fine(format!("{subject} is made on first use")) };
    if let Err(error) = tempfile::tempfile_in(dir).and_then(|mut file| file.write_all(&[0; 8192])) {
        Problem(format!("{subject} cannot be written: {error}"))
    } else if metadata.permissions().mode() & 0o077 != 0 {
        Warning(format!("{subject} is open to other users; run chmod 700 on it"))
    } else {
        Fine(subject)
    }
}

async fn check_room(Found { entry, is_alive }: Found) -> Vec<Finding> {
    let subject = format!("room {} in {}", entry.room, entry.server.project.display());
    if !is_alive {
        let advice = "`agent-room trio` opens it again, and `agent-room stop` archives it";
        return vec![Warning(format!("{subject}: its server died; {advice}"))];
    }
    let status = match fetch_status(&entry).await {
        Ok(status) => status,
        Err(error) => return vec![problem(error.context(subject))],
    };
    let mut findings = vec![Fine(format!("{subject}, at {} (pid {})", entry.url, entry.pid))];
    findings.extend(status.problems.into_iter().map(Problem));
    findings.extend(status.warnings.into_iter().map(Warning));
    findings.extend(status.participants.iter().filter_map(check_agent));
    findings
}

async fn fetch_status(entry: &Entry) -> Result<RoomStatus> {
    Ok(Address::of(entry).client()?.status().await?)
}

fn check_agent(member: &Member) -> Option<Finding> {
    let agent = member.agent.as_ref()?;
    let line = format!(
        "  @{} ({}): input is sent by {}; {}",
        member.participant.identifier,
        text::one_line(&member.participant.client, 20),
        agent.via,
        agent.status_line(member.waiting, Time::now())
    );
    Some(match member.held {
        Some(reason) => Warning(format!("{line}; held: {}", reason.why())),
        None => Fine(line),
    })
}
