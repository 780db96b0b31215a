// Messages and commands that the human has sent and the room has not yet accepted. They are stored, so they outlast the
// tab. A message keeps its key, so however often and from whichever tab it is sent, the room posts it once.

import { computed, effect, signal } from "@preact/signals";
import { Draft } from "../room/drafts.js";
import { ApiError, errorMessage, isTemporary } from "../room/http.js";
import { fitsInJsonRequest, postMessage, runCommand } from "../room/routes.js";
import { connection, newEntries } from "../room/state.js";
import { listStored, newClientKey, readStored, store } from "../room/storage.js";
import { attachedFiles, forget, setAttachedFiles, upload } from "./attached-files.js";

const RETRY_DELAY_MS = 2000;
/** An order such as "deploy it" may no longer be wanted after this long, so the human is asked first. */
const MAX_WAIT_MS = 10 * 60 * 1000;
const WAITED_TOO_LONG = "This has waited for over ten minutes, so it is sent only if you say so.";
const MAY_HAVE_RUN = "This command may have run. Look before you send it again.";

/**
 * @typedef {object} PendingMessage
 * @property {string} key
 * @property {string} text
 * @property {LocalFile[]} [files]
 * @property {boolean} [steer] the message is a correction for a running turn
 * @property {number} sentAt
 * @property {boolean} isCommand a command has no key at the room, so it is never sent a second time by itself
 * @property {string} [problem] why it now waits for the human
 */

export const composerDraft = new Draft("message");
/** What the room has said about the last message or command. */
export const output = signal({ text: "", isWarning: false });
/** Why the messages are waiting, if the last try has failed. */
export const obstacle = signal("");

/**
 * The commands that this tab is to run, with the permission requests that the human had seen for each.
 * @type {Map<string, Server.RequestId[]>}
 */
const ownCommands = new Map();
let isSending = false;

/** Sends whatever waits, now and whenever the room can be reached again. */
export function startOutbox() {
  const hasWaiting = computed(() => pendingMessages().some((message) => !problemOf(message)));
  effect(() => {
    if (!hasWaiting.value) return;
    const timer = setInterval(sendWaiting, RETRY_DELAY_MS);
    return () => clearInterval(timer);
  });
  connection.subscribe((state) => state === "live" && sendWaiting());
  newEntries.subscribe((entries) => {
    for (const entry of entries) {
      // If the stream shows a message that still waits, only the room's answer was lost.
      if (entry.kind === "message" && entry.message.clientKey) discard(entry.message.clientKey);
    }
  });
}

/** @returns {PendingMessage[]} oldest first */
export function pendingMessages() {
  return listStored("outbox/").sort((a, b) => a.sentAt - b.sentAt);
}

/** @param {PendingMessage} message */
export function problemOf({ key, isCommand, problem }) {
  return problem ?? (isCommand && !ownCommands.has(key) ? MAY_HAVE_RUN : undefined);
}

/**
 * @param {Pick<PendingMessage, "text" | "files" | "steer">} message
 * @param {Server.RequestId[]} shownRequests the permission requests that the human had seen
 * @param {string} key is given for a message that is sent again
 */
export function send({ text, files, steer }, shownRequests, key = newClientKey()) {
  const isCommand = text.startsWith("/");
  if (isCommand) ownCommands.set(key, shownRequests);
  save({ key, text, files, steer, sentAt: Date.now(), isCommand });
  sendWaiting();
}

/** @param {string} key */
export function discard(key) {
  const files = findPending(key)?.files ?? [];
  remove(key);
  files.forEach(forget);
}

/**
 * Takes a message out of the outbox, and puts its files on the next message.
 * @param {PendingMessage} message
 */
function removeAndKeepFiles({ key, files = [] }) {
  if (findPending(key)) setAttachedFiles([...files, ...attachedFiles()]);
  remove(key);
}

/** @param {string} key */
function remove(key) {
  ownCommands.delete(key);
  if (findPending(key)) store(`outbox/${key}`, undefined);
}

/**
 * @param {string} key
 * @returns {PendingMessage | undefined}
 */
function findPending(key) {
  return readStored(`outbox/${key}`);
}

/** @param {PendingMessage} message */
function save(message) {
  store(`outbox/${message.key}`, message);
}

function waitingMessages() {
  return pendingMessages().filter((message) => !problemOf(message));
}

/** Sends them one after another, in the order in which they were written. */
async function sendWaiting() {
  if (isSending) return;
  isSending = true;
  holdIfOverdue();
  try {
    while (waitingMessages().length > 0) await deliver(waitingMessages()[0]);
    obstacle.value = "";
  } catch (error) {
    obstacle.value = errorMessage(error);
    // A command such as `/allow` is meant for this moment.
    for (const command of waitingMessages().filter((message) => message.isCommand)) giveBack(command, error);
  }
  isSending = false;
}

/** All are held together, because a later message may make sense only after an earlier one. */
function holdIfOverdue() {
  const waiting = waitingMessages();
  if (!waiting.some((message) => Date.now() - message.sentAt > MAX_WAIT_MS)) return;
  for (const message of waiting) save({ ...message, problem: WAITED_TOO_LONG });
}

/**
 * Fails only if the message is to be tried again.
 * @param {PendingMessage} message
 */
async function deliver(message) {
  try {
    if (message.isCommand) {
      const answer = await runIfCommand(message.text, ownCommands.get(message.key) ?? []);
      if (answer === null) return save({ ...message, isCommand: false });
      output.value = { text: answer, isWarning: false };
      // A command takes no files.
      removeAndKeepFiles(message);
    } else {
      await post(message);
      discard(message.key);
    }
  } catch (error) {
    if (isTemporary(error)) throw error;
    giveBack(message, error);
  }
}

/** @param {PendingMessage} message */
async function post({ key, text, files = [], steer }) {
  const uploaded = [];
  for (const file of files) uploaded.push(await upload(file));
  // The human may have discarded the message during the upload.
  if (!findPending(key)) return;
  const ids = uploaded.map((file) => file.id).join(",");
  const posted = await postMessage(text, key, { files: ids || undefined, steer });
  const warnings = [posted, ...uploaded].flatMap((answer) => answer.warnings ?? []);
  if (warnings.length > 0) output.value = { text: warnings.join("\n"), isWarning: true };
}

/**
 * @param {string} line
 * @param {Server.RequestId[]} shownRequests
 * @returns {Promise<string | null>} the command's output, or null if the line is a message after all
 */
async function runIfCommand(line, shownRequests) {
  if (fitsInJsonRequest({ line, shown: shownRequests })) return runCommand(line, shownRequests);
  if (!/^\/(task|flow)\s/i.test(line)) return null;
  throw new ApiError(413, { error: "A request can have at most 64 KB. Save the text in a file, and give its path." });
}

/**
 * Puts the text and the files back into the box, unless the human has begun another message.
 * @param {PendingMessage} message
 * @param {unknown} error
 */
function giveBack(message, error) {
  // Another tab may have posted the message meanwhile.
  if (!findPending(message.key)) return;
  const hasBegunAnother = composerDraft.text !== "" || attachedFiles().length > 0;
  if (hasBegunAnother) return save({ ...message, problem: errorMessage(error) });
  composerDraft.text = message.text;
  output.value = { text: errorMessage(error), isWarning: true };
  removeAndKeepFiles(message);
}
