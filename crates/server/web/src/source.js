// A stored source, opened at a passage: on its page if it is a PDF, and as text.
import { ApiError, get, path } from "./api.js";
import { h, show } from "./dom.js";
import { load, outsideLink, overlay } from "./parts.js";
import { pagesView } from "./source-pages.js";
import { textView } from "./source-text.js";

/** @typedef {Reply<"SourceView">} SourceView */
/** @typedef {<Body>(part: string, query?: Record<string, string | number>) => Promise<Body>} Read */

/** @param {SourceView} view @returns {Child} */
function whyNoPages({ original, pages, first_page, source: { url } }) {
  if (original === "gone") return "The document has been removed or replaced since the job read it. This is the text that the job read.";
  if (original !== "not_kept" || pages === 0) return null;
  const onWeb = url && /^https?:/i.test(url) && outsideLink(`${url.split("#")[0]}#page=${first_page ?? 1}`, "Open it as it is on the web now");
  return ["The original file was not kept, so this is the text that was read from it. ", onWeb];
}

/** @param {string} route @param {Record<string, string | number>} fixed @returns {Read} */
const reader = (route, fixed) => (part, query) => {
  const pairs = Object.entries({ ...fixed, ...query }).map(([name, value]) => path`${name}=${String(value)}`);
  return get(`${route}/${part}?${pairs.join("&")}`);
};

/** @param {SourceView} view */
function details({ source, first_page, last_page }) {
  const pages = first_page === last_page ? `Page ${first_page}` : `Pages ${first_page}–${last_page}`;
  const all = [source.document_id, source.publisher, source.published, source.status, first_page && pages,
    source.is_snippet && "Search snippet only", source.is_derivation && "Worked out by this job"];
  return h("div", { class: "facts" }, all.map((detail) => !!detail && h("span", {}, detail)));
}

/** @param {SourceView} view @param {Read} read @param {string} [warning] */
function sourceView(view, read, warning) {
  const { source, original } = view;
  const note = warning ?? whyNoPages(view);
  const text = textView(view.excerpt, (context) => read("view", { context }));
  const pages = original === "pdf" && pagesView(view, (page) => read(`pages/${page}`));
  const [shown, tools] = [h("div", { class: "source-shown" }), h("div", { class: "source-tools" })];
  const choose = (/** @type {typeof text} */ chosen) => {
    const choice = (/** @type {typeof text} */ own, /** @type {string} */ name) =>
      h("button", { "aria-pressed": String(own === chosen), "data-key": name, onclick: () => choose(own) }, name);
    show(tools, pages && h("div", { class: "source-switch", role: "group", "aria-label": "Show as" }, choice(pages, "Page"), choice(text, "Text")),
      chosen.tools);
    show(shown, chosen.element);
    requestAnimationFrame(chosen.reveal);
  };
  choose(pages || text);
  return [
    h("div", { class: "source-about" }, h("strong", { dir: "auto" }, outsideLink(source.url, source.title)), details(view), tools),
    note && h("p", { class: "source-note", role: "status" }, note),
    shown,
  ];
}

/** @param {string} title @param {Promise<Child>} content */
function open(title, content) {
  const { body } = overlay("drawer", title);
  body.parentElement?.classList.add("source");
  load(body, content);
}

/** @param {string} job @param {string} sourceId @param {Quotation} [span] */
export function openSource(job, sourceId, span, title = "Stored source") {
  const read = reader(path`jobs/${job}/sources/${sourceId}`, span ? { start: span.start, end: span.end } : {});
  open(title, read("view").then((view) => sourceView(/** @type {SourceView} */ (view), read)));
}

/** @param {Reply<"Hit">} hit */
async function documentView({ collection, document_id: document, start, end, text }) {
  const route = path`collections/${collection}`;
  // A document that has been replaced may end before the passage did.
  /** @type {SourceView | undefined} */
  const found = await reader(route, { document, start, end })("view").catch((error) => {
    if (!(error instanceof ApiError && error.status === 422)) throw error;
  });
  if (found?.quote === text) return sourceView(found, reader(route, { document, start, end, source_id: found.source.id }));
  /** @type {SourceView} */
  const current = await reader(route, { document })("view");
  const warning = "The document has been replaced since this search, so the passage is not marked. Search again to find it.";
  return sourceView(current, reader(route, { document, source_id: current.source.id }), warning);
}

/** @param {Reply<"Hit">} hit */
export function openDocument(hit) {
  open("Document", documentView(hit));
}
