// Keyboard shortcuts. The layout lists them.

import { all, one } from "./dom.js";

/** @param {1 | -1} step */
function move(step) {
  const items = all("article, .row[href], .row a.lead, .agent .heading a");
  const current = items.findIndex((item) => item.contains(document.activeElement));
  const visible = items.filter((item) => {
    const { top, bottom } = item.getBoundingClientRect();
    return bottom > 0 && top < innerHeight;
  });
  const next = current < 0 ? visible.at(step > 0 ? 0 : -1) : items[current + step];
  next?.focus({ preventScroll: true });
  next?.scrollIntoView({ block: "nearest" });
}

function reply() {
  const button = document.activeElement?.closest("article")?.querySelector("[data-reply]");
  if (button instanceof HTMLElement) button.click();
  else all("#reply textarea")[0]?.focus();
}

/** @type {Record<string, () => void>} */
const SHORTCUTS = {
  j: () => move(1),
  k: () => move(-1),
  r: reply,
  o: () => location.assign("/"),
  p: () => location.assign("/pads"),
  "/": () => (one("#search").checkVisibility() ? one("#search").focus() : location.assign("/search")),
  "?": () => one("#keys").togglePopover(),
};

/** @param {KeyboardEvent} event */
export function onKey(event) {
  const { target, key } = event;
  const modified = event.ctrlKey || event.metaKey;
  if (
    target instanceof HTMLInputElement ||
    target instanceof HTMLTextAreaElement ||
    target instanceof HTMLSelectElement
  ) {
    if (key === "Escape") target.blur();
    if (key !== "Enter" || !modified) return;
    event.preventDefault();
    target.form?.requestSubmit();
  } else if (!modified && !event.altKey && SHORTCUTS[key]) {
    event.preventDefault();
    SHORTCUTS[key]();
  }
}
