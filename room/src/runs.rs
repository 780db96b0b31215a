//! Carrying out what the task engine decides. A run's brief is delivered like any message, and the brief's final
//! receipt ends the run.

use agent_room_protocol::{
    Body, Delivery, DeliveryState, Message, MessageId, ParticipantId, Reason, Redacted, Role, RunId, TaskNumber, Time,
    link::RelayCommand,
    tasks::{Change, Outcome, RunEnding, TaskEvent, TaskState},
    text,
};
use agent_room_work::{Brief, Phase, Run, ShownDiff, Task};

use crate::{
    effect::{Capture, Effect},
    error::RoomError,
    mailbox::{Mailbox, PendingDelivery},
    room::{LiveRun, Room, Stage},
};

impl Room {
    /// Takes over the runs that an earlier server had briefed.
    pub(crate) fn adopt_earlier_runs(&mut self) {
        for run in self.state.work.live_runs().filter(|run| run.phase > Phase::Starting) {
            self.live_runs.insert(run.id, LiveRun { is_unobserved: true, ..LiveRun::default() });
        }
    }

    /// Whether any task goes on without the human.
    pub fn has_moving_tasks(&self) -> bool {
        self.state.work.is_busy()
    }

    /// Whether a task moves, an agent is answering a message, or a headless one is being started to answer.
    pub fn has_work_in_flight(&self) -> bool {
        self.has_moving_tasks() || self.relays.keys().any(|mailbox| self.is_at_work(mailbox))
    }

    fn is_at_work(&self, mailbox: &Mailbox) -> bool {
        let deliveries = self.state.deliveries(mailbox);
        let is_starting = self.is_headless(&mailbox.agent) && deliveries.iter().any(PendingDelivery::is_due);
        is_starting || deliveries.iter().any(PendingDelivery::is_in_flight)
    }

    /// How many runs and jobs have started and are not done.
    pub fn live_run_count(&self) -> usize {
        self.live_runs.len() + self.live_jobs.len()
    }

    fn has_unfinished_tasks(&self) -> bool {
        self.state.work.unfinished().next().is_some()
    }

    pub(crate) fn next_task_deadline(&self) -> Option<Time> {
        if self.has_unfinished_tasks() { self.state.work.deadline(&self.view()) } else { None }
    }

    pub fn log_task_change(&mut self, number: TaskNumber, change: Change) {
        let is_closed = matches!(change, Change::State { state: TaskState::Closed, .. });
        self.emit(Body::Task(Box::new(TaskEvent { number, change })));
        if is_closed && let Some(task) = self.state.work.task(number) {
            // The attempts at one request share an environment.
            let mut attempts = task.request.attempts.iter().filter_map(|attempt| self.state.work.task(*attempt));
            let is_shared = attempts.any(|attempt| attempt.state != TaskState::Closed);
            let client_key = task.request.client_key.clone().filter(|_| !is_shared);
            self.effects.push(Effect::ForgetEnvironment { task: number, client_key });
        }
    }

    /// Logs what the task engine decides, until it has nothing more to do.
    pub(crate) fn advance_tasks(&mut self) {
        while self.has_unfinished_tasks() {
            let live: Vec<RunId> = self.state.work.live_runs().map(|run| run.id).collect();
            for run in live {
                self.stop_run_if_needed(run);
                self.request_effect_for(run);
            }
            self.look_after_jobs();
            let Some(TaskEvent { number, change }) = self.state.work.decide(&self.view()) else { break };
            match change {
                Change::Revealed => self.post_sealed_messages(number),
                Change::JobStarted(_) => self.request_job(number, false),
                _ => {}
            }
            self.log_task_change(number, change);
        }
        if !self.has_unfinished_tasks() {
            self.sleeps.clear();
        }
        self.live_runs.retain(|id, _| self.state.work.run(*id).is_some_and(Run::is_live));
    }

    /// A run that is starting or ending needs work done outside the room.
    fn request_effect_for(&mut self, id: RunId) {
        let Some(run) = self.state.work.run(id) else { return };
        let live_run = self.live_runs.entry(id).or_default();
        if run.phase == Phase::Running || live_run.effect_requested_in == Some(run.phase) {
            return;
        }
        live_run.effect_requested_in = Some(run.phase);
        let is_in_git =
            self.state.work.task(id.task).is_some_and(|task| task.branch.is_some() || task.request.reviews.is_some());
        self.effects.push(if run.phase == Phase::Starting && is_in_git {
            Effect::PrepareRunInGit { run: id, commits_to_show: self.state.work.shown_commits(run) }
        } else if run.phase == Phase::Starting {
            Effect::PrepareRun {
                run: Box::new(run.clone()),
                changes_to_show: self.state.work.shown_changes(run),
                changes_to_hand_over: self.state.work.changes_to_hand_over(run),
            }
        } else {
            Effect::FinishRun { run: Box::new(run.clone()) }
        });
    }

