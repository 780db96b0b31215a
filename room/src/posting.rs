//! Taking in a message: whom it names, whom it triggers, and what its sender should know.

use agent_room_protocol::{
    Attachment, Body, DeliveryState, Handle, Message, MessageId, Mode, Participant, ParticipantId, Reason, Redacted,
    Role,
    api::{Envelope, NewMessage, Posted},
    mentions::{Candidates, Mentions},
    routing, text,
};

use super::{Mailbox, Room, RoomError, state::PendingDelivery};

/// Mail is the part of a room's memory that grows with its messages, and this bounds it.
const MAX_OPEN_MAIL: usize = 10_000;
/// The most names that one warning lists.
const STRANGERS_SHOWN: usize = 5;

/// A message that has been redacted and scanned, which is slow for a long one and needs no room.
pub struct Draft {
    pub envelope: Envelope,
    pub content: Redacted,
    pub attachment: Option<Attachment>,
    /// The kind of each secret that was taken out.
    pub secrets: Vec<&'static str>,
    candidates: Candidates,
}

impl Draft {
    pub fn new(NewMessage { envelope, content }: NewMessage) -> Result<Self, RoomError> {
        if content.trim().is_empty() {
            return Err(RoomError::Invalid("the message is empty; content needs some text".into()));
        }
        let (redacted, secrets) = Redacted::with_findings(&content);
        let own_words = text::head(&content, envelope.quoted_from.unwrap_or(usize::MAX));
        let own_words = if secrets.is_empty() { own_words } else { &Redacted::new(own_words) };
        let candidates = Candidates::in_text(own_words);
        let envelope = Envelope { quoted_from: envelope.quoted_from.map(|_| own_words.len()), ..envelope };
        Ok(Self { envelope, content: redacted, attachment: None, secrets, candidates })
    }

    /// What was redacted, with no part of any secret.
    pub fn redaction(&self) -> Option<String> {
        let mut kinds = self.secrets.clone();
        kinds.dedup();
        (!kinds.is_empty())
            .then(|| format!("redacted {} ({})", text::count(self.secrets.len(), "secret"), kinds.join(", ")))
    }
}

pub enum Posting {
    New(Box<Posted>),
    /// A retry of the message with this `seq`.
    Again(u64),
}

