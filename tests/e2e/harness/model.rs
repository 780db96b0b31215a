//! A model that follows a script, served so that the real CLIs take it for their API.

use std::{
    collections::{HashMap, VecDeque},
    path::Path,
    sync::{Arc, Mutex},
    thread,
    time::{Instant, SystemTime},
};

use axum::{
    Json, Router,
    body::Body,
    extract::{DefaultBodyLimit, State},
    http::{StatusCode, Uri},
    response::{IntoResponse, Response},
    routing::post,
};
use serde_json::{Value, json};
use tokio::sync::{mpsc, watch};
use tokio_stream::wrappers::UnboundedReceiverStream;

use super::{chat_wire, wait_for, wire::Dialect};

/// One response of the model. A turn goes on after a tool call, and ends with `Say` or `Fail`.
#[derive(Clone, Debug)]
pub enum Step {
    Say(String),
    /// One of the room's tools.
    Room(&'static str, Value),
    /// A command that needs approval.
    Shell(String),
    /// One of the CLI's own tools. For Codex, a namespace and a dot may come first.
    Tool(&'static str, Value),
    /// JavaScript that calls Codex's tools, which is how most of its models call them.
    Script(&'static str),
    /// Several tool calls in one response.
    Together(Vec<Step>),
    /// Fails the CLI's retries too, until the next cue.
    Fail(u16),
    /// Says the text, and stops with `max_tokens` or `refusal`. It does so again until the next cue.
    Stop(String, &'static str),
    /// Takes the step, and reports so many tokens that the CLI compacts its conversation.
    FillContext(Box<Step>),
    /// The answer to a subscriber who has to wait for that many seconds.
    SubscriptionLimit(u64),
    /// Keeps the next response waiting until the gate opens.
    Wait(Gate),
}

impl Step {
    pub fn say(text: &str) -> Self {
        Self::Say(text.into())
    }

    pub fn send(text: &str) -> Self {
        Self::Room("send_message", json!({ "content": text }))
    }

    pub fn shell(command: &str) -> Self {
        Self::Shell(command.into())
    }

    /// Makes a file with that CLI's own tool for edits.
    pub fn write(cli: &str, path: &Path, content: &str) -> Self {
        match cli {
            "claude" => Self::Tool("Write", json!({"file_path": path, "content": content})),
            "gemini" | "qwen" => Self::Tool("write_file", json!({"file_path": path, "content": content})),
            "opencode" => Self::Tool("write", json!({"filePath": path, "content": content})),
            "pi" => Self::Tool("write", json!({"path": path, "content": content})),
            "copilot" => Self::Tool("create", json!({"path": path, "file_text": content})),
            _ => {
                let lines: String = content.lines().map(|line| format!("+{line}\n")).collect();
                Self::patch(&format!("*** Add File: {}\n{lines}", path.display()))
            }
        }
    }

    /// Reads a file with that CLI's own tool, or with `cat` for Codex, which has none.
    pub fn read(cli: &str, path: &Path) -> Self {
        match cli {
            "claude" => Self::Tool("Read", json!({ "file_path": path })),
            "gemini" | "qwen" => Self::Tool("read_file", json!({ "file_path": path })),
            "opencode" => Self::Tool("read", json!({ "filePath": path })),
            "pi" => Self::Tool("read", json!({ "path": path })),
            "copilot" => Self::Tool("view", json!({ "path": path })),
            _ => Self::Tool("exec_command", json!({ "cmd": format!("cat {}", path.display()) })),
        }
    }

    /// Has Codex apply a patch with those sections.
    pub fn patch(sections: &str) -> Self {
        let command = format!("apply_patch <<'EOF'\n*** Begin Patch\n{sections}*** End Patch\nEOF");
        Self::Tool("exec_command", json!({ "cmd": command }))
    }
}

#[derive(Clone, Debug, Default)]
pub struct Gate(watch::Sender<bool>);

impl Gate {
    pub fn open(&self) {
        self.0.send_replace(true);
    }
}

/// One request from a CLI.
#[derive(Clone)]
pub struct Turn {
    pub cli: &'static str,
    /// All that is new to the model: prompts, and tools' results.
    pub text: String,
    pub body: Value,
    #[allow(dead_code, reason = "the benchmark reads it")]
    pub at: Instant,
}

/// It is given the CLI and the body of a request.
type Responder = Box<dyn FnMut(&'static str, &Value) -> Step + Send>;

#[derive(Default)]
struct Script {
    turns: Vec<Turn>,
    /// The CLI, the words that start the steps, and the steps.
    cues: Vec<(&'static str, String, Vec<Step>)>,
    /// Words that get the same answer every time.
    habits: Vec<(String, String)>,
    playing: HashMap<&'static str, VecDeque<Step>>,
    responder: Option<Responder>,
}

pub struct Model {
    pub url: String,
    script: Arc<Mutex<Script>>,
}

impl Model {
    pub fn start() -> Self {
        let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
        listener.set_nonblocking(true).unwrap();
        let model = Self { url: format!("http://{}", listener.local_addr().unwrap()), script: Arc::default() };
        let routes = Router::new()
            .route("/{*path}", post(respond))
            .layer(DefaultBodyLimit::disable())
            .with_state(model.script.clone());
        thread::spawn(move || {
            let serve = async { axum::serve(tokio::net::TcpListener::from_std(listener).unwrap(), routes).await };
            tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap().block_on(serve)
        });
        model
    }

    /// The base URL for a client of the chat-completions API.
    pub fn chat_url(&self) -> String {
        format!("{}/v1", self.url)
    }

    /// The first time that `cli` is given `cue`, it takes these steps. With no script it says "ok".
    pub fn on(&self, cli: &'static str, cue: &str, steps: impl Into<Vec<Step>>) {
        self.script.lock().unwrap().cues.push((cli, cue.into(), steps.into()));
    }

    /// When `cli` next compacts its conversation, it gets `digest` for a summary, and `then` for the turn's next step.
    pub fn on_compaction(&self, cli: &'static str, digest: &str, then: Step) {
        let summary = Step::Say(format!("<summary>{digest}</summary>"));
        // Claude Code keeps its last tool call after the summary, and Codex keeps none.
        if cli == "claude" {
            self.on(cli, "<summary>", [summary, then]);
        } else {
            self.on(cli, "summary", [summary]);
            self.on(cli, digest, [then]);
        }
    }

    /// Any CLI that is given `cue`, and no other cue with it, says `answer`.
    pub fn always(&self, cue: &str, answer: &str) {
        self.script.lock().unwrap().habits.push((cue.into(), answer.into()));
    }

    /// Has a function choose every step. Cues follow one turn of a CLI at a time, and this can follow several.
    pub fn respond_with(&self, responder: impl FnMut(&'static str, &Value) -> Step + Send + 'static) {
        self.script.lock().unwrap().responder = Some(Box::new(responder));
    }

    /// The requests in which `text` was new to that CLI's model.
    pub fn saw(&self, cli: &str, text: &str) -> Vec<Turn> {
        self.script
            .lock()
            .unwrap()
            .turns
            .iter()
            .filter(|turn| turn.cli == cli && turn.text.contains(text))
            .cloned()
            .collect()
    }

    #[track_caller]
    pub fn wait_to_see(&self, cli: &str, text: &str) -> Turn {
        wait_for(&format!("{cli}'s model to get {text:.60}"), || self.saw(cli, text).pop())
    }
}

impl Script {
    fn next(&mut self, dialect: Dialect, body: Value) -> (Option<Gate>, Step) {
        let at = Instant::now();
        let Some((text, after_tool)) = dialect.news(&body) else { return (None, Step::say("ok")) };
        let cli = dialect.cli();
        let playing = self.playing.entry(cli).or_default();
        // Of mentions that came as one prompt, the last has its way.
        match self.cues.extract_if(.., |(whose, cue, _)| *whose == cli && text.contains(&*cue)).last() {
            Some((.., steps)) => *playing = steps.into(),
            None if !after_tool && !matches!(playing.front(), Some(Step::Fail(_) | Step::Stop(..))) => playing.clear(),
            None => {}
        }
        if let Some(responder) = &mut self.responder {
            *playing = [responder(cli, &body)].into();
        }
        let gate = playing.pop_front_if(|step| matches!(step, Step::Wait(_)));
        let habit = self.habits.iter().rfind(|(cue, _)| text.contains(cue)).map_or("ok", |(_, answer)| answer);
        let step = match playing.pop_front().unwrap_or(Step::say(habit)) {
            Step::Room(..) if !dialect.offers_room_tools(&body) => Step::say("the room's tools were not declared"),
            step @ (Step::Fail(_) | Step::Stop(..)) => playing.push_front_mut(step).clone(),
            step => step,
        };
        // Earlier requests keep only their text, because each body holds the whole conversation.
        if let Some(earlier) = self.turns.len().checked_sub(20) {
            self.turns[earlier].body = Value::Null;
        }
        self.turns.push(Turn { cli, text, body, at });
        (if let Some(Step::Wait(gate)) = gate { Some(gate) } else { None }, step)
    }
}

fn subscription_limit(dialect: Dialect, seconds: u64) -> Response {
    let reset = SystemTime::UNIX_EPOCH.elapsed().unwrap().as_secs() + seconds;
    if let Dialect::Codex = dialect {
        let error = json!({"type": "usage_limit_reached", "plan_type": "plus", "resets_at": reset});
        return (StatusCode::TOO_MANY_REQUESTS, Json(json!({ "error": error }))).into_response();
    }
    if let Dialect::Chat(_) = dialect {
        let error = json!({"error": {"type": "rate_limit_error", "message": "made-up rate limit"}});
        return (StatusCode::TOO_MANY_REQUESTS, [("retry-after", seconds.to_string())], Json(error)).into_response();
    }
    let reset = reset.to_string();
    let headers = [
        ("status", "rejected"),
        ("reset", &reset),
        ("representative-claim", "five_hour"),
        ("5h-utilization", "1.0"),
        ("5h-reset", &reset),
        ("overage-status", "rejected"),
    ];
    let headers = headers.map(|(name, value)| (format!("anthropic-ratelimit-unified-{name}"), value.to_owned()));
    let error = json!({"type": "error", "error": {"type": "rate_limit_error", "message": "made-up limit"}});
    (StatusCode::TOO_MANY_REQUESTS, headers, Json(error)).into_response()
}

async fn respond(State(script): State<Arc<Mutex<Script>>>, uri: Uri, Json(body): Json<Value>) -> Response {
    let dialect = match uri.path().rsplit(['/', ':']).next() {
        Some("messages") => Dialect::Claude,
        Some("responses") => Dialect::Codex,
        Some("completions") => Dialect::Chat(chat_wire::client_of(&body)),
        Some("streamGenerateContent") => Dialect::Gemini,
        _ => {
            let candidate = json!({"content": {"role": "model", "parts": [{"text": "{}"}]}, "finishReason": "STOP"});
            return Json(json!({"input_tokens": 100, "totalTokens": 100, "candidates": [candidate]})).into_response();
        }
    };
    let (gate, step) = script.lock().unwrap().next(dialect, body.clone());
    if let Step::Fail(status) = step {
        let error = json!({"type": "error", "error": {"type": "made_up", "message": format!("made-up error {status}{}", " and more".repeat(9000))}});
        return (StatusCode::from_u16(status).unwrap(), Json(error)).into_response();
    }
    if let Step::SubscriptionLimit(seconds) = step {
        return subscription_limit(dialect, seconds);
    }
    let (frames, stream) = mpsc::unbounded_channel::<std::io::Result<String>>();
    tokio::spawn(async move {
        for (place, event) in dialect.events(step, &body).iter().enumerate() {
            if let (1, Some(gate)) = (place, &gate) {
                let _ = gate.0.subscribe().wait_for(|open| *open).await;
            }
            let name = event["type"].as_str().map(|name| format!("event: {name}\n")).unwrap_or_default();
            let _ = frames.send(Ok(format!("{name}data: {event}\n\n")));
        }
        if let Dialect::Chat(_) = dialect {
            let _ = frames.send(Ok("data: [DONE]\n\n".into()));
        }
    });
    ([("content-type", "text/event-stream")], Body::from_stream(UnboundedReceiverStream::new(stream))).into_response()
}
