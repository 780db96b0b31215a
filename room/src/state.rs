//! A room's lasting state: a fold over its log.

use std::{
    collections::{BTreeMap, HashMap, VecDeque},
    hash::BuildHasher,
};

use agent_room_protocol::{
    Body, Delivery, DeliveryState, Event, Message, MessageId, Mode, Participant, ParticipantId, Reason, Request,
    RequestState, Role, Time,
    api::MAX_PAGE,
    tasks::RunId,
    team::{Conversation, RoomLimits},
};
use agent_room_work::Work;

/// How many senders' keys are remembered. A retry comes within seconds.
const REMEMBERED_KEYS: usize = 4096;

#[derive(Default)]
pub struct State {
    pub seq: u64,
    /// In the order in which they first joined.
    pub participants: Vec<Participant>,
    /// The event with which each participant last came online.
    pub joined: HashMap<ParticipantId, u64>,
    /// Each seat's mentions that have not reached a final state, oldest first. No list is empty.
    pub mail: BTreeMap<Mailbox, Vec<PendingDelivery>>,
    pub work: Work,
    pub requests: Vec<Request>,
    /// Agent-caused turns since a human last spoke.
    pub turns: usize,
    pub rules: RoomLimits,
    /// Each agent's latest, with the `since` of the launch that had it.
    conversations: HashMap<ParticipantId, (Option<u64>, Conversation)>,
    /// The `seq` of each recent message, by a hash of its sender and key.
    keys: HashMap<u64, u64>,
    key_order: VecDeque<u64>,
}

/// Where mail waits and a relay sits: an agent's own place, or one that a headless run of its has to itself.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Mailbox {
    /// The participant's id.
    pub agent: ParticipantId,
    pub run: Option<RunId>,
}

impl Mailbox {
    pub fn of(agent: &ParticipantId) -> Self {
        Self { agent: agent.clone(), run: None }
    }
}

/// One message, for one agent. Its text stays on disk.
#[derive(Clone, Debug)]
pub struct PendingDelivery {
    pub message_id: MessageId,
    pub seq: u64,
    /// The event that last queued it: its message, or its release.
    pub queued: u64,
    pub from_human: bool,
    /// The run that it is the brief of.
    pub run: Option<RunId>,
    pub state: DeliveryState,
    pub reason: Option<Reason>,
    pub reply_ids: Vec<MessageId>,
    /// The `seq` of the last of those.
    reply_seq: u64,
    /// Whom the answer wakes.
    pub asker: Option<ParticipantId>,
    /// For a hand-off or its answer: when it was last queued.
    handed: Option<Time>,
}

impl PendingDelivery {
    fn new(message_id: MessageId, seq: u64, queued: u64, from_human: bool) -> Self {
        let (state, reply_ids) = (DeliveryState::Queued, Vec::new());
        Self {
            message_id,
            seq,
            queued,
            from_human,
            run: None,
            state,
            reason: None,
            reply_ids,
            reply_seq: 0,
            asker: None,
            handed: None,
        }
    }

    /// Whether what its agent says now is a reply to it. One that no relay runs reads the room by itself.
    pub fn is_being_answered(&self) -> bool {
        self.state.is_in_flight() || self.reason == Some(Reason::NoRelay)
    }

    /// One that the cap holds waits for the human, however long that takes.
    pub fn ageing_since(&self) -> Option<Time> {
        self.handed.filter(|_| self.state.is_waiting() && self.reason != Some(Reason::Cap))
    }

    pub fn needs_release(&self) -> bool {
        self.state.is_waiting() && self.reason.is_some_and(Reason::needs_release)
    }

    /// Whether it goes in as soon as the agent can take it.
    pub fn is_due(&self) -> bool {
        self.state.is_waiting() && !self.needs_release()
    }
}

impl State {
    pub fn fold(&mut self, event: &Event) {
        self.seq = event.seq;
        self.work.fold(event);
        match &event.body {
            Body::Message(message) => self.message(message),
            Body::Joined(who) | Body::Left(who) | Body::ModeChanged(who) => self.update(who),
            Body::Delivery(receipt) => self.receipt(receipt, event.created_at),
            Body::Request(request) => {
                self.requests.retain(|open| open.id != request.id);
                self.requests.extend((request.state == RequestState::Open).then(|| request.clone()));
            }
            Body::Continued => self.turns = 0,
            Body::Limits(rules) => self.rules.clone_from(rules),
            Body::Conversation(latest) => {
                let since = self.participant(&latest.participant_id).and_then(|who| who.settings.since);
                self.conversations.insert(latest.participant_id.clone(), (since, latest.clone()));
            }
            Body::Notice(_) | Body::Task(_) | Body::Board(_) | Body::Unknown(_) => {}
        }
    }

    pub fn participant(&self, id: &ParticipantId) -> Option<&Participant> {
        self.participants.iter().find(|known| known.id == *id)
    }

