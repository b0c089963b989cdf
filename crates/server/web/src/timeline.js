import { h } from "./dom.js";
import { empty } from "./parts.js";
import { duration } from "./words.js";
import { workTime } from "./work-clock.js";

/** @typedef {{subtasks: Subtask[], now: string, pauses: import("./work-clock.js").Pause[]}} Times */

/** One bar for each subtask that has started, on the clock of the job's work. @param {Times} times @param {(id: string) => void} open */
export function timeline({ subtasks, now, pauses }, open) {
  const runs = subtasks
    .filter(({ started_at, is_reused }) => started_at && !is_reused)
    .map((subtask) => ({ subtask, start: workTime(pauses, subtask.started_at ?? now), end: workTime(pauses, subtask.finished_at ?? now) }))
    .map((run) => ({ ...run, end: Math.max(run.start, run.end) }))
    .sort((a, b) => a.start - b.start);
  if (subtasks.length > 0 && subtasks.every(({ is_reused }) => is_reused)) return empty("Nothing new was researched", "Every result was reused.");
  if (runs.length === 0) return empty("Nothing has run", "Subtasks that run side by side will overlap here.");
  const first = runs[0].start;
  const span = Math.max(1, ...runs.map(({ end }) => end - first));
  const bar = (/** @type {typeof runs[0]} */ { subtask: { id, status }, start, end }) =>
    h("button", { class: `run ${status}`, "data-key": `run-${id}`, onclick: () => open(id) },
      h("span", {}, id),
      h("span", { class: "track" }, h("i", { "--start": (start - first) / span, "--length": (end - start) / span })),
      h("small", {}, duration((end - start) / 1000)));
  return [
    h("div", { class: "timeline", "data-keep": "timeline" }, runs.map(bar)),
    h("p", { class: "axis" }, h("span", {}, "0"), h("span", {}, duration(span / 1000))),
    pauses.some(({ from }) => from >= Date.parse(runs[0].subtask.started_at ?? now)) && h("small", {}, "Pauses are left out."),
  ];
}
