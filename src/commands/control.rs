//! The shell forms of the prompt's commands.

use agent_room_protocol::{Time, api::Target};
use anyhow::Result;

use crate::{
    actions::{self, Answer},
    cli::{self, Deny, Place, SetMode, Status},
    locate::Address,
    output, registry, settings,
};

pub async fn status(Status { place, json }: Status) -> Result<()> {
    let status = place.client().await?.status().await?;
    if json {
        return Ok(output::json(&status)?);
    }
    output::say(&format!("room {}", status.room))?;
    actions::roster(&status, Time::now()).iter().try_for_each(|line| output::say(line))?;
    Ok(())
}

pub async fn steer(action: &str, place: &Place, agent: Option<String>) -> Result<()> {
    Ok(output::say(&place.client().await?.steer(action, &Target { agent }).await?.summary)?)
}

pub async fn mode(SetMode { agent, mode, place }: SetMode) -> Result<()> {
    Ok(output::say(&actions::set_mode(&place.client().await?, &agent, mode).await?)?)
}

pub async fn allow(cli::Answer { agent, request, place }: cli::Answer) -> Result<()> {
    answer(Answer { allow: true, agent, reason: None, name: settings::user_name() }, request, place).await
}

pub async fn deny(Deny { words, request, place, speaker }: Deny) -> Result<()> {
    answer(Answer::denial(&words.join(" "), speaker.name()), request, place).await
}

async fn answer(answer: Answer, request: Option<String>, place: Place) -> Result<()> {
    let is_meant = |id: &str| request.as_ref().is_none_or(|request| request == id);
    Ok(output::say(&answer.give(&place.client().await?, is_meant).await?)?)
}

pub async fn stop(place: Place) -> Result<()> {
    let address = place.address().await?;
    // A room whose server has died is opened once more, so that it gets its archive and its agents end.
    if let Address::Local { key, .. } = &address
        && let Some(dead) = registry::get(key).filter(|found| !found.alive)
    {
        if !dead.entry.is_own() {
            return registry::forget(key);
        }
        crate::locate::open(&crate::server::Spec { any_port: true, on_demand: true, ..dead.entry.server })?;
    }
    let client = address.client()?;
    let archived = client.close().await?;
    output::say(&format!("closed room {}", client.room()))?;
    Ok(output::archived(&archived)?)
}
