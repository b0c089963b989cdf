// Two jobs side by side, and what the later one's report says that the earlier one's does not.
import { ApiError, get, path } from "./api.js";
import { h } from "./dom.js";
import { card, empty, failure, field, jobPill } from "./parts.js";
import { readSnapshot } from "./watch.js";
import { wordDiff } from "./word-diff.js";
import { compact, counted, duration, moment, percent, plain, shorten, tokens } from "./words.js";

/** @typedef {Snapshot & {report: JobReport | null}} Run */

/** @type {Record<string, string>} */
const PARTS = {
  consumes: "inputs", dependencies: "order", boundaries: "scope", query: "first search", suggested_tools: "tools",
  subtasks: "own plan", for_each: "list", produces: "names",
};
/** A change in these shows in the text. */
const SHOWN_PARTS = ["description", "outputs", "status"];

/** @param {string} id @returns {Promise<Run>} */
async function readRun(id) {
  const snapshot = await readSnapshot(id);
  return { ...snapshot, report: snapshot.job.status === "completed" ? await get(path`jobs/${id}/report`) : null };
}

/** @param {string} kind @param {Child} content */
const change = (kind, content) => h("li", { class: kind }, h("em", { class: "tag" }, kind), h("div", { dir: "auto" }, content));

/** @param {string} title @param {Child[]} changes @param {...Child} preface */
const changeList = (title, changes, ...preface) => changes.length > 0 && card(title, preface, h("ul", { class: "changes" }, changes));

/** @param {string[]} before @param {string[]} after @param {[string, string]} kinds of what came, and what went */
const cameAndWent = (before, after, [came, went]) => [
  ...[...new Set(after)].filter((text) => !before.includes(text)).map((text) => change(came, text)),
  ...[...new Set(before)].filter((text) => !after.includes(text)).map((text) => change(went, text)),
];

/** @param {string} label @param {Run} run */
const summary = (label, { job, report }) => card(label,
  h("p", {}, h("a", { href: path`#/jobs/${job.id}`, dir: "auto" }, shorten(job.query, 200))),
  h("div", { class: "facts" }, jobPill(job), h("span", {}, moment(job.created_at)),
    job.coverage != null && h("span", {}, `Coverage ${percent(job.coverage)}`),
    h("span", {}, report ? `${plain(report.confidence)} confidence` : "No report"),
    tokens(job.usage) > 0 && h("span", {}, `${compact(tokens(job.usage))} tokens`), h("span", {}, duration(job.running_seconds))));

/** In the order of the later report. @param {Schemas["ClaimDiff"]} claims @param {Run} after */
function claimChanges({ changed, added, removed }, after) {
  const texts = after.report?.claims.map(({ text }) => text) ?? [];
  const present = [
    ...changed.map((claim) => ({ at: texts.indexOf(claim.after), item: change("changed", wordDiff(claim.before, claim.after)) })),
    ...added.map((text) => ({ at: texts.indexOf(text), item: change("added", text) })),
  ];
  const counts = Object.entries({ changed: changed.length, added: added.length, removed: removed.length, "the same": texts.length - present.length });
  const tally = counts.filter(([, count]) => count > 0).map(([kind, count], at) => `${at === 0 ? counted(count, "claim") : count} ${kind}`).join(", ");
  const items = [...present.sort((a, b) => a.at - b.at).map(({ item }) => item), ...removed.map((text) => change("removed", text))];
  return changeList("Claims", items, h("p", { class: "muted" }, `${tally}.`))
    || card("Claims", h("p", { class: "muted" }, texts.length > 0 ? "Both make the same claims." : "Neither makes a claim."));
}

