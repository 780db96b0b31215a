//! Turns that leave jobs running.

use std::time::{Duration, Instant};

use agent_room_protocol::{
    Message,
    link::{Batch, Receipt, Report},
};

use crate::machine::{
    Activity, Capabilities, InputMethod, JobKind, Keys, Machine, Observation, Outcome, Output, Signal,
};

struct PausedTurn {
    machine: Machine,
    now: Instant,
}

impl PausedTurn {
    /// A turn that has started a job, and has ended with `Started`.
    fn with(kind: JobKind) -> Self {
        let now = Instant::now();
        let capabilities = Capabilities { awaits_tools: false, forgetful: false };
        let mut turn = Self { machine: Machine::new(&"relay".into(), capabilities, now), now };
        turn.machine.on_claimed(Batch { triggers: vec![Message::default()], ..Batch::default() }, "tag".into());
        turn.wait(0, Activity::Idle);
        let start = [prompt("tag"), Signal::JobStarted("job".into(), kind), end("Started")];
        assert_eq!(turn.signal(start), ["Delivered", "Delivered: Started"]);
        turn
    }

    fn signal(&mut self, signals: impl IntoIterator<Item = Signal>) -> Vec<String> {
        for signal in signals {
            self.machine.on_signal(signal, self.now);
        }
        self.receipts()
    }

    fn wait(&mut self, seconds: u64, activity: Activity) -> Vec<String> {
        let observation = Observation { activity, input_method: InputMethod::Direct, ..Observation::default() };
        self.machine.observe(observation.clone(), Keys::default(), self.now);
        self.now += Duration::from_secs(seconds);
        self.machine.observe(observation, Keys::default(), self.now);
        self.receipts()
    }

    /// The state and the reason of each new receipt, and the text that is posted with it.
    fn receipts(&mut self) -> Vec<String> {
        let mut lines = Vec::new();
        for output in self.machine.take_outputs() {
            match output {
                Output::Answer { text, receipt } => lines.push(format!("{}: {text}", describe(&receipt))),
                Output::Report(Report::Receipt(receipt)) => lines.push(describe(&receipt)),
                _ => {}
            }
        }
        lines
    }
}

fn describe(receipt: &Receipt) -> String {
    match receipt.reason {
        Some(reason) => format!("{:?} {reason:?}", receipt.state),
        None => format!("{:?}", receipt.state),
    }
}

fn prompt(text: &str) -> Signal {
    Signal::Prompt(text.into())
}

fn end(text: &str) -> Signal {
    Signal::Ended(Outcome::Answer(text.into()))
}

fn news(is_last: bool) -> Signal {
    Signal::JobNews { id: "job".into(), is_last }
}

#[test]
fn a_subagent_is_waited_for_however_long_it_works_and_the_humans_turns_stay_private() {
    let mut turn = PausedTurn::with(JobKind::Subagent);
    assert!(turn.wait(3600, Activity::Working).is_empty());
    assert!(
        turn.signal([prompt("psst"), Signal::JobStarted("own".into(), JobKind::Subagent), end("secret")]).is_empty()
    );
    assert_eq!(turn.signal([news(true), prompt("news"), end("Built")]), ["Answered: Built"]);
}

#[test]
fn a_subagent_that_vanishes_is_a_failure() {
    assert_eq!(PausedTurn::with(JobKind::Subagent).wait(5, Activity::Idle), ["Failed LeftRunning"]);
}

#[test]
fn news_of_a_command_does_not_make_the_wait_longer_and_its_late_end_is_posted() {
    let mut turn = PausedTurn::with(JobKind::Command);
    assert!(turn.wait(15, Activity::Idle).is_empty());
    assert_eq!(turn.signal([news(false), prompt("news"), end("Halfway")]), ["Delivered: Halfway"]);
    assert_eq!(turn.wait(5, Activity::Idle), ["Answered LeftRunning"]);
    assert!(turn.signal([news(false), prompt("news"), end("Nearly")]).is_empty());
    assert_eq!(turn.signal([news(true), prompt("news"), end("Built")]), ["Answered LeftRunning: Built"]);
}

#[test]
fn a_late_end_that_joins_the_humans_turn_is_not_posted() {
    let mut turn = PausedTurn::with(JobKind::Command);
    turn.wait(20, Activity::Idle);
    assert!(turn.signal([prompt("psst"), news(true), end("secret")]).is_empty());
}

#[test]
fn an_interrupt_ends_the_wait() {
    let mut turn = PausedTurn::with(JobKind::Command);
    turn.machine.interrupt(vec![Message::default().id]);
    assert_eq!(turn.wait(0, Activity::Idle), ["Failed Interrupted"]);
}
