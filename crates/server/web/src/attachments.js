// Files that wait for a question. They go into one collection when it is asked, however many tries that takes.
import { all, get, path, request } from "./api.js";
import { collectionName } from "./collections.js";
import { h, show } from "./dom.js";
import { filePicker } from "./files.js";
import { failure, field } from "./parts.js";
import { mayErase } from "./role.js";
import { Upload } from "./upload.js";
import { shorten } from "./words.js";

/** @typedef {import("./files.js").Picked} Picked */

const MAX_CHIPS = 30;

/** Kept here, so that they are still attached after a visit to another page. */
let [upload, collection, isOurs] = [new Upload(), "", false];

export function forgetAttachments() {
  [upload, collection, isOurs] = [new Upload(), "", false];
}

/** After the folder or the first file. @param {Picked[]} files @param {Collection[]} collections */
function suggestedName([{ name }, ...others], collections) {
  const first = [...(name.includes("/") ? name.split("/")[0] : name.replace(/(.)\.\w+$/, "$1"))].slice(0, 70).join("").trim();
  const more = others.filter((other) => !other.name.startsWith(`${first}/`)).length;
  const base = more > 0 ? `${first} and ${more} more` : first;
  let free = base;
  for (let copy = 2; collections.some((own) => own.name === free && own.documents > 0); copy += 1) free = `${base} (${copy})`;
  return free;
}

/** @param {Collection[]} collections */
export function attachments(collections) {
  if (collection && !upload.isRunning && !collections.some(({ name }) => name === collection)) {
    // It was deleted or renamed since the last try, so its files are sent again.
    upload.waiting.unshift(...upload.stored.keys());
    upload.stored.clear();
    collection = "";
  }
  const [chips, account] = [h("ul", { class: "chips" }), h("div", { role: "status" })];
  const name = h("input", { name: "new-collection", dir: "auto", maxlength: 100 });
  const naming = field("Keep them in the collection", name, "If it exists already, its other documents are searched too.");
  const remove = async (/** @type {Picked} */ file) => {
    const id = upload.stored.get(file);
    if (id) await request(path`collections/${collection}/documents/${id}`, { method: "DELETE" });
    upload.stored.delete(file);
    upload.waiting = upload.waiting.filter((other) => other !== file);
    if (upload.waiting.length === 0) upload.interruption = "";
    await dropIfEmpty();
    draw();
  };
  const chip = (/** @type {Picked} */ file) => {
    const isRemovable = !upload.isRunning && (!upload.stored.has(file) || (mayErase() && upload.stored.get(file) != null));
    const onclick = () => remove(file).catch((error) => show(account, upload.account(), failure(error)));
    return h("li", {}, h("bdi", {}, file.name),
      isRemovable && h("button", { type: "button", class: "quiet", "aria-label": `Remove ${file.name}`, onclick }, "✕"));
  };
  const draw = () => {
    const files = [...upload.stored.keys(), ...upload.waiting];
    show(chips, files.slice(0, MAX_CHIPS).map(chip), files.length > MAX_CHIPS && h("li", {}, `and ${files.length - MAX_CHIPS} more`));
    show(account, upload.account());
    [naming.hidden, name.readOnly] = [files.length === 0, upload.stored.size > 0];
    if (files.length > 0) name.placeholder = collection || suggestedName(files, collections);
  };
  const dropIfEmpty = async () => {
    if (!collection || upload.stored.size > 0) return;
    const route = path`collections/${collection}`;
    const isEmpty = isOurs && mayErase() && /** @type {Collection} */ (await get(route)).documents === 0;
    if (isEmpty) await request(route, { method: "DELETE" });
    // One that cannot be deleted is used by the next try.
    if (isEmpty || !isOurs) collection = "";
  };
  /** The collection that holds them, if any does. */
  const store = async () => {
    const own = upload;
    if (own.isRunning) throw new Error("The files are still being read. The question is asked as soon as they are.");
    if (own.waiting.length > 0) {
      if (own.stored.size === 0) {
        collection = collectionName(name.value.trim() || collection || suggestedName(own.waiting, await all("collections")));
        isOurs = (await request(path`collections/${collection}`, { method: "PUT" })).status === 201 || isOurs;
      }
      const refused = own.refusals.length;
      await own.run(collection);
      if (own.interruption) throw new Error("Not every file was sent. Ask again to send the rest.");
      await dropIfEmpty();
      const news = own.refusals.slice(refused);
      if (news.length > 0 && own.stored.size === 0) throw new Error("None of the files could be read.");
      if (news.length > 0) throw new Error(`Ask again to go on without what could not be read: ${shorten(news.join("; "), 200)}`);
    }
    return own.stored.size > 0 ? [collection] : [];
  };
  const add = (/** @type {Picked[]} */ more) => {
    upload.waiting.push(...more);
    draw();
    if (more.length === 0) show(account, upload.account(), failure("That folder holds no files."));
  };
  upload.onChange = draw;
  draw();
  return { element: [filePicker(add), chips, naming, account], add, store };
}
