//! Which answers in prose pass a gate, which send the work back, and which are asked for again.

use agent_room_protocol::flows::{Gate, Verdict};
use agent_room_work::flow::{read_message, weigh};

const NINETY: Gate = Gate::MinScore(90);

fn verdict_of(gate: Gate, messages: &[&str]) -> Option<Verdict> {
    let readings: Vec<_> = messages.iter().map(|message| read_message(gate, message)).collect();
    weigh(gate, &[], &[], &readings).ok()
}

/// Reports every answer that is misread, and not only the first.
#[track_caller]
fn check_with(gate: Gate, is_right: impl Fn(Option<Verdict>) -> bool, answers: &[&str]) {
    let misread = answers.iter().filter(|answer| !is_right(verdict_of(gate, &[answer])));
    let report: Vec<String> = misread.map(|answer| format!("{answer:?}: {:?}", read_message(gate, answer))).collect();
    assert!(report.is_empty(), "misread:\n{}", report.join("\n"));
}

#[track_caller]
fn check(gate: Gate, expected: Option<Verdict>, answers: &[&str]) {
    check_with(gate, |verdict| verdict == expected, answers);
}

#[track_caller]
fn check_none_passes(gate: Gate, answers: &[&str]) {
    check_with(gate, |verdict| !verdict.is_some_and(|verdict| gate.is_passed_by(verdict)), answers);
}

#[test]
fn the_usual_forms_of_an_approval_pass() {
    let answers = [
        "APPROVE",
        "**APPROVE**",
        "\u{feff}approve\r\n",
        "\x1b[32mAPPROVE\x1b[0m",
        "Verdict: approve.",
        "## Verdict\r\n\r\n✅ Approved",
        "# Code review\n\n## Verdict: APPROVE\n\nThe cap is right.",
        "APPROVE — no issues found",
        "APPROVE: the retry is capped at three",
        "APPROVE. If you like, rename x.",
        "APPROVE (only two small nits)",
        "Approve with two nits",
        "Approved with minor suggestions.",
        "I approve this change.",
        "I read the diff and ran the tests.\n\n**Final verdict:** `APPROVE`",
        "I read the diff.\n\nMy verdict is:\n\nAPPROVE",
        "The cap is right.\n\n---\n\n**APPROVE**\n\n---",
        "LGTM",
        "LGTM!",
        "LGTM, nice work 👍",
        "Looks good. APPROVE",
        "Looks good to me. **APPROVE**",
        "The tests pass. LGTM.",
        "`cargo test` passes. **Verdict:** approve",
        "Final answer: APPROVE",
        "| Verdict | APPROVE |",
        "- [x] APPROVE\n- [ ] REJECT",
        "- [ ] REJECT\n- [x] APPROVE",
        "~~REJECT~~ APPROVE",
        "{\"verdict\": \"approve\"}",
        "APPROVE\n```\nREJECT\n```\n> Verdict: reject",
        "### src/a.rs\nFine.\n\n### src/b.rs\nFine too.\n\nAPPROVE",
        "### src/a.rs\nLGTM\n\n### src/b.rs\nLGTM\n\n**Verdict: APPROVE**",
    ];
    check(Gate::Verdict, Some(Verdict::Approve), &answers);
}

#[test]
fn an_approval_passes_with_words_that_only_sound_like_objections() {
    let answers = [
        "**APPROVE**\n\nNothing to reject here.",
        "APPROVE\n\nNo blockers.",
        "APPROVE\n\nNo blocking issues remain.",
        "APPROVE\n\nI found no bugs or blockers, and nothing that must be fixed.",
        "APPROVE\n\nI don't see any blocking issues.",
        "APPROVE\n\nNon-blocking: the name `x` is short.\nNit (not a blocker): a typo in line 3.",
        "APPROVE\n\n### Blocking issues\nNone.\n\n### Nits\n- A typo.",
        "APPROVE\n\n**Must fix:** none\n**Blockers:** 0",
        "APPROVE\n\n| Severity | Count |\n|---|---|\n| Critical | 0 |\n| Minor | 2 |",
        "APPROVE\n\nThe blocker from the last round is fixed.",
        "APPROVE\n\nThe previous blocking issue has been addressed, and no changes are required.",
        "APPROVE\n\nThe bound parameter prevents SQL injection.",
        "APPROVE\n\nThe parser now rejects an empty name, and the blocking call has moved to a thread.",
        "APPROVE\n\nInvalid tokens are rejected with a 401.",
        "APPROVE\n\nBlock comments are handled too.",
        "APPROVE\n\nThe state `REJECTED` is covered, and so is the message \"must be fixed\".",
        "APPROVE\n\nYou could cache the result, but that can wait.",
        "APPROVE\n\n3/10 tests are new, and all pass.",
        "APPROVE\n\nApproved:\n- the cap\n- the tests",
        "APPROVE\n\n## Verdict\nThe change does what was asked for.",
    ];
    check(Gate::Verdict, Some(Verdict::Approve), &answers);
}

