// The pages of a PDF, as images that the service draws, with boxes over the passage. The file itself never gets here.
import { h, show } from "./dom.js";
import { failure, loading } from "./parts.js";

/** @typedef {Reply<"DrawnPage">} DrawnPage */

/** @type {Record<string, string>} */
const PLACEMENTS = {
  part: "Only some of the passage could be placed on this page. The text has all of it.",
  unplaced: "The passage is on this page, but could not be placed. The text has it marked.",
};

/** @param {DrawnPage} page @param {number} number @param {string} quote */
function sheet({ image, width, height, boxes }, number, quote) {
  const alt = boxes.length > 0 ? `Page ${number}, with this passage highlighted: ${quote}` : `Page ${number}`;
  const box = (/** @type {Schemas["Highlight"]} */ own) =>
    h("mark", { "--left": own.left, "--top": own.top, "--width": own.width, "--height": own.height });
  return h("div", { class: "source-sheet" }, h("img", { src: image, width, height, alt }), boxes.map(box));
}

/** @param {Reply<"SourceView">} view @param {(page: number) => Promise<DrawnPage>} read */
export function pagesView({ pages, first_page: first, last_page: last, quote }, read) {
  let current = first ?? 1;
  let latestTurn = 0;

  const reveal = () => {
    const marks = [...frame.querySelectorAll("mark")].map((mark) => mark.getBoundingClientRect());
    if (marks.length === 0) return frame.scrollTo(0, 0);
    const { top, left, height, width } = frame.getBoundingClientRect();
    const [high, low] = [Math.min(...marks.map((own) => own.top)), Math.max(...marks.map((own) => own.bottom))];
    const start = Math.min(...marks.map((own) => own.left));
    frame.scrollBy(start - left - 0.04 * width, high - top - Math.max(16, (height - (low - high)) / 2));
  };

  const jump = (/** @type {number} */ page, /** @type {string} */ label) =>
    h("button", { class: "link", onclick: () => { frame.focus(); turn(page); } }, label);

  /** @param {DrawnPage} page @returns {Child[]} */
  const remarks = ({ placement, is_incomplete }) => [
    PLACEMENTS[placement],
    is_incomplete && "Some of this page could not be drawn.",
    ...(first && last ? [
      (current < first || current > last) && jump(first, `Back to the passage, on page ${first}`),
      current > first && current <= last && jump(first, `The passage starts on page ${first}`),
      current >= first && current < last && jump(current + 1, `The passage goes on to page ${current + 1}`),
    ] : []),
  ];

  const turn = async (/** @type {number} */ wanted) => {
    current = Math.min(Math.max(Math.trunc(wanted) || current, 1), pages);
    number.value = String(current);
    // A button that is disabled would lose the keyboard's focus.
    [previous.ariaDisabled, next.ariaDisabled] = [String(current === 1), String(current === pages)];
    const own = ++latestTurn;
    show(notes);
    show(frame, loading());
    try {
      const page = await read(current);
      if (own !== latestTurn) return;
      show(notes, remarks(page).map((remark) => remark && h("p", { class: "source-note" }, remark)));
      show(frame, sheet(page, current, quote));
      reveal();
    } catch (error) {
      if (own === latestTurn) show(frame, failure(error), h("button", { onclick: () => turn(current) }, "Try again"));
    }
  };

  const step = (/** @type {number} */ by) => current + by >= 1 && current + by <= pages && turn(current + by);
  const setZoom = (/** @type {boolean} */ isZoomed) => {
    zoom.ariaPressed = String(frame.classList.toggle("zoomed", isZoomed));
    reveal();
  };
  // The arrows scroll a page that is wider than its frame.
  const onkeydown = (/** @type {KeyboardEvent} */ { key, altKey, metaKey }) => {
    if (frame.scrollWidth > frame.clientWidth || altKey || metaKey) return;
    if (key === "ArrowLeft" || key === "ArrowRight") step(key === "ArrowLeft" ? -1 : 1);
  };
  const frame = h("div", { class: "source-frame", tabindex: 0, role: "region", "aria-label": "Page", onkeydown });
  const notes = h("div", { role: "status" });
  const previous = h("button", { "aria-label": "Previous page", onclick: () => step(-1) }, "‹");
  const next = h("button", { "aria-label": "Next page", onclick: () => step(1) }, "›");
  /** @type {HTMLInputElement} */
  const number = h("input", { inputmode: "numeric", "aria-label": "Page number", onchange: () => turn(Number(number.value)) });
  /** @type {HTMLButtonElement} */
  const zoom = h("button", { "aria-pressed": "false", onclick: () => setZoom(zoom.ariaPressed !== "true") }, "Zoom");
  turn(current);
  return {
    element: h("div", { class: "source-pages" }, notes, frame),
    reveal,
    tools: /** @type {Child} */ ([h("div", { class: "source-turn" }, previous, number, h("span", {}, `of ${pages}`), next), zoom]),
  };
}
