// The plugin module that Claude Code loads for one launch. It reports turns to the relay and submits the room's
// prompts, with no keys. It runs in Claude Code's own sandbox, not in Node.

/**
 * The parts of Claude Code's plugin interface that this module uses.
 * @typedef {object} Engine
 * @property {{fetch(url: string, options: object): Promise<{text: string}>}} http
 * @property {{submit(prompt: object): Promise<{drop?: string}>}} prompt
 * @property {{abort(turn: {turnId: string}): Promise<unknown>}} turn
 * @property {{sleep(ms: number): Promise<void>}} clock
 * @typedef {{agentId?: string, turnId?: string, tool?: string, origin?: {kind: string}}} Happening
 * @typedef {($: Engine, event: Happening, next: (event: Happening) => unknown) => unknown} Hook
 */

// The relay writes its socket's path here.
const socketPath = "SOCKET_PATH";

/** @type {Promise<unknown>} */
let reported = Promise.resolve();
/** @type {string | undefined} */
let turnId;
let humanSpokeInTurn = false;
let listening = false;

/**
 * @param {Engine} $
 * @param {object} body
 */
function post($, body) {
  const headers = { "content-type": "application/json" };
  const options = { method: "POST", socketPath, headers, body: JSON.stringify(body), timeoutMs: 600_000 };
  return $.http.fetch("http://relay/hook?seconds=540", options);
}

/**
 * Reports are chained, because separate posts can overtake each other.
 * @param {Engine} $
 * @param {string} module
 * @param {object} fields
 */
function report($, module, fields) {
  reported = reported.then(() => post($, { ...fields, module })).catch(() => {});
  return reported;
}

/**
 * @param {Engine} $
 * @param {object} prompt
 */
async function submit($, prompt) {
  try {
    const { drop } = await $.prompt.submit(prompt);
    if (drop !== undefined) await report($, "dropped", { why: drop });
  } catch (error) {
    await report($, "broken", { why: String(error) });
  }
}

/**
 * Waits for the relay's orders for as long as Claude Code runs.
 * @param {Engine} $
 */
async function listen($) {
  for (;;) {
    try {
      const order = JSON.parse((await post($, { module: "listen" })).text);
      if (order?.submit) void submit($, order.submit);
      if (order?.abort && turnId) await $.turn.abort({ turnId });
    } catch {
      await $.clock.sleep(1000);
    }
  }
}

/** @param {(name: string, hook: Hook) => void} on */
export function register(on) {
  on("session.start", ($, event, next) => {
    if (!listening) void listen($);
    listening = true;
    return next(event);
  });
  on("session.state", async ($, event, next) => {
    await report($, "state", event);
    return next(event);
  });
  on("turn.start", async ($, event, next) => {
    if (event.agentId === undefined) {
      turnId = event.turnId;
      humanSpokeInTurn = false;
      await report($, "start", event);
    }
    return next(event);
  });
  on("prompt.submit", ($, event, next) => {
    if (turnId && event.origin?.kind === "composer") humanSpokeInTurn = true;
    return next(event);
  });
  on("tool.call", async ($, event, next) => {
    if (event.agentId !== undefined) return next(event);
    await report($, "tool", { tool: event.tool });
    const result = await next(event);
    // What the human typed during a turn joins it at the next tool result.
    if (humanSpokeInTurn) await report($, "joined", {});
    return result;
  });
  on("classic.StopFailure", async ($, event, next) => {
    await report($, "failure", event);
    return next(event);
  });
  on("turn.complete", async ($, event, next) => {
    if (event.agentId === undefined) {
      turnId = undefined;
      await report($, "complete", event);
    }
    return next(event);
  });
}
