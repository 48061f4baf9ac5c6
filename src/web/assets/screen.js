// An agent's screen. Its changes raise no event in the store, so it is asked for while the tab is in view.

import { one, parse, refusalIn, textOf } from "./dom.js";
import { request } from "./login.js";

const EVERY = 1000;

/** @param {HTMLElement} screen */
export async function followScreen(screen) {
  if (!document.hidden) {
    const { text, isLive } = await look().catch(() => ({ text: "The server does not answer.", isLive: false }));
    // Writing the same text again would clear what the reader has selected.
    if (screen.textContent !== text) screen.textContent = text;
    screen.classList.toggle("problem", !isLive);
  }
  setTimeout(followScreen, EVERY, screen);
}

async function look() {
  const url = one("#agent").dataset.screen;
  if (!url) return { text: "No relay on this machine has its screen.", isLive: false };
  const response = await request(url, { signal: AbortSignal.timeout(20 * EVERY) });
  if (response.ok) return { text: await response.text(), isLive: true };
  return { text: textOf(refusalIn(await parse(response))), isLive: false };
}
