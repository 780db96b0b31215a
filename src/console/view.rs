//! What a person sees of a room's events. It stays quiet while all goes well.

use std::{
    collections::HashMap,
    time::{Duration, Instant},
};

use agent_room_protocol::{
    Body, Delivery, DeliveryState, Event, Message, MessageId, Participant, ParticipantId, Reason, Request, RequestId,
    RequestKind, RequestState, Role, RunnerKind, TaskNumber, Time,
    api::RoomStatus,
    tasks::{Change, TaskEvent, TaskState},
    text,
};
use unicode_width::UnicodeWidthStr;

use crate::app::render::{
    markdown,
    style::{BOLD, DIM, Style, YELLOW, speaker_colour},
    wrap::LineWrapper,
};
use crate::app::slash;

/// A hold that ends sooner than this is not worth a line.
const MOMENT: Duration = Duration::from_secs(2);
/// A turn that takes longer than this ends with a bell.
const LONG_TURN: Duration = Duration::from_secs(30);

#[derive(Default)]
pub struct View {
    people: Vec<Participant>,
    /// One for each agent and reason.
    holds: Vec<Hold>,
    /// When each agent's present turn began.
    turns: HashMap<ParticipantId, Time>,
    /// The last receipt's line. Mentions that went in together end together, and need only one.
    last_receipt: Option<(String, Time)>,
    /// The last request's line. If it is a run's, its task needs the human for the same reason.
    last_ask: Option<String>,
    /// The tasks whose question has not been shown yet.
    questioned: Vec<TaskNumber>,
    /// The requests that have been shown and are still open, each with when it was shown.
    pub asked: HashMap<RequestId, Instant>,
    /// Set when the human is wanted, until it is taken.
    pub bell: bool,
}

struct Hold {
    receipt: Delivery,
    message_ids: Vec<MessageId>,
    /// When to speak of it, or `None` once that is done.
    due: Option<Instant>,
}

/// The room's own words.
pub fn notice(words: &str, codes: &str, style: Style) -> String {
    let mut line = LineWrapper::new(style, codes, "[room]");
    line.write(codes, &text::plain(words));
    line.finish()
}

const KEYS: &str = "@name or @all prompts agents. Tab completes. Alt+Enter or Ctrl-O starts a new line. \
Ctrl-C clears the draft. To send a line that starts like a command, put a space before it.";

pub fn help(style: Style) -> String {
    let entry = |(command, usage, purpose): &(&str, &str, &str)| {
        let mut line = LineWrapper::new(style, BOLD, format!("{command} {usage}").trim_end());
        line.write(DIM, &format!("- {purpose}"));
        line.finish()
    };
    let (common, rest) = slash::COMMANDS.split_at(slash::COMMON);
    let rest = [notice("Less often:", DIM, style)].into_iter().chain(rest.iter().map(entry));
    common.iter().map(entry).chain(rest).chain([notice(KEYS, DIM, style)]).collect::<Vec<_>>().join("\n")
}

/// A row of a table, wrapped and without its padding if the pane is too narrow for it.
pub fn row(row: &str, style: Style) -> String {
    let Some((first, rest)) = row.split_once(' ').filter(|_| style.width.is_some_and(|width| row.width() > width))
    else {
        return text::plain(row).into();
    };
    let mut line = LineWrapper::new(style, "", first);
    line.write("", &text::one_line(rest, usize::MAX));
    line.finish()
}

impl View {
    pub fn new(status: &RoomStatus) -> Self {
        Self {
            people: status.participants.iter().map(|member| member.participant.clone()).collect(),
            ..Self::default()
        }
    }

    pub fn handles(&self) -> Vec<String> {
        let mut people: Vec<&Participant> =
            self.people.iter().filter(|who| who.is_online() || (who.role == Role::Agent && !who.removed)).collect();
        people.sort_by_key(|who| who.role == Role::Human);
        people.iter().map(|who| who.identifier.to_string()).collect()
    }

    fn handle(&self, id: &ParticipantId) -> String {
        self.people
            .iter()
            .find(|who| who.id == *id)
            .map_or_else(|| text::one_line(id, 100), |who| who.identifier.to_string())
    }

    fn message(&self, message: &Message, style: Style) -> String {
        if let Some(words) = message.notice() {
            return notice(words, DIM, style);
        }
        let place = self.people.iter().position(|who| who.id == message.sender_id);
        let colour = speaker_colour(place.unwrap_or_else(|| message.sender_id.bytes().map(usize::from).sum()));
        let mut speaker = message.speaker();
        let is_persons = |who: &Participant| who.role == Role::Human && who.name.eq_ignore_ascii_case(&speaker);
        if message.sender_type == Role::Agent
            && (speaker.starts_with("you") && !speaker[3..].starts_with(char::is_alphanumeric)
                || self.people.iter().any(is_persons))
        {
            speaker = format!("(agent) {speaker}");
        }
        let shown = markdown::render(&speaker, colour, &message.markdown(), style);
        match &message.attachment {
            Some(whole) => {
                format!("{shown}\n  {}", style.paint(DIM, &format!("… {} in all, attached", text::size(whole.bytes))))
            }
            None => shown,
        }
    }