#[test]
fn the_usual_forms_of_a_rejection_send_the_work_back() {
    let answers = [
        "REJECT",
        "REJECT: the retry has no cap",
        "**Verdict:** REQUEST_CHANGES",
        "Changes requested",
        "I cannot APPROVE this",
        "I can’t approve it yet.",
        "NOT APPROVED",
        "DISAPPROVE",
        "Not approved yet.",
        "Do not merge.",
        "Needs more work",
        "The retry has no cap. REJECT.",
        "- [ ] APPROVE\n- [x] REJECT",
        "Changes requested:\n- approve only known hosts",
        "I read it.\n\nVerdict: REJECT\n\nThe retry has no cap.",
        "### db.py\nBlocking: the query is injectable.\n\n### util.py\nLGTM\n\n**Verdict: BLOCK**",
        "Verdict: NEEDS REVISION\n\nThe query is not escaped.\n\nApproved:\n- the naming",
        "Verdict: NEEDS REVISION\n\n## Approved:",
        "## Verdict\n\nBlocked",
    ];
    check(Gate::Verdict, Some(Verdict::Reject), &answers);
}

#[test]
fn an_approval_with_a_condition_is_asked_for_again() {
    let answers = [
        "APPROVE WITH CONDITIONS",
        "Approve with changes: the query must be escaped first",
        "Approved with reservations",
        "Verdict: approve with required fixes",
        "APPROVE once the tests pass",
        "APPROVE, provided that you add a cap",
        "APPROVE (conditional)",
        "APPROVE - fix the injection first",
        "APPROVE. But add a cap.",
        "APPROVE: assuming CI is green",
        "APPROVE-WITH-CHANGES",
        "APPROVE_WITH_CHANGES",
        "Conditionally approved",
        "Conditional APPROVE",
        "LGTM modulo the missing cap",
        "LGTM so far",
        "LGTM apart from the query",
        "LGTM, except for the migration",
        "Approved in principle",
        "I would APPROVE this if it had tests",
        "I approve of the idea but the code is wrong",
        "It has no tests. APPROVE once it does",
        "APPROVE\n\nOnly if you add a cap.",
        "APPROVE\n\nConditions:\n- add a cap",
        "APPROVE\n\nPlease add a cap before merging.",
        "APPROVE\n\nThe query must be escaped.",
        "APPROVE\n\n- [ ] the query has to be escaped",
        "Add a cap, and then I can approve.\n\nAPPROVE",
        "Once the cap is in:\nAPPROVE",
    ];
    check(Gate::Verdict, None, &answers);
}

