//! The shell forms of the prompt's commands.

use agent_room_protocol::{RequestId, Time, api::AgentTarget};
use anyhow::Result;

use crate::{
    app::{
        actions::{self, Answer},
        output,
    },
    cli::{self, Deny, RoomArgs, SetMode, Status, TaskArgs},
    config::environment,
    discovery::{locate::Address, registry},
};

pub async fn status(Status { place, json }: Status) -> Result<()> {
    let venue = TaskArgs { room: place.room.clone(), ..TaskArgs::default() };
    let status = match async { anyhow::Ok(place.client().await?.status().await?) }.await {
        // A task that waits for the human outlasts its server.
        Err(error)
            if place.server.is_none()
                && environment::relay_socket().is_none()
                && venue.has_unfinished_tasks().unwrap_or_default() =>
        {
            venue.open(true).await?.ok_or(error)?.client()?.status().await?
        }
        status => status?,
    };
    if json {
        return Ok(output::json(&status)?);
    }
    output::say(&format!("room {}", status.room))?;
    let lines = crate::app::status::participant_lines(&status, Time::now())
        .into_iter()
        .chain(crate::app::status::need_lines(&status));
    Ok(lines.into_iter().try_for_each(|line| output::say(&line))?)
}

pub async fn steer(action: &str, place: &RoomArgs, agent: Option<String>) -> Result<()> {
    Ok(output::say(&place.client().await?.steer(action, &AgentTarget { agent }).await?.summary)?)
}

pub async fn mode(SetMode { agent, mode, place }: SetMode) -> Result<()> {
    Ok(output::say(&actions::set_mode(&place.client().await?, &agent, mode).await?)?)
}

pub async fn allow(cli::Answer { agent, request, place }: cli::Answer) -> Result<()> {
    answer(Answer { allow: true, agent, task: None, reason: None, name: environment::user_name() }, request, place)
        .await
}

pub async fn deny(Deny { words, request, place, speaker }: Deny) -> Result<()> {
    answer(Answer::denial(&words.join(" "), speaker.name()), request, place).await
}

async fn answer(answer: Answer, request: Option<RequestId>, place: RoomArgs) -> Result<()> {
    let is_meant = |id: &RequestId| request.as_ref().is_none_or(|request| request == id);
    Ok(output::say(&answer.give(&place.client().await?, is_meant).await?)?)
}

pub async fn stop(place: RoomArgs) -> Result<()> {
    let address = place.address().await?;
    // A room whose server has died is opened once more, so that it gets its archive and its agents end.
    if let Address::Local { key, .. } = &address
        && let Some(dead) = registry::get(key).filter(|found| !found.alive)
    {
        if !dead.entry.is_own() {
            return registry::forget(key);
        }
        crate::discovery::locate::reopen(dead.entry)?;
    }
    let client = address.client()?;
    let archived = client.close().await?;
    output::say(&format!("closed room {}", client.room()))?;
    Ok(output::archived(&archived)?)
}
