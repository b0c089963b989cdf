// Signing in, with a key or through the company's provider, and out.
import { path, reach, request, storeKey, storedKey } from "./api.js";
import { h, show } from "./dom.js";
import { failure, field, form, reload } from "./parts.js";

/** Nothing unless the service has a provider. */
async function providerButton() {
  const { sign_in_url } = await (await reach("auth/options")).json();
  const onclick = () => {
    // A key that no longer works would be sent in place of the session.
    if (storedKey()) storeKey(null);
    location.assign(sign_in_url + path`?page=${location.hash.slice(1)}`);
  };
  return sign_in_url && [
    h("button", { type: "button", class: "primary", onclick }, "Continue with your company account"),
    h("p", { class: "muted" }, "Or use a key."),
  ];
}

/** Ends the session and forgets the key, in every tab. It throws if the service could not end the session. */
export async function signOut() {
  try {
    await reach("auth/sign-out", { method: "POST" });
  } finally {
    storeKey(null);
  }
}

export function signIn() {
  const provider = h("div");
  providerButton().catch(failure).then((button) => show(provider, button));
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
    provider,
    field("Key", input, "Whoever runs this service makes one with: inquiro keys create --tenant NAME"),
    h("label", { class: "check" }, h("input", { type: "checkbox", name: "remember" }), "Remember it on this device"),
    h("button", { class: "primary" }, "Sign in"));
}
