// Building elements. A string always becomes a text node, never markup.

/** @param {Child} child @returns {(Node | string)[]} */
const flatten = (child) => (Array.isArray(child) ? child.flatMap(flatten) : child ? [child] : []);

/**
 * An attribute named `--x` sets a CSS variable, since the content security policy allows no `style`.
 * @template {HTMLElement | SVGElement} E
 * @param {E} element @param {Attributes} attributes @param {Child} children
 */
function dress(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name.slice("on".length), value);
    else if (name.startsWith("--")) element.style.setProperty(name, String(value));
    else if (value != null && value !== false) element.setAttribute(name, value === true ? "" : String(value));
  }
  element.append(...flatten(children));
  return element;
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag @param {Attributes} attributes @param {...Child} children
 */
export const h = (tag, attributes = {}, ...children) => dress(document.createElement(tag), attributes, children);

/** @param {keyof SVGElementTagNameMap} tag @param {Attributes} attributes @param {...Child} children */
export const svg = (tag, attributes, ...children) =>
  dress(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

/**
 * Replaces what `parent` shows. The keyboard's focus moves to the new element with the same `data-key`, and one
 * with the same `data-keep` is scrolled, open or shut as the old one was.
 * @param {Element} parent @param {...Child} children
 */
export function show(parent, ...children) {
  const focused = parent.contains(document.activeElement) && document.activeElement?.getAttribute("data-key");
  const keepers = () => [...parent.querySelectorAll("[data-keep]")];
  const kept = new Map(keepers().map((old) => [old.getAttribute("data-keep"), { top: old.scrollTop, isOpen: old.hasAttribute("open") }]));
  parent.replaceChildren(...flatten(children));
  for (const element of keepers()) {
    const old = kept.get(element.getAttribute("data-keep"));
    if (!old) continue;
    element.toggleAttribute("open", old.isOpen);
    element.scrollTop = old.top;
  }
  if (focused) focusKey(parent, focused);
}

/** @param {ParentNode} parent @param {string} key */
export function focusKey(parent, key) {
  const element = parent.querySelector(`[data-key="${CSS.escape(key)}"]`);
  if (element instanceof HTMLElement) element.focus({ preventScroll: true });
}

/**
 * A part of a page that is drawn again only when its data has changed.
 * @template Data
 * @param {HTMLElement} element @param {(data: Data) => Child} draw
 */
export function region(element, draw) {
  let drawn = "";
  const update = (/** @type {Data} */ data) => {
    const next = JSON.stringify(data);
    if (next !== drawn) show(element, draw(data));
    drawn = next;
  };
  return { element, update };
}
