//! `up`: the team of the project's team file.

use agent_room_protocol::Handle;
use anyhow::{Context, Result, ensure};
use clap::Args;

use crate::{
    app::trust,
    cli::team_session::{self, ChosenTeam, SessionArgs},
    config::{paths, team::TeamFile},
    discovery::locate,
};

#[derive(Args)]
pub struct UpArgs {
    #[command(flatten)]
    session: SessionArgs,
    /// Use a new or changed team file without asking you first
    #[arg(long)]
    trust: bool,
}

pub async fn run(UpArgs { mut session, trust }: UpArgs) -> Result<()> {
    let file = TeamFile::find(&paths::project()?)?;
    let file = file.context("this project has no agent-room.toml; `agent-room init` writes one")?;
    let (team, has_changed) = file.trusted(trust::shell_consent(trust))?;
    ensure!(
        !team.agents.is_empty(),
        "{} has no agent; add one, such as [agents.cc] with cli = \"claude\"",
        file.source.path.display()
    );
    let user = Handle::of(&session.server.user.name());
    ensure!(
        team.agents.iter().all(|agent| agent.handle() != user),
        "an agent is @{user}, as you are; change yours with --name"
    );
    for agent in &team.agents {
        agent.ensure_installed()?;
    }
    if session.server.room.is_none()
        && let Some(room) = file.room()?
    {
        locate::ensure_not_another_projects(&room, session.server.data_dir.as_deref())?;
        session.server.room = Some(room);
    }
    let chosen = ChosenTeam { team, is_built_in: false, notes: Vec::new(), has_new_settings: has_changed };
    team_session::open(&session, chosen).await
}
