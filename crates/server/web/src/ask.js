import { all, get, path, send } from "./api.js";
import { attachments, forgetAttachments } from "./attachments.js";
import { budgetFields, budgetOf } from "./budget.js";
import { h } from "./dom.js";
import { takesDrops } from "./files.js";
import { empty, field, form } from "./parts.js";
import { mayChange } from "./role.js";
import { collectionChecks, connectorChecks, scopeFields, scopeOf } from "./scope.js";
import { providerName } from "./words.js";

/** @param {string} name @param {string} legend @param {[string, string, string, boolean?][]} options value, title, hint, and whether it is off */
const choice = (name, legend, options, checked = options[0][0]) =>
  h("fieldset", { class: "choice" }, h("legend", {}, legend), options.map(([value, title, hint, disabled]) =>
    h("label", {},
      h("input", { type: "radio", name, value, checked: value === checked, disabled }),
      h("span", {}, h("strong", {}, title), h("small", {}, hint)))));

/** @param {FormData} data @returns {Schemas["JobRequest"]} */
function jobRequest(data) {
  const text = (/** @type {string} */ name) => String(data.get(name) ?? "").trim();
  const ticked = (/** @type {string} */ name) => data.getAll(name).map(String);
  if (!text("query")) throw new Error("Write a question first.");
  const own = { collections: ticked("collection"), connectors: ticked("connector"), urls: text("urls").split(/\s+/).filter(Boolean), web: ticked("provider") };
  return {
    query: text("query"),
    context: text("context") || undefined,
    sources: text("where") === "own" ? { ...own, ...scopeOf(data), share_with_web: data.has("share") } : undefined,
    depth: /** @type {Schemas["Depth"]} */ (text("depth")),
    approval: data.has("approval") ? "required" : "none",
    budget: budgetOf(data),
  };
}

/** @param {string[]} providers */
const webFields = (providers) => [
  field("Pages to read", h("textarea", { name: "urls", rows: 1, placeholder: "One address on each line" })),
  h("fieldset", { class: "side-by-side" }, h("legend", {}, "Also search with"), providers.map((value) =>
    h("label", { class: "check" }, h("input", { type: "checkbox", name: "provider", value }), providerName(value)))),
  h("label", { class: "check" }, h("input", { type: "checkbox", name: "share" }), "Let those providers see searches made from my documents"),
];

/** @type {View} */
export async function askPage() {
  if (!mayChange()) {
    return [h("h1", {}, "Ask"), empty("A reader cannot start research",
      "You can ", h("a", { href: "#/jobs" }, "read the reports"), " and ", h("a", { href: "#/search" }, "search the documents"), ".")];
  }
  /** @type {[Collection[], Reply<"SearchProviders">]} */
  const [collections, { is_offline, available, defaults, connectors }] = await Promise.all([all("collections"), get("search-providers")]);
  const files = attachments(collections);
  const ask = async (/** @type {FormData} */ data) => {
    // It is read first, so that a fault in it makes no collection.
    const request = jobRequest(data);
    if (request.sources) {
      const { collections, urls, web } = request.sources;
      const chosen = [...new Set([...(collections ?? []), ...(await files.store())])];
      if (![chosen, request.sources.connectors, urls, web].some((own) => own?.length)) throw new Error(`Choose a collection, or add a file${is_offline ? "" : " or a page"}.`);
      request.sources.collections = chosen;
    }
    /** @type {Job} */
    const job = await send("POST", "jobs", request);
    forgetAttachments();
    location.hash = path`/jobs/${job.id}/research`;
  };
  const drops = takesDrops((dropped) => {
    files.add(dropped);
    /** @type {HTMLElement} */ (page.querySelector("[name=where][value=own]")).click();
  });
  const page = form({ class: "ask", "data-draft": "ask", ...drops }, ask,
    h("h1", {}, "What do you want to know?"),
    h("p", { class: "muted" }, "Every claim in the report will cite a passage that you can open, and every gap will be named."),
    h("textarea", {
      name: "query", rows: 3, required: true, autofocus: true, dir: "auto", "aria-label": "Question",
      placeholder: "Who designed the Eddystone lighthouses, and why was each replaced?",
    }),
    choice("where", "Sources", [
      ["web", "The web", is_offline ? "Not while this service is offline" : defaults.map(providerName).join(", "), is_offline],
      ["own", "My sources", is_offline ? "The files that you pick" : "Only the files and pages that you pick"],
    ], is_offline ? "own" : "web"),
    h("div", { class: "own-sources card" },
      collectionChecks(collections, () => is_offline && collections.length === 1), connectorChecks(connectors),
      files.element, scopeFields(), !is_offline && webFields(available)),
    choice("depth", "Depth", [
      ["quick", "Quick", "One pass"],
      ["standard", "Standard", "Fills the gaps that it finds"],
      ["deep", "Deep", "Cross-checks and follows leads"],
    ], "standard"),
    budgetFields(),
    field("Background", h("input", { name: "context", dir: "auto", placeholder: "Optional: who the report is for, say" })),
    h("div", { class: "buttons" },
      h("label", { class: "check" }, h("input", { type: "checkbox", name: "approval" }), "Let me review the plan first"),
      h("button", { class: "primary" }, "Research")));
  return page;
}
