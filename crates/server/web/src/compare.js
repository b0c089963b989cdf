// Two runs side by side, and what the second adds, removes and changes.
import { get, path } from "./api.js";
import { h } from "./dom.js";
import { card, empty, field, pill } from "./parts.js";
import { readSnapshot } from "./watch.js";
import { compact, duration, moment, percent, shorten, tokens } from "./words.js";

/** @param {"added" | "removed" | "changed"} kind @param {...Child} content */
const change = (kind, ...content) => h("li", { class: kind }, h("em", { class: "tag" }, kind), h("div", { dir: "auto" }, content));

/** @param {string} title @param {Child[]} changes */
const changeList = (title, changes) =>
  card(title, changes.length > 0 ? h("ul", { class: "changes" }, changes) : h("p", { class: "muted" }, "No difference."));

/** @param {string} label @param {Snapshot} snapshot */
const summary = (label, { job }) => card(label,
  h("p", {}, h("a", { href: path`#/jobs/${job.id}`, dir: "auto" }, shorten(job.query, 200))),
  h("div", { class: "facts" }, pill(job.status), h("span", {}, moment(job.created_at)),
    job.coverage != null && h("span", {}, `Coverage ${percent(job.coverage)}`),
    h("span", {}, `${compact(tokens(job.usage))} tokens`), h("span", {}, duration(job.running_seconds))));

/** @param {Snapshot[]} runs the earlier, then the later */
async function differences([before, after]) {
  /** @type {Reply<"Diff">} */
  const { subtasks, claims } = await get(path`jobs/${before.job.id}/diff/${after.job.id}`);
  const describe = (/** @type {Snapshot} */ { plan }, /** @type {string} */ id) => {
    const subtask = plan.subtasks.find((own) => own.id === id);
    return `${subtask?.question} → ${shorten(subtask?.answer ?? subtask?.status ?? "", 200)}`;
  };
  return [
    h("div", { class: "halves" }, summary("Earlier", before), summary("Later", after)),
    changeList("Claims", [
      ...claims.changed.map((claim) => change("changed", h("del", {}, claim.before), h("ins", {}, claim.after))),
      ...claims.added.map((claim) => change("added", claim)),
      ...claims.removed.map((claim) => change("removed", claim)),
    ]),
    changeList("Subtasks", [
      ...subtasks.changed.map(({ id, fields }) => change("changed", h("code", {}, id), h("small", {}, ` ${fields.join(", ")}`),
        h("del", {}, describe(before, id)), h("ins", {}, describe(after, id)))),
      ...subtasks.added.map((id) => change("added", h("code", {}, id), ` ${describe(after, id)}`)),
      ...subtasks.removed.map((id) => change("removed", h("code", {}, id), ` ${describe(before, id)}`)),
    ]),
  ];
}

/** @type {View} */
export async function comparePage([id, otherId]) {
  /** @type {[Page<Job>, Snapshot[]]} */
  const [recent, runs] = await Promise.all([get("jobs?limit=200"), Promise.all([id, otherId].filter(Boolean).map(readSnapshot))]);
  const isSameQuestion = (/** @type {Job} */ job) => Number(job.query === runs[0].job.query);
  const others = recent.items.filter((job) => job.id !== id).sort((a, b) => isSameQuestion(b) - isSameQuestion(a));
  /** @type {HTMLSelectElement} */
  const picker = h("select", { onchange: () => (location.hash = path`/jobs/${id}/compare/${picker.value}`) },
    h("option", { value: "", disabled: true, selected: !otherId }, "Choose a job"),
    others.map((job) => h("option", { value: job.id, selected: job.id === otherId }, `${moment(job.created_at)}: ${shorten(job.query, 90)}`)));
  return [
    h("h1", {}, "Compare two runs"),
    field(`“${shorten(runs[0].job.query, 120)}” against`, picker),
    otherId
      ? await differences(runs.sort((a, b) => a.job.created_at.localeCompare(b.job.created_at)))
      : empty(others.length > 0 ? "Choose the other run" : "There is no other job yet", "Run a job again to see what changes."),
  ];
}
