// Past and present jobs. The search and the filters are kept in the address.
import { path } from "./api.js";
import { h } from "./dom.js";
import { fill, valuesOf } from "./drafts.js";
import { keepInAddress } from "./history.js";
import { empty, field, form, jobPill } from "./parts.js";
import { mayChange } from "./role.js";
import { liveTable } from "./table.js";
import { moment, percent, plain, shorten } from "./words.js";

const STATUSES = ["running", "awaiting_approval", "queued", "paused", "completed", "failed", "cancelled"];
const STOPS = [
  ["coverage_met", "Target reached"], ["no_new_queries", "Nothing new to search"], ["max_iterations", "Out of rounds"],
  ["budget_exhausted", "Budget spent"], ["finished_early", "Finished early"],
];

/** @param {Job} job @returns {Child[]} */
const cells = (job) => [
  [
    h("a", { href: path`#/jobs/${job.id}`, dir: "auto", "data-key": job.id }, shorten(job.query, 200)),
    (job.rerun_of || job.parent) && h("small", { class: "kind" }, job.rerun_of ? "rerun" : "follow-up"),
  ],
  jobPill(job),
  job.progress.total > 0 && `${job.progress.done} of ${job.progress.total}`,
  job.coverage != null && percent(job.coverage),
  moment(job.created_at),
];

/** The start of a day where the reader is, since that is how the list shows its times. @param {string | null} day */
function midnight(day, daysLater = 0) {
  const time = new Date(`${day}T00:00`);
  time.setDate(time.getDate() + daysLater);
  return day ? time.toJSON() ?? "" : "";
}

/** @param {URLSearchParams} values */
function filterOf(values) {
  const text = (/** @type {string} */ name) => values.get(name)?.trim() ?? "";
  const filter = {
    q: text("q"), status: text("status"), stop_reason: text("stopped"),
    created_after: midnight(text("from")), created_before: midnight(text("to"), 1),
  };
  return String(new URLSearchParams(Object.entries(filter).filter(([, value]) => value)));
}

/** @param {string} name @param {string[][]} options value and label */
const select = (name, options) =>
  h("select", { name }, h("option", { value: "" }, "Any"), options.map(([value, label]) => h("option", { value }, label)));

/** @type {View} */
export async function jobsPage(_, signal, query) {
  const apply = () => {
    filter = filterOf(valuesOf(filters));
    keepInAddress(valuesOf(filters));
    return table.restart();
  };
  const filters = form({ class: "filters", role: "search", "data-live": true }, apply,
    h("div", { class: "buttons query" },
      h("input", { name: "q", type: "search", dir: "auto", "aria-label": "Search questions and reports", placeholder: "Words of a question or report" }),
      h("button", { class: "primary" }, "Search")),
    h("div", { class: "side-by-side" },
      field("Status", select("status", STATUSES.map((status) => [status, plain(status)]))),
      field("Why it stopped", select("stopped", STOPS)),
      field("Asked from", h("input", { name: "from", type: "date", max: "9999-12-30" })),
      field("Until", h("input", { name: "to", type: "date", max: "9999-12-30" }))));
  fill(filters, query);
  let filter = filterOf(valuesOf(filters));
  const whenEmpty = () => (filter
    ? empty("No job matches", h("a", { href: "#/jobs", "data-key": "clear" }, "Show all jobs"))
    : empty("No jobs yet", mayChange() && h("a", { href: "#/", "data-key": "ask" }, "Ask a question")));
  const columns = ["Question", "Status", "Subtasks", "Coverage", "Asked"];
  const table = await liveTable({ columns, route: () => `jobs?${filter}`, key: (job) => job.id, cells, whenEmpty, seconds: 3 }, signal);
  return [h("h1", {}, "Jobs"), filters, table.element];
}
