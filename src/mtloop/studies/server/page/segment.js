// One segment: its context, its clock, and pausing. While paused, none of its text is in the page.

import { Aids } from "./aids.js";
import { suggester } from "./connection.js";
import { documentAround } from "./document.js";
import { button, element, paragraphs, show } from "./dom.js";
import { Editor } from "./editor.js";
import { KEYS } from "./keys.js";
import { TagBar, withTagsMarked } from "./tags.js";

const STOPS_CLOCK = ["pause", "accept", "leave"];

function taskOf(state) {
  const way = ` To go back to a sentence, click it or press ${KEYS.earlier}. Accepting the last one ends the document.`;
  return workOf(state) + (state.document ? way : "");
}

function workOf(state) {
  if (state.task === "scratch") return "Translate the sentence yourself.";
  if (state.task === "post-edit") return "Correct the suggested translation.";
  if (state.task === "complete") {
    return `Translate the sentence. ${KEYS.takeWord} takes a word of the grey suggestion, and ${KEYS.takeAll} all of it.`;
  }
  if (state.prefix_only) {
    return `Correct the first mistake and press ${KEYS.refill}: everything after that point is written anew.`;
  }
  return `Correct the suggested translation. To get new words, mark blanks with ${KEYS.blank} and press ${KEYS.refill}.`;
}

/** The browser tells of the caret only some time after an edit, and the page may have closed by then. */
function selectionAfter(events) {
  const last = events.findLast(({ kind }) => kind === "caret" || kind === "edit");
  if (last?.kind !== "edit") return [last?.start ?? 0, last?.end ?? 0];
  const caret = last.at + [...last.text].length;
  return [caret, caret];
}

/**
 * Resolves with "left" or "stopped", or with "behind" if the person wants to go on and `state` is out of date.
 * With `atOnce` it starts unasked, as the person has just accepted or asked to go on.
 */
export function editSegment(state, log, atOnce) {
  return new Promise((resolve) => new Segment(state, log, resolve).open(atOnce));
}

class Segment {
  #running = false;
  #listening = new AbortController();
  #crashed = false;
  #tagBar = null;
  #warnedAt = null; // the text at which the person was told that accepting it ends the document

