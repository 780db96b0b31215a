//! Carrying out what `Work` decides. A run's brief is mail like any other, and its final receipt ends the run.

use agent_room_protocol::{
    Body, Delivery, DeliveryState, Message, MessageId, Participant, ParticipantId, Reason, Redacted, Request,
    RequestState, Role, TaskNumber, Time,
    api::{AgentState, Envelope},
    link::RelayCommand,
    tasks::{Change, Comment, Outcome, RunEnding, RunId, TaskEvent, Usage},
    text,
};
use agent_room_work::{AgentAvailability, Phase, RoomView, Run, SnapshotRange, flow};

use super::{Mailbox, Room, RoomError, SpawnRelay, state::PendingDelivery};

/// What the room needs done outside itself.
#[derive(Debug)]
pub enum Effect {
    Summon(SpawnRelay),
    /// Take the run's first snapshot, and show the changes that its brief is to have. `Room::brief` follows.
    Begin {
        run: Box<Run>,
        shown: Vec<SnapshotRange>,
    },
    /// See the run's processes out, and take its second snapshot. `Room::capture` follows.
    Finish {
        run: Box<Run>,
    },
}

/// What the log does not say of a run that has a slot.
#[derive(Default)]
pub struct Watch {
    /// The phase whose chore has gone out.
    pub effect: Option<Phase>,
    /// It was going under another server, and its relay has not been heard from since.
    pub is_late: bool,
    /// Its pane has been told to stop.
    pub is_interrupted: bool,
    pub spent: Usage,
    pub goes_on: bool,
    /// The human's reason for the answer that is on its way to the relay.
    pub denial: Option<Comment>,
}

impl Room {
    pub(crate) fn expect_runs(&mut self) {
        let begun = self.state.work.live_runs().filter(|run| run.phase > Phase::Starting);
        self.watches = begun.map(|run| (run.id, Watch { is_late: true, ..Watch::default() })).collect();
    }

    /// Whether any task moves on without the human, and how many runs have a slot.
    pub fn load(&self) -> (bool, usize) {
        (self.state.work.is_busy(), self.watches.len())
    }

    /// The first step of closing. Its runs end as interrupted, and no other starts.
    pub fn stop_runs(&mut self) {
        self.closing = true;
    }

    pub(crate) fn scene(&self) -> RoomView {
        let going = self.watches.iter().filter(|(_, watch)| watch.goes_on);
        let asks = |request: &Request| Some((request.run?, request.asks(&self.handle(&request.participant_id))?));
        let held = self.state.mail.iter().flat_map(|(mailbox, letters)| {
            let letter = letters.iter().find(|letter| letter.run.is_some() && letter.state.is_waiting())?;
            let why = self
                .hold(mailbox)
                .filter(|hold| matches!(hold, Reason::Dialog | Reason::Draft | Reason::UnknownScreen));
            let handle = self.handle(&mailbox.agent);
            Some((letter.run?, format!("it waits for @{handle}: {}", why?.explain(&handle))))
        });
        RoomView {
            rules: self.state.rules.clone(),
            now: self.now,
            awake_since: self.awake_since,
            is_closing: self.closing,
            desks: self.agents().map(|who| (who.identifier.clone(), self.desk(who))).collect(),
            asking: held.chain(self.state.requests.iter().filter_map(asks)).collect(),
            spending: going.map(|(id, watch)| (*id, watch.spent)).collect(),
        }
    }

    fn desk(&self, who: &Participant) -> AgentAvailability {
        let (mailbox, headless) = (Mailbox::of(&who.id), self.is_headless(&who.id));
        let has_mail = self.state.letters(&mailbox).iter().any(|letter| !letter.needs_release());
        let hold = match (self.hold(&mailbox), self.linked(&mailbox).map(|relay| relay.status.state)) {
            _ if headless => None,
            // A brief is the human's request, which Esc does not hold.
            (None | Some(Reason::Stopped), Some(AgentState::Idle | AgentState::Failed)) => {
                has_mail.then_some(Reason::Busy)
            }
            (None, None | Some(AgentState::Starting)) => Some(Reason::Starting),
            (hold, _) => hold.or(Some(Reason::Busy)),
        };
        AgentAvailability { folder: who.settings.folder.clone(), headless, hold }
    }

