// Places a plan's boxes in one column for each wave.

/** @typedef {import("./bundles.js").Bundle} Bundle */
/**
 * A box, or a lane that carries one box's edges through a wave, so that none runs behind another.
 * @typedef {{bundle?: Bundle, wave: number, from: Slot[], height: number, y: number}} Slot
 */

const LANE_HEIGHT = 4;

/** @param {Bundle[]} bundles @param {(bundle: Bundle) => number} heightOf @returns {Slot[][]} */
function columnsOf(bundles, heightOf) {
  /** @type {Slot[][]} */
  const columns = Array.from({ length: Math.max(...bundles.map(({ wave }) => wave)) + 1 }, () => []);
  /** For each box its own slot, then its lanes in the waves after it. @type {Map<string, Slot[]>} */
  const trails = new Map();
  for (const bundle of bundles) {
    const slot = { bundle, wave: bundle.wave, from: [], height: heightOf(bundle), y: 0 };
    columns[bundle.wave].push(slot);
    trails.set(bundle.id, [slot]);
  }
  for (const { id, wave, waitsFor, members } of bundles) {
    // What a list or a group waited for reaches it through its own subtasks, so that edge is drawn once.
    const inner = bundles.filter((other) => other.members[0].parent === members[0].id).flatMap((other) => other.waitsFor);
    const earlier = waitsFor.filter((other) => !inner.includes(other)).map((other) => trails.get(other) ?? []);
    for (const trail of earlier.filter((trail) => trail[0]?.wave < wave)) {
      while (trail[0].wave + trail.length < wave) {
        const lane = { wave: trail[0].wave + trail.length, from: trail.slice(-1), height: LANE_HEIGHT, y: 0 };
        columns[lane.wave].push(lane);
        trail.push(lane);
      }
      trails.get(id)?.[0].from.push(trail[wave - 1 - trail[0].wave]);
    }
  }
  return columns;
}

/**
 * Puts each slot as near to its wish as the others allow: slots that collide move as one block, centred on their wishes.
 * @param {Slot[]} column @param {(slot: Slot) => number} wish @param {number} gap
 */
function settle(column, wish, gap) {
  /** @type {{slots: Slot[], height: number, tops: number}[]} */
  const blocks = [];
  const top = (/** @type {typeof blocks[0]} */ block) => block.tops / block.slots.length;
  for (const slot of column) {
    let block = { slots: [slot], height: slot.height + gap, tops: wish(slot) - slot.height / 2 };
    for (let last; (last = blocks.at(-1)) && top(last) + last.height > top(block); blocks.pop()) {
      const tops = last.tops + block.tops - last.height * block.slots.length;
      block = { slots: [...last.slots, ...block.slots], height: last.height + block.height, tops };
    }
    blocks.push(block);
  }
  for (const block of blocks) {
    block.slots.reduce((y, slot) => (slot.y = y + slot.height / 2) + slot.height / 2 + gap, top(block));
  }
}

/**
 * Gives each slot the `y` of its middle, counted from the top of the highest.
 * @param {Bundle[]} bundles @param {(bundle: Bundle) => number} heightOf @param {number} gap
 */
export function layOut(bundles, heightOf, gap) {
  const columns = columnsOf(bundles, heightOf);
  const middle = (/** @type {Slot[]} */ slots) => slots.reduce((sum, { y }) => sum + y, 0) / slots.length;
  for (const column of columns) {
    const wish = (/** @type {Slot} */ slot) => (slot.from.length > 0 ? middle(slot.from) : 0);
    settle(column.sort((a, b) => wish(a) - wish(b)), wish, gap);
  }
  const slots = columns.flat();
  const highest = slots.reduce((least, slot) => Math.min(least, slot.y - slot.height / 2), Infinity);
  slots.forEach((slot) => (slot.y -= highest));
  return { slots, waves: columns.length, height: slots.reduce((most, slot) => Math.max(most, slot.y + slot.height / 2), 0) };
}
