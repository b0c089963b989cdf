// The list of batches, and the form that asks the same of each document.
import { all, path, send } from "./api.js";
import { h } from "./dom.js";
import { confirmThen, empty, field, form } from "./parts.js";
import { mayChange } from "./role.js";
import { collectionChecks, scopeFields, scopeOf } from "./scope.js";
import { liveTable } from "./table.js";

/** @param {Schemas["Budget"] | null} [budget] */
export const totalFields = (budget) =>
  h("fieldset", { class: "side-by-side" }, h("legend", {}, "Budget for the whole table"),
    field("Tokens", h("input", { type: "number", name: "tokens", value: budget?.tokens, min: 1, step: 1, placeholder: "No limit" })),
    field("Dollars", h("input", { type: "number", name: "usd", value: budget?.usd, min: 0, step: "any", placeholder: "No limit" })));

/** @param {FormData} data */
export const totalOf = (data) => Object.fromEntries(["tokens", "usd"].map((name) => [name, data.get(name) ? Number(data.get(name)) : null]));

/** A line such as "revenue (number): in millions". @param {string} lines */
function schemaOf(lines) {
  const properties = lines.split("\n").filter((line) => line.trim()).map((line) => {
    const [, name = "", kind, description] = /^\s*([^:]*?)\s*(?:\((number|yes\/no)\))?\s*(?::\s*(.*))?$/.exec(line) ?? [];
    if (!name) throw new Error(`“${line}” names no column.`);
    return [name, { type: kind === "yes/no" ? "boolean" : kind ?? "string", description }];
  });
  return properties.length > 0 ? { type: "object", properties: Object.fromEntries(properties) } : null;
}

async function create() {
  const save = async (/** @type {FormData} */ data) => {
    const [name, collections, budget] = [String(data.get("name")).trim(), data.getAll("collection"), totalOf(data)];
    if (collections.length === 0) throw new Error("Choose a collection.");
    const request = { query: data.get("query"), sources: { collections, ...scopeOf(data) }, output_schema: schemaOf(String(data.get("columns"))) };
    await send("PUT", path`batches/${name}`, { budget: Object.values(budget).some(Boolean) ? budget : null, for_each_document: request });
    location.hash = path`/tables/${name}`;
  };
  confirmThen("New table", "Research", save,
    field("Name", h("input", { name: "name", required: true, maxlength: 100, autofocus: true, dir: "auto" })),
    h("fieldset", {}, h("legend", {}, "A row for each document of"), collectionChecks(await all("collections")), scopeFields()),
    field("Question", h("textarea", { name: "query", required: true, rows: 2, dir: "auto", placeholder: "What are the main terms of this contract?" })),
    field("Columns", h("textarea", { name: "columns", rows: 3, dir: "auto", placeholder: "supplier\nprice (number): the yearly price\nrenews (yes/no)" }),
      "One on each line. With none, each row holds the answer to the question."),
    totalFields());
}

/** @type {View} */
export async function batchesPage(_, signal) {
  const cells = (/** @type {Schemas["BatchName"]} */ { name }) => [h("a", { href: path`#/tables/${name}`, dir: "auto", "data-key": `table-${name}` }, name)];
  const table = await liveTable({
    columns: ["Name"], route: () => "batches", key: ({ name }) => name, cells, seconds: 10,
    whenEmpty: () => empty("No tables yet", "A table asks the same questions of each document, and cites a passage for every cell."),
  }, signal);
  return [
    h("div", { class: "title" }, h("h1", {}, "Tables"), mayChange() && form({}, create, h("button", { class: "primary" }, "New table"))),
    table.element,
  ];
}
