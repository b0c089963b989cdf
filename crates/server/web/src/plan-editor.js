// Edits a plan as a form or as JSON. The edits are kept as a draft until they are sent or undone.
import { h, show } from "./dom.js";
import { readDraft, saveDraft } from "./drafts.js";
import { failure, field } from "./parts.js";
import { links, mentions, needs, productsOf, unlink } from "./plan-links.js";

/** @typedef {Schemas["SubtaskSpec"]} Spec */
/** `json` is the text, while the plan is edited as JSON. @typedef {{specs: Spec[], refresh: string[], json: string | null}} Edits */

const OF_A_RUN = "waits_for wave status iteration question answer outputs queries reason usage started_at finished_at parent is_reused".split(" ");

/** @param {Subtask} subtask */
const specOf = (subtask) => /** @type {Spec} */ (Object.fromEntries(Object.entries(subtask).filter(([name]) => !OF_A_RUN.includes(name))));

/** Checks as much as the form relies on. The service checks the rest. @param {any} specs @returns {Spec[]} */
function checked(specs) {
  if (!Array.isArray(specs)) throw new Error("The plan must be a list of subtasks, in square brackets.");
  specs.forEach((spec, at) => {
    if (typeof spec?.id !== "string" || typeof spec.description !== "string") {
      throw new Error(`Subtask ${at + 1} needs an "id" and a "description", both as text.`);
    }
    const { produces, consumes, dependencies, boundaries } = spec;
    const lists = { produces, consumes, dependencies, in_scope: boundaries?.in_scope, out_of_scope: boundaries?.out_of_scope };
    for (const [name, list = []] of Object.entries(lists)) {
      if (!Array.isArray(list) || list.some((item) => typeof item !== "string")) throw new Error(`In “${spec.id}”, "${name}" must be a list of text.`);
    }
    checked(spec.subtasks ?? []);
  });
  return specs;
}

/** @param {string} text */
function parsed(text) {
  try {
    return checked(JSON.parse(text));
  } catch (error) {
    if (!(error instanceof SyntaxError)) throw error;
    const line = /line (\d+)/.exec(error.message)?.[1];
    throw new Error(`This is not valid JSON. Look for a missing or extra comma, quote or bracket${line ? ` near line ${line}` : ""}.`);
  }
}

/** @param {Spec[]} specs @returns {string[]} */
const allProducts = (specs) => specs.flatMap((spec) => [...productsOf(spec), ...allProducts(spec.subtasks ?? [])]);

