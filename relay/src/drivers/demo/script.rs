//! What the demo agent says. No model is involved, and each answer says so.
//!
//! The agent has only the prompt's text to go by, as a model does.

use std::time::Duration;

use agent_room_protocol::{
    activity::{PlanState, RawStep},
    text,
};

use crate::prompt::{PROMPT_PREFIX, REQUEST_HEADING, WORK_HEADING};

/// A request with this word in it takes a while, so that people can try to interrupt a turn.
const SLOW_WORD: &str = "slow";
pub const SLOW_TURN: Duration = Duration::from_secs(10);
/// Only the brief of a run that may write on a task's branch has these words.
const BRANCH_WORDS: &str = "You work in a git worktree of this task's own";
/// A reply quotes this many characters of a message.
const MAX_QUOTED_CHARS: usize = 60;

/// How the agent is to answer one prompt.
pub struct Plan {
    /// The request, in one line for the pane.
    pub request: String,
    pub reply: String,
    pub is_slow: bool,
    pub is_work_on_branch: bool,
}

impl Plan {
    /// What the agent is about to do.
    pub fn as_step(&self) -> RawStep {
        let mut items = vec![("Read the request", PlanState::Done)];
        if self.is_slow {
            items.push(("Wait for ten seconds", PlanState::Pending));
        }
        if self.is_work_on_branch {
            items.push(("Add a line to a file", PlanState::Pending));
        }
        items.push(("Give a scripted reply", PlanState::Pending));
        items[1].1 = PlanState::Active;
        RawStep::plan(items)
    }
}

struct QuotedMessage {
    speaker: String,
    start: String,
}

/// What a task's brief asks for.
enum Assignment {
    Verdict,
    Score,
    Work,
}

/// Reads one of the room's prompts. Anything else was typed in the pane, and gets no plan.
pub fn plan(prompt: &str) -> Option<Plan> {
    // The last line is always the room's own, so it starts with the tag, as in `[a1b2c3] `.
    let last_line = prompt.strip_prefix(PROMPT_PREFIX)?.lines().last()?;
    let tag = last_line.split_inclusive("] ").next()?;
    if let Some((_, brief)) = prompt.split_once(&format!("{tag}{WORK_HEADING}\n")) {
        return Some(plan_for_brief(brief));
    }

    let (context, requests) = prompt.split_once(&format!("{tag}{REQUEST_HEADING}\n"))?;
    let request = last_message(requests, tag)?;
    // Of agents that are asked together, the slower one may have the other's reply, so that is left unsaid.
    let seen = match last_message(context, tag) {
        Some(message) if !request.start.contains("@all") => {
            format!(" My context ends with {}'s message.", message.speaker)
        }
        _ => String::new(),
    };
    let reply = format!("**Demo reply**, scripted.{seen} A real agent would answer `{}`", request.start);
    Some(Plan { is_slow: request.start.contains(SLOW_WORD), request: request.start, reply, is_work_on_branch: false })
}

/// The last message in a part of a prompt. Each message follows a line of the form `[tag] speaker (role):`.
fn last_message(part: &str, tag: &str) -> Option<QuotedMessage> {
    let separator = format!("\n{tag}");
    let (header, body) = part.split(&separator).filter_map(|section| section.split_once("):\n")).last()?;
    let (speaker, _role) = header.trim_start_matches(tag).rsplit_once(" (")?;
    // The reply puts the text between backticks, which a backtick in the text would close.
    let start = text::one_line(body, MAX_QUOTED_CHARS).replace('`', "'");
    Some(QuotedMessage { speaker: speaker.into(), start })
}

/// As a reviewer the agent objects in the first round only, so that a flow shows its loop.
fn plan_for_brief(brief: &str) -> Plan {
    let heading = brief.lines().next().unwrap_or_default();
    let is_first_round = !heading.contains(", round ") || heading.contains(", round 1:");
    let reply = match assignment_in(brief) {
        Assignment::Verdict if is_first_round => reply("REJECT\n", "say what is wrong"),
        Assignment::Verdict => reply("APPROVE\n", "have checked the changes"),
        Assignment::Score if is_first_round => reply("SCORE: 70/100\n", "say what is missing"),
        Assignment::Score => reply("SCORE: 95/100\n", "have read it again"),
        Assignment::Work if is_first_round => reply("", "do that now"),
        Assignment::Work => reply("", "take up the feedback now"),
    };
    Plan {
        request: heading.into(),
        reply,
        is_slow: brief.contains(SLOW_WORD),
        is_work_on_branch: brief.contains(BRANCH_WORDS),
    }
}

fn assignment_in(brief: &str) -> Assignment {
    if brief.contains("APPROVE or REJECT") {
        Assignment::Verdict
    } else if brief.contains("SCORE: N/100") {
        Assignment::Score
    } else {
        Assignment::Work
    }
}

fn reply(verdict_line: &str, what_a_real_agent_would: &str) -> String {
    format!("{verdict_line}**Demo reply**, scripted. A real agent would {what_a_real_agent_would}.")
}
