// A plain textarea, so that input methods, right-to-left text and screen readers work as anywhere else.
// A twin behind it draws the marks. The browser counts UTF-16 units; all offsets that leave here are code points.

import { element } from "./dom.js";
import { TagGuard } from "./tags.js";

const UNWRITABLE = /[\p{Cc}\u2028\u2029]/gu;
const HALF_A_PAIR = /\p{Cs}/gu;

export const wellFormed = (text) => text.replace(HALF_A_PAIR, "\ufffd");

export class Field {
  #selectionBefore = [0, 0];
  #known = "";
  #onRendered;
  #guard;
  #beforeKey = null; // the selection before the last key, unless the pointer has been used since
  composing = false;

  /**
   * `writing` has the attributes lang and dir.
   * `handlers` has edit(splice, how), history(kind), caret(start, end), key(event), paste(), composed() and rendered().
   */
  constructor(writing, handlers, keepsTags = false) {
    this.#guard = new TagGuard(keepsTags, writing.dir);
    this.#onRendered = handlers.rendered;
    this.marks = element("div", { class: "marks", "aria-hidden": "true", ...writing });
    this.area = element("textarea", {
      ...writing,
      id: "translation",
      autocomplete: "off",
      spellcheck: "false", // a checker would be one more system, and not the same for everyone
      "aria-describedby": "source keys",
      onkeydown: (event) => {
        this.#beforeKey = this.#leaveTags();
        handlers.key(event);
      },
      onpointerdown: () => (this.#beforeKey = null),
      onpaste: handlers.paste,
      onbeforeinput: (event) => this.#beforeInput(event, handlers),
      oninput: (event) => this.#input(event, handlers),
      onselectionchange: () => {
        this.#leaveTags();
        handlers.caret(...this.selection);
      },
      oncompositionstart: () => {
        this.#leaveTags();
        this.composing = true;
      },
      oncompositionend: () => {
        this.composing = false;
        setTimeout(handlers.composed); // some browsers send the last input after this event
      },
    });
    this.node = element("div", { class: "field" }, this.marks, this.area);
  }

  get selection() {
    const { value, selectionStart, selectionEnd } = this.area;
    return [selectionStart, selectionEnd].map((offset) => [...this.#guard.plain(value.slice(0, offset))].length);
  }

  select(start, end = start) {
    const characters = [...this.#guard.plain(this.area.value)];
    const [from, to] = [start, end].map((offset) => this.#guard.shown(characters.slice(0, offset).join("")).length);
    this.#beforeKey = null;
    this.area.setSelectionRange(from, to, this.area.selectionDirection);
  }

  /** Writing to the textarea would end a composition, so it is left alone while it has the right text. */
  render(text, selection = this.selection) {
    this.#known = this.#guard.shown(text.value);
    if (this.area.value !== this.#known) this.area.value = this.#known;
    if (String(selection) !== String(this.selection)) this.select(...selection);
    const runs = text.runs().map(([look, run]) => element("span", { class: look }, this.#guard.marked(run)));
    this.marks.replaceChildren(...runs, "\u200b");
    this.#onRendered();
  }

  /** Nodes that show `text` as the field would. */
  marked(text) {
    return this.#guard.marked(text);
  }

  /** In code points of the text as it is shown. */
  get #shownSelection() {
    const { value, selectionStart, selectionEnd } = this.area;
    return [selectionStart, selectionEnd].map((offset) => [...value.slice(0, offset)].length);
  }

  /** Moves the selection's ends out of any tag, and returns them. */
  #leaveTags() {
    const [{ value, selectionDirection }, selection] = [this.area, this.#shownSelection];
    const outside = this.composing ? selection : this.#guard.outside(value, selection, this.#beforeKey);
    if (String(outside) === String(selection)) return selection;
    this.area.setSelectionRange(...outside.map((offset) => [...value].slice(0, offset).join("").length), selectionDirection);
    return outside;
  }

  #beforeInput(event, handlers) {
    this.#selectionBefore = this.#shownSelection;
    const history = { historyUndo: "undo", historyRedo: "redo" }[event.inputType];
    if (history || event.inputType === "insertLineBreak") event.preventDefault();
    if (history) handlers.history(history);
  }

  /** The selection says which of two like characters is the new one. */
  #input(event, handlers) {
    const before = [...this.#known];
    const after = [...wellFormed(this.area.value.replace(UNWRITABLE, " "))];
    const [start, end] = this.#selectionBefore;
    const longestTail = Math.min(before.length - end, after.length - this.#shownSelection[1]);
    let [head, tail] = [0, 0];
    while (tail < longestTail && before.at(-1 - tail) === after.at(-1 - tail)) tail++;
    const longestHead = Math.min(start, before.length - tail, after.length - tail);
    while (head < longestHead && before[head] === after[head]) head++;
    const splice = { at: head, remove: before.length - head - tail, text: after.slice(head, after.length - tail).join("") };
    if (splice.remove || splice.text) this.#edit(splice, event.inputType ?? "", handlers);
  }

  /** Whatever way a change came by, it leaves each tag whole or takes all of it. */
  #edit(typed, how, handlers) {
    const caret = typed.at + [...typed.text].length;
    const isAtSelection = String([typed.at, typed.at + typed.remove, caret]) === String([...this.#selectionBefore, this.#shownSelection[1]]);
    const [before, splice] = [[...this.#known], this.#guard.whole(this.#known, typed, isAtSelection)];
    const plainOffset = (offset) => [...this.#guard.plain(before.slice(0, offset).join(""))].length;
    const [at, text] = [plainOffset(splice.at), this.#guard.plain(splice.text)];
    handlers.edit({ at, remove: plainOffset(splice.at + splice.remove) - at, text }, how);
    if (splice === typed) return;
    this.select(at + [...text].length);
    this.composing = false; // writing to the textarea has ended it, and not every browser says so
    handlers.composed();
  }
}
