// Many subtasks with the same edges, such as the items of a list, are drawn as one box.

/** @typedef {{id: string, wave: number, waitsFor: string[], members: Subtask[]}} Bundle */

const MIN_MEMBERS = 6;

/** Most bundles hold one subtask. @param {Subtask[]} subtasks @returns {Bundle[]} */
export function bundle(subtasks) {
  /** @type {Map<string, string[]>} */
  const followers = new Map(subtasks.map(({ id }) => [id, []]));
  subtasks.forEach(({ id, waits_for }) => waits_for.forEach((earlier) => followers.get(earlier)?.push(id)));
  /** @type {Map<string, Subtask[]>} */
  const alike = new Map();
  for (const subtask of subtasks) {
    const edges = JSON.stringify([subtask.waits_for, followers.get(subtask.id), subtask.iteration]);
    alike.set(edges, [...(alike.get(edges) ?? []), subtask]);
  }
  const groups = [...alike.values()].flatMap((members) => (members.length >= MIN_MEMBERS ? [members] : members.map((own) => [own])));
  const leaders = new Map(groups.flatMap((members) => members.map(({ id }) => [id, members[0].id])));
  return groups.map((members) => {
    const [{ id, wave, waits_for }] = members;
    return { id, wave, members, waitsFor: [...new Set(waits_for.map((earlier) => leaders.get(earlier) ?? earlier))] };
  });
}

/** The words that all the questions share, and what is left of each. @param {Subtask[]} members */
export function pattern(members) {
  const questions = members.map(({ question }) => question.split(/(?=[\s?])/));
  const shortest = Math.min(...questions.map(({ length }) => length));
  const agreeAt = (/** @type {number} */ at) => questions.every((words) => words.at(at) === questions[0].at(at));
  let [head, tail] = [0, 0];
  while (head < shortest - 1 && agreeAt(head)) head += 1;
  while (head + tail < shortest - 1 && agreeAt(-1 - tail)) tail += 1;
  const [first] = questions;
  return {
    shared: head > 0 ? `${first.slice(0, head).join("")} …${first.slice(first.length - tail).join("")}` : "",
    own: questions.map((words) => words.slice(head, words.length - tail).join("").trim()),
  };
}
