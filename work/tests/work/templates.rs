//! What the placeholders in a step's prompt stand for.

use crate::{
    example_flows::{back_to, flow, gate, step},
    simulator::{Action::*, Simulator},
};

/// Runs a flow whose first and last steps both have `prompt`, with a review between them that sends back to the first.
/// `expected` is the prompt of the run that follows `answers`.
#[track_caller]
fn check(prompt: &str, answers: &[&'static str], expected: &str) {
    let steps =
        vec![step("write", "writer", prompt), gate("review", back_to("write", 3)), step("end", "writer", prompt)];
    let mut room = Simulator::after(&[OpenFlow(flow(steps))]);
    for (answer, run) in answers.iter().zip(1..) {
        room.play(&[Reply((1, run), answer)]);
    }
    let (_headline, filled) = room.brief((1, answers.len() + 1)).split_once("\n\n").unwrap();
    assert_eq!(filled, expected);
}

#[test]
fn input_round_and_braces() {
    check("{input}, {INPUT}", &[], "add retries, add retries");
    check("{{input}} { input } fn main() {}", &[], "{input} { input } fn main() {}");
    check("{round}", &[], "1");
    check("{round}", &["a", "REJECT"], "2");
    check("{round}", &["a", "REJECT", "b", "APPROVE"], "1");
}

#[test]
fn a_step_stands_for_its_latest_answer() {
    check("{write}", &[], "(None yet.)");
    check("{write}", &["a", "REJECT", "b", "REJECT"], "@cc (agent) wrote:\n```\nb\n```");
    check("{write}", &["{input}", "REJECT"], "@cc (agent) wrote:\n```\n{input}\n```");
    check("{write}", &["```", "REJECT"], "@cc (agent) wrote:\n````\n```\n````");
}

#[test]
fn feedback_lasts_until_its_gate_is_passed() {
    check("{feedback}", &[], "(None yet.)");
    check("{feedback}", &["a", "REJECT: no cap"], "@codex (agent) wrote:\n```\nREJECT: no cap\n```");
    check(
        "{feedback}",
        &["a", "no cap", "REJECT"],
        "@codex (agent) wrote:\n```\nno cap\n```\n@codex (agent) wrote:\n```\nREJECT\n```",
    );
    check("{feedback}", &["a", "REJECT", "b", "APPROVE"], "(None yet.)");
}

#[test]
fn the_diff_covers_all_runs_of_the_flow() {
    check("{diff}", &[], "(None was recorded. Outside a git repository none is, so check the files.)");
    check("{diff}", &["a", "REJECT", "b", "APPROVE"], "```diff\n/app: tree0..tree1\n/app: tree1..tree2\n```");
}
