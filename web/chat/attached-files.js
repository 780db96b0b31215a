// The files that the human has put on their next message. They stay in the browser until that message is sent.

import { deleteContent, loadContent, saveContent } from "../room/file-store.js";
import { ApiError, errorMessage, isTemporary } from "../room/http.js";
import { uploadFile } from "../room/routes.js";
import { newClientKey, readStored, store } from "../room/storage.js";
import { formatSize } from "../ui/format.js";

/** These are the server's limits. */
const MAX_FILE_BYTES = 16 * 1024 * 1024;
const MAX_FILES = 10;

/**
 * The files that this tab has uploaded, by their keys. A message that is tried again does not upload them again.
 * @type {Map<string, Server.UploadedFile>}
 */
const uploads = new Map();

/** @returns {LocalFile[]} */
export function attachedFiles() {
  return readStored("attached-files") ?? [];
}

/** @param {LocalFile[]} files */
export function setAttachedFiles(files) {
  store("attached-files", files.length > 0 ? files : undefined);
}

/**
 * @param {File[]} files
 * @returns {Promise<string[]>} a sentence for each file that could not be attached
 */
export async function attach(files) {
  const outcomes = await Promise.allSettled(files.map(attachOne));
  return outcomes.flatMap((outcome, index) =>
    outcome.status === "rejected" ? [`${files[index].name} was not attached: ${errorMessage(outcome.reason)}`] : [],
  );
}

/**
 * The file is listed before its content has been stored, so that an Enter right after a paste takes it along.
 * @param {File} file
 */
async function attachOne(file) {
  if (file.size === 0) throw new Error("it is empty, or it is a folder.");
  if (file.size > MAX_FILE_BYTES) throw new Error(`a file can have at most ${formatSize(MAX_FILE_BYTES)}.`);
  if (attachedFiles().length >= MAX_FILES) throw new Error(`a message can have at most ${MAX_FILES} files.`);
  const local = { key: newClientKey(), name: file.name, bytes: file.size };
  setAttachedFiles([...attachedFiles(), local]);
  try {
    await saveContent(local.key, file);
  } catch (error) {
    detach(local);
    throw new Error("the browser cannot read it, or has no space to store it.", { cause: error });
  }
}

/** @param {LocalFile} file */
export function detach(file) {
  setAttachedFiles(attachedFiles().filter(({ key }) => key !== file.key));
  forget(file);
}

/** @param {LocalFile} file */
export function forget({ key }) {
  uploads.delete(key);
  deleteContent(key);
}

/**
 * @param {LocalFile} file
 * @returns {Promise<Server.UploadedFile>}
 */
export async function upload({ key, name }) {
  try {
    const uploaded = uploads.get(key) ?? (await uploadFile(name, await contentOf(key)));
    uploads.set(key, uploaded);
    return uploaded;
  } catch (error) {
    if (!(error instanceof ApiError) || isTemporary(error)) throw error;
    throw new ApiError(error.status, { error: `Nothing was sent. ${name} was not uploaded: ${error.message}` });
  }
}

/** @param {string} key */
async function contentOf(key) {
  const content = await loadContent(key);
  if (!content) throw new ApiError(400, { error: "the browser no longer has it; remove it, and attach it again" });
  return content;
}
