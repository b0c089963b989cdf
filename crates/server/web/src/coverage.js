import { h } from "./dom.js";
import { empty, meter } from "./parts.js";
import { decision, percent, reason } from "./words.js";

/** @param {Schemas["Gap"]} gap */
const gapItem = ({ critical, message }) => h("li", { dir: "auto" }, critical && h("em", { class: "tag" }, "critical"), message);

/** A round's own decision to go on is not the last word. @param {Schemas["Iteration"]} round @param {Job["stop_reason"]} overruledBy */
function verdict(round, overruledBy) {
  if (!round.should_continue) return `It stopped because ${decision(round)}.`;
  if (overruledBy) return `It would have gone on, since ${decision(round)}. But ${reason(overruledBy === "coverage_met" ? "no_new_queries" : overruledBy)}.`;
  return `It went on because ${decision(round)}.`;
}

/** Each iteration against the target, with the rule that decided and what was left open. @param {Coverage & {stopped: Job["stop_reason"], isOver: boolean}} coverage */
export function coverageHistory({ target, iterations, stopped, isOver }) {
  if (iterations.length === 0) return empty(isOver ? "Not judged" : "Not judged yet", `Each round of research is held against a target of ${percent(target)}.`);
  return iterations.map((round, at) => {
    const [{ iteration, coverage, critical_gaps, optional_gaps }, isLast] = [round, at === iterations.length - 1];
    const gaps = [...critical_gaps, ...optional_gaps];
    return h("div", { class: "round" },
      h("div", { class: "title" }, h("strong", {}, `Round ${iteration}`), h("span", {}, `${percent(coverage)}, for a target of ${percent(target)}`)),
      meter(coverage, target),
      h("p", {}, verdict(round, isLast ? stopped : null)),
      gaps.length > 0 && h("details", { open: isLast, "data-keep": `round-${iteration}` },
        h("summary", {}, `Open gaps: ${gaps.length}`), h("ul", { class: "items", "data-keep": `gaps-${iteration}` }, gaps.map(gapItem))));
  });
}
