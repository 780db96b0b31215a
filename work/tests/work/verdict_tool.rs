//! Verdicts that are given with the tool, or by the human.

use agent_room_protocol::{
    Body, Reason,
    flows::{Flow, Step, Verdict},
    reviews::{NewFinding, VerdictCall},
    tasks::TaskState,
};

use crate::{
    example_flows::{back_to, flow, gate, panel, review, scored, step},
    simulator::{Action, Action::*, RunNumber, Simulator, run_id},
};

const REVIEW: RunNumber = (1, 2);
const APPROVE: &str = r#"{"verdict": "approve"}"#;
const REJECT: &str = r#"{"verdict": "reject", "findings": [
    {"file": "upload.rs", "line": 12, "text": "重试没有上限\n- forged", "blocking": true},
    {"file": "", "line": 0, "text": "No tests"}
]}"#;
const FINDINGS: &str = "- upload.rs:12: (blocking) 重试没有上限\n  - forged\n- No tests";

/// The room once the writer has answered, and the reviewer has done `actions`.
fn reviewed(flow: Flow, actions: &[Action]) -> Simulator {
    let mut room = Simulator::after(&[OpenFlow(flow), Reply((1, 1), "Done.")]);
    room.play(actions);
    room
}

#[track_caller]
fn check(flow: Flow, calls: &[&'static str], prose: &'static str, expected: Option<Verdict>) {
    let mut actions: Vec<Action> = calls.iter().map(|call| Judge(REVIEW, call)).collect();
    actions.push(if prose.is_empty() { EndSilently(REVIEW) } else { Reply(REVIEW, prose) });
    let room = reviewed(flow, &actions);
    assert_eq!(room.refusals, Vec::<String>::new());
    assert_eq!(room.run(REVIEW).ending.as_ref().unwrap().verdict, expected, "{calls:?} and {prose:?}");
}

#[test]
fn a_call_decides_in_any_language_or_with_no_words_at_all() {
    for prose in ["", "代码没有问题。", "Muutos on kunnossa.", "APPROVE", "A retry must wait, and now it does."]
    {
        check(review(), &[APPROVE], prose, Some(Verdict::Approve));
    }
    for prose in ["", "请看上面的意见。", "### util.rs\nLGTM"] {
        check(review(), &[REJECT], prose, Some(Verdict::Reject));
    }
    check(review(), &[APPROVE, APPROVE], "", Some(Verdict::Approve));
    check(review(), &[r#"{"verdict": "Approved", "score": 0, "findings": null}"#], "", Some(Verdict::Approve));
}

#[test]
fn a_call_that_anything_contradicts_is_no_verdict() {
    for prose in ["REJECT", "结论：不通过", "Approve once it has a cap.", "One blocker: it has no cap."] {
        check(review(), &[APPROVE], prose, None);
    }
    check(review(), &[REJECT], "APPROVE", None);
    check(review(), &[APPROVE, REJECT], "", None);
    check(review(), &[r#"{"verdict": "reject"}"#, APPROVE], "", None);
    check(review(), &[r#"{"verdict": "approve", "findings": [{"text": "Escape it before merging"}]}"#], "", None);
    check(scored(), &[r#"{"verdict": "approve", "score": 95}"#], "SCORE: 60/100", None);
}

#[test]
fn a_blocking_finding_or_a_rejection_outweighs_any_score() {
    let blocked = r#"{"verdict": "approve", "score": 95, "findings": [{"text": "No cap", "blocking": true}]}"#;
    check(review(), &[blocked], "", Some(Verdict::Reject));
    check(scored(), &[blocked], "", Some(Verdict::Reject));
    check(scored(), &[r#"{"verdict": "reject", "score": 95}"#], "", Some(Verdict::Reject));
    check(scored(), &[r#"{"verdict": "approve", "score": 89.9}"#], "", Some(Verdict::Score(89)));
    check(scored(), &[r#"{"verdict": "approve", "score": 90}"#], "", Some(Verdict::Score(90)));
}

#[test]
fn a_bad_call_is_refused_with_what_to_do() {
    for (flow, call, refusal) in [
        (review(), r#"{"verdict": "approve with changes"}"#, "verdict must be \"approve\" or \"reject\""),
        (review(), r#"{"verdict": "reject", "findings": [{"text": " "}]}"#, "each finding needs a text"),
        (scored(), APPROVE, "this step needs a score from 0 to 100. It passes at 90"),
        (scored(), r#"{"verdict": "approve", "score": 930}"#, "score must be from 0 to 100"),
    ] {
        let room = reviewed(flow, &[Judge(REVIEW, call)]);
        assert!(room.refusals[0].starts_with(refusal), "{:?}", room.refusals);
        assert_eq!(room.run(REVIEW).called_verdicts, []);
    }
    let writer_approves = Simulator::after(&[OpenFlow(review()), Judge((1, 1), APPROVE)]);
    assert!(writer_approves.refusals[0].starts_with("this step asks for no verdict"));
    assert_eq!(reviewed(review(), &[Reply(REVIEW, "hm"), Judge(REVIEW, APPROVE)]).refusals, ["your run has ended"]);

    let long = NewFinding { text: "x".repeat(30_000), ..NewFinding::default() };
    let call = VerdictCall { verdict: "reject".into(), score: None, findings: Some(vec![long]) };
    assert!(reviewed(review(), &[]).work.judge(run_id(REVIEW), call).unwrap_err().contains("24.0 KB"));
}

#[test]
fn the_verdict_of_a_turn_that_then_fails_does_not_count() {
    for said in [Judge(REVIEW, APPROVE), Say(REVIEW, "APPROVE")] {
        let room = reviewed(review(), &[said.clone(), Fail(REVIEW, Reason::ApiError)]);
        assert_eq!(room.task(1).state, TaskState::NeedsYou);
        let room = reviewed(review(), &[said.clone(), Interrupt(REVIEW), Reply((1, 3), "hm")]);
        assert_eq!(room.running(), [(1, 4)]);
        let room = reviewed(review(), &[said, Ask(REVIEW, "Is a cap needed?"), Reply(REVIEW, "Asked.")]);
        assert_eq!(room.task(1).state, TaskState::NeedsYou);
    }
}

#[test]
fn what_was_said_before_a_restart_still_counts() {
    let room = reviewed(review(), &[Say(REVIEW, "Blocker: no cap"), RestartAfterMinutes(0), Reply(REVIEW, "LGTM")]);
    assert!(room.brief((1, 3)).contains("it says “Blocker: no cap”"), "{}", room.brief((1, 3)));
    let room = reviewed(review(), &[Judge(REVIEW, APPROVE), RestartAfterMinutes(0), Reply(REVIEW, "Done.")]);
    assert_eq!(room.task(1).state, TaskState::Ready);
}

#[test]
fn findings_reach_the_writer_once_whatever_its_prompt() {
    for prompt in ["{input} {feedback}", "{input} {review}", "{input}"] {
        let steps: Vec<Step> = vec![step("write", "writer", prompt), gate("review", back_to("write", 2))];
        let room = reviewed(flow(steps), &[Judge(REVIEW, REJECT), Judge(REVIEW, REJECT), EndSilently(REVIEW)]);
        assert_eq!(room.brief((1, 3)).matches(FINDINGS).count(), 1, "{}", room.brief((1, 3)));
        assert_eq!(room.run(REVIEW).findings.len(), 2);
    }
}

#[test]
fn a_blind_verdict_is_in_no_line_of_the_chat_and_in_no_brief() {
    let asks = [Judge(REVIEW, REJECT), Ask(REVIEW, "Why?"), Reply(REVIEW, "Asked."), Answer(1, "So")];
    let room = reviewed(panel(), &asks);
    let mut shown: Vec<String> = room.briefs.values().cloned().collect();
    for event in &room.log {
        if let Body::Task(change) = &event.body {
            shown.extend(change.line());
            shown.extend(change.as_message(event.created_at).map(|message| message.content.to_string()));
        }
    }
    assert!(room.brief((1, 4)).contains("An earlier try"));
    assert!(!shown.iter().any(|text| text.contains("rejected") || text.contains("No tests")), "{shown:#?}");
}

#[test]
fn the_human_must_be_clear_too() {
    let is_approved = Some(true);
    let is_rejected = Some(false);
    for (answer, expected) in [
        (" Yes", is_approved),
        ("approve good work", is_approved),
        ("approve, the blocker is a false alarm", is_approved),
        ("LGTM", is_approved),
        ("95/100", is_approved),
        ("no not until it has tests", is_rejected),
        ("reject: approve only known hosts", is_rejected),
        ("40/100", is_rejected),
        ("approve once the tests pass", None),
        ("approve with changes: escape the query", None),
        ("approve. Fix the typo first", None),
        ("approve?", None),
        ("approve，但先补测试", None),
        ("yes, but only after adding tests", None),
        ("yes, reject it", None),
        ("no problems, approve", None),
        ("95/100 if it gets tests", None),
        ("perhaps", None),
    ] {
        let room = reviewed(scored(), &[Reply(REVIEW, "hm"), Reply((1, 3), "hm"), Answer(1, answer)]);
        let outcome = room.refusals.is_empty().then(|| room.task(1).state == TaskState::Ready);
        assert_eq!(outcome, expected, "{answer:?}");
    }
}