    /// Where `agent` does that run, or with none where it chats.
    pub fn mailbox(&self, agent: &ParticipantId, run: Option<RunId>) -> Mailbox {
        Mailbox { agent: agent.clone(), run: run.filter(|id| self.work.run(*id).is_some_and(|run| run.headless)) }
    }

    pub fn letters(&self, mailbox: &Mailbox) -> &[PendingDelivery] {
        self.mail.get(mailbox).map_or(&[], Vec::as_slice)
    }

    /// The conversation that `agent` would go on with.
    pub fn conversation(&self, agent: &ParticipantId) -> Option<String> {
        let (who, (since, latest)) = self.participant(agent).zip(self.conversations.get(agent))?;
        let is_its =
            latest.client == who.client && latest.folder == who.settings.folder && *since == who.settings.since;
        is_its.then(|| latest.id.clone())
    }

    /// The `since` to resume with. It passes over fresh launches that never had a turn.
    pub fn resumed_since(&self, who: &Participant) -> Option<u64> {
        self.conversations.get(&who.id).map_or(who.settings.since, |(since, _)| *since)
    }

    /// The `seq` of the message that `sender` has already posted with this key.
    pub fn posted(&self, sender: &ParticipantId, key: &str) -> Option<u64> {
        self.keys.get(&self.keys.hasher().hash_one((sender, key))).copied()
    }

    fn update(&mut self, who: &Participant) {
        if who.is_online() && !self.participant(&who.id).is_some_and(Participant::is_online) {
            self.joined.insert(who.id.clone(), self.seq);
        }
        match self.participants.iter_mut().find(|known| known.id == who.id) {
            Some(known) => known.clone_from(who),
            None => self.participants.push(who.clone()),
        }
    }

    fn message(&mut self, message: &Message) {
        let from_human = message.sender_type == Role::Human;
        if from_human && !message.is_notice() {
            self.turns = 0;
        }
        if let Some(sender) = self.participants.iter_mut().find(|known| known.id == message.sender_id) {
            sender.last_seen_at = message.created_at;
        }
        for agent in &message.to {
            let asker = message.handoffs.contains(agent).then(|| message.sender_id.clone());
            let handed = asker.as_ref().map(|_| message.created_at);
            let new = PendingDelivery::new(message.id.clone(), self.seq, self.seq, from_human);
            let letter = PendingDelivery { asker, handed, run: message.run, ..new };
            self.mail.entry(self.mailbox(agent, message.run)).or_default().push(letter);
        }
        // Mentions that went in as one prompt share its replies.
        if message.reply_to.is_some()
            && let Some(letters) = self.mail.get_mut(&self.mailbox(&message.sender_id, message.run))
            && letters.iter().any(|letter| letter.is_being_answered() && message.is_reply_to(&letter.message_id))
        {
            for letter in
                letters.iter_mut().filter(|letter| letter.is_being_answered() && letter.reply_ids.len() < MAX_PAGE)
            {
                letter.reply_ids.push(message.id.clone());
                letter.reply_seq = self.seq;
            }
        }
        if let Some(key) = &message.client_key {
            let key = self.keys.hasher().hash_one((&message.sender_id, key));
            self.keys.insert(key, self.seq);
            self.key_order.push_back(key);
            if self.key_order.len() > REMEMBERED_KEYS {
                self.key_order.pop_front().map(|oldest| self.keys.remove(&oldest));
            }
        }
    }

    fn receipt(&mut self, receipt: &Delivery, at: Time) {
        let mailbox = self.mailbox(&receipt.participant_id, receipt.run);
        let Some(letters) = self.mail.get_mut(&mailbox) else { return };
        let Some(place) = letters.iter().position(|letter| letter.message_id == receipt.message_id) else { return };
        let letter = &mut letters[place];
        if receipt.state == DeliveryState::Queued {
            self.turns += usize::from(!letter.from_human);
            (letter.queued, letter.handed) = (self.seq, letter.handed.map(|_| at));
        }
        (letter.state, letter.reason) = (receipt.state, receipt.reason);
        if receipt.state.is_final() {
            let letter = letters.remove(place);
            if letters.is_empty() {
                self.mail.remove(&mailbox);
            }
            if receipt.state == DeliveryState::Answered {
                self.hand_back(letter, at);
            }
        }
    }

    /// The last reply to a hand-off becomes mail for the asker.
    fn hand_back(&mut self, PendingDelivery { asker, mut reply_ids, reply_seq, .. }: PendingDelivery, at: Time) {
        let listens =
            |asker: &ParticipantId| self.participant(asker).is_some_and(|who| who.mode != Mode::Silent && !who.removed);
        let Some((asker, reply)) = asker.filter(listens).zip(reply_ids.pop()) else { return };
        let letters = self.mail.entry(Mailbox::of(&asker)).or_default();
        if let Err(place) = letters.binary_search_by_key(&reply_seq, |letter| letter.seq) {
            letters.insert(
                place,
                PendingDelivery { handed: Some(at), ..PendingDelivery::new(reply, reply_seq, self.seq, false) },
            );
        }
    }
}
