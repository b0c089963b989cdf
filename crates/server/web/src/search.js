// Finds passages in collections, with no job.
import { all, get, path, send } from "./api.js";
import { h, show } from "./dom.js";
import { fill, valuesOf } from "./drafts.js";
import { keepInAddress } from "./history.js";
import { empty, failure, form, pill } from "./parts.js";
import { collectionChecks, scopeFields, scopeOf } from "./scope.js";
import { openDocument } from "./source.js";

/** @param {Reply<"Hit">} hit @param {boolean} namesCollection */
const hitCard = (hit, namesCollection) =>
  h("article", { class: "card hit" },
    h("h2", {}, h("button", { class: "quiet", dir: "auto", onclick: () => openDocument(hit) }, hit.title),
      hit.status && pill("unanswered", hit.status)),
    h("div", { class: "facts" }, [namesCollection && hit.collection, hit.document_id, hit.page && `Page ${hit.page}`, hit.heading]
      .map((fact) => !!fact && h("span", { dir: "auto" }, fact))),
    h("p", { class: "source-text", dir: "auto" }, hit.text));

/** @param {string} name */
async function embeddingNote(name) {
  /** @type {Schemas["Collection"]} */
  const { embedding } = await get(path`collections/${name}`);
  return embedding && embedding.done < embedding.total && h("p", { class: "muted" },
    `${name}: ${embedding.done} of ${embedding.total} passages can be found by meaning so far. All can be found by their words.`);
}

/** @param {string} name */
async function indexingNote(name) {
  /** @type {Schemas["Collection"]} */
  const { indexing } = await get(path`collections/${name}`);
  return indexing && h("p", { class: "muted" }, `${name}: its index is being built. ${indexing.done} of ${indexing.total} documents are done.`);
}

/** @type {View} */
export async function searchPage(_, __, query) {
  /** @type {Collection[]} */
  const collections = await all("collections");
  if (collections.length === 0) return empty("Nothing to search yet", h("a", { href: "#/collections" }, "Add some documents"));
  const results = h("div", { "aria-live": "polite" });
  const search = async (/** @type {FormData} */ data) => {
    const chosen = data.getAll("collection").map(String);
    if (chosen.length === 0) throw new Error("Choose a collection.");
    if (!String(data.get("query")).trim()) throw new Error("Write what to search for first.");
    keepInAddress(valuesOf(fields));
    show(results);
    let isWaiting = true;
    const explain = async () => {
      const notes = await Promise.all(chosen.map(indexingNote)).catch(() => []);
      if (isWaiting) show(results, notes);
    };
    const timer = setInterval(explain, 2000);
    /** @type {{items: Reply<"Hit">[]}} */
    const { items } = await send("POST", "search", { query: data.get("query"), collections: chosen, limit: 20, ...scopeOf(data) })
      .finally(() => {
        isWaiting = false;
        clearInterval(timer);
      });
    show(results, await Promise.all(chosen.map(embeddingNote)), items.length > 0
      ? items.map((hit) => hitCard(hit, chosen.length > 1))
      : empty("Not found", "No passage matches. A phrase in quotation marks, or an identifier, must be there as it is written."));
  };
  const fields = form({ "data-draft": "search" }, search,
    h("h1", {}, "Search your documents"),
    h("div", { class: "buttons query" },
      h("input", { name: "query", type: "search", required: true, autofocus: true, dir: "auto", "aria-label": "Words or a question" }),
      h("button", { class: "primary" }, "Search")),
    h("div", { class: "card" }, collectionChecks(collections, () => collections.length < 4), scopeFields()));
  if (query.has("query")) {
    fill(fields, query);
    await search(new FormData(fields)).catch((error) => show(results, failure(error)));
  }
  return h("div", { class: "ask" }, fields, results);
}
