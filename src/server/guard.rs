//! Who may call: only this machine's own programs, and only with the token.

use std::{net::IpAddr, sync::Arc};

use agent_room_protocol::ids;
use axum::{
    extract::{Request, State},
    http::{HeaderMap, header, uri::Authority},
    middleware::Next,
    response::Response,
};

use super::{App, Refusal};

/// Refuses web pages. A page on another site sends `Origin` or `Sec-Fetch-Site`, and one whose own name has been
/// pointed at this address sends that name as `Host`.
pub async fn no_other_sites(State(app): State<Arc<App>>, request: Request, next: Next) -> Result<Response, Refusal> {
    let headers = request.headers();
    let text = |name: &str| headers.get(name).map(|value| value.to_str().unwrap_or("?"));
    let host = text("host");
    if app.on_loopback && !host.is_none_or(is_loopback) {
        return Err(Refusal::Forbidden("this server answers only to localhost and loopback addresses".into()));
    }
    let foreign_origin = text("origin").is_some_and(|origin| host.is_none() || origin.strip_prefix("http://") != host);
    if foreign_origin || text("sec-fetch-site").is_some_and(|site| !matches!(site, "same-origin" | "none")) {
        return Err(Refusal::Forbidden("a page on another site cannot use this server".into()));
    }
    Ok(next.run(request).await)
}

pub async fn token(State(app): State<Arc<App>>, request: Request, next: Next) -> Result<Response, Refusal> {
    if has_token(request.headers(), &app.token) { Ok(next.run(request).await) } else { Err(Refusal::NoToken) }
}

/// For the routes that `--unsafe-no-auth` opens.
pub async fn token_unless_waived(app: State<Arc<App>>, request: Request, next: Next) -> Result<Response, Refusal> {
    if app.spec.no_auth { Ok(next.run(request).await) } else { token(app, request, next).await }
}

fn has_token(headers: &HeaderMap, token: &str) -> bool {
    let given = headers.get(header::AUTHORIZATION).and_then(|value| value.to_str().ok()?.split_once(' '));
    // Digests are compared, so that the time taken says nothing of the token.
    given.is_some_and(|(scheme, given)| {
        scheme.eq_ignore_ascii_case("bearer") && ids::digest(given.trim(), 64) == ids::digest(token, 64)
    })
}

fn is_loopback(host: &str) -> bool {
    host.parse::<Authority>().is_ok_and(|authority| {
        let name = authority.host().trim_matches(['[', ']']);
        name.eq_ignore_ascii_case("localhost") || name.parse::<IpAddr>().is_ok_and(|ip| ip.is_loopback())
    })
}
