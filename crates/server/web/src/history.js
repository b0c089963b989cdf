// The browser's history: where the reader was on each page, and what Back closes.
import { focusKey } from "./dom.js";

/** @typedef {{scroll?: number, focus?: string | null, rows?: number, hasOpenedCitation?: boolean}} Place */

/** @type {Map<string, Place>} */
const places = new Map();
/** @type {HTMLDialogElement[]} */
let drawers = [];
/** A drawer adds a second entry with its page's id, so that Back has something to leave. */
let entry = { id: "", isCover: false };

history.scrollRestoration = "manual";

/** What is remembered of the page that is shown, for when Back or Forward returns to it. */
export function place() {
  if (!places.has(entry.id)) places.set(entry.id, {});
  return /** @type {Place} */ (places.get(entry.id));
}

export const savePlace = () => Object.assign(place(), { scroll: scrollY, focus: document.activeElement?.getAttribute("data-key") });

export function restorePlace() {
  const { scroll = 0, focus } = place();
  scrollTo(0, scroll);
  if (focus) focusKey(document, focus);
}

/** Call it when the address has changed. */
export function enterPage() {
  if (!history.state?.id) history.replaceState({ id: `${Date.now()}.${Math.random()}`, isCover: false }, "");
  [entry, drawers] = [history.state, []];
}

/** Puts a page's filters into its address, with no new entry. @param {URLSearchParams} values */
export function keepInAddress(values) {
  const query = String(new URLSearchParams([...values].filter(([, value]) => value)));
  history.replaceState(history.state, "", location.hash.split("?")[0] + (query && `?${query}`));
}

function cover() {
  if (!entry.isCover) history.pushState((entry = { ...entry, isCover: true }), "");
}

/** @param {HTMLDialogElement} drawer */
export function closeOnBack(drawer) {
  drawers.push(drawer);
  cover();
}

addEventListener("popstate", () => {
  if (history.state?.id !== entry.id) return;
  const wasCover = entry.isCover;
  entry = history.state;
  if (!wasCover || entry.isCover) return;
  drawers = drawers.filter(({ open }) => open);
  const top = drawers.pop();
  // With the drawer closed by hand, Back was meant to leave the page.
  if (!top) return history.back();
  top.close();
  if (drawers.length > 0) cover();
});
