// A pad's page: sections arrive at either end, and the reader stays where they are.

import { Composer } from "./composer.js";
import { all, coalesced, field, freshPage, one, patch, publishHeight } from "./dom.js";
import { showNotes } from "./forms.js";
import { request } from "./login.js";
import { offerWatch } from "./notify.js";

/** This close to the newest section, in pixels, the reader is following along. */
const FOLLOWING = 60;

/** The section that is being answered, and the search that is marked. */
const KEPT_PARAMETERS = ["re", "q", "regexp", "word", "case_sensitive"];

/**
 * Readies the sections of an earlier pad for this one's page, where their numbers mean other sections.
 * @param {Document} page
 */
function disown(page) {
  for (const part of all("article :is(.receipts, [data-reply])", page)) part.remove();
  for (const link of all("[data-jump]", page)) delete link.dataset.jump;
  for (const section of all("article", page)) section.removeAttribute("id");
}

export class Chat {
  thread = one("#thread");
  sections = one("#sections");
  outline = /** @type {HTMLDetailsElement} */ (one("#outline-panel"));
  unseen = one("#unseen");
  unseenCount = 0;
  wantsLater = false;
  wantsOnward = false;
  /** @type {URL | undefined} Where the last post went, if this view does not show it. */
  sentTo;
  /** The links to earlier sections that were followed. Forged headers could lead in a circle. */
  followed = new Set();
  newestFirst = "newestFirst" in this.thread.dataset;
  last = Number(this.thread.dataset.last);
  refresh = coalesced(() => this.update());
  loadEarlier = coalesced(() => this.fetchEarlier());

  /** @param {HTMLElement} main */
  constructor(main) {
    this.pad = main.dataset.pad ?? "";
    this.view = main.dataset.view ?? "";
    this.count = Number(main.dataset.count);
    /** Whether the newest section is on the page, so that the next one belongs beside it. */
    this.isCurrent = !document.getElementById("later");

    const conversation = main.dataset.conversation ?? "";
    this.composer = new Composer(this.pad, conversation);

    offerWatch(one("#watch"), this.pad, conversation);
    publishHeight(one(".chat > header"), "--heading");
    publishHeight(this.composer.form, "--composer");
    // A browser counts what lies under the heading or the box as in view.
    this.thread.addEventListener("focusin", ({ target }) => {
      if (target instanceof Element && target.matches(":focus-visible:not(article)"))
        target.scrollIntoView({ block: "nearest" });
    });
    main.addEventListener("click", (event) => this.onClick(event, main));
    this.outline.ontoggle = this.refresh;
    addEventListener("focus", () => this.wantsOnward && this.refresh());
    addEventListener("scroll", () => this.onScroll(), { passive: true });
    if (!this.jump(this.thread.dataset.at)) this.showNewest();
    this.sections.querySelector(`#s${Number(this.thread.dataset.at)} mark`)?.scrollIntoView({ block: "nearest" });
    if (this.composer.aim.task) this.loadEarlier();
    if (this.composer.aim.re && this.composer.hasText()) this.goOnward();
  }

  /**
   * @param {import("./forms.js").Accepted} accepted
   * @param {import("./drafts.js").Values} sent
   */
  async onSent({ next, notes }, sent) {
    this.composer.onSent(sent);
    const { task } = this.composer.aim;
    if (task) next.searchParams.set("task", task);
    if (next.pathname !== location.pathname || this.view.includes("author=") || !this.isCurrent) this.sentTo = next;
    showNotes(notes);
    await this.refresh();
    this.showNewest();
  }

  goOnward() {
    this.wantsOnward = Boolean(document.getElementById("onward"));
    if (this.wantsOnward) this.refresh();
  }

  /** Catches up, and then moves to where the last post went, or to the pad that continues this one. */
  async update() {
    const { aim } = this.composer;
    if (!this.sentTo) await this.catchUp();
    const link = document.getElementById("onward");
    // The draft of an answer moves with its tab, so it is left to the tab in which it is being typed.
    const mayMove = this.wantsOnward && (document.hasFocus() || !aim.re || !this.composer.hasText());
    const next = this.sentTo ?? (mayMove && link instanceof HTMLAnchorElement && new URL(link.href));
    const page = next && (await freshPage(await request(next)));
    // A post that is on its way leads there by itself.
    if (!next || !page || this.composer.form.ariaBusy) return;
    if (aim === this.composer.aim) this.become(page, next);
    else this.refresh();
  }

  /**
   * Shows another view of the conversation around the same box. Loading it would drop the keys that are being typed.
   * @param {Document} page
   * @param {URL} address
   */
  become(page, address) {
    const [main, thread] = [one("#pad", page), one("#thread", page)];
    Object.assign(one("#pad").dataset, main.dataset);
    this.pad = main.dataset.pad ?? "";
    this.view = main.dataset.view ?? "";
    this.count = Number(main.dataset.count);
    this.last = Number(thread.dataset.last);
    this.newestFirst = this.thread.toggleAttribute("data-newest-first", "newestFirst" in thread.dataset);
    this.sentTo = undefined;
    this.wantsOnward = false;
    this.isCurrent = true;
    this.followed.clear();
    history.replaceState(null, "", address);
    this.composer.moveTo(this.pad, address.searchParams.get("re") ?? "");
    this.thread.replaceChildren(...thread.childNodes);
    this.sections = one("#sections");
    one("#more-panel").replaceWith(one("#more-panel", page));
    patch(page);
    this.composer.hintAddressees();
    this.showNewest();
    if (this.composer.aim.task) this.loadEarlier();
    // News of this pad was passed over until now.
    this.refresh();
  }

