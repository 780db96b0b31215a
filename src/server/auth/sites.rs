//! Keeping other web pages out. A page on another site sends `Origin` or `Sec-Fetch-Site`, and one whose own name has
//! been pointed at this address sends that name as `Host`.

use std::{net::IpAddr, sync::Arc};

use axum::{
    extract::{Request, State},
    http::{HeaderMap, Method, uri::Authority},
    middleware::Next,
    response::Response,
};

use crate::server::auth::credentials::BrowserSession;
use crate::server::{app::App, error::ApiError};

pub async fn no_others(State(app): State<Arc<App>>, request: Request, next: Next) -> Result<Response, ApiError> {
    check(&app, &request)?;
    Ok(next.run(request).await)
}

fn check(app: &App, request: &Request) -> Result<(), ApiError> {
    let text = |name: &str| header(request.headers(), name);
    // The user's own tunnel counts for as long as a link or a cookie for it is good.
    let is_tunnel = |fits: &dyn Fn(&str) -> bool| {
        !app.config.no_auth
            && BrowserSession::all()
                .any(|pass| pass.key == app.own_room.key && pass.public.as_deref().is_some_and(fits))
    };
    let host = text("host");
    if app.is_on_loopback && !host.is_none_or(|host| is_loopback(host) || is_tunnel(&|public| has_host(public, host))) {
        let advice = "`agent-room web --public-url` adds your own tunnel";
        return Err(ApiError::Forbidden(format!(
            "this server answers only to localhost and loopback addresses; {advice}"
        )));
    }
    let is_own = |origin: &str| {
        (host.is_some() && origin.strip_prefix("http://") == host) || is_tunnel(&|public| public == origin)
    };
    // A link to the page may be followed from anywhere.
    let path = request.uri().path();
    let is_visit = request.method() == Method::GET
        && text("sec-fetch-dest") == Some("document")
        && (path == "/" || path.starts_with("/in/"));
    let is_foreign = text("sec-fetch-site").is_some_and(|site| !matches!(site, "same-origin" | "none"));
    if !text("origin").is_none_or(is_own) || (is_foreign && !is_visit) {
        return Err(ApiError::Forbidden("a page on another site cannot use this server".into()));
    }
    Ok(())
}

/// Whether nothing says that a request has come through a tunnel.
pub fn is_direct(headers: &HeaderMap) -> bool {
    let is_forwarded = headers.keys().any(|name| name == "forwarded" || name.as_str().starts_with("x-forwarded-"));
    let is_local = |origin: &str| origin.strip_prefix("http://").is_some_and(is_loopback);
    !is_forwarded && header(headers, "host").is_some_and(is_loopback) && header(headers, "origin").is_none_or(is_local)
}

fn header<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    headers.get(name).map(|value| value.to_str().unwrap_or("?"))
}

/// Tunnels differ in the port that they leave in `Host`.
fn has_host(origin: &str, host: &str) -> bool {
    let name = |authority: &str| Some(authority.parse::<Authority>().ok()?.host().to_lowercase());
    origin.split_once("://").and_then(|(_, own)| name(own)).is_some_and(|own| Some(own) == name(host))
}

fn is_loopback(host: &str) -> bool {
    host.parse::<Authority>().is_ok_and(|authority| {
        let name = authority.host().trim_matches(['[', ']']);
        name.eq_ignore_ascii_case("localhost") || name.parse::<IpAddr>().is_ok_and(|ip| ip.is_loopback())
    })
}
