//! `--here`: an agent in the terminal of the command that starts it, with no tmux.

use std::io::{self, IsTerminal};

use agent_room_protocol::{ParticipantId, RelayId, client::Client, ids};
use anyhow::{Context, Result, ensure};

use super::agent_start;
use crate::{config::team::Agent, discovery::Address};

pub fn ensure_terminal() -> Result<()> {
    ensure!(
        io::stdin().is_terminal() && io::stdout().is_terminal(),
        "--here needs a terminal, and not a pipe or a file"
    );
    Ok(())
}

/// Runs the agent's relay in this process, until the human quits it or the room closes. Returns what to tell the human.
pub async fn run(agent: &Agent, address: &Address, resume: bool) -> Result<String> {
    let handle = agent.handle();
    ensure!(agent.needs_terminal(), "@{handle} needs no terminal on this machine; leave --here out");
    let client = address.client()?;
    let job = agent_start::enrol(agent, &client, address, resume).await?.context("it has no terminal")?;
    let outcome = job.run(RelayId::generate(), ids::random_hex(8), Box::new(|_| ())).await;
    if outcome.is_err() {
        // The relay's own error is the one to show.
        let _ = leave_if_never_started(&client, &ParticipantId::of(client.room(), &handle)).await;
    }
    outcome.map(|()| format!("@{handle} has left room {}", client.room()))
}

/// The name may be another relay's by now.
async fn leave_if_never_started(client: &Client, id: &ParticipantId) -> Result<()> {
    let members = client.status().await?.participants;
    if members.iter().any(|member| member.participant.id == *id && member.agent.is_none()) {
        client.leave(id).await?;
    }
    Ok(())
}
