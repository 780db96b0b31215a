//! The relay's loop. It carries events to the machine and the runner, and carries out what they decide.

use std::{
    path::PathBuf,
    sync::Arc,
    time::{Duration, Instant},
};

use agent_room_protocol::{
    Handle, MessageId, RelayId, RequestId, RequestState, Time,
    api::Registration,
    client::Client,
    ids,
    link::{Batch, ExitCause, Hello, RelayCommand, Report, ScreenContents},
    tasks::RunId,
};
use anyhow::{Context, Result};
use tokio::{
    net::UnixListener,
    signal::unix::{SignalKind, signal},
    sync::{Notify, mpsc, oneshot, watch},
    time::{sleep_until, timeout},
};

use crate::{
    drivers::{Program, Setup, nesting_markers},
    link::{self, ServerCall},
    machine::{Activity, InputMethod, Machine, Output, Signal},
    prompt::Prompt,
    runners::{self, Runner, RunnerEvent},
    socket::Socket,
    terminal::Terminal,
};

/// The wait between the agent's drawing and our look, so that a burst is looked at once.
const FRAME: Duration = Duration::from_millis(25);
/// How often we look while something is under way, and for how long after the last event. An idle relay sleeps.
const TICK: Duration = Duration::from_millis(100);
const AFTERMATH: Duration = Duration::from_secs(3);
/// How long an agent has to end by itself.
const STOP_TIMEOUT: Duration = Duration::from_secs(2);
/// How long the room's answer to a request waits for the human to stop typing in the pane.
const VERDICT_TIMEOUT: Duration = Duration::from_secs(2);

pub struct Config {
    pub client: Client,
    pub agent: Registration,
    pub program: Program,
    /// The conversation to go on with.
    pub resume: Option<String>,
    /// The one run that it is started for.
    pub run: Option<RunId>,
    /// Tells this relay from any other that has the same name.
    pub instance: RelayId,
    /// What the agent's processes are known by, so that they can be ended even if the relay is killed.
    pub mark: String,
    /// The agent-room binary, which the agent runs for its MCP server and its hooks.
    pub exe: PathBuf,
    /// Is given the agent's state at a glance whenever that changes.
    pub on_glance: Box<dyn FnMut(&str)>,
}

pub(crate) enum Event {
    Order(RelayCommand),
    Relinked,
    Claimed(Batch),
    Runner(RunnerEvent),
    Attached,
    /// The agent is about to post, and needs to know what it replies to.
    Sending(oneshot::Sender<Option<MessageId>>),
    Sent(Option<String>),
    /// The human pressed Enter in the pane of an agent that has exited.
    Revive,
    Quit(Option<anyhow::Error>),
}

#[derive(Clone)]
pub(crate) struct Events {
    sender: mpsc::UnboundedSender<Event>,
    /// Notified when the agent draws.
    pub drawn: Arc<Notify>,
}

impl Events {
    pub fn send(&self, event: Event) {
        // It fails only once the relay is ending.
        let _ = self.sender.send(event);
    }
}

/// What follows once the agent that we are stopping has gone.
enum Then {
    Restart,
    Quit(Option<anyhow::Error>),
}

struct Session {
    me: Handle,
    room: String,
    on_glance: Box<dyn FnMut(&str)>,
    runner: Box<dyn Runner>,
    machine: Machine,
    errands: mpsc::UnboundedSender<ServerCall>,
    /// The conversation that the room knows of.
    conversation: Option<String>,
    /// Whether that conversation has had a prompt from this process, and so the agent's whole role.
    is_briefed: bool,
    stopping: Option<(Then, Instant)>,
    /// The room's answers to requests, each with when it came.
    verdicts: Vec<(RequestId, bool, Instant)>,
    glance: String,
    is_watched: bool,
    picture: watch::Sender<ScreenContents>,
}

