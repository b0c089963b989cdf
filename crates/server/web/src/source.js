// A stored source, opened at a passage.
import { get, path } from "./api.js";
import { h, show } from "./dom.js";
import { load, outsideLink, overlay } from "./parts.js";

/** A whole book is slow to lay out, so at first only this many characters on either side are. */
const CONTEXT_CHARS = 20_000;

/** @param {Partial<Reply<"Source">> & {title: string, text: string}} source @param {Pick<Quotation, "start" | "end" | "page">} [span] */
function sourceView(source, span) {
  // Offsets count code points, which a string's own indexes do not.
  const chars = [...source.text];
  const [start, end] = span ? [span.start, span.end] : [0, 0];
  const text = h("div", { class: "source-text", dir: "auto", tabindex: 0 });
  const draw = (/** @type {number} */ context) => {
    const [from, to] = [Math.max(0, start - context), end + context];
    const more = () => h("button", { onclick: () => draw(chars.length) }, "Show the whole text");
    const highlight = span && h("mark", {}, chars.slice(start, end).join(""));
    show(text, from > 0 && more(), chars.slice(from, start).join(""), highlight, chars.slice(end, to).join(""), to < chars.length && more());
    requestAnimationFrame(() => highlight?.scrollIntoView({ block: "center" }));
  };
  draw(CONTEXT_CHARS);
  const details = [source.document_id, source.publisher, source.published, source.status, span?.page && `Page ${span.page}`,
    source.is_snippet && "Search snippet only", source.is_derivation && "Worked out by this job"];
  return [
    h("div", { class: "source-head" },
      h("strong", { dir: "auto" }, outsideLink(source.url, source.title)),
      h("div", { class: "facts" }, details.map((detail) => !!detail && h("span", {}, detail)))),
    text,
  ];
}

/** @param {string} job @param {string} sourceId @param {Quotation} [span] */
export function openSource(job, sourceId, span, title = "Stored source") {
  const { body } = overlay("drawer", title);
  load(body, get(path`jobs/${job}/sources/${sourceId}`).then((source) => sourceView(source, span)));
}

/** @param {Reply<"Hit">} hit */
export function openDocument(hit) {
  const { collection, document_id, status } = hit;
  const stored = get(path`collections/${collection}/documents/${document_id}`);
  load(overlay("drawer", "Document").body, stored.then((own) => sourceView({ ...own, document_id, status }, hit)));
}
