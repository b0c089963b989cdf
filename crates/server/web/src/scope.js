// The fields that choose among a collection's documents.
import { h } from "./dom.js";
import { field } from "./parts.js";
import { counted } from "./words.js";

/** @param {Collection[]} collections @param {(name: string) => boolean} isChecked */
export const collectionChecks = (collections, isChecked = () => false) =>
  collections.map(({ name, documents }) => h("label", { class: "check" },
    h("input", { type: "checkbox", name: "collection", value: name, checked: isChecked(name) }),
    name, h("small", {}, counted(documents, "document"))));

/** @param {string[]} names */
export const connectorChecks = (names) =>
  names.map((name) => h("label", { class: "check" },
    h("input", { type: "checkbox", name: "connector", value: name }), name, h("small", {}, "live source")));

export const scopeFields = () =>
  h("details", { class: "scope" }, h("summary", {}, "Only some documents"),
    field("With these ids", h("textarea", { name: "documents", rows: 1, placeholder: "One on each line, such as reports/2024.pdf" })),
    field("With this metadata", h("textarea", { name: "conditions", rows: 1, placeholder: "One on each line, such as status=active or year>=2022" })));

/** @param {FormData} data */
export function scopeOf(data) {
  const lines = (/** @type {string} */ name) => String(data.get(name) ?? "").split("\n").map((line) => line.trim()).filter(Boolean);
  /** @type {Map<string, any>} */
  const where = new Map();
  for (const line of lines("conditions")) {
    const [, key, sign, value] = /^(.+?)\s*([<>]?)=\s*(.*)$/.exec(line) ?? [];
    const earlier = where.get(key);
    if (!key || (earlier && Array.isArray(earlier) === Boolean(sign))) {
      throw new Error(`Write “${line}” as key=value, key>=value or key<=value, with no key in both forms.`);
    }
    where.set(key, sign ? { ...earlier, [sign === ">" ? "gte" : "lte"]: value } : [...(earlier ?? []), value]);
  }
  return { documents: lines("documents").length > 0 ? lines("documents") : undefined, where: /** @type {{}} */ (Object.fromEntries(where)) };
}
