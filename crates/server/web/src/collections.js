import { get, path, request, send } from "./api.js";
import { h, region, show } from "./dom.js";
import { dropZone, upload } from "./files.js";
import { confirmThen, empty, failure, form, outsideLink, pagedTable } from "./parts.js";
import { counted, moment } from "./words.js";

/** @type {View} */
export async function collectionsPage() {
  /** @type {(cursor: string) => Promise<Page<Collection>>} */
  const read = (cursor) => get(path`collections?cursor=${cursor}`);
  const first = await read("");
  const create = async (/** @type {FormData} */ data) => {
    const route = path`collections/${String(data.get("name")).trim()}`;
    await send("PUT", route);
    location.hash = `/${route}`;
  };
  const cells = (/** @type {Collection} */ { name, documents, created_at }) =>
    [h("a", { href: path`#/collections/${name}`, dir: "auto" }, name), counted(documents, "document"), moment(created_at)];
  return [
    h("div", { class: "title" }, h("h1", {}, "Collections"),
      form({ class: "buttons" }, create,
        h("input", { name: "name", required: true, "aria-label": "Name", placeholder: "Name of a new collection" }),
        h("button", { class: "primary" }, "Create"))),
    h("div", { class: "card flush" }, first.items.length > 0
      ? pagedTable(["Name", "Holds", "Created"], first, read, cells)
      : empty("No collections yet", "A collection is a set of your own documents that a question can be asked of.")),
  ];
}

/** @type {View} */
export async function collectionPage([name]) {
  const route = path`collections/${name}`;
  /** @type {(cursor: string) => Promise<Page<Schemas["Document"]>>} */
  const read = (cursor) => get(route + path`/documents?cursor=${cursor}`);
  /** @type {() => Promise<void>} */
  const refresh = async () => table.update(await read(""));
  const remove = (/** @type {string} */ id) => confirmThen("Remove this document?", "Remove",
    () => request(route + path`/documents/${id}`, { method: "DELETE" }).then(refresh), h("p", {}, id));
  const cells = (/** @type {Schemas["Document"]} */ { id, title, url, published, warnings }) => [
    [outsideLink(url, title), warnings.map(({ message }) => h("small", {}, ` (${message})`))], id, published,
    h("button", { class: "quiet", "aria-label": `Remove ${id}`, onclick: () => remove(id) }, "Remove"),
  ];
  const table = region(h("div", { class: "card flush" }), (/** @type {Page<Schemas["Document"]>} */ page) =>
    page.items.length > 0
      ? pagedTable(["Title", "File", "Published", ""], page, read, cells)
      : empty("No documents yet", "Drop some files above."));
  await refresh();
  const progress = h("div", { role: "status" });
  const add = async (/** @type {File[]} */ files) => {
    try {
      const { refused, warnings } = await upload(name, files, (done) => show(progress, h("p", {}, `Reading file ${done + 1} of ${files.length}…`)));
      show(progress, [...refused.values(), ...warnings].map(failure));
      await refresh();
    } catch (error) {
      show(progress, failure(error));
    }
  };
  const erase = () => confirmThen("Delete this collection?", "Delete",
    () => request(route, { method: "DELETE" }).then(() => (location.hash = "/collections")),
    h("p", {}, "Its documents are erased. Reports keep the sources that they read."));
  return [
    h("div", { class: "title" }, h("h1", { dir: "auto" }, name), h("button", { onclick: erase }, "Delete")),
    dropZone(add), progress, table.element,
  ];
}
