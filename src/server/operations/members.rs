//! Listing the agents that the room has or could have, and adding one from the team file.

use std::sync::Arc;

use agent_room_protocol::{Handle, api::ActionSummary};

use crate::{
    launch::agent_choices::{self, AgentChoice},
    server::{blocking::blocking, error::ApiError, lifetime::User, open_room::OpenRoom},
};

impl OpenRoom {
    /// A team file that has a mistake is left out, so that the room's own agents can still be chosen.
    pub async fn agent_choices(self: &Arc<Self>) -> Result<Vec<AgentChoice>, ApiError> {
        let status = self.current_status().await?;
        let room = Arc::clone(self);
        blocking(move || {
            let team = room.read_team(status.clone(), true, None).or_else(|_| room.read_team(status, false, None))?;
            Ok(agent_choices::list(&team.agents))
        })
        .await
    }

    /// The agent joins headless, and otherwise as the team file says. The request is safe to repeat.
    pub async fn add_from_team_file(self: &Arc<Self>, handle: Handle) -> Result<ActionSummary, ApiError> {
        let _keep_alive = self.add_user(User::SlowRequest);
        let _team_guard = self.team_lock.lock().await;
        let status = self.current_status().await?;
        let is_in_room = status
            .participants
            .iter()
            .any(|member| member.participant.identifier == handle && member.participant.is_online());
        if is_in_room {
            return Ok(ActionSummary { summary: format!("@{handle} is already in the room") });
        }
        let summary = format!("added @{handle}; it starts when it is mentioned or given a task");
        let room = Arc::clone(self);
        let changes = blocking(move || {
            let team = room.read_team(status, true, None)?;
            team.prepare_choice(team.agents.choose_from_team_file(&handle).map_err(ApiError::conflict)?)
        })
        .await?;
        self.writer.act(move |room| room.ensure_staying_open().and_then(|()| changes.apply(room))).await?;
        Ok(ActionSummary { summary })
    }
}
