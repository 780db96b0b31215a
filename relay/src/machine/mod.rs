//! The delivery state machine, the same for every agent. It has no socket and no clock: it is told what happened
//! and when, and says what to do.

mod asking;
mod flight;
mod inputs;
mod status;
mod stopping;
#[cfg(test)]
mod tests;

use std::time::{Duration, Instant};

use agent_room_protocol::{
    DeliveryState, MessageId, Reason, RelayId, RequestId, RequestState, Role,
    link::{Batch, Claim, ExitCause, QueueSummary, Receipt, Report},
};
use asking::Asking;
use flight::{Flight, Stage};
pub use inputs::*;
use status::Gauge;
use stopping::Interrupting;

/// Claude Code 2.1 sends a prompt without the tools for a moment after it has listed them, and tools that miss a
/// conversation's first request stay behind its tool search.
const TOOLS_SETTLE: Duration = Duration::from_millis(300);
/// After this long at an idle input box, the agent is used without its tools.
const TOOLS_TIMEOUT: Duration = Duration::from_secs(10);
/// After this long, a start that shows nothing known is no longer called a start.
const START_TIMEOUT: Duration = Duration::from_secs(20);
/// How long an idle agent may leave a prompt unconfirmed.
const CONFIRM_TIMEOUT: Duration = Duration::from_secs(10);
/// How long an agent may look idle before its turn counts as having ended unheard.
const END_TIMEOUT: Duration = Duration::from_secs(5);
/// A prompt that is about to go in passes through the input box too.
const LEFTOVER_SETTLE: Duration = Duration::from_millis(700);
/// A screen is unknown for a moment whenever it is redrawn, as at the end of a turn.
const SCREEN_SETTLE: Duration = Duration::from_secs(1);

#[derive(Debug, PartialEq)]
pub enum Output {
    Claim(Claim),
    Deliver {
        batch: Batch,
        tag: String,
        input_method: InputMethod,
    },
    Report(Report),
    /// Post the turn's last words for the agent, and then mark the messages as answered.
    Answer {
        text: String,
        message_ids: Vec<MessageId>,
    },
    Interrupt,
    /// The input box holds our own prompt and nothing else.
    ClearInput,
}

/// What the machine must know of a kind of agent.
#[derive(Clone, Copy)]
pub struct Capabilities {
    /// Its MCP server attaches at the start, and a prompt must wait for that.
    pub awaits_tools: bool,
    /// It keeps nothing between turns.
    pub forgetful: bool,
}

pub struct Machine {
    capabilities: Capabilities,
    outputs: Vec<Output>,
    observation: Observation,
    keys: Keys,
    /// When the activity or the flight's stage last changed.
    since: Instant,
    attached: Option<Instant>,
    ready: bool,
    mail: QueueSummary,
    seen: Option<u64>,
    claiming: bool,
    flight: Option<Flight>,
    /// A prompt that was reported as unconfirmed. If it goes in after all, its answer is still posted.
    given_up: Option<Flight>,
    /// The last prompt's tag and the key count then, if the input box was empty.
    leftover: Option<(String, u64)>,
    left_since: Option<Instant>,
    /// Since when an idle agent has shown no input box.
    unknown_since: Option<Instant>,
    /// Messages that an interrupt named before their claim came back.
    cancelled: Vec<MessageId>,
    interrupting: Option<Interrupting>,
    forced: bool,
    asking: Asking,
    gauge: Gauge,
}

impl Machine {
    /// `instance` makes this relay's request ids its own.
    pub fn new(instance: &RelayId, capabilities: Capabilities, now: Instant) -> Self {
        Self {
            capabilities,
            outputs: Vec::new(),
            observation: Observation::default(),
            keys: Keys::default(),
            since: now,
            attached: None,
            ready: false,
            mail: QueueSummary::default(),
            seen: None,
            claiming: false,
            flight: None,
            given_up: None,
            leftover: None,
            left_since: None,
            unknown_since: None,
            cancelled: Vec::new(),
            interrupting: None,
            forced: false,
            asking: Asking::new(instance),
            gauge: Gauge::default(),
        }
    }

    pub fn take_outputs(&mut self) -> Vec<Output> {
        std::mem::take(&mut self.outputs)
    }

