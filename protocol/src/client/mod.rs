//! The HTTP client that every command, relay and MCP server uses.

mod routes;
mod stream;

use std::{path::PathBuf, sync::Arc, time::Duration};

pub use reqwest::{Method, Response, Url};
use reqwest::{RequestBuilder, redirect};
use serde::{Serialize, de::DeserializeOwned};
pub use stream::{Backoff, Follower, Following, Frames, Update};

use crate::{
    RoomName,
    api::{ErrorBody, ErrorCode, ServerInfo},
    text,
};

/// Set for an agent and all that it runs: the path of its relay's socket.
pub const SOCKET_VARIABLE: &str = "AGENT_ROOM_RELAY_SOCKET";

const MAX_ERROR_BYTES: usize = 4000;

#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    /// The server may come back.
    #[error("{0}")]
    Unreachable(String),
    /// The room was closed on purpose.
    #[error("{0}")]
    Closed(String),
    /// The same request can succeed once the human has confirmed the team file.
    #[error("{0}")]
    UntrustedTeamFile(String),
    #[error("{message}")]
    Refused { status: u16, message: String },
}

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Clone, Debug)]
pub struct Endpoint {
    pub url: Url,
    pub token: Option<String>,
}

/// Says where the server is now. It is asked before each request, so that a token never follows a dead server's
/// port to its next owner.
pub type Locate = Arc<dyn Fn() -> Result<Endpoint> + Send + Sync>;

/// A client for one server.
#[derive(Clone)]
pub struct Server {
    http: reqwest::Client,
    locate: Locate,
    timeout: Duration,
}

impl Server {
    pub fn new(locate: Locate, timeout: Duration) -> Self {
        Self::build(reqwest::Client::builder(), locate, timeout)
    }

    /// The room as an agent reaches it: through its relay, which speaks for it.
    pub fn through_relay(socket: PathBuf, timeout: Duration) -> Self {
        let endpoint = Endpoint { url: Url::parse("http://relay").expect("a fixed URL"), token: None };
        Self::build(reqwest::Client::builder().unix_socket(socket), Arc::new(move || Ok(endpoint.clone())), timeout)
    }

    fn build(builder: reqwest::ClientBuilder, locate: Locate, timeout: Duration) -> Self {
        let http = builder.no_proxy().redirect(redirect::Policy::none()).connect_timeout(timeout).build();
        Self { http: http.expect("a client with no TLS has nothing to fail on"), locate, timeout }
    }

    pub fn room(self, room: RoomName) -> Client {
        Client { server: self, room }
    }

    pub async fn info(&self) -> Result<ServerInfo> {
        decode(self.request(Method::GET, &["server"])?.timeout(self.timeout)).await
    }

    /// Posts to a route of a relay's socket, and waits for as long as it takes.
    pub async fn tell(&self, route: &str, body: &impl Serialize) -> Result<serde_json::Value> {
        decode(self.request(Method::POST, &[route])?.json(body)).await
    }

    fn request(&self, method: Method, path: &[&str]) -> Result<RequestBuilder> {
        let Endpoint { mut url, token } = (self.locate)()?;
        if let Ok(mut segments) = url.path_segments_mut() {
            segments.pop_if_empty().extend(path);
        }
        let request = self.http.request(method, url);
        Ok(match token {
            Some(token) => request.bearer_auth(token),
            None => request,
        })
    }
}

/// A client for one room on a server.
#[derive(Clone)]
pub struct Client {
    server: Server,
    room: RoomName,
}

impl Client {
    pub fn room(&self) -> &RoomName {
        &self.room
    }

    pub fn server(&self) -> &Server {
        &self.server
    }

    /// A request with no time limit, for streams and slow work.
    fn untimed(&self, method: Method, path: &[&str]) -> Result<RequestBuilder> {
        self.server.request(method, &[&["rooms", &self.room], path].concat())
    }

    fn request(&self, method: Method, path: &[&str]) -> Result<RequestBuilder> {
        Ok(self.untimed(method, path)?.timeout(self.server.timeout))
    }
}

/// Sends a request, and turns any answer but a success into an error.
async fn send(request: RequestBuilder) -> Result<Response> {
    let response = request.send().await.map_err(unreachable)?;
    let status = response.status();
    if status.is_success() {
        return Ok(response);
    }
    let (message, code) = match response.json::<ErrorBody>().await {
        Ok(body) => (text::plain(text::head(&body.error, MAX_ERROR_BYTES)).to_string(), body.code),
        Err(_) => (format!("the server answered {status}; is it an agent-room server?"), None),
    };
    Err(match status.as_u16() {
        _ if code == Some(ErrorCode::UntrustedTeamFile) => Error::UntrustedTeamFile(message),
        410 => Error::Closed(message),
        // A relay's answer for a server that it cannot reach.
        502 => Error::Unreachable(message),
        status => Error::Refused { status, message },
    })
}

async fn decode<T: DeserializeOwned>(request: RequestBuilder) -> Result<T> {
    let bytes = send(request).await?.bytes().await.map_err(unreachable)?;
    serde_json::from_slice(&bytes).map_err(|error| Error::Refused {
        status: 200,
        message: format!("the server's answer is not agent-room's ({error}); check the address"),
    })
}

fn unreachable(error: reqwest::Error) -> Error {
    let place = error.url().map(|url| format!(" at {}", url.authority())).unwrap_or_default();
    let mut cause: &dyn std::error::Error = &error;
    while let Some(deeper) = cause.source() {
        cause = deeper;
    }
    Error::Unreachable(format!("cannot reach the room's server{place} ({cause}); check that the room is open"))
}
