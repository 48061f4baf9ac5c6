// Browser notifications for the conversations that the person has asked about.
// Each is kept under its first pad, as the count of sections and then the pad that was last seen to take posts.

import { request } from "./login.js";

const PREFIX = "watch:";

/**
 * @param {HTMLElement} button
 * @param {string} pad
 * @param {string} conversation
 */
export function offerWatch(button, pad, conversation) {
  const key = PREFIX + conversation;
  const show = () => {
    const watching = key in localStorage;
    button.ariaPressed = String(watching);
    button.textContent = watching ? "Notifying" : "Notify me";
  };
  button.hidden = !("Notification" in window);
  button.onclick = async () => {
    if (key in localStorage) {
      localStorage.removeItem(key);
    } else if ((await Notification.requestPermission()) === "granted") {
      const now = await latest(pad);
      localStorage.setItem(key, `${now.count} ${now.pad}`);
    } else {
      button.textContent = "Blocked by the browser";
      return;
    }
    show();
  };
  show();
}

/**
 * @param {string} pad
 * @returns {Promise<{ pad: string, count: number, title: string, author: string, mine: boolean }>}
 */
async function latest(pad) {
  return (await request(`/pads/${pad}/latest`)).json();
}

/** @param {import("./live.js").Pads} changed */
export async function notifyOf(changed) {
  for (const key of Object.keys(localStorage).filter((name) => name.startsWith(PREFIX))) {
    const known = localStorage.getItem(key)?.split(" ")[1] ?? key.slice(PREFIX.length);
    if (changed && !changed.includes(known)) continue;
    // A pad that has been deleted must not silence the others.
    const now = await latest(known).catch(() => undefined);
    if (!now || !(key in localStorage) || localStorage.getItem(key) === `${now.count} ${now.pad}`) continue;
    const { pad, count, title, author, mine } = now;
    localStorage.setItem(key, `${count} ${pad}`);
    if (mine) continue;
    const body = author ? `${author} posted §${count}` : `§${count} is new`;
    new Notification(title || pad, { body, tag: `${pad}:${count}` }).onclick = () => window.open(`/pads/${pad}`, pad);
  }
}
