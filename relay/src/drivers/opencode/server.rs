//! The connection to `opencode serve`. Its events and its replies come back as `RunnerEvent::Message`.

use std::{pin::pin, time::Duration};

use anyhow::{Result, bail};
use reqwest::{Method, RequestBuilder, redirect};
use serde_json::{Value, json};
use sse_stream::SseStream;
use tokio::{
    sync::mpsc,
    task::{AbortHandle, JoinSet},
    time::sleep,
};
use tokio_stream::StreamExt;

use super::api::Request;
use crate::events::{EventSender, RunnerEvent};

pub const USER: &str = "opencode";
/// The type of the last message, which says `why` the connection has ended.
pub const LOST: &str = "lost";
/// A connection usually ends because the process has, and its exit says more.
const EXIT_WAIT: Duration = Duration::from_secs(2);

/// It is closed when it is dropped.
pub struct Connection {
    requests: mpsc::UnboundedSender<Request>,
    task: AbortHandle,
}

impl Connection {
    pub fn open(url: &str, password: &str, events: EventSender) -> Self {
        let (requests, receiver) = mpsc::unbounded_channel();
        let url = url.to_owned();
        let password = password.to_owned();
        let task = tokio::spawn(async move {
            let Err(error) = serve(url, password, receiver, &events).await else { return };
            sleep(EXIT_WAIT).await;
            let why = format!("the connection to its server has ended: {error:#}");
            events.send_to_runner(RunnerEvent::Message(json!({"type": LOST, "why": why})));
        });
        Self { requests, task: task.abort_handle() }
    }

    pub fn send(&self, request: Request) {
        // Sending fails only once the connection is lost, which is reported by other means.
        let _ = self.requests.send(request);
    }
}

impl Drop for Connection {
    fn drop(&mut self) {
        self.task.abort();
    }
}

async fn serve(
    url: String,
    password: String,
    mut requests: mpsc::UnboundedReceiver<Request>,
    events: &EventSender,
) -> Result<()> {
    let http = reqwest::Client::builder().no_proxy().redirect(redirect::Policy::none()).build()?;
    let response = http.get(format!("{url}/event")).basic_auth(USER, Some(&password)).send().await?;
    if !response.status().is_success() {
        bail!("{}", response.text().await?);
    }
    let mut stream = pin!(SseStream::from_bytes_stream(response.bytes_stream()));
    // A compaction is answered only at its end, and an abort must not wait behind it.
    let mut calls = JoinSet::new();
    loop {
        let message = tokio::select! {
            frame = stream.next() => {
                let Some(frame) = frame else { bail!("it has closed its stream of events") };
                serde_json::from_str(&frame?.data.unwrap_or_default()).unwrap_or_default()
            }
            Some(request) = requests.recv() => {
                let method = Method::from_bytes(request.method.as_bytes())?;
                let builder = http.request(method, format!("{url}{}", request.path)).basic_auth(USER, Some(&password));
                calls.spawn(call(builder, request));
                continue;
            }
            Some(reply) = calls.join_next() => reply?,
        };
        // A heartbeat must not pass for a sign that the turn goes on.
        if message["type"] != "server.heartbeat" {
            events.send_to_runner(RunnerEvent::Message(message));
        }
    }
}

async fn call(mut builder: RequestBuilder, request: Request) -> Value {
    if let Some(body) = &request.body {
        builder = builder.json(body);
    }
    let (status, body) = match builder.send().await {
        Ok(response) => (response.status().as_u16(), response.json().await.unwrap_or_default()),
        Err(error) => (0, Value::from(error.to_string())),
    };
    json!({"type": "reply", "purpose": request.purpose, "status": status, "body": body})
}
