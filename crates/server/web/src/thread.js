// The turns before and after a job, and the box that adds the next.
import { all, get, path, send } from "./api.js";
import { h, region } from "./dom.js";
import { explain } from "./errors.js";
import { field, form, jobPill, load } from "./parts.js";
import { mayChange } from "./role.js";
import { every } from "./watch.js";
import { counted, moment, shorten } from "./words.js";

const REFRESH_SECONDS = 3;
const OPENING_CLAIMS = 3;
/** More would push the question out of sight. */
const EARLIER_IN_SIGHT = 2;

/** @typedef {Pick<Job, "id" | "query" | "status" | "coverage" | "stop_reason" | "created_at" | "rerun_of"> & {branch?: string}} Turn */

/** Oldest first. @param {Job} job @returns {Promise<Turn[]>} */
async function readTurns(job) {
  const jobs = /** @type {Job[]} */ (await all(path`jobs?thread=${job.thread}`)).reverse();
  return jobs.map(({ id, query, status, coverage, stop_reason, created_at, rerun_of, parent }, at) => {
    const branch = parent !== jobs[at - 1]?.id ? jobs.find((other) => other.id === parent)?.query : undefined;
    return { id, query, status, coverage, stop_reason, created_at, rerun_of, branch };
  });
}

/** @param {Pick<JobReport, "summary" | "answer" | "claims">} report */
const gist = ({ summary, answer, claims }) =>
  shorten(summary || claims.slice(0, OPENING_CLAIMS).map(({ text }) => text).join(" ") || answer || "It found no answer.", 800);

/** @param {Turn} turn @param {string} shown the id of the page's own job @param {Map<string, Promise<JobReport>>} reports */
function turnItem(turn, shown, reports) {
  const { id, query, status, created_at, rerun_of, branch } = turn;
  const answer = h("div");
  const ontoggle = () => {
    const report = reports.get(id) ?? get(path`jobs/${id}/report`);
    reports.set(id, report);
    report.catch(() => reports.delete(id));
    load(answer, report.then((own) => [
      h("p", { dir: "auto" }, gist(own)), h("a", { href: path`#/jobs/${shown}/compare/${id}` }, "Compare the two"),
    ]));
  };
  return h("li", {},
    h("a", { href: path`#/jobs/${id}`, dir: "auto", "data-key": `turn-${id}` }, shorten(query, 300)),
    h("div", { class: "facts" }, jobPill(turn), h("span", {}, moment(created_at)),
      rerun_of ? h("span", {}, "Rerun") : branch && h("span", {}, "Follows ", h("q", { dir: "auto" }, shorten(branch, 60)))),
    status === "completed" && h("details", { ontoggle, "data-keep": id }, h("summary", {}, "Its answer in brief"), answer));
}

/** @param {Job} job @param {AbortSignal} signal */
export async function thread(job, signal) {
  const reports = new Map();
  const items = (/** @type {Turn[]} */ turns) => h("ol", {}, turns.map((turn) => turnItem(turn, job.id, reports)));
  const side = (/** @type {string} */ title, inSight = Infinity) => region(h("nav", { class: "thread", "aria-label": title }), (/** @type {Turn[]} */ turns) =>
    turns.length > 0 && [
      h("h2", {}, title),
      turns.length > inSight &&
        h("details", { "data-keep": "older" }, h("summary", {}, counted(turns.length - inSight, "older turn")), items(turns.slice(0, -inSight))),
      items(turns.slice(-inSight)),
    ]);
  const [earlier, later] = [side("Earlier in this thread", EARLIER_IN_SIGHT), side("Later in this thread")];
  const trouble = region(h("div"), (/** @type {string} */ cause) => cause && h("p", { class: "muted" }, `The thread may be out of date. ${cause}`));
  const draw = (/** @type {Turn[]} */ turns) => {
    trouble.update("");
    const at = turns.findIndex(({ id }) => id === job.id);
    earlier.update(turns.slice(0, Math.max(at, 0)));
    later.update(turns.slice(at + 1));
  };
  const read = () => readTurns(job).then(draw, (error) => trouble.update(explain(error)));
  await read();
  every(REFRESH_SECONDS, signal, read);
  return { earlier: earlier.element, later: [later.element, trouble.element] };
}

export const goToFollowUp = () => /** @type {HTMLElement | null} */ (document.querySelector(".follow-up textarea"))?.focus();

/** @param {Job} job */
export function followUpBox(job) {
  const ask = async (/** @type {FormData} */ data) => {
    /** @type {Job} */
    const next = await send("POST", "jobs", { query: String(data.get("query")).trim(), parent: job.id });
    location.hash = path`/jobs/${next.id}/report`;
  };
  const hint = job.analyst === "builtin"
    ? "It starts from this report's evidence and sources. A rewrite needs a model."
    : "It starts from this report's evidence and sources. You can also ask for a rewrite: shorter, as a table, in German.";
  return mayChange() && form({ class: "card follow-up", "data-draft": `follow-up ${job.id}` }, ask,
    field("Follow up", h("textarea", { name: "query", rows: 2, required: true, dir: "auto", "data-key": "follow-up" }), hint),
    h("div", { class: "buttons" }, h("button", { class: "primary" }, "Ask")));
}
