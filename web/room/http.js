// Calling the room's routes.

const PATIENCE_MS = 30_000;

export class Refusal extends Error {}

/** For `catch`: says what to do about a call that may or may not have reached the room. */
export const advising = (/** @type {string} */ advice) => (/** @type {Error} */ error) => {
  throw error instanceof Refusal ? error : new Error(`${error.message} ${advice}`);
};

/** Who and where the page is, once it has signed in. */
export const seat = /** @type {Seat} */ ({});

/** @typedef {Record<string, string | number | boolean | undefined>} Query */

/**
 * @param {string} route
 * @param {Query} query
 */
export function url(route, query = {}) {
  const given = Object.entries(query).flatMap(([name, value]) => (value === undefined ? [] : [[name, String(value)]]));
  return `/rooms/${encodeURIComponent(seat.room)}/${route}?${new URLSearchParams(given)}`;
}

/**
 * @param {string} address
 * @param {RequestInit} options
 */
async function call(address, options = {}) {
  const response = await fetch(address, { signal: AbortSignal.timeout(PATIENCE_MS), ...options }).catch(() => null);
  const body = await response?.json().catch(() => undefined);
  // A tunnel answers in its own words for a server that it cannot reach.
  if (body === undefined) throw new Error("The room cannot be reached.");
  if (!response?.ok) throw new Refusal(body.error);
  return body;
}

export const signIn = async () => Object.assign(seat, await call("/page"));

/**
 * @param {string} route
 * @param {Query=} query
 */
export const get = (route, query) => call(url(route, query));

/**
 * @param {string} route
 * @param {object | string} body
 * @param {Query=} query
 * @param {RequestInit=} options
 */
export function post(route, body, query, options) {
  const [kind, text] = typeof body === "string" ? ["text/plain", body] : ["application/json", JSON.stringify(body)];
  return call(url(route, query), { method: "POST", headers: { "content-type": kind }, body: text, ...options });
}

/**
 * @param {string} id
 * @param {string} mode
 */
export const setMode = (id, mode) =>
  post(`participants/${encodeURIComponent(id)}/mode`, { mode }, {}, { method: "PATCH" });

/**
 * Runs a /command as the prompt would. It gives null for a line that is a message after all.
 * @param {string} line
 * @param {string[]} shown the requests that the human had seen
 * @returns {Promise<string | null>}
 */
export const command = (line, shown = []) =>
  post("page/command", { line, shown }).catch(advising("It may have had this, so look before you repeat it."));
