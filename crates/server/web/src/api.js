// The only way in which the pages reach the service.

const KEY = "inquiro.key";
const SIGNED_OUT = "inquiro.signed-out";
const RETRY_MILLISECONDS = 1000;

export class ApiError extends Error {
  /** @param {number} status 0 when there was no reply @param {string} message */
  constructor(status, message) {
    super(message);
    this.status = status;
  }

  get mayPass() {
    return this.status === 0 || this.status === 429 || this.status >= 500;
  }
}

/** A tab's own key counts only while nobody has signed out since, in any tab. */
export function storedKey() {
  if (sessionStorage.getItem(SIGNED_OUT) !== localStorage.getItem(SIGNED_OUT)) sessionStorage.removeItem(KEY);
  return sessionStorage.getItem(KEY) ?? localStorage.getItem(KEY);
}

/** @param {string | null} key null signs out @param {boolean} isLasting */
export function storeKey(key, isLasting = false) {
  [sessionStorage, localStorage].forEach((storage) => storage.removeItem(KEY));
  if (!key) return localStorage.setItem(SIGNED_OUT, String(Date.now()));
  (isLasting ? localStorage : sessionStorage).setItem(KEY, key);
  const last = localStorage.getItem(SIGNED_OUT);
  if (last) sessionStorage.setItem(SIGNED_OUT, last);
  else sessionStorage.removeItem(SIGNED_OUT);
}

/** @param {() => void} onSignOut called when another tab signs out */
export const watchSignOut = (onSignOut) => addEventListener("storage", ({ key }) => key === SIGNED_OUT && onSignOut());

/** A template tag that encodes each value. @param {TemplateStringsArray} fixed @param {...string} values */
export const path = (fixed, ...values) => String.raw({ raw: fixed }, ...values.map(encodeURIComponent));

/** @param {string} route under /v1/ @param {RequestInit & {headers?: Record<string, string>}} options */
export function request(route, options = {}) {
  const key = storedKey();
  return reach(`v1/${route}`, { ...options, headers: { ...(key && { Authorization: `Bearer ${key}` }), ...options.headers } });
}

/** With no key. The browser adds a session's cookie itself. @param {string} address @param {RequestInit} [options] */
export async function reach(address, options) {
  const reply = await fetch(address, options).catch(() => {
    throw new ApiError(0, "The service cannot be reached.");
  });
  if (reply.ok) return reply;
  const problem = await reply.json().catch(() => ({}));
  const detail = problem.detail ?? `the service answered ${reply.status}`;
  throw new ApiError(reply.status, detail.replace(/^\w/, (/** @type {string} */ first) => first.toUpperCase()));
}

/** @template Body @param {string} route @returns {Promise<Body>} */
export const get = async (route) => (await request(route)).json();

/** @template Body @param {string} method @param {string} route @param {unknown} body @returns {Promise<Body>} */
export async function send(method, route, body = {}) {
  const headers = { "Content-Type": "application/json" };
  return (await request(route, { method, headers, body: JSON.stringify(body) })).json();
}

/** @template Item @param {string} route @returns {Promise<Item[]>} */
export async function all(route) {
  const items = [];
  for (let /** @type {string | null} */ cursor = ""; cursor != null; ) {
    /** @type {Page<Item>} */
    const page = await get(route + (route.includes("?") ? "&" : "?") + path`limit=1000&cursor=${cursor}`);
    items.push(...page.items);
    cursor = page.next_cursor;
  }
  return items;
}

/** EventSource cannot send a key, so the stream is read here. @param {Response} reply @returns {AsyncGenerator<JobEvent>} */
async function* eventsIn(reply) {
  const reader = reply.body?.pipeThrough(new TextDecoderStream()).getReader();
  let pending = "";
  for (let chunk; reader && !(chunk = await reader.read()).done; ) {
    const lines = (pending + chunk.value).split("\n");
    pending = lines.pop() ?? "";
    for (const line of lines) if (line.startsWith("data:")) yield JSON.parse(line.slice("data:".length));
  }
}

/**
 * Hands over each of a job's events once, in order, until the job ends. A broken stream resumes after the last one.
 * @param {string} id @param {AbortSignal} signal @param {(event: JobEvent) => void} onEvent
 * @param {(isConnected: boolean) => void} onConnection
 */
export async function followEvents(id, signal, onEvent, onConnection) {
  for (let seen = 0; !signal.aborted; ) {
    // A browser allows only six connections to a host, so a hidden tab gives its own up.
    if (document.hidden) await new Promise((resume) => document.addEventListener("visibilitychange", resume, { once: true }));
    const hidden = new AbortController();
    const hide = () => hidden.abort();
    document.addEventListener("visibilitychange", hide);
    try {
      const headers = { Accept: "text/event-stream", "Last-Event-ID": String(seen) };
      const reply = await request(path`jobs/${id}/events`, { headers, signal: AbortSignal.any([signal, hidden.signal]) });
      onConnection(true);
      for await (const event of eventsIn(reply)) {
        seen = event.seq;
        onEvent(event);
        if (["job.completed", "job.failed", "job.cancelled"].includes(event.type)) return;
      }
    } catch (error) {
      if (error instanceof ApiError && !error.mayPass) throw error;
    } finally {
      document.removeEventListener("visibilitychange", hide);
    }
    if (hidden.signal.aborted) continue;
    onConnection(false);
    await new Promise((resume) => setTimeout(resume, RETRY_MILLISECONDS));
  }
}
