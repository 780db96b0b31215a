//! Whether a task's agents can have the permission level that it asks for.

use agent_room_protocol::{Handle, PermissionLevel, TaskNumber, tasks::TaskRequest};
use agent_room_work::AgentPermissions;

use crate::{error::RoomError, room::Room};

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
        let permissions = AgentPermissions::of(&agent.settings);
        if !permissions.can_have(level, agent.can_run_headless()) {
            return Err(RoomError::Invalid(format!(
                "the room cannot set @{handle}'s permissions; leave out the level, or choose another agent"
            )));
        }
        let highest = permissions.highest_for_browser(is_on_branch);
        if request.only_lowers_level && level > highest {
            return Err(too_high_for_browser(handle, highest));
        }
        Ok(())
    }

    /// A task keeps its level when it goes to another agent. The owner has chosen that level for the agents that have
    /// written for the task, so a browser cannot pass it on to an agent whose own level is lower.
    pub fn ensure_browser_can_rerun_with(&self, number: TaskNumber, handle: &Handle) -> Result<(), RoomError> {
        let task = self.task(number)?;
        let permissions = AgentPermissions::of(&self.agent_named(handle)?.settings);
        let highest = permissions.highest_for_browser(self.work().root(task).request.worktree.is_some());
        let has_written = task.runs.iter().any(|run| run.agent == *handle && !run.read_only);
        if !has_written && self.work().level_after_rerun(task, permissions) > Some(highest) {
            return Err(too_high_for_browser(handle, highest));
        }
        Ok(())
    }
}

fn too_high_for_browser(handle: &Handle, highest: PermissionLevel) -> RoomError {
    RoomError::Forbidden(format!(
        "a browser cannot give @{handle} more than `{highest}`; raise its level in the team file, or use a terminal"
    ))
}
