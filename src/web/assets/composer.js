// The box under a pad. Each question and each task has a draft of its own, which follows the pad into its successor.
// Tabs that show the same draft mirror each other.

import { field, one } from "./dom.js";

const TEXTS = ["content", "title", "to"];

/** @typedef {{ pad: string, task: string, re: string }} Aim What a draft answers. `task` and `re` may be empty. */
/** @typedef {{ aim: Aim, act: string, re?: string, texts: Record<string, string> }} Draft `re` is as typed. */

/**
 * @param {string} key
 * @returns {Draft | null}
 */
function stored(key) {
  return JSON.parse(localStorage.getItem(key) ?? "null");
}

/** On the page of a pad that cannot be shown, gives back what was in its box. */
export function offerOrphanedDrafts() {
  const [problem, pad] = [document.getElementById("problem"), location.pathname.match(/^\/pads\/([^/]+)$/)?.[1]];
  if (!problem || !pad || document.body.dataset.place === "login") return;
  for (const key of Object.keys(localStorage).filter((name) => name.startsWith("draft:"))) {
    const draft = stored(key);
    if (!draft?.texts || (draft.aim.pad !== pad && !key.startsWith(`draft:${pad}:`))) continue;
    const textContent = [draft.texts.title, draft.texts.content].filter(Boolean).join("\n\n");
    if (!textContent) continue;
    problem.append(
      Object.assign(document.createElement("p"), { textContent: "You had not sent this:" }),
      Object.assign(document.createElement("pre"), { textContent }),
    );
  }
}

export class Composer {
  form = /** @type {HTMLFormElement} */ (one("#reply"));

  /**
   * @param {string} pad
   * @param {string} conversation
   */
  constructor(pad, conversation) {
    this.prefix = `draft:${conversation}:`;
    /** @type {Aim} */
    this.aim = { pad, task: new URLSearchParams(location.search).get("task") ?? "", re: field(this.form, "re").value };
    this.show();
    this.followRe();
    this.form.addEventListener("input", () => {
      this.save();
      this.hintAddressees();
    });
    field(this.form, "re").onchange = () => this.followRe();
    addEventListener("storage", ({ key }) => (key === this.key() ? this.show() : this.listOthers()));
    // A page that the Back button restores has missed what was typed since.
    addEventListener("pageshow", ({ persisted }) => persisted && this.show());
  }

  typedRe() {
    return field(this.form, "re").value.replace("§", "").trim();
  }

  /** Aims at the section under Re. What is no number stays in the draft, for the server to refuse. */
  followRe() {
    const re = this.typedRe();
    if (re !== this.aim.re && /^\d{0,9}$/.test(re)) this.answer(re, true);
  }

  /** Task numbers carry on in a successor, and section numbers do not. */
  key(aim = this.aim) {
    return `${this.prefix}${aim.task}:${aim.re && `${aim.pad}:${aim.re}`}`;
  }

  texts() {
    return Object.fromEntries(TEXTS.map((name) => [name, field(this.form, name).value]));
  }

  hasText() {
    return Object.values(this.texts()).some(Boolean);
  }

  /** @returns {Draft} */
  draft() {
    return { aim: this.aim, act: field(this.form, "act").value, re: field(this.form, "re").value, texts: this.texts() };
  }

  save() {
    if (this.hasText()) localStorage.setItem(this.key(), JSON.stringify(this.draft()));
    else localStorage.removeItem(this.key());
  }

  /** Fills the box. A field that is right already is left alone, with its caret and its undo history. */
  show(draft = stored(this.key())) {
    const texts = Object.fromEntries(TEXTS.map((name) => [name, draft?.texts[name] ?? ""]));
    const values = { ...texts, act: draft?.act ?? "message", re: draft?.re ?? this.aim.re };
    for (const [name, value] of Object.entries(values)) {
      if (field(this.form, name).value !== value) field(this.form, name).value = value;
    }
    this.hintAddressees();
    this.listOthers();
  }

  hintAddressees() {
    field(this.form, "to").placeholder = this.meaningOfBlankTo();
  }

