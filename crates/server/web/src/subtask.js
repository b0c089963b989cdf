// One subtask in full: its contract, what it searched and read, and what it found.
import { all, path } from "./api.js";
import { h } from "./dom.js";
import { list, load, overlay, pill } from "./parts.js";
import { openSource } from "./source.js";
import { asText, compact, duration, shorten, tokens } from "./words.js";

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
    h("button", { class: "quote", onclick: () => openSource(job, span.source_id, span) }, shorten(span.row ?? span.quote, 240));
  return [
    section("Findings", verified.map(({ claim, spans }) => [claim, spans.map(passage)])),
    section("Findings that failed their checks", rejected.map(({ claim, rejection }) =>
      [h("s", {}, claim), h("small", {}, ` Rejected because ${rejection?.message}.`)])),
    section("Sources read", sources.map((source) => h("button", { class: "link", onclick: () => openSource(job, source.id) }, source.title))),
  ];
}

/** @param {Snapshot} snapshot @param {string} id */
export function openSubtask({ job, plan }, id) {
  const subtask = plan.subtasks.find((own) => own.id === id);
  if (!subtask) return;
  const { started_at, finished_at, boundaries, outputs, reason, script } = subtask;
  const named = (/** @type {string} */ name, /** @type {Subtask["outputs"] | undefined} */ values) =>
    [h("code", {}, name), values && name in values && ` ${asText(values[name])}`];
  const input = (/** @type {string} */ name) => named(name, plan.subtasks.find((other) => name in other.outputs)?.outputs);
  const found = h("div");
  overlay("drawer", subtask.question,
    h("div", { class: "facts" },
      pill(subtask.status), h("code", {}, id), h("span", {}, `Wave ${subtask.wave}`),
      started_at && finished_at && h("span", {}, duration((Date.parse(finished_at) - Date.parse(started_at)) / 1000)),
      tokens(subtask.usage) > 0 && h("span", {}, `${compact(tokens(subtask.usage))} tokens`)),
    reason && h("p", { class: `banner ${subtask.status}` }, `It is ${subtask.status}: ${reason.message}`),
    section("Produces", subtask.produces.map((name) => named(name, outputs))),
    section("Consumes", subtask.consumes.map(input)),
    section("In scope", boundaries.in_scope ?? []),
    section("Out of scope", boundaries.out_of_scope ?? []),
    section("Its own plan", subtask.subtasks.map(({ description }) => description)),
    script && [h("h3", {}, "Script"), h("pre", {}, script)],
    section("Searches", subtask.queries),
    found);
  load(found, evidence(job.id, id));
}