/** @param {Subtask[]} planned @param {boolean} isUnderWay whether what has started must stay as it is @param {string} draftKey */
export function planEditor(planned, isUnderWay, draftKey) {
  const own = planned.filter(({ parent, target_gap, kind }) => !parent && !(target_gap && kind === "research"));
  const started = new Set(own.filter(({ started_at }) => started_at).map(({ id }) => id));
  const original = JSON.stringify(own.map(specOf));
  const untouched = `{"specs":${original},"refresh":[],"json":null}`;
  /** @type {Edits} */
  let edits = JSON.parse(readDraft(draftKey) ?? untouched);
  const save = () => {
    const text = JSON.stringify(edits);
    undo.hidden = text === untouched;
    saveDraft(draftKey, undo.hidden ? null : text);
  };
  const element = h("div", { class: "editor", oninput: save });
  const change = (/** @type {Partial<Edits>} */ next) => {
    Object.assign(edits, next);
    draw();
    // The button that was pressed may be gone.
    if (!element.contains(document.activeElement)) /** @type {HTMLElement} */ (element.querySelector("[data-key=mode]")).focus({ preventScroll: true });
  };
  const undo = h("button", { type: "button", class: "quiet", onclick: () => change(JSON.parse(untouched)) }, "Undo all edits");

  /** What a subtask still asks of one that was removed. @param {Spec} spec @param {string[]} known */
  const lack = (spec, known) => {
    const lost = allProducts(own).find((name) => !known.includes(name) && (needs(spec, name) || spec.consumes?.includes(name)));
    if (!lost) return "";
    const remedy = mentions(spec, lost) ? "Reword its question" : "Take that out of its inputs";
    return `“${spec.id}” uses {${lost}}, which was removed. ${remedy}, or remove it too.`;
  };
  /** @param {Spec[]} specs @param {string[]} outer @returns {string[]} */
  const lacks = (specs, outer) => {
    const known = [...outer, ...specs.flatMap(productsOf)];
    return specs.flatMap((spec) => [lack(spec, known), ...lacks(spec.subtasks ?? [], known)]).filter(Boolean);
  };
  /** @param {Spec} spec */
  const refreshBox = ({ id }) => {
    const oninput = () => (edits.refresh = edits.refresh.includes(id) ? edits.refresh.filter((other) => other !== id) : [...edits.refresh, id]);
    return h("label", { class: "check" }, h("input", { type: "checkbox", checked: edits.refresh.includes(id), oninput }), "Refresh");
  };
  /** @param {Spec[]} specs @param {string[]} outer the products of the plan around a group @returns {Child} */
  const rows = (specs, outer) => {
    const known = [...outer, ...specs.flatMap(productsOf)];
    return specs.map((spec) => {
      const [ties, warning, hasStarted] = [links(spec, specs, known), h("div"), specs === edits.specs && started.has(spec.id)];
      const warn = () => show(warning, [lack(spec, known)].map((text) => text && h("p", { class: "banner unanswered" }, text)));
      const reword = () => {
        // An input that the question names goes with its name. A script reads its inputs whatever the question says.
        if (spec.kind !== "compute") spec.consumes &&= spec.consumes.filter((name) => !mentions(spec, name));
        spec.description = question.value;
        ties.update();
      };
      const question = h("textarea", { rows: 1, required: true, dir: "auto", "aria-label": `Question of ${spec.id}`, oninput: reword }, spec.description);
      /** @type {HTMLTextAreaElement} */
      const script = h("textarea", { class: "code", spellcheck: "false", oninput: () => (spec.script = script.value || null) }, spec.script);
      const remove = () => {
        specs.splice(specs.indexOf(spec), 1);
        unlink(specs, spec);
        change({ refresh: edits.refresh.filter((id) => !hasStarted || id !== spec.id) });
      };
      warn();
      return h("fieldset", { class: "step", disabled: isUnderWay && hasStarted, oninput: warn },
        h("div", { class: "title" },
          h("code", {}, `{${productsOf(spec)[0]}}`),
          h("span", { class: "buttons" },
            hasStarted && (isUnderWay ? h("small", {}, "Has started") : refreshBox(spec)),
            h("button", { type: "button", class: "quiet", "aria-label": `Remove ${spec.id}`, onclick: remove }, "Remove"))),
        question, warning, spec.kind === "compute" && field("Script", script), ties.element, rows(spec.subtasks ?? [], known));
    });
  };
  const add = () => {
    let number = edits.specs.length + 1;
    while (edits.specs.some(({ id }) => id === `step_${number}`)) number += 1;
    change({ specs: [...edits.specs, { id: `step_${number}`, description: "" }] });
    /** @type {HTMLElement | null} */ (element.querySelector(":scope > fieldset:last-of-type textarea"))?.focus();
  };
  const modeButton = (/** @type {string} */ label, /** @type {() => unknown} */ onclick) =>
    h("button", { type: "button", onclick, "data-key": "mode" }, label);
  const asForm = () => [
    h("p", { class: "muted" }, "Write a subtask's name in braces to use its answer in another question."),
    rows(edits.specs, []),
    h("div", { class: "buttons" },
      h("button", { type: "button", onclick: add }, "Add a subtask"),
      modeButton("Edit as JSON", () => change({ json: JSON.stringify(edits.specs, null, 2) })), undo),
  ];
  const asJson = () => {
    /** @type {HTMLTextAreaElement} */
    const text = h("textarea", { rows: 18, class: "code", spellcheck: "false", "aria-label": "The subtasks as JSON", oninput: () => (edits.json = text.value) }, edits.json);
    const problem = h("div");
    const back = async () => change({ specs: parsed(text.value), json: null });
    return [text, problem, h("div", { class: "buttons" }, modeButton("Edit as a form", () => back().catch((error) => show(problem, failure(error)))), undo)];
  };
  const draw = () => {
    show(element, edits.json == null ? asForm() : asJson());
    save();
  };
  draw();
  /** The plan to send. It throws if that is bound to be refused. */
  const result = () => {
    const subtasks = edits.json == null ? edits.specs : parsed(edits.json);
    const isChanged = JSON.stringify(subtasks) !== original;
    const [fault] = subtasks.length === 0 ? ["A plan needs at least one subtask."] : lacks(subtasks, []);
    if (isChanged && fault) throw new Error(fault);
    return { subtasks, isChanged, refresh: edits.refresh };
  };
  return { element, result, forget: () => saveDraft(draftKey, null) };
}