impl Room {
    pub fn post(&mut self, draft: Draft) -> Result<Posting, RoomError> {
        let (redaction, envelope) = (draft.redaction(), draft.envelope);
        let sender_id = ParticipantId::from(&*envelope.sender_id);
        if let Some(seq) = envelope.client_key.as_ref().and_then(|key| self.state.posted(&sender_id, key)) {
            return Ok(Posting::Again(seq));
        }
        let known = self.state.participant(&sender_id);
        let sender_type = envelope.sender_type.or(known.map(|known| known.role)).unwrap_or_default();
        if sender_type == Role::Human && self.is_running(&sender_id) {
            return Err(RoomError::Conflict(format!(
                "@{} is an agent here; use another name",
                self.handle(&sender_id)
            )));
        }
        // An agent that no relay runs reads the room by itself, and its next message is its answer.
        let unrelayed = |letter: &PendingDelivery| letter.reason == Some(Reason::NoRelay);
        let mailbox = Mailbox::of(&sender_id);
        let answered = self.state.letters(&mailbox).iter().rfind(|letter| unrelayed(letter));
        let run = self.run_replied_to(&envelope)?;

        let shell = self.agents().find(|agent| {
            sender_type == Role::Human
                && agent.is_shell()
                && routing::command(&draft.content, &agent.identifier).is_some()
        });
        let roster: Vec<&Handle> = self.members().map(|who| &who.identifier).collect();
        // An @ in a command or in its output is no mention.
        let mentions = match shell {
            Some(shell) => Mentions { named: vec![shell.identifier.clone()], ..Mentions::default() },
            None if known.is_some_and(Participant::is_shell) => Mentions::default(),
            None => draft.candidates.resolve(&roster),
        };
        let is_exact = draft.secrets.is_empty() && draft.attachment.is_none() && envelope.quoted_from.is_none();
        if let Some(shell) = shell.filter(|_| !is_exact) {
            let why = "a command cannot hold a secret, piped text or more than 64 KB, because the room would alter it";
            return Err(RoomError::Invalid(format!("@{} ran nothing: {why}", shell.identifier)));
        }
        let named = mentions.named.iter().flat_map(|handle| self.with_handle(handle)).map(|who| who.id.clone());
        let mut message = Message {
            id: MessageId::generate(self.now),
            room: self.name.to_string(),
            sender_name: envelope.sender_name.as_deref().or(known.map(|who| &*who.name)).unwrap_or(&sender_id).into(),
            sender_id,
            sender_type,
            content: draft.content,
            mentions: mentions.all.then(|| ParticipantId::everyone()).into_iter().chain(named).collect(),
            to: Vec::new(),
            handoffs: Vec::new(),
            reply_to: envelope.reply_to.as_deref().or(answered.map(|last| &*last.message_id)).map(Into::into),
            run,
            attachment: draft.attachment,
            quoted_from: envelope.quoted_from,
            client_key: envelope.client_key.as_deref().map(Into::into),
            created_at: self.now,
        };
        self.route(&mut message);
        message.to.retain(|agent| shell.is_none_or(|shell| shell.id == *agent));
        if !message.to.is_empty()
            && self.state.mail.values().map(Vec::len).sum::<usize>() + message.to.len() > MAX_OPEN_MAIL
        {
            let limit = format!("a room keeps at most {MAX_OPEN_MAIL} unanswered mentions");
            return Err(RoomError::Conflict(format!("{limit}; `agent-room interrupt` cancels those that wait")));
        }
        let warnings =
            redaction.into_iter().chain(self.unreached(&message, &mentions)).chain(self.uncalled(&message)).collect();

        if let Some(message) = self.seal(&message) {
            return Ok(Posting::New(Box::new(Posted { message, seq: self.state.seq, warnings })));
        }
        self.emit(Body::Message(message.clone()));
        let seq = self.state.seq;
        self.queue(&message);
        self.mark(&mailbox, unrelayed, DeliveryState::Answered, None);
        Ok(Posting::New(Box::new(Posted { message, seq, warnings })))
    }

    fn with_handle(&self, handle: &Handle) -> impl Iterator<Item = &Participant> {
        self.members().filter(move |who| who.identifier == *handle)
    }

    /// A line for each mention that will get no receipt, because it reaches nobody.
    fn unreached(&self, message: &Message, mentions: &Mentions) -> Vec<String> {
        let others = self.members().filter(|who| who.id != message.sender_id);
        let stranger = |name: &String| text::no_such("nobody", name, others.clone());
        let mut lines: Vec<String> = mentions.unknown.iter().take(STRANGERS_SHOWN).map(stranger).collect();
        if message.sender_type == Role::Human {
            let meant = |agent: &Participant| {
                message.mentions.contains(&agent.id) || (mentions.all && agent.is_online() && !agent.is_shell())
            };
            lines.extend(self.agents().filter(|agent| meant(agent) && !message.to.contains(&agent.id)).map(|agent| {
                let Participant { identifier: handle, mode, .. } = agent;
                match agent.is_shell() && *mode != Mode::Silent {
                    true => {
                        format!("@{handle} ran nothing: a command is a message that begins with @{handle} and a space")
                    }
                    false => format!("@{handle} was not prompted: its mode is {mode}, which /mode changes"),
                }
            }));
            if mentions.all && message.to.is_empty() && !self.agents().any(Participant::is_online) {
                lines.push("@all reached nobody: no agent is in the room".into());
            }
        }
        lines
    }
}
