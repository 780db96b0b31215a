//! Telling the relay what happens. All of a turn's output passes through here, and loses the key on the way.

use std::io::{self, Write};

use agent_room_protocol::activity::{RawStep, StepKind};

use crate::{
    job::Event,
    key::{self, ApiKey},
};

#[derive(Clone)]
pub struct Reporter {
    pub key: Option<ApiKey>,
}

impl Reporter {
    pub fn send(&self, event: &Event) {
        let line = serde_json::to_string(event).expect("an event is plain data");
        // Writing fails only if the relay has gone, and then the server ends this process.
        let _ = writeln!(io::stdout(), "{}", key::hide(self.key.as_ref(), &line));
    }

    pub fn step(&self, kind: StepKind, text: &str) {
        self.send(&Event::Step(RawStep::new(kind, text)));
    }
}
