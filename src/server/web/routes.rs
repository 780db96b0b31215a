//! The routes that the web UI needs beyond the public ones. All of these are internal.

use std::sync::Arc;

use agent_room_protocol::api::MAX_ATTACHMENT_BYTES;
use axum::{
    Router,
    extract::DefaultBodyLimit,
    middleware::from_fn,
    routing::{get, post},
};

use super::{archives, composer, files, history, live, notifications, search, session, starting};
use crate::server::{app::App, http::sockets};

/// The files hold nothing of any room, and a link has its own secret, so these need no token.
pub fn public_routes() -> Router<Arc<App>> {
    Router::new()
        .route("/", get(files::index))
        .route("/web/{*path}", get(files::asset))
        .route("/in/{code}", get(session::sign_in))
}

pub fn owner_page_routes() -> Router<Arc<App>> {
    Router::new()
        .route("/rooms/{room}/page/link", post(session::issue_link))
        .route("/rooms/{room}/page/recheck", post(live::recheck))
}

pub fn browser_page_routes() -> Router<Arc<App>> {
    let render_markdown = post(composer::render_markdown).layer(DefaultBodyLimit::max(MAX_ATTACHMENT_BYTES));
    Router::new()
        .route("/page", get(session::describe))
        .route("/rooms/{room}/page/live", get(live::follow).layer(from_fn(sockets::upgrade_if_asked)))
        .route("/rooms/{room}/page/entries", get(history::page))
        .route("/rooms/{room}/page/news", get(notifications::news))
        .route("/rooms/{room}/page/markdown", render_markdown)
        .route("/rooms/{room}/page/highlight", post(composer::highlight_code))
        .route("/rooms/{room}/page/command", post(composer::run_command))
        .route("/rooms/{room}/page/keys", post(composer::press_keys))
        .route("/rooms/{room}/page/agents", get(starting::list_agents).post(starting::add_agent))
        .route("/rooms/{room}/page/task-defaults", get(starting::task_defaults))
        .route("/rooms/{room}/page/archives", get(archives::list))
        .route("/rooms/{room}/page/archive", get(archives::read))
        .route("/rooms/{room}/page/hits", get(search::search))
}
