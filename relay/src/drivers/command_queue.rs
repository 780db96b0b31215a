//! Commands for code of ours that runs inside a CLI. That code keeps one request to the relay's socket open, and is
//! given a command as the answer to it.

use std::collections::VecDeque;

use serde_json::Value;
use tokio::sync::oneshot;

#[derive(Default)]
pub struct CommandQueue {
    commands: VecDeque<Value>,
    /// The answer to the open request.
    listener: Option<oneshot::Sender<Value>>,
}

impl CommandQueue {
    pub fn push(&mut self, command: Value) {
        self.commands.push_back(command);
        self.send_next();
    }

    pub fn on_listen(&mut self, listener: oneshot::Sender<Value>) {
        self.listener = Some(listener);
        self.send_next();
    }

    /// Answers the open request with no command.
    pub fn dismiss_listener(&mut self) {
        self.listener = None;
    }

    /// Whether the code that was listening has gone.
    pub fn is_abandoned(&self) -> bool {
        self.listener.as_ref().map_or(!self.commands.is_empty(), oneshot::Sender::is_closed)
    }

    /// Each request takes one command. If the request has timed out, the command waits for the next request.
    fn send_next(&mut self) {
        let Some(command) = self.commands.pop_front() else {
            return;
        };
        let sent = match self.listener.take() {
            Some(listener) => listener.send(command),
            None => Err(command),
        };
        if let Err(command) = sent {
            self.commands.push_front(command);
        }
    }
}
