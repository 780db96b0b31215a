//! The agent's state at a glance.

use std::time::Instant;

use agent_room_protocol::{
    Reason, Time,
    api::{AgentState, AgentStatus, Tokens},
    link::Report,
    text,
};

use super::{Activity, InputMethod, Machine, Outcome, Signal};

#[derive(Default)]
pub struct Gauge {
    status: AgentStatus,
    hold: Option<Reason>,
    reported: bool,
    tool: Option<String>,
    /// Why the last turn failed, until the next one starts.
    failure: Option<Reason>,
    tokens: Option<Tokens>,
    cost: Option<f64>,
}

impl Gauge {
    pub fn hear(&mut self, signal: &Signal) {
        match signal {
            Signal::Prompt(_) | Signal::Presumed(_) => (self.tool, self.failure) = (None, None),
            Signal::Tool(name) => self.tool = name.rsplit("__").next().map(Into::into),
            Signal::Used(used) => *self.tokens.get_or_insert_default() += *used,
            Signal::Cost(cost) => self.cost = Some(*cost),
            Signal::Ended(Outcome::Failed(
                reason @ (Reason::UsageLimit
                | Reason::NotLoggedIn
                | Reason::ApiError
                | Reason::Crashed
                | Reason::Silent),
                _,
            )) => {
                (self.tool, self.failure) = (None, Some(*reason));
            }
            Signal::Ended(_) => self.tool = None,
            _ => {}
        }
    }

    pub fn forget_reported(&mut self) {
        self.reported = false;
    }
}

impl Machine {
    /// The report to send, if the status has changed. `via` names the way that prompts go in.
    pub fn changed_status(&mut self, via: &str, now: Instant, clock: Time) -> Option<Report> {
        let (state, detail) = match &self.observation.activity {
            Activity::Exited(exit) => (AgentState::Exited, Some(exit.detail.clone())),
            Activity::Dialog(dialog) => (AgentState::NeedsYou, Some(text::one_line(&dialog.summary, 200))),
            _ if !self.ready && self.flight.is_none() => (AgentState::Starting, None),
            Activity::Idle if self.flight.is_none() && !self.claiming => match self.gauge.failure {
                Some(reason) => (AgentState::Failed, Some(reason.why().into())),
                None => (AgentState::Idle, None),
            },
            _ => (AgentState::Working, self.gauge.tool.clone()),
        };
        let hold = match self.obstacle(self.mail.from_human || self.mail.waiting == 0, now) {
            Some(Reason::Dialog) if self.observation.input_method == InputMethod::Pipe => Some(Reason::Busy),
            Some(reason @ (Reason::Dialog | Reason::Exited)) => Some(reason),
            _ if self.flight.is_some() => Some(Reason::Busy),
            obstacle => obstacle,
        };
        let gauge = &mut self.gauge;
        let since = if state == gauge.status.state && gauge.status.since != Time::default() {
            gauge.status.since
        } else {
            clock
        };
        let status = AgentStatus { state, since, detail, tokens: gauge.tokens, cost: gauge.cost, via: via.into() };
        if gauge.reported && status == gauge.status && hold == gauge.hold {
            return None;
        }
        (gauge.status, gauge.hold, gauge.reported) = (status.clone(), hold, true);
        let exit = match &self.observation.activity {
            Activity::Exited(exit) => Some(exit.cause),
            _ => None,
        };
        Some(Report::Status { status, hold, exit })
    }

    pub fn glance(&self, clock: Time) -> String {
        self.gauge.status.status_line(self.mail.waiting, clock)
    }
}