/** @param {Schemas["SubtaskDiff"]} subtasks @param {Run} before @param {Run} after */
function researchChanges({ changed, added, removed }, before, after) {
  const describe = (/** @type {Run} */ { plan }, /** @type {string} */ id) => {
    const subtask = plan.subtasks.find((own) => own.id === id);
    return `${subtask?.question} → ${shorten(subtask?.answer ?? subtask?.status ?? "", 200)}`;
  };
  const items = [
    ...changed.map(({ id, fields }) => {
      const unseen = fields.filter((name) => !SHOWN_PARTS.includes(name)).map((name) => PARTS[name] ?? plain(name).toLowerCase());
      return change("changed", [wordDiff(describe(before, id), describe(after, id)), unseen.length > 0 && h("small", {}, ` Changed too: its ${unseen.join(", ")}.`)]);
    }),
    ...added.map((id) => change("added", describe(after, id))),
    ...removed.map((id) => change("removed", describe(before, id))),
  ];
  return items.length > 0 && h("details", { class: "card" }, h("summary", {}, `What was researched: ${counted(items.length, "difference")}`), h("ul", { class: "changes" }, items));
}

/** @param {Run[]} runs the earlier, then the later */
async function differences([before, after]) {
  /** @type {Reply<"Diff">} */
  const { subtasks, claims } = await get(path`jobs/${before.job.id}/diff/${after.job.id}`);
  const both = (/** @type {(report: JobReport) => string[]} */ read) =>
    /** @type {[string[], string[]]} */ ([before, after].map(({ report }) => (report ? read(report) : [])));
  const [was, is] = [before, after].map(({ report }) => report?.answer ?? "");
  return [
    h("div", { class: "halves" }, summary("Earlier", before), summary("Later", after)),
    changeList("Short answer", was === is ? [] : [was && is ? change("changed", wordDiff(was, is)) : change(is ? "added" : "removed", is || was)]),
    claimChanges(claims, after),
    changeList("Gaps", cameAndWent(...both(({ gaps }) => gaps.map(({ message }) => message)), ["new", "gone"])),
    changeList("Sources", cameAndWent(...both(({ sources }) => sources.map(({ title }) => title)), ["added", "removed"])),
    researchChanges(subtasks, before, after),
  ];
}

/** @type {View} */
export async function comparePage([id, otherId]) {
  // A rerun outlives its original.
  const unlessDeleted = (/** @type {unknown} */ error) => (error instanceof ApiError && error.status === 404 ? null : Promise.reject(error));
  /** @type {[Page<Job>, Run, Run | null]} */
  const [recent, run, other] = await Promise.all([get("jobs?limit=200"), readRun(id), otherId ? readRun(otherId).catch(unlessDeleted) : null]);
  const [own, runs] = [run.job, other ? [run, other] : [run]];
  const isRelated = (/** @type {Job} */ job) =>
    job.query === own.query || job.thread === own.thread || job.rerun_of === own.id || job.id === own.rerun_of;
  const others = [...new Map([...recent.items, ...runs.map(({ job }) => job)].map((job) => [job.id, job])).values()].filter((job) => job.id !== id);
  const group = (/** @type {string} */ label, /** @type {Job[]} */ jobs) => jobs.length > 0 && h("optgroup", { label },
    jobs.map((job) => h("option", { value: job.id, selected: job.id === otherId }, `${moment(job.created_at)}: ${shorten(job.query, 90)}`)));
  /** @type {HTMLSelectElement} */
  const picker = h("select", { autofocus: true, onchange: () => location.replace(path`#/jobs/${id}/compare/${picker.value}`) },
    h("option", { value: "", disabled: true, selected: !other }, "Choose a job"),
    group("Same question or thread", others.filter(isRelated)), group("Other jobs", others.filter((job) => !isRelated(job))));
  return [
    h("h1", {}, "What changed"),
    field(`“${shorten(own.query, 120)}” against`, picker),
    otherId && !other && failure("The other job no longer exists."),
    other
      ? await differences(runs.sort((a, b) => a.job.created_at.localeCompare(b.job.created_at)))
      : empty(others.length > 0 ? "Choose the other job" : "There is no other job yet", "Run a job again to see what changes."),
  ];
}
