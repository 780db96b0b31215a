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
    Cli, Product, Program, Setup, permission,
    stream::{Stream, TurnState, failure_in},
    string, total, utf8,
};
use crate::{
    machine::{Outcome, Signal},
    prompt::{Prompt, Reader},
};

pub const GEMINI: Product = Product { title: "Gemini CLI", package: "@google/gemini-cli", tested: "0.72.0" };

const AUTH_REQUIRED: i64 = -32000;
const NO_SUCH_METHOD: i64 = -32601;

#[derive(Default)]
pub struct Acp {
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

impl Stream for Acp {
    fn via(&self) -> &'static str {
        "ACP"
    }

    fn launch(
        &mut self,
        setup: &Setup,
        program: &Program,
        _: &Prompt<'_>,
        talk: &mut TurnState,
    ) -> Result<Vec<OsString>> {
        let socket = json!({"name": SOCKET_VARIABLE, "value": utf8(&setup.socket)?});
        let server = json!({"name": "agent_room", "command": utf8(&setup.exe)?, "args": ["mcp"], "env": [socket]});
        self.opening = json!({"cwd": utf8(&std::env::current_dir()?)?, "mcpServers": [server]});
        let client = json!({"name": "agent-room", "version": env!("CARGO_PKG_VERSION")});
        self.call("initialize", json!({"protocolVersion": 1, "clientCapabilities": {}, "clientInfo": client}), talk);
        let gemini = ["gemini", "--acp"].into_iter().filter(|_| program.cli == Cli::Gemini);
        Ok(gemini.map(Into::into).chain(program.argv()).collect())
    }

    fn prompt(&mut self, prompt: &Prompt<'_>, talk: &mut TurnState) {
        self.waiting = Some(prompt.render(Reader::EXACT));
        self.send_prompt(talk);
    }

    fn hear(&mut self, line: &str, talk: &mut TurnState) {
        let message: Value = serde_json::from_str(line).unwrap_or_default();
        match (message["method"].as_str(), message.get("id")) {
            // A session that is being loaded tells its whole past again.
            (Some("session/update"), _) if self.is_open => self.update(&message["params"]["update"], talk),
            (Some("session/request_permission"), _) => self.permission(message, talk),
            (Some(_), Some(id)) => {
                let error = json!({"code": NO_SUCH_METHOD, "message": "not supported"});
                talk.send(&json!({"jsonrpc": "2.0", "id": id, "error": error}));
            }
            (None, Some(id)) if *id == self.call.0 => match message.get("error") {
                Some(error) => self.refused(error, talk),
                None => self.answered(&message["result"], talk),
            },
            _ => {}
        }
    }

    fn interrupt(&mut self, talk: &mut TurnState) -> bool {
        if self.is_open {
            talk.send(
                &json!({"jsonrpc": "2.0", "method": "session/cancel", "params": {"sessionId": talk.conversation}}),
            );
            std::mem::take(&mut talk.permissions).iter().for_each(|open| choose(&open.request, "", talk));
        }
        self.is_open
    }

    fn answer(&mut self, request: &Value, allow: bool, talk: &mut TurnState) {
        choose(request, if allow { "allow_once" } else { "reject_once" }, talk);
        if !allow {
            self.interrupt(talk);
        }
    }
}

impl Acp {
    fn call(&mut self, method: &'static str, params: Value, talk: &mut TurnState) {
        self.call = (self.call.0 + 1, method);
        talk.send(&json!({"jsonrpc": "2.0", "id": self.call.0, "method": method, "params": params}));
    }

    fn send_prompt(&mut self, talk: &mut TurnState) {
        if let Some(text) = self.waiting.take_if(|_| self.is_open) {
            self.words.clear();
            let params = json!({"sessionId": talk.conversation, "prompt": [{"type": "text", "text": text}]});
            self.call("session/prompt", params, talk);
            talk.begin();
        }
    }

    fn start_fresh(&mut self, talk: &mut TurnState) {
        talk.signals.extend(talk.conversation.take().map(|_| super::conversation_lost()));
        self.call("session/new", self.opening.clone(), talk);
    }

