//! The driver of the built-in scripted agent. It is also the smallest example of a driver.

pub mod agent;
mod script;

use std::{ffi::OsString, time::Instant};

use agent_room_protocol::Reason;
use anyhow::Result;
use serde_json::Value;
use tokio::sync::oneshot;

use super::{Driver, Setup, paste_with, string};
use crate::{
    machine::{Activity, InputBox, InputMethod, Keys, Observation, Outcome, Signal},
    prompt::Prompt,
    terminal::{InputBoxStyle, Screen, Terminal},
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

    fn hear(&mut self, event: &Value, _: oneshot::Sender<Value>) {
        let text = string(event, "/text").to_owned();
        let (activity, signal) = match string(event, "/demo") {
            "prompt" => (Activity::Working, Signal::Prompt(text)),
            "tool" => (Activity::Working, Signal::Tool(text)),
            "answer" => (Activity::Idle, Signal::Ended(Outcome::Answer(text))),
            _ => (Activity::Idle, Signal::Ended(Outcome::Failed(Reason::Interrupted, None))),
        };
        self.activity = activity;
        self.signals.push(signal);
    }

    fn look(&mut self, screen: &Screen, _: Keys, _: Instant) -> Observation {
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
        paste_with('\r', &|_, _| true, prompt, terminal)
    }
}
