//! The `/commands` that a person can type in the web UI. They run inside the server.

use std::sync::Arc;

use agent_room_protocol::Name;

use super::{
    actor::Actor,
    room_api::ServedRoom,
    slash::{self, Line, LineParser},
};
use crate::server::{ApiError, CommandFuture, CommandHelp, OpenRoom, TypedCommands, TypedLine};

pub struct WebCommands {
    pub parse: LineParser,
}

impl TypedCommands for WebCommands {
    fn help(&self) -> Vec<CommandHelp> {
        slash::COMMANDS.iter().copied().filter(|command| !slash::ONLY_IN_A_TERMINAL.contains(&command.name)).collect()
    }

    fn run(&self, room: Arc<OpenRoom>, user: Name, line: TypedLine) -> CommandFuture {
        Box::pin(run(self.parse, ServedRoom(room), user, line))
    }
}

async fn run(parse: LineParser, room: ServedRoom, name: Name, typed: TypedLine) -> Result<Option<String>, ApiError> {
    let command = match parse(&typed.line).map_err(ApiError::Invalid)? {
        Line::Message => return Ok(None),
        // A browser cannot trust a file, so `--trust` does nothing here.
        Line::Room { command, trust: _ } => command,
        Line::Blank | Line::Terminal(_) => return Err(ApiError::Conflict("that command is for the terminal".into())),
    };
    let actor = Actor {
        room: &room,
        name,
        is_in_project: true,
        local_room: None,
        has_seen: Some(&|request| typed.shown.contains(request)),
    };
    let output = actor.execute(command).await.map_err(ApiError::conflict)?;
    let mut lines = output.warnings;
    lines.push(output.text);
    Ok(Some(lines.join("\n")))
}
