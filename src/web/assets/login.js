// The login. Its secrets stay in localStorage, which belongs to one port; a cookie would go to every port.

const TOKEN = "token";
/** Made when this browser first unlocks a pad. The server ties what is unlocked to it. */
const BROWSER_KEY = "browser-key";
const EVENTS = "/events";

function credentials() {
  const [token, key] = [localStorage.getItem(TOKEN), localStorage.getItem(BROWSER_KEY)];
  return { ...(token && { Authorization: `Bearer ${token}` }), ...(key && { "Scratchpad-Browser": key }) };
}

/**
 * `fetch`, logged in.
 * @param {string | URL} url
 * @param {RequestInit} [options]
 */
export function request(url, options) {
  if (String(url).endsWith("/unlock") && !localStorage.getItem(BROWSER_KEY)) {
    localStorage.setItem(BROWSER_KEY, crypto.randomUUID());
  }
  return fetch(url, { ...options, mode: "same-origin", headers: credentials() });
}

export function openEvents() {
  return new EventSource(`${EVENTS}?t=${localStorage.getItem(TOKEN) ?? ""}`);
}

/** Keeps the link's token, and replaces what the browser was given without credentials by the real page. */
export function logIn() {
  const wasRefused = document.body.dataset.place === "login";
  if (location.pathname === "/" && location.search.startsWith("?t=")) {
    // Only a token that the server took is kept, or any site could log this browser out with a link.
    if (!wasRefused) localStorage.setItem(TOKEN, location.search.slice("?t=".length));
    history.replaceState(null, "", "/");
  }
  // The event stream never ends, so it cannot be waited for.
  if (localStorage.getItem(wasRefused ? TOKEN : BROWSER_KEY) && location.pathname !== EVENTS) loadAgain();
}

/** Synchronous, so that the page is whole before it is first painted, scrolled or typed into. */
function loadAgain() {
  const again = new XMLHttpRequest();
  again.open("GET", location.href, false);
  for (const [name, value] of Object.entries(credentials())) again.setRequestHeader(name, value);
  again.send();
  if (!again.getResponseHeader("Content-Type")?.startsWith("text/html")) {
    document.querySelector("main")?.replaceChildren(again.responseText);
    return;
  }
  const page = new DOMParser().parseFromString(again.responseText, "text/html");
  page.querySelector("noscript")?.remove();
  document.title = page.title;
  document.body = page.body;
}
