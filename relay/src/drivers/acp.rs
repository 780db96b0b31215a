//! Any agent that speaks the Agent Client Protocol, version 1. Gemini CLI is one.
//!
//! We offer it no files and no terminal of ours, so that all it does goes by its own tools and its own permissions.

use std::ffi::OsString;

use agent_room_protocol::{
    Reason,
    api::{MAX_ATTACHMENT_BYTES, Tokens},
    client::SOCKET_VARIABLE,
    text,
};
use anyhow::Result;
use serde_json::{Value, json};

use super::{
    descriptor::{Descriptor, Origin, Requires, Resume, StreamFactory},
    driver::conversation_lost,
    json::{text_at, total},
    permission,
    setup::{Setup, utf8},
    stream::{Stream, TurnState, failure_in},
};
use crate::{
    machine::{Outcome, Signal},
    prompt::{Prompt, Reader},
};

pub static DESCRIPTOR: Descriptor = Descriptor {
    name: "acp",
    usual_name: "acp",
    origin: Origin::UserCommand(Requires::Nothing),
    pane: None,
    headless: Some(StreamFactory { via: "ACP", create: || Box::new(AcpStream::new(&[])) }),
    has_tools: true,
    resume: Resume::ByRequest,
    nesting_markers: &[],
};

const AUTH_REQUIRED: i64 = -32000;
const NO_SUCH_METHOD: i64 = -32601;

#[derive(Default)]
pub struct AcpStream {
    /// The words that go before the user's in the argv.
    program: &'static [&'static str],
    /// The parameters that open a session.
    opening: Value,
    /// The id and the method of the one call that we wait on.
    call: (u64, &'static str),
    is_open: bool,
    /// A prompt that waits for the session to open.
    waiting: Option<String>,
    /// What it has said since its last tool, or before that if it has said nothing since.
    words: String,
    after_tool: bool,
}

impl Stream for AcpStream {
    fn launch(
        &mut self,
        setup: &Setup,
        user_argv: &[OsString],
        _: &Prompt<'_>,
        state: &mut TurnState,
    ) -> Result<Vec<OsString>> {
        let socket = json!({"name": SOCKET_VARIABLE, "value": utf8(&setup.socket)?});
        let server = json!({"name": "agent_room", "command": utf8(&setup.exe)?, "args": ["mcp"], "env": [socket]});
        self.opening = json!({"cwd": utf8(&std::env::current_dir()?)?, "mcpServers": [server]});
        let client = json!({"name": "agent-room", "version": env!("CARGO_PKG_VERSION")});
        self.call("initialize", json!({"protocolVersion": 1, "clientCapabilities": {}, "clientInfo": client}), state);
        Ok(self.program.iter().map(Into::into).chain(user_argv.iter().cloned()).collect())
    }

    fn send_prompt(&mut self, prompt: &Prompt<'_>, state: &mut TurnState) {
        self.waiting = Some(prompt.render(Reader::EXACT));
        self.send_waiting_prompt(state);
    }

    fn on_line(&mut self, line: &str, state: &mut TurnState) {
        let message: Value = serde_json::from_str(line).unwrap_or_default();
        match (message["method"].as_str(), message.get("id")) {
            // A session that is being loaded tells its whole past again.
            (Some("session/update"), _) if self.is_open => self.update(&message["params"]["update"], state),
            (Some("session/request_permission"), _) => self.permission(message, state),
            (Some(_), Some(id)) => {
                let error = json!({"code": NO_SUCH_METHOD, "message": "not supported"});
                state.send(&json!({"jsonrpc": "2.0", "id": id, "error": error}));
            }
            (None, Some(id)) if *id == self.call.0 => match message.get("error") {
                Some(error) => self.refused(error, state),
                None => self.answered(&message["result"], state),
            },
            _ => {}
        }
    }

    fn interrupt(&mut self, state: &mut TurnState) -> bool {
        if self.is_open {
            state.send(
                &json!({"jsonrpc": "2.0", "method": "session/cancel", "params": {"sessionId": state.conversation}}),
            );
            std::mem::take(&mut state.permissions).iter().for_each(|open| choose(&open.request, "", state));
        }
        self.is_open
    }

    fn answer_permission(&mut self, request: &Value, allow: bool, state: &mut TurnState) {
        choose(request, if allow { "allow_once" } else { "reject_once" }, state);
        if !allow {
            self.interrupt(state);
        }
    }
}

