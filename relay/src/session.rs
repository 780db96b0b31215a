//! The relay's loop. It carries events to the machine and the driver, and carries out what they decide.

use std::{
    ffi::OsString,
    path::PathBuf,
    time::{Duration, Instant},
};

use agent_room_protocol::{
    RequestState, Role, Time,
    api::Registration,
    client::{Client, SOCKET_VARIABLE},
    ids,
    link::{Batch, Hello, Order, PANE_CLOSED, RESTARTING},
};
use anyhow::{Context, Result};
use portable_pty::{CommandBuilder, ExitStatus};
use rustix::process::Signal as Kill;
use serde_json::Value;
use tokio::{
    net::UnixListener,
    signal::unix::{SignalKind, signal},
    sync::{mpsc, oneshot},
    time::{sleep_until, timeout},
};

use crate::{
    drivers::{self, Cli, Driver, Setup},
    link::{self, Errand},
    machine::{Activity, Door, Keys, Machine, Output, Sight, Signal},
    prompt,
    socket::Socket,
    terminal::{Screen, Terminal},
};

/// The wait between the agent's drawing and our look, so that a burst is looked at once.
const FRAME: Duration = Duration::from_millis(25);
/// How often we look while something is under way, and for how long after the last event. An idle relay sleeps.
const TICK: Duration = Duration::from_millis(100);
const AFTERMATH: Duration = Duration::from_secs(3);
/// How long an agent has to end by itself.
const STOP_PATIENCE: Duration = Duration::from_secs(2);
/// How long the room's answer to a request waits for the human to stop typing in the pane.
const VERDICT_PATIENCE: Duration = Duration::from_secs(2);

pub struct Config {
    pub client: Client,
    pub agent: Registration,
    pub cli: Cli,
    pub args: Vec<OsString>,
    /// The agent-room binary, which the agent runs for its MCP server and its hooks.
    pub exe: PathBuf,
    /// Is given the agent's state at a glance whenever that changes.
    pub on_glance: Box<dyn FnMut(&str)>,
}

pub(crate) enum Event {
    Order(Order),
    Relinked,
    Claimed(Batch),
    Hook(Value, oneshot::Sender<Value>),
    Attached,
    /// The agent is about to post, and needs to know what it replies to.
    Sending(oneshot::Sender<Option<String>>),
    Sent(Option<String>),
    Exited(ExitStatus),
    /// The human pressed Enter in the pane of an agent that has exited.
    Revive,
    Resized,
    Quit(Option<anyhow::Error>),
}

#[derive(Clone)]
pub(crate) struct Events(mpsc::UnboundedSender<Event>);

impl Events {
    pub fn send(&self, event: Event) {
        // It fails only once the relay is ending.
        let _ = self.0.send(event);
    }
}

/// What follows once the agent that we are stopping has gone.
enum Then {
    Restart,
    Quit(Option<anyhow::Error>),
}

struct Session {
    config: Config,
    setup: Setup,
    driver: Box<dyn Driver>,
    machine: Machine,
    terminal: Terminal,
    errands: mpsc::UnboundedSender<Errand>,
    exited: Option<String>,
    has_had_prompt: bool,
    stopping: Option<(Then, Instant)>,
    /// The room's answers to requests, each with when it came.
    verdicts: Vec<(String, bool, Instant)>,
    glance: String,
}

/// Runs the agent in this terminal until the room closes or the terminal goes.
pub async fn run(config: Config) -> Result<()> {
    let (sender, mut inbox) = mpsc::unbounded_channel();
    let events = Events(sender);
    forward_signals(&events)?;
    let folder = tempfile::Builder::new()
        .prefix("agent-room-")
        .permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700))
        .tempdir();
    let folder = folder.context("cannot make a temporary folder; check TMPDIR")?;
    let socket = folder.path().join("relay");
    let listener = UnixListener::bind(&socket)
        .with_context(|| format!("cannot listen at {}; try a shorter TMPDIR", socket.display()))?;

    let client = config.client.clone();
    let hello = Hello { agent: config.agent.clone(), instance: ids::random_hex(4), rejoin: false };
    let frames = client.link(&hello).await?;
    let (errands, queue) = mpsc::unbounded_channel();
    tokio::spawn(
        Socket { client: client.clone(), agent: config.agent.clone(), events: events.clone() }.serve(listener),
    );
    tokio::spawn(link::listen(client.clone(), hello.clone(), frames, events.clone()));
    let mut session = Session {
        setup: Setup { exe: config.exe.clone(), folder: folder.path().into(), socket },
        driver: config.cli.driver(),
        machine: Machine::new(&hello.instance, Instant::now()),
        terminal: Terminal::open(events.clone())?,
        config,
        errands,
        exited: None,
        has_had_prompt: false,
        stopping: None,
        verdicts: Vec::new(),
        glance: String::new(),
    };
    let running_errands = tokio::spawn(link::run_errands(client, hello, queue, events));
    session.launch();
    let error = session.serve(&mut inbox).await;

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
                events.send(if kind == SignalKind::window_change() { Event::Resized } else { Event::Quit(None) });
            }
        });
    }
    Ok(())
}

