// The contents of attached files, until their message has been posted. They are too large for local storage, so they are
// in IndexedDB, where they also outlast the tab.

const DATABASE = "agent-room";
const STORE = "files";

/** @type {Promise<IDBDatabase> | undefined} */
let database;
/**
 * The saves that this tab has begun. A file can be asked for before its save has ended.
 * @type {Map<string, Promise<unknown>>}
 */
const saves = new Map();

/**
 * The file is read at once, because a screenshot's file may not last.
 * @param {string} key
 * @param {Blob} file
 */
export async function saveContent(key, file) {
  const saving = file.arrayBuffer().then((bytes) => transact("readwrite", (store) => store.put(bytes, key)));
  saves.set(key, Promise.allSettled([saving]));
  await saving;
}

/**
 * @param {string} key
 * @returns {Promise<Blob | undefined>} nothing if the browser does not have the content
 */
export async function loadContent(key) {
  await saves.get(key);
  const bytes = await transact("readonly", (store) => store.get(key)).catch(() => undefined);
  return bytes && new Blob([bytes]);
}

/** @param {string} key */
export async function deleteContent(key) {
  await saves.get(key);
  saves.delete(key);
  // Content that cannot be deleted only wastes space.
  await transact("readwrite", (store) => store.delete(key)).catch(() => {});
}

/**
 * @param {IDBTransactionMode} mode
 * @param {(store: IDBObjectStore) => IDBRequest} makeRequest
 */
async function transact(mode, makeRequest) {
  database ??= openDatabase();
  const transaction = (await database).transaction(STORE, mode);
  const request = makeRequest(transaction.objectStore(STORE));
  return new Promise((resolve, reject) => {
    transaction.oncomplete = () => resolve(request.result);
    transaction.onabort = () => reject(transaction.error);
  });
}

/** @returns {Promise<IDBDatabase>} */
function openDatabase() {
  return new Promise((resolve, reject) => {
    const request = indexedDB.open(DATABASE);
    request.onupgradeneeded = () => request.result.createObjectStore(STORE);
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error);
  });
}
