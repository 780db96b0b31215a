//! The client's side of the Agent Client Protocol, which is JSON-RPC over the agent's stdin and stdout.
//!
//! We call `initialize`, then `session/new` or `session/load`, and then `session/prompt` once for each turn. We offer
//! the agent no files and no terminal of ours, so that all its work goes by its own tools and its own permissions.

use std::{env, ffi::OsString, mem, path::PathBuf, time::Duration};

use agent_client_protocol_schema::{
    ProtocolVersion,
    v1::{
        AuthMethod, CancelNotification, ClientCapabilities, ContentBlock, EnvVariable, Error, ErrorCode, ImageContent,
        Implementation, InitializeRequest, InitializeResponse, LoadSessionRequest, McpServer, McpServerStdio,
        NewSessionRequest, PromptRequest, SessionNotification, SessionUpdate, StopReason,
    },
};
use agent_room_protocol::{Reason, Tokens, client::SOCKET_VARIABLE};
use anyhow::Result;
use serde::Serialize;
use serde_json::{Value, json};
use tracing::debug;

use super::{
    failures::failure_of,
    messages,
    quirks::Quirks,
    reply::Reply,
    steps,
    tool_calls::{self, Choice, ToolCalls, permission_response},
    usage::tokens_in,
};
use crate::{
    drivers::{
        driver::conversation_lost,
        json::text_at,
        setup::{Setup, utf8},
        stream::{AwaitedAnswer, Stream, TurnState},
    },
    machine::Signal,
    prompt::{Image, Prompt, Reader},
};

const INITIALIZE_TIMEOUT: Duration = Duration::from_secs(60);
/// The agent starts the user's MCP servers meanwhile, and may read a long conversation.
const SESSION_TIMEOUT: Duration = Duration::from_secs(300);

const NO_TOOLS: &str =
    "has not loaded the room's tools. Its answers are posted, but it cannot read the chat or ask you";

/// The agent's methods that we call.
#[derive(Clone, Copy)]
enum Method {
    Initialize,
    NewSession,
    LoadSession,
    Prompt,
}

impl Method {
    fn name(self) -> &'static str {
        match self {
            Self::Initialize => "initialize",
            Self::NewSession => "session/new",
            Self::LoadSession => "session/load",
            Self::Prompt => "session/prompt",
        }
    }

    fn timeout(self) -> Option<Duration> {
        match self {
            Self::Initialize => Some(INITIALIZE_TIMEOUT),
            Self::NewSession | Self::LoadSession => Some(SESSION_TIMEOUT),
            Self::Prompt => None,
        }
    }
}

pub struct AcpStream {
    quirks: Box<dyn Quirks>,
    folder: PathBuf,
    mcp_servers: Vec<McpServer>,
    /// We wait on one call at a time. These are the id of the latest, and its method until it is answered.
    call_id: u64,
    open_call: Option<Method>,
    session_is_open: bool,
    /// A prompt that waits for the session to open.
    waiting_prompt: Option<String>,
    waiting_images: Vec<ContentBlock>,
    takes_images: bool,
    auth_methods: Vec<AuthMethod>,
    tool_calls: ToolCalls,
    is_copilot: bool,
    /// Copilot CLI 1.0.102 gives the tokens of its whole process as those of each turn.
    copilot_tokens: Tokens,
    reply: Reply,
}

impl AcpStream {
    pub fn new(quirks: impl Quirks + 'static) -> Self {
        Self {
            quirks: Box::new(quirks),
            folder: PathBuf::new(),
            mcp_servers: Vec::new(),
            call_id: 0,
            open_call: None,
            session_is_open: false,
            waiting_prompt: None,
            waiting_images: Vec::new(),
            takes_images: false,
            auth_methods: Vec::new(),
            tool_calls: ToolCalls::default(),
            is_copilot: false,
            copilot_tokens: Tokens::default(),
            reply: Reply::default(),
        }
    }

    /// Sends one of the agent's own slash commands in the place of a prompt.
    pub fn send_command(&mut self, line: String, turn: &mut TurnState) {
        self.waiting_prompt = Some(line);
        self.waiting_images.clear();
        self.send_waiting_prompt(turn);
    }

    /// Ends the turn with what the agent has said so far. Any later answer to its prompt is ignored.
    pub fn stop_waiting(&mut self, turn: &mut TurnState) {
        self.open_call = None;
        let outcome = self.reply.outcome(StopReason::EndTurn, true, turn);
        turn.end(outcome);
    }

    fn call(&mut self, method: Method, params: impl Serialize, turn: &mut TurnState) {
        self.call_id += 1;
        self.open_call = Some(method);
        turn.awaited_answer = method.timeout().map(|timeout| AwaitedAnswer { request: method.name(), timeout });
        turn.send(&json!({"jsonrpc": "2.0", "id": self.call_id, "method": method.name(), "params": params}));
    }

