// The login. Its secrets stay in localStorage, which belongs to one port; a cookie would go to every port.

const TOKEN = "token";
/** Made when this browser first unlocks or creates a pad. The server ties what is unlocked to it. */
const BROWSER_KEY = "browser-key";
/** The page that was last refused for want of a login, and when. The link then leads there. */
const WANTED = "wanted";
const WANTED_FOR = 15 * 60_000;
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
  if (/\/(unlock|new)$/.test(String(url)) && !localStorage.getItem(BROWSER_KEY)) {
    localStorage.setItem(BROWSER_KEY, crypto.randomUUID());
  }
  return fetch(url, { ...options, mode: "same-origin", headers: credentials() });
}

export function openEvents() {
  return new EventSource(`${EVENTS}?t=${localStorage.getItem(TOKEN) ?? ""}`);
}

/** @param {() => void} then Called when another tab has logged in. */
export function onNewLogin(then) {
  addEventListener("storage", ({ key }) => key === TOKEN && then());
}

function isRefused() {
  return document.body.dataset.place === "login";
}

/** Keeps the link's token, and replaces what the browser was given without credentials by the real page. */
export function logIn() {
  const isLink = location.pathname === "/" && location.search.startsWith("?t=");
  // Only a token that the server took is kept, or any site could log this browser out with a link.
  if (isLink && !isRefused()) {
    localStorage.setItem(TOKEN, location.search.slice("?t=".length));
    const { href, at } = JSON.parse(localStorage.getItem(WANTED) ?? "{}");
    localStorage.removeItem(WANTED);
    if (Date.now() - at < WANTED_FOR) return location.replace(href);
  }
  if (isLink) history.replaceState(null, "", "/");
  // The event stream never ends, so it cannot be waited for.
  if (location.pathname === EVENTS) return;
  if (localStorage.getItem(isRefused() ? TOKEN : BROWSER_KEY)) loadAgain();
  if (!isRefused()) return;
  if (!isLink) localStorage.setItem(WANTED, JSON.stringify({ href: location.href, at: Date.now() }));
  onNewLogin(() => location.reload());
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
