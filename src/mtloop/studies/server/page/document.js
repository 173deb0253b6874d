// A text that is shown whole: its segments in rows, with the editor in the place of the open one.

import { element } from "./dom.js";

/**
 * `rows` are the server's, `line(text, side)` draws a text, and `go(step)` opens another segment.
 * Those that the person has not reached have only their source.
 */
export function documentAround(card, { rows, first_step: firstStep }, step, line, go) {
  function row({ source, text, accepted }, index) {
    if (firstStep + index === step) return element("li", { "aria-current": "true" }, card);
    if (text === null) return element("li", {}, element("div", { class: "row" }, line(source, 0)));
    const cells = [line(source, 0), line(text, 1, { class: !accepted && "unfinished" })];
    const title = accepted ? "Go back to this sentence" : "Go on with this sentence";
    return element("li", {}, element("button", { type: "button", class: "row", title, onclick: () => go(firstStep + index) }, cells));
  }
  return element("ol", { class: "document", "aria-label": "The document" }, rows.map(row));
}