    pub fn mail(&mut self, mail: QueueSummary) {
        self.mail = mail;
    }

    /// The server has marked `batch` as sending. `tag` will show which of the agent's prompts is this one.
    pub fn claimed(&mut self, batch: Batch, tag: String) {
        self.claiming = false;
        let cancelled = std::mem::take(&mut self.cancelled);
        if !batch.triggers.is_empty() {
            self.flight = Some(Flight::new(batch, tag));
            if !cancelled.is_empty() {
                self.interrupt(cancelled);
            }
        }
    }

    /// The human has asked for the waiting mail to be pasted whatever the screen looks like.
    pub fn force(&mut self) {
        self.forced = self.mail.waiting > 0;
    }

    /// The permission that `request_id` stands for, if it is still the one that the agent shows.
    pub fn permission(&self, request_id: &RequestId) -> Option<u64> {
        self.asking.permission(request_id)
    }

    /// What came of the room's answer to a request.
    pub fn settle(&mut self, request_id: RequestId, state: RequestState) {
        if state != RequestState::Open {
            self.asking.answered(&request_id);
        }
        if let Some(flight) = self.flight.as_mut().filter(|flight| flight.is_running()) {
            flight.denied |= state == RequestState::Denied;
        }
        self.report(Report::Settle { request_id, state });
    }

    /// The message that the agent would be replying to if it spoke now.
    pub fn reply_to(&self) -> Option<MessageId> {
        self.flight.as_ref().filter(|flight| flight.is_running())?.ids().pop()
    }

    /// The agent has posted `text` itself, or has failed to.
    pub fn sent(&mut self, text: Option<String>) {
        if let Some(flight) = self.flight.as_mut().filter(|flight| flight.is_running()) {
            flight.sent(text);
        }
    }

    /// A new server knows nothing of what is live here.
    pub fn relinked(&mut self) {
        self.gauge.forget_reported();
        if self.attached.is_some() {
            self.report(Report::Connected);
        }
        self.outputs.extend(self.asking.repeat().map(Output::Report));
    }

    pub fn signal(&mut self, signal: Signal, now: Instant) {
        self.gauge.hear(&signal);
        match signal {
            Signal::Attached if self.capabilities.awaits_tools => {
                self.attached = Some(now);
                self.report(Report::Connected);
            }
            Signal::Prompt(text) => self.prompted(&text, None, now),
            Signal::Presumed(text) => self.prompted(&text, Some(Reason::Unconfirmed), now),
            Signal::Refused if self.stage() == Some(Stage::Written) => match self.interrupting.is_some() {
                true => self.land(DeliveryState::Cancelled, None, None),
                false => self.land(DeliveryState::Held, Some(Reason::Busy), None),
            },
            Signal::Tool(name) => {
                self.flight.iter_mut().for_each(|flight| flight.used(&name));
                self.report_spent(true);
            }
            Signal::Used(tokens) => self.flight.iter_mut().for_each(|flight| flight.spent.tokens += tokens),
            // Only headless agents report it, and for them a run is a whole conversation.
            Signal::Cost(cost) => self.flight.iter_mut().for_each(|flight| flight.spent.cost = Some(cost)),
            Signal::Ended(outcome) if self.flight.as_ref().is_some_and(Flight::owns_turn) => self.finish(outcome),
            Signal::Notice(text) => self.report(Report::Notice(text)),
            Signal::Ended(_) if self.flight.is_none() => self.interrupting = None,
            Signal::Attached | Signal::Refused | Signal::Ended(_) => {}
        }
    }

    /// Takes a fresh look. Only here is anything written to the agent, so that no write rests on an old screen.
    pub fn look(&mut self, observation: Observation, keys: Keys, now: Instant) {
        if std::mem::discriminant(&observation.activity) != std::mem::discriminant(&self.observation.activity) {
            self.since = now;
        }
        let is_unknown = observation.activity == Activity::Idle && observation.input == InputBox::Unknown;
        self.unknown_since = is_unknown.then(|| self.unknown_since.unwrap_or(now));
        (self.observation, self.keys) = (observation, keys);
        self.check_readiness(now);
        self.check_flight(now);
        self.check_interrupt(now);
        self.check_leftover(now);
        self.advance(now);

        // A menu that the human has opened is their own business until something waits on it.
        let matters = !self.ready || self.flight.is_some() || self.mail.waiting > 0;
        self.outputs
            .extend(self.asking.watch(&self.observation.activity, matters, now).into_iter().map(Output::Report));
    }

