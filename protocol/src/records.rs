//! What a room's log holds. Readers ignore fields and event types that they do not know.

use std::{borrow::Cow, fmt};

use serde::{Deserialize, Serialize};

use crate::{
    Delivery, MessageId, Mode, Participant, ParticipantId, Presence, Redacted, Request, RequestState, Role, Time,
    tasks::{BoardEntry, RunId, TaskEvent},
    team::{Conversation, RoomLimits},
    text,
};

/// The `v` of the events that this release writes.
pub const FORMAT_VERSION: u32 = 1;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(from = "Wire", into = "Wire")]
pub struct Event {
    pub id: String,
    pub room: String,
    /// Zero in a record from agent-room-cli, until the transcript's reader numbers it.
    pub seq: u64,
    pub created_at: Time,
    pub body: Body,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Body {
    Message(Message),
    Joined(Participant),
    Left(Participant),
    ModeChanged(Participant),
    Delivery(Delivery),
    Notice(Notice),
    Request(Request),
    /// The human let held mail through, which starts the count of agent-caused turns afresh.
    Continued,
    Limits(RoomLimits),
    Conversation(Conversation),
    Task(Box<TaskEvent>),
    Board(BoardEntry),
    Unknown(String),
}

impl Body {
    /// The event's `type`.
    pub fn kind(&self) -> &str {
        match self {
            Self::Message(_) => "message",
            Self::Joined(_) => "participant_joined",
            Self::Left(_) => "participant_left",
            Self::ModeChanged(_) => "mode_changed",
            Self::Delivery(_) => "delivery",
            Self::Notice(_) => "notice",
            Self::Request(_) => "request",
            Self::Continued => "continued",
            Self::Limits(_) => "rules",
            Self::Conversation(_) => "conversation",
            Self::Task(_) => "task",
            Self::Board(_) => "board",
            Self::Unknown(kind) => kind,
        }
    }

    /// The room's own line on it, if that is still worth reading later. `handle` gives that of a participant's id.
    pub fn note(&self, handle: impl Fn(&ParticipantId) -> String) -> Option<String> {
        match self {
            Self::Message(message) => message.notice().map(Into::into),
            Self::Notice(notice) => Some(notice.text.to_string()),
            Self::Delivery(receipt) if receipt.state.is_final() => receipt.explain(&handle(&receipt.participant_id)),
            Self::Request(request) => request.outcome(&handle(&request.participant_id)),
            Self::Task(change) => change.line(),
            _ => None,
        }
    }

    pub fn into_message(self) -> Option<Message> {
        if let Self::Message(message) = self { Some(message) } else { None }
    }
}

/// An event as JSON has it. serde's tagged enums buffer each record, which would double the time to open a room.
#[derive(Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Wire {
    #[serde(default)]
    v: u32,
    #[serde(default)]
    seq: u64,
    id: String,
    room: String,
    #[serde(rename = "type")]
    kind: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    message: Option<Message>,
    #[serde(skip_serializing_if = "Option::is_none")]
    participant: Option<Box<Participant>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    delivery: Option<Delivery>,
    #[serde(skip_serializing_if = "Option::is_none")]
    notice: Option<Notice>,
    #[serde(skip_serializing_if = "Option::is_none")]
    request: Option<Request>,
    #[serde(skip_serializing_if = "Option::is_none")]
    rules: Option<RoomLimits>,
    #[serde(skip_serializing_if = "Option::is_none")]
    conversation: Option<Box<Conversation>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    task: Option<Box<TaskEvent>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    board: Option<Box<BoardEntry>>,
    created_at: Time,
}

impl From<Wire> for Event {
    fn from(wire: Wire) -> Self {
        let body = match wire.kind.as_str() {
            "message" => wire.message.map(Body::Message),
            "participant_joined" => wire.participant.map(|who| Body::Joined(*who)),
            "participant_left" => wire.participant.map(|who| Body::Left(*who)),
            "mode_changed" => wire.participant.map(|who| Body::ModeChanged(*who)),
            "delivery" => wire.delivery.map(Body::Delivery),
            "notice" => wire.notice.map(Body::Notice),
            "request" => wire.request.map(Body::Request),
            "continued" => Some(Body::Continued),
            "rules" => wire.rules.map(Body::Limits),
            "conversation" => wire.conversation.map(|conversation| Body::Conversation(*conversation)),
            "task" => wire.task.map(Body::Task),
            "board" => wire.board.map(|pin| Body::Board(*pin)),
            _ => None,
        };
        let body = body.unwrap_or(Body::Unknown(wire.kind));
        Self { id: wire.id, room: wire.room, seq: wire.seq, created_at: wire.created_at, body }
    }
}

