//! `host`: the prompt with no tmux, or with no terminal the server itself.

use std::io::{self, IsTerminal};

use agent_room_protocol::{Role, api::Registration};
use anyhow::Result;

use crate::{
    app::output,
    cli::ServerArgs,
    console,
    discovery::locate::{self, Opened},
    server::Server,
};

pub async fn run(hosting: ServerArgs) -> Result<()> {
    if io::stdin().is_terminal() {
        let opened = locate::open(&hosting.spec(true)?)?;
        let Opened { entry, is_new } = &opened;
        let notes = vec![match is_new {
            true => format!("listening on {}; `agent-room run claude` adds an agent", entry.url),
            false => format!("joined the room that is already open at {} (pid {})", entry.url, entry.pid),
        }];
        return console::run(console::Job::new(&hosting, &opened, None, notes)).await;
    }
    let spec = hosting.spec(false)?;
    let room = spec.room.clone();
    let server = Server::start(spec, Box::new(crate::app::web_commands::WebCommands)).await?;
    server.register(Registration::new(hosting.speaker.name(), Role::Human)).await?;
    output::say(&format!("room {room} is listening on {}", server.url()))?;
    Ok(output::archived(&server.run().await?)?)
}
