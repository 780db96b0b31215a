//! `up` and `trio`: a team in tmux, with the prompt on the left and the agents on the right.

use std::time::{Duration, Instant, SystemTime};

use agent_room_archives::{DataDir, listing};
use agent_room_protocol::{Handle, ParticipantId, Time, api::Archived, client::Client, team::EVERYONE, text};
use agent_room_relay::{Cli, Program};
use anyhow::{Context, Result, bail, ensure};

use super::launch;
use crate::{
    app::{output, trust_prompt},
    cli::{OpenArgs, Trio, Up},
    config::{
        environment::Limits,
        paths,
        slug::slug,
        team::{self, Agent, Team, TeamFile},
    },
    console,
    discovery::{
        ServerConfig,
        locate::{self, Address, Opened},
        registry,
    },
    launch::{
        enrol,
        pane_start::PaneStartFile,
        tmux::{self, Session},
    },
};

/// How long the agents of a session that was replaced get to leave the room.
const LEAVE_TIMEOUT: Duration = Duration::from_secs(5);

/// A team, and how it came to be chosen.
struct Cast {
    team: Team,
    is_built_in: bool,
    /// What the user should know of the choice.
    notes: Vec<String>,
    /// Whether the user has asked for something that a running room does not have.
    is_news: bool,
}

pub async fn up(Up { mut opening, trust }: Up) -> Result<()> {
    let file = TeamFile::find(&paths::project()?)?;
    let file = file.context("this project has no agent-room.toml; `agent-room init` writes one")?;
    let (team, is_news) = file.trusted(trust_prompt::consent(trust))?;
    let (path, me) = (file.source.path.display(), Handle::of(&opening.hosting.speaker.name()));
    ensure!(!team.agents.is_empty(), "{path} has no agent; add one, such as [agents.cc] with cli = \"claude\"");
    ensure!(
        team.agents.iter().all(|agent| agent.handle() != me),
        "an agent is @{me}, as you are; change yours with --name"
    );
    team.agents.iter().try_for_each(Agent::ensure_installed)?;
    // A room that is named only in the file must not be another project's either.
    if let (None, Some(room)) = (&opening.hosting.room, file.room()?) {
        opening.hosting.room = Some(locate::unclaimed(room, opening.hosting.data_dir.as_deref())?);
    }
    open(&opening, Cast { team, is_built_in: false, notes: Vec::new(), is_news }).await
}

pub async fn trio(args: Trio) -> Result<()> {
    open(&args.opening, built_in(&args)?).await
}

