//! Starting one agent in an open room, and watching that it comes up.

use std::{
    mem,
    time::{Duration, Instant},
};

use agent_room_protocol::{
    ParticipantId, Time,
    api::{AgentState, ConversationChoice, Member},
    client::Client,
    ids, text,
};
use anyhow::{Context, Result, bail, ensure};

use super::{
    enrolment::Enrolment,
    jobs::RelayJob,
    pane_start::PaneStartFile,
    tmux::{Pane, Session},
};
use crate::{
    config::{slug::slug, team::Agent},
    discovery::Address,
};

/// How long a launcher watches for an agent that fails at once.
const EARLY_FAILURE_WINDOW: Duration = Duration::from_secs(3);
/// How long a pane may take to start its relay.
const START_TIMEOUT: Duration = Duration::from_secs(20);
const POLL_INTERVAL: Duration = Duration::from_millis(30);

/// Takes the agent's name in the room. Returns the job of its relay, if it is to have a terminal.
pub async fn enrol(agent: &Agent, client: &Client, address: &Address, resume: bool) -> Result<Option<RelayJob>> {
    let conversation = if resume { ConversationChoice::Resume } else { ConversationChoice::Fresh };
    let enrolment = Enrolment::prepare(agent, address, &client.status().await?.participants, conversation)?;
    let id = client.register(&enrolment.registration).await?.id;
    let Some(mut job) = enrolment.pane_job else { return Ok(None) };
    if resume {
        let member = client.status().await?.participants.into_iter().find(|member| member.participant.id == id);
        job.resume = member.and_then(|member| member.conversation);
    }
    Ok(Some(job))
}

pub fn pane_start_file(mut job: RelayJob) -> Result<PaneStartFile> {
    let args = mem::take(&mut job.program.args);
    PaneStartFile::new("relay", &job, &args)
}

/// Starts one agent in `room_session`, or else in a tmux session of its own. Returns the session if it has a pane.
pub async fn start(
    agent: &Agent,
    address: &Address,
    resume: bool,
    room_session: Option<Session>,
) -> Result<Option<Session>> {
    let client = address.client()?;
    let Some(job) = enrol(agent, &client, address, resume).await? else { return Ok(None) };
    let started = start_in_pane(agent, address, &client, job, room_session).await;
    if started.is_err() {
        // The launch's own error is the one to show.
        let _ = client.leave(&ParticipantId::of(client.room(), &agent.handle())).await;
    }
    started.map(Some)
}

async fn start_in_pane(
    agent: &Agent,
    address: &Address,
    client: &Client,
    job: RelayJob,
    room_session: Option<Session>,
) -> Result<Session> {
    let start_file = pane_start_file(job)?;
    let launched_at = Time::now();
    let argv = start_file.argv()?;
    let (pane, session) = match room_session {
        Some(session) => (session.add(&argv)?, session),
        None => {
            // The room's key is not used here, because that marks the session which has the room's prompt.
            let owner = ids::digest(&format!("{}\n{}", address.key(), address.room()), 16);
            let session = free_session(agent, client.room(), &owner)?;
            // The agent's name was free, so an agent that is still in that session has exited.
            session.clear();
            (session.create(&owner, &[argv])?.pop().context("tmux made no pane")?, session)
        }
    };
    let watched = watch_start(client, &[(agent, &pane)], &[start_file], launched_at).await;
    if watched.is_err() {
        pane.kill();
    }
    watched.map(|()| session)
}

/// `agent_room_<handle>`, or with the room's name added if that session is another room's or the user's own.
fn free_session(agent: &Agent, room: &str, owner: &str) -> Result<Session> {
    let usual_name = format!("agent_room_{}", slug(&agent.handle()));
    let mut session = Session::named(usual_name.clone())?;
    if !is_free_for(&session, owner) {
        session = Session::named(format!("{usual_name}_{}", slug(room)))?;
    }
    ensure!(is_free_for(&session, owner), "the tmux session {} is in use; give the agent another name", session.name);
    Ok(session)
}

fn is_free_for(session: &Session, owner: &str) -> bool {
    session.owner().is_none_or(|found| found == owner)
}

/// Titles the panes, and waits until every pane has started and every agent is up or has at least not failed at once.
pub async fn watch_start(
    client: &Client,
    agents: &[(&Agent, &Pane)],
    start_files: &[PaneStartFile],
    launched_at: Time,
) -> Result<()> {
    let mut starts = Vec::new();
    for (agent, pane) in agents {
        pane.set_title(&format!("@{} ({})", agent.handle(), agent.program.cli.name()))?;
        starts.push(AgentStart { agent, pane, launched_at, watched_since: Instant::now(), linked_at: None });
    }
    let deadline = Instant::now() + START_TIMEOUT * 2;
    loop {
        let members = client.status().await?.participants;
        let mut are_all_up = start_files.iter().all(PaneStartFile::has_started);
        for start in &mut starts {
            are_all_up &= start.check(&members)?;
        }
        if are_all_up || Instant::now() > deadline {
            return Ok(());
        }
        tokio::time::sleep(POLL_INTERVAL).await;
    }
}

struct AgentStart<'a> {
    agent: &'a Agent,
    pane: &'a Pane,
    launched_at: Time,
    watched_since: Instant,
    /// When its relay was first seen in the room.
    linked_at: Option<Instant>,
}

impl AgentStart<'_> {
    /// Returns whether the agent needs no more watching, or an error if it has failed.
    fn check(&mut self, members: &[Member]) -> Result<bool> {
        let handle = self.agent.handle();
        let mut namesakes = members.iter().filter(|member| member.participant.identifier == handle);
        let linked = namesakes.find_map(|member| Some((&member.participant, member.agent.as_ref()?)));
        // An agent that had exited before this launch keeps its name until the new relay links.
        let linked =
            linked.filter(|(_, status)| status.state != AgentState::Exited || status.since >= self.launched_at);
        let Some((participant, status)) = linked else {
            if self.watched_since.elapsed() > START_TIMEOUT {
                let screen = text::one_line(&self.pane.text().unwrap_or_default(), 500);
                bail!("@{handle}'s pane did not start: {screen}");
            }
            return Ok(false);
        };
        if status.state == AgentState::Exited {
            let program = self.agent.executable();
            let how = status.detail.as_deref().unwrap_or_default();
            bail!("@{handle} ({program}) exited at once ({how}); run `{program}` by itself to fix that, and try again");
        }
        let has_survived = self.linked_at.get_or_insert_with(Instant::now).elapsed() > EARLY_FAILURE_WINDOW;
        Ok(participant.confirmed == Some(true) || status.state != AgentState::Starting || has_survived)
    }
}
