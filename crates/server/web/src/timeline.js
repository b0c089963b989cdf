import { h } from "./dom.js";
import { empty } from "./parts.js";
import { duration } from "./words.js";

/** One bar for each subtask that has started, on one clock. @param {Subtask[]} subtasks @param {string} now @param {(id: string) => void} open */
export function timeline(subtasks, now, open) {
  const runs = subtasks
    .filter(({ started_at, is_reused }) => started_at && !is_reused)
    .map((subtask) => ({ subtask, start: Date.parse(subtask.started_at ?? now), end: Date.parse(subtask.finished_at ?? now) }))
    .map((run) => ({ ...run, end: Math.max(run.start, run.end) }))
    .sort((a, b) => a.start - b.start);
  if (runs.length === 0) return empty("Nothing has run", "Subtasks that run side by side will overlap here.");
  const first = runs[0].start;
  const span = Math.max(1, ...runs.map(({ end }) => end - first));
  const bar = (/** @type {typeof runs[0]} */ { subtask: { id, status }, start, end }) =>
    h("button", { class: `run ${status}`, "data-key": `run-${id}`, onclick: () => open(id) },
      h("span", {}, id),
      h("span", { class: "track" }, h("i", { "--start": (start - first) / span, "--length": (end - start) / span })),
      h("small", {}, duration((end - start) / 1000)));
  return [
    h("div", { class: "timeline" }, runs.map(bar)),
    h("p", { class: "axis" }, h("span", {}, "0"), h("span", {}, duration(span / 1000))),
  ];
}
