// Links that show a report to people who have no key.
import { all, path, request, send } from "./api.js";
import { focusKey, h, show } from "./dom.js";
import { card, failure, field, form, list } from "./parts.js";
import { counted, moment } from "./words.js";

const DAYS = [1, 7, 30, 90, 365];
const USUAL_DAYS = 7;
const DAY_MILLISECONDS = 24 * 3600 * 1000;

/** @param {string} url */
function copyable(url) {
  /** @type {HTMLInputElement} */
  const input = h("input", { readonly: true, value: url, "data-key": "new-link", onfocus: () => input.select() });
  const outcome = h("small", { role: "status" });
  const onclick = async () => {
    try {
      await navigator.clipboard.writeText(url);
      show(outcome, "Copied");
    } catch {
      // A page that came over plain HTTP has no clipboard.
      input.focus();
      show(outcome, "It is selected: copy it yourself.");
    }
  };
  return [
    field("New link", input, "Copy it now. It cannot be shown again."),
    h("p", { class: "buttons" }, h("button", { onclick }, "Copy link"), outcome),
  ];
}

/** @param {string} jobId */
export function shareCard(jobId) {
  const route = path`jobs/${jobId}/shares`;
  const [made, links] = [h("div"), h("div")];
  let madeId = "";

  const revoke = async (/** @type {string} */ id) => {
    // One that has expired or been revoked meanwhile is gone all the same.
    await request(route + path`/${id}`, { method: "DELETE" }).catch((error) => error.status === 404 || Promise.reject(error));
    if (id === madeId) show(made);
    await refresh();
    focusKey(maker, "make-link");
  };
  const row = (/** @type {Schemas["Share"]} */ { id, created_at, expires_at }) =>
    form({}, () => revoke(id),
      h("div", {}, `Until ${moment(expires_at)}`),
      h("div", { class: "buttons" },
        h("small", {}, `Made ${moment(created_at)}`),
        h("button", { class: "link" }, "Revoke")));
  const refresh = async () => {
    /** @type {Schemas["Share"][]} */
    const shares = await all(route);
    show(links, shares.length ? list(shares.reverse().map(row)) : h("small", {}, "No link leads to this report."));
  };
  const create = async (/** @type {FormData} */ data) => {
    /** @type {Schemas["NewShare"]} */
    const { id, url } = await send("POST", route, { expires_at: new Date(Date.now() + Number(data.get("days")) * DAY_MILLISECONDS) });
    madeId = id;
    show(made, copyable(url));
    focusKey(made, "new-link");
    await refresh();
  };
  const options = DAYS.map((days) => h("option", { value: days, selected: days === USUAL_DAYS }, counted(days, "day")));
  const maker = form({}, create,
    field("Expires in", h("select", { name: "days" }, options), "Anyone with the link can read the report and its cited passages."),
    h("p", {}, h("button", { "data-key": "make-link" }, "Make a link")));
  refresh().catch((error) => show(links, failure(error)));
  return card("Share", maker, made, links);
}
