//! What the task engine is told of the room, beyond the log.

use std::collections::BTreeMap;

use agent_room_protocol::{Participant, Reason, RunId, api::AgentState, team::RoomLimits};
use agent_room_work::{AgentAvailability, AgentPermissions, RoomView};

use crate::{
    mailbox::Mailbox,
    room::{Room, Stage},
};

/// A run that waits for the human keeps its CLI in memory, so a long queue must not leave hundreds of them.
const MAX_RUNS_WITHOUT_SLOT: usize = 16;

impl Room {
    pub(crate) fn view(&self) -> RoomView {
        let in_turn = self.live_runs.iter().filter(|(_, live_run)| live_run.is_in_turn);
        let max_parallel_runs = self.state.limits.max_parallel_runs.min(self.run_capacity);
        RoomView {
            limits: RoomLimits { max_parallel_runs, ..self.state.limits.clone() },
            sleeps: self.sleeps.clone(),
            now: self.now,
            opened_at: self.opened_at,
            is_closing: self.stage != Stage::Open,
            agents: self.agents().map(|agent| (agent.identifier.clone(), self.availability(agent))).collect(),
            waiting_for_human: self.runs_waiting_for_human(),
            max_runs_without_slot: MAX_RUNS_WITHOUT_SLOT.min(self.run_capacity - max_parallel_runs),
            live_usage: in_turn.map(|(id, live_run)| (*id, live_run.usage)).collect(),
        }
    }

    /// The runs that have an open request, or whose brief is held by something in their pane. Each comes with why.
    fn runs_waiting_for_human(&self) -> BTreeMap<RunId, String> {
        let mut reasons = BTreeMap::new();
        for (mailbox, deliveries) in &self.state.mailboxes {
            let mut waiting = deliveries.iter().filter(|delivery| delivery.is_waiting());
            if let Some(run) = waiting.find_map(|delivery| delivery.run)
                && let Some(hold @ (Reason::Dialog | Reason::Draft | Reason::UnknownScreen)) = self.hold_reason(mailbox)
            {
                let handle = self.handle_of(&mailbox.agent);
                reasons.insert(run, format!("it waits for @{handle}: {}", hold.explain(&handle)));
            }
        }
        // The oldest request of a run is the one that is answered first.
        for request in self.state.open_requests.iter().rev() {
            if let Some(run) = request.run
                && let Some(reason) = request.asks(&self.handle_of(&request.participant_id))
            {
                reasons.insert(run, reason);
            }
        }
        reasons
    }

    fn availability(&self, agent: &Participant) -> AgentAvailability {
        let headless = self.is_headless(&agent.id);
        // Each headless run has a process of its own, so nothing holds it.
        let hold = if headless { None } else { self.why_pane_cannot_start_run(&Mailbox::for_chat(&agent.id)) };
        let can_run_headless = agent.is_online() && agent.can_run_headless();
        AgentAvailability {
            folder: agent.settings.folder.clone(),
            headless,
            sandboxed: agent.settings.sandbox,
            can_run_headless,
            permissions: AgentPermissions::of(&agent.settings),
            hold,
            fallback: agent.settings.fallback.clone(),
        }
    }

    fn why_pane_cannot_start_run(&self, mailbox: &Mailbox) -> Option<Reason> {
        let state = self.linked_relay(mailbox).map(|relay| relay.status.state);
        match (self.hold_reason(mailbox), state) {
            // An agent that was stopped with Esc still takes the human's requests, and a brief is one.
            (None | Some(Reason::Stopped), Some(AgentState::Idle | AgentState::Failed)) => {
                let has_chat_to_answer =
                    self.state.deliveries(mailbox).iter().any(|delivery| !delivery.needs_release());
                has_chat_to_answer.then_some(Reason::Busy)
            }
            (None, None | Some(AgentState::Starting)) => Some(Reason::Starting),
            (None, Some(_)) => Some(Reason::Busy),
            (Some(hold), _) => Some(hold),
        }
    }
}
