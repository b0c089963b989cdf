// The page of one job: its heading, and its research or its report.
import { actions, approval } from "./actions.js";
import { path } from "./api.js";
import { coverageHistory } from "./coverage.js";
import { h, region, show } from "./dom.js";
import { graph } from "./graph.js";
import { card, empty, failure, list, outsideLink, pill } from "./parts.js";
import { reportView } from "./report.js";
import { researchers } from "./researchers.js";
import { spend } from "./spend.js";
import { openSubtask } from "./subtask.js";
import { timeline } from "./timeline.js";
import { readSnapshot, watch } from "./watch.js";
import { counted, eventText, hasEnded, moment, plain, reason, shorten } from "./words.js";

/** @param {Job} job */
const facts = (job) => [
  pill(job.status, plain(job.status === "running" && job.phase ? job.phase : job.status)),
  h("span", {}, `${plain(job.analyst)} analyst`),
  h("span", {}, moment(job.created_at)),
  job.trace_url && h("span", {}, outsideLink(job.trace_url, "Trace in Jaeger")),
];

/** @param {{id: string, error: Job["error"], stopped: Job["stop_reason"], isReady: boolean}} outcome */
const outcomeBanner = ({ id, error, stopped, isReady }) => [
  error && failure(`The job failed: ${error.message}`),
  isReady && stopped && h("p", { class: "banner done" },
    `Research stopped because ${reason(stopped)}. `, h("a", { href: path`#/jobs/${id}/report` }, "Read the report")),
];

/** @param {Job["waiting"]} wait */
const waitBanner = (wait) => wait && h("p", { class: "banner unanswered" },
  `Waiting: ${wait.message}.`, wait.next_try_at && ` Next try at ${new Date(wait.next_try_at).toLocaleTimeString()}.`);

/** @param {Job["warnings"]} warnings */
const warningList = (warnings) => warnings.length > 0 &&
  h("details", { class: "banner unanswered", open: warnings.length < 3 },
    h("summary", {}, counted(warnings.length, "warning")), list(warnings.map(({ message }) => message)));

/** @param {() => Snapshot} current */
function researchView(current) {
  const open = (/** @type {string} */ id) => openSubtask(current(), id);
  const outcome = region(h("div", { role: "status" }), outcomeBanner);
  const waiting = region(h("div"), approval);
  const heldUp = region(h("div", { role: "status" }), waitBanner);
  const warnings = region(h("div"), warningList);
  const tiles = region(h("div", { class: "tiles" }), spend);
  const plan = region(h("div", { class: "scroller" }), (/** @type {{subtasks: Subtask[], isOver: boolean}} */ { subtasks, isOver }) =>
    subtasks.length > 0 ? graph(subtasks, open) : empty(isOver ? "No plan was made" : "No plan yet", !isOver && "It appears here as soon as it is made."));
  const bars = region(h("div"), (/** @type {{subtasks: Subtask[], now: string}} */ { subtasks, now }) => timeline(subtasks, now, open));
  const coverage = region(h("div"), coverageHistory);
  const log = h("ol", { class: "activity" });
  const update = () => {
    const snapshot = current();
    const { job, plan: { subtasks } } = snapshot;
    outcome.update({ id: job.id, error: job.error, stopped: job.stop_reason, isReady: job.status === "completed" });
    waiting.update(job.status === "awaiting_approval" ? { id: job.id, plan: snapshot.plan } : null);
    heldUp.update(job.waiting);
    warnings.update(job.warnings);
    tiles.update({ job, target: snapshot.coverage.target });
    plan.update({ subtasks, isOver: hasEnded(job) });
    bars.update({ subtasks, now: job.status === "running" ? new Date().toISOString() : job.updated_at });
    coverage.update(snapshot.coverage);
  };
  const work = researchers();
  const addEvent = (/** @type {JobEvent} */ event) => {
    work.addEvent(event);
    log.append(h("li", { value: event.seq },
      h("time", {}, new Date(event.at).toLocaleTimeString()), h("span", {}, shorten(eventText(event), 300))));
  };
  const element = [
    outcome.element, waiting.element, heldUp.element, warnings.element, tiles.element,
    card("Plan", plan.element), work.element,
    h("div", { class: "halves" }, card("Timeline", bars.element), card("Coverage", coverage.element)),
    h("details", { class: "card" }, h("summary", {}, "Activity"), log),
  ];
  return { element, update, addEvent };
}

/** @type {View} */
export async function jobPage([id, tab, citation], signal) {
  let snapshot = await readSnapshot(id);
  const showsReport = snapshot.job.status === "completed" && tab !== "research";
  const trouble = h("div", { role: "status" });
  const summary = region(h("div", { class: "facts" }), facts);
  const buttons = region(h("div", { class: "buttons" }), (/** @type {string} */ status) => actions(status, () => snapshot));
  const tabs = region(h("nav", { class: "tabs", "aria-label": "Views" }), (/** @type {boolean} */ hasReport) => [
    h("a", { href: path`#/jobs/${id}/research`, "aria-current": !showsReport && "page" }, "Research"),
    h("a", { href: hasReport && path`#/jobs/${id}/report`, "aria-current": showsReport && "page" }, "Report"),
  ]);
  const research = showsReport ? null : researchView(() => snapshot);
  const update = (next = snapshot) => {
    snapshot = next;
    summary.update(next.job);
    buttons.update(next.job.status === "queued" ? "running" : next.job.status);
    tabs.update(next.job.status === "completed");
    research?.update();
  };
  update();
  if (research) {
    const reconnecting = h("p", { class: "banner unanswered" }, "The service cannot be reached. Reconnecting…");
    watch(snapshot.job, signal, {
      snapshot: update,
      event: research.addEvent,
      connection: (isConnected) => show(trouble, !isConnected && reconnecting),
      error: (error) => show(trouble, failure(error)),
    });
  }
  const { query } = snapshot.job;
  return [
    h("h1", { dir: "auto", class: query.length > 160 && "long" }, query),
    h("div", { class: "title" }, summary.element, buttons.element),
    tabs.element, trouble,
    research ? research.element : await reportView(id, query, Number(citation), signal),
  ];
}
