// What each researcher has searched, opened and noted, as it happens.
import { h } from "./dom.js";
import { card } from "./parts.js";
import { shorten, toolText } from "./words.js";

/** It stays hidden for an analyst that uses no tools. */
export function researchers() {
  const all = h("div", { class: "researchers" });
  const element = h("div", { hidden: true }, card("Researchers", all));
  /** @type {Map<string, {question: string, steps?: HTMLElement, box?: HTMLElement}>} */
  const known = new Map();
  const addEvent = (/** @type {JobEvent} */ { type, data }) => {
    if (type === "subtask.started" && !known.has(data.id)) known.set(data.id, { question: data.question });
    const own = known.get(data.id);
    if (type === "subtask.finished" && known.size > 3) own?.box?.removeAttribute("open");
    if (type !== "subtask.tool_used" || !own) return;
    if (!own.steps) {
      own.steps = h("ol");
      own.box = h("details", { open: true }, h("summary", { dir: "auto" }, shorten(own.question, 200)), own.steps);
      all.append(own.box);
      element.hidden = false;
    }
    own.steps.append(h("li", { dir: "auto", class: data.tool === "note" && "noted" }, toolText(data)));
  };
  return { element, addEvent };
}
