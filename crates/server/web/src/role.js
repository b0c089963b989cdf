// What the person who is signed in may do. The service enforces it; the pages only leave out what it would refuse.
import { ApiError, get } from "./api.js";

let role = "reader";

export async function readRole() {
  try {
    ({ role } = /** @type {{role: string}} */ (await get("me")));
  } catch (error) {
    // A service with no such route has no roles.
    if (!(error instanceof ApiError && error.status === 404)) throw error;
    role = "admin";
  }
}

export const mayErase = () => role === "admin";
export const mayChange = () => role === "member" || mayErase();