    fn answered(&mut self, result: &Value, talk: &mut TurnState) {
        match (self.call.1, &talk.conversation) {
            ("initialize", Some(id)) if result["agentCapabilities"]["loadSession"] == true => {
                let mut params = self.opening.clone();
                params["sessionId"] = id.as_str().into();
                self.call("session/load", params, talk);
            }
            ("initialize", _) => self.start_fresh(talk),
            ("session/new" | "session/load", _) => {
                talk.conversation = result["sessionId"].as_str().map(Into::into).or(talk.conversation.take());
                self.is_open = true;
                self.send_prompt(talk);
            }
            _ => {
                let [input, output] = ["inputTokens", "outputTokens"].map(|key| total(&result["usage"], &[key]));
                talk.signals.extend(result["usage"].is_object().then_some(Signal::Used(Tokens { input, output })));
                talk.end(match string(result, "/stopReason") {
                    "end_turn" => Outcome::Answer(std::mem::take(&mut self.words)),
                    "cancelled" => Outcome::Failed(Reason::Interrupted, None),
                    other => Outcome::Failed(Reason::ApiError, Some(format!("it stopped early: {other}"))),
                });
            }
        }
    }

    fn refused(&mut self, error: &Value, talk: &mut TurnState) {
        let words = format!("{} {} {}", error["code"], string(error, "/message"), string(error, "/data/details"));
        let otherwise = match (error["code"] == AUTH_REQUIRED, self.is_open) {
            (true, _) => Reason::NotLoggedIn,
            (false, true) => Reason::ApiError,
            (false, false) => Reason::Crashed,
        };
        match self.call.1 {
            "session/load" if otherwise != Reason::NotLoggedIn => self.start_fresh(talk),
            "session/prompt" => talk.end(failure_in(&words, otherwise)),
            _ => talk.fault = Some(failure_in(&words, otherwise)),
        }
    }

    fn update(&mut self, update: &Value, talk: &mut TurnState) {
        match string(update, "/sessionUpdate") {
            "agent_message_chunk" if self.words.len() > MAX_ATTACHMENT_BYTES => talk.give_up("its answer has no end"),
            "agent_message_chunk" => {
                if std::mem::take(&mut self.after_tool) {
                    self.words.clear();
                }
                self.words += string(update, "/content/text");
            }
            "tool_call" => self.used(update, talk),
            "usage_update" if update["cost"]["currency"] == "USD" => {
                talk.signals.extend(update["cost"]["amount"].as_f64().map(Signal::Cost));
            }
            _ => {}
        }
    }

    fn used(&mut self, call: &Value, talk: &mut TurnState) {
        // The protocol has no field for a tool's name. Agents put it in one of these two.
        let names = [string(call, "/toolCallId"), string(call, "/title")].concat();
        let is_post = call["kind"] != "execute" && names.contains("agent_room") && names.contains("send_message");
        let name = if is_post { "agent_room__send_message".into() } else { text::one_line(string(call, "/title"), 40) };
        self.after_tool = true;
        talk.signals.push(Signal::Tool(name));
    }

    fn permission(&mut self, request: Value, talk: &mut TurnState) {
        let call = &request["params"]["toolCall"];
        self.used(call, talk);
        // Only Gemini CLI says whose tool it is in a way that a model cannot imitate.
        match string(call, "/_meta/gemini-cli/mcp/server_name") {
            "agent_room" => choose(&request, "allow_once", talk),
            _ => talk.ask(&describe(call), request),
        }
    }
}

/// Picks the option of that kind. With none such, the request is cancelled: no lasting choice is ever made.
fn choose(request: &Value, kind: &str, talk: &mut TurnState) {
    let option = request["params"]["options"].as_array().into_iter().flatten().find(|option| option["kind"] == kind);
    let outcome = option.map_or(
        json!({"outcome": "cancelled"}),
        |option| json!({"outcome": "selected", "optionId": option["optionId"]}),
    );
    talk.send(&json!({"jsonrpc": "2.0", "id": request["id"], "result": {"outcome": outcome}}));
}

fn describe(call: &Value) -> String {
    let (title, input) = (string(call, "/title"), &call["rawInput"]);
    let diffs = call["content"].as_array().into_iter().flatten().filter(|part| part["type"] == "diff");
    let edits: Vec<String> = diffs
        .map(|diff| {
            permission::edit("change", string(diff, "/path"), string(diff, "/oldText"), string(diff, "/newText"))
        })
        .collect();
    match (string(call, "/kind"), input) {
        _ if !edits.is_empty() => edits.join("\nand "),
        ("execute", _) => format!("run: {}", input["command"].as_str().unwrap_or(title)),
        (_, Value::Null) => format!("use: {title}"),
        _ => format!("use {title}: {input}"),
    }
}
