// A source's text as headings, paragraphs, lists and tables. Every word of it becomes a text node.
import { h, show } from "./dom.js";
import { form } from "./parts.js";

/** @typedef {Schemas["TextPiece"]} Piece */
/** @typedef {Schemas["TextBlock"]} Block */
/** @typedef {Extract<Block, {kind: "item"}>} Item */

/** A whole book is slow to lay out. These are the bytes on either side of the passage, each time that more is asked for. */
const MORE_CONTEXT = [100_000, 500_000];
const TAGS = /** @type {const} */ ({ strong: "strong", emphasis: "em", struck: "s", code: "code" });
const FIGURE = /^[-−–—+($€£¥\s]*[\d.,]*[\s%)]*$/;

/** @param {Piece} piece */
const styled = ({ text, styles = [] }) =>
  styles.reduceRight((/** @type {Child} */ inner, style) => h(TAGS[style], {}, inner), text);

/** Marked pieces are next to each other, and share one mark. @param {Piece[]} pieces @returns {Child} */
function words(pieces) {
  const [start, end] = [pieces.findIndex((own) => own.is_marked), pieces.findLastIndex((own) => own.is_marked) + 1];
  const all = pieces.map(styled);
  return start < 0 ? all : [all.slice(0, start), h("mark", {}, all.slice(start, end)), all.slice(end)];
}

/** @param {Extract<Block, {kind: "table"}>} table */
function table({ header, rows }) {
  const isFigure = (/** @type {Piece[]} */ cell = []) => FIGURE.test(cell.map(({ text }) => text).join(""));
  const hasFigures = (header.length ? header : (rows[0] ?? [])).map((_, at) => rows.every((row) => isFigure(row[at])));
  const row = (/** @type {"th" | "td"} */ tag, /** @type {Piece[][]} */ cells) =>
    h("tr", {}, cells.map((cell, at) => h(tag, { dir: "auto", class: hasFigures[at] && "figures" }, words(cell))));
  return h("div", { class: "source-table" },
    h("table", {}, header.length > 0 && h("thead", {}, row("th", header)), h("tbody", {}, rows.map((cells) => row("td", cells)))));
}

/** @param {Item} item */
const listItem = ({ depth, marker, text }) =>
  h("li", { dir: "auto", "--depth": Math.min(depth, 6), "data-marker": marker }, h("span", {}, words(text)));

/** @param {Exclude<Block, Item>} block */
function element(block) {
  switch (block.kind) {
    case "page": return h("p", { class: "source-break" }, `Page ${block.page}`);
    // The drawer's own title is of the second level.
    case "heading": return h(block.level < 2 ? "h3" : block.level < 3 ? "h4" : "h5", { dir: "auto" }, words(block.text));
    case "quote": return h("blockquote", { dir: "auto" }, words(block.text));
    case "code": return h("pre", {}, words(block.text));
    case "table": return table(block);
    default: return h("p", { dir: "auto" }, words(block.text));
  }
}

/** @param {Block[]} blocks */
function elements(blocks) {
  /** @type {HTMLElement[]} */
  const all = [];
  for (const block of blocks) {
    if (block.kind !== "item") all.push(element(block));
    else if (all.at(-1) instanceof HTMLUListElement) all.at(-1)?.append(listItem(block));
    else all.push(h("ul", {}, listItem(block)));
  }
  return all;
}

/** @param {Schemas["Excerpt"]} first @param {(context: number) => Promise<Reply<"SourceView">>} read */
export function textView(first, read) {
  const element = h("div", { class: "source-prose", tabindex: 0, role: "region", "aria-label": "Text" });
  const reveal = () => element.querySelector("mark")?.scrollIntoView({ block: "center" });
  const draw = (/** @type {Schemas["Excerpt"]} */ excerpt, /** @type {number[]} */ [context, ...later]) => {
    const extend = async () => {
      // The reader keeps their place: the passage stays as far above or below as it was.
      const top = () => element.querySelector("mark")?.getBoundingClientRect().top ?? 0;
      const [{ excerpt }, before, scrolled] = [await read(context), top(), element.scrollTop];
      draw(excerpt, later);
      element.scrollTop = scrolled;
      element.scrollTop += top() - before;
      element.focus({ preventScroll: true });
    };
    const more = () =>
      context ? form({}, extend, h("button", {}, "Show more")) : h("p", { class: "source-break" }, "The rest is too long to show here");
    show(element, excerpt.has_more_before && more(), elements(excerpt.blocks), excerpt.has_more_after && more());
  };
  draw(first, MORE_CONTEXT);
  return { element, reveal, tools: /** @type {Child} */ (null) };
}