    pub(crate) fn work_deadline(&self) -> Option<Time> {
        self.state.work.unfinished().next().and_then(|_| self.state.work.deadline(&self.scene()))
    }

    pub(crate) fn log_task(&mut self, number: TaskNumber, change: Change) {
        self.emit(Body::Task(Box::new(TaskEvent { number, change })));
    }

    pub(crate) fn drive_work(&mut self) {
        while self.state.work.unfinished().next().is_some() {
            self.tend_runs();
            let Some(TaskEvent { number, change }) = self.state.work.decide(&self.scene()) else { break };
            let sealed = self.state.work.task(number).filter(|_| change == Change::Revealed).map(|task| task.sealed());
            for message in sealed.unwrap_or_default().to_vec() {
                self.emit(Body::Message(Message { created_at: self.now, ..message }));
            }
            self.log_task(number, change);
        }
        self.watches.retain(|id, _| self.state.work.run(*id).is_some_and(Run::is_live));
    }

    fn tend_runs(&mut self) {
        let live: Vec<RunId> = self.state.work.live_runs().map(|run| run.id).collect();
        for id in live {
            if self.state.work.run(id).is_some_and(|run| run.phase == Phase::Running) {
                self.tend_brief(id);
            }
            let (Some(run), watch) = (self.state.work.run(id), self.watches.entry(id).or_default()) else { continue };
            if run.phase != Phase::Running && watch.effect.replace(run.phase) != Some(run.phase) {
                let (shown, run) = (self.state.work.shown_changes(run), Box::new(run.clone()));
                self.effects.push(if run.phase == Phase::Starting {
                    Effect::Begin { run, shown }
                } else {
                    Effect::Finish { run }
                });
            }
        }
    }

    /// Stops a run that is to stop, or whose brief can no longer go in.
    fn tend_brief(&mut self, id: RunId) {
        let brief = |(mailbox, letters): (&Mailbox, &Vec<PendingDelivery>)| {
            Some((mailbox.clone(), letters.iter().find(|letter| letter.run == Some(id))?.clone()))
        };
        let Some((mailbox, letter)) = self.state.mail.iter().find_map(brief) else {
            // Only a write that was torn leaves a run with no brief.
            let ending = RunEnding { reason: Some(Reason::Lost), ..RunEnding::of(Outcome::Interrupted) };
            return self.log_task(id.task, Change::Ended { run: id.run, ending });
        };
        let is_waiting = letter.state.is_waiting();
        let gone = self.hold(&mailbox).filter(|hold| is_waiting && matches!(hold, Reason::Away | Reason::Exited));
        if let Some(reason) = self.closing.then_some(Reason::Closed).or(gone) {
            self.receipt(&mailbox, letter, DeliveryState::Failed, Some(reason), None);
        } else if self.state.work.task(id.task).is_some_and(|task| task.is_ending()) {
            if is_waiting || mailbox.run.is_some() {
                self.receipt(&mailbox, letter, DeliveryState::Cancelled, None, None);
            } else if !self.watches.get(&id).is_some_and(|watch| watch.is_interrupted) {
                let order = RelayCommand::Interrupt { message_ids: vec![letter.message_id] };
                self.watches.entry(id).or_default().is_interrupted = self.order(&mailbox, order).is_ok();
            }
        }
    }

    /// Prompts a run that has had its first snapshot.
    pub fn brief(&mut self, id: RunId, before: Option<String>, diff: &str) {
        let work = &self.state.work;
        let Some((task, run)) = work.task(id.task).zip(work.run(id)).filter(|(_, run)| run.phase == Phase::Starting)
        else {
            return;
        };
        let Ok(agent) = self.agent_called(&run.agent) else {
            let ending = RunEnding { reason: Some(Reason::Removed), ..RunEnding::of(Outcome::Failed) };
            return self.log_task(id.task, Change::Ended { run: id.run, ending });
        };
        let message = Message {
            id: MessageId::generate(self.now),
            room: self.name.to_string(),
            sender_id: ParticipantId::system(),
            sender_name: "room".into(),
            sender_type: Role::Human,
            content: Redacted::new(&work.brief(task, run, diff)),
            to: vec![agent.id.clone()],
            run: Some(id),
            created_at: self.now,
            ..Message::default()
        };
        self.watches.entry(id).or_default().effect = None;
        self.log_task(id.task, Change::Briefed { run: id.run, message_id: message.id.clone(), before });
        self.emit(Body::Message(message.clone()));
        self.queue(&message);
    }

