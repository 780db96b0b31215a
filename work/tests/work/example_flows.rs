//! The flows that the tests run.

use agent_room_protocol::{
    Redacted,
    flows::{Back, EVERYONE, Flow, Gate, Step},
};

pub fn step(name: &str, role: &str, prompt: &str) -> Step {
    Step { name: name.into(), role: role.into(), prompt: Redacted::new(prompt), ..Step::default() }
}

pub fn back_to(to: &str, max_rounds: usize) -> Option<Back> {
    Some(Back { to: to.into(), max_rounds })
}

/// A step of the reviewer's that must approve.
pub fn gate(name: &str, back: Option<Back>) -> Step {
    Step { gate: Some(Gate::Verdict), back, read_only: true, ..step(name, "reviewer", "Judge this:\n{diff}") }
}

pub fn flow(steps: Vec<Step>) -> Flow {
    let roles = ["writer", "reviewer", "auditor"].map(String::from).to_vec();
    Flow { name: "test".into(), description: Redacted::new(""), roles, steps }
}

pub fn write() -> Step {
    step("write", "writer", "Round {round} of: {input}\nFeedback: {feedback}")
}

/// Write and review, for at most two rounds.
pub fn review() -> Flow {
    flow(vec![write(), gate("review", back_to("write", 2))])
}

/// Like `review`, but the review must score at least 90.
pub fn scored() -> Flow {
    flow(vec![write(), Step { gate: Some(Gate::MinScore(90)), ..gate("review", back_to("write", 2)) }])
}

/// Like `review`, with a second reviewer beside the first.
pub fn panel() -> Flow {
    let audit = Step { role: "auditor".into(), beside: true, ..gate("audit", back_to("write", 2)) };
    flow(vec![write(), gate("review", back_to("write", 2)), audit])
}

/// The loop of `review`, inside the loop of an audit.
pub fn nested() -> Flow {
    let audit = Step { role: "auditor".into(), ..gate("audit", back_to("write", 2)) };
    flow(vec![write(), gate("review", back_to("write", 2)), audit])
}

/// Everyone answers blind, and the writer sums up.
pub fn poll() -> Flow {
    let answer = Step { read_only: true, ..step("answer", EVERYONE, "{input}") };
    let sum_up = Step { read_only: true, ..step("sum", "writer", "Sum up:\n{answer}") };
    flow(vec![answer, sum_up])
}
