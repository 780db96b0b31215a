//! The agents' tools for tasks. None of them blocks: the caller ends its turn, and another run has the answer.

use agent_room_protocol::{
    Body, Participant, Redacted, RelayId, routing,
    tasks::{BoardEntry, RunId, TaskEvent, TaskRequest, ToolCall},
    text,
};
use agent_room_work::Run;

use super::{Mailbox, Room, RoomError};

impl Room {
    /// Gives the words for the agent.
    pub fn use_tool(&mut self, instance: &RelayId, call: ToolCall) -> Result<String, RoomError> {
        let (mailbox, _) = self.relay_of(instance)?;
        let (who, run) = (self.member(&mailbox.agent)?.clone(), self.run_at(&mailbox));
        let in_task =
            |instead: &str| run.ok_or_else(|| RoomError::Conflict(format!("you are not in a task; {instead}")));
        match call {
            ToolCall::Offer => Ok(self.offer(&mailbox, &who)),
            ToolCall::AskHuman { question } => {
                let asked = self.work().ask(in_task("ask in your reply")?, &question);
                let TaskEvent { number, change } = asked.map_err(RoomError::Conflict)?;
                self.log_task(number, change);
                Ok("The human is asked. End your turn now, with a word on where you stand. You are woken with the answer.".into())
            }
            ToolCall::Delegate { agent, request, read_only } => {
                self.delegate(&who, in_task("mention the agent in your reply")?, &agent, &request, read_only)
            }
            ToolCall::Board { key, value, delete: false } if value.is_empty() => {
                self.work().board.read(key.trim()).map_err(RoomError::NotFound)
            }
            ToolCall::Board { .. } if run.and_then(|id| self.work().run(id)).is_some_and(Run::is_blind) => {
                Err(RoomError::Conflict("others answer this step unseen, so the board cannot be written now".into()))
            }
            ToolCall::Board { key, value, delete } => {
                let pin = BoardEntry {
                    key: Redacted::new(key.trim()),
                    value: (!delete).then(|| Redacted::new(&value)),
                    by: who.identifier,
                };
                self.work().board.check(&pin).map_err(RoomError::Invalid)?;
                self.emit(Body::Board(pin));
                Ok(if delete { "Deleted." } else { "Written." }.into())
            }
        }
    }

    /// A pane lists its tools once, before it can know of its runs.
    fn offer(&self, mailbox: &Mailbox, who: &Participant) -> String {
        let (has_runs, can_delegate) = match mailbox.run {
            Some(run) => (true, self.callees(who, Some(run)).next().is_some()),
            None => (who.runner.has_terminal(), who.runner.has_terminal() && !who.settings.may_call.is_empty()),
        };
        let tools = [(true, "board"), (has_runs, "ask_human"), (can_delegate, "delegate")];
        tools.into_iter().filter_map(|(is_offered, tool)| is_offered.then_some(tool)).collect::<Vec<_>>().join(" ")
    }

    /// Whom `who` may ask, in the chat or in that run. A flow alone says who works in it.
    pub(crate) fn callees(&self, who: &Participant, run: Option<RunId>) -> impl Iterator<Item = &Participant> {
        let is_step = run.and_then(|id| self.work().run(id)).is_some_and(|run| run.turn.is_some());
        self.agents().filter(move |other| !is_step && routing::may_call(who, other))
    }

    fn delegate(
        &mut self,
        who: &Participant,
        run: RunId,
        agent: &str,
        request: &str,
        read_only: bool,
    ) -> Result<String, RoomError> {
        let agent = self.agent_called(agent)?.identifier.clone();
        let callees: Vec<_> = self.callees(who, Some(run)).map(|callee| &callee.identifier).collect();
        if !callees.contains(&&agent) {
            let others = if callees.is_empty() { "nobody".into() } else { text::handles(callees) };
            return Err(RoomError::Forbidden(format!("you may not delegate to @{agent}; here you may call {others}")));
        }
        if let Some(why) = self.work().cannot_delegate(run, &self.scene()) {
            self.notice(&format!("task {} could not delegate to @{agent}: {why}", run.task));
            return Err(RoomError::Conflict(format!("nothing was delegated: {why}. Do it yourself.")));
        }
        let read_only = read_only || self.work().run(run).is_some_and(|parent| parent.read_only);
        let (text, by) = (Redacted::new(request.trim()), who.identifier.to_string());
        let number = self.open(TaskRequest { text, by, agent, parent: Some(run), read_only, flow: None })?;
        Ok(format!(
            "That is task {number}. End your turn now, with a word on where you stand. You are woken with its result."
        ))
    }
}
