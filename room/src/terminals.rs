//! The agents' terminals, as browsers watch them and type into them. None of this is logged.

use agent_room_protocol::{
    RunnerKind,
    link::{Keystrokes, RelayCommand},
};

use crate::{error::RoomError, mailbox::Mailbox, room::Room};

impl Room {
    pub fn add_terminal_viewer(&mut self) {
        self.terminal_viewers += 1;
        // A new viewer needs every screen, also those that have not changed. A relay sends one when it is told again.
        for relay in self.relays.values_mut() {
            relay.last_sent_watch = None;
        }
    }

    pub fn remove_terminal_viewer(&mut self) {
        self.terminal_viewers = self.terminal_viewers.saturating_sub(1);
    }

    /// Relays send their screens only while a browser shows them.
    pub(crate) fn send_watch_changes(&mut self) {
        let is_watched = self.terminal_viewers > 0;
        for (mailbox, relay) in &mut self.relays {
            if relay.is_linked && mailbox.run.is_none() && relay.last_sent_watch != Some(is_watched) {
                relay.last_sent_watch = Some(is_watched);
                self.commands.push((relay.link, RelayCommand::Watch(is_watched)));
            }
        }
    }

    /// Keys are never kept for later, when the screen may show something else.
    pub fn press_keys(&mut self, agent_name: &str, keys: Keystrokes) -> Result<(), RoomError> {
        let agent = self.agent_named(agent_name)?;
        if agent.runner == RunnerKind::Headless || agent.settings.folder.is_none() {
            return Err(RoomError::Conflict(format!("@{} has no terminal on this machine", agent.identifier)));
        }
        self.send_command(&Mailbox::for_chat(&agent.id), RelayCommand::Keys(keys))
    }
}
