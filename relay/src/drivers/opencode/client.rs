//! Driving one OpenCode process through its API. This takes events and replies, and leaves requests to be sent.

use std::mem;

use agent_room_protocol::{PermissionLevel, Reason, Time};
use serde::Deserialize;
use serde_json::Value;

use super::{
    api::{Choice, Purpose, Reply, Request, parts_with_images, text_part},
    permissions::PermissionRequests,
    turns::TurnReader,
};
use crate::{
    drivers::{
        agent_command::{Impossible, NOTHING_TO_COMPACT},
        driver::conversation_lost,
        json::text_at,
        stream::{TurnState, failure_from_message},
    },
    machine::{Outcome, Signal, Steering},
    prompt::Prompt,
};

/// What the room has asked for.
pub enum Job {
    Prompt(Vec<Value>),
    Compact,
    Clear,
}

impl Job {
    pub fn prompt(prompt: &Prompt<'_>) -> Self {
        Self::Prompt(parts_with_images(prompt))
    }

    pub fn compact(instructions: &str) -> Result<Self, Impossible> {
        if instructions.is_empty() { Ok(Self::Compact) } else { Err("OpenCode takes no instructions for it") }
    }
}

#[derive(Default)]
pub struct Client {
    level: Option<PermissionLevel>,
    /// What the user's arguments choose, which is where each new session starts.
    first_choice: Choice,
    choice: Choice,
    /// Whether OpenCode has started, and any earlier session has been looked up.
    pub is_ready: bool,
    /// A job that waits for OpenCode to start, or for a new session.
    waiting_job: Option<Job>,
    turns: TurnReader,
    permissions: PermissionRequests,
    requests: Vec<Request>,
    /// A session that we have opened or created, and that a pane has yet to show.
    pub session_to_show: Option<String>,
}

impl Client {
    pub fn new(level: Option<PermissionLevel>, choice: Choice) -> Self {
        Self { level, first_choice: choice.clone(), choice, ..Self::default() }
    }

    pub fn take_requests(&mut self) -> Vec<Request> {
        mem::take(&mut self.requests)
    }

    pub fn request(&mut self, request: Request) {
        self.requests.push(request);
    }

    /// Takes an event, or a reply. `turn.conversation` is the session that is followed.
    pub fn on_message(&mut self, message: &Value, turn: &mut TurnState) {
        let properties = &message["properties"];
        match text_at(message, "/type") {
            "server.connected" => self.request(Request::list_agents()),
            "reply" => {
                if let Ok(reply) = Reply::deserialize(message) {
                    self.on_reply(&reply, turn);
                }
            }
            "session.updated" if turn.conversation.as_deref() == properties["info"]["id"].as_str() => {
                self.choice = Choice::of_session(&properties["info"]).or(mem::take(&mut self.choice));
            }
            kind => {
                self.turns.on_event(kind, properties, Time::now(), turn);
                if self.is_about_our_session(properties, turn) {
                    self.permissions.on_event(kind, properties, self.level, turn, &mut self.requests);
                }
                self.send_abort_if_due(turn);
            }
        }
    }

    /// Whether the event is of the session that is followed, or of one of its subagents.
    pub fn is_about_our_session(&self, properties: &Value, turn: &TurnState) -> bool {
        self.turns.is_within(text_at(properties, "/sessionID"), turn)
    }

    pub fn start(&mut self, job: Job, turn: &mut TurnState) {
        turn.in_turn = true;
        self.waiting_job = Some(job);
        self.start_waiting_job(turn);
    }

    /// Follows the session that the human has gone to. `null` stands for the start screen.
    pub fn switch_to(&mut self, session: &Value, turn: &mut TurnState) {
        let id = session["id"].as_str();
        if id != turn.conversation.as_deref() {
            turn.conversation = id.map(String::from);
            self.choice = Choice::of_session(session).or(self.first_choice.clone());
            self.turns.on_switch(turn);
        }
    }

    pub fn steering(&self) -> Steering {
        if self.turns.is_running() { Steering::Native } else { Steering::NotNow }
    }

    /// OpenCode gives its model a new message at the running turn's next step.
    pub fn steer(&mut self, correction: &Prompt<'_>, turn: &mut TurnState) {
        self.send_prompt(Purpose::Steer, vec![text_part(correction)], turn);
    }

