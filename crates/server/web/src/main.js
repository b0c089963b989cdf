// Picks the page for the address, and keeps the bar above it.
import { ApiError, storedKey, watchSignOut } from "./api.js";
import { askPage } from "./ask.js";
import { forgetAttachments } from "./attachments.js";
import { batchesPage } from "./batches.js";
import { collectionsPage } from "./collections.js";
import { comparePage } from "./compare.js";
import { documentsPage, forgetUploads } from "./documents.js";
import { h, show } from "./dom.js";
import { forgetDrafts } from "./drafts.js";
import { gridPage } from "./grid.js";
import { enterPage, restorePlace, savePlace } from "./history.js";
import { jobPage } from "./job.js";
import { jobsPage } from "./jobs.js";
import { empty, failure, loading, reload } from "./parts.js";
import { hasSession, readRole } from "./role.js";
import { schedulePage, schedulesPage } from "./schedules.js";
import { searchPage } from "./search.js";
import { signIn, signOut as endSession } from "./sign-in.js";

const THEME = "inquiro.theme";

/** @type {[RegExp, View][]} */
const ROUTES = [
  [/^\/?$/, askPage],
  [/^\/jobs$/, jobsPage],
  [/^\/jobs\/([^/]+)\/compare(?:\/([^/]+))?$/, comparePage],
  [/^\/jobs\/([^/]+)(?:\/(research|report))?(?:\/(\d+))?$/, jobPage],
  [/^\/search$/, searchPage],
  [/^\/collections$/, collectionsPage],
  [/^\/collections\/(.+)$/, documentsPage],
  [/^\/tables$/, batchesPage],
  [/^\/tables\/(.+)$/, gridPage],
  [/^\/schedules$/, schedulesPage],
  [/^\/schedules\/(.+)$/, schedulePage],
];

const [main, signOut, theme] = ["main", "#sign-out", "#theme"].map(
  (selector) => /** @type {HTMLElement} */ (document.querySelector(selector)),
);
let visit = new AbortController();
let isShown = false;

/** @param {string} address @param {AbortSignal} signal @returns {Promise<Child>} */
async function pageAt(address, signal) {
  const [route, ...query] = address.split("?");
  try {
    await readRole();
    for (const [pattern, view] of ROUTES) {
      const found = pattern.exec(route);
      if (found) return await view(found.slice(1).map((part) => decodeURIComponent(part ?? "")), signal, new URLSearchParams(query.join("?")));
    }
    return empty("There is no such page", h("a", { href: "#/" }, "Ask a question"));
  } catch (error) {
    if (error instanceof ApiError && error.status === 401) return signIn();
    return h("div", { class: "state" }, failure(error), h("button", { onclick: reload }, "Try again"));
  }
}

async function navigate() {
  visit.abort();
  if (isShown) savePlace();
  isShown = false;
  enterPage();
  const { signal } = (visit = new AbortController());
  const address = location.hash.slice(1);
  document.querySelectorAll("dialog").forEach((dialog) => dialog.close());
  for (const link of document.querySelectorAll(".bar nav a")) {
    link.ariaCurrent = link.getAttribute("href") === `#/${address.split(/[/?]/)[1] ?? ""}` ? "page" : null;
  }
  show(main, loading());
  const page = await pageAt(address, signal);
  if (signal.aborted) return;
  show(main, page);
  signOut.hidden = !storedKey() && !hasSession();
  document.title = [main.querySelector("h1")?.textContent?.slice(0, 80), "inquiro"].filter(Boolean).join(" · ");
  /** @type {HTMLElement} */ (main.querySelector("[autofocus]") ?? main).focus({ preventScroll: true });
  restorePlace();
  isShown = true;
}

/** The next person at this tab must not find what the last one typed or attached. */
function startAfresh() {
  [forgetDrafts, forgetAttachments, forgetUploads].forEach((forget) => forget());
  reload();
}

document.documentElement.dataset.theme = localStorage.getItem(THEME) ?? "";
theme.addEventListener("click", () => {
  const { dataset } = document.documentElement;
  const isDark = dataset.theme ? dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  localStorage.setItem(THEME, (dataset.theme = isDark ? "light" : "dark"));
});
signOut.addEventListener("click", () => endSession().then(startAfresh, (error) => main.prepend(failure(error))));
watchSignOut(startAfresh);
addEventListener("hashchange", navigate);
navigate();
