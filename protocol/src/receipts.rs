//! Receipts: what became of a message for one agent, and how that is put to a person.

use serde::{Deserialize, Serialize};

use crate::{MessageId, ParticipantId, Redacted, RunId, Time, Usage, text};

/// A receipt. One is logged each time that a message changes state for an agent.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub struct Delivery {
    pub message_id: MessageId,
    pub participant_id: ParticipantId,
    pub state: DeliveryState,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<Reason>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub detail: Option<Redacted>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub reply_ids: Vec<MessageId>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub run: Option<RunId>,
    /// The message is a correction: it goes into the agent's running turn, and does not wait for that to end.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_correction: bool,
    /// The run that a correction is for. Without one, it is for whatever turn the agent has in the chat.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub steered_run: Option<RunId>,
    /// The turn's final text, if that was not posted because it added nothing to the agent's last message.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub final_text: Option<Redacted>,
    /// How a shell member's command ended.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub exit_status: Option<u32>,
    /// When the usage limit that has failed the turn resets, if its CLI says so.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub resets_at: Option<Time>,
    /// What a turn in the chat has used. Of the messages that shared the turn, only the first one's receipt has this.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub spent: Option<Usage>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(rename_all = "lowercase")]
pub enum DeliveryState {
    Queued,
    Held,
    /// This is logged before the first byte goes out, so that a crash can never lead to a second delivery.
    Sending,
    Delivered,
    Answered,
    /// The agent took its turn, and chose to post nothing.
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

/// Why a mention waits, why it ended without a whole answer, or what its answer leaves out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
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
    /// Only in logs of earlier releases, which withheld the answer of a turn that the human had typed into.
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
    Blocked,
    Refused,
    CutShort,
    Empty,
    NotPermitted,
    LeftRunning,
    /// A bare model has answered without some of what it was meant to read.
    PartlySeen,
    /// The agent waits for the answer to a permission request.
    Asking,
    NotSteerable,
    RunEnded,
    /// These three end a `/compact` or a `/clear`.
    Compacted,
    Cleared,
    CommandFailed,
    #[serde(other)]
    Other,
}

impl Reason {
    /// Whether only the human's `/continue` ends this hold.
    pub fn needs_release(self) -> bool {
        matches!(self, Self::EarlierRun | Self::Cap)
    }

