//! The demo agent: a small terminal program that takes prompts as pastes and replies through MCP, as a real CLI does.

use std::{
    io::{self, Read, Write},
    process::Stdio,
    time::Duration,
};

use agent_room_protocol::{client::Server, text};
use anyhow::{Context, Result};
use serde_json::{Value, json};
use tokio::{
    io::{AsyncBufReadExt, AsyncWriteExt, BufReader, Lines},
    process::{ChildStdin, ChildStdout, Command},
    sync::mpsc,
};

use super::script;
use crate::terminal::RawMode;

const BANNER: &str = "\x1b[1mDemo agent\x1b[0m: a script, not a model.\nMention it in the room. With the word\n\"slow\" it takes ten seconds.\n";
const SLOW: Duration = Duration::from_secs(10);
/// Stands for an Esc that came by itself, and so is no start of a sequence. UTF-8 never has this byte.
const ESCAPE_KEY: u8 = 0xff;
const PASTE_START: &[u8] = b"\x1b[200~";
const PASTE_END: &[u8] = b"\x1b[201~";

pub async fn run(relay: Server) -> Result<()> {
    let _raw = RawMode::enter()?;
    let (sender, mut keys) = mpsc::unbounded_channel();
    std::thread::spawn(move || {
        let mut buffer = [0; 4096];
        while let Ok(count @ 1..) = io::stdin().read(&mut buffer) {
            let keys = if buffer[..count] == [0x1b] { &[ESCAPE_KEY] } else { &buffer[..count] };
            if keys.iter().any(|key| sender.send(*key).is_err()) {
                return;
            }
        }
    });
    show(&format!("\x1b[?2004h{BANNER}"));
    let mut tools = Tools::start().await?;
    let report = async |kind: &str, text: &str| relay.tell("hook", &json!({"demo": kind, "text": text})).await;

    while let Some(prompt) = read_prompt(&mut keys).await {
        report("prompt", &prompt).await?;
        let Some(plan) = script::plan(&prompt) else {
            show(&format!("\r\x1b[K> {}\nThat stays out of the room.\n", text::one_line(&prompt, 200)));
            report("answer", "").await?;
            continue;
        };
        show(&format!("\r\x1b[K\n\x1b[2mFrom the room:\x1b[0m {}\n", plan.request));
        let escape = async { while keys.recv().await.is_some_and(|key| key != ESCAPE_KEY) {} };
        if plan.slow && tokio::time::timeout(SLOW, escape).await.is_ok() {
            show("Interrupted.\n");
            report("interrupted", "").await?;
            continue;
        }
        report("tool", "agent_room__send_message").await?;
        let result =
            tools.call("tools/call", json!({"name": "send_message", "arguments": {"content": plan.reply}})).await?;
        show(&format!(
            "send_message: {}\n",
            text::one_line(crate::drivers::json::text_at(&result, "/result/content/0/text"), 200)
        ));
        report("answer", &plan.reply).await?;
    }
    Ok(())
}

/// Edits one line until Enter. Ctrl-C clears it, and on an empty line ends the agent.
async fn read_prompt(keys: &mut mpsc::UnboundedReceiver<u8>) -> Option<String> {
    let (mut line, mut pasting) = (Vec::new(), false);
    loop {
        if keys.is_empty() && !pasting {
            match text::one_line(&String::from_utf8_lossy(&line), 24) {
                _ if line.is_empty() => show("\r\x1b[K> \x1b[2mwaiting for a mention\x1b[0m\r\x1b[2C"),
                shown => show(&format!("\r\x1b[K> {shown}")),
            }
        }
        match keys.recv().await? {
            key if pasting => line.push(if key == ESCAPE_KEY { 0x1b } else { key }),
            b'\r' if !line.is_empty() => return Some(String::from_utf8_lossy(&line).into_owned()),
            0x03 | 0x04 if line.is_empty() => return None,
            0x03 | 0x15 => line.clear(),
            0x7f => while line.pop().is_some_and(|byte| byte & 0xc0 == 0x80) {},
            ESCAPE_KEY | b'\r' => {}
            key => line.push(key),
        }
        if let Some(length) = line.strip_suffix(if pasting { PASTE_END } else { PASTE_START }).map(<[u8]>::len) {
            line.truncate(length);
            pasting = !pasting;
        }
    }
}

fn show(text: &str) {
    // With no terminal left there is nobody to tell, and the keys end too.
    let _ = io::stdout().write_all(text.replace('\n', "\r\n").as_bytes()).and_then(|()| io::stdout().flush());
}

/// A client of `agent-room mcp`, which ends when its input does.
struct Tools {
    input: ChildStdin,
    output: Lines<BufReader<ChildStdout>>,
    calls: u64,
}

impl Tools {
    async fn start() -> Result<Self> {
        let mut server =
            Command::new(std::env::current_exe()?).arg("mcp").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
        let (input, output) = server.stdin.take().zip(server.stdout.take()).context("the MCP server has no pipes")?;
        let mut tools = Self { input, output: BufReader::new(output).lines(), calls: 0 };
        let client = json!({"name": "agent-room-demo", "version": env!("CARGO_PKG_VERSION")});
        tools
            .call("initialize", json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client}))
            .await?;
        tools.send(json!({"jsonrpc": "2.0", "method": "notifications/initialized"})).await?;
        tools.call("tools/list", json!({})).await?;
        Ok(tools)
    }

    async fn send(&mut self, message: Value) -> io::Result<()> {
        self.input.write_all(format!("{message}\n").as_bytes()).await
    }

    async fn call(&mut self, method: &str, params: Value) -> Result<Value> {
        self.calls += 1;
        self.send(json!({"jsonrpc": "2.0", "id": self.calls, "method": method, "params": params})).await?;
        Ok(serde_json::from_str(&self.output.next_line().await?.context("the MCP server has ended")?)?)
    }
}
