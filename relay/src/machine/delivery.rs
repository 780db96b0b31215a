//! One prompt on its way to the agent or being answered, and what its turn comes to.

use agent_room_protocol::{
    DeliveryState, MessageId, Reason, Role,
    link::{Batch, Receipt, Report},
    tasks::Usage,
};

use super::{
    inputs::{InputMethod, Outcome},
    outputs::Output,
};
use crate::prompt::PASS;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Stage {
    /// The server has logged the messages as `sending`. No byte has gone to the agent.
    Claimed,
    /// The prompt was written by this method, and the agent has not confirmed it.
    Written(InputMethod),
    /// The agent has confirmed the prompt.
    Accepted,
}

#[derive(Clone)]
pub struct Delivery {
    pub batch: Batch,
    /// A random word in the prompt, which tells this prompt from any other that the agent reports.
    pub tag: String,
    pub stage: Stage,
    /// The human typed a prompt into the running turn, so the final reply may be meant for the human alone.
    pub was_steered: bool,
    /// The human denied a permission request during the turn.
    pub was_denied: bool,
    /// The human interrupted the turn or restarted the agent. A CLI at a dialog reports that as a denial.
    pub was_stopped: bool,
    pub spent: Usage,
    /// The agent has posted at least one message itself during the turn.
    has_posted: bool,
    /// The text of the agent's latest post, if that post succeeded.
    last_post: Option<String>,
    last_tool_was_send_message: bool,
}

impl Delivery {
    pub fn new(batch: Batch, tag: String) -> Self {
        Self {
            batch,
            tag,
            stage: Stage::Claimed,
            was_steered: false,
            was_denied: false,
            was_stopped: false,
            spent: Usage::default(),
            has_posted: false,
            last_post: None,
            last_tool_was_send_message: false,
        }
    }

    pub fn message_ids(&self) -> Vec<MessageId> {
        self.batch.triggers.iter().map(|message| message.id.clone()).collect()
    }

    pub fn has_message_from_human(&self) -> bool {
        self.batch.triggers.iter().any(|message| message.sender_type == Role::Human)
    }

    /// Whether the agent's posts and permission requests belong to this prompt. A paste goes to an idle agent, which
    /// may act on it before the relay has read the confirmation.
    pub fn is_running(&self) -> bool {
        match self.stage {
            Stage::Claimed | Stage::Written(InputMethod::Direct) => false,
            Stage::Written(_) | Stage::Accepted => true,
        }
    }

    /// Whether the end of a turn, or an interrupt, can only be about this prompt. In a pane, a turn that has not
    /// confirmed the prompt may be the human's own.
    pub fn owns_turn(&self) -> bool {
        matches!(self.stage, Stage::Accepted | Stage::Written(InputMethod::Pipe))
    }

    pub fn on_tool_call(&mut self, tool: &str) {
        self.last_tool_was_send_message = is_send_message(tool);
    }

    /// `text` is `None` if the post failed.
    pub fn on_post(&mut self, text: Option<String>) {
        self.has_posted |= text.is_some();
        self.last_post = text;
    }

    pub fn receipt(&self, state: DeliveryState, reason: Option<Reason>, detail: Option<String>) -> Report {
        Report::Receipt(Receipt { message_ids: self.message_ids(), state, reason, detail })
    }

    /// Decides what the finished turn comes to: an answer to post, or a final receipt.
    pub fn conclude(self, outcome: Outcome) -> Output {
        if self.was_denied {
            return self.failed(Reason::Denied, None);
        }
        match outcome {
            Outcome::Answer(reply) => self.conclude_with_reply(reply),
            Outcome::Failed(..) | Outcome::Seen(_) if self.was_stopped => self.failed(Reason::Interrupted, None),
            Outcome::Failed(Reason::NoAnswer, _) if self.ended_with_post() => self.conclude_without_reply(),
            Outcome::Failed(reason, detail) => self.failed(reason, detail),
            Outcome::Seen(_) if self.has_posted => self.conclude_without_reply(),
            Outcome::Seen(text) if text.is_empty() => self.failed(Reason::NoAnswer, None),
            Outcome::Seen(text) => self.conclude_with_reply(text),
        }
    }

