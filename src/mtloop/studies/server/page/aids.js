// Memory matches and glossary hits beside the editor. A match takes the place of the whole text, and a term goes in at the caret.

import { element } from "./dom.js";
import { KEYS } from "./keys.js";

const KEYED = 9;
const SPACES_AND_STOPS = /([\s.,;:!?()]+)/u;

export class Aids {
  #entries;
  #options;

  /** `options` has source, line(text, side, attributes), editor() and record(kind, data). */
  constructor({ matches, terms }, options) {
    const entries = (kind, list) => list.map((one, entry) => ({ ...one, kind, entry }));
    this.#entries = [...entries("match", matches), ...entries("term", terms)];
    this.#options = options;
  }

  /** Also for the numbers that have no entry, or a slip would make the browser change tabs while the clock runs. */
  get commands() {
    const run = (one) => (one ? this.#insert(one) : this.#options.editor().say("No match or term has that number."));
    const command = (_, index) => [`aid${index + 1}`, { run: () => run(this.#entries[index]) }];
    return Object.fromEntries(Array.from({ length: KEYED }, command));
  }

  /** It is there even if it is empty, so that the editor keeps its place from sentence to sentence. */
  get node() {
    const group = (kind, title) => {
      const items = this.#entries.flatMap((one, index) => (one.kind === kind ? this.#item(one, index) : []));
      return items.length ? [element("h2", {}, title), element("ul", {}, items)] : [];
    };
    const groups = [...group("match", "From the memory"), ...group("term", "From the glossary")];
    const none = element("p", {}, "There is no match and no term for this sentence.");
    return element("aside", { class: "aids", "aria-label": "Matches and terms" }, groups.length ? groups : none);
  }

  #item(one, index) {
    const { line } = this.#options;
    const key = index < KEYED && element("kbd", {}, KEYS.aid(index + 1));
    const source = line(one.source, 0, { class: "aid-source" });
    if (one.kind === "match") this.#markDifferences(source);
    const head = element("span", { class: "aid-head" }, one.percent && element("strong", {}, `${one.percent}%`), key);
    const insert = element("button", { type: "button", class: one.kind, onclick: () => this.#insert(one) });
    insert.append(head, source, line(one.target, 1));
    return element("li", {}, insert);
  }

  /** The words of a match's source that this source lacks. */
  #markDifferences(line) {
    const text = this.#options.source.replace(/<\/?\d+\/?>/g, " ");
    const known = new Set(text.split(SPACES_AND_STOPS));
    const marked = (word, index) => (index % 2 || !word || known.has(word) ? word : element("mark", {}, word));
    for (const node of [...line.childNodes].filter((one) => one instanceof Text)) {
      node.replaceWith(...node.data.split(SPACES_AND_STOPS).map(marked));
    }
  }

  #insert({ kind, entry, target }) {
    const editor = this.#options.editor();
    if (editor.field.area.readOnly) return;
    editor.field.area.focus();
    this.#options.record(kind, { entry });
    const before = editor.text.cells;
    editor.insert(target, kind, kind === "match" ? [0, before.length] : undefined);
    if (editor.text.cells === before) return;
    editor.say(kind === "match" ? `The match is now your translation. ${KEYS.undo} undoes that.` : "Term inserted.");
  }
}
