// A plain textarea, so that input methods, right-to-left text and screen readers work as anywhere else.
// A twin behind it draws the marks. The browser counts UTF-16 units; all offsets that leave here are code points.

import { element } from "./dom.js";

const UNWRITABLE = /[\p{Cc}\u2028\u2029]/gu;
const HALF_A_PAIR = /\p{Cs}/gu;

export const wellFormed = (text) => text.replace(HALF_A_PAIR, "\ufffd");

export class Field {
  #selectionBefore = [0, 0];
  #known = "";
  #onRendered;
  composing = false;

  /**
   * `writing` has the attributes lang and dir.
   * `handlers` has edit(splice, how), history(kind), caret(start, end), key(event), paste(), composed() and rendered().
   */
  constructor(writing, handlers) {
    this.#onRendered = handlers.rendered;
    this.marks = element("div", { class: "marks", "aria-hidden": "true", ...writing });
    this.area = element("textarea", {
      ...writing,
      id: "translation",
      autocomplete: "off",
      spellcheck: "false", // a checker would be one more system, and not the same for everyone
      "aria-describedby": "source keys",
      onkeydown: handlers.key,
      onpaste: handlers.paste,
      onbeforeinput: (event) => this.#beforeInput(event, handlers),
      oninput: (event) => this.#input(event, handlers),
      onselectionchange: () => handlers.caret(...this.selection),
      oncompositionstart: () => (this.composing = true),
      oncompositionend: () => {
        this.composing = false;
        setTimeout(handlers.composed); // some browsers send the last input after this event
      },
    });
    this.node = element("div", { class: "field" }, this.marks, this.area);
  }

  get selection() {
    const { value, selectionStart, selectionEnd } = this.area;
    return [selectionStart, selectionEnd].map((offset) => [...value.slice(0, offset)].length);
  }

  select(start, end = start) {
    const characters = [...this.area.value];
    const [from, to] = [start, end].map((offset) => characters.slice(0, offset).join("").length);
    this.area.setSelectionRange(from, to, this.area.selectionDirection);
  }

  /** Writing to the textarea would end a composition, so it is left alone while it has the right text. */
  render(text, selection = this.selection) {
    this.#known = text.value;
    if (this.area.value !== this.#known) this.area.value = this.#known;
    if (String(selection) !== String(this.selection)) this.select(...selection);
    this.marks.replaceChildren(...text.runs().map(([look, run]) => element("span", { class: look }, run)), "\u200b");
    this.#onRendered();
  }

  #beforeInput(event, handlers) {
    this.#selectionBefore = this.selection;
    const history = { historyUndo: "undo", historyRedo: "redo" }[event.inputType];
    if (history || event.inputType === "insertLineBreak") event.preventDefault();
    if (history) handlers.history(history);
  }

  /** The selection says which of two like characters is the new one. */
  #input(event, handlers) {
    const before = [...this.#known];
    const after = [...wellFormed(this.area.value.replace(UNWRITABLE, " "))];
    const [start, end] = this.#selectionBefore;
    const longestTail = Math.min(before.length - end, after.length - this.selection[1]);
    let [head, tail] = [0, 0];
    while (tail < longestTail && before.at(-1 - tail) === after.at(-1 - tail)) tail++;
    const longestHead = Math.min(start, before.length - tail, after.length - tail);
    while (head < longestHead && before[head] === after[head]) head++;
    const splice = { at: head, remove: before.length - head - tail, text: after.slice(head, after.length - tail).join("") };
    if (splice.remove || splice.text) handlers.edit(splice, event.inputType ?? "");
  }
}
