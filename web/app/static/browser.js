// The browser's interfaces that are shorter in JavaScript than through bindings. `src/browser.rs` declares them.

export const startWorker = () => new Worker(new URL("worker.js", import.meta.url), { type: "module" });

export const setting = (name) => document.querySelector(`meta[name="gputriage-${name}"]`).content;

export const formatTime = (seconds) =>
  new Date(seconds * 1000).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });

// Gives the status and the body, or nothing once the other side has been silent for `seconds`. Without them it waits for ever.
export async function request(method, url, body, key, wanted, seconds) {
  const headers = {};
  if (body) headers["content-type"] = "application/json";
  if (key) headers.authorization = `Bearer ${key}`;
  const controller = new AbortController();
  const abort = () => controller.abort();
  let timer;
  const waitAgain = () => {
    clearTimeout(timer);
    if (seconds) timer = setTimeout(abort, seconds * 1000);
  };
  wanted?.throwIfAborted();
  wanted?.addEventListener("abort", abort);
  try {
    waitAgain();
    const response = await fetch(url, { method, body, headers, signal: controller.signal, credentials: "same-origin" });
    const watched = new TransformStream({
      transform(chunk, out) {
        waitAgain();
        out.enqueue(chunk);
      },
    });
    return [response.status, await new Response(response.body?.pipeThrough(watched)).text()];
  } catch (error) {
    if (!controller.signal.aborted) throw error;
  } finally {
    clearTimeout(timer);
    wanted?.removeEventListener("abort", abort);
  }
}

export async function copy(text) {
  try {
    await navigator.clipboard.writeText(text);
    return true;
  } catch {
    // A page on plain http, on a lab's own network say, has no clipboard API.
    let copied = false;
    const write = (event) => {
      event.clipboardData.setData("text/plain", text);
      event.preventDefault();
      copied = true;
    };
    document.addEventListener("copy", write);
    document.execCommand("copy");
    document.removeEventListener("copy", write);
    return copied;
  }
}

// Scrolls a line to the middle of the listing, and unless `quietly`, the page to the listing and the focus to the line.
export function reveal(id, quietly) {
  const element = document.getElementById(id);
  const box = element?.closest(".listing");
  if (box) box.scrollTop = element.offsetTop - (box.clientHeight - Math.min(element.offsetHeight, box.clientHeight)) * 0.6;
  if (element && !quietly) {
    (box ?? element).scrollIntoView({ block: "nearest" });
    element.focus({ preventScroll: true });
  }
}

// What was dropped: a file, or a folder as its name and the path and the file of all that is in it. Hidden things, such as
// `.git`, are left out. The entries must be taken before the drop's handler returns.
export function dropped(transfer) {
  const take = async ([entry, file]) => (entry?.isDirectory ? [entry.name, await membersOf(entry, "")] : file);
  const items = [...transfer.items].filter((item) => item.kind === "file");
  return Promise.all(items.map((item) => take([item.webkitGetAsEntry(), item.getAsFile()])));
}

async function membersOf(folder, path) {
  const ask = (call) => new Promise(call).catch(ignore);
  const [reader, entries] = [folder.createReader(), []];
  for (let more; (more = await ask((...reply) => reader.readEntries(...reply)))?.length; ) entries.push(...more);
  entries.sort((a, b) => a.name.localeCompare(b.name, "en", { numeric: true }));
  const open = async (entry) => {
    if (entry.isDirectory) return membersOf(entry, `${path}/${entry.name}`);
    const file = await ask((...reply) => entry.file(...reply));
    return file ? [[`${path}/${entry.name}`, file]] : [];
  };
  return (await Promise.all(entries.filter((entry) => !entry.name.startsWith(".")).map(open))).flat();
}

// Reads can be answered at once, which would keep newer orders from the Worker.
let paused = 0;
export async function letMessagesIn() {
  if (performance.now() - paused > 100) paused = await new Promise((go) => setTimeout(() => go(performance.now())));
}

const CHUNK_BYTES = 4 << 20;

// A file's bytes. The first chunk is a whole one, and each is valid only until the next is asked for.
export async function* openChunks(file) {
  const slice = async (start) => new Uint8Array(await file.slice(start, start + CHUNK_BYTES).arrayBuffer());
  yield await slice(0);
  if (file.size <= CHUNK_BYTES) return;
  let reader;
  try {
    // Reading into one buffer saves Chromium a third of the time. Not every browser can.
    reader = file.slice(CHUNK_BYTES).stream().getReader({ mode: "byob" });
  } catch {
    for (let start = CHUNK_BYTES; start < file.size; start += CHUNK_BYTES) yield await slice(start);
    return;
  }
  try {
    let part = { value: new Uint8Array(CHUNK_BYTES) };
    while (!(part = await reader.read(new Uint8Array(part.value.buffer))).done) {
      yield part.value;
      await letMessagesIn();
    }
  } finally {
    reader.cancel().catch(ignore);
  }
}

export const nextChunk = async (open) => (await open.next()).value;
export const closeChunks = (open) => void open.return();

// Files outlive a reload in IndexedDB. A tab cannot tell its closing from a reload, so each visit clears out old ones.
const KEPT_FOR = 24 * 3600 * 1000;
let database;

const done = (request) =>
  new Promise((resolve, reject) => {
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error);
  });

async function files(mode) {
  const open = () => {
    const opening = indexedDB.open("gputriage", 1);
    opening.onupgradeneeded = () => opening.result.createObjectStore("files");
    return done(opening);
  };
  return (await (database ??= open())).transaction("files", mode).objectStore("files");
}

// Where the browser refuses to store a file, `loadFile` gives nothing, and the page then asks for it again.
const ignore = () => undefined;

// The time, and then digits that keep two tabs apart. It is whole, so that it passes through JSON unchanged.
let lastKey = 0;
export const newFileKey = () => (lastKey = Math.max(lastKey + 1, Date.now() * 1000 + Math.floor(Math.random() * 1000)));
export const keepFile = (key, file) => void files("readwrite").then((store) => store.put(file, key)).catch(ignore);
export const loadFile = (key) => files("readonly").then((store) => done(store.get(key))).catch(ignore);
export const dropFile = (key) => void files("readwrite").then((store) => store.delete(key)).catch(ignore);
export const dropOldFiles = () => dropFile(IDBKeyRange.upperBound((Date.now() - KEPT_FOR) * 1000));
