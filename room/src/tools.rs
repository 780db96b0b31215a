//! The agents' tools for tasks. None of them blocks: the caller ends its turn, and a later run has the answer.

use agent_room_protocol::{
    Body, Participant, Redacted, RelayId, RunId,
    reviews::VerdictCall,
    routing,
    tasks::{BoardEntry, TaskEvent, TaskRequest, TaskTool, ToolAnswer, ToolCall},
    text,
};
use agent_room_work::Run;

use crate::{error::RoomError, mailbox::Mailbox, room::Room};

const END_YOUR_TURN: &str = "End your turn now, with a short note on your progress.";

impl Room {
    pub fn use_tool(&mut self, relay_id: &RelayId, call: ToolCall) -> Result<ToolAnswer, RoomError> {
        let (mailbox, _) = self.relay_with_id(relay_id)?;
        let agent = self.participant(&mailbox.agent)?.clone();
        let run = self.run_in_flight(&mailbox);
        let text = match call {
            ToolCall::Offer => return Ok(ToolAnswer::Offered(self.offered_tools(&mailbox, &agent))),
            ToolCall::AskHuman { question } => self.ask_human(require_run(run, "ask in your reply")?, &question),
            ToolCall::Delegate { agent: callee, request, read_only } => {
                let run = require_run(run, "mention the agent in your reply")?;
                self.delegate(&agent, run, &callee, &request, read_only)
            }
            ToolCall::Board { key, delete: true, .. } => self.write_board(&agent, run, &key, None),
            ToolCall::Board { key, value, .. } if value.is_empty() => {
                self.work().board.read(key.trim()).map_err(RoomError::NotFound)
            }
            ToolCall::Board { key, value, .. } => self.write_board(&agent, run, &key, Some(&value)),
            ToolCall::Verdict(call) => self.judge(require_run(run, "say what you think in your reply")?, call),
        };
        text.map(ToolAnswer::Text)
    }

    fn offered_tools(&self, mailbox: &Mailbox, agent: &Participant) -> Vec<TaskTool> {
        // An agent in a pane lists its tools once, before it can know of its runs.
        let may_have_run = mailbox.run.is_some() || agent.runner.has_terminal();
        let has_callee = match mailbox.run {
            Some(run) => self.callees(agent, Some(run)).next().is_some(),
            None => !agent.settings.may_call.is_empty(),
        };
        let mut tools = vec![TaskTool::Board];
        if may_have_run {
            tools.push(TaskTool::AskHuman);
        }
        if may_have_run && has_callee {
            tools.push(TaskTool::Delegate);
        }
        if mailbox.run.map_or(may_have_run, |run| self.work().gate_of(run).is_some()) {
            tools.push(TaskTool::Verdict);
        }
        tools
    }

    /// Whom `agent` may ask, in the chat or in that run. In a flow it is nobody, because the flow says who works.
    pub(crate) fn callees(&self, agent: &Participant, run: Option<RunId>) -> impl Iterator<Item = &Participant> {
        let is_flow_step = run.and_then(|id| self.work().run(id)).is_some_and(|run| run.turn.is_some());
        let is_on_branch = run.and_then(|id| self.work().task(id.task)).is_some_and(|task| task.branch.is_some());
        let able = self.agents().filter(move |other| !is_on_branch || other.can_run_headless());
        able.filter(move |other| !is_flow_step && routing::may_call(agent, other))
    }

    fn ask_human(&mut self, run: RunId, question: &str) -> Result<String, RoomError> {
        let TaskEvent { number, change } = self.work().ask(run, question).map_err(RoomError::Conflict)?;
        self.log_task_change(number, change);
        Ok(format!("The human is asked. {END_YOUR_TURN} You are woken with the answer."))
    }

    fn judge(&mut self, run: RunId, call: VerdictCall) -> Result<String, RoomError> {
        let (change, verdict) = self.work().judge(run, call).map_err(RoomError::Invalid)?;
        self.log_task_change(run.task, change);
        Ok(format!("Recorded: {verdict}. End your turn now, with a short summary that agrees with it."))
    }

    /// With no value, the key is deleted.
    fn write_board(
        &mut self,
        agent: &Participant,
        run: Option<RunId>,
        key: &str,
        value: Option<&str>,
    ) -> Result<String, RoomError> {
        if run.and_then(|id| self.work().run(id)).is_some_and(Run::is_blind) {
            let message = "others answer this step unseen, so the board cannot be written now";
            return Err(RoomError::Conflict(message.into()));
        }
        let entry = BoardEntry {
            key: Redacted::new(key.trim()),
            value: value.map(Redacted::new),
            by: agent.identifier.clone(),
        };
        self.work().board.check(&entry).map_err(RoomError::Invalid)?;
        self.emit(Body::Board(entry));
        Ok(if value.is_some() { "Written." } else { "Deleted." }.into())
    }

    fn delegate(
        &mut self,
        caller: &Participant,
        run: RunId,
        callee_name: &str,
        request: &str,
        read_only: bool,
    ) -> Result<String, RoomError> {
        let callee = self.agent_named(callee_name)?.identifier.clone();
        let allowed: Vec<_> = self.callees(caller, Some(run)).map(|callee| &callee.identifier).collect();
        if !allowed.contains(&&callee) {
            let others = if allowed.is_empty() { "nobody".into() } else { text::handles(allowed) };
            return Err(RoomError::Forbidden(format!("you may not delegate to @{callee}; here you may call {others}")));
        }
        if let Some(why) = self.work().limit_on_delegating(run, &self.view()) {
            self.notice(&format!("task {} could not delegate to @{callee}: {why}", run.task));
            return Err(RoomError::Conflict(format!("nothing was delegated: {why}. Do it yourself.")));
        }
        let read_only = read_only || self.work().run(run).is_some_and(|parent| parent.read_only);
        if !read_only {
            self.ensure_can_write(&callee, "set read_only to ask it a question")?;
        }
        let number = self.log_new_task(TaskRequest {
            text: Redacted::new(request.trim()),
            by: caller.identifier.to_string(),
            agent: callee,
            parent: Some(run),
            read_only,
            ..TaskRequest::default()
        })?;
        Ok(format!("That is task {number}. {END_YOUR_TURN} You are woken with its result."))
    }
}

/// `advice` says what to do in place of using the tool.
fn require_run(run: Option<RunId>, advice: &str) -> Result<RunId, RoomError> {
    run.ok_or_else(|| RoomError::Conflict(format!("you are not in a task; {advice}")))
}
