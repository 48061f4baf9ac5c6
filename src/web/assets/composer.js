// The box under a pad. Each question and each task has a draft of its own, which follows the pad into its successor.

import { field, one } from "./dom.js";

const TEXTS = ["content", "title", "to"];

/** @typedef {{ pad: string, task: string, re: string }} Aim What a draft answers. `task` and `re` may be empty. */
/** @typedef {{ aim: Aim, act: string, texts: Record<string, string> }} Draft */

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
    this.form.addEventListener("input", () => this.save());
    field(this.form, "re").onchange = () => this.answer(field(this.form, "re").value.trim(), true);
  }

  /** Task numbers carry on in a successor, and section numbers do not. */
  key(aim = this.aim) {
    return `${this.prefix}${aim.task}:${aim.re && `${aim.pad}:${aim.re}`}`;
  }

  /** @returns {Draft | null} */
  stored(key = this.key()) {
    return JSON.parse(localStorage.getItem(key) ?? "null");
  }

  texts() {
    return Object.fromEntries(TEXTS.map((name) => [name, field(this.form, name).value]));
  }

  hasText() {
    return Object.values(this.texts()).some(Boolean);
  }

  save() {
    const draft = { aim: this.aim, act: field(this.form, "act").value, texts: this.texts() };
    if (this.hasText()) localStorage.setItem(this.key(), JSON.stringify(draft));
    else localStorage.removeItem(this.key());
  }

  /** Fills the box with the draft for its aim, and lists the conversation's other drafts. */
  show() {
    const draft = this.stored();
    for (const name of TEXTS) field(this.form, name).value = draft?.texts[name] ?? "";
    field(this.form, "act").value = draft?.act ?? "message";
    field(this.form, "re").value = this.aim.re;
    const others = Object.keys(localStorage).filter((key) => key.startsWith(this.prefix) && key !== this.key());
    const links = others.sort().flatMap((key) => [" ", this.linkTo(this.stored(key)?.aim ?? this.aim)]);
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
    this.turnTo(aim, takesText && !this.stored(this.key(aim)) ? this.texts() : undefined);
    const here = new URL(location.href);
    if (/^\d+$/.test(re)) here.searchParams.set("re", re);
    else here.searchParams.delete("re");
    history.replaceState(null, "", here);
  }

  /**
   * @param {Aim} aim
   * @param {Record<string, string>} [taken] Leaves the present draft, and is added to the one for `aim`.
   */
  turnTo(aim, taken) {
    const act = field(this.form, "act").value;
    if (taken) localStorage.removeItem(this.key());
    this.aim = aim;
    this.show();
    if (!taken) return;
    if (!this.hasText()) field(this.form, "act").value = act;
    for (const [name, text] of Object.entries(taken)) {
      const input = field(this.form, name);
      input.value = name === "content" ? [input.value, text].filter(Boolean).join("\n\n") : input.value || text;
    }
    this.save();
  }

  /** @param {URL} onward This view of the successor, with the number that the answered question has there. */
  moveTo(onward) {
    const [re, texts] = [onward.searchParams.get("re") ?? "", this.texts()];
    if (!re && texts.content) texts.to ||= document.getElementById(`s${this.aim.re}`)?.dataset.author ?? "";
    this.turnTo({ pad: onward.pathname.split("/")[2], task: this.aim.task, re }, texts);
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