    pub fn interrupt(&mut self, turn: &mut TurnState) {
        if self.waiting_job.take().is_some() {
            return self.turns.fail(Outcome::Failed(Reason::Interrupted, None), turn);
        }
        self.turns.ask_for_abort();
        self.send_abort_if_due(turn);
    }

    pub fn answer_permission(&mut self, request: &Value, allow: bool, turn: &mut TurnState) {
        if allow {
            self.permissions.on_allowed(request);
            self.request(Request::allow(request));
        } else {
            self.request(Request::reject(request, None));
            // A rejection ends only a subagent's own turn.
            if request["sessionID"].as_str() != turn.conversation.as_deref() {
                self.interrupt(turn);
            }
        }
    }

    fn send_abort_if_due(&mut self, turn: &TurnState) {
        if self.turns.take_due_abort()
            && let Some(session) = &turn.conversation
        {
            self.request(Request::abort(session));
        }
    }

    fn on_reply(&mut self, reply: &Reply, turn: &mut TurnState) {
        match (reply.purpose, reply.error()) {
            (Purpose::ListAgents, error) => {
                turn.signals.extend(error.map(|error| Signal::Notice(format!("cannot list its agents: {error}"))));
                self.permissions.set_agents(&reply.body);
                match &turn.conversation {
                    Some(session) => self.request(Request::open_session(session)),
                    None => self.on_ready(turn),
                }
            }
            (Purpose::OpenSession, error) => {
                if error.is_none() {
                    self.choice = self.first_choice.clone().or(Choice::of_session(&reply.body));
                    self.session_to_show.clone_from(&turn.conversation);
                } else {
                    turn.conversation = None;
                    turn.signals.push(conversation_lost());
                }
                self.on_ready(turn);
            }
            (Purpose::CreateSession, None) => self.on_session_created(text_at(&reply.body, "/id"), turn),
            (Purpose::CreateSession | Purpose::StartTurn, Some(error)) if turn.in_turn => {
                self.waiting_job = None;
                self.turns.fail(failure_from_message(&error, Reason::ApiError), turn);
                if reply.is_not_found() {
                    turn.conversation = None;
                }
            }
            (Purpose::Steer, Some(_)) => turn.refuse_correction(),
            _ => {}
        }
    }

    fn on_ready(&mut self, turn: &mut TurnState) {
        self.is_ready = true;
        self.start_waiting_job(turn);
    }

    fn on_session_created(&mut self, session: &str, turn: &mut TurnState) {
        turn.conversation = Some(session.into());
        self.session_to_show = Some(session.into());
        match self.waiting_job.take() {
            Some(Job::Prompt(parts)) => self.send_prompt(Purpose::StartTurn, parts, turn),
            Some(Job::Clear) => turn.end(Outcome::Passed),
            Some(Job::Compact) | None => {}
        }
    }

    fn start_waiting_job(&mut self, turn: &mut TurnState) {
        let Some(job) = self.waiting_job.take_if(|_| self.is_ready) else { return };
        match (job, turn.conversation.clone()) {
            (Job::Prompt(parts), Some(_)) => self.send_prompt(Purpose::StartTurn, parts, turn),
            (Job::Compact, session) => {
                turn.begin();
                match session.zip(self.choice.model.as_ref()) {
                    Some((session, model)) => {
                        self.turns.expect_compaction();
                        self.requests.push(Request::compact(&session, model));
                    }
                    None => turn.end(Outcome::Failed(Reason::CommandFailed, Some(NOTHING_TO_COMPACT.into()))),
                }
            }
            (job, _) => {
                self.waiting_job = Some(job);
                self.request(Request::create_session());
            }
        }
    }

    fn send_prompt(&mut self, purpose: Purpose, parts: Vec<Value>, turn: &TurnState) {
        let mut choice = self.choice.clone();
        // Another agent's own rules could allow what the level denies.
        if self.level == Some(PermissionLevel::ReadOnly) {
            choice.agent.clone_from(&self.first_choice.agent);
        }
        self.request(Request::prompt(purpose, turn.conversation.as_deref().unwrap_or_default(), &choice, parts));
    }
}
