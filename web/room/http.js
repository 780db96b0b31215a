// Sending requests to the room's server, and the session in whose name they are sent.

const REQUEST_TIMEOUT_MS = 30_000;
export const CLOSED_STATUS = 410;
const SLOWEST_BYTES_PER_MS = 20;
/** The room has been closed, or the server is not ready. */
const TEMPORARY_STATUSES = [CLOSED_STATUS, 503];

/** The hub has each room under a path, such as `/r/3f9c`. At the room's own server this is empty. */
export const ROOM_PATH = /^\/r\/\w+/.exec(location.pathname)?.[0] ?? "";

/** The server received the request and refused it. After any other error, the request may or may not have arrived. */
export class ApiError extends Error {
  /**
   * @param {number} status
   * @param {{error: string, code?: string}} body
   */
  constructor(status, body) {
    super(body.error);
    this.status = status;
    this.code = body.code;
  }
}

/**
 * Whether the same request may work later, once the network is back or the room is open again.
 * @param {unknown} error
 */
export function isTemporary(error) {
  return !(error instanceof ApiError) || TEMPORARY_STATUSES.includes(error.status);
}

/**
 * Once the last browser behind a tunnel is signed out, the server refuses the tunnel's host name with 403.
 * @param {number | undefined} status
 */
export function isSignedOutStatus(status) {
  return status === 401 || status === 403;
}

/** The room that this browser is signed in to, and the human's name there. `signIn` fills it in. */
export const session = /** @type {Server.Session} */ ({});

export async function signIn() {
  Object.assign(session, await fetchJson(`${ROOM_PATH}/page`));
}

/** @typedef {Record<string, string | number | boolean | undefined>} Query */

/**
 * @param {string} route a path below the room, such as `tasks/3`
 * @param {Query} query
 */
export function roomUrl(route, query = {}) {
  const params = new URLSearchParams();
  for (const [name, value] of Object.entries(query)) {
    if (value !== undefined) params.set(name, String(value));
  }
  return `${ROOM_PATH}/rooms/${encodeURIComponent(session.room)}/${route}?${params}`;
}

/**
 * @param {string} route
 * @param {Query} [query]
 */
export function get(route, query) {
  return fetchJson(roomUrl(route, query));
}

/**
 * @param {string} route
 * @param {object} body
 * @param {RequestInit} [options]
 */
export function postJson(route, body, options) {
  const headers = { "content-type": "application/json" };
  return fetchJson(roomUrl(route), { method: "POST", headers, body: JSON.stringify(body), ...options });
}

/**
 * @param {string} route
 * @param {string} text
 * @param {Query} [query]
 */
export function postText(route, text, query) {
  const headers = { "content-type": "text/plain" };
  return fetchJson(roomUrl(route, query), { method: "POST", headers, body: text });
}

/**
 * A large body gets more time, so that it also arrives over a slow network.
 * @param {string} route
 * @param {Blob} body
 * @param {Query} query
 */
export function postBytes(route, body, query) {
  const headers = { "content-type": "application/octet-stream" };
  const signal = AbortSignal.timeout(REQUEST_TIMEOUT_MS + Math.ceil(body.size / SLOWEST_BYTES_PER_MS));
  return fetchJson(roomUrl(route, query), { method: "POST", headers, body, signal });
}

/**
 * Waits for a request. If no answer comes, the error also tells the human what to do.
 * @template Answer
 * @param {Promise<Answer>} request
 * @param {string} advice
 */
export async function withRetryAdvice(request, advice) {
  try {
    return await request;
  } catch (error) {
    if (error instanceof ApiError) throw error;
    throw new Error(`${errorMessage(error)} ${advice}`, { cause: error });
  }
}

/** @param {unknown} error */
export function errorMessage(error) {
  return error instanceof Error ? error.message : String(error);
}

/**
 * @param {string} url
 * @param {RequestInit} options
 */
export async function fetchJson(url, options = {}) {
  let response;
  let body;
  try {
    // The cache may still hold a 410 that an earlier release let it keep.
    response = await fetch(url, { cache: "no-store", signal: AbortSignal.timeout(REQUEST_TIMEOUT_MS), ...options });
    // A tunnel that cannot reach the server answers with a page of its own, which is not JSON.
    body = await response.json();
  } catch (error) {
    if (response?.status === 413)
      throw new ApiError(413, { error: "That is too large for the proxy in front of the room." });
    throw new Error("The room cannot be reached.", { cause: error });
  }
  if (!response.ok) throw new ApiError(response.status, body);
  return body;
}