    /// The reason as a clause about the agent, which can follow "because".
    pub fn why(self) -> &'static str {
        match self {
            Self::Starting => "it is still starting",
            Self::Busy => "it is busy",
            Self::Dialog => "a question or menu is open in its pane",
            Self::Draft => "you have a draft in its pane",
            Self::UnknownScreen => "its screen is not recognised",
            Self::Stopped => "you stopped it with Esc",
            Self::Exited => "it has exited",
            Self::Away => "it is not in the room",
            Self::NoRelay => "the room cannot wake it",
            Self::EarlierRun => "the message was queued before the room was last closed",
            Self::Cap => "the agents have reached the hand-off limit",
            Self::UsageLimit => "it hit a usage or rate limit",
            Self::NotLoggedIn => "it is not logged in",
            Self::ApiError => "its model call failed",
            Self::Interrupted => "it was interrupted",
            Self::Denied => "you denied its request",
            Self::Steered => "you spoke to it in its pane meanwhile",
            Self::Unconfirmed => "it did not confirm that it got the message",
            Self::NoAnswer => "its answer could not be read",
            Self::Lost => "the room lost its connection to it during the turn",
            Self::Closed => "the room was closed",
            Self::Overflow => "too many messages were queued",
            Self::Stale => "the hand-off from another agent waited too long",
            Self::Crashed => "its program failed",
            Self::Silent => "it stopped responding",
            Self::TooLong => "the message is too long for it",
            Self::Removed => "it was removed from the room",
            Self::Blocked => "a hook of yours stopped it",
            Self::Refused => "its model refused",
            Self::CutShort => "it was cut short",
            Self::Empty => "it gave no final answer",
            Self::NotPermitted => "writes or commands were refused by its sandbox or settings",
            Self::LeftRunning => "work that it started had not ended",
            Self::PartlySeen => "it did not see everything",
            Self::Asking => "it is asking for a permission",
            Self::NotSteerable => "it cannot be steered",
            Self::RunEnded => "the task's run had ended",
            Self::Compacted => "it has compacted its conversation",
            Self::Cleared => "it has begun a new conversation",
            Self::CommandFailed => "it could not run the command",
            Self::Other => "of a reason that this version does not know",
        }
    }

    /// What happens next, or what the human can do about the agent with that handle.
    fn advice(self, handle: &str) -> Option<String> {
        Some(match self {
            Self::Starting => format!("The message will be sent once @{handle} is ready."),
            Self::Busy => format!("The message is queued and will be sent next. /steer @{handle} sends it now."),
            Self::Dialog => "Answer or close it there.".into(),
            Self::Draft => "Send or clear the draft.".into(),
            Self::UnknownScreen => format!("Look at its pane, which may be too small; /force @{handle} pastes anyway."),
            Self::Stopped => format!("Agents reach @{handle} again once you have written to it."),
            Self::Exited => format!("/restart @{handle} brings it back."),
            Self::Away => format!("/add starts an agent; /interrupt @{handle} drops its queued messages."),
            Self::NoRelay => "Ask it to read the room, or start it with `agent-room run`.".into(),
            Self::EarlierRun => format!("/continue sends it; /interrupt @{handle} drops it."),
            Self::Cap => "/continue lets them go on, and so does a new request of yours.".into(),
            Self::UsageLimit => "Mention it again later.".into(),
            Self::NotLoggedIn => "Log in with its CLI or check its key, then mention it again.".into(),
            Self::ApiError | Self::Crashed | Self::Silent => "Mention it again to retry.".into(),
            Self::Interrupted => "Mention it again when you want it to go on.".into(),
            Self::Denied => "That ended its turn.".into(),
            Self::Steered => "Its answer stays there.".into(),
            Self::Unconfirmed => "Look at its pane before you send it again.".into(),
            Self::NoAnswer => "Look at its pane, and try `agent-room doctor`.".into(),
            Self::Lost | Self::Closed => "It may have acted; check before you send it again.".into(),
            Self::Overflow => "Send it again if it still matters.".into(),
            Self::Stale => "Mention it yourself if it still matters.".into(),
            Self::TooLong => "Save the text in a file, and send its path.".into(),
            Self::Blocked => "Change the message or the hook, then mention it again.".into(),
            Self::Refused => "Ask in other words, or ask another agent.".into(),
            Self::CutShort | Self::Empty => "Ask it to go on.".into(),
            Self::NotPermitted => "If it needs them, give it a higher permission level.".into(),
            Self::Asking => "Your correction will be sent once you allow or deny that.".into(),
            Self::RunEnded => "The task keeps it as a note for its next run.".into(),
            Self::Removed | Self::LeftRunning | Self::PartlySeen | Self::NotSteerable | Self::Other => return None,
            Self::Compacted | Self::Cleared | Self::CommandFailed => return None,
        })
    }

    /// The reason, followed by advice.
    pub fn explain(self, handle: &str) -> String {
        self.explain_with_detail(None, handle)
    }

    fn explain_with_detail(self, detail: Option<&str>, handle: &str) -> String {
        let why = self.why();
        let detail = detail.map(|detail| format!(" ({})", text::one_line(detail, 300))).unwrap_or_default();
        match self.advice(handle) {
            Some(advice) => format!("{why}{detail}. {advice}"),
            None => format!("{why}{detail}."),
        }
    }
}

/// What a person is told of a receipt. Equal remarks about one agent read the same.
#[derive(Clone, Debug, PartialEq)]
pub enum Remark {
    Waiting {
        reason: Reason,
        detail: Option<Redacted>,
    },
    NotAnswered {
        reason: Reason,
        detail: Option<Redacted>,
    },
    /// The turn failed, and what the agent had said by then was posted.
    NotFinished {
        reason: Reason,
        detail: Option<Redacted>,
    },
    /// The turn ended well, but its answer is not the whole story.
    Caveat {
        reason: Reason,
        detail: Option<Redacted>,
    },
    /// The prompt was typed, but the agent has not shown that it took it.
    NotConfirmed,
    /// A correction has been handed to the CLI, which takes it in after the step that the agent is in.
    CorrectionSent,
    CorrectionInterrupts,
    CorrectionTaken,
    Compacted,
    Cleared,
    /// The detail has the command, and why it did not work.
    CommandFailed(Option<Redacted>),
    NothingToAdd,
    Cancelled,
    Expired(Reason),
}

