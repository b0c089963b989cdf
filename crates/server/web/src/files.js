// Choosing or dropping files, and storing them in a collection.
import { ApiError, all, path, request, send } from "./api.js";
import { h } from "./dom.js";

/** The input covers the whole zone, so the browser itself takes what is dropped. @param {(files: File[]) => void} onFiles */
export function dropZone(onFiles) {
  const onchange = () => {
    onFiles([...(input.files ?? [])]);
    input.value = "";
  };
  const input = h("input", { type: "file", multiple: true, onchange });
  return h("label", { class: "drop" }, input,
    h("strong", {}, "Drop files here, or choose them"),
    h("small", {}, "PDF, Word, spreadsheets, slides, mail, web pages, text, scans or ZIP"));
}

/**
 * A browser does not say where a file is from, so it never replaces a document: a namesake gets a number.
 * @param {string} collection @param {string} name
 */
async function unusedId(collection, name) {
  /** @type {Schemas["Document"][]} */
  const namesakes = await all(path`collections/${collection}/documents?q=${name}`);
  const taken = new Set(namesakes.flatMap(({ id, part_of }) => [id, part_of]));
  let id = name;
  for (let copy = 2; taken.has(id); copy += 1) id = `${copy}/${name}`;
  return id;
}

/**
 * Returns each file that could not be read, with the reason, and what was left out of the others.
 * @param {string} collection @param {File[]} files @param {(done: number) => void} onProgress
 */
export async function upload(collection, files, onProgress) {
  await send("PUT", path`collections/${collection}`);
  /** @type {Map<File, string>} */
  const refused = new Map();
  /** @type {string[]} */
  const warnings = [];
  const keepWarnings = async (/** @type {Response} */ reply) => {
    /** @type {Schemas["Upload"]} */
    const stored = await reply.json();
    warnings.push(...[...stored.failed, ...stored.warnings].map(({ message }) => message));
  };
  for (const [done, file] of files.entries()) {
    onProgress(done);
    const body = new FormData();
    // A form would send these characters in another spelling.
    const name = file.name.replace(/["\\\r\n]/g, "_");
    const id = await unusedId(collection, name);
    if (id !== name) warnings.push(`${name} is stored as ${id}, beside the document that has its name.`);
    body.append("file", file, id);
    await request(path`collections/${collection}/documents`, { method: "POST", body }).then(keepWarnings, (error) => {
      if (!(error instanceof ApiError) || ![413, 422].includes(error.status)) throw error;
      const detail = error.message.toLowerCase().startsWith(file.name.toLowerCase());
      refused.set(file, detail ? file.name + error.message.slice(file.name.length) : `${file.name}: ${error.message}`);
    });
  }
  return { refused, warnings };
}
