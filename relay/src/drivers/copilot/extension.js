// The extension that Copilot CLI runs beside its screen, one for each session. It passes the session's events to the
// relay, and makes the relay's calls. pane.rs is the relay's end.

import { ppid } from "node:process";

// @ts-expect-error Copilot CLI gives an extension its own copy of this package.
import { joinSession } from "@github/copilot-sdk/extension";

import { listen, report } from "../relay_link.js";

/**
 * @typedef {{type: string, agentId?: string, data: any}} Event
 * @typedef {{purpose: string, method: string, params: object, needsScreen: boolean}} Call
 */

const REPORTED_EVENTS = [
  "abort",
  "assistant.idle",
  "assistant.message",
  "assistant.turn_start",
  "assistant.usage",
  "permission.completed",
  "permission.requested",
  "session.error",
  "session.idle",
  "session.task_complete",
  "system.notification",
  "tool.execution_start",
  "user.message",
];

// Only an extension with this handler is told of requests. With no result from it, the pane's own dialog opens.
const session = await joinSession({ onPermissionRequest: () => ({ kind: "no-result" }) });
const { sessionId } = session;

/** @returns {Promise<string | undefined>} The id of the session on screen. */
function findOnScreen() {
  const foreground = session.connection.sendRequest("session.getForeground", {});
  return foreground.then((/** @type {{sessionId?: string}} */ found) => found.sessionId).catch(() => undefined);
}

/** @param {Event} event */
async function describe({ type, agentId, data }) {
  if (type === "assistant.idle") {
    const { tasks } = await session.rpc.tasks.list().catch(() => ({}));
    return { sessionId, type, agentId, data: { ...data, tasks } };
  }
  const onScreen = type === "user.message" ? await findOnScreen() : undefined;
  // These repeat what the event has already, and can be large.
  return {
    sessionId,
    type,
    agentId,
    onScreen,
    data: { ...data, attachments: undefined, transformedContent: undefined },
  };
}

/** @param {Call} call */
async function makeCall({ purpose, method, params, needsScreen }) {
  const onScreen = needsScreen ? await findOnScreen() : undefined;
  if (onScreen && onScreen !== sessionId) {
    await report({ sessionId, type: "off_screen", onScreen });
    return;
  }
  try {
    const result = await method.split(".").reduce((group, name) => group[name], session.rpc)(params);
    await report({ sessionId, type: "reply", purpose, result });
  } catch (error) {
    await report({ sessionId, type: "reply", purpose, error: error instanceof Error ? error.message : String(error) });
  }
}

const joined = report(findOnScreen().then((onScreen) => ({ sessionId, type: "joined", onScreen, pid: ppid })));
session.on((/** @type {Event} */ event) => REPORTED_EVENTS.includes(event.type) && void report(describe(event)));
await joined;
void listen({ sessionId }, makeCall);
