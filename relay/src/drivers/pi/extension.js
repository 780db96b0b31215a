// The extension that Pi loads for one launch. It adds the room's tools, and has the relay decide on tool calls. Pi runs
// the default export again for each session, as after /new.

import { homedir } from "node:os";
import { resolve } from "node:path";
import { fileURLToPath } from "node:url";

import { connectPane } from "./pane.js";

/**
 * @import { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent"
 * @import { Call, Decision } from "./pane.js"
 * @typedef {object} Settings
 * @property {string} socket
 * @property {{command: string, args: string[], env: Record<string, string>}} server
 * @property {boolean} hasLevel
 */

/** @type {Settings} The relay replaces this string. */
const settings = JSON.parse("SETTINGS");

const ROOM_TOOL_PREFIX = "mcp__agent_room__";
// A script of codemode can only call other tools, and each of those calls is decided on by itself.
const HARMLESS_TOOLS = ["read", "grep", "find", "ls", "tool_search", "codemode"];
// stream.rs knows our dialogs from those of other extensions by this title.
const CALL_DIALOG_TITLE = "agent-room: tool call";
const DENIAL = "The user denied this.";

/**
 * The file that Pi's tools take a path for.
 * @param {string} path
 * @param {string} folder
 */
function resolvePath(path, folder) {
  const plain = path.replace(/[\u00A0\u2000-\u200A\u202F\u205F\u3000]/g, " ").replace(/^@/, "");
  if (plain.startsWith("file://")) {
    return resolve(fileURLToPath(plain));
  }
  const expanded = plain.replace(/^~(?=\/|$)/, () => homedir());
  return resolve(folder, expanded);
}

/**
 * Headless, a dialog is a request on stdout, which the relay answers on stdin.
 * @param {Call} call
 * @param {ExtensionContext} context
 * @returns {Promise<Decision>}
 */
async function decideHeadless(call, context) {
  const answer = await context.ui.input(CALL_DIALOG_TITLE, JSON.stringify(call), { signal: context.signal });
  return answer === undefined ? { verdict: "deny" } : JSON.parse(answer);
}

/**
 * Holds each tool call until it is decided on. If that throws an error, Pi blocks the call.
 * @param {ExtensionAPI} pi
 * @param {(call: Call, context: ExtensionContext) => Promise<Decision>} decide
 */
function guardToolCalls(pi, decide) {
  let wasDenied = false;

  pi.on("tool_call", async ({ toolCallId: id, toolName: tool, input }, context) => {
    if (HARMLESS_TOOLS.includes(tool) || tool.startsWith(ROOM_TOOL_PREFIX)) {
      return undefined;
    }
    if (wasDenied) {
      return { block: true, reason: DENIAL };
    }
    const folder = context.cwd;
    const file = "path" in input && typeof input.path === "string" ? resolvePath(input.path, folder) : undefined;
    const { verdict, why = DENIAL } = await decide({ id, tool, input, folder, file }, context);
    wasDenied ||= verdict === "deny";
    return verdict === "allow" ? undefined : { block: true, reason: why };
  });

  // Pi decides on all the calls of a response before it runs any. An earlier abort would also stop the allowed ones.
  pi.on("turn_end", (_event, context) => {
    if (wasDenied) {
      wasDenied = false;
      context.abort();
    }
  });
}

/** @param {ExtensionAPI} pi */
export default function (pi) {
  // With any other exposure, the model would have to search for the tools.
  pi.registerMcpServer("agent_room", { ...settings.server, exposure: "direct" });
  const decideInPane = connectPane(pi, settings.socket);
  if (settings.hasLevel) {
    guardToolCalls(pi, (call, context) => (context.mode === "tui" ? decideInPane : decideHeadless)(call, context));
  }
}
