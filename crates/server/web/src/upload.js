// Stores files in a collection one at a time, and keeps account of each, so that an interruption loses nothing.
import { ApiError, all, path, request } from "./api.js";
import { h } from "./dom.js";
import { explain, inPlainWords } from "./errors.js";
import { list } from "./parts.js";
import { counted } from "./words.js";

/** @typedef {import("./files.js").Picked} Picked */

/** Larger files are not read into memory to be compared. */
const MAX_HASHED_BYTES = 256 << 20;

/** Null on a page that is not secure, where a browser has no hashes. @param {File} file */
async function sha256(file) {
  if (!crypto.subtle || file.size > MAX_HASHED_BYTES) return null;
  const bytes = new Uint8Array(await crypto.subtle.digest("SHA-256", await file.arrayBuffer()));
  return [...bytes].map((byte) => byte.toString(16).padStart(2, "0")).join("");
}

/**
 * A browser does not say where a file is from, so it never replaces another: a namesake gets a number.
 * @param {string} collection @param {string} name @param {File} file
 */
async function idFor(collection, name, file) {
  /** @type {Schemas["Document"][]} */
  const namesakes = await all(path`collections/${collection}/documents?q=${name.split(/\s+/).slice(-20).join(" ")}`);
  const own = namesakes.length > 0 && (await sha256(file));
  for (let copy = 1; ; copy += 1) {
    const id = copy === 1 ? name : `${copy}/${name}`;
    const holder = namesakes.find((other) => other.id === id || other.part_of === id);
    if (!holder || (holder.id === id && holder.sha256 === own)) return { id, isThere: Boolean(holder) };
  }
}

/** @param {BeforeUnloadEvent} event */
const askToStay = (event) => event.preventDefault();

export class Upload {
  /** @type {Picked[]} */
  waiting = [];
  /** Each with its id, or with none if the collection had it already. @type {Map<Picked, string | null>} */
  stored = new Map();
  /** @type {string[]} */
  refusals = [];
  /** @type {string[]} */
  notes = [];
  /** Why the files that wait were not sent. */
  interruption = "";
  isRunning = false;
  /** Of this run: when it began, and the bytes that it has got through. */
  #pace = { since: 0, bytes: 0 };
  onChange = () => {};

  /** Sends the files that wait, and any that are added meanwhile. @param {string} collection */
  async run(collection) {
    if (this.isRunning) return;
    [this.isRunning, this.interruption] = [true, ""];
    this.#pace = { since: Date.now(), bytes: 0 };
    const stay = askToStay.bind(null);
    addEventListener("beforeunload", stay);
    try {
      for (; this.waiting.length > 0; this.waiting.shift()) {
        this.onChange();
        await this.#store(collection, this.waiting[0]);
        this.#pace.bytes += this.waiting[0].file?.size ?? 0;
      }
    } catch (error) {
      this.interruption = explain(error);
    }
    removeEventListener("beforeunload", stay);
    this.isRunning = false;
    this.onChange();
  }

  /** @param {string} collection @param {Picked} picked */
  async #store(collection, picked) {
    // A form would send these characters in another spelling.
    const [name, { file }] = [picked.name.replace(/["\\\r\n]/g, "_"), picked];
    // Sending a file that cannot be read fails just as a lost connection does.
    const isReadable = await file?.slice(0, 1).arrayBuffer().then(() => true, () => false);
    if (!file || !isReadable) return void this.refusals.push(`${name}: the browser could not open it`);
    const { id, isThere } = await idFor(collection, name, file);
    if (isThere) return void this.stored.set(picked, null);
    const body = new FormData();
    body.append("file", file, id);
    try {
      /** @type {Schemas["Upload"]} */
      const { failed, warnings } = await (await request(path`collections/${collection}/documents`, { method: "POST", body })).json();
      this.stored.set(picked, id);
      if (id !== name) this.notes.push(`${name} is stored as ${id}, beside the document that has its name.`);
      this.notes.push(...[...failed, ...warnings].map(({ message }) => inPlainWords(message)));
    } catch (error) {
      if (!(error instanceof ApiError) || ![413, 422].includes(error.status)) throw error;
      const namesIt = error.message.toLowerCase().startsWith(`${id.toLowerCase()}: `);
      const cause = namesIt ? error.message.slice(id.length + 2) : error.message.replace(/^The upload/, "it");
      this.refusals.push(`${name}: ${inPlainWords(cause)}`);
    }
  }

  /** Nothing in the first seconds, which say little of the rest. */
  #timeLeft() {
    const [seconds, { bytes }] = [(Date.now() - this.#pace.since) / 1000, this.#pace];
    if (seconds < 3 || bytes === 0) return "";
    const left = this.waiting.reduce((sum, { file }) => sum + (file?.size ?? 0), 0) * seconds / bytes;
    return ` About ${left < 90 ? counted(Math.ceil(left), "second") : counted(Math.round(left / 60), "minute")} left.`;
  }

  /** How it stands. @returns {Child} */
  account() {
    const { waiting, stored, refusals, notes, interruption, isRunning } = this;
    const done = stored.size + refusals.length;
    const had = [...stored.values()].filter((id) => id == null).length;
    const listed = (/** @type {string} */ tone, /** @type {string} */ title, /** @type {string[]} */ lines) => lines.length > 0 &&
      h("details", { class: `banner ${tone}`, open: true, "data-keep": tone }, h("summary", {}, title), list(lines));
    return [
      isRunning
        ? h("p", { class: "muted" }, `Reading file ${done + 1} of ${done + waiting.length}…${this.#timeLeft()}`)
        : stored.size > 0 && h("p", { class: "muted" }, `${counted(stored.size, "file")} stored${had > 0 ? `, of which ${had} had been already` : ""}.`),
      interruption && h("p", { class: "banner failed" }, `The upload stopped with ${counted(waiting.length, "file")} left. ${interruption}`),
      listed("failed", `${counted(refusals.length, "file")} could not be read`, refusals),
      listed("unanswered", counted(notes.length, "note"), notes),
    ];
  }
}