    /// Whether time alone could change something, so that it is worth looking again soon.
    pub fn is_restless(&self, now: Instant) -> bool {
        match self.observation.activity {
            Activity::Working => true,
            Activity::Idle => !self.ready || self.flight.is_some() || self.keys.recent || self.is_redrawing(now),
            Activity::Starting => now - self.since <= START_TIMEOUT + Duration::from_secs(1),
            Activity::Dialog(_) => self.interrupting.is_some(),
            Activity::Exited(_) => false,
        }
    }

    fn is_redrawing(&self, now: Instant) -> bool {
        self.unknown_since.is_some_and(|since| now - since < SCREEN_SETTLE)
    }

    fn stage(&self) -> Option<Stage> {
        self.flight.as_ref().map(|flight| flight.stage)
    }

    fn report(&mut self, report: Report) {
        self.outputs.push(Output::Report(report));
    }

    fn receipt(
        &mut self,
        message_ids: Vec<MessageId>,
        state: DeliveryState,
        reason: Option<Reason>,
        detail: Option<String>,
    ) {
        self.report(Report::Receipt(Receipt { message_ids, state, reason, detail }));
    }

    /// Ends the flight with a receipt.
    fn land(&mut self, state: DeliveryState, reason: Option<Reason>, detail: Option<String>) {
        if let Some(flight) = self.flight.take() {
            self.receipt(flight.ids(), state, reason, detail);
        }
    }

    fn prompted(&mut self, text: &str, doubt: Option<Reason>, now: Instant) {
        if self.flight.is_none() {
            self.flight = self.given_up.take_if(|flight| text.contains(&flight.tag));
        }
        let Some(flight) = &mut self.flight else { return };
        match (flight.stage, text.contains(&flight.tag)) {
            (Stage::Written, true) => {
                flight.stage = Stage::Accepted;
                (self.seen, self.since) = (Some(flight.batch.up_to), now);
                let ids = flight.ids();
                self.receipt(ids, DeliveryState::Delivered, doubt, None);
            }
            (Stage::Accepted, false) => flight.steered = true,
            _ => {}
        }
    }

    fn report_spent(&mut self, goes_on: bool) {
        let spent = self.flight.as_ref().filter(|flight| flight.batch.is_run()).map(|flight| flight.spent);
        self.outputs.extend(spent.map(|spent| Output::Report(Report::Spent { spent, goes_on })));
    }

    fn finish(&mut self, outcome: Outcome) {
        self.report_spent(false);
        self.interrupting = None;
        self.outputs.extend(self.flight.take().map(|flight| flight.conclude(outcome)));
    }

    fn check_readiness(&mut self, now: Instant) {
        match &self.observation.activity {
            Activity::Exited(_) | Activity::Starting if self.ready => (self.ready, self.attached) = (false, None),
            Activity::Exited(_) => self.attached = None,
            Activity::Idle | Activity::Working if !self.ready => match self.attached {
                _ if !self.capabilities.awaits_tools => self.ready = true,
                Some(at) => self.ready = now - at >= TOOLS_SETTLE,
                None if now - self.since >= TOOLS_TIMEOUT => {
                    self.ready = true;
                    let text = "has not loaded the room's tools: it gets mentions and its answers are posted, \
                        but it cannot read the room";
                    self.report(Report::Notice(text.into()));
                }
                None => {}
            },
            _ => {}
        }
    }

    /// Ends a flight whose agent has gone, or has stayed silent for too long.
    fn check_flight(&mut self, now: Instant) {
        let waited = now - self.since;
        match (self.stage(), self.observation.activity.clone()) {
            (Some(Stage::Written | Stage::Accepted), Activity::Exited(exit)) => {
                self.finish(Outcome::Failed(Reason::Exited, Some(exit.detail)));
            }
            (Some(Stage::Written), Activity::Idle | Activity::Starting) if waited >= CONFIRM_TIMEOUT => {
                self.given_up = self.flight.clone();
                self.land(DeliveryState::Failed, Some(Reason::Unconfirmed), None);
            }
            (Some(Stage::Accepted), Activity::Idle | Activity::Starting) if waited >= END_TIMEOUT => {
                self.finish(Outcome::Failed(Reason::NoAnswer, None));
            }
            _ => {}
        }
    }

