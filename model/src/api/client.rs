//! Sending requests, and sending them again where that can help.

use std::{
    io::Read,
    thread,
    time::{Duration, SystemTime},
};

use agent_room_protocol::{Reason, activity::StepKind, text};
use serde_json::{Value, json};
use ureq::{Agent, Body, RequestBuilder, http::Response};

use super::{
    connection,
    errors::{ApiError, ServerError, read_retry_after},
    reply::Reply,
    stream, window,
};
use crate::{
    endpoint::Endpoint,
    job::Failure,
    key::{self, ApiKey},
    reporter::Reporter,
};

/// The pause before each further try, where the server names none.
const PAUSES: [Duration; 3] = [Duration::from_millis(500), Duration::from_secs(1), Duration::from_secs(2)];
/// A longer `Retry-After` is left to the room, which holds a task without a process.
const LONGEST_PAUSE: Duration = Duration::from_secs(60);
const LOOKUP_TIMEOUT: Duration = Duration::from_secs(10);
const MAX_BODY_BYTES: u64 = 16 << 20;

pub struct Client {
    http: Agent,
    endpoint: Endpoint,
    key: Option<ApiKey>,
    reporter: Reporter,
    /// The paths that the API may be under. The first is in use.
    roots: Vec<String>,
    /// Some servers report tokens only when asked, and a few refuse to be asked.
    asks_for_usage: bool,
    /// The server is Ollama, which tells a model's window only once it has loaded the model.
    is_window_pending: bool,
}

impl Client {
    pub fn new(endpoint: Endpoint, key: Option<ApiKey>, reporter: Reporter) -> Result<Self, Failure> {
        let http = connection::open(&endpoint.base_url, key.is_some())
            .map_err(|error| Failure::new(Reason::ApiError, format!("{error:#}")))?;
        let roots = endpoint.base_url.roots();
        Ok(Self { http, endpoint, key, reporter, roots, asks_for_usage: true, is_window_pending: false })
    }

    /// The size of the model's context window, if the server tells it.
    pub fn window(&mut self) -> Option<usize> {
        let listing = self.roots.iter().find_map(|root| self.look_up(&format!("{root}/models")))?;
        window::in_listing(&listing, &self.endpoint.model).or_else(|| self.window_in_ollama())
    }

    /// The size that could not be known before the first reply.
    pub fn late_window(&mut self) -> Option<usize> {
        if self.is_window_pending { self.window_in_ollama() } else { None }
    }

    fn window_in_ollama(&mut self) -> Option<usize> {
        let answer = self.look_up(&format!("{}/api/ps", self.roots[0].strip_suffix("/v1")?))?;
        let window = window::in_loaded_models(answer["models"].as_array()?, &self.endpoint.model);
        self.is_window_pending = window.is_none();
        window
    }

    /// A server need not have the route, and what else is wrong will show in the request for a reply.
    fn look_up(&self, path: &str) -> Option<Value> {
        let request = self.authorize(self.http.get(self.endpoint.base_url.with_path(path).as_str()));
        let response = request.config().timeout_global(Some(LOOKUP_TIMEOUT)).build().call().ok()?;
        response.status().is_success().then(|| serde_json::from_str(&self.text_of(response)).ok())?
    }

    pub fn complete(&mut self, messages: &[Value], tools: &[Value]) -> Result<Reply, ApiError> {
        let mut pauses = PAUSES.into_iter();
        loop {
            let response = self.post(messages, tools)?;
            if response.status().is_success() {
                return self.read_reply(response);
            }
            let error = self.read_error(response)?;
            if self.adapt_to(&error) {
                continue;
            }
            let pause = pauses.next().map(|usual| error.retry_after.unwrap_or(usual));
            let Some(pause) = pause.filter(|pause| error.is_passing() && *pause <= LONGEST_PAUSE) else {
                return Err(error.meaning());
            };
            let seconds = pause.as_secs_f64().ceil();
            self.reporter.step(StepKind::Output, &format!("HTTP {}; trying again in {seconds}s", error.status));
            thread::sleep(pause);
        }
    }

    /// Returns whether the next request will differ in a way that may mend the error.
    fn adapt_to(&mut self, error: &ServerError) -> bool {
        let is_about_model = error.rejects_tools() || error.body.contains(&self.endpoint.model);
        if matches!(error.status, 404 | 405) && !is_about_model && self.roots.len() > 1 {
            self.roots.remove(0);
            return true;
        }
        if matches!(error.status, 400 | 422) && self.asks_for_usage && error.body.contains("stream_options") {
            self.asks_for_usage = false;
            return true;
        }
        false
    }

    fn post(&self, messages: &[Value], tools: &[Value]) -> Result<Response<Body>, ApiError> {
        let mut body = json!({"model": self.endpoint.model, "messages": messages, "stream": true});
        if !tools.is_empty() {
            body["tools"] = json!(tools);
        }
        if self.asks_for_usage {
            body["stream_options"] = json!({"include_usage": true});
        }
        let url = self.endpoint.base_url.chat_url(&self.roots[0]);
        let request = self.authorize(self.http.post(url.as_str())).content_type("application/json");
        request.send(body.to_string()).map_err(|error| {
            let cause = error.into_io();
            ApiError::Failed(Failure::new(Reason::ApiError, format!("cannot reach {}: {cause}", url.authority())))
        })
    }

    fn authorize<B>(&self, request: RequestBuilder<B>) -> RequestBuilder<B> {
        match &self.key {
            Some(key) => request.header("authorization", key.authorization()),
            None => request,
        }
    }

    fn read_reply(&self, response: Response<Body>) -> Result<Reply, ApiError> {
        if matches!(response.body().mime_type(), Some("application/json" | "text/html")) {
            stream::read_whole(&self.text_of(response))
        } else {
            stream::read_events(response.into_body().into_reader(), &self.reporter)
        }
    }

    fn read_error(&self, response: Response<Body>) -> Result<ServerError, ApiError> {
        if response.status().is_redirection() {
            let target = text::one_line(header(&response, "location").unwrap_or("another address"), 200);
            let detail = format!("the server redirects to {target}; if you trust that, make it the base_url");
            return Err(ApiError::Failed(Failure::new(Reason::ApiError, detail)));
        }
        let servers_time = header(&response, "date").and_then(|date| httpdate::parse_http_date(date).ok());
        let now = servers_time.unwrap_or_else(SystemTime::now);
        let retry_after = header(&response, "retry-after").and_then(|value| read_retry_after(value, now));
        Ok(ServerError { status: response.status().as_u16(), body: self.text_of(response), retry_after })
    }

    /// Servers quote a key that they refuse. It is hidden before the text is cut anywhere.
    fn text_of(&self, response: Response<Body>) -> String {
        let mut bytes = Vec::new();
        // A body that breaks off is no valid JSON, which the caller finds.
        let _ = response.into_body().into_reader().take(MAX_BODY_BYTES).read_to_end(&mut bytes);
        key::hide(self.key.as_ref(), &String::from_utf8_lossy(&bytes))
    }
}

fn header<'a>(response: &'a Response<Body>, name: &str) -> Option<&'a str> {
    response.headers().get(name)?.to_str().ok()
}
