//! The internal routes by which a relay gets orders and mail, and reports back.

use std::{
    io,
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering},
    },
    time::Duration,
};

use agent_room_protocol::{
    RelayId, RunnerKind,
    api::{ActionSummary, Registration},
    link::{Batch, Claim, Hello, RelayCommand, Report, ScreenContents},
    tasks::ToolCall,
};
use axum::{Extension, Json, response::Response};
use serde_json::json;
use tokio::sync::{broadcast, oneshot};

use super::{
    Answer, Caller, blocking,
    extract::{Id, InRoom, JsonBody},
    streams::Frames,
};
use crate::server::{error::ApiError, lifetime::User, open_room::OpenRoom};
use agent_room_room::LinkId;

/// How long a relay whose link has dropped has to make a new one.
const LINK_GRACE: Duration = Duration::from_secs(2);

static LINKS: AtomicU64 = AtomicU64::new(1);

pub async fn link(
    InRoom(room): InRoom,
    Extension(caller): Extension<Caller>,
    JsonBody(hello): JsonBody<Hello>,
) -> Result<Response, ApiError> {
    let hello = Hello { agent: Registration { runner: hello.agent.runner, ..caller.vet(hello.agent)? }, ..hello };
    let headless = hello.agent.runner == RunnerKind::Headless;
    let (tell, answer) = oneshot::channel();
    // In a task from the start, so that a link is tidied up even if its relay dies before it has the answer.
    tokio::spawn(async move {
        let (link, orders) = (LinkId(LINKS.fetch_add(1, Ordering::Relaxed)), room.relay_commands.subscribe());
        match room.writer.act(move |room| room.link(link, hello)).await {
            Ok(()) => {
                let (frames, response) = Frames::open();
                drop(tell.send(Ok(response)));
                let _user = room.add_user(if headless { User::HeadlessRelay } else { User::TerminalRelay });
                hold(&room, link, orders, frames).await;
            }
            Err(refusal) => drop(tell.send(Err(refusal))),
        }
        room.writer.tell(move |room| room.link_dropped(link));
        room.give_up_after(LINK_GRACE, link);
    });
    answer.await.map_err(|error| ApiError::Unavailable(error.to_string()))?
}

async fn hold(
    room: &OpenRoom,
    link: LinkId,
    mut orders: broadcast::Receiver<(LinkId, RelayCommand)>,
    mut frames: Frames,
) {
    let mut head = room.head.subscribe();
    loop {
        let next = async {
            tokio::select! {
                order = orders.recv() => order.ok(),
                _ = head.wait_for(|head| !head.is_open()) => Some((link, RelayCommand::Close)),
            }
        };
        // A relay that has fallen behind its orders loses the link, and is told how things stand on the next.
        let Some((to, order)) = frames.idle_until(next).await.flatten() else { break };
        if to == link {
            frames.send(format!("data: {}\n\n", json!(order))).await;
            if order == RelayCommand::Close {
                // The relay hangs up once its agent has gone.
                frames.idle_until(std::future::pending::<()>()).await;
                break;
            }
        }
    }
}

pub async fn report(
    InRoom(room): InRoom,
    Extension(caller): Extension<Caller>,
    Id(instance): Id<RelayId>,
    JsonBody(report): JsonBody<Report>,
) -> Answer<()> {
    room.writer
        .act(move |room| caller.may_be(&room.agent_of_relay(&instance)?).and_then(|()| room.report(&instance, report)))
        .await
        .map(Json)
}

pub async fn claim(
    InRoom(room): InRoom,
    Extension(caller): Extension<Caller>,
    Id(instance): Id<RelayId>,
    JsonBody(claim): JsonBody<Claim>,
) -> Answer<Batch> {
    let claimed = room
        .writer
        .act(move |room| caller.may_be(&room.agent_of_relay(&instance)?).and_then(|()| room.claim(&instance, &claim)))
        .await?;
    blocking(move || {
        let triggers = claimed.triggers.iter().map(|seq| room.log.message_at(*seq)).collect::<io::Result<_>>()?;
        let recent = room.log.messages_back(claimed.context_up_to).map_while(Result::ok);
        let after = claimed.context_after;
        Ok(Json(claimed.into_batch(triggers, recent.take_while(|(seq, _)| *seq > after))))
    })
    .await
}

pub async fn tool(
    InRoom(room): InRoom,
    Extension(caller): Extension<Caller>,
    Id(instance): Id<RelayId>,
    JsonBody(call): JsonBody<ToolCall>,
) -> Answer<ActionSummary> {
    let used = room
        .writer
        .act(move |room| caller.may_be(&room.agent_of_relay(&instance)?).and_then(|()| room.use_tool(&instance, call)));
    used.await.map(|summary| Json(ActionSummary { summary }))
}

pub async fn screen(
    InRoom(room): InRoom,
    Extension(caller): Extension<Caller>,
    Id(instance): Id<RelayId>,
    JsonBody(picture): JsonBody<ScreenContents>,
) -> Answer<()> {
    let agent = room.writer.act(move |room| room.agent_of_relay(&instance)).await?;
    caller.may_be(&agent)?;
    room.screens.send_modify(|screens| drop(screens.insert(agent, Arc::new(picture))));
    Ok(Json(()))
}
