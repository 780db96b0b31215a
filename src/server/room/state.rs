//! A room's lasting state: a fold over its log.

use std::{
    collections::{BTreeMap, HashMap, VecDeque},
    hash::BuildHasher,
};

use agent_room_protocol::{
    Body, Delivery, DeliveryState, Event, Message, Participant, Reason, Request, RequestState, Role, api::MAX_PAGE,
};

/// How many senders' keys are remembered. A retry comes within seconds.
const REMEMBERED_KEYS: usize = 4096;

#[derive(Default)]
pub struct State {
    pub seq: u64,
    /// In the order in which they first joined.
    pub participants: Vec<Participant>,
    /// The event with which each participant last came online.
    pub joined: HashMap<String, u64>,
    /// Each agent's mentions that have not reached a final state, oldest first.
    pub mail: BTreeMap<String, Vec<Letter>>,
    pub requests: Vec<Request>,
    /// Agent-caused turns since a human last spoke.
    pub turns: usize,
    /// The `seq` of each recent message, by a hash of its sender and key.
    keys: HashMap<u64, u64>,
    key_order: VecDeque<u64>,
}

/// One message, for one agent. Its text stays on disk.
#[derive(Clone, Debug)]
pub struct Letter {
    pub message_id: String,
    pub seq: u64,
    /// The event that last queued it: its message, or its release.
    pub queued: u64,
    pub from_human: bool,
    pub state: DeliveryState,
    pub reason: Option<Reason>,
    pub reply_ids: Vec<String>,
}

impl Letter {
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
        match &event.body {
            Body::Message(message) => self.message(message),
            Body::Joined(who) | Body::Left(who) | Body::ModeChanged(who) => self.update(who),
            Body::Delivery(receipt) => self.receipt(receipt),
            Body::Request(request) => {
                self.requests.retain(|open| open.id != request.id);
                self.requests.extend((request.state == RequestState::Open).then(|| request.clone()));
            }
            Body::Continued => self.turns = 0,
            Body::Notice(_) | Body::Unknown(_) => {}
        }
    }

    pub fn participant(&self, id: &str) -> Option<&Participant> {
        self.participants.iter().find(|known| known.id == id)
    }

    pub fn letters(&self, agent: &str) -> &[Letter] {
        self.mail.get(agent).map_or(&[], Vec::as_slice)
    }

    /// The `seq` of the message that `sender` has already posted with this key.
    pub fn posted(&self, sender: &str, key: &str) -> Option<u64> {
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
            self.mail.entry(agent.clone()).or_default().push(Letter {
                message_id: message.id.clone(),
                seq: self.seq,
                queued: self.seq,
                from_human,
                state: DeliveryState::Queued,
                reason: None,
                reply_ids: Vec::new(),
            });
        }
        // Mentions that went in as one prompt share its replies.
        if let Some(letters) = self.mail.get_mut(&message.sender_id)
            && letters.iter().any(|letter| letter.state.is_in_flight() && message.is_reply_to(&letter.message_id))
        {
            let open = |letter: &&mut Letter| letter.state.is_in_flight() && letter.reply_ids.len() < MAX_PAGE;
            letters.iter_mut().filter(open).for_each(|letter| letter.reply_ids.push(message.id.clone()));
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

    fn receipt(&mut self, receipt: &Delivery) {
        let Some(letters) = self.mail.get_mut(&receipt.participant_id) else { return };
        let Some(place) = letters.iter().position(|letter| letter.message_id == receipt.message_id) else { return };
        let letter = &mut letters[place];
        if receipt.state == DeliveryState::Queued {
            self.turns += usize::from(!letter.from_human);
            letter.queued = self.seq;
        }
        (letter.state, letter.reason) = (receipt.state, receipt.reason);
        if receipt.state.is_final() {
            letters.remove(place);
        }
    }
}
