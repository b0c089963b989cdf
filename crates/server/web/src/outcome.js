// How a job ended, without making a poor ending look like a good one.
import { path } from "./api.js";
import { h } from "./dom.js";
import { inPlainWords } from "./errors.js";
import { failure, list } from "./parts.js";
import { percent, reason } from "./words.js";

const MAX_FAULTS = 5;

/** @typedef {Pick<Job, "id" | "status" | "error" | "stop_reason" | "coverage"> & {faults: string[]}} Outcome */

/** A rewrite does no research, so it has no reason to stop. @param {Job["stop_reason"]} stopped */
const isMet = (stopped) => !stopped || stopped === "coverage_met";

/** @param {Snapshot} snapshot @returns {Outcome} */
export function outcomeOf({ job: { id, status, error, stop_reason, coverage, warnings }, plan }) {
  const failed = plan.subtasks.flatMap((subtask) => (subtask.status === "failed" && subtask.reason ? [subtask.reason] : []));
  const isShort = status === "completed" && !isMet(stop_reason);
  const faults = isShort ? [...warnings.filter(({ code }) => code.endsWith("_failed")), ...failed].map(({ message }) => message) : [];
  return { id, status, error, stop_reason, coverage, faults: [...new Set(faults)].slice(0, MAX_FAULTS) };
}

/** Over the report itself it speaks only if there is something to warn of. @param {Outcome} outcome @param {boolean} isOverReport */
export function outcomeBanner({ id, status, error, stop_reason, coverage, faults }, isOverReport = false) {
  if (error) return failure(`The job failed: ${error.message}`);
  if (status !== "completed" || (isOverReport && faults.length === 0)) return null;
  const reached = !isMet(stop_reason) && coverage != null ? ` at ${percent(coverage)} coverage,` : "";
  return h("div", { class: `banner outcome ${isMet(stop_reason) ? "done" : "unanswered"}` },
    stop_reason ? `Research stopped${reached} because ${reason(stop_reason)}. ` : "The report is ready. ",
    !isOverReport && h("a", { href: path`#/jobs/${id}/report` }, "Read the report"),
    faults.length > 0 && [h("p", {}, "Part of the research failed, so what is missing may still be there to find:"), list(faults.map(inPlainWords))]);
}
