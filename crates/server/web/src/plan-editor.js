// Edits a plan's questions and links in a form, and everything else as JSON.
import { h, show } from "./dom.js";
import { failure, field } from "./parts.js";

/** @typedef {Schemas["SubtaskSpec"]} Spec */

const OF_A_RUN = "waits_for wave status iteration question answer outputs queries reason usage started_at finished_at parent is_reused".split(" ");

/** @param {Subtask} subtask */
const specOf = (subtask) => /** @type {Spec} */ (Object.fromEntries(Object.entries(subtask).filter(([name]) => !OF_A_RUN.includes(name))));

/** @param {Subtask[]} planned @param {boolean} isUnderWay whether what has started must stay as it is */
export function planEditor(planned, isUnderWay) {
  const own = planned.filter(({ parent, target_gap, kind }) => !parent && !(target_gap && kind === "research"));
  const started = new Set(own.filter(({ started_at }) => started_at).map(({ id }) => id));
  const original = JSON.stringify(own.map(specOf));
  /** @type {Spec[]} */
  let specs = JSON.parse(original);
  const element = h("div", { class: "editor" });
  const json = h("textarea", { rows: 18, class: "code", spellcheck: "false", "aria-label": "The subtasks as JSON" });

  const row = (/** @type {Spec} */ spec) => {
    const mentions = (/** @type {string} */ name) => spec.description.includes(`{${name}}`);
    const reword = () => {
      const unmentioned = spec.consumes?.filter((name) => !mentions(name));
      [spec.description, spec.consumes] = [question.value, unmentioned];
    };
    const question = h("textarea", { rows: 1, required: true, dir: "auto", "aria-label": `Question of ${spec.id}`, oninput: reword }, spec.description);
    /** @type {HTMLTextAreaElement} */
    const script = h("textarea", { class: "code", oninput: () => (spec.script = script.value || null) }, spec.script);
    const remove = () => draw(specs.filter((other) => other !== spec));
    return h("fieldset", { disabled: isUnderWay && started.has(spec.id) },
      h("div", { class: "title" },
        h("code", {}, `{${spec.produces?.[0] ?? spec.id}}`),
        h("span", { class: "buttons" },
          !isUnderWay && started.has(spec.id) &&
            h("label", { class: "check" }, h("input", { type: "checkbox", name: "refresh", value: spec.id }), "Refresh"),
          h("button", { type: "button", class: "quiet", "aria-label": `Remove ${spec.id}`, onclick: remove }, "Remove"))),
      question, spec.kind === "compute" && field("Script", script));
  };
  const add = () => {
    let number = specs.length + 1;
    while (specs.some(({ id }) => id === `step_${number}`)) number += 1;
    draw([...specs, { id: `step_${number}`, description: "" }]);
    /** @type {HTMLElement | null} */ (element.querySelector("fieldset:last-of-type textarea"))?.focus();
  };
  const asJson = () => {
    json.value = JSON.stringify(specs, null, 2);
    const problem = h("div");
    const back = () => Promise.resolve().then(() => draw(subtasks())).catch((error) => show(problem, failure(error)));
    show(element, json, problem, h("button", { type: "button", onclick: back, "data-key": "mode" }, "Edit as a form"));
  };
  /** @returns {Spec[]} */
  const subtasks = () => (element.contains(json) ? JSON.parse(json.value) : specs);
  const draw = (/** @type {Spec[]} */ next) => {
    const rows = next.map(row);
    specs = next;
    show(element,
      h("p", { class: "muted" }, "Write a subtask's name in braces to use its answer in another question."),
      rows,
      h("div", { class: "buttons" },
        h("button", { type: "button", onclick: add }, "Add a subtask"),
        h("button", { type: "button", onclick: asJson, "data-key": "mode" }, "Edit as JSON")));
  };
  draw(specs);
  return { element, subtasks, isChanged: () => JSON.stringify(subtasks()) !== original };
}
