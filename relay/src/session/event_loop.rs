//! The relay's loop. It passes events to the machine and the runner, and carries out what the machine decides.

use std::time::{Duration, Instant};

use agent_room_protocol::{
    Handle, Reason, RequestId, RequestState, RoomName, Time, ids,
    link::{Batch, ExitCause, Hello, RelayCommand, Report},
};
use anyhow::Result;
use tokio::{sync::mpsc, time::sleep_until};
use tracing::info;

use super::{conversation::ConversationTracker, viewers::Viewers};
use crate::{
    drivers::{CommandLine, reset_time_in, shows_trouble},
    events::{Event, EventReceiver, RunnerEvent},
    link::ServerCall,
    log::{self, StatusLog},
    machine::{Activity, InputMethod, Keys, Machine, Outcome, Output, Signal, Steering},
    prompt::Prompt,
    runners::Runner,
    step_outbox::StepOutbox,
};

/// The wait between the agent's drawing and the next step, so that a burst of output is observed once.
const DRAW_DELAY: Duration = Duration::from_millis(25);
/// The time between steps while something is under way. An idle relay sleeps until an event comes.
const TICK: Duration = Duration::from_millis(100);
/// The steps go on for this long after the last event.
const TICK_AFTER_EVENT: Duration = Duration::from_secs(3);
/// How long an agent that was asked to stop has before it is killed.
const STOP_TIMEOUT: Duration = Duration::from_secs(2);
/// How long the room's answer to a request waits for the human to stop typing in the pane.
const TYPING_TIMEOUT: Duration = Duration::from_secs(2);
/// The random bytes in a prompt's tag.
const TAG_BYTES: usize = 3;

pub struct Session {
    handle: Handle,
    room: RoomName,
    runner: Box<dyn Runner>,
    machine: Machine,
    calls: mpsc::UnboundedSender<ServerCall>,
    steps: StepOutbox,
    conversation: ConversationTracker,
    stopping: Option<Stopping>,
    pending_answers: Vec<PermissionAnswer>,
    viewers: Viewers,
    status_log: StatusLog,
    /// Whether the last process of the agent's to end did so with an error.
    exit_was_error: bool,
}

/// The agent has been asked to stop, and the session is waiting for it to exit.
struct Stopping {
    since: Instant,
    then: AfterStop,
}

enum AfterStop {
    Restart,
    Quit(Option<anyhow::Error>),
}

/// An answer to a permission request, given in the room.
struct PermissionAnswer {
    request_id: RequestId,
    allow: bool,
    received: Instant,
}

impl Session {
    pub fn new(
        hello: &Hello,
        room: &RoomName,
        runner: Box<dyn Runner>,
        calls: mpsc::UnboundedSender<ServerCall>,
        steps: StepOutbox,
        viewers: Viewers,
    ) -> Self {
        Self {
            handle: hello.agent.handle(),
            room: room.clone(),
            machine: Machine::new(&hello.instance, runner.capabilities(), Instant::now()),
            runner,
            calls,
            steps,
            conversation: ConversationTracker::default(),
            stopping: None,
            pending_answers: Vec::new(),
            viewers,
            status_log: StatusLog::default(),
            exit_was_error: false,
        }
    }

    /// Launches the agent, and runs until the relay has been told to quit and the agent has exited.
    pub async fn serve(mut self, mut inbox: EventReceiver) -> Result<()> {
        self.runner.launch();
        let mut last_event = Instant::now();
        // While the agent is drawing, the next step is put off until this moment.
        let mut draw_deadline = None;
        loop {
            let now = Instant::now();
            if draw_deadline.is_none() {
                self.step();
            }
            match self.advance_stop(now) {
                Some(AfterStop::Quit(None)) => return Ok(()),
                Some(AfterStop::Quit(Some(error))) => return Err(error),
                Some(AfterStop::Restart) => {
                    self.conversation.repeat_role();
                    self.runner.launch();
                    continue;
                }
                None => {}
            }
            let needs_tick = self.machine.needs_tick(now) || now - last_event < TICK_AFTER_EVENT;
            let next_tick = if needs_tick { Some(now + TICK) } else { None };
            tokio::select! {
                Some(event) = inbox.events.recv() => {
                    self.on_event(event);
                    last_event = Instant::now();
                    draw_deadline = None;
                }
                () = inbox.drawn.notified(), if draw_deadline.is_none() => {
                    last_event = Instant::now();
                    draw_deadline = Some(last_event + DRAW_DELAY);
                }
                () = sleep_until_some(draw_deadline.or(next_tick)) => draw_deadline = None,
            }
        }
    }

