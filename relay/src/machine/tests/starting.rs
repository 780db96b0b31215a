//! An agent that is slow to start.

use std::time::{Duration, Instant};

use agent_room_protocol::link::Report;

use crate::machine::{Activity, Capabilities, Keys, Machine, Observation, Output, Signal};

#[test]
fn the_notice_of_missing_tools_is_taken_back_once_when_they_load() {
    let start = Instant::now();
    let late = start + Duration::from_secs(60);
    let mut machine = Machine::new(&"relay".into(), Capabilities { awaits_tools: true, forgetful: false }, start);
    for now in [start, late] {
        machine.observe(Observation { activity: Activity::Idle, ..Observation::default() }, Keys::default(), now);
    }
    machine.on_signal(Signal::ToolsListed, late);
    machine.on_signal(Signal::ToolsListed, late);

    let mut notices = Vec::new();
    for output in machine.take_outputs() {
        if let Output::Report(Report::Notice(text)) = output {
            notices.push(text);
        }
    }
    assert!(notices[0].starts_with("has not loaded the room's tools"));
    assert_eq!(notices[1..], ["has now loaded the room's tools"]);
}
