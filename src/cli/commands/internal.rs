//! The subcommands that agent-room runs by itself.

use std::{
    ffi::OsString,
    io::{self, Read},
    sync::mpsc,
    thread,
};

use agent_room_protocol::{RelayId, client, ids, text};
use anyhow::{Context, Result};
use serde_json::Value;

use crate::{
    app::output,
    cli::Internal,
    config::environment,
    console,
    discovery::spawn,
    launch::{
        jobs::{RelayJob, WorkerJob},
        pane_start,
        tmux::Pane,
    },
    server::Server,
};

pub async fn run(command: Internal) -> Result<()> {
    match command {
        Internal::Serve { spec } => serve(&spec).await,
        Internal::Pane { file } => keep_pane_open(pane_start::start(&file)),
        Internal::Prompt { job } => keep_pane_open(console::run(serde_json::from_str(&job)?).await),
        Internal::Relay { job, args } => keep_pane_open(relay(serde_json::from_str(&job)?, args).await),
        Internal::Worker { job } => serde_json::from_str::<WorkerJob>(&job)?.run().await,
        Internal::Hook => {
            // A hook that fails would show in the agent's pane, or block its turn.
            let _ = hook().await;
            Ok(())
        }
        Internal::DemoAgent => agent_room_relay::run_demo_agent(own_relay()?).await,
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

async fn serve(spec: &str) -> Result<()> {
    // In a session of its own, so that it outlives the terminal that started it.
    rustix::process::setsid()?;
    let started = Server::start(serde_json::from_str(spec)?, Box::new(crate::app::web_commands::WebCommands)).await;
    // Whoever started us may have gone meanwhile.
    let _ = output::say(
        &started.as_ref().map_or_else(|error| text::one_line(&format!("{error:#}"), 2000), |_| spawn::READY.into()),
    );
    match started {
        Ok(server) => server.run().await.map(drop),
        Err(_) => Ok(()),
    }
}

async fn relay(mut job: RelayJob, args: Vec<OsString>) -> Result<()> {
    job.program.args = args;
    let name = format!("@{}{}", job.agent.handle(), if job.program.cli.is_scripted() { " (demo)" } else { "" });
    let (glances, queue) = mpsc::channel::<String>();
    thread::spawn(move || {
        while let (Ok(first), Some(pane)) = (queue.recv(), Pane::current()) {
            // A border that cannot be drawn is no reason to stop the agent.
            let _ = pane.set_label(&format!("{name} · {}", queue.try_iter().last().unwrap_or(first)));
        }
    });
    let on_glance = Box::new(move |glance: &str| drop(glances.send(glance.into())));
    job.run(RelayId::generate(), ids::random_hex(8), on_glance).await
}

/// Hands the event on stdin to the agent's relay, and prints the relay's answer for the agent.
async fn hook() -> Result<()> {
    let event: Value = serde_json::from_reader(io::stdin().lock())?;
    match own_relay()?.tell("hook", &event).await? {
        Value::Null => Ok(()),
        answer => Ok(output::json(&answer)?),
    }
}

fn own_relay() -> Result<client::Server> {
    Ok(client::Server::through_relay(
        environment::relay_socket().context("no relay runs this")?,
        environment::request_timeout()?,
    ))
}
