//! The subcommands that agent-room and its scripts run. They are not offered, and change between releases.

use std::{
    ffi::OsString,
    io::{self, Read},
    path::PathBuf,
    sync::mpsc,
    thread,
};

use agent_room_protocol::{RelayId, client, ids, text};
use anyhow::{Context, Result};
use clap::Subcommand;
use serde_json::Value;

use crate::{
    app::{output, web_commands::WebCommands},
    cli::{commands::man_pages, slash},
    config::environment,
    console,
    discovery::{ServerConfig, spawn},
    launch::{
        jobs::{HeadlessJob, RelayJob},
        pane_start,
        tmux::Pane,
    },
    server::{Hub, Server},
};

// Each `config` and `job` is JSON.
#[derive(Subcommand)]
pub enum InternalCommand {
    #[command(hide = true)]
    Serve { config: String },
    #[command(hide = true)]
    ServeHub { port: Option<u16> },
    #[command(hide = true)]
    Pane { file: PathBuf },
    #[command(hide = true)]
    Prompt { job: String },
    #[command(hide = true)]
    Relay {
        job: String,
        #[arg(last = true)]
        args: Vec<OsString>,
    },
    #[command(hide = true)]
    Worker { job: String },
    #[command(hide = true)]
    Hook,
    #[command(hide = true)]
    DemoAgent,
    #[command(hide = true)]
    Sandboxed {
        #[arg(last = true)]
        argv: Vec<OsString>,
    },
    /// Answers one prompt as the scripted agent
    #[command(hide = true)]
    DemoTurn { prompt: String },
    /// Takes one turn of a bare model
    #[command(hide = true)]
    ModelTurn,
    /// Writes the man pages into a folder
    #[command(hide = true)]
    ManPages { dir: PathBuf },
}

pub async fn run(command: InternalCommand, definitions: fn() -> clap::Command) -> Result<()> {
    match command {
        InternalCommand::Serve { config } => serve(serde_json::from_str(&config)?).await,
        InternalCommand::ServeHub { port } => serve_hub(port).await,
        InternalCommand::Pane { file } => keep_pane_open(pane_start::start(&file)),
        InternalCommand::Prompt { job } => {
            keep_pane_open(console::run(serde_json::from_str(&job)?, slash::parse, slash::next_words).await)
        }
        InternalCommand::Relay { job, args } => keep_pane_open(relay_in_pane(serde_json::from_str(&job)?, args).await),
        InternalCommand::Worker { job } => serde_json::from_str::<HeadlessJob>(&job)?.run().await,
        InternalCommand::Hook => {
            // A hook that fails would show in the agent's pane, or block its turn.
            let _ = hook().await;
            Ok(())
        }
        InternalCommand::DemoAgent => agent_room_relay::run_demo_agent(own_relay()?).await,
        InternalCommand::Sandboxed { argv } => agent_room_relay::enter_sandbox(&argv),
        InternalCommand::DemoTurn { prompt } => agent_room_relay::run_demo_turn(&prompt),
        InternalCommand::ManPages { dir } => man_pages::run(&dir, definitions()),
        InternalCommand::ModelTurn => {
            let relay = own_relay()?;
            let room = relay.info().await?.room;
            agent_room_model::run_turn(relay.room(room)).await
        }
    }
}

/// A pane closes with its program, and would take the error with it.
fn keep_pane_open(outcome: Result<()>) -> Result<()> {
    if let Err(error) = outcome {
        output::warn(&format!("error: {error:#}\nPress Enter to close this pane."));
        io::stdin().read_exact(&mut [0])?;
    }
    Ok(())
}

async fn serve(config: ServerConfig) -> Result<()> {
    let server = start_in_background(Server::start(config, Box::new(WebCommands { parse: slash::parse }))).await?;
    server.run().await?;
    Ok(())
}

async fn serve_hub(port: Option<u16>) -> Result<()> {
    start_in_background(Hub::start(port)).await?.run().await
}

/// Prints one line for the command that has started the server. That command may have gone, which is no error.
async fn start_in_background<T>(start: impl Future<Output = Result<T>>) -> Result<T> {
    // In a session of its own, the server outlives the terminal that started it.
    rustix::process::setsid()?;
    let started = start.await;
    let _ = match &started {
        Ok(_) => output::say(spawn::READY),
        Err(error) => output::say(&text::one_line(&format!("{error:#}"), 2000)),
    };
    started
}

async fn relay_in_pane(mut job: RelayJob, args: Vec<OsString>) -> Result<()> {
    job.program.args = args;
    let name = format!("@{}{}", job.agent.handle(), if job.program.cli.is_scripted() { " (demo)" } else { "" });
    let (sender, status_lines) = mpsc::channel();
    let room = job.address.key();
    let agent = job.agent.handle();
    thread::spawn(move || {
        let Some(pane) = Pane::current() else { return };
        // Without the mark, the dashboard says that it cannot find the pane.
        let _ = pane.mark_as_agents(&room, &agent);
        label_pane(&pane, &name, &status_lines);
    });
    let on_status_line = Box::new(move |line: &str| drop(sender.send(line.to_owned())));
    job.run(RelayId::generate(), ids::random_hex(8), on_status_line).await
}

/// Keeps the newest status line in the pane's border. This blocks on tmux, so it has a thread of its own.
fn label_pane(pane: &Pane, name: &str, status_lines: &mpsc::Receiver<String>) {
    while let Ok(oldest) = status_lines.recv() {
        let newest = status_lines.try_iter().last().unwrap_or(oldest);
        // A border that cannot be drawn is no reason to stop the agent.
        let _ = pane.set_label(&format!("{name} · {newest}"));
    }
}

/// Hands the event on stdin to the agent's relay, and prints the relay's answer for the agent.
async fn hook() -> Result<()> {
    let event: Value = serde_json::from_reader(io::stdin().lock())?;
    let answer = own_relay()?.tell("hook", &event).await?;
    if !answer.is_null() {
        output::json(&answer)?;
    }
    Ok(())
}

fn own_relay() -> Result<client::Server> {
    let socket = environment::relay_socket().context("no relay runs this")?;
    Ok(client::Server::through_relay(socket, environment::request_timeout()?))
}
