// Two wordings of one sentence as a single text, with what went and what came marked in place.
import { h } from "./dom.js";

/** Past this many pairs of words, one text is shown as replacing the other. */
const MAX_PAIRS = 4_000_000;
const SEGMENTER = new Intl.Segmenter(undefined, { granularity: "word" });

/** @typedef {{same: string, gone: string, come: string}} Run words that stay, then the change that follows them */

/** @param {string[]} before @param {string[]} after @returns {Run[]} */
function runs(before, after) {
  if (before.length * after.length > MAX_PAIRS) return [{ same: "", gone: before.join(""), come: after.join("") }];
  // shared[i][j] is how much the two have in common from there on. A word weighs more than the space beside it.
  const shared = Array.from({ length: before.length + 1 }, () => new Uint32Array(after.length + 1));
  for (let i = before.length - 1; i >= 0; i -= 1) {
    for (let j = after.length - 1; j >= 0; j -= 1) {
      shared[i][j] = before[i] === after[j] ? shared[i + 1][j + 1] + (before[i].trim() ? 4 : 1) : Math.max(shared[i + 1][j], shared[i][j + 1]);
    }
  }
  const found = [{ same: "", gone: "", come: "" }];
  for (let [i, j] = [0, 0]; i < before.length || j < after.length; ) {
    const last = found[found.length - 1];
    if (before[i] === after[j]) {
      if (last.gone || last.come) found.push({ same: "", gone: "", come: "" });
      found[found.length - 1].same += before[i];
      [i, j] = [i + 1, j + 1];
    } else if (j === after.length || (i < before.length && shared[i + 1][j] >= shared[i][j + 1])) last.gone += before[i++];
    else last.come += after[j++];
  }
  return found;
}

/** Changes with only a space between them read better as one. @param {Run[]} all */
const joined = (all) => all.reduce((/** @type {Run[]} */ kept, run) => {
  const last = kept.at(-1);
  if (!last || run.same.trim() || !(run.gone || run.come)) return [...kept, run];
  Object.assign(last, { gone: last.gone + run.same + run.gone, come: last.come + run.same + run.come });
  return kept;
}, []);

/** @param {string} before @param {string} after @returns {Child} */
export function wordDiff(before, after) {
  const [old, now] = [before, after].map((text) => [...SEGMENTER.segment(text)].map(({ segment }) => segment));
  return joined(runs(old, now)).map(({ same, gone, come }) => [same, gone && h("del", {}, gone), come && h("ins", {}, come)]);
}
