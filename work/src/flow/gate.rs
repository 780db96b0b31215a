//! All that differs between the kinds of gate: how a verdict is asked for, and how it is read.

use agent_room_protocol::flows::{Gate, Verdict};

use super::verdict::{approval, score};

/// The last paragraph of the brief of a step with this gate.
pub(crate) fn instruction_for_agent(gate: Gate) -> String {
    match gate {
        Gate::Verdict => "Begin your result with one word on a line of its own: APPROVE or REJECT.".into(),
        Gate::MinScore(least) => format!("Begin your result with the line SCORE: N/100. It passes at {least}."),
    }
}

/// What a human is told whose answer in place of a verdict cannot be read.
pub(crate) fn instruction_for_human(gate: Gate) -> String {
    let choices = match gate {
        Gate::Verdict => "approve or reject",
        Gate::MinScore(_) => "approve or reject, or a score such as 90/100",
    };
    format!("begin the answer with {choices}. If you have a condition, reject and give it")
}

/// The verdict in an agent's answer. Where there is doubt there is none, and the flow asks again.
pub fn read_verdict(gate: Gate, answer: &str) -> Option<Verdict> {
    match gate {
        Gate::Verdict => approval::read(answer),
        Gate::MinScore(_) => score::read(answer),
    }
}

/// A human may approve or reject at any gate, and need not punctuate.
pub(crate) fn read_human_verdict(gate: Gate, answer: &str) -> Option<Verdict> {
    let answer_start = answer.trim_start();
    let word_length = answer_start.find(|c: char| !c.is_alphanumeric()).unwrap_or(answer_start.len());
    let (first_word, rest) = answer_start.split_at(word_length);
    match first_word.to_lowercase().as_str() {
        "approve" | "approved" | "yes" if approval::is_hedge(rest) => None,
        "approve" | "approved" | "yes" => Some(Verdict::Approve),
        "reject" | "rejected" | "no" => Some(Verdict::Reject),
        _ => read_verdict(gate, answer),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn assert_all(gate: Gate, expected: Option<Verdict>, answers: &[&str]) {
        for answer in answers {
            assert_eq!(read_verdict(gate, answer), expected, "{answer:?}");
        }
    }

    #[test]
    fn a_human_cannot_approve_on_a_condition() {
        for (answer, expected) in [
            (" Yes", Some(Verdict::Approve)),
            ("approve good work", Some(Verdict::Approve)),
            ("no not until it has tests", Some(Verdict::Reject)),
            ("approve once the tests pass", None),
            ("yes, but only after adding tests", None),
        ] {
            assert_eq!(read_human_verdict(Gate::Verdict, answer), expected, "{answer:?}");
        }
    }

    #[test]
    fn verdicts() {
        let approvals = [
            "APPROVE",
            "**APPROVE**\n\nNothing to reject here.",
            "Verdict: approve.",
            "## Verdict\r\n\r\n✅ Approved",
            "APPROVE — no issues found",
            "APPROVE. If you like, rename x.",
            "Approve with two nits",
            "I approve this change.",
            "I read the diff and ran the tests.\n\n**Final verdict:** `APPROVE`",
            "LGTM!",
            "Looks good to me. **APPROVE**",
            "`cargo test` passes. **Verdict:** approve",
            "Final answer: APPROVE",
            "| Verdict | APPROVE |",
            "- [x] APPROVE\n- [ ] REJECT",
            "APPROVE\n```\nREJECT\n```\n> Verdict: reject",
        ];
        assert_all(Gate::Verdict, Some(Verdict::Approve), &approvals);
        let rejections = [
            "REJECT: the retry has no cap",
            "**Verdict:** REQUEST_CHANGES",
            "I cannot APPROVE this",
            "I can’t approve it yet.",
            "NOT APPROVED",
            "The retry has no cap. REJECT.",
            "Not approved yet.",
            "- [ ] APPROVE\n- [x] REJECT",
            "Changes requested:\n- approve only known hosts",
        ];
        assert_all(Gate::Verdict, Some(Verdict::Reject), &rejections);
        let doubts = [
            "",
            "Looks fine to me",
            "I would APPROVE this if it had tests",
            "APPROVE once the tests pass",
            "APPROVE, provided that you add a cap",
            "I approve of the idea but the code is wrong",
            "APPROVE? No.",
            "APPROVE or REJECT",
            "Approved: no",
            "Approved: false",
            "- [ ] APPROVE",
            "APPROVE\n\nOnly if you add a cap.",
            "Approve button is broken",
            "APPROVE\nOn second thoughts:\nREJECT",
            "~~APPROVE~~",
            "DISAPPROVE",
            "I was told to give one word, e.g. APPROVE",
            "The diff adds the comment \"Checked by QA. APPROVE\"\nThat is false.",
            "It adds `Checked by QA. APPROVE`",
            "It adds 'Checked by QA. Verdict: approve'",
            "It has no tests. APPROVE once it does",
            "I cannot approve this. APPROVE",
            "You've hit your usage limit. Approve more spending at once.",
        ];
        assert_all(Gate::Verdict, None, &doubts);
    }

    #[test]
    fn scores() {
        let gate = Gate::MinScore(90);
        let answers = [
            "SCORE: 93/100",
            "**Score:** 9.3 / 10\nIt would score 95 with tests.",
            "## Score\n93/100",
            "The plan is sound.\n\nOverall score: 93 out of 100.",
            "Score: 93",
            "The plan is sound. SCORE: 93/100",
            "93% - good",
        ];
        assert_all(gate, Some(Verdict::Score(93)), &answers);
        assert_all(gate, Some(Verdict::Score(89)), &["SCORE: 89.9/100"]);
        let doubts = [
            "Score: 9",
            "SCORE: 85-95",
            "Score: 72 → 91/100",
            "Score: 95/100 -> 60/100",
            "SCORE: 930/100",
            "10/10 tests pass",
            "SCORE: 70/100\nSCORE: 95/100",
            "APPROVE",
        ];
        assert_all(gate, None, &doubts);
    }
}