/// Runs the agent until the room closes or the terminal goes.
pub async fn run(config: Config) -> Result<()> {
    let Config { client, agent, program, resume, run, instance, mark, exe, on_glance } = config;
    let (sender, mut inbox) = mpsc::unbounded_channel();
    let events = Events { sender, drawn: Arc::default() };
    forward_signals(&events)?;
    let folder = tempfile::Builder::new()
        .prefix("agent-room-")
        .permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700))
        .tempdir();
    let folder = folder.context("cannot make a temporary folder; check TMPDIR")?;
    let socket = folder.path().join("relay");
    let listener = UnixListener::bind(&socket)
        .with_context(|| format!("cannot listen at {}; try a shorter TMPDIR", socket.display()))?;

    let agent = Registration { runner: program.runner(), ..agent };
    let hello = Hello { agent: agent.clone(), instance, rejoin: false, run };
    let frames = client.link(&hello).await?;
    let (errands, queue) = mpsc::unbounded_channel();
    let me = agent.handle();
    tokio::spawn(
        Socket { client: client.clone(), agent, instance: hello.instance.clone(), events: events.clone() }
            .serve(listener),
    );
    tokio::spawn(link::listen(client.clone(), hello.clone(), frames, events.clone()));
    let setup = Setup {
        handle: me.clone(),
        mark,
        exe,
        folder: folder.path().into(),
        socket,
        nesting_markers: nesting_markers(),
    };
    let runner = runners::open(program, setup, resume, events.clone())?;
    let mut session = Session {
        me,
        room: client.room().to_string(),
        on_glance,
        machine: Machine::new(&hello.instance, runner.capabilities(), Instant::now()),
        runner,
        errands,
        conversation: None,
        is_briefed: false,
        stopping: None,
        verdicts: Vec::new(),
        glance: String::new(),
        is_watched: false,
        picture: watch::Sender::default(),
    };
    tokio::spawn(link::show_screens(client.clone(), hello.instance.clone(), session.picture.subscribe()));
    let running_errands = tokio::spawn(link::run_errands(client, hello, queue, events.clone()));
    session.runner.launch();
    let error = session.serve(&mut inbox, &events.drawn).await;

    drop(session);
    // The last receipts get a moment. If they do not make it, the server reports their messages as lost.
    let _ = timeout(Duration::from_millis(500), running_errands).await;
    error.map_or(Ok(()), Err)
}

fn forward_signals(events: &Events) -> Result<()> {
    for kind in [SignalKind::window_change(), SignalKind::hangup(), SignalKind::terminate(), SignalKind::interrupt()] {
        let (mut signals, events) = (signal(kind)?, events.clone());
        tokio::spawn(async move {
            while signals.recv().await.is_some() {
                events.send(if kind == SignalKind::window_change() {
                    Event::Runner(RunnerEvent::Resized)
                } else {
                    Event::Quit(None)
                });
            }
        });
    }
    Ok(())
}

impl Session {
    async fn serve(&mut self, inbox: &mut mpsc::UnboundedReceiver<Event>, drawn: &Notify) -> Option<anyhow::Error> {
        let (mut last_event, mut frame_due) = (Instant::now(), None);
        loop {
            let now = Instant::now();
            if frame_due.is_none() {
                self.look();
            }
            match self.stopping.take_if(|_| !self.runner.is_running()) {
                Some((Then::Quit(error), _)) => return error,
                Some((Then::Restart, _)) => {
                    self.is_briefed = false;
                    self.runner.launch();
                    continue;
                }
                None if self.stopping.as_ref().is_some_and(|(_, since)| now - *since > STOP_TIMEOUT) => {
                    self.runner.kill()
                }
                None => {}
            }
            let restless = self.machine.needs_tick(now) || now - last_event < AFTERMATH;
            let wake = frame_due.or(restless.then_some(now + TICK));
            tokio::select! {
                Some(event) = inbox.recv() => {
                    self.handle(event);
                    (last_event, frame_due) = (Instant::now(), None);
                }
                () = drawn.notified(), if frame_due.is_none() => {
                    last_event = Instant::now();
                    frame_due = Some(last_event + FRAME);
                }
                () = sleep_until(wake.unwrap_or(now).into()), if wake.is_some() => frame_due = None,
            }
        }
    }

    fn stop(&mut self, then: Then) {
        if !matches!(self.stopping, Some((Then::Quit(_), _))) {
            self.runner.stop(if matches!(then, Then::Restart) { ExitCause::Restart } else { ExitCause::PaneClosed });
            self.stopping = Some((then, Instant::now()));
        }
    }

    fn handle(&mut self, event: Event) {
        match event {
            Event::Order(RelayCommand::Mail(mail)) => self.machine.on_queue_changed(mail),
            Event::Order(RelayCommand::Interrupt { message_ids }) => self.machine.interrupt(message_ids),
            Event::Order(RelayCommand::Force) => self.machine.force(),
            Event::Order(RelayCommand::Answer { request_id, allow }) => {
                self.verdicts.push((request_id, allow, Instant::now()))
            }
            Event::Order(RelayCommand::Restart) => {
                self.machine.on_restart();
                self.stop(Then::Restart);
            }
            Event::Order(RelayCommand::Watch(is_watched)) => {
                self.is_watched = is_watched;
                self.picture.send_if_modified(|picture| {
                    *picture = ScreenContents::default();
                    false
                });
            }
            Event::Order(RelayCommand::Keys(keys)) => {
                self.runner.terminal().into_iter().for_each(|pane| pane.press(keys.clone()))
            }
            Event::Order(RelayCommand::Close) => self.stop(Then::Quit(None)),
            Event::Revive if !self.runner.is_running() => self.stop(Then::Restart),
            Event::Revive => {}
            Event::Quit(error) => self.stop(Then::Quit(error)),
            Event::Relinked => self.machine.on_relinked(),
            Event::Claimed(batch) => self.machine.on_claimed(batch, ids::random_hex(3)),
            Event::Attached => self.machine.on_signal(Signal::ToolsListed, Instant::now()),
            Event::Sending(tell) => drop(tell.send(self.machine.reply_to())),
            Event::Sent(text) => self.machine.on_agent_posted(text),
            Event::Runner(stir) => {
                if matches!(stir, RunnerEvent::Exited(_)) {
                    // A turn may have ended just before the agent did.
                    self.look();
                }
                self.runner.take(stir);
            }
        }
    }

