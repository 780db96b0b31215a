//! Letting others in: `web` for a browser, and `token` for a script or a remote agent.

use std::io::{self, Write};

use agent_room_protocol::{Handle, api::AgentTarget};
use anyhow::{Context, Result, ensure};

use crate::{
    app::{output, render::Style, web_link},
    cli::{TaskArgs, Token, Web},
    config::paths,
    discovery::{
        locate::{self, Address},
        registry,
    },
    server::auth::credentials::AgentToken,
};

pub async fn web(Web { invite, place, speaker, storage }: Web) -> Result<()> {
    if invite.revoke {
        return Ok(output::say(&web_link::revoke().await?)?);
    }
    let venue = TaskArgs { room: place.room, server: place.server, data_dir: storage.data_dir, ..TaskArgs::default() };
    let address = venue.open(false).await?.context("the room did not open")?;
    Ok(writeln!(io::stdout(), "{}", web_link::invite(&address, speaker.name(), &invite, Style::of_stdout()).await?)?)
}

pub async fn token(Token { agent, revoke, room, storage }: Token) -> Result<()> {
    let Some(name) = agent else { return Ok(output::say(&paths::token()?)?) };
    let (dir, room) = locate::stored(room, storage.data_dir.as_deref())?;
    let grant = AgentToken { data_dir: dir.0, room, agent: Handle::typed(&name) };
    if !revoke {
        return Ok(output::say(&grant.issue()?)?);
    }
    ensure!(grant.revoke()?, "@{} has no token for room {}", grant.agent, grant.room);
    if let Some(open) = registry::live(&registry::key(&grant.data_dir, &grant.room)) {
        // It may never have joined.
        let _ = Address::of(&open).client()?.steer("remove", &AgentTarget { agent: Some(name.to_string()) }).await;
    }
    Ok(output::say(&format!("@{}'s token for room {} no longer works", grant.agent, grant.room))?)
}
