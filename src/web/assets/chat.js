// A pad's page: sections arrive at either end, and the reader stays where they are.

import { all, coalesced, field, one, parse, patch } from "./dom.js";
import { proceed } from "./forms.js";
import { request } from "./login.js";
import { offerWatch } from "./notify.js";

/** This close to the newest section, in pixels, the reader is following along. */
const FOLLOWING = 60;
const DRAFT_FIELDS = ["content", "title", "to", "re"];

export class Chat {
  thread = one("#thread");
  sections = one("#sections");
  form = /** @type {HTMLFormElement} */ (one("#reply"));
  outline = /** @type {HTMLDetailsElement} */ (one("#outline-panel"));
  unseen = one("#unseen");
  unseenCount = 0;
  wantsLater = false;
  newestFirst = "newestFirst" in this.thread.dataset;
  last = Number(this.thread.dataset.last);
  refresh = coalesced(() => this.catchUp());
  loadEarlier = coalesced(() => this.fetchEarlier());

  /** @param {HTMLElement} main */
  constructor(main) {
    this.pad = main.dataset.pad ?? "";
    this.view = main.dataset.view ?? "";
    this.count = Number(main.dataset.count);
    /** Whether the newest section is on the page, so that the next one belongs beside it. */
    this.isCurrent = !document.getElementById("later");

    offerWatch(one("#watch"), this.pad);
    this.keepDraft();
    main.addEventListener("click", (event) => this.onClick(event, main));
    this.outline.ontoggle = this.refresh;
    addEventListener("scroll", () => this.onScroll(), { passive: true });
    if (!this.jump(this.thread.dataset.at)) this.showNewest();
  }

  keepDraft() {
    for (const name of DRAFT_FIELDS) {
      const [input, key] = [field(this.form, name), `draft:${this.pad}:${name}`];
      input.value ||= sessionStorage.getItem(key) ?? "";
      input.oninput = () => sessionStorage.setItem(key, input.value);
    }
  }

  /**
   * @param {string} name
   * @param {string} value
   */
  fill(name, value) {
    field(this.form, name).value = value;
    field(this.form, name).dispatchEvent(new Event("input"));
  }

  /** @param {URL} next Where the reply is. */
  async onSent(next) {
    for (const name of DRAFT_FIELDS) this.fill(name, "");
    const isFiltered = /author=|task=/.test(this.view);
    if (next.pathname !== location.pathname || isFiltered || !this.isCurrent) return proceed(next);
    await this.refresh();
    this.showNewest();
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
      this.fill("re", control.dataset.reply);
      field(this.form, "content").focus();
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
    if (!(link instanceof HTMLAnchorElement)) return;
    const response = await request(link.href);
    const page = await parse(response);
    if (response.ok) this.keepingPlace(() => this.take(page, "earlier"));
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
    const response = await request(`${this.view}after=${this.last}&receipts=${receipts}&outline=${this.outline.open}`);
    const page = await parse(response);
    if (!response.ok) {
      one("#turn").textContent = page.querySelector("#problem, h1")?.textContent ?? "";
      return;
    }
    const count = Number(one("#pad", page).dataset.count);
    // The file was edited by hand, so the sections shown may not be in it.
    if (count < this.count) return location.reload();
    this.count = count;

    const arrived = all("article", page);
    const follows = this.isCurrent && this.isFollowing();
    this.keepingPlace(() => {
      if (this.isCurrent || this.wantsLater) {
        this.last = Number(one("#thread", page).dataset.last);
        this.take(page, "later");
      }
      patch(page);
    });
    this.wantsLater = false;
    const hasMore = Boolean(document.getElementById("later"));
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
