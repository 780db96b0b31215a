//! Finding an agent by the name that a person typed, and setting its mode.

use agent_room_protocol::{Handle, Mode, Participant, Role, api::RoomStatus, unknown_handle};
use anyhow::{Context, Result};

use super::room_api::RoomApi;

pub async fn set_mode(room: &impl RoomApi, agent_name: &str, mode: Mode) -> Result<String> {
    let status = room.status().await?;
    let agent = room.set_mode(agent_named(&status, agent_name)?.id.clone(), mode).await?;
    Ok(format!("@{} is now in mode {}", agent.identifier, agent.mode))
}

pub fn agent_named<'a>(status: &'a RoomStatus, name: &str) -> Result<&'a Participant> {
    let handle = Handle::typed(name);
    let participants = status.participants.iter().map(|member| &member.participant);
    let agents = participants.filter(|participant| participant.role == Role::Agent);
    let found = agents.clone().find(|agent| agent.identifier == handle);
    found.with_context(|| unknown_handle("no agent", &handle, agents))
}