    /// Stops a run if the room is closing, if its brief can no longer be delivered, or if its task is ending.
    fn stop_run_if_needed(&mut self, id: RunId) {
        if !self.state.work.run(id).is_some_and(|run| run.phase == Phase::Running) {
            return;
        }
        let Some((mailbox, brief)) = self.find_brief(id) else {
            // Only a write that was torn leaves a run with no brief.
            return self
                .log_run_ending(id, RunEnding { reason: Some(Reason::Lost), ..RunEnding::of(Outcome::Interrupted) });
        };
        let hold = self.hold_reason(&mailbox);
        if self.stage != Stage::Open {
            self.mark(&mailbox, brief, DeliveryState::Failed, Some(Reason::Closed));
        } else if brief.is_waiting() && matches!(hold, Some(Reason::Away | Reason::Exited)) {
            self.mark(&mailbox, brief, DeliveryState::Failed, hold);
        } else if self.state.work.task(id.task).is_some_and(Task::is_ending) {
            self.cancel_run(id, &mailbox, brief);
        }
    }

    /// A headless run's relay is simply ended. An agent in a pane stays, so its turn is interrupted.
    fn cancel_run(&mut self, id: RunId, mailbox: &Mailbox, brief: PendingDelivery) {
        if brief.is_waiting() || mailbox.run.is_some() {
            self.mark(mailbox, brief, DeliveryState::Cancelled, None);
        } else if !self.live_runs.get(&id).is_some_and(|live_run| live_run.is_interrupted) {
            let sent = self.send_command(mailbox, RelayCommand::Interrupt { message_ids: vec![brief.message_id] });
            self.live_runs.entry(id).or_default().is_interrupted = sent.is_ok();
        }
    }

    fn find_brief(&self, run: RunId) -> Option<(Mailbox, PendingDelivery)> {
        self.state.mailboxes.iter().find_map(|(mailbox, deliveries)| {
            let brief = deliveries.iter().find(|delivery| delivery.run == Some(run))?;
            Some((mailbox.clone(), brief.clone()))
        })
    }

    /// Prompts a run, once `Effect::PrepareRun` is done. `before` is the snapshot of its folder.
    pub fn send_brief(&mut self, id: RunId, before: Option<String>, diff: ShownDiff) {
        let Some(task) = self.state.work.task(id.task) else { return };
        let Some(run) = task.run(id.run).filter(|run| run.phase == Phase::Starting) else { return };
        let Ok(agent) = self.agent_named(&run.agent) else {
            return self
                .log_run_ending(id, RunEnding { reason: Some(Reason::Removed), ..RunEnding::of(Outcome::Failed) });
        };
        // A rerun can leave a bare model with a role that writes in a later step.
        if !run.read_only && agent.settings.cannot_write {
            let detail = Some(Redacted::new("a bare model cannot change files; rerun with another --agent"));
            let ending = RunEnding { reason: Some(Reason::NotPermitted), detail, ..RunEnding::of(Outcome::Failed) };
            return self.log_run_ending(id, ending);
        }
        let Brief { text, diff_gaps } = self.state.work.brief(task, run, diff);
        let brief = Message {
            id: MessageId::generate(self.now),
            room: self.name.to_string(),
            sender_id: ParticipantId::system(),
            sender_name: "room".into(),
            sender_type: Role::Human,
            content: Redacted::new(&text),
            to: vec![agent.id.clone()],
            run: Some(id),
            created_at: self.now,
            ..Message::default()
        };
        self.live_runs.entry(id).or_default().effect_requested_in = None;
        self.log_task_change(id.task, Change::Briefed { run: id.run, message_id: brief.id.clone(), before, diff_gaps });
        self.emit(Body::Message(brief.clone()));
        self.queue(&brief, &[]);
    }

    /// Ends a run whose brief has got its final receipt.
    pub(crate) fn end_run(&mut self, id: RunId, mailbox: &Mailbox, receipt: Delivery) {
        let Some(task) = self.state.work.task(id.task) else { return };
        let Some(run) = task.run(id.run) else { return };
        let mut ending = RunEnding::of(outcome_of(task, run, &receipt));
        ending.reason = receipt.reason;
        ending.detail = receipt.detail;
        if ending.outcome == Outcome::Failed && receipt.state == DeliveryState::Cancelled {
            ending.reason.get_or_insert(Reason::Interrupted);
        }
        self.state.work.add_verdict(id, &mut ending);
        if let Some(live_run) = self.live_runs.get(&id) {
            ending.spent = live_run.usage;
        }
        self.state.work.add_usage_limit(id, &mut ending, receipt.resets_at, self.now);
        self.log_run_ending(id, ending);
        if mailbox.run.is_some() {
            self.dismiss_relay(mailbox, Reason::Closed);
        }
    }