impl Delivery {
    /// A receipt that has nothing but its state.
    pub fn new(message_id: MessageId, participant_id: ParticipantId, state: DeliveryState) -> Self {
        Self {
            message_id,
            participant_id,
            state,
            reason: None,
            detail: None,
            reply_ids: Vec::new(),
            run: None,
            is_correction: false,
            steered_run: None,
            final_text: None,
            exit_status: None,
            resets_at: None,
            spent: None,
        }
    }

    /// There is no remark while all goes well, and none for a run, whose task reports on it.
    pub fn remark(&self) -> Option<Remark> {
        if self.run.is_some() {
            return None;
        }
        let reason = self.reason.unwrap_or(Reason::Other);
        let detail = self.detail.clone();
        match self.state {
            _ if reason == Reason::Compacted => Some(Remark::Compacted),
            _ if reason == Reason::Cleared => Some(Remark::Cleared),
            _ if reason == Reason::CommandFailed => Some(Remark::CommandFailed(detail)),
            DeliveryState::Held => Some(Remark::Waiting { reason, detail }),
            DeliveryState::Failed if self.reply_ids.is_empty() => Some(Remark::NotAnswered { reason, detail }),
            DeliveryState::Failed => Some(Remark::NotFinished { reason, detail }),
            DeliveryState::Answered | DeliveryState::Passed if self.reason.is_some() => {
                Some(Remark::Caveat { reason, detail })
            }
            DeliveryState::Delivered if self.reason.is_some() => Some(Remark::NotConfirmed),
            DeliveryState::Delivered if self.is_correction => Some(Remark::CorrectionTaken),
            DeliveryState::Sending if reason == Reason::Busy => Some(Remark::CorrectionSent),
            DeliveryState::Sending if reason == Reason::NotSteerable => Some(Remark::CorrectionInterrupts),
            DeliveryState::Passed => Some(Remark::NothingToAdd),
            DeliveryState::Cancelled => Some(Remark::Cancelled),
            DeliveryState::Expired => self.reason.map(Remark::Expired),
            DeliveryState::Queued | DeliveryState::Sending | DeliveryState::Delivered | DeliveryState::Answered => None,
        }
    }

    /// The remark as one line that says who, why and what to do. `handle` is that of the receipt's agent.
    pub fn explain(&self, handle: &str) -> Option<String> {
        Some(match self.remark()? {
            Remark::Waiting { reason, detail } => {
                format!("waiting for @{handle}: {}", reason.explain_with_detail(detail.as_deref(), handle))
            }
            Remark::NotAnswered { reason, detail } => {
                format!("@{handle} did not answer: {}", reason.explain_with_detail(detail.as_deref(), handle))
            }
            Remark::NotFinished { reason, detail } => {
                format!("@{handle} did not finish: {}", reason.explain_with_detail(detail.as_deref(), handle))
            }
            Remark::Caveat { reason, detail } => {
                format!("@{handle} ended its turn, but {}", reason.explain_with_detail(detail.as_deref(), handle))
            }
            Remark::NotConfirmed => {
                format!("typed into @{handle}'s pane; the agent has not confirmed that it got the message")
            }
            Remark::CorrectionSent => format!("@{handle} gets your correction after its current action"),
            Remark::CorrectionInterrupts => {
                format!("@{handle} cannot be steered, so it is interrupted, and then goes on with your correction")
            }
            Remark::CorrectionTaken => format!("@{handle} has your correction"),
            Remark::Compacted => format!("@{handle} has compacted its conversation"),
            Remark::Cleared => format!("@{handle} has begun a new conversation"),
            Remark::CommandFailed(detail) => {
                format!("@{handle} could not run {}", text::one_line(detail.as_deref().unwrap_or("the command"), 300))
            }
            Remark::NothingToAdd => format!("@{handle} had nothing to add"),
            Remark::Cancelled => format!("the queued message for @{handle} was cancelled"),
            Remark::Expired(reason) => format!("the queued message for @{handle} expired: {}", reason.why()),
        })
    }
}
