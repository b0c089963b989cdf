// Choosing or dropping files and folders.
import { h } from "./dom.js";

/** `name` is its path in the folder that it came with. It has no `file` if it could not be opened. @typedef {{name: string, file?: File}} Picked */

/** @param {string} name */
const isHidden = (name) => name.split("/").slice(1).some((part) => part.startsWith("."));

/** @param {FileSystemEntry} entry @returns {Promise<Picked[]>} */
async function filesIn(entry) {
  const name = entry.fullPath.slice(1);
  if (isHidden(name)) return [];
  try {
    if (entry.isFile) return [{ name, file: await new Promise((done, fail) => /** @type {FileSystemFileEntry} */ (entry).file(done, fail)) }];
    const reader = /** @type {FileSystemDirectoryEntry} */ (entry).createReader();
    const found = [];
    // A reader hands over a hundred entries at a time.
    for (let /** @type {FileSystemEntry[]} */ some; (some = await new Promise((done, fail) => reader.readEntries(done, fail))).length > 0; ) {
      found.push(...(await Promise.all(some.map(filesIn))));
    }
    return found.flat().sort((a, b) => a.name.localeCompare(b.name));
  } catch {
    return [{ name }];
  }
}

/** Lets files and folders be dropped anywhere on an element. @param {(files: Picked[]) => void} onFiles @returns {Attributes} */
export function takesDrops(onFiles) {
  const hasFiles = (/** @type {DragEvent} */ event) => event.dataTransfer?.types.includes("Files");
  const ondrop = async (/** @type {DragEvent} */ event) => {
    if (!hasFiles(event)) return;
    event.preventDefault();
    // The items are gone once this handler has yielded.
    const found = [...(event.dataTransfer?.items ?? [])].map((item) => {
      const [entry, file] = [item.webkitGetAsEntry(), item.getAsFile()];
      return entry?.isDirectory ? filesIn(entry) : file ? [{ name: file.name, file }] : [];
    });
    onFiles((await Promise.all(found)).flat());
  };
  return { ondrop, ondragover: (event) => hasFiles(event) && event.preventDefault() };
}

/** It belongs inside an element that takes drops. @param {(files: Picked[]) => void} onFiles */
export function filePicker(onFiles) {
  const onchange = (/** @type {{target: HTMLInputElement}} */ { target }) => {
    const picked = [...(target.files ?? [])].map((file) => ({ name: file.webkitRelativePath || file.name, file }));
    onFiles(picked.filter(({ name }) => !isHidden(name)));
    target.value = "";
  };
  const button = (/** @type {string} */ label, /** @type {Attributes} */ kind) =>
    h("label", { class: "pick" }, label, h("input", { type: "file", onchange, ...kind }));
  return h("div", { class: "drop" },
    h("strong", {}, "Drop files or folders here"),
    h("small", {}, "PDF, Word, spreadsheets, slides, mail, web pages, text, scans or ZIP"),
    h("div", { class: "buttons" }, button("Choose files", { multiple: true }), button("Choose a folder", { webkitdirectory: true })));
}
