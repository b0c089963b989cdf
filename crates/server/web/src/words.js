// The API's codes and numbers in plain words. Its enums are open, so an unknown value is shown as it is.

/** @type {Record<string, string>} */
export const STATUS_MARKS = {
  pending: "○", queued: "○", running: "●", done: "✓", completed: "✓", unanswered: "?", failed: "✕",
  skipped: "–", cancelled: "–", paused: "‖", awaiting_approval: "!",
};

/** @type {Record<string, string>} */
const REASONS = {
  coverage_met: "coverage reached its target, with no critical gap",
  finished_early: "it was asked to finish early",
  budget_exhausted: "the budget was spent",
  max_iterations: "the limit on iterations was reached",
  no_new_queries: "there was nothing new to search for",
  low_first_pass: "the first pass covered less than half",
  critical_gaps: "a critical gap was open",
  below_target: "coverage was below its target",
  thin_synthesis: "the answer was very short",
};

/** @type {Record<string, string>} */
const PROVIDERS = { searxng: "SearXNG", arxiv: "arXiv", openalex: "OpenAlex" };

/** @param {string} code */
export const plain = (code) => code.replaceAll(/[_.]/g, " ").replace(/^./, (first) => first.toUpperCase());
/** @param {string} code a rule or a stop reason */
export const reason = (code) => REASONS[code] ?? plain(code);
/** @param {string} code */
export const providerName = (code) => PROVIDERS[code] ?? plain(code);
/** @param {number} share */
export const percent = (share) => `${Math.round(share * 100)}%`;
/** @param {number} value */
export const compact = (value) => value.toLocaleString("en", { notation: "compact", maximumFractionDigits: 1 });
/** @param {number} usd */
export const dollars = (usd) => `$${usd.toFixed(usd > 0 && usd < 0.1 ? 4 : 2)}`;
/** @param {number} count @param {string} noun */
export const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
/** @param {string} time */
export const moment = (time) => new Date(time).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
/** @param {unknown} value */
export const asText = (value) => (typeof value === "string" ? value : JSON.stringify(value));
/** @param {string} text @param {number} length */
export const shorten = (text, length) => ([...text].length > length ? `${[...text].slice(0, length - 1).join("")}…` : text);
/** @param {Job} job */
export const hasEnded = (job) => job.finished_at != null;
/** @param {Job["usage"] | Subtask["usage"]} usage */
export const tokens = (usage) => usage.input_tokens + usage.output_tokens;

/** @param {number} seconds */
export function duration(seconds) {
  if (seconds < 1) return `${Math.round(seconds * 1000)} ms`;
  if (seconds < 60) return `${seconds.toFixed(seconds < 10 ? 1 : 0)} s`;
  const [minutes, hours] = [Math.floor(seconds / 60), Math.floor(seconds / 3600)];
  return hours ? `${hours} h ${minutes % 60} min` : `${minutes} min ${Math.floor(seconds % 60)} s`;
}

/** @type {Record<string, string>} */
const TOOL_VERBS = {
  search: "Searched for", documents: "Listed documents", outline: "Read the outline of", open: "Opened",
  find: "Looked for", calc: "Calculated", note: "Noted:",
};

/** @param {JobEvent["data"]} data */
export const toolText = ({ tool, text }) => `${TOOL_VERBS[tool] ?? tool} ${text}`;

/** @param {{should_continue?: boolean, rules?: string[]}} round */
export const decision = ({ should_continue, rules = [] }) =>
  should_continue && rules[0] === "coverage_met" ? "the last round found more, and something is still open" : reason(rules[0]);

/** @param {JobEvent} event */
export function eventText({ type, data }) {
  if (type === "subtask.started") return `Started ${data.id}: ${data.question}`;
  if (type === "subtask.tool_used") return `${data.id}: ${toolText(data)}`;
  if (type === "subtask.finished") return `${plain(data.status)} ${data.id}: ${data.answer ?? data.reason?.message ?? ""}`;
  if (type === "coverage.evaluated") return `Coverage ${percent(data.coverage)}: ${decision(data)}`;
  if (type === "research.stopped") return `Research stopped: ${reason(data.stop_reason)}`;
  const detail = data.message ?? data.reason ?? data.guidance ?? data.feedback ?? data.error?.message;
  return detail ? `${plain(type)}: ${asText(detail)}` : plain(type);
}
