//! What the agent has said and done in the running turn, and what the turn comes to.

use std::mem;

use agent_client_protocol_schema::v1::{ContentBlock, ContentChunk, MessageId, StopReason, ToolCall};
use agent_room_protocol::{Reason, api::MAX_ATTACHMENT_BYTES};

use super::{
    failures::{Ending, is_retry_remark},
    steps::StepReader,
    tool_calls,
};
use crate::{
    drivers::{
        answer::AnswerText,
        stream::{TurnState, reason_in},
    },
    machine::{Outcome, Signal},
};

#[derive(Default)]
pub struct Reply {
    is_copilot: bool,
    answer: AnswerText,
    /// The latest piece of text. It joins the answer only when it is known not to be an error.
    last_chunk: String,
    message_id: Option<MessageId>,
    last_tool: Option<String>,
    pub is_cancelled: bool,
    pub steps: StepReader,
}

impl Reply {
    pub fn new(is_copilot: bool) -> Self {
        Self { is_copilot, ..Self::default() }
    }

    pub fn on_chunk(&mut self, chunk: ContentChunk, turn: &mut TurnState) {
        if self.answer.latest().len() > MAX_ATTACHMENT_BYTES {
            return turn.give_up("its answer has no end");
        }
        let ContentBlock::Text(content) = chunk.content else { return };
        if content.text.is_empty() || (self.is_copilot && is_retry_remark(&content.text)) {
            return;
        }
        self.accept_last_chunk();
        if chunk.message_id.is_some() && chunk.message_id != self.message_id {
            self.message_id = chunk.message_id;
            self.answer.start_message();
        }
        self.last_chunk = content.text;
    }

    pub fn on_tool_call(&mut self, call: &ToolCall, turn: &mut TurnState) {
        let tool = tool_calls::tool_name(call);
        self.accept_last_chunk();
        self.answer.on_tool_call();
        self.last_tool = Some(tool.clone());
        turn.signals.push(Signal::Tool(tool));
        turn.signals.extend(self.steps.on_call(call));
    }

    pub fn outcome(&mut self, stop_reason: StopReason, has_output_tokens: bool, turn: &mut TurnState) -> Outcome {
        let ending = Ending {
            is_copilot: self.is_copilot,
            last_chunk: &self.last_chunk,
            has_output_tokens,
            has_called_tools: self.last_tool.is_some(),
        };
        if stop_reason == StopReason::EndTurn && ending.is_error() {
            let error = mem::take(&mut self.last_chunk);
            return self.answer.fail(reason_in(&error, Reason::ApiError), Some(error));
        }
        match stop_reason {
            StopReason::Cancelled => Outcome::Failed(Reason::Interrupted, None),
            // The text may be whole, or may be as far as an agent got that calls every end `end_turn`.
            _ if self.is_cancelled => Outcome::Failed(Reason::Interrupted, None),
            StopReason::EndTurn => self.finish(turn),
            StopReason::Refusal => self.fail(Reason::Refused, None),
            StopReason::MaxTokens => self.fail(Reason::CutShort, Some("max_tokens".into())),
            StopReason::MaxTurnRequests => self.fail(Reason::CutShort, Some("max_turn_requests".into())),
            other => self.stopped_early(&format!("{other:?}")),
        }
    }

    /// The outcome for a reason to stop that the protocol does not have.
    pub fn stopped_early(&mut self, stop_reason: &str) -> Outcome {
        if self.is_cancelled {
            return Outcome::Failed(Reason::Interrupted, None);
        }
        self.fail(Reason::ApiError, Some(format!("it stopped early: {stop_reason}")))
    }

    fn fail(&mut self, reason: Reason, detail: Option<String>) -> Outcome {
        self.accept_last_chunk();
        self.answer.fail(reason, detail)
    }

    /// Some models give their answer, and then only tidy up with a tool, such as a list of things to do.
    fn finish(&mut self, turn: &mut TurnState) -> Outcome {
        self.accept_last_chunk();
        let has_just_posted = self.last_tool.as_deref() == Some(tool_calls::SEND_MESSAGE);
        match self.answer.finish() {
            Outcome::Empty(text) if !text.is_empty() && !has_just_posted => {
                turn.signals.push(Signal::Caveat(Reason::Empty, None));
                Outcome::Answer(text)
            }
            outcome => outcome,
        }
    }

    fn accept_last_chunk(&mut self) {
        self.answer.push(&mem::take(&mut self.last_chunk));
    }
}