    fn on_result(&mut self, method: Method, result: &Value, turn: &mut TurnState) {
        match method {
            Method::Initialize => match messages::initialize_response(result) {
                Ok(response) => self.on_initialized(response, turn),
                Err(error) => turn.give_up(&format!("its answer to `initialize` is not ACP: {error}")),
            },
            Method::NewSession | Method::LoadSession => {
                if let Some(session) = result["sessionId"].as_str() {
                    turn.conversation = Some(session.into());
                }
                self.session_is_open = true;
                self.send_waiting_prompt(turn);
            }
            Method::Prompt => self.end_turn(result, turn),
        }
    }

    fn on_initialized(&mut self, response: InitializeResponse, turn: &mut TurnState) {
        if response.protocol_version != ProtocolVersion::V1 {
            let version = response.protocol_version;
            return turn.give_up(&format!("it speaks version {version} of ACP, and agent-room speaks version 1"));
        }
        self.is_copilot = response.agent_info.is_some_and(|agent| agent.name == "Copilot");
        self.takes_images = response.agent_capabilities.prompt_capabilities.image;
        self.auth_methods = response.auth_methods;
        match turn.conversation.clone().filter(|_| response.agent_capabilities.load_session) {
            Some(session) => {
                let request = LoadSessionRequest::new(session, &self.folder).mcp_servers(self.mcp_servers.clone());
                self.call(Method::LoadSession, request, turn);
            }
            None => self.open_new_session(turn),
        }
    }

    fn on_error(&mut self, method: Method, error: &Error, turn: &mut TurnState) {
        match method {
            Method::LoadSession if error.code != ErrorCode::AuthRequired => self.open_new_session(turn),
            Method::Initialize | Method::NewSession | Method::LoadSession => {
                turn.fatal_failure = Some(failure_of(error, Reason::Crashed, &self.auth_methods));
            }
            Method::Prompt => turn.end(failure_of(error, Reason::ApiError, &self.auth_methods)),
        }
    }

    fn open_new_session(&mut self, turn: &mut TurnState) {
        if turn.conversation.take().is_some() {
            turn.signals.push(conversation_lost());
        }
        let request = NewSessionRequest::new(&self.folder).mcp_servers(self.mcp_servers.clone());
        self.call(Method::NewSession, request, turn);
    }

    fn send_waiting_prompt(&mut self, turn: &mut TurnState) {
        if self.session_is_open
            && let Some(text) = self.waiting_prompt.take()
        {
            self.reply = Reply::new(self.is_copilot);
            self.tool_calls = ToolCalls::default();
            let mut blocks = vec![ContentBlock::from(text)];
            if self.takes_images {
                blocks.append(&mut self.waiting_images);
            } else if !self.waiting_images.is_empty() {
                turn.signals.push(Signal::Notice("takes no images, so it got only the path of a copy".into()));
            }
            self.call(Method::Prompt, PromptRequest::new(session_of(turn), blocks), turn);
            turn.begin();
        }
    }

    fn end_turn(&mut self, result: &Value, turn: &mut TurnState) {
        let Ok(response) = messages::prompt_response(result) else {
            return turn.end(self.reply.stopped_early(text_at(result, "/stopReason")));
        };
        let mut tokens = response.usage.as_ref().map(tokens_in);
        if self.is_copilot {
            tokens = tokens.map(|total| total.since(mem::replace(&mut self.copilot_tokens, total)));
        }
        turn.signals.extend(tokens.map(Signal::Used));
        let outcome = self.reply.outcome(response.stop_reason, tokens.is_some_and(|tokens| tokens.output > 0), turn);
        if !turn.has_listed_tools && outcome.failure().is_none() {
            turn.notice_once(NO_TOOLS.into());
        }
        turn.end(outcome);
    }

    fn on_update(&mut self, notification: SessionNotification, turn: &mut TurnState) {
        let session = &*notification.session_id.0;
        let is_of_subagent = !session.is_empty() && session != session_of(turn);
        match notification.update {
            SessionUpdate::ToolCall(call) => {
                self.reply.on_tool_call(&call, turn);
                self.quirks.on_tool_call(&call);
                self.tool_calls.start(call);
            }
            SessionUpdate::ToolCallUpdate(update) => {
                let call = self.tool_calls.merge(update);
                tool_calls::update_open_request(&call, &*self.quirks, turn);
                turn.signals.extend(self.reply.steps.on_call(&call));
            }
            _ if is_of_subagent => {}
            SessionUpdate::AgentMessageChunk(chunk) => self.reply.on_chunk(chunk, turn),
            SessionUpdate::Plan(plan) => turn.signals.push(steps::of_plan(&plan)),
            SessionUpdate::UsageUpdate(usage) => {
                let dollars = usage.cost.filter(|cost| cost.currency == "USD").map(|cost| cost.amount);
                turn.signals.extend(dollars.map(Signal::Cost));
            }
            _ => {}
        }
    }