  meaningOfBlankTo() {
    const [act, re] = [field(this.form, "act").value, this.typedRe()];
    if (act === "open_task" || act === "hand_over") return "name, name (required)";
    if (act !== "message" || (this.aim.task && !re)) return "its owners";
    if (!re) return "everyone";
    const answered = document.getElementById(`s${re}`);
    return answered ? answered.dataset.replyTo || "everyone" : `set by §${re}`;
  }

  listOthers() {
    const others = Object.keys(localStorage).filter((key) => key.startsWith(this.prefix) && key !== this.key());
    const links = others.sort().flatMap((key) => [" ", this.linkTo(stored(key)?.aim ?? this.aim)]);
    one("#drafts").replaceChildren(...(links.length > 0 ? ["Other drafts:", ...links] : []));
  }

  /** @param {Aim} aim */
  linkTo({ pad, task, re }) {
    const query = new URLSearchParams({ ...(task && { task }), ...(re && { at: re, re }) });
    const textContent = [task && `T${task}`, re && `§${re}`].filter(Boolean).join(" ") || "message";
    const href = `/pads/${re ? pad : this.aim.pad}?${query}`;
    return Object.assign(document.createElement("a"), { href, textContent });
  }

  /**
   * @param {string} re The section to answer, if any.
   * @param {boolean} takesText Whether what is in the box goes along. It never replaces another draft.
   */
  answer(re, takesText = !this.aim.re) {
    const aim = { ...this.aim, re };
    const isFree = this.key(aim) === this.key() || !stored(this.key(aim));
    this.turnTo(aim, takesText && isFree ? this.draft() : undefined);
  }

  /**
   * @param {Aim} aim
   * @param {Draft} [taken] Leaves its place, and is added to the draft for `aim`.
   */
  turnTo(aim, taken) {
    const left = this.key();
    this.aim = aim;
    if (taken) {
      const there = left === this.key() ? null : stored(this.key());
      const texts = Object.fromEntries(TEXTS.map((name) => [name, there?.texts[name] || taken.texts[name]]));
      texts.content = [...new Set([there?.texts.content, taken.texts.content])].filter(Boolean).join("\n\n");
      if (left !== this.key()) localStorage.removeItem(left);
      this.show({ aim, act: (there ?? taken).act, texts });
      this.save();
    } else {
      // The number that was typed was meant for the other draft.
      const draft = stored(left);
      if (draft) localStorage.setItem(left, JSON.stringify({ ...draft, re: undefined }));
      this.show();
    }
    const here = new URL(location.href);
    if (aim.re) here.searchParams.set("re", aim.re);
    else here.searchParams.delete("re");
    history.replaceState(null, "", here);
  }

  /**
   * @param {string} pad This one, or a successor.
   * @param {string} re The number that the answered question has in the successor, if it was carried over.
   */
  moveTo(pad, re) {
    this.form.action = `/pads/${pad}/reply`;
    const aim = { ...this.aim, pad, re: pad === this.aim.pad ? this.aim.re : re };
    if (!this.aim.re && !this.typedRe()) {
      // The draft keeps its key. Saving it could undo what is being typed in another tab.
      this.aim = aim;
      return;
    }
    const draft = this.draft();
    const answered = document.getElementById(`s${this.typedRe()}`);
    if (!aim.re && draft.texts.content) draft.texts.to ||= answered?.dataset.replyTo ?? "";
    this.turnTo(aim, draft);
  }

  /**
   * Takes what was sent out of the box, and leaves what was typed meanwhile.
   * @param {import("./drafts.js").Values} sent
   */
  onSent(sent) {
    for (const [name, text] of Object.entries(this.texts())) {
      const before = String(sent[name]);
      const isAddedTo = name === "content" ? text.startsWith(before) : text === before;
      if (isAddedTo) field(this.form, name).value = text.slice(before.length).trimStart();
    }
    field(this.form, "act").value = "message";
    this.save();
    this.answer("", this.hasText());
  }
}
