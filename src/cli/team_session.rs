//! What `trio` and `up` share: a team in a tmux session, with the prompt on the left and the agents on the right.

use std::{
    path::PathBuf,
    time::{Duration, Instant, SystemTime},
};

use agent_room_archives::{DataDir, listing};
use agent_room_protocol::{
    RoomKey, Time,
    api::{Archived, Member},
    client::Client,
    text,
};
use anyhow::{Context, Result, ensure};
use clap::Args;

use super::{
    args::{AttachArgs, ServerArgs},
    team_tabs::Tabs,
};
use crate::{
    app::output,
    config::{
        environment::Limits,
        slug::slug,
        team::{Agent, Team},
    },
    console::PromptJob,
    discovery::{
        Address, ServerConfig,
        open::{self, Opened},
        registry,
    },
    launch::{
        agent_start,
        pane_start::PaneStartFile,
        tmux::{self, Session},
    },
};

/// How long the agents of a session that was replaced get to leave the room.
const LEAVE_TIMEOUT: Duration = Duration::from_secs(5);

#[derive(Args)]
pub struct SessionArgs {
    #[command(flatten)]
    pub server: ServerArgs,
    /// Continue each agent's last conversation
    #[arg(long)]
    resume: bool,
    /// The tmux session's name [default: `agent_room_<room>_trio`, or `agent_room_<room>_team` for `up`]
    ///
    /// A name that tmux cannot hold gets a short digest.
    #[arg(long, value_name = "NAME")]
    session: Option<String>,
    /// Replace the tmux session if it exists; the transcript is kept
    ///
    /// This also closes the windows that you have opened in the session, which nothing else does.
    #[arg(long)]
    fresh: bool,
    /// Use no tmux: open the prompt here, and print a command to run in a new tab for each agent
    ///
    /// See docs/terminals.md.
    #[arg(long, conflicts_with_all = ["session", "fresh", "no_attach"])]
    here: bool,
    #[command(flatten)]
    attaching: AttachArgs,
}

pub struct ChosenTeam {
    pub team: Team,
    /// Whether it is the trio, and not the team of a file.
    pub is_built_in: bool,
    /// What the user should know of the choice.
    pub notes: Vec<String>,
    /// Whether the user has asked for something that a running room does not have.
    pub has_new_settings: bool,
}

/// Opens the room and its session unless they are running already, and attaches to the session.
pub async fn open(args: &SessionArgs, chosen: ChosenTeam) -> Result<()> {
    Limits::from_env()?;
    let config = args.server.config()?;
    let tabs = Tabs { team: &chosen.team, is_built_in: chosen.is_built_in, server: &args.server, resume: args.resume };
    if args.here {
        return tabs.open_prompt(&config, &chosen.notes).await;
    }
    tmux::ensure_installed(&tabs.instructions(&config))?;
    let key = registry::key(&config.data_dir, &config.room);
    let session = choose_session(args, &config, &key, &chosen)?;
    let owner = session.owner();
    let is_this_rooms = owner.as_deref() == Some(&*key);
    ensure!(
        owner.is_none() || is_this_rooms || args.fresh,
        "the tmux session {} is not this room's; name another with --session, or replace it with --fresh",
        session.name
    );

    let was_open = registry::get(&key).is_some();
    let mut opened = open::open(&config)?;
    let is_running = was_open && is_this_rooms && !session.own_panes().is_empty();
    if args.fresh {
        if is_running {
            opened = end_running_team(&session, opened, &config, &chosen.team.agents).await?;
        }
        session.kill();
        start_or_clean_up(&session, args, &opened, &chosen).await?;
    } else if !is_running {
        session.clear();
        start_or_clean_up(&session, args, &opened, &chosen).await?;
    } else if chosen.has_new_settings || args.resume {
        output::warn("warning: the room is already running, so its agents stay as they are; --fresh starts it again");
    }

    let attached_at = SystemTime::now();
    args.attaching.attach(&session, &format!("room {} is open at {}", config.room, opened.entry.url))?;
    let has_closed = registry::get(&key).is_none();
    if has_closed {
        // The prompt said this too, but its pane has gone.
        output::archived(&Archived { archive: newest_archive_since(&config, attached_at)? })?;
    }
    Ok(())
}

fn choose_session(args: &SessionArgs, config: &ServerConfig, key: &RoomKey, chosen: &ChosenTeam) -> Result<Session> {
    if let Some(name) = &args.session {
        return Session::named(name.clone());
    }
    if let Some(session) = Session::of_room(key) {
        return Ok(session);
    }
    let suffix = if chosen.is_built_in { "trio" } else { "team" };
    Session::named(format!("agent_room_{}_{suffix}", slug(&config.room)))
}

