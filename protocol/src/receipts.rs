//! Receipts: what became of a message for one agent, and how that is put to a person.

use serde::{Deserialize, Serialize};

use crate::{MessageId, ParticipantId, Redacted, tasks::RunId, text};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Delivery {
    pub message_id: MessageId,
    pub participant_id: ParticipantId,
    pub state: DeliveryState,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<Reason>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub detail: Option<Redacted>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub reply_ids: Vec<MessageId>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub run: Option<RunId>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum DeliveryState {
    Queued,
    Held,
    /// Logged before the first byte goes out, so that a crash can never lead to a second delivery.
    Sending,
    Delivered,
    Answered,
    Passed,
    Failed,
    Cancelled,
    Expired,
}

impl DeliveryState {
    pub fn is_waiting(self) -> bool {
        matches!(self, Self::Queued | Self::Held)
    }

    pub fn is_in_flight(self) -> bool {
        matches!(self, Self::Sending | Self::Delivered)
    }

    pub fn is_final(self) -> bool {
        !self.is_waiting() && !self.is_in_flight()
    }
}

/// Why a mention waits, or why it ended without an answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Reason {
    Starting,
    Busy,
    Dialog,
    Draft,
    UnknownScreen,
    Stopped,
    Exited,
    Away,
    NoRelay,
    EarlierRun,
    Cap,
    UsageLimit,
    NotLoggedIn,
    ApiError,
    Interrupted,
    Denied,
    Steered,
    Unconfirmed,
    NoAnswer,
    Lost,
    Closed,
    Overflow,
    Stale,
    Crashed,
    Silent,
    TooLong,
    Removed,
    #[serde(other)]
    Other,
}

impl Reason {
    /// Whether only the human's `/continue` ends this hold.
    pub fn needs_release(self) -> bool {
        matches!(self, Self::EarlierRun | Self::Cap)
    }

    /// Why, and what to do about it. `@` stands for the agent.
    fn words(self) -> (&'static str, &'static str) {
        match self {
            Self::Starting => ("it is still starting", "It goes in once @ is ready."),
            Self::Busy => ("it is busy", "It goes in next; /interrupt @ stops both."),
            Self::Dialog => ("a question or menu is open in its pane", "Answer or close that."),
            Self::Draft => ("you have a draft in its pane", "Send or clear the draft."),
            Self::UnknownScreen => {
                ("its screen is not recognised", "Look at its pane, which may be too small; /force @ pastes anyway.")
            }
            Self::Stopped => ("you stopped it with Esc", "Agents reach @ again once you have prompted it."),
            Self::Exited => ("it has exited", "/restart @ brings it back."),
            Self::Away => ("it is not in the room", "/add starts an agent; /interrupt @ drops its mail."),
            Self::NoRelay => {
                ("the room cannot prompt it", "Ask it to read the room, or start it with `agent-room run`.")
            }
            Self::EarlierRun => ("the mail is from an earlier run", "/continue sends it; /interrupt @ drops it."),
            Self::Cap => ("agents have used up their turns", "/continue lets them go on, or just speak."),
            Self::UsageLimit => ("it hit a usage or rate limit", "Mention it again later."),
            Self::NotLoggedIn => ("it is not logged in", "Log in with its CLI, then mention it again."),
            Self::ApiError => ("its model call failed", "Mention it again to retry."),
            Self::Interrupted => ("it was interrupted", "Mention it again when you want it to go on."),
            Self::Denied => ("you denied its request", "That ended its turn."),
            Self::Steered => ("you spoke to it in its pane meanwhile", "Its answer stays there."),
            Self::Unconfirmed => ("it did not confirm the prompt", "Look at its pane before you send it again."),
            Self::NoAnswer => ("its answer could not be read", "Look at its pane, and try `agent-room doctor`."),
            Self::Lost => ("its relay went away in mid-turn", "It may have acted; check before you send it again."),
            Self::Closed => ("the room was closed", "It may have acted; check before you send it again."),
            Self::Overflow => ("too much mail was waiting", "Send it again if it still matters."),
            Self::Stale => ("the hand-off waited too long", "Mention it yourself if it still matters."),
            Self::Crashed => ("its program failed", "Mention it again to retry."),
            Self::Silent => ("it hung", "Mention it again to retry."),
            Self::TooLong => ("the prompt is too long for it", "Save the text in a file, and send its path."),
            Self::Removed => ("it was removed from the room", ""),
            Self::Other => ("of a reason that this version does not know", ""),
        }
    }

    pub fn why(self) -> &'static str {
        self.words().0
    }

    /// Why, and what to do.
    pub fn explain(self, handle: &str) -> String {
        self.explain_with("", handle)
    }

    fn explain_with(self, detail: &str, handle: &str) -> String {
        let (why, advice) = self.words();
        format!("{why}{detail}. {}", advice.replace('@', &format!("@{handle}"))).trim_end().to_owned()
    }
}

impl Delivery {
    /// One line that says who, why and what to do. There is none while all goes well, or for a run: its task speaks for that.
    pub fn explain(&self, handle: &str) -> Option<String> {
        let lead = match self.state {
            _ if self.run.is_some() => return None,
            DeliveryState::Held => format!("waiting for @{handle}"),
            DeliveryState::Failed => format!("@{handle} did not answer"),
            DeliveryState::Delivered => {
                return self.reason.map(|_| format!("typed into @{handle}'s pane; it gives no sign of having read it"));
            }
            DeliveryState::Passed => return Some(format!("@{handle} had nothing to add")),
            DeliveryState::Cancelled => return Some(format!("mail for @{handle} was cancelled")),
            DeliveryState::Expired => return Some(format!("mail for @{handle} expired: {}", self.reason?.why())),
            _ => return None,
        };
        let detail = self.detail.as_ref().map(|detail| format!(" ({})", text::one_line(detail, 300)));
        Some(format!(
            "{lead}: {}",
            self.reason.unwrap_or(Reason::Other).explain_with(&detail.unwrap_or_default(), handle)
        ))
    }
}