    fn conclude_with_reply(self, reply: String) -> Output {
        let repeats_last_post = self.last_post.as_deref().map(str::trim) == Some(reply.trim());
        if self.ended_with_post() || repeats_last_post || says_nothing(&reply) || self.was_steered {
            return self.conclude_without_reply();
        }
        Output::Answer { text: reply, message_ids: self.message_ids() }
    }

    fn conclude_without_reply(self) -> Output {
        if self.has_posted {
            Output::Report(self.receipt(DeliveryState::Answered, None, None))
        } else if self.was_steered {
            self.failed(Reason::Steered, None)
        } else {
            Output::Report(self.receipt(DeliveryState::Passed, None, None))
        }
    }

    fn failed(&self, reason: Reason, detail: Option<String>) -> Output {
        Output::Report(self.receipt(DeliveryState::Failed, Some(reason), detail))
    }

    /// Whether the agent's last tool call posted a message, which then counts as its answer.
    fn ended_with_post(&self) -> bool {
        self.last_tool_was_send_message && self.last_post.is_some()
    }
}

/// Each CLI joins the names of the MCP server and the tool in its own way.
fn is_send_message(tool: &str) -> bool {
    tool.contains("agent_room") && tool.ends_with("send_message")
}

/// Whether the reply is empty or the pass marker. A model may put the marker in markdown or end it with a full stop.
fn says_nothing(reply: &str) -> bool {
    let bare = reply.trim().trim_matches(['`', '*', '.']);
    bare.is_empty() || bare.eq_ignore_ascii_case(PASS)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn post(delivery: &mut Delivery) {
        delivery.on_tool_call("mcp__agent_room__send_message");
        delivery.on_post(Some("posted".into()));
    }

    fn post_and_work_on(delivery: &mut Delivery) {
        post(delivery);
        delivery.on_tool_call("Bash");
    }

    fn fail_to_post(delivery: &mut Delivery) {
        delivery.on_tool_call("mcp__agent_room__send_message");
        delivery.on_post(None);
    }

    fn answer(text: &str) -> Outcome {
        Outcome::Answer(text.into())
    }

    #[track_caller]
    fn check(during_turn: fn(&mut Delivery), outcome: Outcome, expected: &str) {
        let mut delivery = Delivery::new(Batch::default(), "tag".into());
        during_turn(&mut delivery);
        let actual = match delivery.conclude(outcome) {
            Output::Answer { text, .. } => format!("post {text}"),
            Output::Report(Report::Receipt(Receipt { state, reason: None, .. })) => format!("{state:?}"),
            Output::Report(Report::Receipt(Receipt { state, reason: Some(why), .. })) => format!("{state:?} {why:?}"),
            other => panic!("{other:?}"),
        };
        assert_eq!(actual, expected);
    }

    #[test]
    fn the_final_reply_is_posted_unless_the_agent_has_said_it_or_has_nothing_to_say() {
        check(|_| {}, answer("done"), "post done");
        check(|_| {}, answer(" `[PASS]`."), "Passed");
        check(post, answer("done"), "Answered");
        check(post_and_work_on, answer("done"), "post done");
        check(post_and_work_on, answer("posted\n"), "Answered");
        check(fail_to_post, answer("done"), "post done");
    }

    #[test]
    fn text_from_the_screen_is_posted_only_if_the_agent_posted_nothing() {
        check(|_| {}, Outcome::Seen("shown".into()), "post shown");
        check(|_| {}, Outcome::Seen(String::new()), "Failed NoAnswer");
        check(post_and_work_on, Outcome::Seen("shown".into()), "Answered");
    }

    #[test]
    fn a_post_makes_up_for_an_unreadable_reply_but_not_for_a_failure() {
        check(post, Outcome::Failed(Reason::NoAnswer, None), "Answered");
        check(post, Outcome::Failed(Reason::ApiError, None), "Failed ApiError");
    }

    #[test]
    fn what_the_human_did_during_the_turn_decides_its_receipt() {
        check(|delivery| delivery.was_denied = true, answer("done"), "Failed Denied");
        check(|delivery| delivery.was_steered = true, answer("done"), "Failed Steered");
        check(|delivery| delivery.was_stopped = true, Outcome::Failed(Reason::Denied, None), "Failed Interrupted");
        check(|delivery| delivery.was_stopped = true, answer("done"), "post done");
    }
}
