// The page of one job: its heading, and its research or its report.
import { actions, approval } from "./actions.js";
import { path } from "./api.js";
import { coverageHistory } from "./coverage.js";
import { h, region, show } from "./dom.js";
import { graph } from "./graph.js";
import { outcomeBanner, outcomeOf } from "./outcome.js";
import { card, empty, failure, jobPill, list, outsideLink, reload } from "./parts.js";
import { reportView } from "./report.js";
import { researchers } from "./researchers.js";
import { mayChange } from "./role.js";
import { checkedSections } from "./sections.js";
import { spend } from "./spend.js";
import { openSubtask } from "./subtask.js";
import { followUpBox, goToFollowUp, thread } from "./thread.js";
import { timeline } from "./timeline.js";
import { readSnapshot, watch } from "./watch.js";
import { counted, eventText, hasEnded, moment, plain, shorten } from "./words.js";
import { notePause } from "./work-clock.js";

/** @param {Job} job */
const facts = (job) => [
  jobPill(job),
  h("span", {}, `${plain(job.analyst)} analyst`),
  h("span", {}, moment(job.created_at)),
  job.rerun_of && h("span", {}, "Rerun of ", h("a", { href: path`#/jobs/${job.rerun_of}`, "data-key": "original" }, "the original")),
  job.schedule && h("span", {}, "Run of ", h("a", { href: path`#/schedules/${job.schedule}`, "data-key": "schedule" }, job.schedule)),
  job.batch && h("span", {}, "Row of ", h("a", { href: path`#/tables/${job.batch}`, "data-key": "batch" }, job.batch)),
  job.trace_url && h("span", {}, outsideLink(job.trace_url, "Trace in Jaeger")),
];

/** @param {string[]} guidance */
const guidanceCard = (guidance) => guidance.length > 0 &&
  card("Guidance received", list(guidance), h("small", {}, "Each step that started afterwards was given it."));

/** @param {Job["waiting"]} wait */
const waitBanner = (wait) => wait && h("p", { class: "banner unanswered" },
  `Waiting: ${wait.message}.`, wait.next_try_at && ` Next try at ${new Date(wait.next_try_at).toLocaleTimeString()}.`);

/** @param {Job["warnings"]} warnings */
const warningList = (warnings) => warnings.length > 0 &&
  h("details", { class: "banner unanswered", open: warnings.length < 3, "data-keep": "warnings" },
    h("summary", {}, counted(warnings.length, "warning")), list(warnings.map(({ message }) => message)));

/** @param {() => Snapshot} current */
function researchView(current) {
  /** @type {import("./work-clock.js").Pause[]} */
  const pauses = [];
  /** @type {ReturnType<typeof openSubtask> | undefined} */
  let updateDrawer;
  const open = (/** @type {string} */ id) => (updateDrawer = openSubtask(id))(current(), pauses);
  const guidance = region(h("div", { role: "status" }), guidanceCard);
  const outcome = region(h("div", { role: "status" }), outcomeBanner);
  const waiting = region(h("div"), approval);
  const heldUp = region(h("div", { role: "status" }), waitBanner);
  const warnings = region(h("div"), warningList);
  const tiles = region(h("div", { class: "tiles" }), spend);
  const plan = region(h("div", { class: "scroller" }), (/** @type {{subtasks: Subtask[], isOver: boolean}} */ { subtasks, isOver }) =>
    subtasks.length > 0 ? graph(subtasks, open) : empty(isOver ? "No plan was made" : "No plan yet", !isOver && "It appears here as soon as it is made."));
  const bars = region(h("div"), (/** @type {import("./timeline.js").Times} */ times) => timeline(times, open));
  const coverage = region(h("div"), coverageHistory);
  const sections = checkedSections();
  const log = h("ol", { class: "activity" });
  const update = () => {
    const snapshot = current();
    const { job, plan: { subtasks } } = snapshot;
    const ending = outcomeOf(snapshot);
    outcome.update(ending);
    guidance.update(snapshot.plan.guidance);
    waiting.update(job.status === "awaiting_approval" ? { id: job.id, plan: snapshot.plan } : null);
    heldUp.update(job.waiting);
    sections.update(hasEnded(job));
    warnings.update(job.warnings.filter(({ message }) => !ending.faults.includes(message)));
    tiles.update({ job, target: snapshot.coverage.target });
    plan.update({ subtasks, isOver: hasEnded(job) });
    bars.update({ subtasks, pauses, now: job.status === "running" ? new Date().toISOString() : job.updated_at });
    coverage.update({ ...snapshot.coverage, stopped: job.stop_reason, isOver: hasEnded(job) });
    updateDrawer?.(snapshot, pauses);
  };
  const work = researchers();
  const addEvent = (/** @type {JobEvent} */ event) => {
    work.addEvent(event);
    sections.addEvent(event);
    sections.update(hasEnded(current().job));
    if (notePause(pauses, event)) update();
    log.append(h("li", { value: event.seq },
      h("time", {}, new Date(event.at).toLocaleTimeString()), h("span", {}, shorten(eventText(event), 300))));
  };
  const element = [
    outcome.element, waiting.element, heldUp.element, warnings.element, guidance.element, sections.element, tiles.element,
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
    h("a", { href: path`#/jobs/${id}/research`, "data-key": "research", "aria-current": !showsReport && "page" }, "Research"),
    h("a", { href: hasReport && path`#/jobs/${id}/report`, "data-key": "report", "aria-current": showsReport && "page" }, "Report"),
    // The box itself comes after the list of sources, which can be long.
    showsReport && mayChange() && h("button", { class: "quiet", onclick: goToFollowUp }, "Follow up"),
  ]);
  const research = showsReport ? null : researchView(() => snapshot);
  const update = (next = snapshot) => {
    snapshot = next;
    summary.update(next.job);
    buttons.update(next.job.status === "queued" ? "running" : next.job.status);
    tabs.update(next.job.status === "completed");
    research?.update();
    // The report was asked for before there was one.
    if (research && tab === "report" && next.job.status === "completed" && !signal.aborted) {
      scrollTo(0, 0);
      reload();
    }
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
  const { job, job: { query } } = snapshot;
  const { earlier, later } = await thread(job, signal);
  return [
    earlier,
    h("h1", { dir: "auto", class: query.length > 160 && "long" }, query),
    h("div", { class: "title" }, summary.element, buttons.element),
    tabs.element, trouble,
    research
      ? research.element
      : [outcomeBanner(outcomeOf(snapshot), true), await reportView(job, Number(citation), signal, later, followUpBox(job))],
  ];
}
