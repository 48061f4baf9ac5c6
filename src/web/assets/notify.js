// Browser notifications for the pads that the person has asked about.

import { request } from "./login.js";

const PREFIX = "watch:";

/**
 * @param {HTMLElement} button
 * @param {string} pad
 */
export function offerWatch(button, pad) {
  const key = PREFIX + pad;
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
      localStorage.setItem(key, String((await latest(pad)).count));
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
 * @returns {Promise<{ count: number, title: string, author: string, mine: boolean }>}
 */
async function latest(pad) {
  return (await request(`/pads/${pad}/latest`)).json();
}

/** @param {import("./live.js").Pads} changed */
export async function notifyOf(changed) {
  for (const key of Object.keys(localStorage).filter((name) => name.startsWith(PREFIX))) {
    const pad = key.slice(PREFIX.length);
    if (changed && !changed.includes(pad)) continue;
    const { count, title, author, mine } = await latest(pad);
    if (!(key in localStorage) || count <= Number(localStorage.getItem(key))) continue;
    localStorage.setItem(key, String(count));
    if (mine) continue;
    const body = author ? `${author} posted §${count}` : `§${count} is new`;
    new Notification(title || pad, { body, tag: `${pad}:${count}` }).onclick = () => window.open(`/pads/${pad}`, pad);
  }
}
