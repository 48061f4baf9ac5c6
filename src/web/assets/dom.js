// Small helpers over the document and the server's pages.

const FOCUSABLE = "a, button";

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
 * Why the server refused, from the page that it sent.
 * @param {Document} page
 */
export function refusalIn(page) {
  return [...(page.getElementById("problem") ?? page.body).childNodes];
}

/** @param {Node[]} nodes */
export function textOf(nodes) {
  return nodes
    .map((node) => node.textContent)
    .join("")
    .trim();
}

/**
 * A page to update this one from. If the server refuses, the bar says why until it no longer does.
 * @param {Response} response
 */
export async function freshPage(response) {
  const page = await parse(response);
  const text = response.ok ? "" : textOf(refusalIn(page));
  if (one("#stale").textContent !== text) one("#stale").textContent = text;
  return response.ok ? page : undefined;
}

/** @param {HTMLElement} control */
function targetOf(control) {
  return control.getAttribute("href") ?? `${control.closest("form")?.action} ${control.getAttribute("value")}`;
}

/**
 * Replaces each live region that differs in `page`, and keeps the keyboard's place.
 * @param {Document} page
 */
export function patch(page) {
  for (const fresh of all("[data-live]", page)) {
    const shown = document.getElementById(fresh.id);
    if (!shown || shown.isEqualNode(fresh)) continue;
    const focused = all(FOCUSABLE, shown).find((item) => item.matches(":focus"));
    const place = focused ? all(FOCUSABLE, shown).indexOf(focused) : -1;
    shown.replaceWith(fresh);
    if (!focused) continue;
    // If its row has gone, the focus goes to a link nearby: Enter on another row's button would act on that row.
    const items = all(FOCUSABLE, fresh);
    const same = items.find((item) => targetOf(item) === targetOf(focused));
    (same ?? items.slice(0, place + 1).findLast((item) => item.matches("a")))?.focus({ preventScroll: true });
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

/**
 * Keeps a CSS variable at the height of something that stays on the screen, so that the rest can keep clear of it.
 * @param {HTMLElement} element
 * @param {string} variable
 */
export function publishHeight(element, variable) {
  const publish = () => document.documentElement.style.setProperty(variable, `${element.offsetHeight}px`);
  new ResizeObserver(publish).observe(element);
  publish();
}
