import { request, storeKey } from "./api.js";
import { h } from "./dom.js";
import { field, form, reload } from "./parts.js";

export function signIn() {
  const check = async (/** @type {FormData} */ data) => {
    const key = String(data.get("key")).trim();
    if (!/^[!-~]+$/.test(key)) throw new Error("That is not a key: it holds a space or an unusual character.");
    await request("jobs?limit=1", { headers: { Authorization: `Bearer ${key}` } });
    storeKey(key, data.has("remember"));
    reload();
  };
  const input = h("input", { name: "key", type: "password", required: true, autofocus: true });
  return form({ class: "card sign-in" }, check,
    h("h1", {}, "Sign in"),
    field("Key", input, "Whoever runs this service makes one with: inquiro keys create --tenant NAME"),
    h("label", { class: "check" }, h("input", { type: "checkbox", name: "remember" }), "Remember it on this device"),
    h("button", { class: "primary" }, "Sign in"));
}