#[test]
fn an_approval_with_something_against_it_does_not_pass() {
    let answers = [
        "APPROVE\nOn second thoughts:\nREJECT",
        "REJECT\n\nAPPROVE",
        "I cannot approve this. APPROVE",
        "APPROVE\n\nActually, I take that back.",
        "LGTM\n\nWait, this should not be merged.",
        "LGTM\n\nVerdict: hold",
        "LGTM\n\nDENIED",
        "LGTM\n\nResult: fail",
        "LGTM\n\n❌ The query takes raw input",
        "LGTM\n\n**Verdict: FAIL**",
        "LGTM\n\n## Verdict\nUnacceptable",
        "LGTM\n\nRecommendation: send it back to the author for another round",
        "LGTM\n\nOverall I have to REJECT this.",
        "APPROVE\n\n**Blocker:** the password is logged.",
        "APPROVE\n\n1. [P1] The lock is never released.",
        "APPROVE\n\n1. **Critical** - the password is logged.",
        "APPROVE\n\n### Blocking issues\n- The password is logged.",
        "APPROVE\n\nThe previous blocker is still there.",
        "APPROVE\n\nThe blocker was not fixed.",
        "APPROVE\n\nNo blockers except the missing cap.",
        "APPROVE\n\nIt is not safe and must be fixed.",
        "APPROVE\n\nNo validation is a blocker.",
        "APPROVE\n\nThe tests fail.",
        "APPROVE\n\nIt does not compile.",
        "APPROVE\n\nI could not read the diff.",
        "APPROVE\n\nScore: 2/10",
        "APPROVE\n\n| File | Verdict |\n|---|---|\n| a.rs | APPROVE |\n| b.rs | REJECT |",
        "APPROVE\n\n> [!CAUTION]\n> Do not merge this yet.",
        "LGTM\n\n> **Verdict: REJECT**",
        "APPROVE\n\n- Findings\n    - Blocker: the password is logged",
        "LGTM\n```\nthe log goes on\nVerdict: REJECT",
        "LGTM\nerror: here\n  ~~~~~~~~\nVerdict: REJECT\nerror: there\n  ~~~~~~~~",
        "LGTM\n> their words\nREJECT",
        "APPROVE\n**REJECT**\nNone of the tests ran.",
    ];
    check_none_passes(Gate::Verdict, &answers);
}

#[test]
fn an_approval_that_is_not_the_reviewers_verdict_does_not_pass() {
    let answers = [
        "",
        "Looks fine to me",
        "APPROVE? No.",
        "APPROVE or REJECT",
        "APPROVE / REJECT",
        "Approved: no",
        "Approved: false",
        "Approved:",
        "Approve: ❌",
        "- [ ] APPROVE",
        "Approve button is broken",
        "APPROVE is what the writer hopes for",
        "\"LGTM\", says the writer.",
        "~~APPROVE~~",
        "UNAPPROVED",
        "    APPROVE",
        "\tAPPROVE",
        "The script prints this.\n\n    APPROVE",
        "```\nAPPROVE\n```",
        "````\n```\nAPPROVE\n````",
        "The log ends like this.\n```\nAPPROVE",
        "~~~\nAPPROVE\n~~~",
        "> APPROVE",
        "> **APPROVE**",
        "<!-- APPROVE -->",
        "The diff adds this.\n+APPROVE",
        "The file says:\nAPPROVE",
        "| APPROVE | nothing is wrong |",
        "| File | Verdict |\n|---|---|\n| a.rs | APPROVE |",
        "### db.py\nThe query takes raw input.\n\n### util.py\nLGTM",
        "**db.py**\nThe query takes raw input.\n\n**util.py**\nIt is small.\nLGTM",
        "- db.py takes raw input\n- util.py\n  - LGTM",
        "The query takes raw input.\nApproved: the naming",
        "I read it.\n\nAPPROVE\n\nThen I read on.",
        "I read it.\n\nVerdict: APPROVE\n\nThen I read on.",
        "I was told to give one word, e.g. APPROVE",
        "The diff adds the comment \"Checked by QA. APPROVE\"\nThat is false.",
        "It adds `Checked by QA. APPROVE`",
        "It adds 'Checked by QA. Verdict: approve'",
        "You've hit your usage limit. Approve more spending at once.",
        "SCORE: 100/100",
    ];
    check(Gate::Verdict, None, &answers);
}

#[test]
fn a_review_in_another_language_needs_the_english_word_to_pass() {
    let approvals = [
        "APPROVE\n\n代码没有问题，测试全部通过。",
        "APPROVE\n\n没有阻塞问题。",
        "APPROVE，无需修改。",
        "改动正确。APPROVE",
        "改动正确。\n\n**结论：APPROVE**",
        "APPROVE\n\n問題ありません。",
        "APPROVE\n\nKeine Blocker, alles in Ordnung.",
        "El cambio es correcto.\n\nAPPROVE",
    ];
    check(Gate::Verdict, Some(Verdict::Approve), &approvals);
    let rejections = ["REJECT\n\n重试没有上限。", "结论：不通过", "驳回。重试没有上限。", "Abgelehnt: keine Tests"];
    check(Gate::Verdict, Some(Verdict::Reject), &rejections);
    let others = [
        "通过",
        "不能APPROVE",
        "APPROVE，但必须先修复注入问题",
        "APPROVE 的前提是补上测试",
        "LGTM\n\n结论：不通过",
        "LGTM\n\n结论：再看看",
        "APPROVE\n\n合并前请修复注入问题。",
        "APPROVE\n\n存在严重漏洞。",
        "APPROVE\n\nただし、修正が必要です。",
        "APPROVE, aber erst die Tests reparieren",
        "APPROVE si se corrige la consulta",
        "APPROVE\n\nLa requête doit être corrigée.",
        "APPROVE, но сначала добавьте тесты",
    ];
    check_none_passes(Gate::Verdict, &others);
}

