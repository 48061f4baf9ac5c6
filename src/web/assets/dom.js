// Small helpers over the document and the server's pages.

/**
 * An element that the page's template always has.
 * @param {string} selector
 * @param {ParentNode} root
 */
export function one(selector, root = document) {
  const found = root.querySelector(selector);
  if (!(found instanceof HTMLElement)) throw new Error(`the page has no ${selector}`);
  return found;
}

/**
 * @param {string} selector
 * @param {ParentNode} root
 */
export function all(selector, root = document) {
  return [...root.querySelectorAll(selector)].filter((found) => found instanceof HTMLElement);
}

/**
 * @param {HTMLFormElement} form
 * @param {string} name
 */
export function field(form, name) {
  return /** @type {HTMLInputElement} */ (one(`[name="${name}"]`, form));
}

/** @param {Response} response */
export async function parse(response) {
  return new DOMParser().parseFromString(await response.text(), "text/html");
}

/**
 * Replaces each live region that differs in `page`, and keeps the keyboard's place.
 * @param {Document} page
 */
export function patch(page) {
  for (const fresh of all("[data-live]", page)) {
    const shown = document.getElementById(fresh.id);
    if (!shown || shown.isEqualNode(fresh)) continue;
    const focused = all("a, [tabindex]", shown).findIndex((item) => item.matches(":focus"));
    shown.replaceWith(fresh);
    all("a, [tabindex]", fresh)[focused]?.focus({ preventScroll: true });
  }
  document.title = page.title;
}

/**
 * Makes `work` run once at a time. Calls that come while it runs make it run once more.
 * @param {() => Promise<void>} work
 */
export function coalesced(work) {
  let running = Promise.resolve();
  let queued = false;
  return () => {
    if (!queued) {
      queued = true;
      const start = () => {
        queued = false;
        return work();
      };
      // A lost server shows in the bar, and reconnecting runs the work again.
      running = running.then(start).catch(console.warn);
    }
    return running;
  };
}
