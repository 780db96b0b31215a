//! Bringing agents into an open room.

use std::time::{Duration, Instant};

use agent_room_protocol::{
    Participant, ParticipantId, Role, RunnerKind, Time,
    api::{AgentState, AgentStatus, ConversationChoice, Launch, Member, Registration},
    client::Client,
    ids,
    team::AgentSettings,
    text,
};
use agent_room_relay::{Cli, Program};
use anyhow::{Context, Result, bail, ensure};

use crate::{
    cli::AddArgs,
    config::{
        paths,
        slug::slug,
        team::{Agent, TeamFile},
        trust::Consent,
    },
    discovery::locate::Address,
    launch::{
        jobs::RelayJob,
        pane_start::PaneStartFile,
        tmux::{self, Pane, Session},
    },
};

/// How long a launcher watches for an agent that fails at once, and how long a pane may take to start at all.
const WATCH: Duration = Duration::from_secs(3);
const START_TIMEOUT: Duration = Duration::from_secs(20);

pub fn conversation(resume: bool) -> ConversationChoice {
    if resume { ConversationChoice::Resume } else { ConversationChoice::Fresh }
}

/// Takes the agent's name in the room, so that a mention finds it from the first second. Gives the ticket for its
/// pane, if it is to have one.
pub async fn enrol(
    agent: &Agent,
    client: &Client,
    address: &Address,
    conversation: ConversationChoice,
) -> Result<Option<PaneStartFile>> {
    let (handle, headless) = (agent.handle(), agent.program.headless);
    let is_person = |who: &Participant| who.identifier == handle && who.role == Role::Human && who.is_online();
    if client.status().await?.participants.iter().any(|member| is_person(&member.participant)) {
        bail!("@{handle} is a person in this room; give the agent another name");
    }
    let key = match address {
        Address::Local { key, .. } => key.clone(),
        Address::Remote { .. } if headless => bail!("a headless agent runs on the machine of the room's server"),
        Address::Remote { url, .. } => ids::digest(url, 16),
    };
    let who = Registration {
        identifier: agent.identifier.clone(),
        client: agent.program.cli.name().parse().ok(),
        runner: agent.program.runner(),
        ..Registration::new(agent.name.clone(), Role::Agent)
    };
    let folder = agent.ensure_folder(client.room(), &key)?;
    let shown = folder.as_ref().filter(|_| matches!(address, Address::Local { .. }));
    let settings = AgentSettings { folder: shown.map(|folder| folder.display().to_string()), ..agent.settings.clone() };
    let confirmed = (folder.is_some() && !headless && agent.program.cli.has_tools()).then_some(false);
    let conversation = if folder.is_some() { conversation } else { ConversationChoice::Unchanged };
    let launch = Some(Launch { settings, conversation });
    let enrolment = Registration { mode: agent.mode, confirmed, launch, ..who.clone() };
    let Some(folder) = folder else {
        client.register(&Registration { client: None, runner: RunnerKind::Remote, ..enrolment }).await?;
        return Ok(None);
    };
    let mut job = RelayJob {
        address: address.clone(),
        agent: who,
        program: agent.program.clone(),
        folder,
        resume: None,
        run: None,
    };
    if headless {
        job.file(&key)?;
        return client.register(&enrolment).await.map(|_| None).map_err(Into::into);
    }
    let id = client.register(&enrolment).await?.id;
    if conversation == ConversationChoice::Resume {
        let members = client.status().await?.participants;
        job.resume = members.into_iter().find(|member| member.participant.id == id).and_then(|own| own.conversation);
    }
    let args = std::mem::take(&mut job.program.args);
    PaneStartFile::new("relay", &job, &args).map(Some)
}

/// Titles the panes, and waits until every pane has started and the agents are up, or have at least not failed at once.
pub async fn watch_start(
    client: &Client,
    agents: &[(&Agent, &Pane)],
    tickets: &[PaneStartFile],
    launched: Time,
) -> Result<()> {
    for (agent, pane) in agents {
        pane.set_title(&format!("@{} ({})", agent.handle(), agent.program.cli.name()))?;
    }
    let (start, mut first_seen) = (Instant::now(), vec![None; agents.len()]);
    loop {
        let members = client.status().await?.participants;
        let mut settled = tickets.iter().all(PaneStartFile::has_started);
        for ((agent, pane), seen) in agents.iter().zip(&mut first_seen) {
            let (handle, program) = (agent.handle(), agent.executable());
            // An agent that had exited before keeps its name until the new relay links.
            let is_new = |status: &AgentStatus| status.state != AgentState::Exited || status.since >= launched;
            let member = members
                .iter()
                .find(|member| member.participant.identifier == handle && member.agent.as_ref().is_some_and(is_new));
            match member {
                Some(Member { agent: Some(status), .. }) if status.state == AgentState::Exited => bail!(
                    "@{handle} ({program}) exited at once ({}); run `{program}` by itself to fix that, and try again",
                    status.detail.as_deref().unwrap_or_default()
                ),
                Some(Member { agent: Some(status), participant, .. }) => {
                    settled &= participant.confirmed == Some(true)
                        || status.state != AgentState::Starting
                        || seen.get_or_insert_with(Instant::now).elapsed() > WATCH;
                }
                _ if start.elapsed() > START_TIMEOUT => {
                    bail!("@{handle}'s pane did not start: {}", text::one_line(&pane.text().unwrap_or_default(), 500));
                }
                _ => settled = false,
            }
        }
        if settled || start.elapsed() > START_TIMEOUT * 2 {
            return Ok(());
        }
        tokio::time::sleep(Duration::from_millis(30)).await;
    }
}