    fn on_permission_request(&mut self, message: Value, turn: &mut TurnState) {
        let request = match messages::permission_request(&message["params"]) {
            Ok(request) => request,
            Err(error) => {
                turn.notice_once(format!("asked for a permission in a way that is not ACP, and was refused: {error}"));
                return send_error(&message, Error::invalid_params(), turn);
            }
        };
        let call = self.tool_calls.merge(request.tool_call);
        self.reply.on_tool_call(&call, turn);
        if self.quirks.is_room_tool(&call) {
            turn.send(&permission_response(&message, Choice::AllowOnce));
        } else {
            turn.ask_permission(tool_calls::read_request(&message, &call, &*self.quirks), message);
        }
    }

    fn on_call_from_agent(&mut self, message: Value, turn: &mut TurnState) {
        match text_at(&message, "/method") {
            // While a session is being loaded, the agent sends its whole past again as updates.
            "session/update" if self.session_is_open => match messages::session_notification(&message["params"]) {
                Ok(notification) => self.on_update(notification, turn),
                Err(error) => debug!(%error, "passing over an update that this version of ACP does not have"),
            },
            "session/request_permission" => self.on_permission_request(message, turn),
            _ => send_error(&message, Error::method_not_found(), turn),
        }
    }
}

fn session_of(turn: &TurnState) -> String {
    turn.conversation.clone().unwrap_or_default()
}

/// A call with an id waits for an answer. One with none is only a notification.
fn send_error(call: &Value, error: Error, turn: &mut TurnState) {
    if let Some(id) = call.get("id") {
        turn.send(&json!({"jsonrpc": "2.0", "id": id, "error": error}));
    }
}

fn image_block(image: &Image<'_>) -> Option<ContentBlock> {
    Some(ContentBlock::Image(ImageContent::new(image.base64()?, image.media_type)))
}

impl Stream for AcpStream {
    fn launch(
        &mut self,
        setup: &Setup,
        user_argv: &[OsString],
        _prompt: &Prompt<'_>,
        turn: &mut TurnState,
    ) -> Result<Vec<OsString>> {
        self.folder = utf8(&env::current_dir()?)?.into();
        if self.quirks.takes_mcp_servers() {
            let socket = EnvVariable::new(SOCKET_VARIABLE, utf8(&setup.socket)?);
            let server = McpServerStdio::new("agent_room", utf8(&setup.exe)?).args(vec!["mcp".into()]);
            self.mcp_servers = vec![McpServer::Stdio(server.env(vec![socket]))];
        }
        let argv = self.quirks.launch(setup, user_argv)?;
        let client = Implementation::new("agent-room", env!("CARGO_PKG_VERSION"));
        let capabilities = ClientCapabilities::new().meta(self.quirks.client_meta());
        let request = InitializeRequest::new(ProtocolVersion::V1).client_info(client).client_capabilities(capabilities);
        self.call(Method::Initialize, request, turn);
        Ok(argv)
    }

    fn extra_environment(&self) -> Vec<(&'static str, String)> {
        self.quirks.extra_environment()
    }

    fn send_prompt(&mut self, prompt: &Prompt<'_>, turn: &mut TurnState) {
        self.waiting_prompt = Some(prompt.render(Reader::EXACT));
        self.waiting_images = prompt.images().iter().filter_map(image_block).collect();
        self.send_waiting_prompt(turn);
    }

    fn on_line(&mut self, line: &str, turn: &mut TurnState) {
        let message: Value = serde_json::from_str(line).unwrap_or_default();
        if message["method"].is_string() {
            self.on_call_from_agent(message, turn);
        } else if message["id"] == self.call_id
            && let Some(method) = self.open_call.take()
        {
            turn.awaited_answer = None;
            match &message["error"] {
                Value::Null => self.on_result(method, &message["result"], turn),
                error => self.on_error(method, &messages::error(error), turn),
            }
        }
    }

    fn interrupt(&mut self, turn: &mut TurnState) -> bool {
        if !self.session_is_open {
            return false;
        }
        self.reply.is_cancelled = true;
        let params = CancelNotification::new(session_of(turn));
        turn.send(&json!({"jsonrpc": "2.0", "method": "session/cancel", "params": params}));
        for permission in mem::take(&mut turn.permissions) {
            turn.send(&permission_response(&permission.request, Choice::Cancel));
        }
        true
    }

    fn answer_permission(&mut self, request: &Value, allow: bool, turn: &mut TurnState) {
        if allow {
            turn.send(&permission_response(request, Choice::AllowOnce));
        } else {
            // A denial ends the turn, as it does with the other CLIs.
            turn.send(&permission_response(request, Choice::RejectOnce));
            self.interrupt(turn);
        }
    }

    fn refuse_permission(&mut self, request: &Value, _why: &str, turn: &mut TurnState) {
        turn.send(&permission_response(request, Choice::RejectOnce));
    }
}
