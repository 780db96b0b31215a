//! Starting a relay: its socket, its link to the server, its runner and its session.

use std::{
    env, fs,
    path::{Path, PathBuf},
    time::Duration,
};

use agent_room_protocol::{
    RelayId, RunId, RunnerKind,
    api::Registration,
    client::Client,
    link::{Hello, LINK_VERSION, version_mismatch},
};
use anyhow::{Context, Result, bail};
use rustix::process::Signal;
use tokio::{
    net::UnixListener,
    signal::unix::{SignalKind, signal},
    sync::{mpsc, watch},
    time::timeout,
};
use tracing::{error, info, warn};

use super::{event_loop::Session, viewers::Viewers};
use crate::{
    copies,
    drivers::{Cli, Program, Setup, Surroundings, VersionCheck, nesting_markers},
    events::{self, Event, EventSender, RunnerEvent},
    link,
    runners::{HeadlessRunner, PaneRunner, Runner, ShellRunner},
    sandbox::{Sandbox, ensure_sandbox_works},
    socket::AgentSocket,
    step_outbox::StepOutbox,
};

/// How long the last receipts get to reach the server. If they do not, the server reports their messages as lost.
const FLUSH_TIMEOUT: Duration = Duration::from_millis(500);

pub struct RelayConfig {
    pub client: Client,
    pub agent: Registration,
    pub program: Program,
    /// The id of the conversation that the agent should resume.
    pub resume: Option<String>,
    /// The task run that this relay is started for. A relay for the chat has none.
    pub run: Option<RunId>,
    /// Tells this relay from any other that runs an agent of the same name.
    pub instance: RelayId,
    /// Goes into the environment of the agent's processes, so that they can be found even if the relay is killed.
    pub mark: String,
    /// The agent-room binary, which the agent runs for its MCP server and its hooks.
    pub exe: PathBuf,
    /// A private folder with a short path, for the relay's socket and the driver's files.
    pub folder: PathBuf,
    /// Is called with the agent's one-line status whenever that line changes.
    pub on_status_line: Box<dyn FnMut(&str)>,
}

/// Runs the agent until the room or the terminal closes.
pub async fn run(config: RelayConfig) -> Result<()> {
    info!(
        room = %config.client.room(),
        agent = %config.agent.handle(),
        kind = config.program.cli.name(),
        runner = ?config.program.runner(),
        instance = %config.instance,
        run = ?config.run,
        "relay starting"
    );
    let result = connect_and_serve(config).await;
    match &result {
        Ok(()) => info!("relay exiting"),
        Err(error) => error!("relay exiting: {error:#}"),
    }
    result
}

async fn connect_and_serve(config: RelayConfig) -> Result<()> {
    let RelayConfig { client, agent, program, resume, run, instance, mark, exe, folder, on_status_line } = config;
    let (events, inbox) = events::channel();
    forward_unix_signals(&events)?;

    fs::create_dir_all(copies::folder_in(&folder))?;
    let sandbox = sandbox_of(&program, &exe, &folder)?;
    let socket_path = folder.join("relay");
    let listener =
        UnixListener::bind(&socket_path).with_context(|| format!("cannot listen at {}", socket_path.display()))?;

    let agent = Registration { runner: program.runner(), ..agent };
    let hello = Hello { version: LINK_VERSION, agent: agent.clone(), instance: instance.clone(), rejoin: false, run };
    if let Some(mismatch) = version_mismatch(client.server_info().await?.link_version) {
        bail!(mismatch);
    }
    let frames = client.link(&hello).await?;
    let setup = Setup {
        handle: agent.handle(),
        mark,
        exe,
        folder: folder.clone(),
        socket: socket_path,
        nesting_markers: nesting_markers(),
        sandbox,
        permissions: program.permissions,
        endpoint: program.endpoint.clone(),
    };
    let socket = AgentSocket { client: client.clone(), agent, instance: instance.clone(), events: events.clone() };
    tokio::spawn(socket.serve(listener));
    tokio::spawn(link::receive_commands(client.clone(), hello.clone(), frames, events.clone()));

    let version_check = VersionCheck::new(program.cli, setup.clone());
    let runner = open_runner(program, setup, resume, events.clone())?;
    let (call_sender, calls) = mpsc::unbounded_channel();
    let screens = watch::Sender::default();
    tokio::spawn(link::send_screens(client.clone(), instance, screens.subscribe()));
    let steps = StepOutbox::default();
    let viewers = Viewers::new(on_status_line, screens);
    let session = Session::new(&hello, client.room(), runner, call_sender, steps.clone(), viewers);
    let making_calls = tokio::spawn(link::make_calls(client, hello, folder, calls, steps, version_check, events));

    let result = session.serve(inbox).await;
    if timeout(FLUSH_TIMEOUT, making_calls).await.is_err() {
        warn!("the last reports may not have reached the server");
    }
    result
}

fn sandbox_of(program: &Program, exe: &Path, relay_folder: &Path) -> Result<Option<Sandbox>> {
    let Some(grants) = program.sandbox.clone() else { return Ok(None) };
    let folder = env::current_dir().context("its folder has gone")?;
    ensure_sandbox_works(env::var_os("PATH").as_deref(), &folder).context("it cannot have its sandbox")?;
    Ok(Some(Sandbox {
        grants,
        folder,
        exe: exe.into(),
        environment: env::vars_os().collect(),
        relay_folder: Some(relay_folder.into()),
        own_cli: program.cli.state(),
        other_clis: Cli::states_of_others(Some(program.cli)),
    }))
}

fn open_runner(
    mut program: Program,
    setup: Setup,
    resume: Option<String>,
    events: EventSender,
) -> Result<Box<dyn Runner>> {
    let folder = env::current_dir().context("its folder has gone")?;
    let surroundings =
        Surroundings { folder: &folder, environment: &setup.environment(), is_headless: program.headless };
    program.apply_level(surroundings, &setup.folder)?;
    match program.runner() {
        RunnerKind::Headless => Ok(Box::new(HeadlessRunner::new(program, setup, resume, events)?)),
        RunnerKind::Shell => Ok(Box::new(ShellRunner::open(program, setup, events)?)),
        RunnerKind::Pane => Ok(Box::new(PaneRunner::open(program, setup, resume, events)?)),
        kind @ (RunnerKind::Unmanaged | RunnerKind::Remote) => bail!("a relay cannot run an agent that is {kind:?}"),
    }
}

fn forward_unix_signals(events: &EventSender) -> Result<()> {
    // A relay that was stopped has missed the resizes of that time.
    for kind in [SignalKind::window_change(), SignalKind::from_raw(Signal::CONT.as_raw())] {
        let mut signals = signal(kind)?;
        let events = events.clone();
        tokio::spawn(async move {
            while signals.recv().await.is_some() {
                events.send_to_runner(RunnerEvent::Resized);
            }
        });
    }
    for kind in [SignalKind::hangup(), SignalKind::terminate(), SignalKind::interrupt(), SignalKind::quit()] {
        let mut signals = signal(kind)?;
        let events = events.clone();
        tokio::spawn(async move {
            while signals.recv().await.is_some() {
                info!(signal = kind.as_raw_value(), "received a signal to quit");
                events.send(Event::Quit(None));
            }
        });
    }
    Ok(())
}
