import { h } from "./dom.js";
import { empty, meter } from "./parts.js";
import { decision, percent } from "./words.js";

/** @param {Schemas["Gap"]} gap */
const gapItem = ({ critical, message }) => h("li", { dir: "auto" }, critical && h("em", { class: "tag" }, "critical"), message);

/** Each iteration against the target, with the rule that decided and what was left open. @param {Coverage} coverage */
export function coverageHistory({ target, iterations }) {
  if (iterations.length === 0) return empty("Not judged yet", `Each round of research is held against a target of ${percent(target)}.`);
  return iterations.map(({ iteration, coverage, should_continue, rules, critical_gaps, optional_gaps }, at) => {
    const gaps = [...critical_gaps, ...optional_gaps];
    return h("div", { class: "round" },
      h("div", { class: "title" }, h("strong", {}, `Round ${iteration}`), h("span", {}, `${percent(coverage)}, for a target of ${percent(target)}`)),
      meter(coverage, target),
      h("p", {}, `${should_continue ? "It went on" : "It stopped"} because ${decision({ should_continue, rules })}.`),
      gaps.length > 0 && h("details", { open: at === iterations.length - 1 },
        h("summary", {}, `Open gaps: ${gaps.length}`), h("ul", { class: "items" }, gaps.map(gapItem))));
  });
}
