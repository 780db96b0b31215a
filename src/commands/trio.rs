//! `trio`: the prompt on the left, and the agents on the right.

use std::time::{Duration, Instant, SystemTime};

use agent_room_archives::{DataDir, listing};
use agent_room_protocol::{Handle, Time, api::Archived, client::Client, ids};
use agent_room_relay::Cli;
use anyhow::{Context, Result, bail, ensure};

use super::launch;
use crate::{
    cli::Trio,
    console,
    locate::{self, Address, Opened},
    output,
    panes::{self, Agent, Ticket},
    registry,
    server::Spec,
    settings::Limits,
    tmux::{self, Session},
};

/// How long the agents of a session that was replaced get to leave the room.
const LEAVE_PATIENCE: Duration = Duration::from_secs(5);

pub async fn run(args: Trio) -> Result<()> {
    tmux::ensure_installed()?;
    Limits::from_env()?;
    let spec = args.hosting.spec(true)?;
    let key = registry::key(&spec.data_dir, &spec.room);
    let name = args.session.clone().unwrap_or_else(|| format!("agent_room_{}_trio", tmux::slug(&spec.room)));
    let session = Session::named(name)?;
    let (agents, notes) = cast(&args)?;
    let owner = session.owner();
    if owner.as_ref().is_some_and(|owner| *owner != key) && !args.fresh {
        bail!(
            "the tmux session {} is not this room's; name another with --session, or replace it with --fresh",
            session.name
        );
    }

    let was_open = registry::get(&key).is_some();
    let mut opened = locate::open(&spec)?;
    let is_running = was_open && owner.as_ref() == Some(&key) && !session.own_panes().is_empty();
    let has_agent_flags = args.cc_mode.or(args.codex_mode).is_some() || args.cc_arg.len() + args.codex_arg.len() > 0;
    if is_running && !args.fresh && has_agent_flags {
        output::warn(
            "warning: the room is already running, so the agents' flags were not used; --fresh starts it again",
        );
    }
    if !is_running || args.fresh {
        if is_running {
            opened = vacate(&session, opened, &spec, &agents).await?;
        }
        if args.fresh {
            session.kill()
        } else {
            session.clear()
        }
        notes.iter().for_each(|note| output::warn(note));
        let client = Address::of(&opened.entry).client()?;
        if let Err(error) = build(&session, &args, &opened, &client, &agents, notes).await {
            undo(&session, &opened, &client, &agents).await;
            return Err(error);
        }
    }
    let since = SystemTime::now();
    launch::show(&session, &args.attaching, &format!("room {} is open at {}", spec.room, opened.entry.url))?;
    if registry::get(&key).is_none() {
        // The prompt said this too, but its pane has gone.
        let archives =
            listing::list(&DataDir(spec.data_dir), Some(&spec.room))?.entries.into_iter().map(|entry| entry.path);
        let written = |path: &std::path::PathBuf| path.metadata().and_then(|file| file.modified()).ok();
        output::archived(&Archived {
            archive: archives.filter(|path| written(path) >= Some(since)).max_by_key(written),
        })?;
    }
    Ok(())
}

/// The agents to launch, and what the user should know of that choice.
fn cast(args: &Trio) -> Result<(Vec<Agent>, Vec<String>)> {
    let handles = [&args.hosting.speaker.name(), &args.cc_name, &args.codex_name].map(|name| Handle::of(name));
    for (place, handle) in handles.iter().enumerate() {
        let advice = "change one with --name, --cc-name or --codex-name";
        ensure!(!handles[..place].contains(handle), "two members would both be @{handle}; {advice}");
    }
    let parts = [
        (Cli::Claude, &args.cc_name, args.cc_mode, &args.cc_arg),
        (Cli::Codex, &args.codex_name, args.codex_mode, &args.codex_arg),
    ];
    let mut notes: Vec<String> =
        parts.iter().filter(|_| !args.demo).filter_map(|part| launch::missing(part.0)).collect();
    let is_demo = args.demo || notes.len() == parts.len();
    if is_demo {
        notes.push("this is the demo: both agents are scripts, not models".into());
    }
    let installed = parts.into_iter().filter(|part| is_demo || launch::missing(part.0).is_none());
    let agents = installed.map(|(cli, name, mode, args)| {
        let mut agent = Agent::new(if is_demo { Cli::Demo } else { cli }, name.clone(), args.clone());
        agent.who.mode = mode;
        agent
    });
    Ok((agents.collect(), notes))
}

/// Ends the room's present session, so that a new one can take its names.
async fn vacate(session: &Session, opened: Opened, spec: &Spec, agents: &[Agent]) -> Result<Opened> {
    let client = Address::of(&opened.entry).client()?;
    if opened.entry.server.on_demand {
        output::archived(&client.close().await?)?;
        return locate::open(spec);
    }
    session.kill();
    let start = Instant::now();
    let is_ours = |handle: &Handle| agents.iter().any(|agent| agent.who.handle() == *handle);
    while start.elapsed() < LEAVE_PATIENCE
        && client
            .status()
            .await?
            .participants
            .iter()
            .any(|member| member.agent.is_some() && is_ours(&member.participant.identifier))
    {
        tokio::time::sleep(Duration::from_millis(30)).await;
    }
    Ok(opened)
}

async fn build(
    session: &Session,
    args: &Trio,
    opened: &Opened,
    client: &Client,
    agents: &[Agent],
    notes: Vec<String>,
) -> Result<()> {
    let job = console::Job::new(&args.hosting, opened, Some(client.status().await?.seq), notes);
    let mut tickets = vec![Ticket::new("prompt", &job, &[])?];
    for agent in agents {
        tickets.push(agent.enrol(client, &job.address).await?);
    }
    let argvs = tickets.iter().map(Ticket::argv).collect::<Result<Vec<_>>>()?;
    let launched = Time::now();
    let made = session.create(&opened.entry.key(), &argvs)?;
    let (prompt, others) = made.split_first().context("tmux made no pane")?;
    prompt.title(&format!("{} in {}", job.name, client.room()))?;
    panes::watch_start(client, agents, others, &tickets, launched).await
}

/// Leaves no half-built session. Failures here are dropped: the launch's own error is the one to show.
async fn undo(session: &Session, opened: &Opened, client: &Client, agents: &[Agent]) {
    let members = client.status().await.map(|status| status.participants).unwrap_or_default();
    for id in agents.iter().map(|agent| ids::participant(client.room(), &agent.who.handle())) {
        if members.iter().any(|member| {
            member.participant.id == id && member.participant.confirmed == Some(false) && member.agent.is_none()
        }) {
            let _ = client.leave(&id).await;
        }
    }
    if opened.is_new {
        let _ = client.close().await;
    }
    session.clear();
}