    /// A CLI puts an interrupted prompt back in its input box, and leaves one there that it did not take. With no
    /// key typed since the box was empty, what it holds is ours alone.
    fn check_leftover(&mut self, now: Instant) {
        let is_ours = match (&self.observation.input, &self.leftover) {
            (InputBox::Draft(text), Some((tag, typed))) => {
                *typed == self.keys.typed && (text.contains(tag) || text.starts_with("[Pasted "))
            }
            _ => false,
        };
        let is_left = is_ours && self.flight.is_none() && self.observation.activity == Activity::Idle;
        self.left_since = is_left.then(|| self.left_since.unwrap_or(now));
        if self.left_since.is_some_and(|since| now - since >= LEFTOVER_SETTLE) {
            self.leftover = None;
            self.outputs.push(Output::ClearInput);
        }
    }

    /// Why a prompt cannot go in now.
    fn obstacle(&self, from_human: bool, now: Instant) -> Option<Reason> {
        match (&self.observation.activity, self.observation.input_method, &self.observation.input) {
            (Activity::Exited(exit), ..) if exit.cause == ExitCause::Restart => Some(Reason::Starting),
            (Activity::Exited(_), ..) => Some(Reason::Exited),
            (Activity::Dialog(_), ..) => Some(Reason::Dialog),
            (.., input) if self.forced => {
                (matches!(input, InputBox::Draft(_)) || self.keys.recent).then_some(Reason::Draft)
            }
            (Activity::Starting, ..) if now - self.since >= START_TIMEOUT => Some(Reason::UnknownScreen),
            (Activity::Starting, ..) => Some(Reason::Starting),
            _ if !self.ready => Some(Reason::Starting),
            (Activity::Working, ..) => Some(Reason::Busy),
            (_, InputMethod::Direct | InputMethod::Pipe, _) => None,
            (_, InputMethod::PasteForHumans, _) if !from_human => Some(Reason::Stopped),
            (.., InputBox::Unknown) if self.is_redrawing(now) => Some(Reason::Busy),
            (.., InputBox::Unknown) => Some(Reason::UnknownScreen),
            (.., InputBox::Draft(_)) => Some(Reason::Draft),
            (.., InputBox::Empty) => self.keys.recent.then_some(Reason::Draft),
        }
    }

    /// Claims waiting mail, or writes what was claimed.
    fn advance(&mut self, now: Instant) {
        match &self.flight {
            None if !self.claiming && self.mail.waiting > 0 && self.obstacle(self.mail.from_human, now).is_none() => {
                // The server says what is left after every claim.
                (self.claiming, self.mail) = (true, QueueSummary::default());
                self.outputs.push(Output::Claim(Claim { seen: self.seen, forgetful: self.capabilities.forgetful }));
            }
            Some(flight) if flight.stage == Stage::Claimed => {
                let from_human = flight.batch.triggers.iter().any(|message| message.sender_type == Role::Human);
                match self.obstacle(from_human, now) {
                    Some(reason) => self.land(DeliveryState::Held, Some(reason), None),
                    None => self.write(now),
                }
                self.forced = false;
            }
            // The human asked for it on the screen as it was, so it is now or never.
            _ if self.forced && !self.claiming => {
                let why = self.obstacle(true, now).unwrap_or(Reason::Busy).why();
                self.forced = false;
                self.report(Report::Notice(format!("had nothing forced on it, because {why}")));
            }
            _ => {}
        }
    }

    fn write(&mut self, now: Instant) {
        let Some(flight) = &mut self.flight else { return };
        let input_method = if self.forced && self.observation.input_method != InputMethod::Pipe {
            InputMethod::Paste
        } else {
            self.observation.input_method
        };
        (flight.stage, flight.input_method, self.since) = (Stage::Written, input_method, now);
        let clean = self.observation.input == InputBox::Empty && !self.keys.recent;
        self.leftover = clean.then(|| (flight.tag.clone(), self.keys.typed));
        self.outputs.push(Output::Deliver { batch: flight.batch.clone(), tag: flight.tag.clone(), input_method });
    }
}