    /// `receipt` is the last of the run's brief.
    pub(crate) fn end_run(&mut self, id: RunId, mailbox: &Mailbox, Delivery { state, reason, detail, .. }: Delivery) {
        let Some((task, run)) = self.state.work.task(id.task).zip(self.state.work.run(id)) else { return };
        let outcome = match (state, reason) {
            (DeliveryState::Answered, _) if run.result.is_some() => Outcome::Answered,
            _ if task.is_ending() => Outcome::Cancelled,
            (_, Some(Reason::Lost | Reason::Closed)) => Outcome::Interrupted,
            _ => Outcome::Failed,
        };
        let reason =
            reason.or((state == DeliveryState::Cancelled && outcome == Outcome::Failed).then_some(Reason::Interrupted));
        let answer = run.result.as_deref().filter(|_| outcome == Outcome::Answered);
        let verdict = flow::gate_of(task, id.run).zip(answer).and_then(|(gate, answer)| flow::ruling(gate, answer));
        let spent = self.watches.get(&id).map(|watch| watch.spent).unwrap_or_default();
        self.log_task(
            id.task,
            Change::Ended { run: id.run, ending: RunEnding { outcome, reason, detail, spent, verdict } },
        );
        if mailbox.run.is_some() {
            self.dismiss(mailbox, Reason::Closed);
        }
    }

    /// Frees the slot of a run whose processes have gone.
    pub fn capture(&mut self, id: RunId, after: Option<String>, files: Vec<String>) {
        let is_late = self.watches.remove(&id).is_some_and(|watch| watch.is_late);
        self.log_task(id.task, Change::Captured { run: id.run, after, files, is_late });
    }

    pub fn report_no_snapshot(&mut self, id: RunId, why: &str) {
        self.notice(&format!("task {}'s run {} can be neither shown nor undone: {why}", id.task, id.run));
    }

    /// The run that is in flight at a seat.
    pub(crate) fn run_at(&self, mailbox: &Mailbox) -> Option<RunId> {
        mailbox.run.or_else(|| self.state.letters(mailbox).iter().find(|letter| letter.state.is_in_flight())?.run)
    }

    /// The run whose brief a new message answers. Only the run that holds a task can speak for it.
    pub(crate) fn run_replied_to(&self, envelope: &Envelope) -> Result<Option<RunId>, RoomError> {
        let run = envelope.reply_to.as_deref().and_then(|id| self.state.work.briefed_by(&id.into()));
        match run.filter(|run| run.agent == self.handle(&ParticipantId::from(&*envelope.sender_id))) {
            Some(run) if run.phase != Phase::Running => {
                Err(RoomError::Conflict(format!("your run of task {} has ended, so nothing was posted", run.id.task)))
            }
            run => Ok(run.map(|run| run.id)),
        }
    }

    /// Keeps a blind run's message back, and gives it as it is kept.
    pub(crate) fn seal(&mut self, message: &Message) -> Option<Message> {
        let id = message.run.filter(|id| self.state.work.run(*id).is_some_and(Run::is_blind))?;
        let is_retry = |kept: &&Message| kept.client_key.is_some() && kept.client_key == message.client_key;
        self.state.work.task(id.task)?.sealed().iter().find(is_retry).cloned().or_else(|| {
            self.log_task(id.task, Change::Sealed { message: Box::new(message.clone()) });
            Some(message.clone())
        })
    }

    /// A run cannot be sent a message, so the reason for a denial goes into its task.
    pub(crate) fn pass_on_denial(&mut self, request: &Request) {
        let Some(id) = request.run else { return };
        let reason = self.watches.get_mut(&id).and_then(|watch| watch.denial.take());
        if let Some(Comment { text, by }) = reason.filter(|_| request.state == RequestState::Denied) {
            let answer = Comment { text: Redacted::new(&format!("No. {text}")), by };
            let text = Redacted::new(&format!("May I {}", text::one_line(&request.summary, 500)));
            self.log_task(id.task, Change::Denied { run: id.run, text, answer });
        }
    }
}
