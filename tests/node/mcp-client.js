// Uses `agent-room mcp` through the official MCP SDK, and prints what it got.

import { log } from "node:console";

import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";

const client = new Client({ name: "test", version: "1" });
await client.connect(new StdioClientTransport({ command: "agent-room", args: ["mcp"] }));
const { tools } = await client.listTools();
await client.callTool({ name: "send_message", arguments: { content: "hello from the SDK" } });
const { content } = await client.callTool({ name: "catch_up", arguments: {} });
await client.close();
log(JSON.stringify({ tools: tools.map((tool) => tool.name), history: content[0].text }));
