// The report. Its text is the HTML export's, so there is one renderer; here its citations open their sources.
import { get, path, request } from "./api.js";
import { h } from "./dom.js";
import { download } from "./download.js";
import { place } from "./history.js";
import { card, form, list, pill } from "./parts.js";
import { mayChange } from "./role.js";
import { shareCard } from "./share.js";
import { openSource } from "./source.js";
import { asText, counted, plain } from "./words.js";

const EXPORTS = [["pdf", "PDF", "pdf"], ["markdown", "Markdown", "md"], ["docx", "Word", "docx"], ["html", "HTML", "html"]];
const SHEETS = [["csv", "CSV", "csv"], ["xlsx", "Excel", "xlsx"]];

/** @param {string} id @param {string[][]} formats */
function downloads(id, formats) {
  const save = (/** @type {FormData} */ _, /** @type {string | null} */ format) => {
    const [name, , extension] = formats.find(([name]) => name === format) ?? formats[0];
    return download(path`jobs/${id}/report?format=${name}`, `report-${id.slice(-8)}.${extension}`);
  };
  return form({ class: "buttons" }, save, formats.map(([value, label]) => h("button", { value }, label)));
}

/** @param {JobReport} report */
function outputFields({ output, output_fields }) {
  const valueAt = (/** @type {string} */ pointer) => pointer.split("/").slice(1)
    .reduce((/** @type {any} */ value, key) => value?.[key.replaceAll("~1", "/").replaceAll("~0", "~")], output);
  // A list of objects is a table in the text.
  const plainFields = Object.entries(output_fields).filter(([pointer]) => !/\/\d+\//.test(pointer));
  const shown = (/** @type {any} */ value) => (typeof value?.[0] === "object" ? counted(value.length, "row") : asText(value));
  return list(plainFields.map(([pointer, { status, citations }]) => [
    h("code", {}, pointer.slice(1)), " ", status === "found" ? shown(valueAt(pointer)) : plain(status),
    citations.map((id) => h("a", { class: "cite", href: `#cite-${id}` }, String(id))),
  ]));
}

/** @param {JobReport} report */
function summary({ confidence, confidence_reason, claims, gaps, conflicts, removed_claims }) {
  const reasoned = claims.filter(({ kind }) => kind !== "fact").length;
  /** @type {[number, string, string][]} */
  const counts = [
    [claims.length - reasoned, "cited fact", "fact"], [reasoned, "reasoned claim", "inference"],
    [conflicts.length, "conflict", "conflicts"], [gaps.length, "gap", "gaps"], [removed_claims.length, "removed claim", "removed"],
  ];
  return [
    pill({ high: "done", medium: "queued", low: "unanswered" }[confidence], `${plain(confidence)} confidence`),
    confidence_reason && h("p", { class: "why", dir: "auto" }, confidence_reason.message),
    h("ul", { class: "key" }, counts.map(([count, noun, kind]) => count > 0 && h("li", { class: kind }, counted(count, noun)))),
  ];
}

/**
 * @param {Job} job @param {number} cited the citation to open at once, if any @param {AbortSignal} signal
 * @param {...Child} below what follows the text
 */
export async function reportView({ id, query }, cited, signal, ...below) {
  /** @type {[JobReport, string]} */
  const [report, html] = await Promise.all([
    get(path`jobs/${id}/report`),
    request(path`jobs/${id}/report?format=html`).then((reply) => reply.text()),
  ]);
  const article = new DOMParser().parseFromString(html, "text/html").querySelector("article");
  // The page is headed by the question already.
  const asked = query.replace(/[\s\p{Cc}]+/gu, " ").trim();
  if (asked.startsWith(report.title?.replace(/…$/, "") ?? "")) article?.querySelector("h1")?.remove();
  article?.querySelectorAll("a[href^=http]").forEach((link) => link.setAttribute("target", "_blank"));
  const open = (/** @type {number} */ number) => {
    const citation = report.citations.find((own) => own.id === number);
    if (citation) openSource(id, citation.source_id, citation, `Citation ${number}`);
  };
  const onclick = (/** @type {MouseEvent} */ event) => {
    const link = /** @type {Element} */ (event.target).closest("a.cite");
    if (!link || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    open(Number(link.textContent));
  };
  const removed = report.removed_claims.map(({ text, message }) => [h("s", {}, text), h("small", {}, ` Removed because ${message}.`)]);
  const view = h("div", { class: "reading", onclick },
    h("div", { class: "text" },
      h("div", { class: "card" }, article,
        removed.length > 0 && h("section", { class: "removed" }, h("h2", {}, "Removed claims"), list(removed))),
      below),
    h("aside", {},
      card("In this report", summary(report)),
      report.output && card("Output", outputFields(report)),
      card("Download", downloads(id, report.output || report.tables.length > 0 ? [...EXPORTS, ...SHEETS] : EXPORTS)),
      mayChange() && shareCard(id)));
  view.querySelectorAll("a.cite").forEach((link) => link.setAttribute("href", path`#/jobs/${id}/report/${link.textContent ?? ""}`));
  // Back and Forward return to the text, not to the citation that its address once opened.
  if (!signal.aborted && !place().hasOpenedCitation) {
    place().hasOpenedCitation = true;
    open(cited);
  }
  return view;
}
