// One function for each route that the page calls, with the type of its answer. tasks/routes.js has those of tasks.

import { get, postBytes, postJson, postText, session, withRetryAdvice } from "./http.js";

const MAX_JSON_BYTES = 64 * 1024;

/** The advice for a request that would be carried out twice if it arrived twice. */
export const LOOK_BEFORE_REPEATING = "It may have had this, so look before you repeat it.";

/**
 * An escape counts as the one character that it stands for.
 * @param {object} body
 */
export function fitsInJsonRequest(body) {
  return new Blob([JSON.stringify(body).replace(/\\(u00..|.)/g, "x")]).size <= MAX_JSON_BYTES;
}

/**
 * Posts a message from the human. A text that is too long for JSON is posted as an attachment.
 * @param {string} text
 * @param {string} clientKey the room posts only one message with this key
 * @param {{files?: string, steer?: boolean}} options `files` has the ids of uploaded files, with commas between them
 * @returns {Promise<Server.Posted>}
 */
export function postMessage(text, clientKey, options) {
  const envelope = { senderId: session.id, senderName: session.name, senderType: "human", clientKey, ...options };
  const message = { ...envelope, content: text };
  return fitsInJsonRequest(message) ? postJson("messages", message) : postText("attachments", text, envelope);
}

/**
 * @param {string} name
 * @param {Blob} content
 * @returns {Promise<Server.UploadedFile>}
 */
export function uploadFile(name, content) {
  return postBytes("files", content, { name });
}

/**
 * Runs a /command as the prompt would.
 * @param {string} line
 * @param {Server.RequestId[]} shownRequests the permission requests that the human had seen
 * @returns {Promise<string | null>} the command's output, or null if the line is a message after all
 */
export function runCommand(line, shownRequests) {
  return withRetryAdvice(postJson("page/command", { line, shown: shownRequests }), LOOK_BEFORE_REPEATING);
}

/**
 * @param {Server.MessageId} id
 * @param {{offset?: number, bytes?: number}} range
 * @returns {Promise<Server.Part>} a part of the message's whole text, of at most a megabyte
 */
export function getMessage(id, range) {
  return get(`messages/${encodeURIComponent(id)}`, range);
}

/**
 * A message's text as it was written, with all of its attachment.
 * @param {Server.Message} message
 */
export async function getWholeText(message) {
  if (!message.attachment) return message.content;
  let text = "";
  /** @type {number | null} */
  let offset = 0;
  while (offset !== null) {
    /** @type {Server.Part} */
    const part = await getMessage(message.id, { offset });
    text += part.text;
    offset = part.next;
  }
  return text;
}

/**
 * @param {EntryRange & EntryFilter} query
 * @returns {Promise<Server.EntryPage>}
 */
export function getEntries(query) {
  return get("page/entries", query);
}

/**
 * @param {string} markdown
 * @param {Server.Role} author
 * @returns {Promise<Server.Token[]>}
 */
export function parseMarkdown(markdown, author) {
  return postText("page/markdown", markdown, { author });
}

/**
 * @param {string} code
 * @param {string} language a file's extension
 * @returns {Promise<Server.Token[]>}
 */
export function highlightCode(code, language) {
  return postText("page/highlight", code, { language });
}

/**
 * @param {string} query
 * @param {SearchScope} scope
 * @param {number} count how many of the newest hits are wanted
 * @returns {Promise<Server.SearchResults>}
 */
export function searchMessages(query, scope, count) {
  return get("page/hits", { query, count, ...scope });
}

/** @returns {Promise<Server.ArchiveSummary[]>} */
export function listArchives() {
  return get("page/archives");
}

/**
 * @param {Record<string, string>} query the archive's `id`, and either an `offset` or a time to show, `at`
 * @returns {Promise<Server.ArchivePage>}
 */
export function getArchivePage(query) {
  return get("page/archive", query);
}

/**
 * @param {Server.RequestId} id
 * @param {boolean} allow
 * @param {string} reason goes to the agent as a message from the human
 */
export async function answerPermission(id, allow, reason) {
  /** @type {Server.PermissionAnswer} */
  const answer = { allow, always: false, reason, name: session.name };
  await postJson(`requests/${encodeURIComponent(id)}`, answer);
}

/**
 * Allows the request, and makes a rule that allows the same again.
 * @param {Server.RequestId} id
 */
export async function allowAlways(id) {
  /** @type {Server.PermissionAnswer} */
  const answer = { allow: true, always: true, reason: null, name: session.name };
  await postJson(`requests/${encodeURIComponent(id)}`, answer);
}

/**
 * @param {"continue" | "interrupt" | "restart" | "steer"} route `steer` makes corrections of the queued messages
 * @param {Server.Handle} agent
 * @returns {Promise<string>} what the room did, in words for the human
 */
export async function controlAgent(route, agent) {
  /** @type {Server.ActionSummary} */
  const answer = await withRetryAdvice(postJson(route, { agent }), LOOK_BEFORE_REPEATING);
  return answer.summary;
}

/** @returns {Promise<Server.AgentChoice[]>} */
export function listAgentChoices() {
  return get("page/agents");
}

/**
 * Adds an agent of the team file to the room, headless.
 * @param {Server.Handle} agent
 */
export async function addAgent(agent) {
  /** @type {Server.ActionSummary} */
  const answer = await withRetryAdvice(postJson("page/agents", { agent }), "Adding it again is safe.");
  return answer.summary;
}

/**
 * @param {Server.ParticipantId} id
 * @param {string} mode
 */
export async function setMode(id, mode) {
  await postJson(`participants/${encodeURIComponent(id)}/mode`, { mode }, { method: "PATCH" });
}

/**
 * @param {Server.Handle} agent
 * @param {Server.Keystrokes} keys
 * @param {AbortSignal} signal
 */
export async function sendKeys(agent, keys, signal) {
  await postJson("page/keys", { agent, ...keys }, { signal });
}
