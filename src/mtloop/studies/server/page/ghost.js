// Draws a suggestion in grey at the caret. It goes into the field's twin, so it can never be part of the text.
// While it stands, the twin shows the text too, and so what follows the caret can make room: see suggestions.css.

import { element } from "./dom.js";

/** The twin's characters in order, without the suggestion. `offset` is the textarea's. */
function* piecesOf(marks) {
  const walker = document.createTreeWalker(marks, NodeFilter.SHOW_TEXT);
  for (let offset = 0; walker.nextNode(); ) {
    const node = walker.currentNode;
    if (node.parentElement.closest(".ghost")) continue;
    yield { node, offset };
    offset += node.length;
  }
}

export class Ghost {
  #field;
  #node = element("span", { class: "ghost" });
  #aimedAt = null;

  constructor(field) {
    this.#field = field;
    field.area.addEventListener("mousedown", (event) => (this.#aimedAt = this.#offsetAt(event)));
    field.area.addEventListener("click", () => this.#followClick());
  }

  show(text) {
    const { marks, area } = this.#field;
    this.hide();
    const caret = area.selectionEnd;
    const { node, offset } = [...piecesOf(marks)].findLast((piece) => piece.offset <= caret);
    const rest = new Range();
    rest.selectNodeContents(marks);
    rest.setStart(node, caret - offset);
    this.#node.replaceChildren(...this.#field.marked(text));
    marks.append(this.#node, rest.extractContents());
  }

  hide() {
    this.#node.remove();
  }

  /** The textarea takes a click by its own layout, but the person aimed at text that had made room. */
  #offsetAt({ clientX, clientY }) {
    if (!this.#node.isConnected) return null;
    const { area, node: layers } = this.#field;
    layers.classList.add("probed");
    const found = document.caretPositionFromPoint?.(clientX, clientY);
    layers.classList.remove("probed");
    if (this.#node.contains(found?.offsetNode ?? null)) return area.selectionEnd;
    const piece = [...piecesOf(this.#field.marks)].find(({ node }) => node === found?.offsetNode);
    return piece ? piece.offset + found.offset : null;
  }

  #followClick() {
    const { area } = this.#field;
    if (this.#aimedAt === null || area.selectionStart !== area.selectionEnd) return;
    area.setSelectionRange(this.#aimedAt, this.#aimedAt);
  }
}
