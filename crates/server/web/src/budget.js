// The fields of a job's budget.
import { h } from "./dom.js";
import { field } from "./parts.js";

/** @param {Schemas["Budget"]} budget what they start with */
export function budgetFields({ tokens, usd, seconds } = {}) {
  // A rerun keeps each cap that it is not given, so an emptied field does not lift one.
  const limit = (/** @type {Attributes} */ own) =>
    h("input", { type: "number", min: 0, step: "any", placeholder: "No limit", ...own, ...(own.value ? { placeholder: "As before" } : {}) });
  return h("fieldset", { class: "side-by-side" }, h("legend", {}, "Budget"),
    field("Tokens", limit({ name: "tokens", value: tokens, min: 1, max: Number.MAX_SAFE_INTEGER, step: 1, placeholder: "1,000,000" })),
    field("Dollars", limit({ name: "usd", value: usd })),
    field("Minutes", limit({ name: "minutes", value: seconds && seconds / 60 })));
}

/** @param {FormData} data @returns {Schemas["Budget"]} */
export function budgetOf(data) {
  const number = (/** @type {string} */ name, scale = 1) => (data.get(name) ? Number(data.get(name)) * scale : undefined);
  return { tokens: number("tokens"), usd: number("usd"), seconds: number("minutes", 60) };
}
