// Pieces that several pages share.
import { focusKey, h, show } from "./dom.js";
import { STATUS_MARKS, plain } from "./words.js";

export const loading = () => h("p", { class: "state loading", role: "status" }, "Loading…");

/** @param {string} title @param {...Child} advice */
export const empty = (title, ...advice) => h("div", { class: "state" }, h("strong", {}, title), h("p", {}, advice));

/** @param {unknown} error */
export const failure = (error) =>
  h("p", { class: "banner failed", role: "alert" }, error instanceof Error ? error.message : String(error));

/** @param {string} status @param {string} label */
export const pill = (status, label = plain(status)) =>
  h("span", { class: `pill ${status}` }, mark(status), label);

/** Colour is never the only sign of a status. @param {string} status */
export const mark = (status) => h("span", { class: "mark", "aria-hidden": "true" }, STATUS_MARKS[status] ?? "•");

/** @param {string} title @param {...Child} content */
export const card = (title, ...content) => h("section", { class: "card" }, h("h2", {}, title), content);

/** @param {string} label @param {HTMLElement} input @param {string} [hint] */
export const field = (label, input, hint) =>
  h("label", { class: "field" }, h("span", {}, label), input, hint && h("small", {}, hint));

/** @param {Child[]} items */
export const list = (items) => h("ul", { class: "items" }, items.map((item) => h("li", { dir: "auto" }, item)));

/** @param {number} share from 0 to 1 @param {number} [target] */
export const meter = (share, target) =>
  h("div", { class: "meter", "--share": Math.min(share, 1), "aria-hidden": "true" },
    target != null && h("i", { "--target": target }));

/** Only a web address becomes a link. @param {string | null | undefined} url @param {string} text */
export const outsideLink = (url, text) =>
  url && /^https?:\/\//i.test(url) ? h("a", { href: url, target: "_blank", rel: "noopener noreferrer" }, text) : text;

/**
 * A form that cannot be sent twice at once, and that keeps what was typed when sending fails.
 * @param {Attributes} attributes @param {(data: FormData, pressed: string | null) => Promise<unknown>} send
 * @param {...Child} content
 */
export function form(attributes, send, ...content) {
  const outcome = h("div");
  const onsubmit = async (/** @type {SubmitEvent} */ event) => {
    event.preventDefault();
    if (element.ariaBusy) return;
    element.ariaBusy = "true";
    show(outcome);
    await send(new FormData(element), event.submitter?.getAttribute("value") ?? null).catch((error) => {
      show(outcome, failure(error));
      outcome.scrollIntoView({ block: "nearest" });
    });
    element.ariaBusy = null;
  };
  const element = h("form", { ...attributes, onsubmit }, content, outcome);
  return element;
}

/** @param {"dialog" | "drawer"} kind @param {string} title @param {...Child} content */
export function overlay(kind, title, ...content) {
  const opener = document.activeElement?.getAttribute("data-key");
  const body = h("div", { class: "body" }, content);
  const close = () => dialog.close();
  const onclose = () => {
    dialog.remove();
    // A live page may have drawn the opener again in the meantime.
    if (opener) focusKey(document, opener);
  };
  const onmousedown = (/** @type {Event} */ event) => kind === "drawer" && event.target === dialog && close();
  /** @type {HTMLDialogElement} */
  const dialog = h("dialog", { class: kind, "aria-label": title, onclose, onmousedown },
    h("header", {},
      h("h2", { dir: "auto" }, title),
      h("button", { class: "quiet", "aria-label": "Close", onclick: close }, "✕")),
    body);
  document.body.append(dialog);
  dialog.showModal();
  return { body, close };
}

/**
 * Asks before acting, and closes once `send` has succeeded.
 * @param {string} title @param {string} verb @param {(data: FormData) => Promise<unknown>} send @param {...Child} content
 */
export function confirmThen(title, verb, send, ...content) {
  const buttons = h("div", { class: "buttons" }, h("button", { class: "primary" }, verb));
  const { close } = overlay("dialog", title, form({}, (data) => send(data).then(() => close()), content, buttons));
}

/** Shows a loading state, then the content or why it failed. @param {Element} parent @param {Promise<Child>} content */
export async function load(parent, content) {
  show(parent, loading());
  show(parent, await content.catch(failure));
}

/**
 * A table that reads one page of a list at a time.
 * @template Item
 * @param {string[]} columns @param {Page<Item>} first @param {(cursor: string) => Promise<Page<Item>>} next
 * @param {(item: Item) => Child[]} cells
 */
export function pagedTable(columns, first, next, cells) {
  const rows = h("tbody");
  let cursor = "";
  const add = (/** @type {Page<Item>} */ page) => {
    rows.append(...page.items.map((item) => h("tr", {}, cells(item).map((cell) => h("td", {}, cell)))));
    cursor = page.next_cursor ?? "";
    more.hidden = !cursor;
  };
  const more = form({}, () => next(cursor).then(add), h("button", {}, "Show more"));
  add(first);
  const head = h("thead", {}, h("tr", {}, columns.map((name) => h("th", {}, name))));
  return [h("table", { class: "rows" }, head, rows), more];
}

export const reload = () => dispatchEvent(new HashChangeEvent("hashchange"));
