import { get, path } from "./api.js";
import { h, region } from "./dom.js";
import { empty, pagedTable, pill } from "./parts.js";
import { hasEnded, moment, percent, plain, shorten } from "./words.js";

const STATUSES = ["running", "awaiting_approval", "queued", "paused", "completed", "failed", "cancelled"];
const PAGE_SIZE = 50;
const REFRESH_MILLISECONDS = 3000;

/** @param {Job} job @returns {Child[]} */
const cells = (job) => [
  h("a", { href: path`#/jobs/${job.id}`, dir: "auto", "data-key": job.id }, shorten(job.query, 200)),
  pill(job.status),
  job.progress.total > 0 && `${job.progress.done} of ${job.progress.total}`,
  job.coverage != null && percent(job.coverage),
  moment(job.created_at),
];

/** @type {View} */
export async function jobsPage([status], signal) {
  /** @type {(cursor: string) => Promise<Page<Job>>} */
  const read = (cursor) => get(path`jobs?limit=${String(PAGE_SIZE)}&cursor=${cursor}` + (status && path`&status=${status}`));
  const table = region(h("div", { class: "card flush" }), (/** @type {Page<Job>} */ page) =>
    page.items.length > 0
      ? pagedTable(["Question", "Status", "Subtasks", "Coverage", "Asked"], page, readMore, cells)
      : empty(status ? "No job has this status" : "No jobs yet", h("a", { href: "#/" }, "Ask a question")));
  let first = await read("");
  // Drawing the first page again would drop the later ones, so reading on ends the refreshing.
  const readMore = (/** @type {string} */ cursor) => (clearInterval(timer), read(cursor));
  const timer = setInterval(async () => {
    if (signal.aborted) clearInterval(timer);
    else if (!first.items.every(hasEnded)) table.update((first = await read("").catch(() => first)));
  }, REFRESH_MILLISECONDS);
  table.update(first);
  /** @type {HTMLSelectElement} */
  const filter = h("select", { "aria-label": "Status", onchange: () => (location.hash = `/jobs?status=${filter.value}`) },
    h("option", { value: "" }, "Any status"),
    STATUSES.map((value) => h("option", { value, selected: value === status }, plain(value))));
  return [h("div", { class: "title" }, h("h1", {}, "Jobs"), filter), table.element];
}
