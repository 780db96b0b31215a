//! The messages that make up one prompt.

use agent_room_protocol::{Message, MessageId, ParticipantId, Role, link::Batch};

/// The messages that a prompt leaves out are counted only this far.
const MAX_LEFT_OUT: usize = 10_000;

/// Says which messages a relay has claimed. The server reads them from the log, while the room goes on.
pub struct ClaimedMessages {
    /// The `seq` of each message that the prompt is for.
    pub triggers: Vec<u64>,
    /// The context comes from the events after this one.
    pub context_after: u64,
    /// The context comes from the events up to and including this one.
    pub context_up_to: u64,
    pub(crate) agent: ParticipantId,
    /// The `seq` of each message in the agent's mailbox.
    pub(crate) pending: Vec<u64>,
    /// The agent keeps nothing between turns, so the context includes its earlier turns.
    pub(crate) repeats_own_turns: bool,
    pub(crate) max_context: usize,
    /// The batch, with all but its messages filled in.
    pub(crate) batch: Batch,
}

impl ClaimedMessages {
    /// `newest_first` gives the messages of the context's range, each with its `seq`.
    pub fn into_batch(self, triggers: Vec<Message>, newest_first: impl Iterator<Item = (u64, Message)>) -> Batch {
        let mut context = Vec::new();
        let mut left_out = 0;
        let mut answered_by_agent: Option<MessageId> = None;
        for (seq, message) in newest_first {
            let is_own = message.sender_id == self.agent;
            if is_own && message.reply_to.is_some() {
                answered_by_agent = message.reply_to.clone();
            }
            let is_earlier_turn = is_own || answered_by_agent.as_ref() == Some(&message.id);
            let is_context = (self.repeats_own_turns && is_earlier_turn) || self.is_news(seq, &message);
            if !is_context {
                continue;
            }
            if context.len() < self.max_context {
                context.push(message);
            } else if left_out < MAX_LEFT_OUT {
                left_out += 1;
            } else {
                break;
            }
        }
        context.reverse();
        Batch { triggers, context, left_out, ..self.batch }
    }

    /// Whether the agent would hear of this message in no other way.
    fn is_news(&self, seq: u64, message: &Message) -> bool {
        // A human's mention that was cancelled or has failed must not come back as context.
        let is_humans_mention = message.sender_type == Role::Human && message.to.contains(&self.agent);
        let is_delivered_itself = is_humans_mention || self.pending.contains(&seq);
        message.sender_id != self.agent && !message.is_notice() && !is_delivered_itself
    }
}
