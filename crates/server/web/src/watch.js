// Keeps a job's snapshot current. An event only says when to read again: the service's reply is the truth.
import { ApiError, followEvents, get, path } from "./api.js";
import { hasEnded } from "./words.js";

/** Spend, and a long stay in the queue, come with no event, and a failed read needs another try. */
const POLL_MILLISECONDS = 2000;
const MIN_GAP_MILLISECONDS = 250;

/** Repeats `read` while the page is shown, never two at once. @param {number} seconds @param {AbortSignal} signal @param {() => Promise<unknown>} read */
export async function every(seconds, signal, read) {
  for (;;) {
    await new Promise((resume) => setTimeout(resume, seconds * 1000));
    if (signal.aborted) return;
    if (!document.hidden) await read();
  }
}

/** The API leaves a subtask `running` while its job is held, since it will go on. @param {Job} job @param {Subtask} subtask */
function asItStands({ status }, subtask) {
  if (subtask.status !== "running" || status === "running") return subtask;
  return /** @type {Subtask} */ ({ ...subtask, status: /** @type {string} */ (status === "awaiting_approval" ? "paused" : status) });
}

/** @param {string} id @returns {Promise<Snapshot>} */
export async function readSnapshot(id) {
  // The job comes first, so that one that has ended is never shown with an older plan.
  /** @type {Job} */
  const job = await get(path`jobs/${id}`);
  /** @type {[Plan, Coverage]} */
  const [plan, coverage] = await Promise.all([get(path`jobs/${id}/plan`), get(path`jobs/${id}/coverage`)]);
  return { job, plan: { ...plan, subtasks: plan.subtasks.map((subtask) => asItStands(job, subtask)) }, coverage };
}

/**
 * @param {Job} job @param {AbortSignal} signal
 * @param {{snapshot: (snapshot: Snapshot) => void, event: (event: JobEvent) => void,
 *   connection: (isConnected: boolean) => void, error: (error: unknown) => void}} on
 */
export async function watch(job, signal, on) {
  let isStale = false;
  const onEvent = (/** @type {JobEvent} */ event) => {
    isStale = true;
    on.event(event);
  };
  followEvents(job.id, signal, onEvent, on.connection).catch(on.error);
  for (let readAt = Date.now(); !hasEnded(job) && !signal.aborted; ) {
    await new Promise((resume) => setTimeout(resume, MIN_GAP_MILLISECONDS));
    if (!isStale && (document.hidden || !["running", "queued"].includes(job.status) || Date.now() - readAt < POLL_MILLISECONDS)) continue;
    [isStale, readAt] = [false, Date.now()];
    try {
      const snapshot = await readSnapshot(job.id);
      job = snapshot.job;
      on.snapshot(snapshot);
    } catch (error) {
      if (error instanceof ApiError && !error.mayPass) return on.error(error);
      await new Promise((resume) => setTimeout(resume, POLL_MILLISECONDS));
      isStale = true;
    }
  }
}
