// The part of the extension that serves a pane. It reports Pi's events to the relay, and carries out the relay's
// commands without pressing any key. pane.rs is the relay's end. Headless, Pi's own RPC does all of this.

import { request } from "node:http";
import { json } from "node:stream/consumers";
import { setImmediate } from "node:timers/promises";

/**
 * @import { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent"
 * @typedef {{id: string, tool: string, input: object, folder: string, file?: string}} Call
 * @typedef {{verdict: "allow" | "deny" | "refuse", why?: string}} Decision A denial ends the turn. A refusal does not.
 * @typedef {{type: "image", data: string, mimeType: string}} Image
 * @typedef {{type: "submit", text: string, images: Image[]}
 *   | {type: "decide", id: string, decision: Decision}
 *   | {type: "compact", instructions: string}
 *   | {type: "clear" | "abort"}} Command
 */

const CLEAR_COMMAND = "agent-room-clear";
// The dialog takes the keys from a draft, so a stray Enter must not allow anything.
const NO = "No";
const YES = "Yes";

/**
 * Resolves to the relay's reply, which is null if it has nothing to say.
 * @param {string} socketPath
 * @param {object} event
 * @returns {Promise<any>}
 */
function post(socketPath, event) {
  const options = { socketPath, path: "/hook", method: "POST", headers: { "content-type": "application/json" } };
  return new Promise((resolve, reject) => {
    // The default agent has a timeout, and takes the proxy from the environment.
    request({ ...options, agent: false }, (response) => resolve(json(response)))
      .on("error", reject)
      .end(JSON.stringify(event));
  });
}

/**
 * Pi tells an extension nothing if it turns a prompt away, so the usual cause is looked for first.
 * @param {ExtensionContext} context
 */
async function findLoginProblem({ model, modelRegistry }) {
  if (!model) {
    return "No model selected. Use /login in its pane.";
  }
  const hasKey = modelRegistry.hasConfiguredAuth(model) || (await modelRegistry.getApiKeyForProvider(model.provider));
  return hasKey ? undefined : "No API key found for its model. Use /login in its pane.";
}

/** One session's connection to the relay. */
class Relay {
  /** @type {Promise<unknown>} */
  #lastReport = Promise.resolve();
  /** @type {Map<string, (decision: Decision) => void>} What ends the wait of each call that has yet to be decided on. */
  #waitingCalls = new Map();

  /**
   * @param {ExtensionAPI} pi
   * @param {string} socket
   */
  constructor(pi, socket) {
    this.pi = pi;
    this.socket = socket;
  }

  /**
   * Reports go one at a time, because separate posts can overtake each other. One that fails does not fail the turn.
   * Pi waits for a handler that returns the result, so the relay knows of a prompt before the model can act on it.
   * @param {{type: string, [field: string]: unknown}} event
   * @returns {Promise<any>}
   */
  report(event) {
    this.#lastReport = this.#lastReport.then(() => post(this.socket, event)).catch(() => null);
    return this.#lastReport;
  }

  /**
   * Carries out commands until the session ends, when the relay answers with none.
   * @param {ExtensionContext} context
   */
  async listen(context) {
    for (;;) {
      const command = await post(this.socket, { type: "listen" }).catch(() => null);
      if (!command) {
        return;
      }
      this.#run(command, context).catch((error) => this.report({ type: "error", why: String(error) }));
    }
  }

