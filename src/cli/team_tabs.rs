//! A team with no tmux: the prompt in this terminal, and each agent in a tab that the human opens.

use std::env;

use agent_room_protocol::{RoomName, api::Member, text};
use anyhow::Result;

use super::{args::ServerArgs, slash};
use crate::{
    config::team::{Agent, Team},
    console::{self, PromptJob},
    discovery::{ServerConfig, open},
    launch::{agent_start, here},
};

pub struct Tabs<'a> {
    pub team: &'a Team,
    /// Whether it is the trio, and not the team of a file.
    pub is_built_in: bool,
    pub server: &'a ServerArgs,
    pub resume: bool,
}

impl Tabs<'_> {
    /// What to type in which tab, in the place of the command that is running.
    pub fn instructions(&self, config: &ServerConfig) -> String {
        let own_args = env::args_os().skip(1).map(|arg| arg.to_string_lossy().into_owned());
        let mut lines = format!("type these in this folder, each in a tab of its own:\n  1. {}", with_here(own_args));
        let agents = self.team.agents.iter().filter(|agent| agent.needs_terminal());
        for (agent, number) in agents.zip(2..) {
            lines += &format!("\n  {number}. {}", self.command_for(agent, &config.room));
        }
        lines
    }

    /// Opens the room, brings in the agents that need no terminal, and runs the prompt.
    pub async fn open_prompt(&self, config: &ServerConfig, notes: &[String]) -> Result<()> {
        here::ensure_terminal()?;
        let opened = open::open(config)?;
        let mut prompt = PromptJob::new(&opened, self.server.user.name(), self.server.wants_bell());
        let client = prompt.address.client()?;
        let status = client.status().await?;
        prompt.show_after = Some(status.seq);
        prompt.notes = notes.to_vec();
        // A trio that joins an open room does not lift the limits that the room has.
        if opened.is_new || !self.is_built_in {
            client.set_limits(&self.team.limits).await?;
        }

        for agent in self.team.agents.iter().filter(|agent| !is_present(agent, &status.participants)) {
            if agent.needs_terminal() {
                prompt.commands_to_copy.push(self.command_for(agent, &config.room));
            } else {
                agent_start::enrol(agent, &client, &prompt.address, self.resume).await?;
            }
        }
        if !prompt.commands_to_copy.is_empty() {
            prompt.notes.push("to start the agents, type these in this folder, each in a tab of its own:".into());
        }
        console::run(prompt, slash::parse, slash::next_words).await
    }

    /// The shell command that runs `agent` in a tab, with all that it would have had in a tmux pane.
    fn command_for(&self, agent: &Agent, room: &RoomName) -> String {
        let mut words: Vec<String> = if self.is_built_in {
            vec!["run".into(), agent.program.cli.name().into(), "--here".into()]
        } else {
            vec!["add".into(), agent.handle().to_string(), "--here".into()]
        };
        if self.server.room.is_some() {
            words.extend(flag("--room", room));
        }
        if self.resume {
            words.push("--resume".into());
        }
        if self.is_built_in {
            words.extend(flags_of(agent));
        }
        command_line(&words)
    }
}

/// An agent that a task has brought in with no terminal is still to get its tab.
fn is_present(agent: &Agent, members: &[Member]) -> bool {
    let mut online = members.iter().filter(|member| member.participant.is_online());
    online.any(|member| {
        member.participant.identifier == agent.handle() && member.runner.has_terminal() == agent.needs_terminal()
    })
}

/// The flags of `run` for all that the flags of `trio` can say of an agent.
fn flags_of(agent: &Agent) -> Vec<String> {
    let mut words = Vec::new();
    if &*agent.name != agent.program.cli.usual_name() {
        words.extend(flag("--name", &agent.name));
    }
    if let Some(mode) = agent.mode {
        words.extend(flag("--mode", &mode));
    }
    for callee in &agent.settings.may_call {
        words.extend(flag("--may-call", callee));
    }
    if agent.program.sandbox.is_some() {
        words.push("--sandbox".into());
    }
    if !agent.program.args.is_empty() {
        words.push("--".into());
        words.extend(agent.program.args.iter().map(|arg| arg.to_string_lossy().into_owned()));
    }
    words
}

/// A value that begins with a dash would be taken for a flag.
fn flag(name: &str, value: &impl ToString) -> Vec<String> {
    match value.to_string() {
        value if value.starts_with('-') => vec![format!("{name}={value}")],
        value => vec![name.into(), value],
    }
}

/// The command with `args`, with `--here` in the place of the flags that are about tmux.
fn with_here(mut args: impl Iterator<Item = String>) -> String {
    let mut words = Vec::new();
    while let Some(arg) = args.next() {
        match &*arg {
            "--cc-arg" | "--codex-arg" => words.extend([Some(arg), args.next()].into_iter().flatten()),
            "--session" => drop(args.next()),
            "--fresh" | "--no-attach" => {}
            _ if arg.starts_with("--session=") => {}
            _ => words.push(arg),
        }
    }
    words.push("--here".into());
    command_line(&words)
}

fn command_line(args: &[String]) -> String {
    text::plain(&format!("agent-room {}", shell_words::join(args))).into_owned()
}
