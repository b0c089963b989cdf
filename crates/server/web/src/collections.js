// The list of collections.
import { all, get, path, request } from "./api.js";
import { h } from "./dom.js";
import { confirmThen, empty, form, list } from "./parts.js";
import { mayChange, mayErase } from "./role.js";
import { liveTable } from "./table.js";
import { counted, moment } from "./words.js";

/** Refuses the names that an address cannot hold. @param {unknown} typed */
export function collectionName(typed) {
  const name = String(typed).trim();
  if (/^\.{0,2}$/.test(name)) throw new Error("Give the collection a name.");
  return name;
}

/** @param {FormData} data */
async function create(data) {
  const route = path`collections/${collectionName(data.get("name"))}`;
  await request(route, { method: "PUT" });
  location.hash = `/${route}`;
}

/** @param {() => Promise<void>} refresh */
async function offerToTidy(refresh) {
  const unused = /** @type {Collection[]} */ (await all("collections")).filter(({ documents }) => documents === 0).map(({ name }) => name);
  if (unused.length === 0) throw new Error("No collection is empty.");
  const shown = list(unused);
  const erase = async () => {
    for (; unused.length > 0; unused.shift()) {
      const route = path`collections/${unused[0]}`;
      // Someone may have added to it while the question was open.
      if (/** @type {Collection} */ (await get(route)).documents === 0) await request(route, { method: "DELETE" });
    }
    await refresh();
  };
  confirmThen(`Delete ${counted(unused.length, "empty collection")}?`, "Delete", erase, shown);
}

/** @type {View} */
export async function collectionsPage(_, signal) {
  const cells = (/** @type {Collection} */ { name, documents, created_at }) => [
    h("a", { href: path`#/collections/${name}`, dir: "auto", "data-key": `collection-${name}` }, name),
    h("span", { class: documents === 0 && "unused" }, documents === 0 ? "Empty" : counted(documents, "document")), moment(created_at),
  ];
  const table = await liveTable({
    columns: ["Name", "Holds", "Created"], route: () => "collections", key: ({ name }) => name, cells, seconds: 10,
    whenEmpty: () => empty("No collections yet", "A collection is a set of your own documents that a question can be asked of."),
  }, signal);
  return h("div", { class: "collections" },
    h("div", { class: "title" }, h("h1", {}, "Collections"),
      mayChange() && form({ class: "buttons", "data-draft": "new collection" }, create,
        h("input", { name: "name", required: true, maxlength: 100, dir: "auto", "aria-label": "Name", placeholder: "Name of a new collection" }),
        h("button", { class: "primary" }, "Create"))),
    table.element,
    mayErase() && form({ class: "tidy" }, () => offerToTidy(table.refresh), h("button", {}, "Delete the empty ones")));
}
