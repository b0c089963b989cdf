// One collection: its documents, and the files on their way into it.
import { path, request, send } from "./api.js";
import { collectionName } from "./collections.js";
import { h, show } from "./dom.js";
import { fill, valuesOf } from "./drafts.js";
import { filePicker, takesDrops } from "./files.js";
import { keepInAddress } from "./history.js";
import { confirmThen, empty, failure, field, form, outsideLink } from "./parts.js";
import { mayChange, mayErase } from "./role.js";
import { syncPanel } from "./sync.js";
import { liveTable } from "./table.js";
import { Upload } from "./upload.js";

const REFRESH_GAP_MILLISECONDS = 1000;

/** By collection. One goes on while the reader is on another page, and its account waits for them. @type {Map<string, Upload>} */
const uploads = new Map();

export const forgetUploads = () => uploads.clear();

/** @param {string} name @param {() => unknown} refresh @param {AbortSignal} signal */
function uploader(name, refresh, signal) {
  const account = h("div", { role: "status" });
  let refreshedAt = 0;
  const draw = () => {
    const upload = uploads.get(name);
    if (!upload || signal.aborted) return;
    show(account, upload.account(),
      upload.interruption && h("p", {}, h("button", { onclick: () => upload.run(name) }, "Send the rest")));
    if (upload.isRunning && Date.now() - refreshedAt < REFRESH_GAP_MILLISECONDS) return;
    refreshedAt = Date.now();
    refresh();
  };
  const add = (/** @type {import("./files.js").Picked[]} */ files) => {
    if (files.length === 0) return show(account, failure("That folder holds no files."));
    const upload = [uploads.get(name)].find((last) => last?.waiting.length) ?? new Upload();
    uploads.set(name, Object.assign(upload, { onChange: draw }));
    upload.waiting.push(...files);
    upload.run(name);
  };
  Object.assign(uploads.get(name) ?? {}, { onChange: draw });
  draw();
  return { element: [filePicker(add), account], add };
}

/** @param {string} name */
function rename(name) {
  const save = async (/** @type {FormData} */ data) => {
    if (uploads.get(name)?.waiting.length) throw new Error("Files are still on their way into it. Rename it once they are there.");
    const next = collectionName(data.get("name"));
    await send("POST", path`collections/${name}/rename`, { name: next });
    uploads.delete(name);
    location.replace(path`#/collections/${next}`);
  };
  confirmThen("Rename this collection", "Rename", save,
    field("Name", h("input", { name: "name", value: name, required: true, maxlength: 100, autofocus: true, dir: "auto" }),
      "Earlier jobs keep it as their source."));
}

/** @param {string} name */
function erase(name) {
  const go = async () => {
    await request(path`collections/${name}`, { method: "DELETE" });
    uploads.delete(name);
    location.replace("#/collections");
  };
  confirmThen("Delete this collection?", "Delete", go, h("p", {}, "Its documents are erased. Reports keep the sources that they read."));
}

/** @type {View} */
export async function documentsPage([name], signal, query) {
  const route = path`collections/${name}/documents`;
  let words = query.get("q") ?? "";
  const find = (/** @type {FormData} */ data) => {
    words = String(data.get("q")).trim();
    keepInAddress(valuesOf(search));
    return table.restart();
  };
  const search = form({ class: "buttons query", role: "search", "data-live": true }, find,
    h("input", { name: "q", type: "search", dir: "auto", "aria-label": "Find a document", placeholder: "Title, file name or metadata" }),
    h("button", {}, "Find"));
  fill(search, query);
  /** @type {(id: string) => void} */
  const remove = (id) => confirmThen("Remove this document?", "Remove",
    () => request(route + path`/${id}`, { method: "DELETE" }).then(table.refresh), h("p", {}, id));
  const cells = (/** @type {Schemas["Document"]} */ { id, title, url, published, warnings }) => [
    [h("bdi", {}, outsideLink(url, title)), warnings.map(({ message }) => h("small", {}, ` (${message})`))], id, published,
    mayErase() && h("button", { class: "quiet", "aria-label": `Remove ${id}`, "data-key": `remove-${id}`, onclick: () => remove(id) }, "Remove"),
  ];
  const table = await liveTable({
    columns: ["Title, A to Z", "File", "Published", ""], route: () => route + (words && path`?q=${words}`), key: ({ id }) => id, cells, seconds: 10,
    whenEmpty: () => (words
      ? empty("No document matches", "This looks at titles, file names and metadata. ", h("a", { href: "#/search" }, "Search their text"))
      : empty("No documents yet", mayChange() && "Drop some files above.")),
  }, signal);
  const files = mayChange() ? uploader(name, table.refresh, signal) : null;
  const sync = await syncPanel(name, table.refresh, signal);
  return h("div", files ? takesDrops(files.add) : {},
    h("div", { class: "title" }, h("h1", { dir: "auto" }, name),
      h("div", { class: "buttons" },
        sync.start,
        mayChange() && h("button", { onclick: () => rename(name) }, "Rename"),
        mayErase() && h("button", { onclick: () => erase(name) }, "Delete"))),
    sync.element, files?.element, search, table.element);
}
