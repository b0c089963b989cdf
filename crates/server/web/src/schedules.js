// Questions that are asked again on a timetable, and their runs.
import { all, get, path, request, send } from "./api.js";
import { h } from "./dom.js";
import { confirmThen, empty, field, form, jobPill, pill, reload } from "./parts.js";
import { mayChange } from "./role.js";
import { collectionChecks, connectorChecks } from "./scope.js";
import { liveTable } from "./table.js";
import { moment, shorten } from "./words.js";

/** @typedef {Schemas["Schedule"]} Schedule */

/** What the form does not show of the request stays as it is. @param {Schedule} [old] */
async function edit(old) {
  /** @type {[Collection[], Reply<"SearchProviders">]} */
  const [collections, { connectors }] = await Promise.all([all("collections"), get("search-providers")]);
  const sources = old?.request.sources;
  const save = async (/** @type {FormData} */ data) => {
    const text = (/** @type {string} */ name) => String(data.get(name) ?? "").trim();
    const chosen = { ...sources, collections: data.getAll("collection"), connectors: data.getAll("connector") };
    const usesWeb = data.has("web");
    const hasOwn = [chosen.collections, chosen.connectors, chosen.urls, chosen.web].some((own) => own?.length);
    if (usesWeb === hasOwn) throw new Error("Choose either the web or sources of your own.");
    const name = old?.name ?? text("name");
    if (!old && (await all("schedules")).some((/** @type {Schedule} */ own) => own.name === name)) throw new Error("A schedule has that name.");
    const asked = { query: text("query"), webhook_url: text("webhook") || null };
    await send("PUT", path`schedules/${name}`, {
      cron: text("cron"), timezone: text("timezone"), notify: data.has("on_change") ? "on_change" : "always",
      request: { ...old?.request, ...asked, sources: usesWeb ? { ...sources, collections: undefined, connectors: undefined } : chosen },
    });
    if (old) reload();
    else location.hash = path`/schedules/${name}`;
  };
  const live = connectorChecks(connectors);
  live.forEach((label, at) => label.querySelector("input")?.toggleAttribute("checked", !!sources?.connectors?.includes(connectors[at])));
  const check = (/** @type {string} */ name, /** @type {boolean} */ checked, /** @type {string} */ label) =>
    h("label", { class: "check" }, h("input", { type: "checkbox", name, checked }), label);
  const namesAny = [sources?.collections, sources?.connectors, sources?.urls, sources?.web].some((own) => own?.length);
  confirmThen(old ? "Change this schedule" : "New schedule", "Save", save,
    !old && field("Name", h("input", { name: "name", required: true, maxlength: 100, autofocus: true, dir: "auto" })),
    field("Question", h("textarea", { name: "query", required: true, rows: 2, dir: "auto" }, old?.request.query)),
    h("fieldset", {}, h("legend", {}, "Sources"),
      collectionChecks(collections, (name) => !!sources?.collections?.includes(name)), live, check("web", !!old && !namesAny, "The web")),
    field("When", h("input", { name: "cron", required: true, value: old?.cron ?? "0 7 * * MON-FRI" }), "Minute, hour, day, month and weekday, as for cron."),
    field("Time zone", h("input", { name: "timezone", required: true, value: old?.timezone ?? Intl.DateTimeFormat().resolvedOptions().timeZone })),
    field("Webhook", h("input", { name: "webhook", type: "url", value: old?.request.webhook_url, placeholder: "Optional" })),
    h("fieldset", {}, check("on_change", old?.notify === "on_change", "Send it only when the findings change, with the changes")));
}

/** @param {Schedule} schedule */
const nextRun = ({ error, next_at }) => (error ? pill("failed", "Cannot start") : next_at && moment(next_at));

/** @type {View} */
export async function schedulesPage(_, signal) {
  const cells = (/** @type {Schedule} */ own) => [
    [h("a", { href: path`#/schedules/${own.name}`, dir: "auto", "data-key": `schedule-${own.name}` }, own.name), " ",
      h("small", { dir: "auto" }, shorten(own.request.query, 120))],
    h("code", {}, own.cron), nextRun(own), own.last_status && pill(own.last_status),
  ];
  const table = await liveTable({
    columns: ["Schedule", "When", "Next run", "Last run"], route: () => "schedules", key: ({ name }) => name, cells, seconds: 10,
    whenEmpty: () => empty("No schedules yet", "A schedule asks a question again and again, and says what has changed."),
  }, signal);
  return [
    h("div", { class: "title" }, h("h1", {}, "Schedules"), mayChange() && form({}, () => edit(), h("button", { class: "primary" }, "New schedule"))),
    table.element,
  ];
}

/** @type {View} */
export async function schedulePage([name], signal) {
  const route = path`schedules/${name}`;
  /** @type {Schedule} */
  const schedule = await get(route);
  const cells = (/** @type {Job} */ job) => [
    h("a", { href: path`#/jobs/${job.id}`, "data-key": job.id }, moment(job.created_at)), jobPill(job), !job.scheduled_for && "Started by hand",
  ];
  const runs = await liveTable({
    columns: ["Run", "Status", ""], route: () => path`jobs?schedule=${name}`, key: ({ id }) => id, cells, seconds: 3,
    whenEmpty: () => empty("It has not run yet"),
  }, signal);
  const erase = () => confirmThen("Delete this schedule?", "Delete",
    () => request(route, { method: "DELETE" }).then(() => location.replace("#/schedules")), h("p", {}, "Its reports stay under Jobs."));
  return [
    h("div", { class: "title" }, h("h1", { dir: "auto" }, name), mayChange() && h("div", { class: "buttons" },
      form({}, () => send("POST", `${route}/run`).then(runs.refresh), h("button", { class: "primary" }, "Run now")),
      form({}, () => edit(schedule), h("button", {}, "Change")), h("button", { onclick: erase }, "Delete"))),
    h("p", { dir: "auto" }, schedule.request.query),
    h("p", { class: "facts" }, h("code", {}, schedule.cron), h("span", {}, schedule.timezone), schedule.next_at && h("span", {}, `Next ${moment(schedule.next_at)}, your time`)),
    schedule.error && h("p", { class: "banner failed" }, `The run that is due cannot start: ${schedule.error.message}`),
    runs.element,
  ];
}