impl AcpStream {
    pub fn new(program: &'static [&'static str]) -> Self {
        Self { program, ..Self::default() }
    }

    fn call(&mut self, method: &'static str, params: Value, state: &mut TurnState) {
        self.call = (self.call.0 + 1, method);
        state.send(&json!({"jsonrpc": "2.0", "id": self.call.0, "method": method, "params": params}));
    }

    fn send_waiting_prompt(&mut self, state: &mut TurnState) {
        if let Some(text) = self.waiting.take_if(|_| self.is_open) {
            self.words.clear();
            let params = json!({"sessionId": state.conversation, "prompt": [{"type": "text", "text": text}]});
            self.call("session/prompt", params, state);
            state.begin();
        }
    }

    fn start_fresh(&mut self, state: &mut TurnState) {
        state.signals.extend(state.conversation.take().map(|_| conversation_lost()));
        self.call("session/new", self.opening.clone(), state);
    }

    fn answered(&mut self, result: &Value, state: &mut TurnState) {
        match (self.call.1, &state.conversation) {
            ("initialize", Some(id)) if result["agentCapabilities"]["loadSession"] == true => {
                let mut params = self.opening.clone();
                params["sessionId"] = id.as_str().into();
                self.call("session/load", params, state);
            }
            ("initialize", _) => self.start_fresh(state),
            ("session/new" | "session/load", _) => {
                state.conversation = result["sessionId"].as_str().map(Into::into).or(state.conversation.take());
                self.is_open = true;
                self.send_waiting_prompt(state);
            }
            _ => {
                let [input, output] = ["inputTokens", "outputTokens"].map(|key| total(&result["usage"], &[key]));
                state.signals.extend(result["usage"].is_object().then_some(Signal::Used(Tokens { input, output })));
                state.end(match text_at(result, "/stopReason") {
                    "end_turn" => Outcome::Answer(std::mem::take(&mut self.words)),
                    "cancelled" => Outcome::Failed(Reason::Interrupted, None),
                    other => Outcome::Failed(Reason::ApiError, Some(format!("it stopped early: {other}"))),
                });
            }
        }
    }

    fn refused(&mut self, error: &Value, state: &mut TurnState) {
        let words = format!("{} {} {}", error["code"], text_at(error, "/message"), text_at(error, "/data/details"));
        let otherwise = match (error["code"] == AUTH_REQUIRED, self.is_open) {
            (true, _) => Reason::NotLoggedIn,
            (false, true) => Reason::ApiError,
            (false, false) => Reason::Crashed,
        };
        match self.call.1 {
            "session/load" if otherwise != Reason::NotLoggedIn => self.start_fresh(state),
            "session/prompt" => state.end(failure_in(&words, otherwise)),
            _ => state.fault = Some(failure_in(&words, otherwise)),
        }
    }

    fn update(&mut self, update: &Value, state: &mut TurnState) {
        match text_at(update, "/sessionUpdate") {
            "agent_message_chunk" if self.words.len() > MAX_ATTACHMENT_BYTES => state.give_up("its answer has no end"),
            "agent_message_chunk" => {
                if std::mem::take(&mut self.after_tool) {
                    self.words.clear();
                }
                self.words += text_at(update, "/content/text");
            }
            "tool_call" => self.used(update, state),
            "usage_update" if update["cost"]["currency"] == "USD" => {
                state.signals.extend(update["cost"]["amount"].as_f64().map(Signal::Cost));
            }
            _ => {}
        }
    }

    fn used(&mut self, call: &Value, state: &mut TurnState) {
        // The protocol has no field for a tool's name. Agents put it in one of these two.
        let names = [text_at(call, "/toolCallId"), text_at(call, "/title")].concat();
        let is_post = call["kind"] != "execute" && names.contains("agent_room") && names.contains("send_message");
        let name =
            if is_post { "agent_room__send_message".into() } else { text::one_line(text_at(call, "/title"), 40) };
        self.after_tool = true;
        state.signals.push(Signal::Tool(name));
    }

    fn permission(&mut self, request: Value, state: &mut TurnState) {
        let call = &request["params"]["toolCall"];
        self.used(call, state);
        // Only Gemini CLI says whose tool it is in a way that a model cannot imitate.
        match text_at(call, "/_meta/gemini-cli/mcp/server_name") {
            "agent_room" => choose(&request, "allow_once", state),
            _ => state.ask_permission(&describe(call), request),
        }
    }
}

/// Picks the option of that kind. With none such, the request is cancelled: no lasting choice is ever made.
fn choose(request: &Value, kind: &str, state: &mut TurnState) {
    let option = request["params"]["options"].as_array().into_iter().flatten().find(|option| option["kind"] == kind);
    let outcome = option.map_or(
        json!({"outcome": "cancelled"}),
        |option| json!({"outcome": "selected", "optionId": option["optionId"]}),
    );
    state.send(&json!({"jsonrpc": "2.0", "id": request["id"], "result": {"outcome": outcome}}));
}

fn describe(call: &Value) -> String {
    let (title, input) = (text_at(call, "/title"), &call["rawInput"]);
    let diffs = call["content"].as_array().into_iter().flatten().filter(|part| part["type"] == "diff");
    let edits: Vec<String> = diffs
        .map(|diff| {
            permission::describe_edit(
                "change",
                text_at(diff, "/path"),
                text_at(diff, "/oldText"),
                text_at(diff, "/newText"),
            )
        })
        .collect();
    match (text_at(call, "/kind"), input) {
        _ if !edits.is_empty() => edits.join("\nand "),
        ("execute", _) => format!("run: {}", input["command"].as_str().unwrap_or(title)),
        (_, Value::Null) => format!("use: {title}"),
        _ => format!("use {title}: {input}"),
    }
}