    /// Events that are past: what was said, and what came of it.
    pub fn recap(&self, events: &[Event], style: Style) -> Vec<String> {
        let mut shown: Vec<String> = Vec::new();
        for event in events {
            let line = match &event.body {
                Body::Message(message) => Some(self.message(message, style)),
                body => body.note(|id| self.handle(id)).map(|words| notice(&words, DIM, style)),
            };
            // Mentions that went in together end together, and need only one line.
            let is_news = |line: &String| !matches!(event.body, Body::Delivery(_)) || shown.last() != Some(line);
            shown.extend(line.filter(is_news));
        }
        shown
    }

    pub fn show(&mut self, event: &Event, style: Style, now: Instant) -> Option<String> {
        let (words, codes) = match &event.body {
            Body::Message(message) => return Some(self.message(message, style)),
            Body::Joined(who) | Body::Left(who) | Body::ModeChanged(who) => (self.person(who, &event.body)?, DIM),
            Body::Delivery(receipt) => (
                self.receipt(receipt, event.created_at, now)?,
                if receipt.state == DeliveryState::Failed { YELLOW } else { DIM },
            ),
            Body::Request(request) => {
                (self.request(request, now)?, if request.state == RequestState::Open { YELLOW } else { DIM })
            }
            Body::Notice(notice) => (notice.text.to_string(), YELLOW),
            Body::Task(change) => self.task(change)?,
            Body::Continued | Body::Limits(_) | Body::Conversation(_) | Body::Board(_) | Body::Unknown(_) => {
                return None;
            }
        };
        Some(notice(&words, codes, style))
    }

    fn task(&mut self, event: &TaskEvent) -> Option<(String, &'static str)> {
        let (number, line) = (event.number, event.line());
        match &event.change {
            Change::Asked { .. } => self.questioned.push(number),
            Change::State { waits_for: Some(_), .. } => return None,
            Change::State { state: TaskState::NeedsYou, reason, .. } => {
                if self.last_ask.as_deref() == reason.as_deref() {
                    return None;
                }
                self.bell = true;
                let is_question = self.questioned.extract_if(.., |task| *task == number).count() > 0;
                return Some((
                    if is_question { format!("{}\n/task answer {number} TEXT", line?) } else { line? },
                    YELLOW,
                ));
            }
            Change::State { state: state @ (TaskState::Ready | TaskState::Failed), .. } => {
                self.bell = true;
                return Some((line?, if *state == TaskState::Failed { YELLOW } else { DIM }));
            }
            _ => {}
        }
        Some((line?, DIM))
    }

    fn person(&mut self, who: &Participant, body: &Body) -> Option<String> {
        match self.people.iter_mut().find(|known| known.id == who.id) {
            Some(known) => known.clone_from(who),
            None => self.people.push(who.clone()),
        }
        let (handle, client) = (&who.identifier, text::one_line(&who.client, 20));
        Some(match (body, who.role, who.confirmed) {
            (Body::ModeChanged(_), ..) => format!("@{handle} is now in mode {}", who.mode),
            (Body::Left(_), ..) if who.removed => format!("@{handle} was removed"),
            // It was enrolled as away, and has never been here.
            (Body::Left(_), ..) if who.joined_at == who.last_seen_at => return None,
            (Body::Left(_), ..) => format!("@{handle} left"),
            _ if who.runner == RunnerKind::Headless => format!("@{handle} joined ({client}, headless)"),
            (_, Role::Agent, Some(false)) => format!("launching @{handle} ({client})…"),
            (_, Role::Agent, Some(true)) => format!("@{handle} connected ({client})"),
            _ if who.runner.has_relay() => format!("@{handle} joined ({client})"),
            _ => format!("@{handle} joined"),
        })
    }

    pub fn request(&mut self, request: &Request, now: Instant) -> Option<String> {
        let handle = self.handle(&request.participant_id);
        if let Some(asks) = request.asks(&handle) {
            if self.asked.contains_key(&request.id) {
                return None;
            }
            self.asked.insert(request.id.clone(), now);
            self.bell = true;
            self.last_ask = Some(asks.clone());
            let how = match (self.asked.len(), request.run.map(|run| run.task)) {
                _ if request.kind != RequestKind::Permission => return Some(asks),
                (1, _) => "/allow or /deny [reason]".into(),
                (_, Some(task)) => format!("/task answer {task} allow, or deny [reason]"),
                (_, None) => format!("/allow @{handle} or /deny @{handle} [reason]"),
            };
            return Some(format!(
                "{}{asks}\n{how}",
                request.run.map(|run| format!("task {}: ", run.task)).unwrap_or_default()
            ));
        }
        self.asked.remove(&request.id);
        match (request.kind, request.state) {
            (RequestKind::Dialog, _) => None,
            (_, RequestState::Closed) => Some(format!("@{handle}'s request is no longer open")),
            (_, state) => Some(format!("@{handle}'s request was {state}")),
        }
    }

