// Forms are sent in the background, so a refusal leaves what was typed in place.

import { one, parse } from "./dom.js";
import { request } from "./login.js";

/**
 * @param {HTMLFormElement} form
 * @param {HTMLElement | null} submitter
 * @returns {Promise<URL | undefined>} Where the server points next, if it accepted the form.
 */
export async function send(form, submitter) {
  if (form.ariaBusy || (form.dataset.confirm && !confirm(form.dataset.confirm))) return;
  const fields = [...new FormData(form, submitter)].map(([name, value]) => [name, String(value)]);
  const problem = one("div.problem", form);
  form.ariaBusy = "true";
  try {
    const response = await request(form.action, { method: "POST", body: new URLSearchParams(fields) });
    problem.replaceChildren();
    if (response.ok || response.redirected) return new URL(response.url);
    const page = await parse(response);
    problem.append(...(page.getElementById("problem")?.childNodes ?? [page.body.textContent ?? ""]));
  } catch {
    problem.textContent = "The server did not answer. Check that scratchpad ui is running, then try again.";
  } finally {
    form.ariaBusy = null;
  }
}

/**
 * Goes where an accepted form leads. If that is this page, it will say that the form was saved.
 * @param {URL} next
 */
export function proceed(next) {
  if (next.href === location.href) sessionStorage.setItem("saved", "yes");
  location.assign(next);
}

export function reportSaved() {
  const output = document.querySelector("output");
  if (output && sessionStorage.getItem("saved")) output.value = "Saved.";
  sessionStorage.removeItem("saved");
}
