//! The relay's private socket: the only way to the room that an agent is given.
//!
//! Through it the agent can read its own room, post as itself and use the tools for tasks, and its hooks can report. It
//! can do nothing else, so it cannot approve a request or pass for the human.

use std::time::Duration;

use agent_room_protocol::{
    RelayId,
    api::{ActionSummary, Envelope, MAX_ATTACHMENT_BYTES, NewMessage, Posted, Registration, ServerInfo},
    client::{Client, Error},
    tasks::ToolCall,
};
use axum::{
    Json, Router,
    body::Body,
    extract::{DefaultBodyLimit, Path, Query, State},
    http::{HeaderMap, StatusCode},
    response::{IntoResponse, Response},
    routing::{get, post},
};
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::{net::UnixListener, sync::oneshot};

use crate::{
    runners::RunnerEvent,
    session::{Event, Events},
};

#[derive(Clone)]
pub struct Socket {
    pub client: Client,
    pub agent: Registration,
    pub instance: RelayId,
    pub events: Events,
}

impl Socket {
    pub async fn serve(self, listener: UnixListener) {
        let routes = Router::new()
            .route("/hook", post(hook))
            .route("/attached", post(attached))
            .route("/tool", post(tool))
            .route("/server", get(server))
            .route("/rooms/{room}/{*rest}", get(read).post(write))
            .fallback(async || forbidden())
            .method_not_allowed_fallback(async || forbidden())
            .layer(DefaultBodyLimit::max(MAX_ATTACHMENT_BYTES));
        // axum retries a failed accept by itself, so this never ends.
        let _ = axum::serve(listener, routes.with_state(self)).await;
    }

    async fn post_as_agent(&self, NewMessage { envelope, content }: NewMessage) -> Result<Json<Posted>, ApiError> {
        let (tell, reply_to) = oneshot::channel();
        self.events.send(Event::Sending(tell));
        let envelope = Envelope {
            reply_to: reply_to.await.ok().flatten().and_then(|id| id.parse().ok()),
            client_key: envelope.client_key,
            quoted_from: envelope.quoted_from,
            ..Envelope::from_sender(self.client.room(), &self.agent)
        };
        let message = NewMessage { envelope, content };
        let posted = self.client.post(&message).await;
        self.events.send(Event::Sent(posted.is_ok().then_some(message.content)));
        Ok(Json(posted?))
    }
}

struct ApiError(StatusCode, String);

impl IntoResponse for ApiError {
    fn into_response(self) -> Response {
        (self.0, Json(json!({ "error": self.1 }))).into_response()
    }
}

impl From<Error> for ApiError {
    fn from(error: Error) -> Self {
        let status = if let Error::Refused { status: status @ 400.., .. } = error { status } else { 502 };
        Self(StatusCode::from_u16(status).unwrap_or(StatusCode::BAD_GATEWAY), error.to_string())
    }
}

fn forbidden() -> ApiError {
    ApiError(StatusCode::FORBIDDEN, "only the human can do that; an agent can read its own room and post to it".into())
}

#[derive(Deserialize)]
struct Wait {
    /// For a caller whose own requests time out.
    seconds: Option<u64>,
}

/// Hands a hook's event to the driver, and waits for as long as the driver holds on to the answer.
async fn hook(State(socket): State<Socket>, Query(wait): Query<Wait>, Json(event): Json<Value>) -> Json<Value> {
    let (reply, answer) = oneshot::channel();
    socket.events.send(Event::Runner(RunnerEvent::Hook(event, reply)));
    let answer = tokio::time::timeout(wait.seconds.map_or(Duration::MAX, Duration::from_secs), answer).await;
    Json(answer.ok().and_then(Result::ok).unwrap_or(Value::Null))
}

async fn attached(State(socket): State<Socket>) -> Json<()> {
    socket.events.send(Event::Attached);
    Json(())
}

async fn tool(State(socket): State<Socket>, Json(call): Json<ToolCall>) -> Result<Json<ActionSummary>, ApiError> {
    Ok(Json(socket.client.use_tool(&socket.instance, &call).await?))
}

async fn server(State(socket): State<Socket>) -> Json<ServerInfo> {
    Json(ServerInfo { version: env!("CARGO_PKG_VERSION").into(), room: socket.client.room().clone() })
}

async fn read(
    State(socket): State<Socket>,
    Path((room, rest)): Path<(String, String)>,
    Query(query): Query<Vec<(String, String)>>,
    headers: HeaderMap,
) -> Result<Response, ApiError> {
    let path: Vec<&str> = rest.split('/').collect();
    if room != **socket.client.room()
        || !matches!(path[..], ["status" | "stream" | "messages" | "search"] | ["messages", _])
    {
        return Err(forbidden());
    }
    let last_event = headers.get("last-event-id").and_then(|id| id.to_str().ok());
    Ok(Body::from_stream(socket.client.forward(&path, &query, last_event).await?.bytes_stream()).into_response())
}

async fn write(
    State(socket): State<Socket>,
    Path((room, rest)): Path<(String, String)>,
    envelope: Result<Query<Envelope>, axum::extract::rejection::QueryRejection>,
    body: String,
) -> Result<Json<Posted>, ApiError> {
    let message = match (room == **socket.client.room(), rest.as_str(), envelope) {
        (true, "messages", _) => {
            serde_json::from_str(&body).map_err(|error| ApiError(StatusCode::BAD_REQUEST, error.to_string()))?
        }
        (true, "attachments", Ok(Query(envelope))) => NewMessage { envelope, content: body },
        _ => return Err(forbidden()),
    };
    socket.post_as_agent(message).await
}