impl From<Event> for Wire {
    fn from(Event { id, room, seq, created_at, body }: Event) -> Self {
        let kind = body.kind().to_owned();
        let mut wire = Self { v: FORMAT_VERSION, seq, id, room, kind, created_at, ..Self::default() };
        match body {
            Body::Message(message) => wire.message = Some(message),
            Body::Joined(who) | Body::Left(who) | Body::ModeChanged(who) => wire.participant = Some(Box::new(who)),
            Body::Delivery(delivery) => wire.delivery = Some(delivery),
            Body::Notice(notice) => wire.notice = Some(notice),
            Body::Request(request) => wire.request = Some(request),
            Body::Limits(rules) => wire.rules = Some(rules),
            Body::Conversation(conversation) => wire.conversation = Some(Box::new(conversation)),
            Body::Task(change) => wire.task = Some(change),
            Body::Board(pin) => wire.board = Some(Box::new(pin)),
            Body::Continued | Body::Unknown(_) => {}
        }
        wire
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub struct Message {
    pub id: MessageId,
    pub room: String,
    pub sender_id: ParticipantId,
    pub sender_name: String,
    pub sender_type: Role,
    pub content: Redacted,
    /// Participant ids, or `@all`.
    #[serde(default)]
    pub mentions: Vec<ParticipantId>,
    /// The participants that it triggers.
    #[serde(default)]
    pub to: Vec<ParticipantId>,
    /// Those of `to` whose answer wakes the sender.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub handoffs: Vec<ParticipantId>,
    /// The newest message that caused it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reply_to: Option<MessageId>,
    /// The run that it is the brief of, or a reply of.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub run: Option<RunId>,
    /// The whole text, where `content` is only its opening.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub attachment: Option<Attachment>,
    /// The byte of the whole text at which piped text begins.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub quoted_from: Option<usize>,
    /// Chosen by the sender, so that a retry is not posted twice.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub client_key: Option<String>,
    pub created_at: Time,
}

impl Message {
    /// Whether it is the room's own: a run's brief, or what agent-room-cli logged in the place of a notice.
    pub fn is_notice(&self) -> bool {
        self.sender_id.is_system()
    }

    /// What a person is shown of one that is the room's own. Of a brief that is its first line.
    pub fn notice(&self) -> Option<&str> {
        let words = self.run.and(self.content.lines().next()).unwrap_or(&self.content);
        self.is_notice().then_some(words)
    }

    /// For showing it to people. Piped text is a code block, so that a diff does not become a list.
    pub fn markdown(&self) -> Cow<'_, str> {
        match self.quoted_from.and_then(|at| self.content.split_at_checked(at)) {
            Some((own, piped)) if own.is_empty() || piped.starts_with('\n') => {
                let block = text::fenced("", piped.trim_matches(['\r', '\n']));
                format!("{own}\n\n{block}").trim_start().to_owned().into()
            }
            _ => Cow::Borrowed(&self.content),
        }
    }

    pub fn is_reply_to(&self, id: &MessageId) -> bool {
        self.reply_to.as_ref() == Some(id)
    }

    /// The sender's name, safe on one line whatever an old transcript holds.
    pub fn speaker(&self) -> String {
        text::one_line(&self.sender_name, crate::MAX_NAME_CHARS)
    }

    /// The length of the whole text in bytes.
    pub fn size(&self) -> u64 {
        self.attachment.as_ref().map_or(self.content.len() as u64, |attachment| attachment.bytes)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct Attachment {
    pub id: String,
    pub bytes: u64,
}

/// The room's own words. They wake nobody.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Notice {
    pub text: Redacted,
}

/// Shows a plain enum by the word that JSON has for it.
macro_rules! display_as_json_word {
    ($($name:ty),*) => {$(
        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.serialize(f)
            }
        }
    )*};
}
display_as_json_word!(Role, Mode, Presence, RequestState, crate::DeliveryState, crate::Reason, crate::tasks::TaskState);

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn unknown_fields_and_types_are_no_error() {
        let line = r#"{"id":"e","room":"r","type":"poll","poll":{},"later":1,"createdAt":"2026-01-01T00:00:00Z"}"#;
        assert_eq!(serde_json::from_str::<Event>(line).unwrap().body, Body::Unknown("poll".into()));
    }
}
