import { h } from "./dom.js";
import { meter } from "./parts.js";
import { compact, dollars, duration, percent, tokens } from "./words.js";

/** @param {string} name @param {string} value @param {string} note @param {Child} [bar] */
const tile = (name, value, note, bar) =>
  h("div", { class: "card tile" }, h("small", {}, name), h("p", {}, h("strong", {}, value), " ", h("small", {}, note)), bar);

/** What a budget leaves out of a token that was read from a cache. */
const CACHE_DISCOUNT = 0.9;

/** @param {string} name @param {number} used @param {number | null | undefined} cap @param {(value: number) => string} format */
const capped = (name, used, cap, format) =>
  tile(name, format(used), cap ? `of ${format(cap)}` : "no limit", !!cap && meter(used / cap));

/** @param {Job["usage"]} usage @param {number | null | undefined} cap */
function cost(usage, cap) {
  const isUnknown = !usage.usd && (usage.unpriced.length > 0 || (!cap && tokens(usage) > 0));
  if (isUnknown) return tile("Cost", "–", "no price is set");
  if (usage.unpriced.length > 0) return tile("Cost", `over ${dollars(usage.usd)}`, `no price for ${usage.unpriced.join(", ")}`);
  return capped("Cost", usage.usd, cap, dollars);
}

/** How far a job is, and what it has spent of its budget. @param {{job: Job, target: number}} state */
export function spend({ job: { progress, coverage, usage, budget, running_seconds }, target }) {
  return [
    tile("Subtasks", String(progress.done), `of ${progress.total}`, meter(progress.done / Math.max(progress.total, 1))),
    tile("Coverage", coverage == null ? "–" : percent(coverage), `target ${percent(target)}`, meter(coverage ?? 0, target)),
    capped("Tokens", tokens(usage) - Math.floor(usage.cached_input_tokens * CACHE_DISCOUNT), budget.tokens, compact),
    cost(usage, budget.usd),
    capped("Running time", running_seconds, budget.seconds, duration),
  ];
}
