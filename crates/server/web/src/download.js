// Saving what the API returns. A plain link could not send the key.
import { request } from "./api.js";
import { h } from "./dom.js";

/** @param {string} route @param {string} name */
export async function download(route, name) {
  const href = URL.createObjectURL(await (await request(route)).blob());
  h("a", { href, download: name }).click();
  URL.revokeObjectURL(href);
}
