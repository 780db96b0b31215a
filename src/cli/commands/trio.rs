//! `trio`: the built-in team of Claude Code and Codex, or of the CLIs that are installed in their place.

use std::ffi::OsString;

use agent_room_protocol::{Handle, Mode, Name, team::EVERYONE};
use agent_room_relay::{Cli, Program, SandboxGrants};
use anyhow::{Result, ensure};
use clap::Args;

use crate::{
    cli::team_session::{self, ChosenTeam, SessionArgs},
    config::team::{self, Agent, Team},
};

#[derive(Args)]
pub struct TrioArgs {
    #[command(flatten)]
    session: SessionArgs,
    /// Let each agent hand off to the other with a mention
    #[arg(long)]
    handoffs: bool,
    /// Let the agents write only in the project, and hide your credentials from them
    #[arg(long)]
    sandbox: bool,
    /// Use two scripted agents, which need no account
    #[arg(long)]
    demo: bool,
    /// Claude Code's name in the room
    #[arg(long, value_name = "NAME", default_value = "cc")]
    cc_name: Name,
    /// Codex's name in the room
    #[arg(long, value_name = "NAME", default_value = "codex")]
    codex_name: Name,
    /// Which messages Claude Code answers: mentioned, people, agents, everyone or silent
    #[arg(long, value_name = "MODE")]
    cc_mode: Option<Mode>,
    /// Which messages Codex answers
    #[arg(long, value_name = "MODE")]
    codex_mode: Option<Mode>,
    /// An argument for Claude Code; repeat the flag for each argument
    #[arg(long, value_name = "ARG", allow_hyphen_values = true)]
    cc_arg: Vec<OsString>,
    /// An argument for Codex; repeat the flag for each argument
    #[arg(long, value_name = "ARG", allow_hyphen_values = true)]
    codex_arg: Vec<OsString>,
}

/// What the flags say of one of the two agents.
struct Member<'a> {
    cli: Cli,
    name: &'a Name,
    mode: Option<Mode>,
    args: &'a [OsString],
}

pub async fn run(args: TrioArgs) -> Result<()> {
    let names = [&args.session.server.user.name(), &args.cc_name, &args.codex_name];
    ensure_distinct_handles(&names)?;
    team_session::open(&args.session, choose_team(&args, &names)?).await
}

fn ensure_distinct_handles(names: &[&Name]) -> Result<()> {
    let handles: Vec<Handle> = names.iter().map(|name| Handle::of(name)).collect();
    for (index, handle) in handles.iter().enumerate() {
        ensure!(
            !handles[..index].contains(handle),
            "two members would both be @{handle}; change one with --name, --cc-name or --codex-name"
        );
    }
    Ok(())
}

/// Another CLI that is installed takes the place of one that is not. With none at all, the team is that of the demo.
fn choose_team(args: &TrioArgs, names: &[&Name]) -> Result<ChosenTeam> {
    let members = [
        Member { cli: Cli::Claude, name: &args.cc_name, mode: args.cc_mode, args: &args.cc_arg },
        Member { cli: Cli::Codex, name: &args.codex_name, mode: args.codex_mode, args: &args.codex_arg },
    ];
    let installed = team::installed_clis();
    let is_demo = args.demo || installed.is_empty();
    let mut stand_ins = stand_ins(installed, names).into_iter();
    let mut notes = Vec::new();
    let mut team = Team::default();
    for member in &members {
        let missing = team::install_hint(member.cli).filter(|_| !args.demo);
        if is_demo || missing.is_none() {
            let cli = if is_demo { Cli::Demo } else { member.cli };
            let agent = Agent::new(member.name.clone(), Program::new(cli, member.args.to_vec()))?;
            team.agents.push(Agent { mode: member.mode, ..agent });
            notes.extend(missing);
        } else if let Some(cli) = stand_ins.next() {
            // The flags' arguments are meant for another CLI.
            team.agents.push(Agent::new(cli.usual_name().parse()?, Program::new(cli, Vec::new()))?);
            notes.extend(missing.map(|hint| format!("{hint}. @{} takes its place", cli.usual_name())));
        } else {
            notes.extend(missing);
        }
    }
    if is_demo {
        notes.push("this is the demo: both agents are scripts, not models".into());
    }
    for agent in &mut team.agents {
        if args.sandbox {
            agent.program.sandbox = Some(SandboxGrants::default());
            agent.ensure_installed()?;
        }
        if args.handoffs {
            agent.settings.may_call.push(Handle::of(EVERYONE));
        }
    }
    let has_new_settings =
        args.handoffs || args.sandbox || members.iter().any(|member| member.mode.is_some() || !member.args.is_empty());
    Ok(ChosenTeam { team, is_built_in: true, notes, has_new_settings })
}

/// The other installed CLIs whose usual names are not among `names`. Those that can have a pane come first.
fn stand_ins(mut installed: Vec<Cli>, names: &[&Name]) -> Vec<Cli> {
    installed.retain(|cli| ![Cli::Claude, Cli::Codex].contains(cli));
    installed.retain(|cli| names.iter().all(|name| *Handle::of(name) != *cli.usual_name()));
    installed.sort_by_key(|cli| !cli.can_have_pane());
    installed
}
