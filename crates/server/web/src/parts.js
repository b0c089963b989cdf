// Pieces that several pages share.
import { focusKey, h, show } from "./dom.js";
import { keepDraft, saveDraft } from "./drafts.js";
import { explain } from "./errors.js";
import { closeOnBack } from "./history.js";
import { STATUS_MARKS, plain } from "./words.js";

export const loading = () => h("p", { class: "state loading", role: "status" }, "Loading…");

/** @param {string} title @param {...Child} advice */
export const empty = (title, ...advice) => h("div", { class: "state" }, h("strong", {}, title), h("p", {}, advice));

/** @param {unknown} error */
export const failure = (error) => h("p", { class: "banner failed", role: "alert" }, explain(error));

/** @param {string} status @param {string} label */
export const pill = (status, label = plain(status)) =>
  h("span", { class: `pill ${status}` }, mark(status), label);

/** A job that completed short of its target is not shown as a success. @param {Pick<Job, "status" | "stop_reason" | "coverage"> & Partial<Job>} job */
export function jobPill({ status, phase, stop_reason, coverage }) {
  const isShort = status === "completed" && stop_reason && stop_reason !== "coverage_met" && coverage !== 1;
  if (isShort) return pill("unanswered", coverage === 0 ? "Completed, unanswered" : "Completed, with gaps");
  return pill(status, plain((status === "running" && phase) || status));
}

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

/** Whether it is the second click of a double click. @param {MouseEvent} event */
export const isRepeat = (event) => event.detail > 1;

/**
 * A form that cannot be sent twice at once, and that keeps what was typed when sending fails. With `data-draft` it
 * also keeps that under this key until it is sent. With `data-live` it sends itself whenever a field has changed.
 * @param {Attributes} attributes @param {(data: FormData, pressed: string | null) => Promise<unknown>} send
 * @param {...Child} content
 */
export function form(attributes, send, ...content) {
  const [outcome, draft, isLive] = [h("div"), String(attributes["data-draft"] ?? ""), "data-live" in attributes];
  const onsubmit = async (/** @type {SubmitEvent} */ event) => {
    event.preventDefault();
    if (element.ariaBusy && !isLive) return;
    element.ariaBusy = "true";
    show(outcome);
    try {
      await send(new FormData(element), event.submitter?.getAttribute("value") ?? null);
      if (draft) saveDraft(draft, null);
    } catch (error) {
      show(outcome, failure(error));
      outcome.scrollIntoView({ block: "nearest" });
    }
    element.ariaBusy = null;
  };
  const element = h("form", { ...attributes, onsubmit }, content, outcome);
  element.addEventListener("click", (event) => isRepeat(event) && event.target instanceof HTMLButtonElement && event.preventDefault());
  element.addEventListener("keydown", (event) => event.key === "Enter" && (event.ctrlKey || event.metaKey) && element.requestSubmit());
  if (isLive) {
    element.addEventListener("change", () => element.requestSubmit());
    // A search field's own cross fires no `change`.
    element.addEventListener("input", ({ target }) => target instanceof HTMLInputElement && target.type === "search" && !target.value && element.requestSubmit());
  }
  if (draft) keepDraft(element, draft);
  return element;
}

/** @param {"dialog" | "drawer"} kind @param {string} title @param {...Child} content */
export function overlay(kind, title, ...content) {
  const opener = document.activeElement?.getAttribute("data-key");
  const body = h("div", { class: "body" }, content);
  const heading = h("h2", { dir: "auto" }, title);
  const close = () => dialog.close();
  const retitle = (/** @type {string} */ text) => text !== dialog.ariaLabel && show(heading, (dialog.ariaLabel = text));
  const onclose = () => {
    dialog.remove();
    // A live page may have drawn the opener again in the meantime.
    if (opener) focusKey(document, opener);
  };
  const onmousedown = (/** @type {MouseEvent} */ event) => kind === "drawer" && event.target === dialog && !isRepeat(event) && close();
  /** @type {HTMLDialogElement} */
  const dialog = h("dialog", { class: kind, "aria-label": title, onclose, onmousedown },
    h("header", {},
      heading,
      h("button", { class: "quiet", "aria-label": "Close", onclick: close }, "✕")),
    body);
  document.body.append(dialog);
  dialog.showModal();
  if (kind === "drawer") closeOnBack(dialog);
  return { body, close, retitle };
}

/**
 * Asks before acting, and closes once `send` has succeeded. Closed in any other way, it keeps what was typed.
 * @param {string} title @param {string} verb @param {(data: FormData) => Promise<unknown>} send @param {...Child} content
 */
export function confirmThen(title, verb, send, ...content) {
  const buttons = h("div", { class: "buttons" }, h("button", { class: "primary" }, verb));
  const subject = location.hash.split(/[/?]/).slice(1, 3).join("/");
  const { close } = overlay("dialog", title, form({ "data-draft": `${subject} ${title}` }, (data) => send(data).then(() => close()), content, buttons));
}

/** Shows a loading state, then the content or why it failed. @param {Element} parent @param {Promise<Child>} content */
export async function load(parent, content) {
  show(parent, loading());
  show(parent, await content.catch(failure));
}

export const reload = () => dispatchEvent(new HashChangeEvent("hashchange"));