fn newest_archive_since(config: &ServerConfig, since: SystemTime) -> Result<Option<PathBuf>> {
    let archives = listing::list(&DataDir(config.data_dir.clone()), Some(&config.room))?.entries;
    let dated =
        archives.into_iter().filter_map(|entry| Some((entry.path.metadata().ok()?.modified().ok()?, entry.path)));
    Ok(dated.filter(|(written_at, _)| *written_at >= since).max().map(|(_, path)| path))
}

/// Ends the room's present session, so that the agents of a new one can take the same names.
async fn end_running_team(
    session: &Session,
    opened: Opened,
    config: &ServerConfig,
    agents: &[Agent],
) -> Result<Opened> {
    let client = Address::of(&opened.entry).client()?;
    if opened.entry.server.on_demand {
        output::archived(&client.close().await?)?;
        return open::open(config);
    }
    session.kill();
    let deadline = Instant::now() + LEAVE_TIMEOUT;
    while Instant::now() < deadline {
        let mut members = members_among(agents, client.status().await?.participants);
        if !members.any(|member| member.agent.is_some() && member.runner.has_terminal()) {
            break;
        }
        tokio::time::sleep(Duration::from_millis(30)).await;
    }
    Ok(opened)
}

fn members_among(agents: &[Agent], members: Vec<Member>) -> impl Iterator<Item = Member> {
    members.into_iter().filter(|member| agents.iter().any(|agent| agent.handle() == member.participant.identifier))
}

async fn start_or_clean_up(session: &Session, args: &SessionArgs, opened: &Opened, chosen: &ChosenTeam) -> Result<()> {
    for note in &chosen.notes {
        output::warn(note);
    }
    let client = Address::of(&opened.entry).client()?;
    let started = start(session, args, opened, &client, chosen).await;
    if started.is_err() {
        clean_up(session, opened, &client, &chosen.team.agents).await;
    }
    started
}

async fn start(
    session: &Session,
    args: &SessionArgs,
    opened: &Opened,
    client: &Client,
    chosen: &ChosenTeam,
) -> Result<()> {
    let mut prompt = PromptJob::new(opened, args.server.user.name(), args.server.wants_bell());
    prompt.show_after = Some(client.status().await?.seq);
    prompt.notes = chosen.notes.clone();
    // A trio that joins an open room does not lift the limits that the room has.
    if opened.is_new || !chosen.is_built_in {
        client.set_limits(&chosen.team.limits).await?;
    }

    let mut start_files = Vec::new();
    let mut agents_with_panes = Vec::new();
    for agent in &chosen.team.agents {
        if let Some(job) = agent_start::enrol(agent, client, &prompt.address, args.resume).await? {
            start_files.push(agent_start::pane_start_file(job)?);
            agents_with_panes.push(agent);
        }
    }
    let agents_in_first_window = tmux::in_first_window(agents_with_panes.len() + 1) - 1;
    let out_of_sight = &agents_with_panes[agents_in_first_window..];
    if !out_of_sight.is_empty() {
        let names = text::handles(out_of_sight.iter().map(|agent| agent.handle()));
        prompt.notes.push(format!("further tmux windows have the panes of {names}; Ctrl-b n shows the next"));
    }
    start_files.insert(0, PaneStartFile::new("prompt", &prompt, &[])?);

    let argvs = start_files.iter().map(PaneStartFile::argv).collect::<Result<Vec<_>>>()?;
    let launched_at = Time::now();
    let panes = session.create(&opened.entry.key(), &argvs)?;
    let (prompt_pane, agent_panes) = panes.split_first().context("tmux made no pane")?;
    prompt_pane.set_title(&format!("{} in {}", prompt.name, client.room()))?;
    let agents: Vec<_> = agents_with_panes.into_iter().zip(agent_panes).collect();
    agent_start::watch_start(client, &agents, &start_files, launched_at).await
}

/// Leaves no half-built session. Failures here are dropped, because the launch's own error is the one to show.
async fn clean_up(session: &Session, opened: &Opened, client: &Client, agents: &[Agent]) {
    let members = client.status().await.map(|status| status.participants).unwrap_or_default();
    for member in members_among(agents, members) {
        let has_never_started = member.runner.has_relay() && member.agent.is_none();
        if has_never_started {
            let _ = client.leave(&member.participant.id).await;
        }
    }
    if opened.is_new {
        let _ = client.close().await;
    }
    session.clear();
}