impl Session {
    async fn serve(&mut self, inbox: &mut mpsc::UnboundedReceiver<Event>) -> Option<anyhow::Error> {
        let stirred = self.terminal.stirred.clone();
        let (mut last_event, mut frame_due) = (Instant::now(), None);
        loop {
            let now = Instant::now();
            if frame_due.is_none() {
                self.look();
            }
            match self.stopping.take_if(|_| !self.terminal.is_running()) {
                Some((Then::Quit(error), _)) => return error,
                Some((Then::Restart, _)) => {
                    self.launch();
                    continue;
                }
                None if self.stopping.as_ref().is_some_and(|(_, since)| now - *since > STOP_PATIENCE) => {
                    self.terminal.kill(Kill::KILL)
                }
                None => {}
            }
            let restless = self.machine.is_restless(now) || now - last_event < AFTERMATH;
            let wake = frame_due.or(restless.then_some(now + TICK));
            tokio::select! {
                Some(event) = inbox.recv() => {
                    self.handle(event);
                    (last_event, frame_due) = (Instant::now(), None);
                }
                () = stirred.notified(), if frame_due.is_none() => {
                    last_event = Instant::now();
                    frame_due = Some(last_event + FRAME);
                }
                () = sleep_until(wake.unwrap_or(now).into()), if wake.is_some() => frame_due = None,
            }
        }
    }

    fn launch(&mut self) {
        let started = self.command().and_then(|command| self.terminal.spawn(command));
        match started {
            Ok(pid) => {
                self.exited = None;
                self.driver.started(pid);
            }
            Err(error) => self.ended(format!("could not start: {error:#}")),
        }
    }

    fn command(&mut self) -> Result<CommandBuilder> {
        let mut command = CommandBuilder::from_argv(self.driver.launch(&self.setup, &self.config.args)?);
        command.cwd(std::env::current_dir().context("the project's folder has gone")?);
        drivers::NESTING_MARKERS.iter().for_each(|name| command.env_remove(name));
        command.env_remove("AGENT_ROOM_TOKEN");
        command.env(SOCKET_VARIABLE, &self.setup.socket);
        Ok(command)
    }

    fn stop(&mut self, then: Then) {
        if !matches!(self.stopping, Some((Then::Quit(_), _))) {
            self.stopping = Some((then, Instant::now()));
            self.terminal.kill(Kill::TERM);
        }
    }

    fn ended(&mut self, how: String) {
        let me = self.config.agent.handle();
        self.terminal.bury(&match self.stopping {
            Some(_) => String::new(),
            None => format!("[agent-room] @{me} has exited ({how}).\nEnter restarts it, and q closes this pane."),
        });
        self.exited = Some(how);
    }

    fn handle(&mut self, event: Event) {
        match event {
            Event::Order(Order::Mail(mail)) => self.machine.mail(mail),
            Event::Order(Order::Interrupt { message_ids }) => self.machine.interrupt(message_ids),
            Event::Order(Order::Force) => self.machine.force(),
            Event::Order(Order::Answer { request_id, allow }) => {
                self.verdicts.push((request_id, allow, Instant::now()))
            }
            Event::Order(Order::Restart) => {
                self.machine.restarting();
                self.stop(Then::Restart);
            }
            Event::Order(Order::Close) => self.stop(Then::Quit(None)),
            Event::Revive if !self.terminal.is_running() => self.stop(Then::Restart),
            Event::Revive => {}
            Event::Quit(error) => self.stop(Then::Quit(error)),
            Event::Relinked => self.machine.relinked(),
            Event::Claimed(batch) => self.machine.claimed(batch, ids::random_hex(3)),
            Event::Hook(event, reply) => self.driver.hear(&event, reply),
            Event::Attached => self.machine.signal(Signal::Attached, Instant::now()),
            Event::Sending(tell) => drop(tell.send(self.machine.reply_to())),
            Event::Sent(text) => self.machine.sent(text),
            Event::Resized => self.terminal.resize(),
            Event::Exited(status) => {
                // A turn may have ended just before the agent did.
                self.look();
                let last_words = self.terminal.last_words();
                self.ended(match (&self.stopping, status.signal()) {
                    (Some((Then::Restart, _)), _) => RESTARTING.into(),
                    (Some((Then::Quit(_), _)), _) => PANE_CLOSED.into(),
                    (None, Some(signal)) => format!("signal: {signal}"),
                    (None, None) if status.success() || last_words.is_empty() => {
                        format!("status {}", status.exit_code())
                    }
                    (None, None) => format!("status {}: {last_words}", status.exit_code()),
                });
            }
        }
    }

