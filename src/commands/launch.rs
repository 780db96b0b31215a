//! `run` and `add`: one more agent. `web`: a browser. `init` and `token --agent`: preparing for agents.

use std::{
    fs,
    io::{self, Write},
};

use agent_room_protocol::{Handle, api::Target, text};
use agent_room_relay::{Cli, Program};
use anyhow::{Context, Result, ensure};

use crate::{
    cli::{Add, Attaching, Hosting, Kind, Run, Token, Venue, Web},
    console::Style,
    credentials::Grant,
    hiring, home,
    locate::{self, Address},
    output, registry,
    team::{self, Agent, TeamFile, trust::Consent},
    tmux::{self, Session},
    web,
};

pub async fn run(Run { kind, name, place, id, attaching, outfit }: Run) -> Result<()> {
    let cli = match kind {
        Kind::Claude => Cli::Claude,
        Kind::Codex => Cli::Codex,
    };
    tmux::ensure_installed()?;
    let name = name.or(id.clone()).map_or_else(|| cli.usual_name().parse(), Ok)?;
    let agent = outfit.apply(Agent { identifier: id, ..Agent::new(name, Program::new(cli, Vec::new()))? });
    agent.ensure_installed()?;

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
    let (client, started) = (address.client()?, hiring::start(&agent, &address, outfit.resume, None).await);
    if started.is_err() && is_new {
        // The launch's own error is the one to show.
        let _ = client.close().await;
    }
    let what = format!("@{} is in room {}", agent.handle(), client.room());
    started?.map_or(Ok(()), |session| show(&session, &attaching, &what))
}

pub async fn add(Add { recruit, place }: Add) -> Result<()> {
    let consent = Consent::of(recruit.trust);
    Ok(output::say(&hiring::add(recruit, &place.address().await?, consent).await?)?)
}

pub async fn web(Web { invite, place, speaker, storage }: Web) -> Result<()> {
    if invite.revoke {
        return Ok(output::say(&web::revoke().await?)?);
    }
    let venue = Venue { room: place.room, server: place.server, data_dir: storage.data_dir, ..Venue::default() };
    let address = venue.open(false).await?.context("the room did not open")?;
    Ok(writeln!(io::stdout(), "{}", web::invite(&address, speaker.name(), &invite, Style::of_stdout()).await?)?)
}

/// Attaches, or says how to.
pub fn show(session: &Session, attaching: &Attaching, what: &str) -> Result<()> {
    if attaching.no_attach || !session.show()? {
        output::say(&format!("{what}; attach with: {}", session.how_to_attach()))?;
    }
    Ok(())
}

pub fn init() -> Result<()> {
    let (project, clis) = (home::project()?, team::installed());
    let path = project.join(team::FILE_NAME);
    ensure!(!path.exists(), "{} exists already; edit it, and `agent-room up` opens it", path.display());
    let how_to_get = Cli::PRODUCTS.into_iter().filter_map(team::missing).collect::<Vec<_>>().join("\n");
    ensure!(!clis.is_empty(), "no agent's CLI is installed:\n{how_to_get}");
    let written = fs::File::create_new(&path).and_then(|mut file| write!(file, "{}", team::template::for_clis(&clis)));
    written.with_context(|| format!("cannot write {}", path.display()))?;
    TeamFile::find(&project)?.map(|file| file.trusted(Consent::Given)).transpose()?;
    let names = text::handles(clis.iter().map(|cli| cli.usual_name()));
    Ok(output::say(&format!("wrote {} with {names}; `agent-room up` opens it", path.display()))?)
}

pub async fn token(Token { agent, revoke, room, storage }: Token) -> Result<()> {
    let Some(name) = agent else { return Ok(output::say(&home::token()?)?) };
    let (dir, room) = locate::stored(room, storage.data_dir.as_deref())?;
    let grant = Grant { data_dir: dir.0, room, agent: Handle::typed(&name) };
    if !revoke {
        return Ok(output::say(&grant.issue()?)?);
    }
    ensure!(grant.revoke()?, "@{} has no token for room {}", grant.agent, grant.room);
    if let Some(open) = registry::get(&registry::key(&grant.data_dir, &grant.room)).filter(|found| found.alive) {
        // It may never have joined.
        let _ = Address::of(&open.entry).client()?.steer("remove", &Target { agent: Some(name.to_string()) }).await;
    }
    Ok(output::say(&format!("@{}'s token for room {} no longer works", grant.agent, grant.room))?)
}
