//! How a verdict is asked for at each kind of gate.

use agent_room_protocol::flows::Gate;

/// The last paragraph of the brief of a step with this gate.
pub(crate) fn instruction_for_agent(gate: Gate) -> String {
    let (what, line) = match gate {
        Gate::Verdict => ("verdict".into(), "one word on a line of its own: APPROVE or REJECT"),
        Gate::MinScore(least) => (format!("verdict, score (it passes at {least})"), "the line SCORE: N/100"),
    };
    format!(
        "Give your {what} and findings with the tool agent_room.verdict. If you have no such tool, begin your result \
         with {line}. Work in which anything must change first does not pass."
    )
}

/// What a human is told whose answer in place of a verdict cannot be read.
pub(crate) fn instruction_for_human(gate: Gate) -> String {
    let choices = match gate {
        Gate::Verdict => "approve or reject",
        Gate::MinScore(_) => "approve or reject, or a score such as 90/100",
    };
    format!("begin the answer with {choices}. If you have a condition, reject and give it")
}
