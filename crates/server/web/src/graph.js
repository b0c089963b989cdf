// The plan as boxes by wave, with what flows along each edge.
import { bundle, pattern } from "./bundles.js";
import { h, svg } from "./dom.js";
import { layOut } from "./layout.js";
import { mark } from "./parts.js";
import { counted, plain } from "./words.js";

/** @typedef {import("./bundles.js").Bundle} Bundle */
/** @typedef {import("./layout.js").Slot} Slot */

const MAX_ROOMY_WAVE = 7;
const ROOMY = { height: 104, gap: 14 };
const DENSE = { height: 28, gap: 5 };
const BUNDLE = { heading: 58, row: 24 };
/** The share of a wave's width that its boxes take. The rest is for the edges. */
const BOX = 0.7;
/** In a small box these words would crowd out the ones that tell questions apart. */
const OPENING = /^(what|which) (is|are|was|were) (the )?/i;

/** @param {Slot} slot @returns {Bundle} */
const origin = (slot) => slot.bundle ?? origin(slot.from[0]);

/** The names that `to` takes from `from`. A group or a list takes the results of its own subtasks. @param {Subtask} from @param {Subtask} to */
const flow = (from, to) => from.produces.filter((name) => to.consumes.includes(name) || from.parent === to.id);

/** @param {Subtask} subtask */
function tag({ id, kind, for_each, target_gap, iteration, is_reused }) {
  if (is_reused) return "reused";
  if (for_each) return "for each";
  return kind !== "research" ? kind : target_gap && (target_gap === id ? "challenge" : `gap, round ${iteration}`);
}

/** What leaves a box: the value, or its name until there is one. @param {Bundle} from @param {Subtask[]} subtasks */
function outflow({ members, members: [first] }, subtasks) {
  const names = [...new Set(subtasks.filter(({ waits_for }) => waits_for.includes(first.id)).flatMap((to) => flow(first, to)))];
  if (names.length === 0) return null;
  if (members.length > 1) return counted(members.filter(({ answer }) => answer).length, "value");
  const text = (/** @type {string} */ name) => {
    const value = first.outputs[name];
    return Array.isArray(value) ? counted(value.length, "value") : typeof value === "object" ? first.answer : String(value);
  };
  return names.map((name) => (name in first.outputs ? text(name) : `{${name}}`)).join(", ");
}

/** @param {Subtask} subtask @param {string} shape @param {(id: string) => void} open @returns {Attributes} */
const opener = ({ id, status, question, answer }, shape, open) => ({
  class: `${shape} ${status}`, "data-key": `node-${id}`, onclick: () => open(id),
  title: answer ? `${question}\n${answer}` : question, "aria-label": `${plain(status)}: ${question}`,
});

/** @param {Subtask} subtask @param {Attributes} place @param {(id: string) => void} open @param {boolean} isDense */
function single(subtask, place, open, isDense) {
  const { id, status, question, answer, reason } = subtask;
  const label = tag(subtask);
  return h("button", { ...opener(subtask, "node", open), ...place },
    h("span", { class: "name" }, mark(status), h("span", {}, id), label && h("em", {}, label)),
    h("span", { class: "question", dir: "auto" }, isDense ? question.replace(OPENING, "") : question),
    h("span", { class: "result", dir: "auto" }, answer ?? reason?.message ?? plain(status)));
}

/** @param {Subtask[]} members @param {Attributes} place @param {(id: string) => void} open */
function several(members, place, open) {
  const { shared, own } = pattern(members);
  const done = members.filter(({ status }) => status === "done").length;
  return h("div", { class: "bundle", ...place },
    h("p", { dir: "auto" }, h("small", {}, `${done} of ${members.length} done`), shared || "Side by side"),
    members.map((subtask, at) => h("button", opener(subtask, "chip", open), mark(subtask.status), h("bdi", {}, own[at]))));
}

/** @param {Subtask[]} subtasks @param {(id: string) => void} open */
export function graph(subtasks, open) {
  const bundles = bundle(subtasks);
  const isDense = bundles.some(({ wave }) => bundles.filter((other) => other.wave === wave).length > MAX_ROOMY_WAVE);
  const size = isDense ? DENSE : ROOMY;
  const columns = bundles.every(({ wave }) => wave === 0) ? 4 : 2;
  const heightOf = (/** @type {Bundle} */ { members }) =>
    members.length === 1 ? size.height : BUNDLE.heading + Math.ceil(members.length / columns) * BUNDLE.row;
  const { slots, waves, height } = layOut(bundles, heightOf, size.gap);
  const edges = slots.flatMap((slot) => slot.from.map((from) => {
    const [producer, start, middle] = [origin(from), from.wave + BOX, (from.wave + BOX + slot.wave) / 2];
    const isOrderOnly = slot.bundle && flow(producer.members[0], slot.bundle.members[0]).length === 0;
    const hasFlowed = producer.members.every(({ status }) => status === "done");
    const d = `M${start} ${from.y}C${middle} ${from.y} ${middle} ${slot.y} ${slot.wave} ${slot.y}${slot.bundle ? "" : `h${BOX}`}`;
    return { ends: [producer, slot.bundle], line: svg("path", { d, class: `${hasFlowed ? "done" : ""} ${isOrderOnly ? "order" : ""}` }) };
  }));
  const box = (/** @type {Slot} */ { bundle, wave, y, height }) => {
    if (!bundle) return null;
    const light = (/** @type {boolean} */ isOn) => () => edges.forEach(({ ends, line }) => line.classList.toggle("lit", isOn && ends.includes(bundle)));
    const place = {
      "--x": wave, "--y": y, "--box-height": height,
      onpointerenter: light(true), onpointerleave: light(false), onfocusin: light(true), onfocusout: light(false),
    };
    const flowing = outflow(bundle, subtasks);
    return [
      bundle.members.length === 1 ? single(bundle.members[0], place, open, isDense) : several(bundle.members, place, open),
      flowing && h("span", { class: "flow", title: flowing, "--x": wave + BOX, "--y": y }, h("bdi", {}, flowing)),
    ];
  };
  // Across, one unit is one wave, so that the graph stretches to the width that it is given.
  const width = waves - 1 + BOX;
  const hasBundle = bundles.length < subtasks.length;
  const variables = { "--width": width, "--height": height, "--box": BOX, "--columns": columns, "--row": BUNDLE.row };
  return h("div", { class: `graph ${isDense ? "dense" : ""} ${hasBundle ? "bundled" : ""}`, ...variables },
    h("div", { class: "waves" }, Array.from({ length: waves }, (_, wave) => h("span", { "--x": wave }, `Wave ${wave}`))),
    h("div", { class: "canvas" },
      svg("svg", { viewBox: `0 0 ${width} ${height}`, preserveAspectRatio: "none", "aria-hidden": "true" }, edges.map(({ line }) => line)),
      slots.map(box)));
}
