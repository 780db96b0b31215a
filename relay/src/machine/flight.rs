//! The one prompt that is on its way to the agent or being answered, and what its turn comes to.

use agent_room_protocol::{
    DeliveryState, MessageId, Reason,
    link::{Batch, Receipt, Report},
    tasks::Usage,
};

use super::{InputMethod, Outcome, Output};
use crate::prompt::PASS;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Stage {
    /// Logged as sending. No byte has gone out.
    Claimed,
    Written,
    /// The agent has confirmed it.
    Accepted,
}

#[derive(Clone)]
pub struct Flight {
    pub batch: Batch,
    pub tag: String,
    pub stage: Stage,
    pub input_method: InputMethod,
    /// The human's own words joined the turn, so its last words may be for them alone.
    pub steered: bool,
    pub denied: bool,
    /// The human has interrupted or restarted it, which a CLI at a dialog reports as a denial.
    pub stopped: bool,
    pub spent: Usage,
    replied: bool,
    /// The text of the agent's latest post, if that post succeeded.
    last_sent: Option<String>,
    ended_by_sending: bool,
}

impl Flight {
    pub fn new(batch: Batch, tag: String) -> Self {
        let (input_method, steered, denied, stopped, replied, ended_by_sending) = Default::default();
        Self {
            batch,
            tag,
            stage: Stage::Claimed,
            input_method,
            steered,
            denied,
            stopped,
            spent: Usage::default(),
            replied,
            last_sent: None,
            ended_by_sending,
        }
    }

    pub fn ids(&self) -> Vec<MessageId> {
        self.batch.triggers.iter().map(|message| message.id.clone()).collect()
    }

    /// Whether the agent's present turn is this prompt's. A paste goes to an idle agent, and may act before we have
    /// read its confirmation.
    pub fn is_running(&self) -> bool {
        self.stage == Stage::Accepted || (self.stage == Stage::Written && self.input_method != InputMethod::Direct)
    }

    /// Whether the end of a turn, or an interrupt, can only be about this prompt.
    pub fn owns_turn(&self) -> bool {
        self.stage == Stage::Accepted || (self.stage == Stage::Written && self.input_method == InputMethod::Pipe)
    }

    pub fn used(&mut self, tool: &str) {
        self.ended_by_sending = tool.contains("agent_room") && tool.ends_with("send_message");
    }

    pub fn sent(&mut self, text: Option<String>) {
        self.replied |= text.is_some();
        self.last_sent = text;
    }

    pub fn conclude(self, outcome: Outcome) -> Output {
        let receipt = |state, reason, detail| {
            Output::Report(Report::Receipt(Receipt { message_ids: self.ids(), state, reason, detail }))
        };
        let has_said_it = self.ended_by_sending && self.last_sent.is_some();
        let words = match outcome {
            _ if self.denied => return receipt(DeliveryState::Failed, Some(Reason::Denied), None),
            Outcome::Failed(..) | Outcome::Seen(_) if self.stopped => {
                return receipt(DeliveryState::Failed, Some(Reason::Interrupted), None);
            }
            Outcome::Failed(Reason::NoAnswer, _) if has_said_it => String::new(),
            Outcome::Failed(reason, detail) => return receipt(DeliveryState::Failed, Some(reason), detail),
            Outcome::Seen(_) if self.replied => String::new(),
            Outcome::Seen(words) if words.is_empty() => {
                return receipt(DeliveryState::Failed, Some(Reason::NoAnswer), None);
            }
            Outcome::Answer(words) | Outcome::Seen(words) => words,
        };
        let bare = words.trim().trim_matches(['`', '*', '.']);
        let is_silent = bare.is_empty() || bare.eq_ignore_ascii_case(PASS);
        let is_repeat = self.last_sent.as_deref().map(str::trim) == Some(words.trim());
        match (has_said_it || is_silent || is_repeat || self.steered, self.replied) {
            (false, _) => Output::Answer { text: words, message_ids: self.ids() },
            (true, true) => receipt(DeliveryState::Answered, None, None),
            (true, false) if self.steered => receipt(DeliveryState::Failed, Some(Reason::Steered), None),
            (true, false) => receipt(DeliveryState::Passed, None, None),
        }
    }
}
