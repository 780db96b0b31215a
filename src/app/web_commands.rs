//! The `/commands` that a person can type in the web UI. They run inside the server.

use std::sync::Arc;

use agent_room_protocol::Name;

use super::{
    actions::Actor,
    slash::{self, Line},
};
use crate::{
    config::trust::Consent,
    discovery::locate::Address,
    server::{ApiError, CommandFuture, CommandHelp, OpenRoom, TypedCommands, TypedLine},
};

pub struct WebCommands;

impl TypedCommands for WebCommands {
    fn help(&self) -> Vec<CommandHelp> {
        let offered = slash::COMMANDS.into_iter().filter(|(name, ..)| !slash::ONLY_IN_A_TERMINAL.contains(name));
        offered.map(|(name, usage, purpose)| CommandHelp { name, usage, purpose }).collect()
    }

    fn run(&self, room: Arc<OpenRoom>, name: Name, typed: TypedLine) -> CommandFuture {
        Box::pin(async move {
            let line = slash::parse(&typed.line).map_err(ApiError::Invalid)?;
            if line == Line::Message {
                return Ok(None);
            }
            let execute = async {
                let address = Address::Local { key: room.key.clone(), room: room.files.room.clone() };
                let actor =
                    Actor { address: &address, client: &address.client()?, name, consent: Consent::RequireTerminal };
                actor.execute(line, |id| typed.shown.contains(id)).await
            };
            let said = execute.await.map_err(|error| ApiError::Conflict(format!("{error:#}")))?;
            Ok(Some(said.warnings.into_iter().chain([said.text]).collect::<Vec<_>>().join("\n")))
        })
    }
}
