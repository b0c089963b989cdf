// One subtask in full: its contract, what it searched and read, and what it found.
import { all, path } from "./api.js";
import { h, region, show } from "./dom.js";
import { failure, list, loading, overlay, pill } from "./parts.js";
import { openSource } from "./source.js";
import { asText, compact, duration, shorten, tokens } from "./words.js";
import { workTime } from "./work-clock.js";

/** @param {string} title @param {Child[]} items */
const section = (title, items) => items.length > 0 && [h("h3", {}, title), list(items)];

/** @param {string} job @param {string} id @returns {Promise<Child>} */
async function evidence(job, id) {
  /** @type {[Finding[], Finding[], SourceInfo[]]} */
  const [verified, rejected, sources] = await Promise.all([
    all(path`jobs/${job}/findings?subtask=${id}`),
    all(path`jobs/${job}/findings?subtask=${id}&rejected=true`),
    all(path`jobs/${job}/sources?subtask=${id}`),
  ]);
  const passage = (/** @type {Quotation} */ span) =>
    h("button", { class: "quote", "data-key": `quote-${span.source_id}-${span.start}`, onclick: () => openSource(job, span.source_id, span) }, shorten(span.row ?? span.quote, 240));
  return [
    section("Findings", verified.map(({ claim, spans }) => [claim, spans.map(passage)])),
    section("Findings that failed their checks", rejected.map(({ claim, rejection }) =>
      [h("s", {}, claim), h("small", {}, ` Rejected because ${rejection?.message}.`)])),
    section("Sources read", sources.map((source) =>
      h("button", { class: "link", "data-key": `source-${source.id}`, onclick: () => openSource(job, source.id) }, source.title))),
  ];
}

/** @param {{subtask?: Subtask, inputs: Subtask["outputs"], seconds: number | null}} state */
function contract({ subtask, inputs, seconds }) {
  if (!subtask) return h("p", { class: "banner unanswered" }, "It is no longer part of the plan.");
  const { boundaries, outputs, reason, script } = subtask;
  const named = (/** @type {Subtask["outputs"]} */ values) => (/** @type {string} */ name) =>
    [h("code", {}, name), name in values && ` ${asText(values[name])}`];
  return [
    h("div", { class: "facts" },
      pill(subtask.status), h("code", {}, subtask.id), h("span", {}, `Wave ${subtask.wave}`),
      seconds != null && h("span", {}, duration(seconds)),
      tokens(subtask.usage) > 0 && h("span", {}, `${compact(tokens(subtask.usage))} tokens`)),
    reason && h("p", { class: `banner ${subtask.status}` }, `It is ${subtask.status}: ${reason.message}`),
    section("Produces", subtask.produces.map(named(outputs))),
    section("Consumes", subtask.consumes.map(named(inputs))),
    section("Waits for", subtask.dependencies),
    section("In scope", boundaries.in_scope ?? []),
    section("Out of scope", boundaries.out_of_scope ?? []),
    section("Its own plan", subtask.subtasks.map(({ description }) => description)),
    script && [h("h3", {}, "Script"), h("pre", {}, script)],
    section("Searches", subtask.queries),
  ];
}

/** Returns what keeps the drawer current for as long as it is open. @param {string} id */
export function openSubtask(id) {
  const [about, found] = [region(h("div"), contract), h("div", {}, loading())];
  const { body, retitle } = overlay("drawer", "Subtask", about.element, found);
  let readFor = "";
  return (/** @type {Snapshot} */ { job, plan }, /** @type {import("./work-clock.js").Pause[]} */ pauses) => {
    if (!body.isConnected) return;
    const subtask = plan.subtasks.find((own) => own.id === id);
    const [start, end] = [subtask?.started_at, subtask?.finished_at];
    const given = plan.subtasks.flatMap(({ outputs }) => Object.entries(outputs)).filter(([name]) => subtask?.consumes.includes(name));
    about.update({ subtask, inputs: Object.fromEntries(given.reverse()), seconds: start && end ? (workTime(pauses, end) - workTime(pauses, start)) / 1000 : null });
    if (!subtask) return show(found);
    retitle(subtask.question);
    const state = JSON.stringify([subtask.status, subtask.queries, subtask.outputs]);
    if (state === readFor) return;
    readFor = state;
    evidence(job.id, id).catch(failure).then((content) => state === readFor && show(found, content));
  };
}