  /**
   * @param {MouseEvent} event
   * @param {HTMLElement} main
   */
  onClick(event, main) {
    const control = event.target instanceof Element && event.target.closest("a, button");
    if (!(control instanceof HTMLElement) || event.ctrlKey || event.metaKey) return;
    if (control.id === "details" || control.dataset.jump) {
      const opens = control.id === "details" && !main.classList.contains("side-open");
      one("#details").ariaExpanded = String(main.classList.toggle("side-open", opens));
    }
    if (control.dataset.reply) {
      this.composer.answer(control.dataset.reply);
      field(this.composer.form, "content").focus();
    } else if (control.id === "onward") {
      event.preventDefault();
      this.goOnward();
    } else if (control === this.unseen) {
      this.showNewest();
    } else if (control.matches(".more")) {
      event.preventDefault();
      if (control.id === "earlier") this.loadEarlier();
      else this.loadLater();
    } else if (this.jump(control.dataset.jump)) {
      event.preventDefault();
    }
  }

  onScroll() {
    if (this.isFollowing()) this.countUnseen(0);
    const earlier = document.getElementById("earlier")?.getBoundingClientRect();
    if (earlier && earlier.bottom > 0 && earlier.top < innerHeight) this.loadEarlier();
  }

  /**
   * @param {string | undefined} n
   * @returns Whether that section is on the page.
   */
  jump(n) {
    const section = document.getElementById(`s${n}`);
    section?.focus({ preventScroll: true });
    section?.scrollIntoView();
    return Boolean(section);
  }

  isFollowing() {
    const distance = this.newestFirst ? scrollY : document.documentElement.scrollHeight - innerHeight - scrollY;
    return distance < FOLLOWING;
  }

  showNewest() {
    scrollTo(0, this.newestFirst ? 0 : document.documentElement.scrollHeight);
    this.countUnseen(0);
  }

  /** @param {number} count */
  countUnseen(count) {
    this.unseenCount = count;
    this.unseen.hidden = count === 0;
    this.unseen.textContent = `${count} new ${this.newestFirst ? "↑" : "↓"}`;
  }

  /** @param {() => void} change Alters the page around what is being read. */
  keepingPlace(change) {
    const anchor = all("article").find((section) => section.getBoundingClientRect().bottom > innerHeight / 4);
    const before = anchor?.getBoundingClientRect().top ?? 0;
    change();
    scrollBy(0, (anchor?.getBoundingClientRect().top ?? 0) - before);
  }

  /**
   * Moves the sections of `page` to one end of this one, with its link to yet more.
   * @param {Document} page
   * @param {"earlier" | "later"} end
   */
  take(page, end) {
    const sections = all("article", page);
    if (sections.length > 0) this.sections.querySelector(":scope > .empty")?.remove();
    this.sections[(end === "later") === this.newestFirst ? "prepend" : "append"](...sections);
    document.getElementById(end)?.remove();
    this.sections[end === "later" ? "after" : "before"](page.getElementById(end) ?? "");
  }

  async fetchEarlier() {
    const link = document.getElementById("earlier");
    if (!(link instanceof HTMLAnchorElement) || this.followed.has(link.href)) return;
    const page = await freshPage(await request(link.href));
    if (!page || !link.isConnected) return;
    this.followed.add(link.href);
    if (one("#pad", page).dataset.pad !== this.pad) disown(page);
    this.keepingPlace(() => this.take(page, "earlier"));
    // A task's history is short, and may be spread over several pads.
    if (this.composer.aim.task) this.loadEarlier();
  }

  loadLater() {
    this.wantsLater = true;
    this.refresh();
  }

  /** Fetches what came after the last section shown, and the receipts that can still change. */
  async catchUp() {
    const unsettled = all("article:has(.receipts > :not([data-state=read]))").map((section) =>
      Number(section.dataset.n),
    );
    const receipts = Math.min(this.last, ...unsettled);
    const asked = new URL(
      `${this.view}after=${this.last}&receipts=${receipts}&outline=${this.outline.open}`,
      location.href,
    );
    for (const [name, value] of new URLSearchParams(location.search)) {
      if (KEPT_PARAMETERS.includes(name)) asked.searchParams.set(name, value);
    }
    const page = await freshPage(await request(asked));
    if (!page) return;
    const count = Number(one("#pad", page).dataset.count);
    // The file was edited by hand, so the sections shown may not be in it.
    if (count < this.count) return location.reload();
    this.count = count;

    const arrived = all("article", page);
    const follows = this.isCurrent && this.isFollowing();
    const wasContinued = Boolean(document.getElementById("onward"));
    this.keepingPlace(() => {
      if (this.isCurrent || this.wantsLater) {
        this.last = Number(one("#thread", page).dataset.last);
        this.take(page, "later");
      }
      patch(page);
    });
    this.wantsLater = false;
    const hasMore = Boolean(document.getElementById("later"));
    if (!wasContinued && document.getElementById("onward")) this.wantsOnward = follows || this.composer.hasText();
    if (follows) this.follow(arrived[0]);
    if (this.isCurrent && !this.isFollowing()) this.countUnseen(this.unseenCount + arrived.length);
    if (this.isCurrent && hasMore) this.refresh();
    this.isCurrent ||= !hasMore;
  }

  /** @param {HTMLElement | undefined} first The first new section, whose start stays in view however long it is. */
  follow(first) {
    this.showNewest();
    if (first && !this.newestFirst && first.getBoundingClientRect().top < 0) first.scrollIntoView();
  }
}
