//! The agents' terminals, as pages watch them and type into them. None of this is logged.

use agent_room_protocol::{
    RunnerKind,
    link::{Keystrokes, RelayCommand},
};

use super::{Mailbox, Room, RoomError};

impl Room {
    /// One page more or fewer shows the terminals.
    pub fn count_watchers(&mut self, change: isize) {
        self.watchers = self.watchers.saturating_add_signed(change);
        // A new page needs every picture, also those that have not changed.
        self.relays.values_mut().for_each(|relay| relay.is_watched = None);
    }

    pub(crate) fn tell_watched(&mut self) {
        let is_watched = self.watchers > 0;
        for (_, relay) in self.relays.iter_mut().filter(|(mailbox, relay)| relay.up && mailbox.run.is_none()) {
            if relay.is_watched.replace(is_watched) != Some(is_watched) {
                self.orders.push((relay.link, RelayCommand::Watch(is_watched)));
            }
        }
    }

    /// Keys are never kept for later, when the screen may be another.
    pub fn press(&mut self, typed: &str, keys: Keystrokes) -> Result<(), RoomError> {
        let who = self.agent_called(typed)?;
        if who.runner == RunnerKind::Headless || who.settings.folder.is_none() {
            return Err(RoomError::Conflict(format!("@{} has no terminal on this machine", who.identifier)));
        }
        self.order(&Mailbox::of(&who.id), RelayCommand::Keys(keys))
    }
}
