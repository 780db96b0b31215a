//! The HTTP routes. docs/http.md describes the public ones.

mod control;
pub(super) mod extract;
mod messages;
mod participants;
mod relays;
pub(super) mod streams;
mod tasks;

use std::sync::Arc;

use agent_room_protocol::api::{ControlAction, MAX_ATTACHMENT_BYTES, MAX_JSON_BYTES, ServerInfo};
use axum::{
    Extension, Json, Router,
    extract::{DefaultBodyLimit, State},
    middleware::from_fn_with_state,
    routing::{delete, get, patch, post},
};
use serde_json::json;
use tasks::Action;

use super::{
    app::App,
    auth::{
        caller::{self, Caller},
        sites,
    },
    error::ApiError,
    web,
};

pub(super) type Answer<T> = Result<Json<T>, ApiError>;

pub fn router(app: Arc<App>) -> Router {
    // Those of agent-room-cli, and the one by which its commands learn the default room.
    let waivable = Router::new()
        .route("/server", get(server))
        .route("/rooms/{room}", get(messages::snapshot))
        .route("/rooms/{room}/participants", post(participants::register))
        .route("/rooms/{room}/participants/{id}", delete(participants::leave))
        .route("/rooms/{room}/participants/{id}/mode", patch(participants::set_mode))
        .route("/rooms/{room}/messages", get(messages::page).post(messages::post))
        .route("/rooms/{room}/events", get(messages::events))
        .route("/rooms/{room}/stream", get(streams::follow))
        .route_layer(from_fn_with_state(Arc::clone(&app), caller::token_unless_waived));
    let steer = |action| post(move |room, target| control::steer(room, action, target));
    let order = |action| post(move |room, number, body| tasks::order(room, number, action, body));
    let owners = Router::new()
        .route("/rooms/{room}/status", get(participants::status))
        .route("/rooms/{room}/search", get(messages::search))
        .route("/rooms/{room}/messages/{id}", get(messages::part))
        .route("/rooms/{room}/attachments", post(messages::attach).layer(DefaultBodyLimit::max(MAX_ATTACHMENT_BYTES)))
        .route("/rooms/{room}/interrupt", steer(ControlAction::Interrupt))
        .route("/rooms/{room}/restart", steer(ControlAction::Restart))
        .route("/rooms/{room}/continue", steer(ControlAction::Continue))
        .route("/rooms/{room}/force", steer(ControlAction::Force))
        .route("/rooms/{room}/remove", steer(ControlAction::Remove))
        .route("/rooms/{room}/requests/{id}", post(control::answer))
        .route("/rooms/{room}/tasks", get(tasks::list).post(tasks::open))
        .route("/rooms/{room}/tasks/{id}", get(tasks::show))
        .route("/rooms/{room}/tasks/{id}/note", order(Action::Note))
        .route("/rooms/{room}/tasks/{id}/answer", order(Action::Answer))
        .route("/rooms/{room}/tasks/{id}/rerun", order(Action::Rerun))
        .route("/rooms/{room}/tasks/{id}/cancel", order(Action::Cancel))
        .route("/rooms/{room}/tasks/{id}/close", order(Action::Close))
        .route("/rooms/{room}/tasks/{id}/diff", get(tasks::diff))
        .route("/rooms/{room}/tasks/{id}/undo", post(tasks::undo))
        .route("/rooms/{room}/board", get(tasks::board))
        .route("/rooms/{room}/flows", get(tasks::flows))
        .route("/rooms/{room}/archive", post(control::archive))
        .route("/rooms/{room}/close", post(control::close))
        // The rest are internal.
        .route("/rooms/{room}/rules", post(control::set_rules))
        .route("/rooms/{room}/stay", post(control::stay))
        .route("/rooms/{room}/prompt", get(streams::follow_as_prompt))
        .route("/rooms/{room}/relays", post(relays::link))
        .route("/rooms/{room}/relays/{id}/report", post(relays::report))
        .route("/rooms/{room}/relays/{id}/claim", post(relays::claim))
        .route("/rooms/{room}/relays/{id}/tool", post(relays::tool))
        .route(
            "/rooms/{room}/relays/{id}/screen",
            post(relays::screen).layer(DefaultBodyLimit::max(MAX_ATTACHMENT_BYTES)),
        )
        .merge(web::guarded())
        .route_layer(from_fn_with_state(Arc::clone(&app), caller::token));
    let unknown = async || ApiError::NotFound("there is no such route".into());
    Router::new()
        .route("/health", get(async || Json(json!({"ok": true}))))
        .merge(web::open())
        .merge(waivable)
        .merge(owners)
        .fallback(unknown)
        .method_not_allowed_fallback(unknown)
        .layer(DefaultBodyLimit::max(MAX_JSON_BYTES))
        .layer(from_fn_with_state(Arc::clone(&app), sites::no_others))
        .with_state(app)
}

async fn server(State(app): State<Arc<App>>, Extension(caller): Extension<Caller>) -> Json<ServerInfo> {
    let room = if let Caller::Agent(grant) = caller { grant.room } else { app.config.room.clone() };
    Json(ServerInfo { version: env!("CARGO_PKG_VERSION").into(), room })
}

/// Runs file work that may be slow, so that it holds up no other request.
pub(super) async fn blocking<T: Send + 'static>(
    work: impl FnOnce() -> Result<T, ApiError> + Send + 'static,
) -> Result<T, ApiError> {
    tokio::task::spawn_blocking(work).await.map_err(|error| ApiError::Unavailable(error.to_string()))?
}
