// What ties a subtask to the rest of its plan, and what bounds it: shown, edited, and mended when another goes.
import { h, show } from "./dom.js";
import { field } from "./parts.js";

/** @typedef {Schemas["SubtaskSpec"]} Spec */

/** @param {Spec} spec */
export const productsOf = (spec) => (spec.produces?.length ? spec.produces : [spec.id]);

/** @param {Spec} spec @param {string} name */
export const mentions = (spec, name) => spec.description.replaceAll("{{", "").includes(`{${name}}`);

/** Whether it cannot do without `name` until a person has changed it. @param {Spec} spec @param {string} name */
export const needs = (spec, name) => mentions(spec, name) || spec.for_each === name;

/** @param {Spec[]} specs @param {Spec} removed */
export function unlink(specs, removed) {
  for (const spec of specs) {
    spec.dependencies &&= spec.dependencies.filter((id) => id !== removed.id);
    // A script keeps its input, so that the loss is pointed out and not passed over.
    if (spec.kind !== "compute") spec.consumes &&= spec.consumes.filter((name) => !productsOf(removed).includes(name));
    // The names inside a group hide those around it.
    if (!spec.subtasks?.some(({ id }) => id === removed.id)) unlink(spec.subtasks ?? [], removed);
  }
}

/** @param {Spec} spec @param {string[]} names */
function inBrief(spec, names) {
  const used = names.filter((name) => spec.consumes?.includes(name) || needs(spec, name));
  /** @type {[string, string[] | undefined][]} */
  const parts = [["Uses", used], ["Waits for", spec.dependencies], ["About", spec.boundaries?.in_scope], ["Not about", spec.boundaries?.out_of_scope]];
  return parts.filter(([, own]) => own?.length).map(([label, own]) => `${label}: ${own?.join(", ")}`).join(" · ") || "Inputs and scope";
}

/** @param {Spec} spec @param {Spec[]} siblings @param {string[]} names */
function fields(spec, siblings, names) {
  /** @type {(legend: string, list: "consumes" | "dependencies", options: string[]) => Child} */
  const ticks = (legend, list, options) => options.length > 0 &&
    h("fieldset", { class: "side-by-side" }, h("legend", {}, legend), options.map((name) => {
      const isFixed = list === "consumes" && needs(spec, name);
      const oninput = (/** @type {{target: HTMLInputElement}} */ { target }) =>
        (spec[list] = [...(spec[list] ?? []).filter((other) => other !== name), ...(target.checked ? [name] : [])]);
      return h("label", { class: "check" },
        h("input", { type: "checkbox", checked: isFixed || spec[list]?.includes(name), disabled: isFixed, oninput }), name);
    }));
  /** @type {(label: string, side: "in_scope" | "out_of_scope") => Child} */
  const phrases = (label, side) => {
    const oninput = (/** @type {{target: HTMLTextAreaElement}} */ { target }) =>
      (spec.boundaries = { ...spec.boundaries, [side]: target.value.split("\n").map((line) => line.trim()).filter(Boolean) });
    return field(label, h("textarea", { rows: 1, dir: "auto", placeholder: "One phrase on each line", oninput }, spec.boundaries?.[side]?.join("\n")));
  };
  const chooseList = (/** @type {{target: HTMLSelectElement}} */ { target }) => {
    spec.consumes &&= spec.consumes.filter((name) => name !== spec.for_each);
    spec.for_each = target.value || null;
  };
  return [
    ticks("Uses the answer of", "consumes", names),
    ticks("Waits for", "dependencies", siblings.filter((other) => other !== spec).map(({ id }) => id)),
    spec.for_each && field("Runs for each item of", h("select", { oninput: chooseList },
      h("option", { value: "" }, "Nothing: it runs once"), names.map((value) => h("option", { value, selected: value === spec.for_each }, value)))),
    phrases("In scope", "in_scope"), phrases("Out of scope", "out_of_scope"),
  ];
}

/** @param {Spec} spec @param {Spec[]} siblings @param {string[]} known the products that it can see */
export function links(spec, siblings, known) {
  const names = () => [...new Set([...known, ...(spec.consumes ?? []), spec.for_each ?? ""])].filter((name) => name && !productsOf(spec).includes(name));
  const [summary, body] = [h("summary", { dir: "auto" }), h("div")];
  // Every subtask lists every other, so the fields are made only when they are wanted.
  const drawFields = () => show(body, element.open && fields(spec, siblings, names()));
  const drawSummary = () => show(summary, inBrief(spec, names()));
  /** @type {HTMLDetailsElement} */
  const element = h("details", { class: "links", ontoggle: drawFields, oninput: drawSummary }, summary, body);
  drawSummary();
  return { element, update: () => (drawSummary(), drawFields()) };
}
