// The plugin that OpenCode's screen loads for one launch. It passes events to the relay, makes the relay's requests to
// OpenCode's API, and says which session is on screen. So OpenCode opens no port. pane.rs is the relay's end.

// @ts-expect-error OpenCode gives a plugin its own copy of this package.
import { createEffect, createRoot } from "solid-js";

import { listen, report } from "../relay_link.js";

/**
 * The parts of OpenCode's plugin interface that this module uses.
 * @typedef {{data?: any, error?: unknown, response?: {status: number}}} Result
 * @typedef {object} Api
 * @property {{client: {request(options: object): Promise<Result>}}} client
 * @property {{on(type: string, handler: (event: Event) => void): unknown}} event
 * @property {{current: {name: string, params?: any}, navigate(name: string, params: object): void}} route
 * @typedef {{type: string, properties: any}} Event
 * @typedef {{purpose: string, method: string, path: string, body?: object}} Request
 */

const REPORTED_EVENTS = [
  "session.created",
  "session.updated",
  "session.status",
  "session.error",
  "session.compacted",
  "message.updated",
  "message.part.updated",
  "permission.asked",
  "permission.replied",
  "question.asked",
  "question.replied",
  "question.rejected",
];

/**
 * Leaves out files' contents, diffs and tools' output, which can be larger than the relay's socket takes.
 * @param {Event} event
 */
function withoutBulk({ type, properties }) {
  const { part, info } = properties;
  if (part) {
    const state = part.state && { status: part.state.status, input: part.state.input };
    return { type, properties: { ...properties, part: { ...part, state, url: undefined } } };
  }
  return { type, properties: { ...properties, info: info && { ...info, summary: info.summary === true } } };
}

/**
 * @param {Api} api
 * @param {Request} request
 */
async function call(api, { purpose, method, path, body }) {
  try {
    const { data, error, response } = await api.client.client.request({ method, url: path, body: body ?? undefined });
    return { type: "reply", purpose, status: response?.status ?? 0, body: data ?? error };
  } catch (error) {
    return { type: "reply", purpose, status: 0, body: String(error) };
  }
}

/**
 * A subagent has a session of its own, which counts as the one that has started it.
 * @param {Api} api
 * @param {string} id
 * @returns {Promise<object>}
 */
async function describeScreen(api, id) {
  const { data } = await api.client.client.request({ method: "GET", url: `/session/${id}` });
  return data?.parentID ? describeScreen(api, data.parentID) : { type: "screen", session: data };
}

/** @param {Api} api */
function reportScreens(api) {
  let hasShownSession = false;
  createEffect(() => {
    const { name, params } = api.route.current;
    if (name === "session") {
      hasShownSession = true;
      void report(describeScreen(api, params.sessionID));
    } else if (name === "home" && hasShownSession) {
      void report({ type: "screen" });
    }
  });
}

export default {
  id: "agent-room",

  /** @param {Api} api */
  async tui(api) {
    for (const type of REPORTED_EVENTS) {
      api.event.on(type, (event) => void report(withoutBulk(event)));
    }
    createRoot(() => reportScreens(api));
    void report({ type: "server.connected" });
    void listen({}, async (command) => {
      if (command.show) {
        api.route.navigate("session", { sessionID: command.show });
      } else {
        await report(await call(api, command));
      }
    });
  },
};
