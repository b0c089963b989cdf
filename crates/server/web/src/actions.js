// What a person can do to a job. The page learns of the result from the job's events.
import { path, request, send } from "./api.js";
import { h } from "./dom.js";
import { confirmThen, failure, field, form, list, overlay } from "./parts.js";
import { planEditor } from "./plan-editor.js";
import { counted } from "./words.js";

/** @param {string} id @param {Plan} plan */
function editPlan(id, plan) {
  const editor = planEditor(plan.subtasks, true);
  const save = async () => send("PUT", path`jobs/${id}/plan`, { version: plan.version, subtasks: editor.subtasks() });
  confirmThen("Edit the plan", "Save", save, editor.element);
}

/** @param {Snapshot} snapshot */
function rerun({ job, plan }) {
  const editor = planEditor(plan.subtasks, false);
  const start = async (/** @type {FormData} */ data) => {
    const subtasks = editor.subtasks();
    const body = {
      query: String(data.get("query")).trim() || undefined,
      plan: editor.isChanged() ? { subtasks } : undefined,
      refresh: data.getAll("refresh"),
    };
    /** @type {Job} */
    const next = await send("POST", path`jobs/${job.id}/rerun`, body);
    location.hash = path`/jobs/${next.id}/research`;
  };
  confirmThen("Run again", "Run", start,
    h("p", { class: "muted" }, "A new job reuses each subtask that is unchanged, and pays only for the rest."),
    field("Follow-up question", h("input", { name: "query", dir: "auto", placeholder: "Optional" })),
    editor.element);
}

/** @param {string} status @param {() => Snapshot} current */
export function actions(status, current) {
  const { id } = current().job;
  const command = (/** @type {string} */ name, body = {}) => send("POST", path`jobs/${id}/${name}`, body);
  const atOnce = (/** @type {string} */ name) => () =>
    command(name).catch((error) => overlay("dialog", "That did not work", failure(error)));
  const steer = () => confirmThen("Steer the research", "Send", (data) => command("steer", { guidance: data.get("guidance") }),
    field("Guidance", h("textarea", { name: "guidance", rows: 3, required: true, autofocus: true, dir: "auto" }),
      "Every step that starts from now on sees it."));
  const finish = () => confirmThen("Finish now?", "Finish", () => command("finish"),
    h("p", {}, "Research stops, and the report is written from the evidence so far."));
  const cancel = () => confirmThen("Cancel this job?", "Cancel the job", () => command("cancel"),
    h("p", {}, "It ends at once, with no report."));
  const erase = () => confirmThen("Delete this job?", "Delete",
    () => request(path`jobs/${id}`, { method: "DELETE" }).then(() => (location.hash = "/jobs")),
    h("p", {}, "Its plan, events and report are erased for good."));
  /** @type {Record<string, Record<string, () => unknown>>} */
  const byStatus = {
    running: { Steer: steer, Pause: atOnce("pause"), Finish: finish, Cancel: cancel },
    paused: { Resume: atOnce("resume"), "Edit plan": () => editPlan(id, current().plan), Steer: steer, Finish: finish, Cancel: cancel },
    awaiting_approval: { Cancel: cancel },
  };
  const ended = { "Run again": () => rerun(current()), Compare: () => (location.hash = path`/jobs/${id}/compare`), Delete: erase };
  return Object.entries(byStatus[status] ?? ended).map(([label, onclick], at) => h("button", { onclick, "data-key": `action-${at}` }, label));
}

/** @param {{id: string, plan: Plan} | null} waiting */
export function approval(waiting) {
  if (!waiting) return null;
  const { id, plan, plan: { version } } = waiting;
  const approve = (/** @type {FormData} */ data) => send("POST", path`jobs/${id}/approve`, { version, answers: data.getAll("answer") });
  const sendBack = () => confirmThen("Ask for another plan", "Plan again",
    (data) => send("POST", path`jobs/${id}/reject`, { version, feedback: data.get("feedback") }),
    field("What should it do differently?", h("textarea", { name: "feedback", rows: 3, required: true, autofocus: true, dir: "auto" })));
  /** @type {(spec: Schemas["SubtaskSpec"]) => Child} */
  const scripts = (spec) => [
    spec.script && [h("p", {}, `${spec.id} runs this script:`), h("pre", {}, spec.script)],
    spec.subtasks?.map(scripts),
  ];
  return form({ class: "card approval" }, approve,
    h("h2", {}, "This plan waits for your approval"),
    h("p", { class: "muted" }, `Version ${version}, with ${counted(plan.subtasks.length, "subtask")}. ${plan.reason}`),
    plan.warnings.length > 0 && list(plan.warnings.map(({ message }) => message)),
    plan.subtasks.filter(({ status }) => status === "pending").map(scripts),
    plan.questions.map((question) => field(question, h("input", { name: "answer", dir: "auto" }))),
    h("div", { class: "buttons" },
      h("button", { class: "primary" }, "Approve"),
      h("button", { type: "button", onclick: () => editPlan(id, plan) }, "Edit plan"),
      h("button", { type: "button", onclick: sendBack }, "Ask for another")));
}
