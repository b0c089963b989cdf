// What the person who is signed in may do. The service enforces it; the pages only leave out what it would refuse.
import { ApiError, get } from "./api.js";

/** @type {Pick<Reply<"Identity">, "role" | "name">} */
const NOBODY = { role: "reader", name: null };
let me = NOBODY;

export async function readRole() {
  try {
    me = await get("me");
  } catch (error) {
    if (error instanceof ApiError && error.status === 401) me = NOBODY;
    throw error;
  }
}

export const mayErase = () => me.role === "admin";
export const mayChange = () => me.role === "member" || mayErase();
/** Only someone who came through the identity provider has a name. */
export const hasSession = () => me.name != null;
