// What was typed into a form and not yet saved. It stays with its page for as long as the tab is open.

import { all } from "./dom.js";

/** @typedef {Record<string, string | boolean>} Values */

/** @param {HTMLFormElement} form */
function inputs(form) {
  return /** @type {HTMLInputElement[]} */ (all("input[name], textarea", form));
}

/**
 * @param {HTMLFormElement} form
 * @returns {Values}
 */
export function valuesOf(form) {
  return Object.fromEntries(inputs(form).map((it) => [it.name, it.type === "checkbox" ? it.checked : it.value]));
}

/**
 * The names of the fields that differ from what the server sent.
 * @param {HTMLFormElement} form
 */
export function edited(form) {
  const isEdited = (/** @type {HTMLInputElement} */ it) =>
    it.type === "checkbox" ? it.checked !== it.defaultChecked : it.value !== it.defaultValue;
  return inputs(form)
    .filter(isEdited)
    .map((it) => it.name);
}

const KEY = `draft:${location.pathname}${location.search}`;

/**
 * @param {HTMLFormElement} form
 * @param {string[]} names
 */
function store(form, names) {
  const kept = Object.entries(valuesOf(form)).filter(([name]) => names.includes(name));
  if (kept.length > 0) sessionStorage.setItem(KEY, JSON.stringify(Object.fromEntries(kept)));
  else sessionStorage.removeItem(KEY);
}

/** @param {HTMLFormElement} form */
export function keepDraft(form) {
  /** @type {Values} */
  const draft = JSON.parse(sessionStorage.getItem(KEY) ?? "{}");
  for (const input of inputs(form)) {
    const value = draft[input.name];
    if (typeof value === "boolean") input.checked = value;
    else if (value !== undefined) input.value = value;
  }
  const report = () => {
    const output = form.querySelector("output");
    if (!output) return;
    output.value = edited(form).length > 0 ? "Not saved yet." : "";
    output.className = "";
  };
  form.addEventListener("input", () => {
    // The version that an edit started from goes with it, so that it cannot replace a newer one unseen.
    store(form, edited(form).length > 0 ? [...edited(form), "version"] : []);
    report();
  });
  report();
}

/**
 * Keeps only what was typed after the form was sent.
 * @param {HTMLFormElement} form
 * @param {Values} sent
 */
export function forgetSent(form, sent) {
  const now = valuesOf(form);
  store(
    form,
    Object.keys(now).filter((name) => now[name] !== sent[name]),
  );
}
