// The plugin module that Claude Code loads for one launch. It reports turns to the relay, and submits the room's
// prompts without pressing any key. It runs in Claude Code's own sandbox, not in Node. module.rs is the relay's end.

/**
 * The parts of Claude Code's plugin interface that this module uses. Claude Code's own name for an Engine is `$`.
 * @typedef {object} Engine
 * @property {{fetch(url: string, options: object): Promise<{text: string}>}} http
 * @property {{submit(prompt: object): Promise<{drop?: string}>}} prompt
 * @property {{abort(turn: {turnId: string}): Promise<unknown>}} turn
 * @property {{sleep(ms: number): Promise<void>}} clock
 * @typedef {{agentId?: string, turnId?: string, tool?: string, origin?: {kind: string}}} HookEvent
 * @typedef {($: Engine, event: HookEvent, next: (event: HookEvent) => unknown) => unknown} Hook
 */

// The relay replaces this string with the path of its socket.
const socketPath = "SOCKET_PATH";

// Claude Code allows a request ten minutes at most, so the relay is asked to answer a little sooner.
const REQUEST_TIMEOUT_MS = 600_000;
const HOOK_URL = "http://relay/hook?seconds=540";
const RETRY_DELAY_MS = 1000;

/** @type {Promise<unknown>} */
let lastReport = Promise.resolve();
/** @type {string | undefined} */
let runningTurnId;
let humanTypedDuringTurn = false;
let isListening = false;

/**
 * @param {Engine} $
 * @param {object} body
 */
function postToRelay($, body) {
  return $.http.fetch(HOOK_URL, {
    method: "POST",
    socketPath,
    headers: { "content-type": "application/json" },
    body: JSON.stringify(body),
    timeoutMs: REQUEST_TIMEOUT_MS,
  });
}

/**
 * Each report waits for the one before it, because separate posts can overtake each other. A report that fails is
 * dropped, so that it does not fail the user's turn.
 * @param {Engine} $
 * @param {string} kind One of the names of `ReportKind` in module.rs, or `run`, which pane.rs takes.
 * @param {object} fields
 */
function report($, kind, fields) {
  lastReport = lastReport.then(() => postToRelay($, { ...fields, module: kind })).catch(() => {});
  return lastReport;
}

/**
 * @param {Engine} $
 * @param {object} prompt
 */
async function submitPrompt($, prompt) {
  try {
    const result = await $.prompt.submit(prompt);
    if (result.drop !== undefined) {
      await report($, "dropped", { why: result.drop });
    }
  } catch (error) {
    await report($, "broken", { why: String(error) });
  }
}

/**
 * Waits for the relay's commands and carries them out, for as long as Claude Code runs.
 * @param {Engine} $
 */
async function listenForCommands($) {
  for (;;) {
    try {
      const response = await postToRelay($, { module: "listen" });
      // The command is null if the relay had none before the request ran out of time.
      const command = JSON.parse(response.text);
      if (command?.submit) {
        // A submit settles only when its turn starts, and an abort must be able to arrive before then.
        void submitPrompt($, command.submit);
      }
      if (command?.abort && runningTurnId) {
        await $.turn.abort({ turnId: runningTurnId });
      }
    } catch {
      await $.clock.sleep(RETRY_DELAY_MS);
    }
  }
}

/** @param {HookEvent} event */
function isFromSubagent(event) {
  return event.agentId !== undefined;
}

/** @param {(name: string, hook: Hook) => void} on */
export function register(on) {
  on("session.start", ($, event, next) => {
    // A session also starts at each /clear, which the listener survives.
    if (!isListening) {
      isListening = true;
      void listenForCommands($);
    }
    return next(event);
  });

  on("session.state", async ($, event, next) => {
    await report($, "state", event);
    return next(event);
  });

  on("turn.start", async ($, event, next) => {
    if (!isFromSubagent(event)) {
      runningTurnId = event.turnId;
      humanTypedDuringTurn = false;
      await report($, "start", event);
    }
    return next(event);
  });

  on("prompt.submit", ($, event, next) => {
    if (runningTurnId && event.origin?.kind === "composer") {
      humanTypedDuringTurn = true;
    }
    return next(event);
  });

  on("tool.call", async ($, event, next) => {
    if (isFromSubagent(event)) {
      return next(event);
    }
    await report($, "tool", { tool: event.tool });
    const result = await next(event);
    // What the human typed during a turn joins that turn at the next tool result.
    if (humanTypedDuringTurn) {
      await report($, "joined", {});
    }
    return result;
  });

  // This comes after the permission check. It is the only sign of a Yes in the pane while other dialogs are open.
  on("tool.run", async ($, event, next) => {
    await report($, "run", { call: event });
    return next(event);
  });

  on("classic.StopFailure", async ($, event, next) => {
    await report($, "failure", event);
    return next(event);
  });

  on("turn.complete", async ($, event, next) => {
    if (!isFromSubagent(event)) {
      runningTurnId = undefined;
      await report($, "complete", event);
    }
    return next(event);
  });
}
