// Placeholders, which stand for a text's inline codes. harness/core/tags.py has the same pattern and the same check.

import { button, element } from "./dom.js";
import { KEYS } from "./keys.js";

const PLACEHOLDER = "<(?:[1-9][0-9]{0,3}/?|/[1-9][0-9]{0,3})>";
const TAG = new RegExp(`(${PLACEHOLDER})`, "g");
const ISOLATED_TAG = new RegExp(`(\u2066${PLACEHOLDER}\u2069)`, "g");
const NO_TAG = /(?!)/g;

const closingOf = (tag) => `</${tag.slice(1)}`;
const isOpening = (tag) => !tag.includes("/");
const lengthOf = (text) => [...text].length;

/** Each tag of `text`, with its start and end in code points. */
function tagsIn(text, pattern = TAG) {
  return [...text.matchAll(pattern)].map(({ 0: tag, index }) => {
    const start = lengthOf(text.slice(0, index));
    return { tag, start, end: start + tag.length };
  });
}

/** Nodes for a text that is only read. */
export function withTagsMarked(text) {
  return text.split(TAG).map((piece, index) => (index % 2 ? element("bdi", { class: "tag", dir: "ltr" }, piece) : piece));
}

/**
 * Keeps the tags of a textarea whole. Its offsets are code points of the text as it is shown.
 * Right-to-left text would scramble a tag's signs, so there each is shown between two invisible isolates.
 */
export class TagGuard {
  #isolates;
  #pattern;

  constructor(keepsTags, dir) {
    this.#isolates = keepsTags && dir === "rtl";
    this.#pattern = this.#isolates ? ISOLATED_TAG : keepsTags ? TAG : NO_TAG;
  }

  shown(text) {
    return this.#isolates ? text.replace(TAG, "\u2066$1\u2069") : text;
  }

  plain(shown) {
    return this.#isolates ? shown.replace(ISOLATED_TAG, (tag) => tag.slice(1, -1)) : shown;
  }

  /** Nodes that take the same room as the textarea's text. */
  marked(text) {
    const pieces = this.shown(text).split(this.#pattern);
    return pieces.map((piece, index) => (index % 2 ? element("span", { class: "tag" }, piece) : piece));
  }

  /** A selection with no end inside a tag. An end that a key has moved from `before` goes on in that direction. */
  outside(shown, selection, before) {
    const tags = tagsIn(shown, this.#pattern);
    return selection.map((offset, side) => {
      const { start, end } = tags.find(({ start, end }) => start < offset && offset < end) ?? {};
      if (start === undefined) return offset;
      if (before) return offset > before[side] ? end : start;
      return (selection[0] === selection[1] ? offset - start > end - offset : side) ? end : start;
    });
  }

  /** The splice itself, unless it cuts a tag. Then it takes the whole tag or, if it only inserts, goes after it. */
  whole(shown, splice, isAtSelection) {
    const tags = tagsIn(shown, this.#pattern);
    const cutAt = (offset) => tags.find(({ start, end }) => start < offset && offset < end);
    const [before, written] = [[...shown], [...splice.text]];
    let [from, to] = [splice.at, splice.at + splice.remove];
    // The splice of a change elsewhere, such as a drop, reaches as far as the selection.
    if (!isAtSelection) {
      for (; from < to && before[from] === written[0]; from++) written.shift();
      for (; from < to && before[to - 1] === written.at(-1); to--) written.pop();
    }
    if (!cutAt(from) && !cutAt(to)) return splice;
    const [start, end] = [cutAt(from)?.[from < to ? "start" : "end"] ?? from, cutAt(to)?.end ?? to];
    return { at: start, remove: end - start, text: written.join("") };
  }
}

/** The source's tags that the translation still lacks, to be placed by key or click, and the check at Accept. */
export class TagBar {
  #wanted;
  #editor;
  node = element("p", { class: "tag-bar" });

  constructor(wanted, editor) {
    [this.#wanted, this.#editor] = [wanted, editor];
  }

  render() {
    const place = (tag) => () => {
      this.#editor.field.area.focus();
      this.#place(tag);
    };
    const offer = (tag, index) => button(withTagsMarked(tag), place(tag), { keys: !index && KEYS.placeTag });
    const { missing } = this.#compared();
    this.node.replaceChildren(missing.length ? "Tags to place: " : "All tags are placed.", ...missing.map(offer));
    this.node.hidden = !this.#wanted.length;
  }

  placeNext() {
    const [tag] = this.#compared().missing;
    if (tag) this.#place(tag);
    else this.#editor.say("All tags are placed. To move one, delete it and place it again.");
  }

  /** If not, it says why, and selects the tag that is in the way. */
  areIntact() {
    const { found, missing, extra } = this.#compared();
    const refuse = (culprit, ...message) => {
      if (culprit) this.#editor.field.select(culprit.start, culprit.end);
      this.#editor.say(...message.flatMap(withTagsMarked));
      return false;
    };
    if (extra) {
      const fault = this.#wanted.includes(extra.tag) ? "is there twice" : "is not in the source";
      return refuse(extra, `The tag ${extra.tag} ${fault}, and is now selected. Delete it first.`);
    }
    if (missing.length) {
      const which = missing.length > 1 ? `The tags ${missing.join(" ")} are` : `The tag ${missing[0]} is`;
      return refuse(null, `${which} missing. ${KEYS.placeTag} places the next one at the cursor.`);
    }
    const stray = !misplaced(this.#wanted.map((tag) => ({ tag }))) && misplaced(found);
    if (!stray) return true;
    const fault = stray.awaited ? `must come after ${stray.awaited}` : `must come after <${stray.tag.slice(2)}`;
    return refuse(stray, `The tag ${stray.tag} ${fault}, and is now selected. Move it first.`);
  }

  /** A pair goes round the selection. A tag alone goes before it, and so replaces nothing. */
  #place(tag) {
    const [start, end] = this.#editor.field.selection;
    const closing = end > start && isOpening(tag) && this.#compared().missing.find((one) => one === closingOf(tag));
    const at = tag.startsWith("</") ? end : start;
    this.#editor.insert(tag, "tag", [at, at]);
    if (closing) this.#editor.insert(closing, "tag", [end + tag.length, end + tag.length]);
    this.#editor.say(...withTagsMarked(`Placed ${tag}${closing ? ` and ${closing}` : ""}.`));
  }

  #compared() {
    const [found, missing] = [tagsIn(this.#editor.text.value), [...this.#wanted]];
    const extras = found.filter(({ tag }) => !(missing.includes(tag) && missing.splice(missing.indexOf(tag), 1)));
    return { found, missing, extra: extras[0] };
  }
}

/** The first closing tag that comes too early, with the closing tag of any pair that began inside its own. */
function misplaced(tags) {
  const open = [];
  for (const one of tags) {
    if (isOpening(one.tag)) open.push(closingOf(one.tag));
    else if (one.tag.startsWith("</") && open.at(-1) !== one.tag) return { ...one, awaited: open.includes(one.tag) && open.at(-1) };
    else if (one.tag.startsWith("</")) open.pop();
  }
  return open.length ? { tag: open.at(-1) } : null;
}
