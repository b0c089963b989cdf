// A list from the API as a table. However many rows are shown, all of them are kept current.
import { get, path } from "./api.js";
import { focusKey, h, show } from "./dom.js";
import { explain } from "./errors.js";
import { place } from "./history.js";
import { form } from "./parts.js";
import { every } from "./watch.js";

const PAGE_SIZE = 50;
const MAX_PAGE_SIZE = 1000;

/** @template Item @param {string} route @param {number} count @returns {Promise<Page<Item>>} */
export async function readFirst(route, count) {
  /** @type {Page<Item>} */
  const all = { items: [], next_cursor: "" };
  while (all.next_cursor != null && all.items.length < count) {
    const limit = String(Math.min(count - all.items.length, MAX_PAGE_SIZE));
    /** @type {Page<Item>} */
    const page = await get(route + (route.includes("?") ? "&" : "?") + path`limit=${limit}&cursor=${all.next_cursor}`);
    all.items.push(...page.items);
    all.next_cursor = page.next_cursor;
  }
  return all;
}

/** A row that is unchanged is left alone, so that a selection or a click in it survives. @param {HTMLElement} body @param {HTMLElement[]} rows */
function setRows(body, rows) {
  const focused = body.contains(document.activeElement) && document.activeElement?.getAttribute("data-key");
  const old = new Map([...body.children].map((row) => [row.getAttribute("data-row"), row]));
  const next = new Set(rows.map((row) => [old.get(row.getAttribute("data-row"))].find((same) => same?.isEqualNode(row)) ?? row));
  [...body.children].filter((row) => !next.has(row)).forEach((row) => row.remove());
  [...next].forEach((row, at) => body.children[at] === row || body.insertBefore(row, body.children[at] ?? null));
  if (focused) focusKey(body, focused);
}

/**
 * @template Item
 * @param {{columns: string[], route: () => string, key: (item: Item) => string, cells: (item: Item) => Child[],
 *   whenEmpty: () => Child, seconds: number}} table `seconds` is how often it is read again
 * @param {AbortSignal} signal
 */
export async function liveTable({ columns, route, key, cells, whenEmpty, seconds }, signal) {
  const [memory, body, nothing, trouble] = [place(), h("tbody"), h("div"), h("div", { role: "status" })];
  const table = h("table", { class: "rows" }, h("thead", {}, h("tr", {}, columns.map((name) => h("th", {}, name)))), body);
  let latest = 0;
  const read = async () => {
    const turn = (latest += 1);
    /** @type {Page<Item>} */
    const { items, next_cursor } = await readFirst(route(), memory.rows ?? PAGE_SIZE);
    if (turn !== latest) return;
    setRows(body, items.map((item) => h("tr", { "data-row": key(item) }, cells(item).map((cell) => h("td", {}, cell)))));
    [table.hidden, more.hidden] = [items.length === 0, next_cursor == null];
    show(nothing, items.length === 0 && whenEmpty());
    show(trouble);
  };
  const refresh = () => read().catch((error) => {
    // That the list is empty is no longer known either.
    show(nothing);
    show(trouble, h("p", { class: "banner unanswered" }, `This list may be out of date. ${explain(error)}`));
  });
  const showMore = async () => {
    const shown = body.children.length;
    memory.rows = shown + PAGE_SIZE;
    await read();
    /** @type {HTMLElement | null | undefined} */ (body.children[shown]?.querySelector("[data-key]"))?.focus();
  };
  const more = form({}, showMore, h("button", {}, "Show more"));
  /** For when the route has changed. */
  const restart = () => ((memory.rows = PAGE_SIZE), read());
  await read();
  every(seconds, signal, refresh);
  return { element: [trouble, h("div", { class: "card flush" }, table, nothing, more)], refresh, restart };
}
