// The report so far: each section as soon as it has been checked.
import { h, show } from "./dom.js";
import { card } from "./parts.js";

export function checkedSections() {
  const body = h("div", { "data-key": "sections" });
  const element = h("div", { hidden: true }, card("The report so far",
    h("p", { class: "muted" }, "These sentences have passed their checks. Citations, tables and mended sentences come with the whole report."), body));
  /** @type {HTMLElement[]} */
  const sections = [];
  const addEvent = (/** @type {JobEvent} */ { type, data }) => {
    if (type !== "report.section_checked") return;
    sections[data.position] = h("section", { dir: "auto" },
      data.heading && h("h3", {}, data.heading),
      data.paragraphs.map((/** @type {string} */ text) => h("p", {}, text)),
      data.sources.length > 0 && h("small", {}, `From ${data.sources.join("; ")}`));
    show(body, sections.filter(Boolean));
  };
  const update = (/** @type {boolean} */ isOver) => (element.hidden = isOver || sections.length === 0);
  return { element, addEvent, update };
}
