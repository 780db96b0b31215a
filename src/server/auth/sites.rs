//! Keeping other web pages out. A page on another site sends `Origin` or `Sec-Fetch-Site`, and a page whose own name
//! has been pointed at this address sends that name as `Host`.

use std::net::IpAddr;

use agent_room_protocol::RoomKey;
use axum::{
    extract::Request,
    http::{HeaderMap, Method, uri::Authority},
};

use super::credentials::{BrowserSession, all_rooms};
use crate::server::{app::App, error::ApiError};

/// A server, as a browser sees it.
pub struct Site {
    is_on_loopback: bool,
    /// The key of the sessions whose tunnels lead here, unless no tunnel may.
    tunnel_key: Option<RoomKey>,
}

impl Site {
    pub fn of_room(app: &App) -> Self {
        let tunnel_key = if app.config.no_auth { None } else { Some(app.own_room.key.clone()) };
        Self { is_on_loopback: app.is_on_loopback, tunnel_key }
    }

    pub fn hub() -> Self {
        Self { is_on_loopback: true, tunnel_key: Some(all_rooms()) }
    }

    pub fn ensure_same_site(&self, request: &Request) -> Result<(), ApiError> {
        let headers = request.headers();
        let host = header(headers, "host");
        if self.is_on_loopback && host.is_some_and(|host| !self.is_own_host(host)) {
            let message = "this server answers only to localhost and loopback addresses; \
                       `agent-room web --public-url` adds your own tunnel";
            return Err(ApiError::Forbidden(message.into()));
        }
        let has_foreign_origin = header(headers, "origin").is_some_and(|origin| !self.is_own_origin(origin, host));
        let is_cross_site =
            header(headers, "sec-fetch-site").is_some_and(|site| !matches!(site, "same-origin" | "none"));
        if has_foreign_origin || (is_cross_site && !follows_link_to_web_ui(request)) {
            return Err(ApiError::Forbidden("a page on another site cannot use this server".into()));
        }
        Ok(())
    }

    fn is_own_host(&self, host: &str) -> bool {
        is_loopback(host) || self.tunnel_origins().iter().any(|origin| is_host_of(origin, host))
    }

    fn is_own_origin(&self, origin: &str, host: Option<&str>) -> bool {
        let is_this_host = host.is_some_and(|host| origin.strip_prefix("http://") == Some(host));
        is_this_host || self.tunnel_origins().iter().any(|tunnel| tunnel == origin)
    }

    /// The user's own tunnel counts for as long as a link or a cookie for it is good.
    fn tunnel_origins(&self) -> Vec<String> {
        let sessions = BrowserSession::all().filter(|session| Some(&session.key) == self.tunnel_key.as_ref());
        sessions.filter_map(|session| session.public).collect()
    }
}

/// Whether nothing says that a request has come through a tunnel.
pub fn is_direct(headers: &HeaderMap) -> bool {
    let is_forwarded = headers.keys().any(|name| name == "forwarded" || name.as_str().starts_with("x-forwarded-"));
    let has_local_host = header(headers, "host").is_some_and(is_loopback);
    let has_local_origin =
        header(headers, "origin").is_none_or(|origin| origin.strip_prefix("http://").is_some_and(is_loopback));
    !is_forwarded && has_local_host && has_local_origin
}

/// A link to the web UI may be followed from anywhere.
fn follows_link_to_web_ui(request: &Request) -> bool {
    let path = request.uri().path();
    let is_room_in_hub = path.starts_with("/r/") && path.ends_with('/');
    request.method() == Method::GET
        && header(request.headers(), "sec-fetch-dest") == Some("document")
        && (matches!(path, "/" | "/all") || path.starts_with("/in/") || is_room_in_hub)
}

/// A value that is not text is read as one that matches nothing.
fn header<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    headers.get(name).map(|value| value.to_str().unwrap_or("?"))
}

/// Ports are not compared, because tunnels differ in the port that they leave in `Host`.
fn is_host_of(origin: &str, host: &str) -> bool {
    let Some(origin_name) = origin.split_once("://").and_then(|(_, authority)| host_name(authority)) else {
        return false;
    };
    host_name(host) == Some(origin_name)
}

fn is_loopback(host: &str) -> bool {
    let Some(name) = host_name(host) else { return false };
    name == "localhost" || name.trim_matches(['[', ']']).parse::<IpAddr>().is_ok_and(|ip| ip.is_loopback())
}

fn host_name(authority: &str) -> Option<String> {
    Some(authority.parse::<Authority>().ok()?.host().to_lowercase())
}
