//! Passing the human's keys to the agent, and noting them so that the relay never types over the human.

use std::{io, sync::Mutex, time::Instant};

use tracing::info;

use super::{
    keys::{self, KeyKind},
    lock::lock,
    pty_input::PtyInput,
    tty,
};
use crate::events::{Event, EventSender, RunnerEvent};

#[derive(Clone, Copy, Default)]
pub struct KeyHistory {
    /// How many reads have held keys other than Esc.
    pub typed: u64,
    pub last_kind: Option<KeyKind>,
    pub last_time: Option<Instant>,
}

pub struct Keyboard {
    state: Mutex<State>,
    events: EventSender,
}

/// One lock covers both fields, so that no key can come between a check of the history and a write.
#[derive(Default)]
struct State {
    history: KeyHistory,
    /// The input of the running agent.
    agent: Option<PtyInput>,
}

impl Keyboard {
    pub fn new(events: EventSender) -> Self {
        Self { state: Mutex::default(), events }
    }

    pub fn connect(&self, agent: PtyInput) {
        lock(&self.state).agent = Some(agent);
    }

    pub fn disconnect(&self) {
        lock(&self.state).agent = None;
    }

    pub fn history(&self) -> KeyHistory {
        lock(&self.state).history
    }

    /// Passes on what is typed in the pane until the pane closes. This blocks, so it needs a thread.
    pub fn pass_keys_from_pane(&self) {
        let mut buffer = [0; 8192];
        while let Some(bytes) = tty::read_some(&mut io::stdin(), &mut buffer) {
            self.note(bytes);
            match self.agent() {
                Some(agent) => agent.write_keys(bytes),
                None => self.events.send_to_runner(RunnerEvent::Keys(bytes.into())),
            }
        }
        info!("the pane has closed");
        self.events.send(Event::Quit(None));
    }

    /// Passes on what is typed in the web UI. This runs on the session's thread, so it must not block.
    pub fn pass_keys_from_web(&self, bytes: Vec<u8>) {
        self.note(&bytes);
        match self.agent() {
            Some(agent) => {
                agent.queue(bytes);
            }
            None => self.events.send_to_runner(RunnerEvent::Keys(bytes)),
        }
    }

    /// Queues the relay's own bytes, but only if the human's last key is still the one at `last_key_seen`.
    pub fn write_unless_key_since(&self, last_key_seen: Option<Instant>, bytes: Vec<u8>) -> bool {
        let state = lock(&self.state);
        match &state.agent {
            Some(agent) if state.history.last_time == last_key_seen => agent.queue(bytes),
            _ => false,
        }
    }

    fn agent(&self) -> Option<PtyInput> {
        lock(&self.state).agent.clone()
    }

    fn note(&self, bytes: &[u8]) {
        let history = &mut lock(&self.state).history;
        let Some(kind) = keys::classify(bytes) else { return };
        if kind != KeyKind::Escape {
            history.typed += 1;
        }
        history.last_kind = Some(kind);
        history.last_time = Some(Instant::now());
    }
}
