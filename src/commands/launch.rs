//! `run`: one more agent, in a tmux session of its own.

use agent_room_protocol::{Time, api::Registration, ids};
use agent_room_relay::Cli;
use anyhow::{Result, bail, ensure};

use crate::{
    cli::{Attaching, Hosting, Kind, Run},
    locate::{self, Address},
    output,
    panes::{self, Agent},
    tmux::{self, Session},
};

pub async fn run(Run { kind, name, place, id, mode, attaching, args }: Run) -> Result<()> {
    let (cli, usual_name) = match kind {
        Kind::Claude => (Cli::Claude, "cc"),
        Kind::Codex => (Cli::Codex, "codex"),
    };
    tmux::ensure_installed()?;
    if let Some(missing) = missing(cli) {
        bail!(missing);
    }
    let mut agent = Agent::new(cli, name.or(id.clone()).map_or_else(|| usual_name.parse(), Ok)?, args);
    agent.who = Registration { identifier: id, mode, ..agent.who };

    let open = place.address().await;
    let is_up = async |address: &Address| address.client().ok()?.status().await.ok();
    let (address, is_new) = match open {
        Ok(address) if place.server.is_some() || is_up(&address).await.is_some() => (address, false),
        Err(error) if place.server.is_some() => return Err(error),
        _ => {
            let opened = locate::open(&Hosting::with_defaults(place.room).spec(true)?)?;
            (Address::of(&opened.entry), opened.is_new)
        }
    };
    let client = address.client()?;
    let owner = ids::digest(&format!("{address:?}"), 16);
    let session = free_session(&agent, client.room(), &owner)?;
    let ticket = agent.enrol(&client, &address).await?;
    let start = async {
        // The name was free, so an agent that is still in that session has exited.
        session.clear();
        let launched = Time::now();
        let panes = session.create(&owner, &[ticket.argv()?])?;
        panes::watch_start(&client, std::slice::from_ref(&agent), &panes, &[ticket], launched).await
    };
    if let Err(error) = start.await {
        session.clear();
        // The launch's own error is the one to show.
        let _ = client.leave(&ids::participant(client.room(), &agent.who.handle())).await;
        if is_new {
            let _ = client.close().await;
        }
        return Err(error);
    }
    show(&session, &attaching, &format!("@{} is in room {}", agent.who.handle(), client.room()))
}

/// `agent_room_<handle>`, unless that is another room's or the user's own.
fn free_session(agent: &Agent, room: &str, owner: &str) -> Result<Session> {
    let plain = format!("agent_room_{}", tmux::slug(&agent.who.handle()));
    let is_free = |session: &Session| session.owner().is_none_or(|found| found == owner);
    let session = Session::named(plain.clone())?;
    let session = if is_free(&session) { session } else { Session::named(format!("{plain}_{}", tmux::slug(room)))? };
    ensure!(is_free(&session), "the tmux session {} is in use; give the agent another name", session.name);
    Ok(session)
}

/// How to get a CLI, if it is not installed.
pub fn missing(cli: Cli) -> Option<String> {
    let product = cli.product().filter(|_| which::which(cli.name()).is_err())?;
    Some(format!(
        "{} (`{}`) is not installed; get it with `npm install -g {}`",
        product.title,
        cli.name(),
        product.package
    ))
}

/// Attaches, or says how to.
pub fn show(session: &Session, attaching: &Attaching, what: &str) -> Result<()> {
    if attaching.no_attach || !session.show()? {
        output::say(&format!("{what}; attach with: {}", session.how_to_attach()))?;
    }
    Ok(())
}