    fn receipt(&mut self, receipt: &Delivery, at: Time, now: Instant) -> Option<String> {
        let agent = Some(&receipt.participant_id).filter(|_| receipt.run.is_none())?;
        let is_held = receipt.state == DeliveryState::Held;
        let is_same =
            |hold: &Hold| is_held && hold.receipt.participant_id == *agent && hold.receipt.reason == receipt.reason;
        for hold in self.holds.iter_mut().filter(|hold| hold.receipt.participant_id == *agent) {
            hold.message_ids.retain(|id| *id != receipt.message_id);
        }
        self.holds.retain(|hold| is_same(hold) || !hold.message_ids.is_empty());
        match receipt.state {
            DeliveryState::Held => {
                let id = receipt.message_id.clone();
                match self.holds.iter_mut().find(|hold| is_same(hold)) {
                    Some(hold) => hold.message_ids.push(id),
                    None => self.holds.push(Hold {
                        receipt: receipt.clone(),
                        message_ids: vec![id],
                        due: Some(now + MOMENT),
                    }),
                }
                return None;
            }
            DeliveryState::Delivered => drop(self.turns.insert(agent.clone(), at)),
            state if state.is_final() => {
                self.bell |= self.turns.remove(agent).is_some_and(|began| at.since(began) >= LONG_TURN)
            }
            _ => {}
        }
        // The cap was announced when it held the mail, and the human has since moved on.
        let line = receipt.explain(&self.handle(agent)).filter(|_| receipt.reason != Some(Reason::Cap))?;
        self.bell |= receipt.state == DeliveryState::Failed
            && !matches!(receipt.reason, Some(Reason::Interrupted | Reason::Denied | Reason::Closed));
        let said = Some((line.clone(), at));
        (std::mem::replace(&mut self.last_receipt, said.clone()) != said).then_some(line)
    }

    pub fn next_due(&self) -> Option<Instant> {
        self.holds.iter().filter_map(|hold| hold.due).min()
    }

    /// A line for each hold that has lasted more than a moment.
    pub fn due(&mut self, style: Style, now: Instant) -> Vec<String> {
        let is_due = |hold: &&mut Hold| hold.due.is_some_and(|due| due <= now);
        let take = |hold: &mut Hold| hold.due.take().map(|_| hold.receipt.clone());
        let receipts: Vec<Delivery> = self.holds.iter_mut().filter(is_due).filter_map(take).collect();
        self.bell |= receipts.iter().any(|receipt| matches!(receipt.reason, Some(Reason::Cap | Reason::UnknownScreen)));
        let line = |receipt: &Delivery| {
            let codes = if matches!(receipt.reason, Some(Reason::Busy | Reason::Starting)) { DIM } else { YELLOW };
            Some(notice(&receipt.explain(&self.handle(&receipt.participant_id))?, codes, style))
        };
        receipts.iter().filter_map(line).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const PLAIN: Style = Style { width: None, colour: false };

    fn receipt(id: &str, state: DeliveryState, reason: Option<Reason>, second: u32) -> Event {
        let receipt = Delivery {
            message_id: id.into(),
            participant_id: "cc".into(),
            state,
            reason,
            detail: None,
            reply_ids: vec![],
            run: None,
        };
        let created_at = format!("2026-01-01T00:00:{second:02}Z").parse().unwrap();
        Event { id: String::new(), room: String::new(), seq: 0, created_at, body: Body::Delivery(receipt) }
    }

    #[test]
    fn each_hold_that_lasts_gets_one_line() {
        let (mut view, now) = (View::default(), Instant::now());
        for (id, reason) in [("a", Reason::Cap), ("b", Reason::Draft), ("b", Reason::Busy), ("c", Reason::Busy)] {
            assert_eq!(view.show(&receipt(id, DeliveryState::Held, Some(reason), 0), PLAIN, now), None);
        }
        assert!(view.due(PLAIN, now).is_empty());
        let lines = view.due(PLAIN, now + MOMENT);
        assert!(matches!(&lines[..], [cap, busy] if cap.contains("their turns") && busy.contains("busy")), "{lines:?}");
        view.show(&receipt("d", DeliveryState::Held, Some(Reason::Busy), 0), PLAIN, now);
        assert_eq!(view.next_due(), None);
    }

    #[test]
    fn only_a_long_turn_rings() {
        for (seconds, rings) in [(29, false), (30, true)] {
            let mut view = View::default();
            for (state, second) in [(DeliveryState::Delivered, 0), (DeliveryState::Answered, seconds)] {
                assert_eq!(view.show(&receipt("a", state, None, second), PLAIN, Instant::now()), None);
            }
            assert_eq!(view.bell, rings);
        }
    }
}
