// A clock that stands still while a job does no work: when it is paused, or waits for a person or a provider.

const STOPS = ["job.paused", "job.awaiting_approval", "job.postponed"];
const STARTS = ["job.started", "job.resumed"];

/** @typedef {{from: number, to: number | null}} Pause `to` is null while it lasts */

/** True if the event began or ended one. @param {Pause[]} pauses @param {JobEvent} event */
export function notePause(pauses, { type, at }) {
  const open = pauses.find(({ to }) => to == null);
  if (!open && STOPS.includes(type)) pauses.push({ from: Date.parse(at), to: null });
  else if (open && STARTS.includes(type)) open.to = Date.parse(at);
  else return false;
  return true;
}

/** Milliseconds, which mean something only as a difference. @param {Pause[]} pauses @param {string} time */
export function workTime(pauses, time) {
  const at = Date.parse(time);
  return pauses.reduce((left, { from, to }) => left - Math.max(0, Math.min(to ?? at, at) - from), at);
}
