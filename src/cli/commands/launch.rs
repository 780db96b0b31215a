//! Bringing agents in: `run`, `add`, and `init` for a whole team.

use std::{fs, io::Write};

use agent_room_protocol::text;
use agent_room_relay::{Cli, Program};
use anyhow::{Context, Result, ensure};

use crate::{
    app::{output, trust_prompt},
    cli::{Add, AttachArgs, Run, ServerArgs},
    config::{
        paths,
        team::{self, Agent, TeamFile},
        trust::Consent,
    },
    discovery::locate::{self, Address},
    launch::{
        enrol,
        tmux::{self, Session},
    },
};

pub async fn run(Run { cli, name, place, id, attaching, outfit }: Run) -> Result<()> {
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
            let opened = locate::open(&ServerArgs::with_defaults(place.room).spec(true)?)?;
            (Address::of(&opened.entry), opened.is_new)
        }
    };
    let (client, started) = (address.client()?, enrol::start(&agent, &address, outfit.resume, None).await);
    if started.is_err() && is_new {
        // The launch's own error is the one to show.
        let _ = client.close().await;
    }
    let what = format!("@{} is in room {}", agent.handle(), client.room());
    started?.map_or(Ok(()), |session| show(&session, &attaching, &what))
}

pub async fn add(Add { recruit, place }: Add) -> Result<()> {
    let consent = trust_prompt::consent(recruit.trust);
    Ok(output::say(&enrol::add(recruit, &place.address().await?, consent).await?)?)
}

/// Attaches, or says how to.
pub fn show(session: &Session, attaching: &AttachArgs, what: &str) -> Result<()> {
    if attaching.no_attach || !session.show()? {
        output::say(&format!("{what}; attach with: {}", session.how_to_attach()))?;
    }
    Ok(())
}

pub fn init() -> Result<()> {
    let (project, clis) = (paths::project()?, team::installed_clis());
    let path = project.join(team::FILE_NAME);
    ensure!(!path.exists(), "{} exists already; edit it, and `agent-room up` opens it", path.display());
    let how_to_get = Cli::products().into_iter().filter_map(team::install_hint).collect::<Vec<_>>().join("\n");
    ensure!(!clis.is_empty(), "no agent's CLI is installed:\n{how_to_get}");
    let written = fs::File::create_new(&path).and_then(|mut file| write!(file, "{}", team::template::for_clis(&clis)));
    written.with_context(|| format!("cannot write {}", path.display()))?;
    TeamFile::find(&project)?.map(|file| file.trusted(Consent::Given)).transpose()?;
    let names = text::handles(clis.iter().map(|cli| cli.usual_name()));
    Ok(output::say(&format!("wrote {} with {names}; `agent-room up` opens it", path.display()))?)
}
