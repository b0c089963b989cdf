// Errors in the words of the pages. The API names its fields and settings, which a reader has never seen.

/** @type {Record<string, string>} */
const FIELDS = {
  query: "the question", q: "the search", context: "the background", collections: "the list of collections",
  documents: "the list of documents", where: "the filter on metadata", urls: "the list of pages", web: "the list of providers",
  "budget.tokens": "the budget in tokens", "budget.usd": "the budget in dollars", "budget.seconds": "the budget in time",
  created_after: "the first day", created_before: "the last day", status: "the status", stop_reason: "the reason for stopping",
};

/** @param {number} bytes */
function size(bytes) {
  const power = Math.min(3, Math.floor(Math.log2(Math.max(bytes, 1)) / 10));
  return `${Number((bytes / 1024 ** power).toFixed(1))} ${["bytes", "KB", "MB", "GB"][power]}`;
}

/** Each is applied in turn. @type {[RegExp, (all: string, ...parts: string[]) => string][]} */
const REWORDINGS = [
  [/^`query` is empty$/, () => "write a question first"],
  [/^INQUIRO_OFFLINE refuses.*/, () => "this service is offline, so it can search only your own documents"],
  [/needs a model; set INQUIRO_MODEL, or ask a question/, () => "needs a model, and this service has none. You can still ask a question."],
  [/^there is no collection named `.*`$/i, (all) => `${all}. It may have been renamed or deleted.`],
  [/^the plan is at version \d+, not \d+$/i, () => "someone has changed the plan since you opened it"],
  [/^`documents` and `where` choose among.*/, () => "choose a collection before you choose among its documents"],
  [/^(`budget.seconds` must be above 0 and at most) (\d+)/, (_, rule, most) => `${rule} ${Math.floor(Number(most) / 60)} minutes`],
  [/consumes (`[^`]*`), which nothing produces/, (_, name) => `uses ${name}, which no subtask finds`],
  [/has an empty description/, () => "has no question"],
  [/\bthe job is (\w+_\w+)/i, (_, status) => `the job is ${status.replaceAll("_", " ")}`],
  [/^(an item of )?`(?:sources\.)?([\w.]+)`/i, (all, item = "", name) => (Object.hasOwn(FIELDS, name) ? item + FIELDS[name] : all)],
  [/\b(\d{4,}) bytes\b/g, (_, bytes) => size(Number(bytes))],
  [/\b(\d{5,}) (characters|tokens)\b/g, (_, count, unit) => `${Number(count).toLocaleString("en")} ${unit}`],
  [/`([^`]*)`/g, (_, name) => `“${name}”`],
];

/** @param {string} message */
export const inPlainWords = (message) => REWORDINGS.reduce((text, [pattern, words]) => text.replace(pattern, words), message);

/** @param {unknown} error */
export function explain(error) {
  if ([TypeError, SyntaxError, RangeError, ReferenceError].some((kind) => error instanceof kind)) {
    console.error(error);
    return "This page met something that it did not expect. Try again, or reload it.";
  }
  if (error instanceof URIError) return "This address is not complete.";
  // Text that is no error may start with a file's name, whose case matters.
  if (!(error instanceof Error)) return inPlainWords(String(error));
  return inPlainWords(error.message).replace(/^\w/, (first) => first.toUpperCase());
}
