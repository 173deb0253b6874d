// The translation field with its commands. It knows nothing of clocks or servers, so the tutorial can use it too.

import { button, element } from "./dom.js";
import { Field, wellFormed } from "./field.js";
import { KEYS, commandOf, modifiersOf } from "./keys.js";
import { SUGGESTION_LEGEND, Suggestions } from "./suggestions.js";
import { BLANK, Text } from "./text.js";

const MAX_CHARACTERS = 10_000;
const SLOW_AFTER_MS = 3000;
const DOUBLE_PRESS_MS = 700;
const LEGEND = { kept: "kept", typed: "typed by you", filled: "just filled", blank: `${BLANK} blank` };

export class Editor {
  #options;
  #awaited = null;
  #afterComposing = null;
  #caret = "";
  #closed = false;
  #appearedAt = -Infinity; // when new text last appeared, unless the person has edited since

  /**
   * `options` has first, writing (lang and dir), interactive, prefixOnly, record(kind, data), refill(request, sent),
   * onChange(event), which follows each change of the text, onAccept and onPause. With suggest(left, right), words are
   * suggested as the person types. It may have keepsTags, and further `commands` by their names in keys.js, each with
   * `run` and, if it is to have a button, `label`.
   */
  constructor(options) {
    this.#options = options;
    this.text = new Text(options.first, options.interactive);
    this.field = new Field(options.writing, {
      edit: (splice, how) => this.#edit(splice, how),
      history: (kind) => this[kind](),
      caret: (start, end) => this.#noteCaret(start, end),
      key: (event) => this.#onKey(event),
      rendered: () => queueMicrotask(() => this.suggestions?.update()), // once the caret is placed too
      paste: () => this.#record("paste"),
      composed: () => this.field.composing || this.#afterComposing?.(),
    }, options.keepsTags);
    this.suggestions = options.suggest ? this.#suggestions() : null;
    this.message = element("p", { class: "message", role: "status" });
    const label = element("label", { for: "translation" }, "Translation");
    this.node = element("div", {}, label, this.field.node, this.suggestions?.node, this.#legend(), this.message, this.#buttons());
  }

  say(...message) {
    this.message.replaceChildren(...message);
  }

  /** A command that comes at once now is a second press of the key that brought this text, which nobody has read. */
  noteNewText() {
    this.#appearedAt = performance.now();
  }

  /** For keys that are pressed while the focus is outside the field. */
  onKeyElsewhere(event) {
    if (event.target !== this.field.area && ["accept", "pause", "earlier", "later"].includes(commandOf(event))) this.#onKey(event);
  }

  /** Puts in text that the person chose and did not type. The caret goes after it. */
  insert(text, how, [start, end] = this.field.selection) {
    const before = this.text.cells;
    this.#edit({ at: start, remove: end - start, text }, how);
    if (this.text.cells !== before) this.field.select(start + [...text].length);
  }

  blank([start, end] = this.field.selection) {
    if (!this.#options.interactive) return;
    this.#do("edit", { at: start, remove: end - start, text: BLANK, how: "blank" }, [start + 1, start + 1]);
    this.say("Blank marked.");
  }

  /** The one that is selected or touches the caret, or else the next. */
  removeBlank() {
    const [[start, end], { blanks }] = [this.field.selection, this.text];
    const touched = blanks.findLast((at) => at === start || (at === start - 1 && start === end));
    const at = touched ?? this.#blankTowards("nextBlank");
    if (at === undefined) return this.say("There is no blank.");
    const splice = this.text.widened({ at, remove: 1, text: "" });
    this.#do("edit", { ...splice, how: "unblank" }, [splice.at, splice.at]);
    this.say("Blank removed.");
  }

  nextBlank() {
    this.#selectBlank(this.#blankTowards("nextBlank") ?? this.text.blanks[0]);
  }

  previousBlank() {
    this.#selectBlank(this.#blankTowards("previousBlank"));
  }

  async refill() {
    if (!this.#options.interactive) return;
    if (this.#awaited !== null) return this.say("The last suggestion is still on its way. Ask again when it has come.");
    if (this.#isDoublePress() && this.text.cells.some((cell) => cell.shown)) return;
    if (this.text.firstBlank < 0) {
      const [start, end] = this.field.selection;
      if (this.#isDoublePress()) return;
      // A prefix system drops what follows the blank, so the person is not charged for covering it.
      this.blank([start, end > start || this.#options.prefixOnly ? end : this.text.cells.length]);
      this.field.select(start);
    }
    const [request, sent] = [(this.#awaited = this.#record("refill").number), this.text.cells];
    const selection = String(this.field.selection);
    this.say("Filling…");
    const slow = setTimeout(() => this.say("This is taking a while. You can go on typing."), SLOW_AFTER_MS);
    const answer = await this.#options.refill(request, sent).catch(() => ({ failed: true }));
    clearTimeout(slow);
    if (this.field.composing) await new Promise((resolve) => (this.#afterComposing = resolve));
    [this.#awaited, this.#afterComposing] = [null, null];
    if (this.#closed) return;
    const hasWaited = this.text.cells === sent && String(this.field.selection) === selection;
    if (answer.splices) return this.#fill(request, this.text.rebased(sent, answer.splices), hasWaited);
    this.#record("failure", { request });
    const trouble = answer.breach ? "The suggestion did not keep your text, so it was left out." : "No suggestion came.";
    this.say(`${trouble} Ask again, undo the blank, or fill it yourself.`);
  }

  undo() {
    this.#travel("undo");
  }

  redo() {
    this.#travel("redo");
  }

  /** In a document, `to` is the step that the person wants to open. */
  accept(to) {
    if (this.#closed) return;
    if (this.text.firstBlank >= 0) {
      this.field.select(this.text.firstBlank, this.text.firstBlank + 1);
      this.say("A blank is left, and is now selected. Fill it or delete it first.");
    } else if (!this.text.value.trim()) {
      this.say("The translation is empty.");
    } else if (to === undefined && this.#isDoublePress() && this.text.target("undo") === undefined) {
      this.say("This is a new sentence. Please read it first.");
    } else if (this.#options.mayAccept?.() ?? true) {
      this.#exit("accept", to);
    }
  }

  /** Opens the step `to` of a document, and leaves this text unfinished. */
  leave(to) {
    if (!this.#closed) this.#exit("leave", to);
  }

  pause() {
    this.#options.onPause?.();
  }

  /** Nothing is typed, filled in or recorded afterwards. */
  close() {
    this.#closed = this.field.area.readOnly = true;
    this.suggestions?.stop();
  }

  #suggestions() {
    const { writing, suggest: ask } = this.#options;
    const take = (at, text) => this.insert(text, "take", [at, at]);
    return new Suggestions(this.field, { text: this.text, writing, ask, take, record: this.#record.bind(this) });
  }

  #exit(kind, to) {
    this.suggestions?.stop();
    this.#record(kind, { text: this.text.value, to });
    this.close();
    this.say("Saving…");
    this.#options.onAccept();
  }

  #isDoublePress() {
    return performance.now() - this.#appearedAt < DOUBLE_PRESS_MS;
  }

  /** Past the last blank there is none, so that Tab leaves the field. From elsewhere, the search goes round. */
  #blankTowards(command) {
    const [[start, end], { blanks }] = [this.field.selection, this.text];
    const isOnBlank = end === start + 1 && blanks.includes(start);
    const forwards = command === "nextBlank";
    const found = forwards ? blanks.find((at) => at >= (isOnBlank ? end : start)) : blanks.findLast((at) => at < start);
    return found ?? (isOnBlank ? undefined : blanks.at(forwards ? 0 : -1));
  }

  #selectBlank(at) {
    if (at === undefined) return this.say("There is no blank.");
    const { blanks } = this.text;
    this.field.select(at, at + 1);
    if (this.#awaited === null) this.say(`Blank ${blanks.indexOf(at) + 1} of ${blanks.length} is selected.`);
  }

  #edit(typed, how) {
    const growth = [...typed.text].length - typed.remove;
    if (growth > 0 && this.text.cells.length + growth > MAX_CHARACTERS) {
      this.field.render(this.text, [typed.at, typed.at + typed.remove]);
      return this.say(`That was not put in: a translation may have ${MAX_CHARACTERS.toLocaleString("en")} characters.`);
    }
    const splice = how.startsWith("deleteContent") && !this.field.composing ? this.text.widened(typed) : typed;
    this.#do("edit", { ...splice, how }, splice === typed ? undefined : [splice.at, splice.at]);
  }

  /** Someone who has gone on working keeps the caret, or their next key would land in a blank. */
  #fill(request, splices, hasWaited) {
    this.noteNewText();
    const length = ({ text, holes = [] }) => [...text, ...holes.flatMap(({ shown }) => [...shown])].length;
    const moved = (offset, splice) =>
      offset <= splice.at ? offset : Math.max(offset, splice.at + splice.remove) - splice.remove + length(splice);
    const selection = this.field.selection.map((offset) => splices.reduce(moved, offset));
    this.#do("fill", { request, splices, used: splices.length > 0 }, selection);
    const fills = splices.map((splice) => splice.text.trim()).filter(Boolean).reverse();
    const left = splices.flatMap(({ holes = [] }) => holes).length;
    if (left && hasWaited) this.field.select(this.text.firstBlank, this.text.firstBlank + 1);
    if (!splices.length) return this.say("You changed that text in the meantime, so the suggestion was left out.");
    if (!left && !fills.length) return this.say("Nothing was suggested there.");
    const several = `${left} blanks were left open. ${KEYS.nextBlank} goes to the next. `;
    this.say(["", "1 blank was left open. "][left] ?? several);
    const filled = element("bdi", { lang: this.#options.writing.lang }, fills.join(" … "));
    if (fills.length) this.message.append("Filled in: ", filled);
  }

  /** The caret goes to the end of what changed. */
  #travel(kind) {
    const [to, before] = [this.text.target(kind), this.text.cells];
    if (to === undefined) return this.say(`There is nothing to ${kind}.`);
    this.#do(kind, { to });
    const after = this.text.cells;
    let tail = 0;
    while (tail < after.length && before.at(-1 - tail) === after.at(-1 - tail)) tail++;
    this.field.select(after.length - tail);
    this.say(kind === "undo" ? "Undone." : "Redone.");
  }

  #do(kind, data, selection) {
    if (this.#closed) return;
    const event = this.#record(kind, data);
    this.text.apply(event);
    this.#options.onChange(event);
    this.field.render(this.text, selection);
    if (kind !== "fill") this.#appearedAt = -Infinity;
    if (kind === "edit" && this.#awaited === null) this.say("");
  }

  #record(kind, data, stamp) {
    return this.#closed ? null : this.#options.record(kind, data, stamp);
  }

  #noteCaret(start, end) {
    if (this.#caret !== (this.#caret = `${start} ${end}`)) this.#record("caret", { start, end });
    this.suggestions?.update();
  }

  #onKey(event) {
    const meant = this.suggestions?.commandOf(event) ?? this.#ifOffered(commandOf(event));
    const leavesField = event.key === "Tab" && meant && this.#blankTowards(meant) === undefined;
    const command = leavesField ? null : meant;
    if (command) event.preventDefault();
    // A key that is held down must not reach into the next segment.
    if (event.repeat && command && command !== "undo" && command !== "redo") return;
    this.#record("key", { key: wellFormed(event.key ?? ""), modifiers: modifiersOf(event) }, event.timeStamp);
    if (command) this.#run(command);
  }

  /** Other keys are left to the browser. */
  #ifOffered(command) {
    return command in this || this.#options.commands?.[command] ? command : null;
  }

  #run(command) {
    if (this.#closed || this.suggestions?.run(command)) return;
    if (command in this) this[command]();
    else this.#options.commands[command].run();
  }

  #legend() {
    const looks = Object.keys(LEGEND).slice(0, this.#options.interactive ? 4 : this.#options.first ? 2 : 0);
    const legend = this.suggestions ? Object.entries(SUGGESTION_LEGEND) : looks.map((look) => [look, LEGEND[look]]);
    const samples = legend.map(([look, words]) => element("span", { class: look }, words));
    return element("p", { class: "legend", "aria-hidden": "true" }, samples);
  }

  #buttons() {
    const { interactive, onPause } = this.#options;
    const forBlanks = { blank: "Mark blank", nextBlank: "Next blank", removeBlank: "Remove blank", refill: "Refill" };
    const further = Object.entries(this.#options.commands ?? {}).map(([command, one]) => [command, one?.label]);
    const labels = { ...(interactive && forBlanks), undo: "Undo", redo: "Redo", ...Object.fromEntries(further) };
    const offered = Object.entries({ ...labels, pause: onPause && "Pause", accept: "Accept" }).filter(([, label]) => label);
    const press = (command) => () => {
      this.field.area.focus();
      this.#run(command);
    };
    const buttons = offered.map(([command, label]) =>
      button(label, press(command), { primary: command === "accept", keys: KEYS[command] }),
    );
    return element("div", { class: "buttons", id: "keys" }, buttons);
  }
}