    fn log_run_ending(&mut self, id: RunId, ending: RunEnding) {
        self.end_corrections_of(id);
        self.log_task_change(id.task, Change::Ended { run: id.run, ending });
    }

    /// Makes way for the next run, once `Effect::FinishRun` is done.
    pub fn finish_run(&mut self, id: RunId, Capture { after, files, unseen, branch }: Capture) {
        if let Some(state) = branch {
            self.log_task_change(id.task, Change::Committed { run: Some(id.run), state });
        }
        let is_late = self.live_runs.remove(&id).is_some_and(|live_run| live_run.is_unobserved);
        self.log_task_change(id.task, Change::Captured { run: id.run, after, files, is_late, unseen });
    }

    pub fn report_failed_snapshot(&mut self, id: RunId, why: &str) {
        self.log_task_change(id.task, Change::Uncaptured { run: id.run, why: Redacted::new(why) });
    }

    /// The run that the agent behind `mailbox` is working on.
    pub(crate) fn run_in_flight(&self, mailbox: &Mailbox) -> Option<RunId> {
        mailbox.run.or_else(|| {
            let mut in_flight = self.state.deliveries(mailbox).iter().filter(|delivery| delivery.is_in_flight());
            in_flight.find_map(|delivery| delivery.run)
        })
    }

    pub(crate) fn live_run_in_flight(&mut self, mailbox: &Mailbox) -> Option<&mut LiveRun> {
        let run = self.run_in_flight(mailbox)?;
        self.live_runs.get_mut(&run)
    }

    /// The run whose brief a new message answers. Only a run's own agent speaks for it, and only while it is running.
    pub(crate) fn run_replied_to(
        &self,
        sender: &ParticipantId,
        reply_to: Option<&MessageId>,
    ) -> Result<Option<RunId>, RoomError> {
        let Some(run) = reply_to.and_then(|brief| self.state.work.run_with_brief(brief)) else { return Ok(None) };
        if run.agent != self.handle_of(sender) {
            return Ok(None);
        }
        if run.phase != Phase::Running {
            let task = run.id.task;
            return Err(RoomError::Conflict(format!("your run of task {task} has ended, so nothing was posted")));
        }
        Ok(Some(run.id))
    }

    /// Takes in a message of a run, with the `whole_text` that the log may have only the start of. A blind run's
    /// message is kept out of the chat until its step has ended, and is returned as it is kept.
    pub(crate) fn take_run_message(&mut self, message: &Message, whole_text: &str) -> Option<Message> {
        let id = message.run?;
        let sealed = self.state.work.task(id.task)?.sealed_messages();
        if message.client_key.is_some()
            && let Some(earlier_try) = sealed.iter().find(|sealed| sealed.client_key == message.client_key)
        {
            return Some(earlier_try.clone());
        }
        if let Some(reading) = self.state.work.read_reply(id, whole_text) {
            self.log_task_change(id.task, reading);
        }
        if !self.state.work.run(id)?.is_blind() {
            return None;
        }
        self.log_task_change(id.task, Change::Sealed { message: Box::new(message.clone()) });
        Some(message.clone())
    }

    fn post_sealed_messages(&mut self, number: TaskNumber) {
        let Some(task) = self.state.work.task(number) else { return };
        for message in task.sealed_messages().to_vec() {
            self.emit(Body::Message(Message { created_at: self.now, ..message }));
        }
    }
}

fn outcome_of(task: &Task, run: &Run, final_receipt: &Delivery) -> Outcome {
    let has_result = run.is_result_cut || run.result.as_deref().is_some_and(is_visible);
    let has_verdict = !run.called_verdicts.is_empty();
    let is_answered = match final_receipt.state {
        DeliveryState::Answered => has_result || has_verdict,
        // A reviewer that has given its verdict with the tool need say no more.
        DeliveryState::Passed => has_verdict,
        _ => false,
    };
    if is_answered {
        Outcome::Answered
    } else if task.is_ending() {
        Outcome::Cancelled
    } else if matches!(final_receipt.reason, Some(Reason::Lost | Reason::Closed)) {
        Outcome::Interrupted
    } else {
        Outcome::Failed
    }
}

/// A reply of nothing but colour codes or zero-width characters is as good as none.
fn is_visible(reply: &str) -> bool {
    text::plain(reply).contains(|c: char| !c.is_whitespace() && !matches!(c, '\u{200b}'..='\u{200f}' | '\u{feff}'))
}
