//! Keeping a turn open for the subagents and commands that it has left running.
//!
//! A CLI ends its own turn while such a job runs, and starts another when the job has news. To the room they are one
//! turn, which is paused in between. Whatever else the agent does during a pause is the human's own business.

use std::time::{Duration, Instant};

use agent_room_protocol::Reason;

use super::{
    delivery::Stage,
    inputs::{Activity, JobKind, Outcome},
    state::Machine,
};

/// A command may be a server, which never ends, so a turn waits only this long for its commands.
const COMMAND_TIMEOUT: Duration = Duration::from_secs(20);
/// An agent is working for as long as a subagent is. If it has been idle for this long, no news will come.
const SUBAGENT_TIMEOUT: Duration = Duration::from_secs(5);

impl Machine {
    pub(super) fn on_job_started(&mut self, id: String, kind: JobKind) {
        if let Some(delivery) = self.delivery.as_mut().filter(|delivery| delivery.owns_turn()) {
            delivery.jobs.insert(id, kind);
            delivery.first_paused = None;
        }
    }

    /// The agent's present turn has been told of a job, so it continues the turn that started the job.
    pub(super) fn on_job_news(&mut self, id: &str, is_last: bool, now: Instant) {
        // News that joins a turn of the human's, long after the room's turn, does not make that turn public.
        if is_last && self.delivery.is_none() && !self.is_claiming && !self.has_open_turn {
            self.delivery = self.overdue.take_if(|overdue| overdue.jobs.contains_key(id));
        }
        let Some(delivery) = self.delivery.as_mut().filter(|delivery| delivery.jobs.contains_key(id)) else { return };
        delivery.stage = Stage::Accepted;
        self.last_change = now;
        if is_last {
            delivery.jobs.remove(id);
        }
    }

    pub(super) fn on_job_stopped(&mut self, id: &str) {
        if let Some(delivery) = &mut self.delivery {
            delivery.jobs.remove(id);
        }
    }

    /// Pauses a turn that has ended well with jobs still running. Otherwise it gives the outcome back.
    pub(super) fn pause_for_jobs(&mut self, outcome: Outcome, now: Instant) -> Option<Outcome> {
        let Some(delivery) = &mut self.delivery else { return Some(outcome) };
        let has_ended_well = matches!(outcome, Outcome::Answer(_) | Outcome::Empty(_)) && !delivery.was_denied;
        if delivery.jobs.is_empty() || !has_ended_well || delivery.is_overdue {
            return Some(outcome);
        }
        delivery.stage = Stage::Paused;
        delivery.first_paused.get_or_insert(now);
        delivery.paused_in_silence = matches!(outcome, Outcome::Empty(_));
        self.last_change = now;
        self.outputs.extend(delivery.post_interim(outcome.into_text()));
        None
    }

    /// Ends a paused turn that has been interrupted, or has waited long enough.
    pub(super) fn end_pause_if_due(&mut self, now: Instant) {
        let Some(delivery) = self.delivery.as_mut().filter(|delivery| delivery.stage == Stage::Paused) else { return };
        if self.observation.activity != Activity::Idle {
            return;
        }
        let has_subagent = delivery.jobs.values().any(|kind| *kind == JobKind::Subagent);
        let is_past_command_timeout = delivery.first_paused.is_some_and(|since| now - since >= COMMAND_TIMEOUT);
        let ending = if delivery.paused_in_silence { Outcome::Empty(String::new()) } else { Outcome::Passed };
        if delivery.was_stopped || delivery.was_denied {
            self.finish_turn(Outcome::Failed(Reason::Interrupted, None));
        } else if delivery.jobs.is_empty() {
            self.finish_turn(ending);
        } else if has_subagent && now - self.last_change >= SUBAGENT_TIMEOUT {
            self.finish_turn(Outcome::Failed(Reason::LeftRunning, Some("a subagent never reported".into())));
        } else if !has_subagent && is_past_command_timeout {
            delivery.caveat = Some((Reason::LeftRunning, Some("a command in the background".into())));
            // A run takes no message after its end. In the chat, the command's result is still worth posting.
            if !delivery.batch.is_run() {
                self.overdue = Some(delivery.as_overdue());
            }
            self.finish_turn(ending);
        }
    }
}
