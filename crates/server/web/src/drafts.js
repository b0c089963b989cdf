// What was typed and not yet sent. It lasts as long as the tab, or until someone signs out.

const PREFIX = "inquiro.draft.";

/** @param {string} key */
export const readDraft = (key) => sessionStorage.getItem(PREFIX + key);

/** @param {string} key @param {string | null} text null forgets it */
export function saveDraft(key, text) {
  try {
    if (text == null) sessionStorage.removeItem(PREFIX + key);
    else sessionStorage.setItem(PREFIX + key, text);
  } catch {
    // A full store must not stop the typing, which is still on the page.
  }
}

export const forgetDrafts = () =>
  Object.keys(sessionStorage).filter((key) => key.startsWith(PREFIX)).forEach((key) => sessionStorage.removeItem(key));

/** @param {HTMLFormElement} form */
const controls = (form) => /** @type {HTMLInputElement[]} */ ([...form.querySelectorAll("[name]:not([type=password], [type=file])")]);

/** @param {HTMLInputElement} control */
const isTicked = ({ type }) => type === "checkbox" || type === "radio";

/** @param {HTMLFormElement} form */
export const valuesOf = (form) =>
  new URLSearchParams(controls(form).filter((own) => own.checked || !isTicked(own)).map(({ name, value }) => [name, value]));

/** @param {HTMLFormElement} form @param {URLSearchParams} values */
export function fill(form, values) {
  for (const control of controls(form).filter(({ disabled }) => !disabled)) {
    const isChosen = values.getAll(control.name).includes(control.value);
    if (control.type === "checkbox") control.checked = isChosen;
    else if (control.type === "radio") control.checked ||= isChosen;
    else control.value = values.get(control.name) ?? control.value;
    // A value that cannot be seen would be a surprise.
    if (!isTicked(control) && control.value) control.closest("details")?.setAttribute("open", "");
  }
}

/** Puts back what the form held, and saves it as it changes. @param {HTMLFormElement} form @param {string} key */
export function keepDraft(form, key) {
  const saved = readDraft(key);
  if (saved != null) fill(form, new URLSearchParams(saved));
  form.addEventListener("input", () => saveDraft(key, String(valuesOf(form))));
}
