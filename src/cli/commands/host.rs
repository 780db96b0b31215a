//! `host`: the prompt with no tmux, or with no terminal the server itself.

use std::io::{self, IsTerminal};

use agent_room_protocol::{Role, api::Registration};
use anyhow::Result;

use crate::{
    app::{output, web_commands::WebCommands},
    cli::{args::ServerArgs, slash},
    console::{self, PromptJob},
    discovery::{ServerConfig, open},
    server::Server,
};

pub async fn run(args: ServerArgs) -> Result<()> {
    if io::stdin().is_terminal() { open_prompt(&args).await } else { serve_in_foreground(&args).await }
}

async fn open_prompt(args: &ServerArgs) -> Result<()> {
    let opened = open::open(&args.config()?)?;
    let url = &opened.entry.url;
    let note = if opened.is_new {
        format!("listening on {url}; `agent-room run claude --here` in another terminal adds an agent")
    } else {
        format!("joined the room that is already open at {url} (pid {})", opened.entry.pid)
    };
    let mut job = PromptJob::new(&opened, args.user.name(), args.wants_bell());
    job.notes.push(note);
    console::run(job, slash::parse, slash::next_words).await
}

async fn serve_in_foreground(args: &ServerArgs) -> Result<()> {
    let config = ServerConfig { on_demand: false, ..args.config()? };
    let room = config.room.clone();
    let server = Server::start(config, Box::new(WebCommands { parse: slash::parse })).await?;
    server.register(Registration::new(args.user.name(), Role::Human)).await?;
    output::say(&format!("room {room} is listening on {}", server.url()))?;
    Ok(output::archived(&server.run().await?)?)
}