  constructor(state, log, done) {
    Object.assign(this, { state, log, done });
    // The clock goes on from the last event, whichever page logged that.
    this.latest = state.events.at(-1)?.ms ?? 0;
    this.offset = this.latest - performance.now();
    this.heading = `${state.kind === "practice" ? "Practice" : "Sentence"} ${state.position} of ${state.positions}`;
    const record = (kind, data, stamp) => this.#record(kind, data, stamp);
    this.line = (text, side, attributes) =>
      element("p", { ...this.#writing(side), ...attributes }, state.tags ? withTagsMarked(text) : text);
    this.aids = state.aids && new Aids(state.aids, { source: state.source, line: this.line, editor: () => this.editor, record });
    this.editor = new Editor({
      first: state.first,
      writing: this.#writing(1),
      interactive: state.task === "interactive",
      prefixOnly: state.prefix_only,
      record,
      refill: (request) => log.refill(request),
      suggest: state.task === "complete" && suggester(state.step),
      onPause: () => this.#pause(),
      onChange: () => {
        log.keepText(this.editor.text.value);
        this.#tagBar?.render();
      },
      mayAccept: () => (this.#tagBar?.areIntact() ?? true) && this.#isMeantToEnd(),
      onAccept: () => this.#end("left"),
      keepsTags: Boolean(state.tags),
      commands: {
        ...this.aids?.commands,
        placeTag: state.tags?.length && { run: () => this.#tagBar.placeNext() },
        earlier: state.document && { label: "Previous", run: () => this.#go(state.step - 1) },
        later: state.document && { label: "Next", run: () => this.#go(state.step + 1) },
      },
    });
    if (state.tags) this.editor.field.node.after((this.#tagBar = new TagBar(state.tags, this.editor)).node);
  }

  open(atOnce) {
    const { events } = this.state;
    for (const event of events) this.editor.text.apply(event);
    this.editor.field.render(this.editor.text, selectionAfter(events));
    this.#tagBar?.render();
    this.#crashed = events.findLast(({ kind }) => kind === "start" || STOPS_CLOCK.includes(kind))?.kind === "start";
    const options = { signal: this.#listening.signal };
    for (const kind of ["focus", "blur"]) addEventListener(kind, () => this.#running && this.#record(kind), options);
    addEventListener("keydown", (event) => this.#running && this.editor.onKeyElsewhere(event), options);
    addEventListener("pagehide", () => this.#leave(), options);
    this.log.stopped.addEventListener("abort", () => this.#end("stopped"), options);
    if (this.state.first_failed) this.editor.say("There is no suggestion for this sentence. Please translate it yourself.");
    if (atOnce) this.#start();
    else this.#showCover(events.length ? "Continue" : "Start");
  }

  /** Side 0 is the source, and 1 the target. */
  #writing(side) {
    return { lang: this.state.languages[side], dir: this.state.directions[side] };
  }

  /** A sentence that was accepted before is accepted again on leaving, so it must pass the same checks. */
  #go(step) {
    const { rows, first_step: firstStep } = this.state.document;
    const isAccepted = rows[this.state.step - firstStep].accepted;
    if (step < firstStep) this.editor.say("This is the first sentence of the document.");
    else if (isAccepted) this.editor.accept(step);
    else if (step < this.state.step) this.editor.leave(step);
    else this.editor.say(`Accept this sentence to go on: ${KEYS.accept}.`);
  }

  /** The end of a document cannot be undone, so it takes a second Accept. */
  #isMeantToEnd() {
    const { document, step } = this.state;
    if (!document || step < document.first_step + document.rows.length - 1) return true;
    if (this.#warnedAt === (this.#warnedAt = this.editor.text.cells)) return true;
    this.editor.say("This ends the document, and you cannot come back to it. If you have finished, accept again.");
    return false;
  }

  #end(outcome) {
    this.#listening.abort();
    this.editor.close();
    this.done(outcome);
  }

  #leave() {
    this.#pause();
    this.log.sendBeforeClosing();
  }

  /** A page may have stood here for days, while the person worked in another. */
  async #goOn() {
    const isBehind = await this.log.isBehind();
    if (this.#running || this.#listening.signal.aborted) return;
    if (isBehind) this.#end("behind");
    else this.#start();
  }

  #record(kind, data, stamp = performance.now()) {
    if (kind === "caret" && !this.#running) return null;
    this.latest = Math.max(this.latest, stamp + this.offset);
    return this.log.add(kind, this.latest, data);
  }

  #start() {
    const [{ before, after, source, document, step }, { line }] = [this.state, this];
    const context = (label, ...lines) => element("section", { class: "context", "aria-label": label }, lines);
    const work = element("div", {}, line(source, 0, { id: "source" }), this.editor.node);
    const card = element("section", { class: "card" }, work, this.aids?.node);
    show(
      this.heading,
      element("p", { class: "task" }, taskOf(this.state)),
      before && context("The sentence before", line(before.source, 0), line(before.text, 1)),
      document ? documentAround(card, document, step, line, (other) => this.#go(other)) : card,
      after && context("The next sentence", line(after, 0)),
    );
    if (document) card.scrollIntoView({ block: "center" });
    // A page that crashed could not say so, and its time ends with its last event. It may only seem to have crashed,
    // and be open in another window, so nothing is logged until the person goes on here.
    if (this.#crashed) this.log.add("pause", this.latest);
    [this.#running, this.#crashed] = [true, false];
    this.#record("start");
    this.editor.noteNewText();
    this.editor.field.area.focus();
    this.editor.suggestions?.start();
  }

  #pause() {
    if (!this.#running) return;
    this.editor.suggestions?.stop();
    this.#record("pause");
    this.#running = false;
    this.#showCover("Continue");
  }

  #showCover(label) {
    const start = button(label, () => this.#goOn(), { primary: true });
    show(
      this.heading,
      element("p", {}, taskOf(this.state)),
      element("p", { class: "paused" }, `The clock is stopped, and the text stays hidden until you press ${label}.`),
      element("div", { class: "buttons" }, start),
      element("details", {}, element("summary", {}, "Instructions"), paragraphs(this.state.instructions)),
    );
    start.focus();
  }
}
