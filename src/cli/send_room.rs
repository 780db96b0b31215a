//! Finding the room that `send` posts in. A message for an agent opens it if need be, with headless agents.

use std::env;

use agent_room_protocol::{
    api::AgentsWanted,
    client::{Client, Error},
};
use anyhow::Result;

use crate::{
    app::{output, trust},
    config::{environment, paths, team::TeamFile},
    discovery::{Address, RoomChoice, locate},
    launch::task_agents::TaskAgents,
};

/// `words` is the part of the message in which a mention counts.
pub async fn client_for(choice: &RoomChoice, words: &str, has_trust_flag: bool) -> Result<Client> {
    if environment::relay_socket().is_some() || choice.server_url.is_some() || !may_bring_agents(choice, words).await? {
        return choice.client().await;
    }
    if !choice.exists(None)?
        && let Some(hint) = locate::hint_about_open_rooms()
    {
        output::warn(&format!("note: this folder has had no room, so it gets a new one; {hint}"));
    }
    // The room is opened at each attempt, because it may close while the human reads the team file.
    let attempt = async || {
        let client = choice.open(None).await?.reviving_client()?;
        match client.bring_agents(&AgentsWanted { words: words.into() }).await {
            // A server of an earlier release has no such route, and takes the message as it always has.
            Ok(()) | Err(Error::Refused { status: 404, .. }) => Ok(client),
            Err(error) => Err(error.into()),
        }
    };
    trust::with_consent(trust::shell_consent(has_trust_flag), None, attempt).await
}

/// Where this says no, `send` needs a room that is open, and takes it as it is.
async fn may_bring_agents(choice: &RoomChoice, words: &str) -> Result<bool> {
    match choice.address().await {
        // A mistake in the team file keeps no message from a room that is open.
        Ok(address) => Ok(is_on_demand_here(&address) && prompts_an_agent(words).unwrap_or_default()),
        // A mistyped `--room` must not make a new room, in which nobody would see the message.
        Err(_) => Ok(choice.is_this_projects().unwrap_or_default() && prompts_an_agent(words)?),
    }
}

fn is_on_demand_here(address: &Address) -> bool {
    let is_on_demand = address.registered().is_some_and(|found| found.entry.server.on_demand);
    is_on_demand && address.is_of_this_project().unwrap_or_default()
}

fn prompts_an_agent(words: &str) -> Result<bool> {
    let project = paths::project()?;
    let team = TeamFile::find(&project)?.map(|file| file.team()).transpose()?;
    let agents = TaskAgents::of_project(&project, team, env::var_os("PATH").as_deref())?;
    Ok(!agents.prompted_by(words).is_empty())
}
