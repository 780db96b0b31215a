//! A server on loopback that sends whatever bytes a test gives it, also ones that no HTTP library would.

use std::{
    collections::HashMap,
    io::{self, BufRead, BufReader, Read, Write},
    net::{TcpListener, TcpStream},
    sync::{Arc, Mutex},
    thread,
};

use serde_json::{Value, json};

/// A response that ends with this keeps its connection open, until the client closes it.
pub const HANG: &str = ": hang\n\n";

#[derive(Clone)]
pub struct Request {
    /// Such as `POST /v1/chat/completions`.
    pub line: String,
    pub headers: HashMap<String, String>,
    pub body: Value,
}

impl Request {
    pub fn is_chat(&self) -> bool {
        self.line.starts_with("POST")
    }

    pub fn has_tools(&self) -> bool {
        self.body.get("tools").is_some()
    }

    /// The text of all its messages.
    pub fn text(&self) -> String {
        let messages = self.body["messages"].as_array().into_iter().flatten();
        messages.filter_map(|message| message["content"].as_str()).collect::<Vec<_>>().join("\n")
    }
}

pub trait Connection: Read + Write {}
impl<T: Read + Write> Connection for T {}

pub struct Server {
    pub port: u16,
    /// The requests whose connections have ended.
    requests: Arc<Mutex<Vec<Request>>>,
}

impl Server {
    pub fn start(respond: impl FnMut(&Request) -> String + Send + 'static) -> Self {
        Self::behind(|socket| Ok(Box::new(socket)), respond)
    }

    /// Gives those responses to requests for a reply, and the last for ever. It has no other route.
    pub fn replying(responses: impl Into<Vec<String>>) -> Self {
        let mut responses = responses.into();
        Self::start(move |request| match responses.len() {
            _ if !request.is_chat() => not_found(),
            1 => responses[0].clone(),
            _ => responses.remove(0),
        })
    }

    /// `accept` does what comes before a request, such as a TLS handshake.
    pub fn behind(
        accept: impl Fn(TcpStream) -> io::Result<Box<dyn Connection>> + Send + 'static,
        mut respond: impl FnMut(&Request) -> String + Send + 'static,
    ) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let server = Self { port: listener.local_addr().unwrap().port(), requests: Arc::default() };
        let requests = Arc::clone(&server.requests);
        thread::spawn(move || {
            for socket in listener.incoming().flatten() {
                let Ok(mut connection) = accept(socket) else { continue };
                let Ok(request) = read_request(&mut connection) else { continue };
                // With the lock held, a test that has seen the response finds its request.
                let mut requests_now = requests.lock().unwrap();
                let response = respond(&request);
                let _ = connection.write_all(response.as_bytes()).and_then(|()| connection.flush());
                if response.ends_with(HANG) {
                    drop(requests_now);
                    let _ = connection.read(&mut [0]);
                    requests_now = requests.lock().unwrap();
                }
                requests_now.push(request);
            }
        });
        server
    }

    pub fn url(&self) -> String {
        format!("http://127.0.0.1:{}/v1", self.port)
    }

    pub fn requests(&self) -> Vec<Request> {
        self.requests.lock().unwrap().clone()
    }

    pub fn chats(&self) -> Vec<Request> {
        self.requests().into_iter().filter(Request::is_chat).collect()
    }
}

pub fn read_request(connection: impl Read) -> io::Result<Request> {
    let mut reader = BufReader::new(connection);
    let mut lines = reader.by_ref().lines();
    let first_line = lines.next().ok_or(io::ErrorKind::UnexpectedEof)??;
    let mut headers = HashMap::new();
    while let Some((name, value)) = lines.next().transpose()?.unwrap_or_default().split_once(": ") {
        headers.insert(name.to_lowercase(), value.to_owned());
    }
    let mut body = vec![0; headers.get("content-length").map_or(0, |length| length.parse().unwrap())];
    reader.read_exact(&mut body)?;
    let line = first_line.trim_end_matches(" HTTP/1.1").into();
    Ok(Request { line, headers, body: serde_json::from_slice(&body).unwrap_or_default() })
}

/// Each of `headers` ends with CRLF.
pub fn response(status: u16, headers: &str, body: &Value) -> String {
    let body = body.to_string();
    let length = body.len();
    format!("HTTP/1.1 {status} X\r\n{headers}content-type: application/json\r\ncontent-length: {length}\r\n\r\n{body}")
}

pub fn error(status: u16, headers: &str, message: &str) -> String {
    response(status, headers, &json!({"error": {"message": message}}))
}

pub fn not_found() -> String {
    error(404, "", "no such route")
}

/// A stream that ends after those chunks, with nothing to say that it is whole.
pub fn stream(chunks: &[Value]) -> String {
    let events: String = chunks.iter().map(|chunk| format!("data: {chunk}\r\n\r\n")).collect();
    format!("HTTP/1.1 200 OK\r\ncontent-type: text/event-stream\r\nconnection: close\r\n\r\n: waiting\n\n{events}")
}

pub fn delta(delta: Value) -> Value {
    json!({"choices": [{"delta": delta}]})
}

pub fn words(text: &str) -> Value {
    delta(json!({ "content": text }))
}

pub fn call(tool: &str, arguments: Value) -> Value {
    let function = json!({"name": tool, "arguments": arguments.to_string()});
    delta(json!({"tool_calls": [{"index": 0, "id": "c1", "function": function}]}))
}

pub fn finish(reason: &str) -> Value {
    json!({"choices": [{"delta": {}, "finish_reason": reason}]})
}

pub fn usage(input: usize) -> Value {
    json!({"choices": [], "usage": {"prompt_tokens": input, "completion_tokens": 5}})
}

/// A whole stream of those chunks.
pub fn reply(chunks: &[Value]) -> String {
    stream(&[chunks, &[finish("stop")]].concat()) + "data: [DONE]\n\n"
}

pub fn say(text: &str) -> String {
    reply(&[words(text)])
}