  /**
   * @param {Command} command
   * @param {ExtensionContext} context
   */
  async #run(command, context) {
    if (command.type === "decide") {
      this.#waitingCalls.get(command.id)?.(command.decision);
    } else if (command.type === "abort") {
      context.abort();
    } else if (!context.isIdle()) {
      // The human has just started a turn, which any of the other commands would join or end.
      await this.report({ type: "busy" });
    } else if (command.type === "submit") {
      await this.#submit(command.text, command.images, context);
    } else if (command.type === "compact") {
      context.compact({
        customInstructions: command.instructions || undefined,
        onComplete: () => this.report({ type: "command_end" }),
        onError: (error) => this.report({ type: "command_end", error: error.message }),
      });
    } else {
      // Only a slash command may start a new session.
      this.pi.sendUserMessage(`/${CLEAR_COMMAND}`, { expandPromptTemplates: true });
    }
  }

  /**
   * @param {string} text
   * @param {Image[]} images
   * @param {ExtensionContext} context
   */
  async #submit(text, images, context) {
    const why = await findLoginProblem(context);
    if (why) {
      await this.report({ type: "not_logged_in", text, why });
    } else {
      this.pi.sendUserMessage([{ type: "text", text }, ...images], { deliverAs: "followUp" });
    }
  }

  /**
   * If the permission level does not settle the call, the first answer counts: the room's, or the one in the pane.
   * @param {Call} call
   * @param {ExtensionContext} context
   * @returns {Promise<Decision>}
   */
  async decide(call, context) {
    const dialog = new AbortController();
    /** @type {Promise<Decision>} */
    const fromRoom = new Promise((resolve) => this.#waitingCalls.set(call.id, resolve));
    try {
      const reply = await this.report({ type: "tool_call", ...call });
      if (!reply) {
        throw new Error("agent-room could not be asked for permission");
      }
      if (reply.decision) {
        return reply.decision;
      }
      const signal = AbortSignal.any(context.signal ? [dialog.signal, context.signal] : [dialog.signal]);
      const choice = context.ui.select(reply.question, [NO, YES], { signal, blockedKind: "permission" });
      const inPane = choice.then((chosen) => /** @type {Decision} */ ({ verdict: chosen === YES ? "allow" : "deny" }));
      const decision = await Promise.race([fromRoom, inPane]);
      const isDenied = decision.verdict === "deny" && !signal.aborted;
      dialog.abort();
      await this.report({ type: "decided", id: call.id, isDenied });
      return decision;
    } finally {
      this.#waitingCalls.delete(call.id);
    }
  }
}

/**
 * Reports the events of turns in the form that they have in Pi's RPC, less what the relay has no use for.
 * @param {ExtensionAPI} pi
 * @param {Relay} relay
 */
function reportTurns(pi, relay) {
  /** @type {Set<string>} What the human has queued for after the running turn. */
  const followUps = new Set();

  pi.on("input", ({ text, streamingBehavior }) => {
    if (streamingBehavior === "followUp") {
      followUps.add(text);
    }
  });
  pi.on("agent_start", ({ type }) => relay.report({ type }));
  pi.on("tool_execution_start", (event) => relay.report({ ...event }));
  pi.on("message_end", async ({ type, message }) => {
    if (message.role === "assistant") {
      await relay.report({ type, message });
    } else if (message.role === "user") {
      const blocks = typeof message.content === "string" ? [] : message.content;
      const content = blocks.filter((block) => block.type === "text");
      const isFollowUp = content.some((block) => followUps.delete(block.text));
      await relay.report({ type, message: { ...message, content }, isFollowUp });
    }
  });
  // An abort would move a queued correction into the human's input box, so the relay keeps it until this moment.
  pi.on("turn_end", async ({ type, outcome }, context) => {
    const correction = await relay.report({ type, goesOn: outcome === "completed" && !context.signal?.aborted });
    if (correction) {
      pi.sendUserMessage(correction, { deliverAs: "steer" });
      // That call returns before the message is in the queue, at which Pi looks next.
      await setImmediate();
    }
  });
  pi.on("agent_settled", async (event) => {
    followUps.clear();
    await relay.report({ ...event });
  });
}

/**
 * @param {ExtensionAPI} pi
 * @param {string} socket
 * @returns {Relay["decide"]}
 */
export function connectPane(pi, socket) {
  const relay = new Relay(pi, socket);

  pi.registerCommand(CLEAR_COMMAND, {
    description: "Start a new session (for /clear in agent-room)",
    handler: async (_args, context) => {
      const { cancelled } = await context.newSession();
      await relay.report({ type: "command_end", error: cancelled ? "an extension has cancelled it" : undefined });
    },
  });

  pi.on("session_start", async (_event, context) => {
    if (context.mode !== "tui") {
      return;
    }
    reportTurns(pi, relay);
    pi.on("session_before_compact", ({ type }) => relay.report({ type }));
    pi.on("session_compact", ({ type }) => relay.report({ type }));
    pi.on("session_compact_failed", ({ type }) => relay.report({ type }));
    pi.on("ui_prompt_start", ({ type, title }) => relay.report({ type, title }));
    pi.on("ui_prompt_end", ({ type }) => relay.report({ type }));
    pi.on("session_shutdown", ({ type }) => relay.report({ type }));

    const { sessionManager } = context;
    const hasMessages = sessionManager.getEntries().some((entry) => entry.type === "message");
    await relay.report({ type: "session_start", id: sessionManager.getSessionId(), hasMessages });
    void relay.listen(context);
  });

  return (call, context) => relay.decide(call, context);
}
