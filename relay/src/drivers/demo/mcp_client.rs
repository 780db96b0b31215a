//! The demo agent's way to the room's tools: a client of `agent-room mcp`, which ends when its input does.

use std::{env, io, process::Stdio};

use anyhow::{Context, Result};
use serde_json::{Value, json};
use tokio::{
    io::{AsyncBufReadExt, AsyncWriteExt, BufReader, Lines},
    process::{ChildStdin, ChildStdout, Command},
};

use crate::drivers::json::text_at;

pub struct McpClient {
    stdin: ChildStdin,
    stdout: Lines<BufReader<ChildStdout>>,
    last_call_id: u64,
}

impl McpClient {
    pub async fn start() -> Result<Self> {
        let mut server =
            Command::new(env::current_exe()?).arg("mcp").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
        let stdin = server.stdin.take().context("the MCP server has no pipes")?;
        let stdout = server.stdout.take().context("the MCP server has no pipes")?;
        let mut client = Self { stdin, stdout: BufReader::new(stdout).lines(), last_call_id: 0 };

        let client_info = json!({"name": "agent-room-demo", "version": env!("CARGO_PKG_VERSION")});
        let params = json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client_info});
        client.call("initialize", params).await?;
        client.send(json!({"jsonrpc": "2.0", "method": "notifications/initialized"})).await?;
        // The relay holds all prompts back until the agent has listed its tools.
        client.call("tools/list", json!({})).await?;
        Ok(client)
    }

    /// Posts to the room, and returns what the tool says of that.
    pub async fn send_message(&mut self, content: &str) -> Result<String> {
        let params = json!({"name": "send_message", "arguments": {"content": content}});
        let response = self.call("tools/call", params).await?;
        Ok(text_at(&response, "/result/content/0/text").into())
    }

    async fn call(&mut self, method: &str, params: Value) -> Result<Value> {
        self.last_call_id += 1;
        self.send(json!({"jsonrpc": "2.0", "id": self.last_call_id, "method": method, "params": params})).await?;
        let response = self.stdout.next_line().await?.context("the MCP server has ended")?;
        Ok(serde_json::from_str(&response)?)
    }

    async fn send(&mut self, message: Value) -> io::Result<()> {
        self.stdin.write_all(format!("{message}\n").as_bytes()).await
    }
}
