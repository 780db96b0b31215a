//! Tracking which conversation the agent is in, and whether it has been told its role there.

#[derive(Default)]
pub struct ConversationTracker {
    /// The id of the conversation that the room has been told of.
    reported_id: Option<String>,
    /// Whether that conversation has had a prompt from the room since the agent was launched. The first such prompt
    /// carries the agent's whole role.
    has_had_prompt: bool,
}

impl ConversationTracker {
    /// Notes that a turn has started or ended in the conversation `id`. Returns the id if the room has yet to hear of
    /// it. Only a conversation that has had a turn can be resumed, so the room hears of no other.
    pub fn on_turn(&mut self, id: Option<String>, is_rooms_turn: bool) -> Option<String> {
        let new_id = id.filter(|id| self.reported_id.as_ref() != Some(id));
        if new_id.is_some() {
            self.reported_id = new_id.clone();
            self.has_had_prompt = false;
        }
        self.has_had_prompt |= is_rooms_turn;
        new_id
    }

    /// Has the next prompt carry the whole role again.
    pub fn repeat_role(&mut self) {
        self.has_had_prompt = false;
    }

    /// Whether the next prompt is the room's first in the conversation `id`.
    pub fn is_first_prompt(&self, id: Option<&str>) -> bool {
        !self.has_had_prompt || id != self.reported_id.as_deref()
    }
}
