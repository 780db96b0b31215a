//! A room with no I/O. It does for [`Work`] what the real room does, and a test plays the agents and the human.

use std::{collections::BTreeMap, time::Duration};

use agent_room_protocol::{
    Body, Event, Handle, Message, Reason, Redacted, Role, RunId, TaskNumber, Time, Tokens, Usage,
    flows::{Flow, FlowPlan},
    reviews::VerdictCall,
    tasks::{Change, Comment, Outcome, RunEnding, TaskEvent, TaskRequest, describe_state},
    team::RoomLimits,
};
use agent_room_work::{AgentAvailability, Brief, Phase, RoomView, Run, ShownDiff, Task, TaskAction, Work, flow};

/// The agents, with their folders. All are headless but `pane`.
pub const AGENTS: [(&str, &str); 5] =
    [("cc", "/app"), ("codex", "/app"), ("docs", "/app/docs"), ("apart", "/app-two"), ("pane", "/pane")];

/// Deciding that logs more events than this after one action is taken to be endless.
const MAX_DECISIONS: usize = 500;

/// The number of a task, and that of one of its runs.
pub type RunNumber = (usize, usize);

/// Something that happens in the room. A plain number is that of a task.
#[derive(Clone, Debug)]
pub enum Action {
    // The human does these.
    Open(&'static str),
    OpenReadOnly(&'static str),
    /// The roles go to `cc`, `codex` and `apart`, in that order.
    OpenFlow(Flow),
    Note(usize, &'static str),
    Answer(usize, &'static str),
    Rerun(usize),
    RerunWith(usize, &'static str),
    Cancel(usize),
    Close(usize),
    Grant(RunNumber),
    DenyWithReason(RunNumber, &'static str),
    Undo(RunNumber),

    // An agent does these in a run.
    /// It posts a message and goes on.
    Say(RunNumber, &'static str),
    /// It posts a message and ends its turn.
    Reply(RunNumber, &'static str),
    /// It calls the `verdict` tool with this JSON.
    Judge(RunNumber, &'static str),
    EndSilently(RunNumber),
    Fail(RunNumber, Reason),
    /// It hits a usage limit, which its CLI says will reset in so many minutes.
    HitLimit(RunNumber, u64),
    Ask(RunNumber, &'static str),
    Delegate(RunNumber, &'static str),
    RequestPermission(RunNumber),
    Spend(RunNumber, u64),

    // These happen to the room.
    /// The run's first snapshot has been taken.
    Brief(RunNumber),
    /// The run's processes have gone.
    Capture(RunNumber),
    /// The run's relay is lost.
    Interrupt(RunNumber),
    Hold(&'static str, Reason),
    Release(&'static str),
    /// The second agent becomes the fallback of the first.
    SetFallback(&'static str, &'static str),
    PassMinutes(u64),
    /// The server is killed, and another opens the log so many minutes later.
    RestartAfterMinutes(u64),
    BeginClosing,
}

pub struct Simulator {
    pub work: Work,
    pub view: RoomView,
    pub log: Vec<Event>,
    pub briefs: BTreeMap<RunId, String>,
    /// The diff that briefs show. Without it they show the names of the snapshots.
    pub patch: Option<String>,
    /// The reason for each action that was refused.
    pub refusals: Vec<String>,
    /// This is called after each event, so that a test can see the states in between.
    pub after_event: fn(&Self),
}

pub fn run_id((task, run): RunNumber) -> RunId {
    RunId { task: TaskNumber(task), run }
}

/// A request of Alice's.
pub fn request(text: &str, agent: &str) -> TaskRequest {
    TaskRequest { text: Redacted::new(text), by: "Alice".into(), agent: Handle::of(agent), ..TaskRequest::default() }
}

pub fn comment(text: &str) -> Comment {
    Comment { text: Redacted::new(text), by: "Alice".into() }
}

pub fn cast(flow: Flow) -> FlowPlan {
    let team = ["cc", "codex", "apart"].map(Handle::of);
    flow::cast(flow, &BTreeMap::new(), &team, |_| false, |_| true).unwrap()
}

impl Simulator {
    pub fn new(limits: RoomLimits) -> Self {
        let now: Time = "2026-04-22T09:00:00Z".parse().unwrap();
        let mut view = RoomView { limits, now, opened_at: now, max_runs_without_slot: 3, ..RoomView::default() };
        for (name, folder) in AGENTS {
            let agent = AgentAvailability {
                folder: Some(folder.into()),
                headless: name != "pane",
                can_run_headless: true,
                ..AgentAvailability::default()
            };
            view.agents.insert(Handle::of(name), agent);
        }
        Self {
            work: Work::default(),
            view,
            log: Vec::new(),
            briefs: BTreeMap::new(),
            patch: None,
            refusals: Vec::new(),
            after_event: |_| {},
        }
    }

    /// The room after `actions`, under the default limits.
    pub fn after(actions: &[Action]) -> Self {
        let mut room = Self::new(RoomLimits::default());
        room.play(actions);
        room
    }

    /// Carries out `actions` in a room where taking a snapshot takes no time.
    pub fn play(&mut self, actions: &[Action]) {
        for action in actions {
            self.apply(action.clone());
            while let Some(effect) = self.pending_effects().into_iter().next() {
                self.apply(effect);
            }
        }
    }

    /// Carries out one action, and logs all that is decided because of it.
    pub fn apply(&mut self, action: Action) {
        if let Err(refusal) = self.perform(action) {
            self.refusals.push(refusal);
        }
        self.decide_all();
    }

    /// The `Brief` and `Capture` actions that runs are waiting for.
    pub fn pending_effects(&self) -> Vec<Action> {
        let mut effects = Vec::new();
        for run in self.work.live_runs() {
            let number = (run.id.task.0, run.id.run);
            match run.phase {
                Phase::Starting => effects.push(Action::Brief(number)),
                Phase::Ending => effects.push(Action::Capture(number)),
                Phase::Queued | Phase::Running | Phase::Done => {}
            }
        }
        effects
    }

    pub fn running(&self) -> Vec<RunNumber> {
        let running = self.work.live_runs().filter(|run| run.phase == Phase::Running);
        running.map(|run| (run.id.task.0, run.id.run)).collect()
    }

    pub fn task(&self, number: usize) -> &Task {
        self.work.task(TaskNumber(number)).expect("the task exists")
    }

    pub fn run(&self, run: RunNumber) -> &Run {
        self.work.run(run_id(run)).expect("the run exists")
    }

    pub fn brief(&self, run: RunNumber) -> &str {
        &self.briefs[&run_id(run)]
    }

    /// A line for each task, such as `task 1 is ready`.
    pub fn states(&self) -> Vec<String> {
        self.work.tasks().map(|task| describe_state(task.number, task.state, task.reason.as_deref())).collect()
    }

    /// A line for each run of a task, such as `run 1 (@cc) answered`.
    pub fn headlines(&self, task: usize) -> Vec<String> {
        self.task(task).runs.iter().map(Run::headline).collect()
    }

    /// The texts of the messages that the whole room can read.
    pub fn chat(&self) -> Vec<String> {
        let messages = self.log.iter().filter_map(|event| event.body.clone().into_message());
        messages.map(|message| message.content.to_string()).collect()
    }

    /// The state that a new server would read from the log's JSON.
    pub fn refold(&self) -> Work {
        let mut work = Work::default();
        for event in &self.log {
            let line = serde_json::to_string(event).unwrap();
            work.fold(&serde_json::from_str(&line).unwrap());
        }
        work
    }

    pub fn emit(&mut self, body: Body) {
        let seq = self.log.len() as u64 + 1;
        let event = Event { id: format!("evt_{seq}"), room: "dev".into(), seq, created_at: self.view.now, body };
        self.work.fold(&event);
        self.log.push(event);
        (self.after_event)(self);
    }

    pub fn open(&mut self, request: TaskRequest) -> Result<(), String> {
        let event = self.work.open(request)?;
        self.log_change(event.number, event.change);
        Ok(())
    }

    pub fn act_on(&mut self, task: usize, action: TaskAction) -> Result<(), String> {
        let change = self.work.act_on(self.task(task), action, &self.view)?;
        self.log_change(TaskNumber(task), change);
        Ok(())
    }

    pub fn log_change(&mut self, number: TaskNumber, change: Change) {
        self.emit(Body::Task(Box::new(TaskEvent { number, change })));
    }

    fn perform(&mut self, action: Action) -> Result<(), String> {
        match action {
            Action::Open(agent) => self.open(request("add retries", agent))?,
            Action::OpenReadOnly(agent) => self.open(TaskRequest { read_only: true, ..request("explain", agent) })?,
            Action::OpenFlow(flow) => {
                self.open(TaskRequest { flow: Some(cast(flow)), ..request("add retries", "cc") })?
            }
            Action::Note(task, text) => self.act_on(task, TaskAction::Note(comment(text)))?,
            Action::Answer(task, text) => self.act_on(task, TaskAction::Answer(comment(text)))?,
            Action::Rerun(task) => self.act_on(task, TaskAction::Rerun(None))?,
            Action::RerunWith(task, agent) => self.act_on(task, TaskAction::Rerun(Some(Handle::of(agent))))?,
            Action::Cancel(task) => self.act_on(task, TaskAction::Cancel)?,
            Action::Close(task) => self.act_on(task, TaskAction::Close)?,
            Action::Grant(run) => {
                self.view.waiting_for_human.remove(&run_id(run));
            }
            Action::DenyWithReason(run, reason) => {
                let text = Redacted::new("May I run make");
                self.log_change(TaskNumber(run.0), Change::Denied { run: run.1, text, answer: comment(reason) });
                self.end_run(run, Outcome::Failed, Some(Reason::Denied));
            }
            Action::Undo(run) => {
                self.log_change(TaskNumber(run.0), Change::Undone { runs: vec![run_id(run)], files: 1 });
            }
            Action::Say(run, text) => self.say(run, text),
            Action::Reply(run, text) => {
                self.say(run, text);
                self.end_run(run, Outcome::Answered, None);
            }
            Action::Judge(run, arguments) => {
                let call: VerdictCall = serde_json::from_str(arguments).unwrap();
                let (change, _) = self.work.judge(run_id(run), call)?;
                self.log_change(TaskNumber(run.0), change);
            }
            Action::EndSilently(run) if !self.run(run).called_verdicts.is_empty() => {
                self.end_run(run, Outcome::Answered, None);
            }
            Action::EndSilently(run) => self.end_run(run, Outcome::Failed, None),
            Action::Fail(run, reason) => self.end_run(run, Outcome::Failed, Some(reason)),
            Action::HitLimit(run, minutes) => {
                let reset = self.view.now.after(Duration::from_secs(60 * minutes));
                self.end_run_with_reset(run, Outcome::Failed, Some(Reason::UsageLimit), Some(reset));
            }
            Action::SetFallback(agent, fallback) => {
                self.view.agents.get_mut(&Handle::of(agent)).unwrap().fallback = Some(Handle::of(fallback));
            }
            Action::Ask(run, question) => {
                let event = self.work.ask(run_id(run), question)?;
                self.log_change(event.number, event.change);
            }
            Action::Delegate(run, agent) => self.delegate(run, agent)?,
            Action::RequestPermission(run) => {
                self.view.waiting_for_human.insert(run_id(run), format!("@{} wants to run make", self.run(run).agent));
            }
            Action::Spend(run, output) => {
                self.view.live_usage.entry(run_id(run)).or_default().tokens += Tokens { input: 0, output };
            }
            Action::Brief(run) => self.send_brief(run),
            Action::Capture(run) => self.capture(run),
            Action::Interrupt(run) => self.end_run(run, Outcome::Interrupted, Some(Reason::Lost)),
            Action::Hold(agent, reason) => self.set_hold(agent, Some(reason)),
            Action::Release(agent) => self.set_hold(agent, None),
            Action::PassMinutes(minutes) => self.pass_time(Duration::from_secs(60 * minutes)),
            Action::RestartAfterMinutes(minutes) => {
                self.work = self.refold();
                self.view.now = self.view.now.after(Duration::from_secs(60 * minutes));
                self.view.opened_at = self.view.now;
                self.view.is_closing = false;
            }
            Action::BeginClosing => self.view.is_closing = true,
        }
        Ok(())
    }

    fn decide_all(&mut self) {
        for _ in 0..MAX_DECISIONS {
            for run in self.running() {
                if self.task(run.0).is_ending() {
                    self.end_run(run, Outcome::Cancelled, None);
                }
            }
            let Some(TaskEvent { number, change }) = self.work.decide(&self.view) else { return };
            if change == Change::Revealed {
                for message in self.task(number.0).sealed_messages().to_vec() {
                    self.emit(Body::Message(message));
                }
            }
            self.log_change(number, change);
        }
        panic!("deciding does not end; the last event is {:?}", self.log.last());
    }

    /// Like the server, the simulator decides only at the deadlines that `Work` asks for.
    fn pass_time(&mut self, span: Duration) {
        let end = self.view.now.after(span);
        while let Some(deadline) = self.work.deadline(&self.view).filter(|deadline| *deadline < end) {
            // A task that is out of time stays due while it waits for a snapshot, so the clock moves by whole seconds.
            let wait = deadline.since(self.view.now).as_secs().max(1);
            self.view.now = self.view.now.after(Duration::from_secs(wait));
            self.decide_all();
        }
        self.view.now = end;
    }

    fn set_hold(&mut self, agent: &str, hold: Option<Reason>) {
        self.view.agents.get_mut(&Handle::of(agent)).expect("the agent exists").hold = hold;
    }

    fn delegate(&mut self, run: RunNumber, agent: &str) -> Result<(), String> {
        if let Some(limit) = self.work.limit_on_delegating(run_id(run), &self.view) {
            return Err(limit.to_string());
        }
        let parent = self.run(run);
        let by = parent.agent.to_string();
        self.open(TaskRequest { by, parent: Some(parent.id), read_only: parent.read_only, ..request("test it", agent) })
    }

    /// The name of the folder's present snapshot. It changes with each run that wrote there.
    fn snapshot_of(&self, run: &Run, more_writes: usize) -> Option<String> {
        let runs = self.work.tasks().flat_map(|task| &task.runs);
        let writes = runs.filter(|other| other.folder == run.folder && !other.files.is_empty()).count();
        (!run.read_only).then(|| format!("tree{}", writes + more_writes))
    }

    fn send_brief(&mut self, number: RunNumber) {
        let run = self.run(number);
        let mut diff = String::new();
        for range in self.work.shown_changes(run) {
            diff += &format!("{}: {}..{}\n", range.start.folder, range.start.before, range.after.unwrap_or_default());
        }
        let diff = ShownDiff::of(self.patch.as_deref().unwrap_or(&diff));
        let Brief { text, diff_gaps } = self.work.brief(self.task(number.0), run, diff);
        let before = self.snapshot_of(run, 0);
        let message_id = format!("brief_{}_{}", number.0, number.1).into();
        self.briefs.insert(run_id(number), text);
        self.log_change(TaskNumber(number.0), Change::Briefed { run: number.1, message_id, before, diff_gaps });
    }

    /// Every run that may write changes one file.
    fn capture(&mut self, number: RunNumber) {
        let after = self.snapshot_of(self.run(number), 1);
        let files = if after.is_some() { vec!["upload.rs".into()] } else { Vec::new() };
        self.log_change(
            TaskNumber(number.0),
            Change::Captured { run: number.1, after, files, is_late: false, unseen: Vec::new() },
        );
    }

    pub fn say(&mut self, number: RunNumber, text: &str) {
        if let Some(reading) = self.work.read_reply(run_id(number), text) {
            self.log_change(TaskNumber(number.0), reading);
        }
        let run = self.run(number);
        let message = Message {
            id: format!("msg_{}_{}", number.0, number.1).into(),
            sender_name: run.agent.to_string(),
            sender_type: Role::Agent,
            content: Redacted::new(text),
            run: Some(run.id),
            ..Message::default()
        };
        if run.is_blind() {
            self.log_change(TaskNumber(number.0), Change::Sealed { message: Box::new(message) });
        } else {
            self.emit(Body::Message(message));
        }
    }

    pub fn end_run(&mut self, number: RunNumber, outcome: Outcome, reason: Option<Reason>) {
        self.end_run_with_reset(number, outcome, reason, None);
    }

    fn end_run_with_reset(&mut self, number: RunNumber, outcome: Outcome, reason: Option<Reason>, reset: Option<Time>) {
        let run = self.run(number);
        assert_eq!(run.phase, Phase::Running, "only a run that has its brief can end, and {number:?} has none");
        self.view.waiting_for_human.remove(&run_id(number));
        let spent: Usage = self.view.live_usage.remove(&run_id(number)).unwrap_or_default();
        let mut ending = RunEnding { reason, spent, ..RunEnding::of(outcome) };
        self.work.add_verdict(run_id(number), &mut ending);
        self.work.add_usage_limit(run_id(number), &mut ending, reset, self.view.now);
        self.log_change(TaskNumber(number.0), Change::Ended { run: number.1, ending });
    }
}
