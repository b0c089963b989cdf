// One batch as a grid. A cell opens the passage that it rests on.
import { get, path, send } from "./api.js";
import { totalFields, totalOf } from "./batches.js";
import { h, region, show } from "./dom.js";
import { download } from "./download.js";
import { confirmThen, failure, form, pill } from "./parts.js";
import { mayChange } from "./role.js";
import { openSource } from "./source.js";
import { readFirst } from "./table.js";
import { every } from "./watch.js";
import { asText, compact, dollars, plain, shorten, tokens } from "./words.js";

const PAGE_SIZE = 100;

/** @typedef {Schemas["BatchResult"]} Result */
/** @typedef {Schemas["ResultCell"]} Cell */

/** @param {unknown} value @returns {string} */
function shown(value) {
  if (Array.isArray(value)) return value.map(shown).join("; ");
  if (typeof value === "boolean") return value ? "Yes" : "No";
  // A year has no separator.
  return typeof value === "number" && Math.abs(value) >= 10_000 ? value.toLocaleString("en") : asText(value);
}

/** @param {string} job @param {number} number @param {string} title */
async function open(job, number, title) {
  /** @type {JobReport} */
  const { citations } = await get(path`jobs/${job}/report`);
  const citation = citations.find(({ id }) => id === number);
  if (citation) openSource(job, citation.source_id, citation, title);
}

/** @param {string} job @param {number} row @param {Cell | undefined} cell @param {(error: unknown) => void} onError */
function cellOf(job, row, cell, onError) {
  if (!cell) return h("td");
  const { column, value, status, citations } = cell;
  const text = status === "found" ? shorten(shown(value), 300) : plain(status);
  const link = (/** @type {Schemas["CellCitation"]} */ { id, quote }, /** @type {number} */ at) => h("button", {
    class: "link", dir: "auto", title: shorten(quote, 300), "data-key": `${job} ${row} ${column} ${at}`,
    "aria-label": at > 0 && `Further source ${at} for ${column}`, onclick: () => open(job, id, plain(column)).catch(onError),
  }, at === 0 ? text : `+${at}`);
  return h("td", { class: [status, typeof value].join(" ") }, citations.length > 0 ? citations.map(link) : text);
}

/** @param {Result[]} results @param {(error: unknown) => void} onError */
function grid(results, onError) {
  const columns = [...new Set(results.flatMap(({ rows }) => rows.flat().map(({ column }) => column)))];
  const lines = results.flatMap(({ job_id, query, status, error, metadata, rows }) => {
    const { document } = /** @type {Record<string, unknown>} */ (metadata ?? {});
    const label = () => h("th", { scope: "row" },
      h("a", { href: path`#/jobs/${job_id}`, dir: "auto", "data-key": job_id }, shorten(asText(document ?? query), 120)));
    if (rows.length === 0) return [h("tr", {}, label(), h("td", { colspan: columns.length || 1 }, pill(status), error && h("small", {}, ` ${error}`)))];
    return rows.map((cells, at) => h("tr", {}, label(),
      columns.map((name) => cellOf(job_id, at, cells.find(({ column }) => column === name), onError))));
  });
  return h("table", { class: "grid" },
    h("thead", {}, h("tr", {}, h("th", {}, "Row"), (columns.length > 0 ? columns : [""]).map((name) => h("th", { dir: "auto" }, plain(name))))),
    h("tbody", {}, lines));
}

/** @param {Schemas["Batch"]} batch */
const facts = ({ counts, usage, budget }) => [
  Object.entries(counts).map(([status, count]) => count > 0 && pill(status, `${count} ${plain(status).toLowerCase()}`)),
  h("span", {}, `${compact(tokens(usage))}${budget?.tokens ? ` of ${compact(budget.tokens)}` : ""} tokens`),
  (usage.usd > 0 || !!budget?.usd) && h("span", {}, dollars(usage.usd) + (budget?.usd ? ` of ${dollars(budget.usd)}` : "")),
];

/** @type {View} */
export async function gridPage([name], signal) {
  const [route, trouble] = [path`batches/${name}`, h("div", { role: "status" })];
  const onError = (/** @type {unknown} */ error) => show(trouble, failure(error));
  const summary = region(h("div", { class: "facts" }), facts);
  const table = region(h("div", { class: "scroller" }), (/** @type {Result[]} */ results) => grid(results, onError));
  const cancel = h("button", { value: "cancel" }, "Cancel the rest");
  let [count, seen] = [PAGE_SIZE, ""];
  /** @type {Schemas["Batch"]} */
  let batch;
  const refresh = async () => {
    batch = await get(route);
    summary.update(batch);
    const { completed = 0, failed = 0, cancelled = 0 } = batch.counts;
    cancel.hidden = completed + failed + cancelled === batch.total;
    const state = JSON.stringify([batch.counts, count]);
    if (state === seen) return;
    const { items, next_cursor } = await readFirst(`${route}/results`, count);
    table.update(/** @type {Result[]} */ (items));
    [more.hidden, seen] = [next_cursor == null, state];
  };
  const more = form({}, () => ((count += PAGE_SIZE), refresh()), h("button", {}, "Show more"));
  await refresh();
  every(2, signal, () => refresh().then(() => show(trouble), onError));
  const setBudget = () => confirmThen("Set the budget", "Save",
    (data) => send("PUT", route, { budget: { ...batch.budget, ...totalOf(data) } }).then(refresh), totalFields(batch.budget));
  return [
    h("div", { class: "title" }, h("h1", { dir: "auto" }, name), h("div", { class: "buttons" },
      form({ class: "buttons" }, (_, format) => download(route + path`/export?format=${format ?? "csv"}`, `${name}.${format ?? "csv"}`),
        h("button", { value: "csv" }, "CSV"), h("button", { value: "xlsx" }, "Excel")),
      mayChange() && [
        h("button", { onclick: setBudget }, "Budget"),
        form({ class: "buttons" }, (_, action) => send("POST", `${route}/${action}`).then(refresh),
          h("button", { value: "retry" }, "Retry failed"), cancel),
      ])),
    h("div", { class: "title" }, summary.element), trouble, h("div", { class: "card flush" }, table.element, more),
  ];
}
