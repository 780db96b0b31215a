//! The events that wake the session's loop. The link, the socket, the terminal and the runners all send them.

use std::sync::Arc;

use agent_room_protocol::{
    MessageId,
    link::{Batch, RelayCommand},
};
use portable_pty::ExitStatus;
use serde_json::Value;
use tokio::sync::{Notify, mpsc, oneshot};

pub enum Event {
    /// The server has sent a command.
    Command(RelayCommand),
    /// The link to the server dropped and is back.
    Relinked,
    /// The server has replied to a claim.
    Claimed(Batch),
    Runner(RunnerEvent),
    /// The room's MCP server has listed its tools for the agent.
    ToolsListed,
    /// The agent is about to post, and the socket needs to know which message the post replies to.
    AgentPosting(oneshot::Sender<Option<MessageId>>),
    /// The agent has posted this text. `None` means that the post failed.
    AgentPosted(Option<String>),
    /// The agent has asked the human, delegated, or given a verdict.
    TaskToolUsed,
    /// The human pressed Enter in the pane of an agent that has exited.
    Relaunch,
    /// The relay should stop the agent and exit, with this error if there is one.
    Quit(Option<anyhow::Error>),
}

/// An event that the session passes to the runner.
pub enum RunnerEvent {
    /// One of the agent's hooks has reported, and waits until the sender is used or dropped.
    Hook(Value, oneshot::Sender<Value>),
    /// The driver has a connection of its own to the agent, and this has come by it.
    Message(Value),
    Stdout(Vec<u8>),
    Stderr(Vec<u8>),
    Exited(ExitStatus),
    /// The human typed these bytes in the pane while no program was running there.
    Keys(Vec<u8>),
    Resized,
}

#[derive(Clone)]
pub struct EventSender {
    events: mpsc::UnboundedSender<Event>,
    drawn: Arc<Notify>,
}

pub struct EventReceiver {
    pub events: mpsc::UnboundedReceiver<Event>,
    /// Notified when the agent draws on its screen. Unlike events, a burst of these does not queue up.
    pub drawn: Arc<Notify>,
}

pub fn channel() -> (EventSender, EventReceiver) {
    let (sender, receiver) = mpsc::unbounded_channel();
    let drawn = Arc::new(Notify::new());
    (EventSender { events: sender, drawn: drawn.clone() }, EventReceiver { events: receiver, drawn })
}

impl EventSender {
    pub fn send(&self, event: Event) {
        // Sending fails only once the relay is ending.
        let _ = self.events.send(event);
    }

    pub fn send_to_runner(&self, event: RunnerEvent) {
        self.send(Event::Runner(event));
    }

    pub fn notify_drawn(&self) {
        self.drawn.notify_one();
    }
}
