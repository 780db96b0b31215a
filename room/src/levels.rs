//! Whether a task's agents can have the permission level that it asks for.

use agent_room_protocol::{Handle, Participant, PermissionLevel, tasks::TaskRequest};
use agent_room_work::AgentPermissions;

use crate::{error::RoomError, room::Room};

pub(crate) fn permissions_of(agent: &Participant) -> AgentPermissions {
    AgentPermissions {
        level: agent.settings.permissions,
        has_levels: agent.settings.has_levels,
        has_permission_args: agent.settings.has_permission_args,
    }
}

impl Room {
    pub(crate) fn has_read_only_level(&self, handle: &Handle) -> bool {
        self.agent_named(handle).is_ok_and(|agent| agent.settings.permissions == Some(PermissionLevel::ReadOnly))
    }

    pub(crate) fn can_write(&self, handle: &Handle) -> bool {
        !self.agent_named(handle).is_ok_and(|agent| agent.settings.cannot_write)
    }

    /// Refuses an agent that has no way to change files. `advice` says what it can be asked instead.
    pub(crate) fn ensure_can_write(&self, handle: &Handle, advice: &str) -> Result<(), RoomError> {
        if self.can_write(handle) {
            return Ok(());
        }
        Err(RoomError::Invalid(format!("@{handle} is a bare model, and cannot change files; {advice}")))
    }

    /// Refuses an agent that would write for `request`, and could not have its level.
    pub(crate) fn ensure_can_have_level(
        &self,
        handle: &Handle,
        request: &TaskRequest,
        is_on_branch: bool,
    ) -> Result<(), RoomError> {
        let Some(level) = request.permissions.filter(|_| !request.read_only) else { return Ok(()) };
        let agent = self.agent_named(handle)?;
        let permissions = permissions_of(agent);
        if !permissions.has_levels || !(agent.can_run_headless() || permissions.level == Some(level)) {
            return Err(RoomError::Invalid(format!(
                "the room cannot set @{handle}'s permissions; leave out the level, or choose another agent"
            )));
        }
        let highest = permissions.highest_for_browser(is_on_branch);
        if request.only_lowers_level && level > highest {
            return Err(RoomError::Forbidden(format!(
                "a browser cannot give @{handle} more than `{highest}`; raise its level in the team file, or use a terminal"
            )));
        }
        Ok(())
    }
}
