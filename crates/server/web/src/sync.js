// What a collection is synced with, and how its last sync went.
import { get, path, send } from "./api.js";
import { h, region } from "./dom.js";
import { card, confirmThen, field, form, list, meter, pill } from "./parts.js";
import { mayChange, mayErase } from "./role.js";
import { every } from "./watch.js";
import { counted, moment } from "./words.js";

/** @typedef {Schemas["SyncStatus"]} Sync */

/** @param {string} route @param {Sync | null | undefined} sync @param {() => Promise<void>} refresh */
async function edit(route, sync, refresh) {
  /** @type {Reply<"SearchProviders">} */
  const { credentials } = await get("search-providers");
  const select = (/** @type {string} */ name, /** @type {string[][]} */ options, /** @type {unknown} */ chosen) =>
    h("select", { name }, options.map(([value, label]) => h("option", { value, selected: value === chosen }, label)));
  const save = async (/** @type {FormData} */ data) => {
    const text = (/** @type {string} */ name) => String(data.get(name) ?? "").trim() || null;
    await send("PUT", route, { sync: { kind: text("kind"), url: text("url"), every: text("every"), credentials: text("credentials") } });
    await refresh();
  };
  confirmThen("Keep this collection current", "Save and sync", save,
    field("From", select("kind", [["site", "A site or wiki"], ["s3", "An S3 bucket"]], sync?.kind)),
    field("Address", h("input", { name: "url", value: sync?.url, required: true, autofocus: true }),
      "A sitemap, the page under which links are followed, or s3://BUCKET/PREFIX."),
    field("Every", h("input", { name: "every", value: typeof sync?.every === "number" ? `${sync.every}s` : sync?.every, placeholder: "1d" }), "Such as 15m, 6h or 7d."),
    field("Credentials", select("credentials", [["", "None"], ...credentials.map((name) => [name, name])], sync?.credentials),
      "The operator sets these up."));
}

/** @param {Sync} sync */
function account({ status, url, at, next_at, listed, checked, added, changed, removed, failures, failed, error }) {
  const isOver = status === "completed" || status === "failed";
  return [
    h("div", { class: "facts" }, pill(status), h("span", {}, url),
      status === "running" && h("span", {}, `${checked} of ${listed} checked`),
      isOver && at && h("span", {}, `${moment(at)}: ${added} added, ${changed} changed, ${removed} removed`),
      isOver && next_at && h("span", {}, `Next ${moment(next_at)}`)),
    status === "running" && meter(checked / Math.max(listed, 1)),
    isOver && error && h("p", { class: "banner failed" }, error.message),
    failures > 0 && h("details", { class: "banner unanswered", "data-keep": "failed" },
      h("summary", {}, `${counted(failures, "item")} could not be read`), list(failed.map(({ message }) => message))),
  ];
}

/** @param {string} name @param {() => unknown} onChange called when its documents may have changed @param {AbortSignal} signal */
export async function syncPanel(name, onChange, signal) {
  const route = path`collections/${name}`;
  const act = (/** @type {string} */ label, /** @type {() => Promise<unknown>} */ action) =>
    form({}, () => action().then(refresh), h("button", { "data-key": label }, label));
  const panel = region(h("div"), (/** @type {Sync | null | undefined} */ sync) => sync && card("Sync", account(sync),
    h("div", { class: "buttons" },
      mayChange() && act("Sync now", () => send("POST", `${route}/sync`)),
      mayErase() && [act("Change", () => edit(route, sync, refresh)), act("Stop syncing", () => send("PUT", route, { sync: null }))])));
  const start = act("Sync from a site or bucket", () => edit(route, null, refresh));
  let seen = NaN;
  async function refresh() {
    /** @type {Collection} */
    const { sync, version } = await get(route);
    panel.update(sync);
    start.hidden = !!sync || !mayErase();
    if (sync && version > seen) onChange();
    seen = version;
  }
  await refresh();
  // The list of documents says so when the service cannot be reached.
  every(2, signal, () => refresh().catch(() => {}));
  return { element: panel.element, start };
}
