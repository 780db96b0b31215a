//! Ending a turn for the human, and making sure that it has ended.

use std::time::{Duration, Instant};

use agent_room_protocol::{DeliveryState, MessageId, link::Report};

use super::{Activity, Flight, Machine, Output, Stage};

/// A popup or a vim mode in the input box takes an Esc for itself, so it is pressed again if the turn goes on.
const TRIES: u32 = 3;
const RETRY_AFTER: Duration = Duration::from_secs(2);

/// An interrupt that has not taken effect yet.
#[derive(Default)]
pub struct Interrupting {
    tries: u32,
    last: Option<Instant>,
}

impl Machine {
    /// The human wants the turn ended. `message_ids` were in flight when the server heard of it.
    pub fn interrupt(&mut self, message_ids: Vec<MessageId>) {
        match &mut self.flight {
            Some(flight) if !flight.ids().iter().any(|id| message_ids.contains(id)) => {}
            Some(flight) if flight.stage == Stage::Claimed => self.land(DeliveryState::Cancelled, None, None),
            Some(flight) => (flight.stopped, self.interrupting) = (true, Some(Interrupting::default())),
            None => (self.cancelled, self.interrupting) = (message_ids, Some(Interrupting::default())),
        }
    }

    /// The human is restarting the agent, so however its turn ends, it was interrupted.
    pub fn restarting(&mut self) {
        self.flight.iter_mut().for_each(|flight| flight.stopped = true);
    }

    pub(super) fn check_interrupt(&mut self, now: Instant) {
        let stage = self.stage();
        let in_turn = match &self.observation.activity {
            Activity::Working => true,
            // Esc at a question before the first turn would answer it.
            Activity::Dialog(dialog) => stage == Some(Stage::Accepted) || dialog.permission.is_some(),
            _ => false,
        };
        let Some(Interrupting { tries, last }) = &mut self.interrupting else { return };
        match stage {
            None | Some(Stage::Claimed) if !in_turn => self.interrupting = None,
            Some(Stage::Written) if !self.flight.as_ref().is_some_and(Flight::owns_turn) => {}
            _ if !in_turn || last.is_some_and(|last| now - last < RETRY_AFTER) => {}
            _ if *tries == TRIES => {
                self.interrupting = None;
                self.report(Report::Notice("has not stopped; look at its pane, or /restart it".into()));
            }
            _ => {
                (*tries, *last) = (*tries + 1, Some(now));
                self.outputs.push(Output::Interrupt);
            }
        }
    }
}
