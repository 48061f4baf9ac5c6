// Forms are sent in the background, so a refusal leaves what was typed in place.

import { all, one, parse, refusalIn, textOf } from "./dom.js";
import { edited } from "./drafts.js";
import { request } from "./login.js";

/** @typedef {{ next: URL, notes: string[] }} Accepted Where the server points, and what else it has to say. */

/**
 * @param {HTMLFormElement} form
 * @param {HTMLElement | null} submitter
 * @returns {Promise<Accepted | undefined>}
 */
export async function send(form, submitter) {
  if (form.ariaBusy || (submitter?.dataset.confirm && !confirm(submitter.dataset.confirm))) return;
  const fields = [...new FormData(form, submitter)]
    .filter(([name]) => !("onlyEdits" in form.dataset) || edited(form).includes(name))
    .map(([name, value]) => [name, String(value)]);
  for (const earlier of [...all("output", form), ...all(".notes")]) earlier.replaceChildren();
  form.ariaBusy = "true";
  try {
    const response = await request(form.action, { method: "POST", body: new URLSearchParams(fields) });
    form.querySelector("div.problem")?.replaceChildren();
    if (response.redirected) return { next: new URL(response.url), notes: [] };
    if (response.ok) {
      const { next, notes } = await response.json();
      return { next: new URL(next, location.href), notes };
    }
    refuse(form, refusalIn(await parse(response)));
    form.querySelector("div.problem")?.toggleAttribute("data-until-login", response.status === 401);
  } catch {
    refuse(form, [new Text("The server did not answer. Check that scratchpad ui is running, then try again.")]);
  } finally {
    form.ariaBusy = null;
  }
}

/**
 * @param {HTMLFormElement} form
 * @param {Node[]} why
 */
function refuse(form, why) {
  const problem = form.querySelector("div.problem");
  if (!problem) return showNotes([textOf(why)]);
  problem.removeAttribute("data-until-login");
  problem.replaceChildren(...why);
  problem.scrollIntoView({ block: "nearest" });
}

/**
 * Under the reply box, or else at the foot of the window, until they are closed or the next form is sent.
 * @param {string[]} notes
 */
export function showNotes(notes) {
  if (notes.length === 0) return;
  const place = one(".notes");
  const close = Object.assign(document.createElement("button"), { type: "button", textContent: "Close" });
  close.onclick = () => place.replaceChildren();
  place.replaceChildren(
    ...notes.map((textContent) => Object.assign(document.createElement("p"), { textContent })),
    close,
  );
}

/**
 * Goes where an accepted form leads, and takes the notes along.
 * @param {Accepted} accepted
 */
export function proceed({ next, notes }) {
  sessionStorage.setItem("accepted", JSON.stringify({ next, notes }));
  location.assign(next);
}

/** On the page that `proceed` went to. */
export function reportAccepted() {
  const { next, notes } = JSON.parse(sessionStorage.getItem("accepted") ?? "{}");
  sessionStorage.removeItem("accepted");
  showNotes(notes ?? []);
  const output = document.querySelector("output");
  // Text that was typed during the save is not saved, and the form says so already.
  if (!output || output.value || next !== location.href) return;
  Object.assign(output, { value: "Saved.", className: "good" }).scrollIntoView({ block: "nearest" });
}
