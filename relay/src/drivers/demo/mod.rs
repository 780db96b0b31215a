//! The driver of the built-in scripted agent. It is also the smallest example of a driver.

mod agent;
mod script;

use std::{ffi::OsString, time::Instant};

pub use agent::run as run_agent;
use agent_room_protocol::Reason;
use anyhow::Result;
use serde_json::Value;
use tokio::sync::oneshot;

use super::{
    descriptor::{Descriptor, Origin, PaneSupport, Resume},
    driver::{Driver, paste_and_submit},
    json::text_at,
    setup::Setup,
};
use crate::{
    machine::{Activity, InputBox, InputMethod, Keys, Observation, Outcome, Signal},
    prompt::Prompt,
    terminal::{InputBoxStyle, Screen, Terminal},
};

pub static DESCRIPTOR: Descriptor = Descriptor {
    name: "demo",
    usual_name: "demo",
    origin: Origin::Scripted,
    pane: Some(PaneSupport::Driver(|_| Ok(Box::<Demo>::default()))),
    headless: None,
    has_tools: true,
    resume: Resume::Unsupported,
    nesting_markers: &[],
};

const LOOKS: InputBoxStyle = InputBoxStyle { marker: "> ", ruled: false, placeholder: true };

#[derive(Default)]
pub struct Demo {
    activity: Activity,
    signals: Vec<Signal>,
}

impl Driver for Demo {
    fn launch(&mut self, setup: &Setup, _: &[OsString]) -> Result<Vec<OsString>> {
        *self = Self::default();
        Ok(vec![setup.exe.clone().into(), "demo-agent".into()])
    }

    fn via(&self) -> &'static str {
        "paste"
    }

    fn on_hook(&mut self, event: &Value, _: oneshot::Sender<Value>) {
        let text = text_at(event, "/text").to_owned();
        let (activity, signal) = match text_at(event, "/demo") {
            "prompt" => (Activity::Working, Signal::Prompt(text)),
            "tool" => (Activity::Working, Signal::Tool(text)),
            "answer" => (Activity::Idle, Signal::Ended(Outcome::Answer(text))),
            _ => (Activity::Idle, Signal::Ended(Outcome::Failed(Reason::Interrupted, None))),
        };
        self.activity = activity;
        self.signals.push(signal);
    }

    fn observe(&mut self, screen: &Screen, _: Keys, _: Instant) -> Observation {
        let input = screen.input_box(&LOOKS);
        if self.activity == Activity::Starting && input != InputBox::Unknown {
            self.activity = Activity::Idle;
        }
        Observation { activity: self.activity.clone(), input, input_method: InputMethod::Paste }
    }

    fn take_signals(&mut self) -> Vec<Signal> {
        std::mem::take(&mut self.signals)
    }

    fn paste(&mut self, prompt: &Prompt<'_>, terminal: &Terminal) -> bool {
        paste_and_submit(prompt, |_, _| true, '\r', terminal)
    }
}
