import { all, path, request, send } from "./api.js";
import { h, show } from "./dom.js";
import { dropZone, upload } from "./files.js";
import { field, form } from "./parts.js";
import { collectionChecks, scopeFields, scopeOf } from "./scope.js";

/** @param {string} name @param {string} legend @param {[string, string, string][]} options value, title and hint */
const choice = (name, legend, options, checked = options[0][0]) =>
  h("fieldset", { class: "choice" }, h("legend", {}, legend), options.map(([value, title, hint]) =>
    h("label", {},
      h("input", { type: "radio", name, value, checked: value === checked }),
      h("span", {}, h("strong", {}, title), h("small", {}, hint)))));

/** @param {FormData} data @param {string[]} collections @returns {Schemas["JobRequest"]} */
function jobRequest(data, collections) {
  const text = (/** @type {string} */ name) => String(data.get(name) ?? "").trim();
  const number = (/** @type {string} */ name, scale = 1) => (text(name) ? Number(text(name)) * scale : undefined);
  const words = (/** @type {string} */ name, /** @type {RegExp} */ gap) => text(name).split(gap).filter(Boolean);
  const own = { collections, urls: words("urls", /\s+/), web: words("web", /[\s,]+/) };
  const usesOwn = text("where") === "own";
  if (usesOwn && Object.values(own).flat().length === 0) throw new Error("Choose a collection, or add a file or a page.");
  return {
    query: text("query"),
    context: text("context") || undefined,
    sources: usesOwn ? { ...own, ...scopeOf(data), share_with_web: data.has("share") } : undefined,
    depth: /** @type {Schemas["Depth"]} */ (text("depth")),
    approval: data.has("approval") ? "required" : "none",
    budget: { tokens: number("tokens"), usd: number("usd"), seconds: number("minutes", 60) },
  };
}

/** Files that wait for the question. They go into a new collection when it is asked. */
function attachments() {
  let collection = "";
  const [chips, progress] = [h("ul", { class: "chips" }), h("p", { role: "status", class: "muted" })];
  /** @type {File[]} */
  let files = [];
  const set = (/** @type {File[]} */ next) => {
    files = next;
    const remove = (/** @type {File} */ file) => () => set(files.filter((other) => other !== file));
    show(chips, files.map((file) => h("li", {}, file.name,
      h("button", { type: "button", class: "quiet", "aria-label": `Remove ${file.name}`, onclick: remove(file) }, "✕"))));
  };
  const store = async () => {
    // An earlier try may hold a file that has since been removed.
    if (collection) await request(path`collections/${collection}`, { method: "DELETE" }).catch(() => {});
    collection = files.length > 0 ? `Files ${new Date().toISOString().slice(0, 23).replace("T", " ")}` : "";
    if (!collection) return [];
    const { refused } = await upload(collection, files, (done) => show(progress, `Reading file ${done + 1} of ${files.length}…`))
      .finally(() => show(progress));
    set(files.filter((file) => !refused.has(file)));
    if (refused.size) throw new Error(`Ask again to go on without these. ${[...refused.values()].join("; ")}`);
    return [collection];
  };
  const add = (/** @type {File[]} */ more) => set([...files, ...more]);
  return { element: [dropZone(add), chips, progress], add, store };
}

/** @type {View} */
export async function askPage() {
  /** @type {Collection[]} */
  const collections = await all("collections");
  const files = attachments();
  const ask = async (/** @type {FormData} */ data) => {
    const stored = data.get("where") === "own" ? await files.store() : [];
    /** @type {Job} */
    const job = await send("POST", "jobs", jobRequest(data, [...data.getAll("collection").map(String), ...stored]));
    location.hash = path`/jobs/${job.id}/research`;
  };
  const ondrop = (/** @type {DragEvent} */ event) => {
    if (!event.dataTransfer?.files.length) return;
    event.preventDefault();
    files.add([...event.dataTransfer.files]);
    /** @type {RadioNodeList} */ (page.elements.namedItem("where")).value = "own";
  };
  const ondragover = (/** @type {DragEvent} */ event) => event.dataTransfer?.types.includes("Files") && event.preventDefault();
  const onkeydown = (/** @type {KeyboardEvent} */ event) =>
    event.key === "Enter" && (event.ctrlKey || event.metaKey) && page.requestSubmit();
  const limit = (/** @type {string} */ name, /** @type {string} */ placeholder, step = "any") =>
    h("input", { name, type: "number", min: 0, step, placeholder });
  const page = form({ class: "ask", ondrop, ondragover, onkeydown }, ask,
    h("h1", {}, "What do you want to know?"),
    h("p", { class: "muted" }, "Every claim in the report will cite a passage that you can open, and every gap will be named."),
    h("textarea", {
      name: "query", rows: 3, required: true, autofocus: true, dir: "auto", "aria-label": "Question",
      placeholder: "Who designed the Eddystone lighthouses, and why was each replaced?",
    }),
    choice("where", "Sources", [
      ["web", "The web", "This service's search providers"],
      ["own", "My sources", "Only the files and pages that you pick"],
    ]),
    h("div", { class: "own-sources card" },
      collectionChecks(collections),
      files.element,
      scopeFields(),
      field("Pages to read", h("textarea", { name: "urls", rows: 1, placeholder: "One address on each line" })),
      field("Also search with", h("input", { name: "web", placeholder: "Providers by name, such as wikipedia" })),
      h("label", { class: "check" }, h("input", { type: "checkbox", name: "share" }), "Let those providers see searches made from my documents")),
    choice("depth", "Depth", [
      ["quick", "Quick", "One pass"],
      ["standard", "Standard", "Fills the gaps that it finds"],
      ["deep", "Deep", "Cross-checks and follows leads"],
    ], "standard"),
    h("fieldset", { class: "side-by-side" }, h("legend", {}, "Budget"),
      field("Tokens", limit("tokens", "1,000,000", "1")),
      field("Dollars", limit("usd", "No limit")),
      field("Minutes", limit("minutes", "No limit"))),
    field("Background", h("input", { name: "context", dir: "auto", placeholder: "Optional: who the report is for, say" })),
    h("div", { class: "buttons" },
      h("label", { class: "check" }, h("input", { type: "checkbox", name: "approval" }), "Let me review the plan first"),
      h("button", { class: "primary" }, "Research")));
  return page;
}
