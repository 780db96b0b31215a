// The link between the relay's socket and a plugin of ours that runs inside a CLI. command_queue.rs is the relay's end.

import { request } from "node:http";
import { env } from "node:process";
import { json } from "node:stream/consumers";

// Bun ends a request after five minutes, so the relay is asked to answer sooner.
const HOOK_PATH = "/hook?seconds=240";

/** @type {Promise<unknown>} */
let lastReport = Promise.resolve();

/** @param {object} body */
function serialise(body) {
  return JSON.stringify(body, (_, value) => (typeof value === "string" ? value.toWellFormed() : value));
}

/**
 * Resolves to the relay's reply, which is null if it has nothing to say.
 * @param {string} text
 * @returns {Promise<any>}
 */
function post(text) {
  const headers = { "content-type": "application/json" };
  // The default agent has a timeout, and takes the proxy from the environment.
  const options = { socketPath: env.AGENT_ROOM_RELAY_SOCKET, path: HOOK_PATH, method: "POST", headers, agent: false };
  return new Promise((resolve, reject) => {
    request(options, (response) => resolve(json(response)))
      .on("error", reject)
      .end(text);
  });
}

/**
 * Reports go one at a time, because separate posts can overtake each other. One that fails is dropped.
 * @param {object | Promise<object>} body
 */
export function report(body) {
  // A CLI goes on changing the objects in its events while the report waits.
  const text = body instanceof Promise ? body.then(serialise) : serialise(body);
  lastReport = lastReport.then(async () => post(await text)).catch(() => null);
  return lastReport;
}

/**
 * Hands each of the relay's commands to `run`, until the relay has gone.
 * @param {object} identity What the relay is told of the listener.
 * @param {(command: any) => unknown} run
 */
export async function listen(identity, run) {
  for (;;) {
    let command;
    try {
      command = await post(serialise({ ...identity, type: "listen" }));
    } catch {
      return;
    }
    if (command) {
      run(command);
    }
  }
}
