// What a person can do to a job. The page learns of the result from the job's events.
import { ApiError, get, path, request, send } from "./api.js";
import { budgetFields, budgetOf } from "./budget.js";
import { h } from "./dom.js";
import { confirmThen, failure, field, form, isRepeat, list, overlay } from "./parts.js";
import { planEditor } from "./plan-editor.js";
import { mayChange, mayErase } from "./role.js";
import { counted } from "./words.js";

/** @param {string} id @param {Plan} plan */
function editPlan(id, plan) {
  const editor = planEditor(plan.subtasks, true, `plan ${id} ${plan.version}`);
  const save = async () => {
    await send("PUT", path`jobs/${id}/plan`, { version: plan.version, subtasks: editor.result().subtasks });
    editor.forget();
  };
  confirmThen("Edit the plan", "Save", save, editor.element);
}

/** @param {Snapshot} snapshot */
function rerun({ job, plan }) {
  const editor = planEditor(plan.subtasks, false, `rerun ${job.id}`);
  const start = async (/** @type {FormData} */ data) => {
    const { subtasks, isChanged, refresh } = editor.result();
    /** @type {Job} */
    const next = await send("POST", path`jobs/${job.id}/rerun`, { plan: isChanged ? { subtasks } : undefined, refresh, budget: budgetOf(data) });
    editor.forget();
    location.hash = path`/jobs/${next.id}/research`;
  };
  confirmThen("Run again", "Run", start,
    h("p", { class: "muted" }, "A new job reuses each subtask that is unchanged, and pays only for the rest."),
    job.stop_reason === "budget_exhausted" && h("p", { class: "banner unanswered" }, "This job ran out of budget. Raise it to get further."),
    budgetFields(job.budget),
    plan.guidance.length > 0 && h("div", { class: "field" }, h("span", {}, "Guidance that it keeps"), list(plan.guidance)),
    editor.element);
}

/** Asking for what is already so, as a second press or another tab does, is no failure. @param {string} id @param {"pause" | "resume"} name */
async function hold(id, name) {
  try {
    await send("POST", path`jobs/${id}/${name}`);
  } catch (error) {
    const job = error instanceof ApiError && error.status === 409 && /** @type {Job} */ (await get(path`jobs/${id}`).catch(() => null));
    const wanted = name === "pause" ? ["paused"] : ["queued", "running", "completed"];
    if (!job || !wanted.includes(job.status)) overlay("dialog", "That did not work", failure(error));
  }
}

/** @param {string} status @param {() => Snapshot} current */
export function actions(status, current) {
  const { id, rerun_of, parent } = current().job;
  const command = (/** @type {string} */ name, body = {}) => send("POST", path`jobs/${id}/${name}`, body);
  const steer = () => confirmThen("Steer the research", "Send", (data) => command("steer", { guidance: data.get("guidance") }),
    field("Guidance", h("textarea", { name: "guidance", rows: 3, required: true, autofocus: true, dir: "auto" }),
      "Every step that starts from now on sees it."));
  const finish = () => confirmThen("Finish now?", "Finish", () => command("finish"),
    h("p", {}, "Research stops, and the report is written from the evidence so far."));
  const cancel = () => confirmThen("Cancel this job?", "Cancel the job", () => command("cancel"),
    h("p", {}, "It ends at once, with no report."));
  const erase = () => confirmThen("Delete this job?", "Delete",
    () => request(path`jobs/${id}`, { method: "DELETE" }).then(() => location.replace("#/jobs")),
    h("p", {}, "Its plan, events and report are erased for good."));
  /** @type {Record<string, Record<string, () => unknown>>} */
  const byStatus = {
    running: { Pause: () => hold(id, "pause"), Steer: steer, Finish: finish, Cancel: cancel },
    paused: { Resume: () => hold(id, "resume"), "Edit plan": () => editPlan(id, current().plan), Steer: steer, Finish: finish, Cancel: cancel },
    awaiting_approval: { Cancel: cancel },
  };
  const origin = rerun_of ?? parent;
  const compare = () => (location.hash = path`/jobs/${id}/compare` + (origin ? path`/${origin}` : ""));
  const ended = { "Run again": () => rerun(current()), Compare: compare, Delete: erase };
  const isAllowed = (/** @type {() => unknown} */ act) => act === compare || (act === erase ? mayErase() : mayChange());
  // The first click may have put another button in this one's place.
  return Object.entries(byStatus[status] ?? ended).filter(([, act]) => isAllowed(act)).map(([label, act], at) =>
    h("button", { onclick: (event) => isRepeat(event) || act(), "data-key": `action-${at}` }, label));
}

/** @param {{id: string, plan: Plan} | null} waiting */
export function approval(waiting) {
  if (!waiting) return null;
  const { id, plan, plan: { version } } = waiting;
  if (!mayChange()) return h("p", { class: "banner unanswered" }, "This plan waits for approval, which a reader cannot give.");
  // An answer is named after its question, so that it stays with it when the plan changes.
  const nameOf = (/** @type {string} */ question) => `answer ${question.replace(/\s+/g, " ")}`;
  const approve = (/** @type {FormData} */ data) =>
    send("POST", path`jobs/${id}/approve`, { version, answers: plan.questions.map((question) => data.get(nameOf(question))) });
  const sendBack = () => confirmThen("Ask for another plan", "Plan again",
    (data) => send("POST", path`jobs/${id}/reject`, { version, feedback: data.get("feedback") }),
    field("What should it do differently?", h("textarea", { name: "feedback", rows: 3, required: true, autofocus: true, dir: "auto" })));
  /** @type {(spec: Schemas["SubtaskSpec"]) => Child} */
  const scripts = (spec) => [
    spec.script && [h("p", {}, `${spec.id} runs this script:`), h("pre", {}, spec.script)],
    spec.subtasks?.map(scripts),
  ];
  return form({ class: "card approval", "data-draft": `answers ${id}` }, approve,
    h("h2", {}, "This plan waits for your approval"),
    h("p", { class: "muted" }, `Version ${version}, with ${counted(plan.subtasks.length, "subtask")}. ${plan.reason}`),
    plan.warnings.length > 0 && list(plan.warnings.map(({ message }) => message)),
    plan.subtasks.filter(({ status }) => status === "pending").map(scripts),
    plan.questions.map((question) => field(question, h("input", { name: nameOf(question), "data-key": nameOf(question), dir: "auto" }))),
    h("div", { class: "buttons" },
      h("button", { class: "primary" }, "Approve"),
      h("button", { type: "button", onclick: () => editPlan(id, plan), "data-key": "edit-plan" }, "Edit plan"),
      h("button", { type: "button", onclick: sendBack }, "Ask for another")));
}