    fn on_event(&mut self, event: Event) {
        match event {
            Event::Command(command) => self.on_command(command),
            Event::Relinked => self.machine.on_relinked(),
            Event::Claimed(batch) => {
                log::claimed(&batch);
                self.machine.on_claimed(batch, ids::random_hex(TAG_BYTES));
            }
            Event::Runner(event) => {
                if let RunnerEvent::Exited(status) = &event {
                    self.exit_was_error = !status.success();
                    // The turn may have ended just before the agent did.
                    self.step();
                }
                self.runner.on_event(event);
            }
            Event::ToolsListed => {
                self.runner.on_tools_listed();
                self.machine.on_signal(Signal::ToolsListed, Instant::now());
            }
            Event::AgentPosting(reply) => {
                // The sign that the agent has taken its prompt may still be unread.
                self.step();
                // Sending fails only if the agent has given up on its request.
                let _ = reply.send(self.machine.reply_to());
            }
            Event::AgentPosted(text) => self.machine.on_agent_posted(text),
            Event::TaskToolUsed => self.machine.on_task_tool_used(),
            Event::Relaunch if self.runner.is_running() => {}
            Event::Relaunch => self.stop_agent(AfterStop::Restart),
            Event::Quit(error) => self.stop_agent(AfterStop::Quit(error)),
        }
    }

    fn on_command(&mut self, command: RelayCommand) {
        log::command(&command);
        match command {
            RelayCommand::QueueChanged(queue) => self.machine.on_queue_changed(queue),
            RelayCommand::Interrupt { message_ids } => self.machine.interrupt(message_ids),
            RelayCommand::Force => self.machine.force(),
            RelayCommand::Answer { request_id, allow } => {
                self.pending_answers.push(PermissionAnswer { request_id, allow, received: Instant::now() });
            }
            RelayCommand::Restart => {
                self.machine.on_restart();
                self.stop_agent(AfterStop::Restart);
            }
            RelayCommand::Watch(is_watched) => self.viewers.set_watched(is_watched),
            RelayCommand::Keys(keystrokes) => {
                if let Some(terminal) = self.runner.terminal() {
                    terminal.press_keys_from_web(keystrokes);
                }
            }
            RelayCommand::Close => self.stop_agent(AfterStop::Quit(None)),
        }
    }

    /// A relay that is already quitting keeps to that, and to its first error.
    fn stop_agent(&mut self, then: AfterStop) {
        if let Some(Stopping { then: AfterStop::Quit(_), .. }) = self.stopping {
            return;
        }
        let cause = match then {
            AfterStop::Restart => ExitCause::Restart,
            AfterStop::Quit(_) => ExitCause::PaneClosed,
        };
        self.runner.stop(cause);
        self.stopping = Some(Stopping { since: Instant::now(), then });
    }

    /// Kills an agent that is slow to stop. Once the agent has exited, returns what should follow.
    fn advance_stop(&mut self, now: Instant) -> Option<AfterStop> {
        let since = self.stopping.as_ref()?.since;
        if !self.runner.is_running() {
            return self.stopping.take().map(|stopping| stopping.then);
        }
        if now - since > STOP_TIMEOUT {
            self.runner.kill();
        }
        None
    }

    /// Observes the agent, lets the machine decide, carries out its outputs, and publishes the status.
    fn step(&mut self) {
        let now = Instant::now();
        let (mut observation, keys) = self.runner.observe(now);
        if self.stopping.is_some() && !matches!(observation.activity, Activity::Exited(_)) {
            // An agent that is stopping counts as busy, so that no prompt goes to it.
            observation.activity = Activity::Working;
        }
        self.pass_signals_to_machine(now);
        self.machine.set_steering(if self.stopping.is_some() { Steering::NotNow } else { self.runner.steering() });
        self.machine.observe(observation, keys, now);
        self.apply_due_answers(keys, now);
        self.carry_out_outputs(now);
        self.publish_status(now);
    }

    fn pass_signals_to_machine(&mut self, now: Instant) {
        for signal in self.runner.take_signals() {
            if let Signal::Step(step) = signal {
                self.steps.push(self.machine.current_run(), step);
                continue;
            }
            if self.machine.is_running_command() {
                // The conversation that follows has to be reported, and told the agent's role, afresh.
                self.conversation = ConversationTracker::default();
            } else if matches!(signal, Signal::Prompt(_) | Signal::UnconfirmedPrompt(_) | Signal::Ended(_)) {
                let is_rooms_turn = self.machine.reply_to().is_some();
                if let Some(id) = self.conversation.on_turn(self.runner.conversation(), is_rooms_turn) {
                    self.report(Report::Conversation(id));
                }
            }
            if matches!(signal, Signal::Ended(Outcome::Failed(Reason::Blocked, _))) {
                // The prompt that had the agent's role may never have reached the model.
                self.conversation.repeat_role();
            }
            if let Signal::Ended(outcome) = &signal
                && let Some(time) = outcome.usage_limit_message().and_then(|words| reset_time_in(words, Time::now()))
            {
                self.machine.on_signal(Signal::LimitResets(time), now);
            }
            self.machine.on_signal(signal, now);
        }
    }

