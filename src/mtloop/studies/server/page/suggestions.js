// Suggestions as the person types: when to ask, which answer may be shown, and what a key takes of it.
// Each request leaves one event, `show` or `miss`, and each `show` is ended by a `hide`.

import { button, element } from "./dom.js";
import { Ghost } from "./ghost.js";
import { KEYS, hasCommandKey } from "./keys.js";
import { withTagsMarked } from "./tags.js";

const CARET_REST_MS = 150; // a caret that is only passing through asks for nothing
const UNSPACED = "[\\p{sc=Hani}\\p{sc=Hira}\\p{sc=Kana}ー\\p{sc=Thai}\\p{sc=Laoo}\\p{sc=Khmr}\\p{sc=Mymr}\\p{sc=Tibt}]";
const LETTER = `(?:(?!${UNSPACED})[\\p{L}\\p{N}\\p{M}\\u200c\\u200d])`;
const ENDS_IN_LETTER = new RegExp(`${LETTER}$`, "u");
const STARTS_WITH_LETTER = new RegExp(`^${LETTER}`, "u");
const FIRST_WORD = new RegExp(`^\\s*(?:</?\\d+/?>|${LETTER}+(?:[-‐‑'’]${LETTER}+)*)`, "u");
const COMMANDS = ["takeWord", "takeAll", "nextSuggestion", "previousSuggestion"];
const ARROWS = { ArrowDown: "nextSuggestion", ArrowUp: "previousSuggestion" };

export const SUGGESTION_LEGEND = { typed: "typed by you", taken: "taken", suggested: "only suggested" };

const since = (moment) => Math.round((performance.now() - moment) * 10) / 10;

/** With the space before it. Where a script has no spaces, the browser's dictionary knows the words. */
function firstWord(text) {
  const segments = new Intl.Segmenter(undefined, { granularity: "word" }).segment(text);
  const { index, segment } = [...segments].find((one) => one.segment.trim());
  return text.match(FIRST_WORD)?.[0] ?? text.slice(0, index + segment.length);
}

export class Suggestions {
  #field;
  #options;
  #ghost;
  #list = element("ol", { class: "alternatives", "aria-label": "Suggestions", "aria-live": "polite" });
  #isOn = false;
  #seen = null; // the text and the selection at the last look
  #isInsideWord = false;
  #timer = null;
  #awaited = null; // the only request whose answer may be shown
  #offer = null; // the answer that stands, with the text to the left and right of where it was asked for

