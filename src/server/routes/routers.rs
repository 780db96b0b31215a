//! One router for each kind of caller. A new route goes into the owner's, and is closed to every other caller until
//! it is added to that caller's router too.

use std::sync::Arc;

use agent_room_protocol::{
    api::{ControlAction, MAX_ATTACHMENT_BYTES},
    json_size::MAX_ESCAPED_JSON_BYTES,
};
use axum::{
    Json, Router,
    extract::{DefaultBodyLimit, Extension, Request, State},
    middleware::{Next, from_fn, map_response},
    response::{IntoResponse, Response},
    routing::{MethodRouter, delete, get, patch, post},
};
use serde_json::json;
use tower::ServiceExt;

use super::{changes, control, events, files, messages, participants, relays, tasks};
use crate::server::{
    app::App,
    auth::{caller::Caller, sites::Site},
    error::ApiError,
    http::{caching::forbid_caching, extract::TakesLargeBody},
    web,
};

type Routes = Router<Arc<App>>;

/// These routes hold nothing of any room, so every caller has them.
fn public_routes() -> Routes {
    Router::new().route("/health", get(async || Json(json!({"ok": true})))).merge(web::public_routes())
}

/// What `--unsafe-no-auth` opens: the routes of agent-room-cli, and the one by which commands learn the default room.
fn no_auth_routes() -> Routes {
    Router::new()
        .route("/server", get(control::server_info))
        .route("/rooms/{room}", get(messages::room_snapshot))
        .route("/rooms/{room}/participants", post(participants::register))
        .route("/rooms/{room}/participants/{id}", delete(participants::leave))
        .route("/rooms/{room}/participants/{id}/mode", patch(participants::set_mode))
        .route("/rooms/{room}/messages", get(messages::list).post(messages::post))
        .route("/rooms/{room}/events", get(events::list))
        .route("/rooms/{room}/stream", get(events::stream))
}

/// Every route that needs a token.
fn owner_routes() -> Routes {
    no_auth_routes()
        .route("/rooms/{room}/status", get(participants::status))
        .route("/rooms/{room}/search", get(messages::search))
        .route("/rooms/{room}/messages/{id}", get(messages::read_part))
        .route("/rooms/{room}/attachments", with_large_body(post(messages::post_attachment)))
        .route("/rooms/{room}/files", post(files::upload))
        .route("/rooms/{room}/files/{id}", get(files::download))
        .route("/rooms/{room}/interrupt", control::route(ControlAction::Interrupt))
        .route("/rooms/{room}/end-turn", control::route(ControlAction::EndTurn))
        .route("/rooms/{room}/steer", control::route(ControlAction::Steer))
        .route("/rooms/{room}/restart", control::route(ControlAction::Restart))
        .route("/rooms/{room}/continue", control::route(ControlAction::Continue))
        .route("/rooms/{room}/force", control::route(ControlAction::Force))
        .route("/rooms/{room}/remove", control::route(ControlAction::Remove))
        .route("/rooms/{room}/requests/{id}", post(control::answer_request))
        .route("/rooms/{room}/allow-rules", get(control::allow_rules))
        .route("/rooms/{room}/allow-rules/{id}", delete(control::revoke_rule))
        .route("/rooms/{room}/board", get(tasks::board))
        .route("/rooms/{room}/archive", post(control::archive))
        .route("/rooms/{room}/close", post(control::close))
        .merge(task_routes())
        // The rest are internal.
        .route("/rooms/{room}/rules", post(control::set_limits))
        .route("/rooms/{room}/tasks/{id}/resume", post(tasks::resume))
        .route("/rooms/{room}/agent-command", post(control::queue_agent_command))
        .route("/rooms/{room}/agents", with_large_body(post(participants::bring_agents)))
        .route("/rooms/{room}/stay", post(control::stay))
        .route("/rooms/{room}/changes", get(changes::stream))
        .route("/rooms/{room}/prompt", get(events::stream_for_prompt))
        .route("/rooms/{room}/prompt/guest", get(events::stream_for_guest))
        .merge(relay_routes())
        .merge(web::owner_page_routes())
        .merge(web::browser_page_routes())
}

/// An agent on another machine reads, posts and runs its relay. The handlers keep it to its own name.
fn agent_routes() -> Routes {
    Router::new()
        .route("/server", get(control::server_info))
        .route("/rooms/{room}/status", get(participants::status))
        .route("/rooms/{room}/stream", get(events::stream))
        .route("/rooms/{room}/search", get(messages::search))
        .route("/rooms/{room}/messages", get(messages::list).post(messages::post))
        .route("/rooms/{room}/messages/{id}", get(messages::read_part))
        .route("/rooms/{room}/attachments", with_large_body(post(messages::post_attachment)))
        .route("/rooms/{room}/files/{id}", get(files::download))
        .route("/rooms/{room}/participants", post(participants::register))
        .route("/rooms/{room}/participants/{id}", delete(participants::leave))
        .merge(relay_routes())
}