    /// An answer waits while the human is typing, because a key that the screen does not show yet may have answered
    /// the dialog already.
    fn apply_due_answers(&mut self, keys: Keys, now: Instant) {
        for answer in std::mem::take(&mut self.pending_answers) {
            if keys.recent && now - answer.received <= TYPING_TIMEOUT {
                self.pending_answers.push(answer);
            } else {
                let state = self.apply_answer(&answer);
                self.machine.settle_request(answer.request_id, state);
            }
        }
    }

    /// Applies the answer, but only to the request that it was given for. Returns the request's new state.
    fn apply_answer(&mut self, answer: &PermissionAnswer) -> RequestState {
        let Some(permission) = self.machine.open_permission(&answer.request_id) else { return RequestState::Closed };
        if answer.allow
            && let Some(changed) = permission.changed()
        {
            self.machine.ask_again(&answer.request_id, changed);
            return RequestState::Closed;
        }
        let is_applied = self.runner.answer_permission(permission.number, answer.allow);
        if !is_applied {
            RequestState::Open
        } else if answer.allow {
            RequestState::Allowed
        } else {
            RequestState::Denied
        }
    }

    /// An output can cause a signal, such as a refused paste, and a signal can cause more outputs.
    fn carry_out_outputs(&mut self, now: Instant) {
        loop {
            let outputs = self.machine.take_outputs();
            if outputs.is_empty() {
                return;
            }
            for output in outputs {
                self.carry_out(output);
            }
            self.pass_signals_to_machine(now);
        }
    }

    fn carry_out(&mut self, output: Output) {
        match output {
            Output::Report(report) => self.report(report),
            Output::Claim(claim) => self.call_server(ServerCall::Claim(claim)),
            Output::Answer { text, receipt } => self.call_server(ServerCall::Answer { text, receipt }),
            Output::Deliver { batch, tag, input_method } => self.deliver(&batch, &tag, input_method),
            Output::Steer { batch, tag } => {
                info!("steering the turn");
                self.runner.steer(&Prompt {
                    me: &self.handle,
                    room: &self.room,
                    batch: &batch,
                    tag: &tag,
                    is_first: false,
                });
            }
            Output::PreventResume => self.runner.prevent_resume(),
            Output::ClearInput => {
                info!("clearing the relay's own prompt from the input box");
                self.runner.clear_input();
            }
            Output::Interrupt => {
                info!("interrupting the turn");
                self.runner.interrupt();
            }
        }
    }

    fn deliver(&mut self, batch: &Batch, tag: &str, input_method: InputMethod) {
        log::delivering(batch, input_method);
        let is_first = self.runner.capabilities().forgetful
            || self.conversation.is_first_prompt(self.runner.conversation().as_deref());
        let prompt = Prompt { me: &self.handle, room: &self.room, batch, tag, is_first };
        match CommandLine::of(&prompt) {
            Some(line) => {
                if let Err(why) = self.runner.run_command(line, &prompt, input_method) {
                    self.machine.on_command_impossible(why);
                }
            }
            None => self.runner.deliver(&prompt, input_method),
        }
    }

    fn publish_status(&mut self, now: Instant) {
        let clock = Time::now();
        if let Some(report) = self.machine.status_if_changed(self.runner.via(), now, clock) {
            if let Report::Status { status, hold, .. } = &report {
                self.status_log.on_status(status.state, *hold);
            }
            self.report(report);
        }
        self.viewers.show_status_line(self.machine.status_line(clock));
        if let Some(terminal) = self.runner.terminal() {
            self.viewers.show_screen(terminal);
            let has_queued_messages = self.machine.has_queued_messages();
            self.status_log.log_unrecognised_screen(has_queued_messages, || terminal.redacted_text().to_string());
        }
    }

    fn report(&self, report: Report) {
        let is_trouble = shows_trouble(&report, self.exit_was_error);
        self.call_server(if is_trouble { ServerCall::Trouble(report) } else { ServerCall::Report(report) });
    }

    fn call_server(&self, call: ServerCall) {
        // Sending cannot fail, because the task that makes the calls outlives the session.
        let _ = self.calls.send(call);
    }
}

/// With no deadline, sleeps for ever.
async fn sleep_until_some(deadline: Option<Instant>) {
    match deadline {
        Some(deadline) => sleep_until(deadline.into()).await,
        None => std::future::pending().await,
    }
}
