//! What the machine asks the session to do.

use agent_room_protocol::{
    MessageId,
    link::{Batch, Claim, Report},
};

use super::inputs::InputMethod;

#[derive(Debug, PartialEq)]
pub enum Output {
    /// Ask the server for the queued messages, and pass its reply to `Machine::on_claimed`.
    Claim(Claim),
    /// Write a prompt to the agent.
    Deliver { batch: Batch, tag: String, input_method: InputMethod },
    /// Send a report to the server.
    Report(Report),
    /// Post the agent's final reply on its behalf, and then mark the messages as answered.
    Answer { text: String, message_ids: Vec<MessageId> },
    /// End the agent's turn.
    Interrupt,
    /// Empty the input box, which holds the relay's own prompt and nothing else.
    ClearInput,
}