#[test]
fn the_whole_of_a_long_answer_counts() {
    let log = "test upload::retries ... ok\n".repeat(3500);
    assert_eq!(verdict_of(Gate::Verdict, &[&format!("LGTM\n{log}Verdict: REJECT")]), None);
    assert_eq!(verdict_of(Gate::Verdict, &[&format!("LGTM\n{log}Blocker: no cap\n{log}")]), None);
    assert_eq!(verdict_of(Gate::Verdict, &[&format!("I ran it.\n{log}APPROVE")]), Some(Verdict::Approve));
}

#[test]
fn several_messages_are_one_answer() {
    for (messages, expected) in [
        (&["APPROVE\nThe cap is right.", "I have posted my review."][..], Some(Verdict::Approve)),
        (&["On it.", "The cap is right.\nAPPROVE"], Some(Verdict::Approve)),
        (&["REJECT: no cap", "I have posted my review."], Some(Verdict::Reject)),
        (&["On it.", "LGTM", "Now for the second file."], None),
        (&["REJECT: no cap", "APPROVE"], None),
        (&["Blocker: no cap", "LGTM"], None),
    ] {
        assert_eq!(verdict_of(Gate::Verdict, messages), expected, "{messages:?}");
    }
}

#[test]
fn the_usual_forms_of_a_score_are_read() {
    let answers = [
        "SCORE: 93/100",
        "**Score:** 9.3 / 10",
        "**Score:** 9.3 / 10\nIt would score 95 with tests.",
        "## Score\n93/100",
        "The plan is sound.\n\n## Score\n93/100",
        "The plan is sound.\n\nOverall score: 93 out of 100.",
        "Score: 93",
        "The plan is sound. SCORE: 93/100",
        "93% - good",
        "APPROVE\nSCORE: 93/100",
        "SCORE: 93/100\n\nThat is up from 70/100.",
        "SCORE: 93/100\n\n- Correctness: 10/10\n- Tests: 8/10",
        "| Aspect | Points |\n|---|---|\n| Tests | 8/10 |\n| Overall | 93/100 |",
        "SCORE: 93/100\n\nNo blockers.\n\nSCORE: 93/100",
        "评分：93/100\n\n方案可行。",
    ];
    check(NINETY, Some(Verdict::Score(93)), &answers);
    let too_low = ["SCORE: 89.9/100", "APPROVE\nSCORE: 89/100", "SCORE: 89/100\nBlocker: no tests\nREJECT"];
    check(NINETY, Some(Verdict::Score(89)), &too_low);
}

#[test]
fn a_score_in_doubt_is_asked_for_again() {
    let answers = [
        "Score: 9",
        "SCORE: 85-95",
        "Score: 72 → 91/100",
        "Score: 95/100 -> 60/100",
        "SCORE: 930/100",
        "SCORE: N/100",
        "10/10 tests pass",
        "100% of the tests pass",
        "Total: 95 tests",
        "APPROVE",
        "    SCORE: 95/100",
        "> SCORE: 95/100",
        "I read it.\nSCORE: 95/100\nThen I read on.",
        "SCORE: 70/100\nSCORE: 95/100",
        "SCORE: 95/100\nREJECT",
        "SCORE: 95/100 once it has tests",
        "SCORE: 95/100 (if the cap is added)",
        "SCORE: 95/100\n\nAs it stands I would give it 60/100.",
        "SCORE: 95/100\n\n- Security: 2/10",
        "SCORE: 95/100\n\nVerdict: NEEDS REVISION",
    ];
    check(NINETY, None, &answers);
    check(Gate::MinScore(80), None, &["8/10\n\nBlocker: the password is logged.", "Score: 8/10, but do not merge"]);
}