async fn open(args: &OpenArgs, cast: Cast) -> Result<()> {
    tmux::ensure_installed()?;
    Limits::from_env()?;
    let spec = args.hosting.spec(true)?;
    let (key, agents) = (registry::key(&spec.data_dir, &spec.room), &cast.team.agents);
    let usual = format!("agent_room_{}_{}", slug(&spec.room), if cast.is_built_in { "trio" } else { "team" });
    let session = match &args.session {
        Some(name) => Session::named(name.clone())?,
        None => Session::of_room(&key).map_or_else(|| Session::named(usual), Ok)?,
    };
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
    if is_running && !args.fresh && (cast.is_news || args.resume) {
        output::warn("warning: the room is already running, so its agents stay as they are; --fresh starts it again");
    }
    if !is_running || args.fresh {
        if is_running {
            opened = vacate(&session, opened, &spec, agents).await?;
        }
        if args.fresh {
            session.kill()
        } else {
            session.clear()
        }
        cast.notes.iter().for_each(|note| output::warn(note));
        let client = Address::of(&opened.entry).client()?;
        if let Err(error) = build(&session, args, &opened, &client, &cast).await {
            undo(&session, &opened, &client, agents).await;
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

fn built_in(args: &Trio) -> Result<Cast> {
    let handles = [&args.opening.hosting.speaker.name(), &args.cc_name, &args.codex_name].map(|name| Handle::of(name));
    for (place, handle) in handles.iter().enumerate() {
        let advice = "change one with --name, --cc-name or --codex-name";
        ensure!(!handles[..place].contains(handle), "two members would both be @{handle}; {advice}");
    }
    let parts = [
        (Cli::Claude, &args.cc_name, args.cc_mode, &args.cc_arg),
        (Cli::Codex, &args.codex_name, args.codex_mode, &args.codex_arg),
    ];
    let mut notes: Vec<String> =
        parts.iter().filter(|_| !args.demo).filter_map(|part| team::install_hint(part.0)).collect();
    let is_demo = args.demo || notes.len() == parts.len();
    if is_demo {
        notes.push("this is the demo: both agents are scripts, not models".into());
    }
    let installed = parts.into_iter().filter(|part| is_demo || team::install_hint(part.0).is_none());
    let may_call = Vec::from_iter(args.handoffs.then(|| Handle::of(EVERYONE)));
    let agents = installed.map(|(cli, name, mode, args)| {
        let mut agent = Agent::new(name.clone(), Program::new(if is_demo { Cli::Demo } else { cli }, args.clone()))?;
        (agent.mode, agent.settings.may_call) = (mode, may_call.clone());
        Ok(agent)
    });
    let team = Team { agents: agents.collect::<Result<_>>()?, ..Team::default() };
    let is_news = args.handoffs || parts.iter().any(|(_, _, mode, args)| mode.is_some() || !args.is_empty());
    Ok(Cast { team, is_built_in: true, notes, is_news })
}

/// Ends the room's present session, so that a new one can take its names.
async fn vacate(session: &Session, opened: Opened, spec: &ServerConfig, agents: &[Agent]) -> Result<Opened> {
    let client = Address::of(&opened.entry).client()?;
    if opened.entry.server.on_demand {
        output::archived(&client.close().await?)?;
        return locate::open(spec);
    }
    session.kill();
    let start = Instant::now();
    let is_ours = |handle: &Handle| agents.iter().any(|agent| agent.handle() == *handle);
    while start.elapsed() < LEAVE_TIMEOUT
        && client
            .status()
            .await?
            .participants
            .iter()
            .filter(|member| member.agent.is_some() && member.runner.has_terminal())
            .any(|member| is_ours(&member.participant.identifier))
    {
        tokio::time::sleep(Duration::from_millis(30)).await;
    }
    Ok(opened)
}

async fn build(session: &Session, args: &OpenArgs, opened: &Opened, client: &Client, cast: &Cast) -> Result<()> {
    let (address, seq, mut notes) = (Address::of(&opened.entry), client.status().await?.seq, cast.notes.clone());
    // A trio that joins an open room does not lift the limits that it has.
    if opened.is_new || !cast.is_built_in {
        client.set_rules(&cast.team.limits).await?;
    }
    let (mut tickets, mut with_panes) = (Vec::new(), Vec::new());
    for agent in &cast.team.agents {
        if let Some(ticket) = enrol::enrol(agent, client, &address, enrol::conversation(args.resume)).await? {
            tickets.push(ticket);
            with_panes.push(agent);
        }
    }
    if let hidden @ [_, ..] = &with_panes[tmux::in_first_window(tickets.len() + 1) - 1..] {
        let names = text::handles(hidden.iter().map(|agent| agent.handle()));
        notes.push(format!("further tmux windows have the panes of {names}; Ctrl-b n shows the next"));
    }
    let job = console::Job::new(&args.hosting, opened, Some(seq), notes);
    tickets.insert(0, PaneStartFile::new("prompt", &job, &[])?);
    let argvs = tickets.iter().map(PaneStartFile::argv).collect::<Result<Vec<_>>>()?;
    let launched = Time::now();
    let made = session.create(&opened.entry.key(), &argvs)?;
    let (prompt, others) = made.split_first().context("tmux made no pane")?;
    prompt.set_title(&format!("{} in {}", job.name, client.room()))?;
    enrol::watch_start(client, &with_panes.into_iter().zip(others).collect::<Vec<_>>(), &tickets, launched).await
}

/// Leaves no half-built session. Failures here are dropped: the launch's own error is the one to show.
async fn undo(session: &Session, opened: &Opened, client: &Client, agents: &[Agent]) {
    let members = client.status().await.map(|status| status.participants).unwrap_or_default();
    for id in agents.iter().map(|agent| ParticipantId::of(client.room(), &agent.handle())) {
        if members
            .iter()
            .any(|member| member.participant.id == id && member.runner.has_relay() && member.agent.is_none())
        {
            let _ = client.leave(&id).await;
        }
    }
    if opened.is_new {
        let _ = client.close().await;
    }
    session.clear();
}
