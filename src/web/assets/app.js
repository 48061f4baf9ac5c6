// Starts whichever page this is, and keeps it up to date.

import { Chat } from "./chat.js";
import { offerOrphanedDrafts } from "./composer.js";
import { all, coalesced, freshPage, one, patch, publishHeight } from "./dom.js";
import { forgetSent, keepDraft, valuesOf } from "./drafts.js";
import { proceed, reportAccepted, send, showNotes } from "./forms.js";
import { onKey } from "./keys.js";
import { listen } from "./live.js";
import { logIn, request } from "./login.js";
import { notifyOf } from "./notify.js";
import { followScreen } from "./screen.js";

/** Changes other than a post to the open pad are gathered for this long, in milliseconds. */
const GATHER = 150;
const UPDATE_AGES = 30_000;
/** @type {[number, string][]} */
const AGE_UNITS = [
  [86_400, "d"],
  [3_600, "h"],
  [60, "m"],
];

logIn();
publishHeight(one(".bar"), "--bar");

const main = document.getElementById("pad");
const chat = main && new Chat(main);
const refresh =
  chat?.refresh ??
  coalesced(async () => {
    if (!document.querySelector("[data-live]")) return;
    const page = await freshPage(await request(location.href));
    if (page) patch(page);
  });

let isGathering = false;
function refreshSoon() {
  if (document.hidden || isGathering) return;
  isGathering = true;
  setTimeout(() => {
    isGathering = false;
    refresh();
  }, GATHER);
}

/** @param {import("./live.js").News} news */
function onNews({ state, pads }) {
  one("#connection").textContent = state;
  one("#connection").dataset.state = state;
  if (state !== "live") return;
  for (const refusal of all("[data-until-login]")) refusal.replaceChildren();
  if (chat && (pads?.includes(chat.pad) ?? true)) refresh();
  else refreshSoon();
}

function updateAges() {
  for (const time of document.querySelectorAll("time")) {
    const seconds = (Date.now() - Date.parse(time.dateTime)) / 1000;
    const unit = AGE_UNITS.find(([length]) => seconds >= length);
    time.textContent = unit ? Math.floor(seconds / unit[0]) + unit[1] : "now";
  }
}

one("#theme").onclick = () => {
  const theme = getComputedStyle(document.body).colorScheme;
  const isDark = theme === "dark" || (theme !== "light" && matchMedia("(prefers-color-scheme: dark)").matches);
  document.documentElement.dataset.theme = isDark ? "light" : "dark";
  localStorage.setItem("theme", document.documentElement.dataset.theme);
};

document.addEventListener("submit", async (event) => {
  const form = event.target;
  if (!(form instanceof HTMLFormElement) || form.method !== "post") return;
  event.preventDefault();
  const sent = valuesOf(form);
  const accepted = await send(form, event.submitter);
  if (!accepted) return;
  if (form === chat?.composer.form) return chat.onSent(accepted, sent);
  if ("keep" in form.dataset) forgetSent(form, sent);
  if (form.dataset.then === "reload") return location.reload();
  if (form.dataset.then !== "refresh") return proceed(accepted);
  showNotes(accepted.notes);
  refresh();
});
document.addEventListener("mouseover", ({ target }) => {
  if (target instanceof HTMLTimeElement) target.title = new Date(target.dateTime).toLocaleString();
});
document.addEventListener("keydown", onKey);
document.addEventListener("visibilitychange", refreshSoon);

const [kept, screen] = [document.querySelector("form[data-keep]"), document.getElementById("screen")];
if (kept instanceof HTMLFormElement) keepDraft(kept);
if (screen) followScreen(screen);
offerOrphanedDrafts();
reportAccepted();
setInterval(updateAges, UPDATE_AGES);
listen(onNews, notifyOf);