/// Starts one agent: in `beside`, or else in a tmux session of its own. Gives the session, if it has a pane.
pub async fn start(agent: &Agent, address: &Address, resume: bool, beside: Option<Session>) -> Result<Option<Session>> {
    let client = address.client()?;
    let owner = ids::digest(&format!("{address:?}"), 16);
    if !agent.program.headless {
        tmux::ensure_installed()?;
    }
    let Some(ticket) = enrol(agent, &client, address, conversation(resume)).await? else { return Ok(None) };
    let mut made = None;
    let launch = async {
        let (launched, argv) = (Time::now(), ticket.argv()?);
        let (session, pane) = match beside {
            Some(session) => session.add(&argv).map(|pane| (session, pane))?,
            None => {
                let session = free_session(agent, client.room(), &owner)?;
                // The name was free, so an agent that is still in that session has exited.
                session.clear();
                let pane = session.create(&owner, &[argv])?.pop().context("tmux made no pane")?;
                (session, pane)
            }
        };
        watch_start(&client, &[(agent, made.insert(pane))], &[ticket], launched).await.map(|()| Some(session))
    };
    let outcome = launch.await;
    if outcome.is_err() {
        made.iter().for_each(Pane::kill);
        // The launch's own error is the one to show.
        let _ = client.leave(&ParticipantId::of(client.room(), &agent.handle())).await;
    }
    outcome
}

/// `agent_room_<handle>`, unless that is another room's or the user's own.
fn free_session(agent: &Agent, room: &str, owner: &str) -> Result<Session> {
    let plain = format!("agent_room_{}", slug(&agent.handle()));
    let is_free = |session: &Session| session.owner().is_none_or(|found| found == owner);
    let session = Session::named(plain.clone())?;
    let session = if is_free(&session) { session } else { Session::named(format!("{plain}_{}", slug(room)))? };
    ensure!(is_free(&session), "the tmux session {} is in use; give the agent another name", session.name);
    Ok(session)
}

/// `add` and `/add`. Returns what to tell the human.
pub async fn add(recruit: AddArgs, address: &Address, consent: Consent) -> Result<String> {
    let agent = recruit.agent(consent)?;
    agent.ensure_installed()?;
    let (handle, client) = (agent.handle(), address.client()?);
    let is_here = |Member { participant: who, .. }: &Member| who.identifier == handle && who.is_online();
    ensure!(
        !client.status().await?.participants.iter().any(is_here),
        "@{handle} is already in the room; for a second one, give a name after {}",
        recruit.what
    );
    let beside = if let Address::Local { key, .. } = address { Session::of_room(key) } else { None };
    let is_apart = beside.is_none();
    let session = start(&agent, address, recruit.outfit.resume, beside).await?;
    let attach = session.filter(|_| is_apart).map(|session| format!("; attach with: {}", session.how_to_attach()));
    Ok(format!("added @{handle} to room {}{}", client.room(), attach.unwrap_or_default()))
}

impl AddArgs {
    /// One from the team file if that has the name, and otherwise a new one of that kind.
    fn agent(&self, consent: Consent) -> Result<Agent> {
        let (wanted, file) = (agent_room_protocol::Handle::typed(&self.what), TeamFile::find(&paths::project()?)?);
        let listed = file.as_ref().map(TeamFile::team).transpose()?.unwrap_or_default().agents;
        let kinds = Cli::offered().into_iter().filter(|cli| !cli.needs_command());
        let kind = kinds.clone().find(|cli| [cli.name(), cli.usual_name()].contains(&&*wanted));
        let mut agent = match (listed.iter().find(|agent| agent.handle() == wanted).zip(file), kind) {
            (Some((agent, file)), _) => file.trusted(consent).map(|_| agent.clone())?,
            (None, Some(cli)) => Agent::new(cli.usual_name().parse()?, Program::new(cli, Vec::new()))?,
            (None, None) => {
                let known =
                    listed.iter().map(|agent| agent.handle().to_string()).chain(kinds.map(|cli| cli.name().into()));
                bail!(
                    "{wanted} is no CLI and is not in the team file; add one of {}",
                    known.collect::<Vec<_>>().join(", ")
                )
            }
        };
        agent.name = self.name.clone().unwrap_or(agent.name);
        agent.program.headless |= self.headless;
        let can_be = !self.headless || agent.program.cli.can_be_headless();
        ensure!(can_be, "{} always has a pane", agent.program.cli.name());
        Ok(self.outfit.apply(agent))
    }
}