/// What the web UI uses. Its only stream is one that ends when the browser is signed out, and it cannot let another
/// browser in.
fn browser_routes() -> Routes {
    Router::new()
        .route("/rooms/{room}/messages", post(messages::post))
        .route("/rooms/{room}/messages/{id}", get(messages::read_part))
        .route("/rooms/{room}/attachments", with_large_body(post(messages::post_attachment)))
        .route("/rooms/{room}/files", post(files::upload))
        .route("/rooms/{room}/files/{id}", get(files::download))
        .route("/rooms/{room}/participants/{id}/mode", patch(participants::set_mode))
        .route("/rooms/{room}/interrupt", control::route(ControlAction::Interrupt))
        .route("/rooms/{room}/end-turn", control::route(ControlAction::EndTurn))
        .route("/rooms/{room}/steer", control::route(ControlAction::Steer))
        .route("/rooms/{room}/restart", control::route(ControlAction::Restart))
        .route("/rooms/{room}/continue", control::route(ControlAction::Continue))
        .route("/rooms/{room}/requests/{id}", post(control::answer_request))
        .merge(task_routes())
        .merge(web::browser_page_routes())
}

/// For the owner and for browsers.
fn task_routes() -> Routes {
    Router::new()
        .route("/rooms/{room}/flows", get(tasks::flows))
        .route("/rooms/{room}/tasks", get(tasks::list).post(tasks::open))
        .route("/rooms/{room}/tasks/{id}", get(tasks::show))
        .route("/rooms/{room}/tasks/{id}/log", get(tasks::log))
        .route("/rooms/{room}/tasks/{id}/note", post(tasks::note))
        .route("/rooms/{room}/tasks/{id}/steer", post(tasks::steer))
        .route("/rooms/{room}/tasks/{id}/answer", post(tasks::answer))
        .route("/rooms/{room}/tasks/{id}/rerun", post(tasks::rerun))
        .route("/rooms/{room}/tasks/{id}/cancel", post(tasks::cancel))
        .route("/rooms/{room}/tasks/{id}/close", post(tasks::close))
        .route("/rooms/{room}/tasks/{id}/land", post(tasks::land))
        .route("/rooms/{room}/tasks/{id}/diff", get(tasks::diff))
        .route("/rooms/{room}/tasks/{id}/undo", post(tasks::undo))
        .route("/rooms/{room}/tasks/{id}/redo", post(tasks::redo))
}

/// For the owner and for agents.
fn relay_routes() -> Routes {
    Router::new()
        .route("/rooms/{room}/relays", post(relays::link))
        .route("/rooms/{room}/relays/{id}/report", with_large_body(post(relays::report)))
        .route("/rooms/{room}/relays/{id}/steps", with_large_body(post(relays::report_steps)))
        .route("/rooms/{room}/relays/{id}/claim", post(relays::claim))
        .route("/rooms/{room}/relays/{id}/tool", post(relays::use_tool))
        .route("/rooms/{room}/relays/{id}/screen", with_large_body(post(relays::show_screen)))
}

fn with_large_body(route: MethodRouter<Arc<App>>) -> MethodRouter<Arc<App>> {
    route.layer((DefaultBodyLimit::max(MAX_ATTACHMENT_BYTES), Extension(TakesLargeBody)))
}

struct Routers {
    app: Arc<App>,
    owner: Router,
    agent: Router,
    browser: Router,
    anonymous: Router,
}

pub fn router(app: Arc<App>) -> Router {
    let refusals = refusals(&app);
    let anonymous_routes = if app.config.no_auth { no_auth_routes() } else { Router::new() };
    let routers = Routers {
        owner: complete(owner_routes(), &refusals, &app),
        agent: complete(agent_routes(), &refusals, &app),
        browser: complete(browser_routes(), &refusals, &app),
        anonymous: complete(anonymous_routes, &refusals, &app),
        app,
    };
    Router::new()
        .fallback(dispatch)
        .layer((map_response(forbid_caching), DefaultBodyLimit::max(MAX_ESCAPED_JSON_BYTES)))
        .with_state(Arc::new(routers))
}

/// Every request starts here.
async fn dispatch(State(routers): State<Arc<Routers>>, mut request: Request) -> Result<Response, ApiError> {
    Site::of_room(&routers.app).ensure_same_site(&request)?;
    let caller = Caller::identify(&routers.app, request.headers());
    let router = match caller {
        Caller::Owner => &routers.owner,
        Caller::Agent(_) => &routers.agent,
        Caller::Browser(_) => &routers.browser,
        Caller::Anonymous => &routers.anonymous,
    };
    request.extensions_mut().insert(caller);
    Ok(router.clone().oneshot(request).await.into_response())
}

/// A caller's routes and the public ones. Any other request goes to `refusals`.
fn complete(routes: Routes, refusals: &Router, app: &Arc<App>) -> Router {
    let for_other_methods = refusals.clone();
    routes
        .merge(public_routes())
        .fallback_service(refusals.clone())
        .method_not_allowed_fallback(move |request: Request| for_other_methods.oneshot(request))
        .with_state(Arc::clone(app))
}

/// Runs no handler. It answers 401 or 403 for a route that the owner has, and 404 for any other.
fn refusals(app: &Arc<App>) -> Router {
    owner_routes()
        .route_layer(from_fn(async |caller: Caller, _: Request, _: Next| caller.refusal()))
        .fallback(no_such_route)
        .method_not_allowed_fallback(no_such_route)
        .with_state(Arc::clone(app))
}

async fn no_such_route() -> ApiError {
    ApiError::NotFound("there is no such route".into())
}