  /** `options` has text, writing, ask(left, right), record(kind, data) and take(at, text). */
  constructor(field, options) {
    [this.#field, this.#options, this.#ghost] = [field, options, new Ghost(field)];
    field.area.addEventListener("compositionstart", () => this.update());
    field.area.addEventListener("compositionend", () => setTimeout(() => this.update()));
    for (const kind of ["keydown", "mousedown"]) field.area.addEventListener(kind, (event) => this.#beforeMove(event));
    const labels = { takeWord: "Take word", takeAll: "Take all", nextSuggestion: "Next suggestion" };
    const buttons = Object.entries(labels).map(([command, label]) =>
      button(label, this.#pressing(() => this.run(command)), { keys: KEYS[command] }),
    );
    this.node = element("div", { class: "suggestions" }, this.#list, element("div", { class: "buttons" }, buttons));
  }

  start() {
    [this.#isOn, this.#seen] = [true, null];
    this.update();
  }

  stop() {
    this.#withdraw();
    this.#isOn = false;
  }

  /** Tab is none of them, so it always leaves the field. */
  commandOf(event) {
    if (event.isComposing || event.keyCode === 229) return undefined;
    if (hasCommandKey(event)) return event.shiftKey ? undefined : ARROWS[event.key];
    return event.key === "Enter" ? (event.shiftKey ? "takeAll" : "takeWord") : undefined;
  }

  /** Whether `command` is one of these. */
  run(command) {
    if (!COMMANDS.includes(command)) return false;
    this.update(); // the browser may not have told of the caret's last move yet
    const open = this.#standing();
    const at = open.findIndex(({ rank }) => rank === this.#offer.rank);
    if (!open.length) return true;
    if (command === "takeAll") this.#take(open[at].rest);
    else if (command === "takeWord") this.#take(this.#withSpaceIfGlued(firstWord(open[at].rest), open[at].rest));
    else this.#choose(open.at((at + (command === "nextSuggestion" ? 1 : -1)) % open.length).rank);
    return true;
  }

  /** After anything that may have changed the text or the caret. */
  update() {
    if (!this.#isOn) return;
    if (this.#field.composing) return this.#standBack();
    const [before, now] = [this.#seen, (this.#seen = this.#look())];
    const isEdited = before?.text !== now.text;
    if (!isEdited && !before.wasComposing && before.start === now.start && before.end === now.end) return this.#draw();
    const touchesLetters = ENDS_IN_LETTER.test(now.left.slice(-2)) && STARTS_WITH_LETTER.test(now.right);
    // Someone who types a new word in front of another touches letters too, and does want a suggestion.
    this.#isInsideWord = touchesLetters && (this.#isInsideWord || !before || (!isEdited && !before.wasComposing));
    if (this.#standing().length) return this.#draw();
    this.#withdraw();
    if (now.start !== now.end || this.#isInsideWord) return;
    if (isEdited) this.#ask(now);
    else this.#timer = setTimeout(() => this.#ask(now), CARET_REST_MS);
  }

  /** The browser tells of the caret's moves late, so the grey text goes until the next frame has checked it. */
  #beforeMove(event) {
    if (event.defaultPrevented) return;
    this.#ghost.hide();
    requestAnimationFrame(() => this.update());
  }

  #look() {
    const [text, [start, end]] = [this.#options.text.value, this.#field.selection];
    const left = [...text].slice(0, end).join("");
    return { text, start, end, left, right: text.slice(left.length) };
  }

  /** What is left of each suggestion that agrees with all that was typed since it came. */
  #standing() {
    const [offer, { start, end, left, right }] = [this.#offer, this.#look()];
    if (!offer || this.#field.composing || start !== end || right !== offer.right || !left.startsWith(offer.left)) return [];
    const typed = left.slice(offer.left.length);
    const rests = offer.texts.map((text, rank) => ({ rank, rest: text.startsWith(typed) ? text.slice(typed.length) : "" }));
    return rests.filter(({ rest }) => rest.trim());
  }

  async #ask({ left, right, end }) {
    const request = (this.#awaited = { began: performance.now() });
    const answer = await this.#options.ask(left, right).catch(() => ({}));
    this.update();
    if (this.#awaited !== request) return;
    this.#awaited = null;
    const { suggestions: texts, ms = null } = answer;
    const times = { waited_ms: since(request.began), system_ms: ms };
    if (!texts?.length) return this.#options.record("miss", { why: texts ? "empty" : "failed", ...times });
    this.#offer = { left, right, texts, rank: 0, shownMs: 0, shownAt: null };
    this.#options.record("show", { at: end, texts, ...times });
    this.#draw();
  }

  #draw() {
    const [offer, open] = [this.#offer, this.#standing()];
    if (!open.length) return;
    const chosen = open.find(({ rank }) => rank === offer.rank) ?? open[0];
    offer.rank = chosen.rank;
    offer.shownAt ??= performance.now();
    this.#ghost.show(chosen.rest);
    const begun = this.#seen.left.slice(-100).match(new RegExp(`${LETTER}*$`, "u"))[0];
    const items = open.map(({ rank, rest }) => {
      const take = this.#pressing(() => this.#takeListed(offer, rank));
      const attributes = { type: "button", tabindex: -1, "aria-current": rank === offer.rank && "true", onclick: take };
      const words = (STARTS_WITH_LETTER.test(rest) ? begun + rest : rest).trim();
      return element("li", {}, element("button", { ...attributes, ...this.#options.writing }, withTagsMarked(words)));
    });
    // Drawing the same again would repeat it to a screen reader, and lose a click that is under way.
    const same = (item, index) => item.isEqualNode(this.#list.children[index] ?? null);
    if (items.length !== this.#list.children.length || !items.every(same)) this.#list.replaceChildren(...items);
  }

  #pressing(action) {
    return () => {
      this.#field.area.focus();
      action();
    };
  }

  #choose(rank) {
    if (rank === this.#offer.rank) return;
    this.#offer.rank = rank;
    this.#options.record("choose", { rank });
    this.#draw();
  }

  #takeListed(offer, rank) {
    this.update();
    if (this.#offer !== offer || !this.#standing().some((one) => one.rank === rank)) return;
    this.#choose(rank);
    this.run("takeAll");
  }

  #take(text) {
    this.#options.take(this.#seen.end, text);
  }

  /** A word that is taken in front of another must not stick to it. */
  #withSpaceIfGlued(word, rest) {
    return rest.endsWith(" ") && rest[word.length] === " " ? `${word} ` : word;
  }

  /** A composition has the field to itself. If it ends in text that agrees, the suggestion comes back. */
  #standBack() {
    if (this.#seen) this.#seen.wasComposing = true;
    this.#giveUpWaiting();
    this.#erase();
  }

  #withdraw() {
    this.#giveUpWaiting();
    this.#erase();
    if (this.#offer) this.#options.record("hide", { shown_ms: this.#offer.shownMs });
    this.#offer = null;
  }

  #giveUpWaiting() {
    clearTimeout(this.#timer);
    if (this.#awaited) this.#options.record("miss", { why: "late", waited_ms: since(this.#awaited.began) });
    this.#awaited = null;
  }

  #erase() {
    this.#ghost.hide();
    this.#list.replaceChildren();
    if (this.#offer?.shownAt) this.#offer.shownMs += since(this.#offer.shownAt);
    if (this.#offer) this.#offer.shownAt = null;
  }
}