    fn look(&mut self) {
        let now = Instant::now();
        let (mut observation, keys) = self.runner.look(now);
        if self.stopping.is_some() && !matches!(observation.activity, Activity::Exited(_)) {
            // Nothing more goes to an agent that is on its way out.
            observation.activity = Activity::Working;
        }
        self.pass_signals(now);
        self.machine.observe(observation, keys, now);
        // A key that the screen does not show yet may have been the human's own answer.
        let is_due = |(.., since): &mut (_, _, Instant)| !keys.recent || now - *since > VERDICT_TIMEOUT;
        for (request_id, allow, _) in self.verdicts.extract_if(.., is_due).collect::<Vec<_>>() {
            self.answer(request_id, allow);
        }
        while let outputs = self.machine.take_outputs()
            && !outputs.is_empty()
        {
            outputs.into_iter().for_each(|output| self.carry_out(output));
            self.pass_signals(now);
        }

        let clock = Time::now();
        if let Some(status) = self.machine.status_if_changed(self.runner.via(), now, clock) {
            self.dispatch(ServerCall::Report(status));
        }
        let glance = self.machine.status_line(clock);
        if glance != self.glance {
            (self.on_glance)(&glance);
            self.glance = glance;
        }
        if let Some(new) = self.runner.terminal().filter(|_| self.is_watched).map(Terminal::picture) {
            self.picture.send_if_modified(|picture| std::mem::replace(picture, new) != *picture);
        }
    }

    fn pass_signals(&mut self, now: Instant) {
        for signal in self.runner.take_signals() {
            if matches!(signal, Signal::Prompt(_) | Signal::Presumed(_) | Signal::Ended(_)) {
                self.note_conversation();
                self.is_briefed |= self.machine.reply_to().is_some();
            }
            self.machine.on_signal(signal, now);
        }
    }

    /// Only a conversation that has had a turn can be resumed, so the room hears of no other.
    fn note_conversation(&mut self) {
        if let Some(id) = self.runner.conversation().filter(|id| Some(id) != self.conversation.as_ref()) {
            (self.conversation, self.is_briefed) = (Some(id.clone()), false);
            self.dispatch(ServerCall::Report(Report::Conversation(id)));
        }
    }

    fn dispatch(&self, errand: ServerCall) {
        // The receiver ends only after this sender has.
        let _ = self.errands.send(errand);
    }

    fn carry_out(&mut self, output: Output) {
        match output {
            Output::Report(report) => self.dispatch(ServerCall::Report(report)),
            Output::Claim(claim) => self.dispatch(ServerCall::Claim(claim)),
            Output::Answer { text, message_ids } => self.dispatch(ServerCall::Answer { text, message_ids }),
            Output::Deliver { batch, tag, input_method } => self.deliver(&batch, &tag, input_method),
            Output::ClearInput => self.runner.clear_input(),
            Output::Interrupt => self.runner.interrupt(),
        }
    }

    fn deliver(&mut self, batch: &Batch, tag: &str, input_method: InputMethod) {
        let is_first =
            !self.is_briefed || self.runner.capabilities().forgetful || self.runner.conversation() != self.conversation;
        self.runner.deliver(&Prompt { me: &self.me, room: &self.room, batch, tag, is_first }, input_method);
    }

    /// Applies the room's answer, but only to the request that it was given for.
    fn answer(&mut self, request_id: RequestId, allow: bool) {
        let Some(permission) = self.machine.open_permission(&request_id) else {
            return self.machine.settle_request(request_id, RequestState::Closed);
        };
        let state = match (self.runner.answer(permission, allow), allow) {
            (false, _) => RequestState::Open,
            (true, true) => RequestState::Allowed,
            (true, false) => RequestState::Denied,
        };
        self.machine.settle_request(request_id, state);
    }
}
