//! A browser's way in: a one-time link, which becomes a cookie.

use agent_room_protocol::{Name, RoomKey, RoomName};
use axum::http::{HeaderMap, header};

use super::{
    credentials::{BrowserSession, COOKIE_LIFE, all_rooms},
    sites,
};
use crate::server::app::App;

/// A browser that is signed in.
#[derive(Clone)]
pub struct Browser {
    pub room: RoomName,
    pub name: Name,
    /// Only a browser on the room's own machine may type into agents' terminals.
    pub can_type: bool,
    token: String,
}

impl Browser {
    pub(super) fn from_cookie(app: &App, headers: &HeaderMap) -> Option<Self> {
        let (token, session) = session_in_cookie(&app.own_room.key, headers)?;
        Some(Self::new(app, token, session))
    }

    /// The hub passes a browser's token on as a bearer token.
    pub(super) fn from_hub(app: &App, token: &str, headers: &HeaderMap) -> Option<Self> {
        let session = usable_session(&all_rooms(), token, headers).filter(|session| !session.is_link)?;
        Some(Self::new(app, token.into(), session))
    }

    fn new(app: &App, token: String, session: BrowserSession) -> Self {
        let can_type = session.public.is_none() && app.is_on_loopback;
        Self { room: app.config.room.clone(), name: session.name, can_type, token }
    }

    pub fn is_signed_in(&self) -> bool {
        BrowserSession::find(&self.token).is_some()
    }
}

/// The session that the request's cookie has for `key`, with its token.
pub fn session_in_cookie(key: &RoomKey, headers: &HeaderMap) -> Option<(String, BrowserSession)> {
    let wanted_name = cookie_name(key);
    let lines = headers.get_all(header::COOKIE).iter().filter_map(|line| line.to_str().ok());
    for cookie in lines.flat_map(|line| line.split(';')) {
        if let Some((name, token)) = cookie.trim().split_once('=')
            && name == wanted_name
            && let Some(session) = usable_session(key, token, headers)
            && !session.is_link
        {
            return Some((token.into(), session));
        }
    }
    None
}

/// Uses up a link's code, and returns the value of the `Set-Cookie` header that signs the browser in.
pub fn redeem_link(key: &RoomKey, code: &str, headers: &HeaderMap) -> Option<String> {
    let link = usable_session(key, code, headers).filter(|session| session.is_link)?;
    let is_https = link.public.as_ref().is_some_and(|origin| origin.starts_with("https:"));
    let secure = if is_https { "; Secure" } else { "" };
    let token = link.redeem(code).ok()?;
    let max_age = COOKIE_LIFE.as_secs();
    Some(format!("{}={token}; Path=/; Max-Age={max_age}; HttpOnly; SameSite=Strict{secure}", cookie_name(key)))
}

/// A session must be for that key, and one for this machine is no good through a tunnel.
fn usable_session(key: &RoomKey, token: &str, headers: &HeaderMap) -> Option<BrowserSession> {
    let session = BrowserSession::find(token)?;
    let is_usable = session.key == *key && (session.public.is_some() || sites::is_direct(headers));
    is_usable.then_some(session)
}

/// A browser keeps one set of cookies for all of a host's ports, so each room needs a name of its own.
fn cookie_name(key: &RoomKey) -> String {
    format!("agent_room_{key}")
}
