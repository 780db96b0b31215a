//! What is refused before a flow starts: mistakes in its steps, and casts that cannot work.

use agent_room_protocol::{
    Handle,
    flows::{Flow, Step},
};
use agent_room_work::flow;

use crate::example_flows::{back_to, flow, gate, nested, panel, poll, review, step, write};

/// `expected` is `ok`, or the step's index, the key and what is wrong.
#[track_caller]
fn check(steps: Vec<Step>, expected: &str) {
    let found = match flow::check(&flow(steps)) {
        Ok(()) => "ok".into(),
        Err(error) => format!("{} {}: {}", error.step, error.key.unwrap_or("name"), error.message),
    };
    assert_eq!(found, expected);
}

/// An agent whose name begins with `pane` has one, and `model` cannot write. `expected` is the cast, or the refusal.
#[track_caller]
fn check_cast(flow: Flow, named: &[(&str, &str)], team: &[&str], expected: &str) {
    let named = named.iter().map(|(role, agent)| (role.to_string(), Handle::of(agent))).collect();
    let team: Vec<Handle> = team.iter().map(|agent| Handle::of(agent)).collect();
    let found = match flow::cast(flow, &named, &team, |agent| agent.starts_with("pane"), |agent| &**agent != "model") {
        Ok(plan) => serde_json::to_string(&plan.cast).unwrap().replace('"', ""),
        Err(refusal) => refusal,
    };
    assert_eq!(found, expected);
}

#[test]
fn a_role_that_writes_goes_to_an_agent_that_can() {
    for roles in [["writer", "reviewer"], ["reviewer", "writer"]] {
        let flow = Flow { roles: roles.map(String::from).into(), ..review() };
        check_cast(flow.clone(), &[], &["model", "cc"], "{reviewer:[model],writer:[cc]}");
        check_cast(flow.clone(), &[], &["cc", "model"], "{reviewer:[model],writer:[cc]}");
        check_cast(flow, &[("reviewer", "cc")], &["model", "cc"], "{reviewer:[cc],writer:[cc]}");
    }
}

#[test]
fn names_and_roles() {
    for example in [review(), panel(), nested(), poll()] {
        check(example.steps, "ok");
    }
    check(vec![write(), write()], "1 name: the name write is taken; give this step another");
    check(vec![step("diff", "writer", "{input}")], "0 name: the name diff is taken; give this step another");
    check(
        vec![step("write", "writter", "{input}")],
        r#"0 role: there is no role "writter"; the nearest is "writer" (choose from writer, reviewer, auditor, all)"#,
    );
}

#[test]
fn loops() {
    check(
        vec![write(), gate("review", back_to("zzz", 2))],
        r#"1 back_to: there is no step "zzz"; the nearest is "write" (choose from write, review)"#,
    );
    check(vec![gate("review", back_to("write", 2)), write()], "0 back_to: write comes later than review");
    check(
        vec![write(), gate("review", back_to("write", 2)), Step { beside: true, ..gate("audit", back_to("write", 3)) }],
        "1 back_to: steps that are side by side need the same back_to and max_rounds",
    );
}

#[test]
fn placeholders() {
    check(vec![step("a", "writer", "{INPUT} {{other}} { b }")], "ok");
    check(vec![step("a", "writer", "{input} {b}"), gate("b", back_to("a", 2))], "ok");
    check(
        vec![step("a", "writer", "{input} {b}"), gate("b", None)],
        "0 prompt: {b} would always be empty, because a does not come after it",
    );
    check(
        vec![write(), Step { beside: true, ..step("b", "reviewer", "{write}") }],
        "1 prompt: {write} would always be empty, because b does not come after it",
    );
    check(
        vec![step("a", "writer", "{Imput}")],
        "0 prompt: there is no placeholder \"imput\"; the nearest is \"input\" \
         (choose from input, feedback, round, diff, a); for the text itself, write {{Imput}}",
    );
    check(
        vec![step("a", "writer", "{{input}}")],
        "0 prompt: no step's prompt has {input}, so the request would reach nobody",
    );
}

#[test]
fn open_roles_go_to_the_team_in_order() {
    check_cast(review(), &[], &["a", "b", "c", "d"], "{auditor:[c],reviewer:[b],writer:[a]}");
    check_cast(review(), &[], &["a", "b"], "{auditor:[a],reviewer:[b],writer:[a]}");
    check_cast(review(), &[], &["pane"], "{auditor:[pane],reviewer:[pane],writer:[pane]}");
    check_cast(review(), &[("reviewer", "a")], &["a", "b", "c"], "{auditor:[c],reviewer:[a],writer:[b]}");
    check_cast(poll(), &[], &["a", "b"], "{all:[a,b],auditor:[a],reviewer:[b],writer:[a]}");
    check_cast(panel(), &[], &["a"], "{auditor:[a],reviewer:[a],writer:[a]}");
}

#[test]
fn casts_that_cannot_work_are_refused() {
    check_cast(review(), &[], &[], "no agent is in the room");
    check_cast(poll(), &[], &["a"], "flow test needs at least two agents");
    check_cast(
        review(),
        &[("zzz", "a")],
        &["a"],
        r#"in flow test, there is no role "zzz"; the nearest is "writer" (choose from writer, reviewer, auditor)"#,
    );
    check_cast(
        panel(),
        &[],
        &["pane"],
        "@pane would have two turns side by side in one pane; give one role to another agent",
    );
}
