//! What runs in our panes, and how a launcher gets it there.
//!
//! A tmux server may be days old, and gives panes its own environment. So each pane starts from a private file that
//! holds the launcher's, and no value of that goes into an argv.

use std::{
    env,
    ffi::OsString,
    fs,
    io::Write,
    os::unix::process::CommandExt,
    path::{Path, PathBuf},
    process::Command,
    time::{Duration, Instant},
};

use agent_room_protocol::{
    Name, Participant, Role, Time,
    api::{AgentState, AgentStatus, Member, Registration},
    client::Client,
    text,
};
use agent_room_relay::Cli;
use anyhow::{Context, Result, bail};
use serde::{Deserialize, Serialize};
use tempfile::TempPath;

use crate::{home, locate::Address, spawn, tmux::Pane};

/// What tmux tells a pane about itself.
const PANE_VARIABLES: [&str; 5] = ["TERM", "TERM_PROGRAM", "TERM_PROGRAM_VERSION", "TMUX", "TMUX_PANE"];
/// What would describe the launcher's terminal in its place.
const SIZE_VARIABLES: [&str; 2] = ["COLUMNS", "LINES"];

/// How long a launcher watches for an agent that fails at once, and how long a pane may take to start at all.
const WATCH: Duration = Duration::from_secs(3);
const START_PATIENCE: Duration = Duration::from_secs(20);

#[derive(Serialize, Deserialize)]
struct Start {
    directory: OsString,
    environment: Vec<(OsString, OsString)>,
    args: Vec<OsString>,
}

/// The file from which a pane starts. The pane removes it, and so does a launcher that gives up.
pub struct Ticket(TempPath);

impl Ticket {
    /// For running `agent-room COMMAND JOB -- ARGS` as this process would.
    pub fn new(command: &str, job: &impl Serialize, extra: &[OsString]) -> Result<Self> {
        let mut args = vec![command.into(), serde_json::to_string(job)?.into(), "--".into()];
        args.extend_from_slice(extra);
        let start = Start { directory: env::current_dir()?.into(), environment: env::vars_os().collect(), args };
        let mut file = tempfile::Builder::new().prefix("pane-").tempfile_in(home::folder("run")?)?;
        file.write_all(&serde_json::to_vec(&start)?)?;
        Ok(Self(file.into_temp_path()))
    }

    pub fn argv(&self) -> Result<[OsString; 3]> {
        Ok([spawn::exe()?.into(), "pane".into(), self.0.as_os_str().into()])
    }

    fn is_used(&self) -> bool {
        !self.0.exists()
    }
}

/// Becomes the program that a ticket describes.
pub fn start(file: &Path) -> Result<()> {
    let Start { directory, environment, args } = serde_json::from_slice(&fs::read(file)?)?;
    fs::remove_file(file)?;
    let is_among = |names: &[&str], name: &OsString| names.iter().any(|listed| name == listed);
    let launchers = environment
        .into_iter()
        .filter(|(name, _)| !is_among(&PANE_VARIABLES, name) && !is_among(&SIZE_VARIABLES, name));
    let own = env::vars_os().filter(|(name, _)| is_among(&PANE_VARIABLES, name));
    let error =
        Command::new(spawn::exe()?).args(args).current_dir(&directory).env_clear().envs(launchers.chain(own)).exec();
    Err(error).with_context(|| format!("cannot start in {}", PathBuf::from(directory).display()))
}

/// The job of an agent's pane.
#[derive(Serialize, Deserialize)]
pub struct RelayJob {
    pub address: Address,
    pub agent: Registration,
    pub cli: Cli,
}

/// An agent that is to be launched.
pub struct Agent {
    pub who: Registration,
    pub cli: Cli,
    pub args: Vec<OsString>,
}

impl Agent {
    pub fn new(cli: Cli, name: Name, args: Vec<OsString>) -> Self {
        let who = Registration {
            client: cli.name().parse().ok(),
            confirmed: Some(false),
            relayed: true,
            ..Registration::new(name, Role::Agent)
        };
        Self { who, cli, args }
    }

    /// Takes the agent's name in the room, so that a mention finds it from the first second.
    pub async fn enrol(&self, client: &Client, address: &Address) -> Result<Ticket> {
        let handle = self.who.handle();
        let is_person = |who: &Participant| who.identifier == handle && who.role == Role::Human && who.is_online();
        if client.status().await?.participants.iter().any(|member| is_person(&member.participant)) {
            bail!("@{handle} is a person in this room; give the agent another name");
        }
        client.register(&self.who).await?;
        Ticket::new("relay", &RelayJob { address: address.clone(), agent: self.who.clone(), cli: self.cli }, &self.args)
    }
}

/// Titles the panes, and waits until every pane has started and the agents are up, or have at least not failed at once.
pub async fn watch_start(
    client: &Client,
    agents: &[Agent],
    panes: &[Pane],
    tickets: &[Ticket],
    launched: Time,
) -> Result<()> {
    for (agent, pane) in agents.iter().zip(panes) {
        pane.title(&format!("@{} ({})", agent.who.handle(), agent.cli.name()))?;
    }
    let start = Instant::now();
    loop {
        let members = client.status().await?.participants;
        let mut settled = tickets.iter().all(Ticket::is_used);
        for (agent, pane) in agents.iter().zip(panes) {
            let (handle, program) = (agent.who.handle(), agent.cli.name());
            // An agent that had exited before keeps its name until the new relay links.
            let is_new = |status: &AgentStatus| status.state != AgentState::Exited || status.since >= launched;
            let member = members
                .iter()
                .find(|member| member.participant.identifier == handle && member.agent.as_ref().is_some_and(is_new));
            match member {
                Some(Member { agent: Some(status), .. }) if status.state == AgentState::Exited => bail!(
                    "@{handle} ({program}) exited at once ({}); run `{program}` by itself to fix that, and try again",
                    status.detail.as_deref().unwrap_or_default()
                ),
                Some(Member { agent: Some(status), participant, .. }) => {
                    settled &= participant.confirmed == Some(true)
                        || status.state != AgentState::Starting
                        || start.elapsed() > WATCH;
                }
                _ if start.elapsed() > START_PATIENCE => {
                    bail!("@{handle}'s pane did not start: {}", text::one_line(&pane.text().unwrap_or_default(), 500));
                }
                _ => settled = false,
            }
        }
        if settled || start.elapsed() > START_PATIENCE * 2 {
            return Ok(());
        }
        tokio::time::sleep(Duration::from_millis(30)).await;
    }
}