    fn look(&mut self) {
        let now = Instant::now();
        let (screen, keys) = self.terminal.look(now);
        let mut sight = match &self.exited {
            Some(how) => Sight { activity: Activity::Exited(how.clone()), ..Sight::default() },
            None => self.driver.look(&screen, keys, now),
        };
        if self.stopping.is_some() && self.exited.is_none() {
            // Nothing more goes to an agent that is on its way out.
            sight.activity = Activity::Working;
        }
        for signal in self.driver.take_signals() {
            self.spend_launch_prompt(&signal);
            self.machine.signal(signal, now);
        }
        self.machine.look(sight, keys, now);
        // A key that the screen does not show yet may have been the human's own answer.
        let is_due = |(.., since): &mut (_, _, Instant)| !keys.recent || now - *since > VERDICT_PATIENCE;
        for (request_id, allow, _) in self.verdicts.extract_if(.., is_due).collect::<Vec<_>>() {
            self.answer(request_id, allow, &screen, keys);
        }
        while let outputs = self.machine.take_outputs()
            && !outputs.is_empty()
        {
            outputs.into_iter().for_each(|output| self.carry_out(output));
        }

        let clock = Time::now();
        if let Some(status) = self.machine.changed_status(self.driver.via(), now, clock) {
            self.dispatch(Errand::Report(status));
        }
        let glance = self.machine.glance(clock);
        if glance != self.glance {
            (self.config.on_glance)(&glance);
            self.glance = glance;
        }
    }

    /// A first prompt that was one of the arguments must not run again at a restart.
    fn spend_launch_prompt(&mut self, signal: &Signal) {
        if let Signal::Prompt(text) = signal
            && !std::mem::replace(&mut self.has_had_prompt, true)
            && let Some(place) = self.config.args.iter().rposition(|arg| arg.to_string_lossy().trim() == text.trim())
        {
            self.config.args.remove(place);
        }
    }

    fn dispatch(&self, errand: Errand) {
        // The receiver ends only after this sender has.
        let _ = self.errands.send(errand);
    }

    fn carry_out(&mut self, output: Output) {
        match output {
            Output::Report(report) => self.dispatch(Errand::Report(report)),
            Output::Claim(claim) => self.dispatch(Errand::Claim(claim)),
            Output::Answer { text, message_ids } => self.dispatch(Errand::Answer { text, message_ids }),
            Output::Deliver { batch, tag, door } => self.deliver(&batch, &tag, door),
            Output::ClearInput => drop(self.terminal.write(drivers::CLEAR_INPUT.into())),
            // If a key of the human's comes between, the machine tries again.
            Output::Interrupt => drop(self.driver.interrupt().map(|keys| self.terminal.write(keys))),
        }
    }

    fn deliver(&mut self, batch: &Batch, tag: &str, door: Door) {
        let fits = |message: &_, text: &str| door == Door::Direct || self.driver.survives_paste(message, text);
        let prompt = prompt::render(&self.config.agent.handle(), self.config.client.room(), batch, tag, &fits);
        if door == Door::Direct {
            self.driver.submit(prompt, batch.triggers.iter().any(|message| message.sender_type == Role::Human));
        } else if !self.terminal.write(format!("\x1b[200~{prompt}\x1b[201~{}", self.driver.submit_key()).into()) {
            self.machine.signal(Signal::Refused, Instant::now());
        }
    }

    /// Applies the room's answer, but only to the request that it was given for.
    fn answer(&mut self, request_id: String, allow: bool, screen: &Screen, keys: Keys) {
        let Some(permission) = self.machine.permission(&request_id) else {
            return self.machine.settle(request_id, RequestState::Closed);
        };
        let applied = self.driver.answer(permission, allow, screen, keys, &|bytes| self.terminal.write(bytes.into()));
        let state = match (applied, allow) {
            (false, _) => RequestState::Open,
            (true, true) => RequestState::Allowed,
            (true, false) => RequestState::Denied,
        };
        self.machine.settle(request_id, state);
    }
}
