//! Carrying an event stream over a WebSocket. A browser opens only six HTTP connections to a host, for all of its tabs
//! together, and a stream holds one of them. Its WebSockets do not count.

use axum::{
    body::Body,
    extract::{
        Extension, Request,
        ws::{Message, WebSocket, WebSocketUpgrade, rejection::WebSocketUpgradeRejection},
    },
    http::header,
    middleware::Next,
    response::Response,
};
use tokio::sync::watch;
use tokio_stream::StreamExt;

use super::streaming::EVENT_STREAM;

/// A browser sends nothing but the frame that closes the socket.
const MAX_INCOMING_BYTES: usize = 1024;

/// A server's graceful shutdown does not wait for sockets, so they are counted here. Each holds a receiver.
#[derive(Clone, Default)]
pub struct OpenSockets(watch::Sender<()>);

impl OpenSockets {
    pub async fn wait_until_closed(&self) {
        self.0.closed().await;
    }
}

/// A layer for a route. If the request asks for a WebSocket, the route's event stream goes into that, unchanged.
pub async fn upgrade_if_asked(
    Extension(sockets): Extension<OpenSockets>,
    upgrade: Result<WebSocketUpgrade, WebSocketUpgradeRejection>,
    request: Request,
    next: Next,
) -> Response {
    let response = next.run(request).await;
    let is_stream = response.headers().get(header::CONTENT_TYPE).is_some_and(|value| value == EVENT_STREAM);
    let (Ok(upgrade), true) = (upgrade, is_stream) else { return response };
    let counted = sockets.0.subscribe();
    let upgrade = upgrade.read_buffer_size(MAX_INCOMING_BYTES).max_frame_size(MAX_INCOMING_BYTES);
    upgrade.max_message_size(MAX_INCOMING_BYTES).on_upgrade(async move |socket| {
        send_stream(response.into_body(), socket).await;
        drop(counted);
    })
}

/// Returns when the stream has ended or the browser has gone.
async fn send_stream(body: Body, mut socket: WebSocket) -> Option<()> {
    let mut chunks = body.into_data_stream();
    loop {
        tokio::select! {
            chunk = chunks.next() => match chunk {
                Some(Ok(bytes)) => socket.send(Message::Binary(bytes)).await.ok()?,
                _ => return socket.send(Message::Close(None)).await.ok(),
            },
            // The socket answers a ping or a closing frame by itself, when it is next read.
            incoming = socket.recv() => drop(incoming?.ok()?),
        }
    }
}
