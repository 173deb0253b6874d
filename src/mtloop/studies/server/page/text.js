// The text of a segment, which changes only through events. events/transcript.py must give the same text from them.

export const BLANK = "▢";
const ONE_BURST_MS = 1500;

/** One cell for each code point. `origin` is typed, taken, blank, or the number of the event that brought it from a system. */
function cellsOf(text, origin, marksBlanks = false) {
  return [...text].map((character) => ({ character, origin: marksBlanks && character === BLANK ? "blank" : origin }));
}

function spliced(cells, at, remove, written) {
  return [...cells.slice(0, at), ...written, ...cells.slice(at + remove)];
}

/** A blank that the system left has the number of its `fill`. `shown` is how it appeared, with its space. */
function filledCells({ text, holes = [] }, fill) {
  const cellsFor = (shown) =>
    cellsOf(shown, -1, true).map((cell) => (cell.origin === "blank" ? { ...cell, shown, fill } : cell));
  return holes.reduceRight((cells, { at, shown }) => spliced(cells, at, 0, cellsFor(shown)), cellsOf(text, fill));
}

/** What can be told of a person's text from its latest events alone: all of it if it was accepted, or else the keys. */
export function textIn(events) {
  const accepted = events.find(({ kind }) => kind === "accept");
  const typed = ({ text = "", answers = {} }) => text + Object.values(answers).join("\n");
  return accepted?.text ?? events.map(typed).join("");
}

export class Text {
  #versions;
  #version = -1;
  #past = [];
  #future = [];
  #lastEdit = null;

  constructor(first, interactive) {
    this.cells = cellsOf(first, -1);
    this.interactive = interactive;
    this.#versions = new Map([[-1, this.cells]]);
  }

  get value() {
    return this.cells.map((cell) => cell.character).join("");
  }

  get firstBlank() {
    return this.blanks[0] ?? -1;
  }

  get blanks() {
    return this.cells.flatMap((cell, index) => (cell.origin === "blank" ? [index] : []));
  }

  /** Deleting a blank that the system left takes its space too, unless that now keeps two words apart. */
  widened(splice) {
    const { at, remove, text } = splice;
    const blank = this.cells[at];
    if (text || remove !== 1 || !blank.shown) return splice;
    const then = this.#versions.get(blank.fill);
    const isSpace = (side) => this.cells[at + side]?.character === " ";
    const isAsThen = (side) => this.cells[at + side] === then[then.indexOf(blank) + side];
    if (isSpace(-1) && (isSpace(1) || isAsThen(1))) return { at: at - 1, remove: 2, text };
    return blank.shown.endsWith(" ") && isSpace(1) && isAsThen(-1) ? { at, remove: 2, text } : splice;
  }

  /** The version that an undo or a redo would bring back, if any. */
  target(kind) {
    return (kind === "undo" ? this.#past : this.#future).at(-1);
  }

  apply(event) {
    if (event.kind === "edit") {
      const written = cellsOf(event.text, event.how === "take" ? "taken" : "typed", this.interactive);
      this.#advance(event, spliced(this.cells, event.at, event.remove, written), this.#continuesBurst(event));
    } else if (event.kind === "fill" && event.splices.length) {
      const fill = (cells, splice) => spliced(cells, splice.at, splice.remove, filledCells(splice, event.number));
      this.#advance(event, event.splices.reduce(fill, this.cells), false);
    } else if (event.kind === "undo" || event.kind === "redo") {
      const [from, to] = event.kind === "undo" ? [this.#past, this.#future] : [this.#future, this.#past];
      from.pop();
      to.push(this.#version);
      [this.#version, this.cells, this.#lastEdit] = [event.to, this.#versions.get(event.to) ?? this.cells, null];
    }
  }

  /** Runs of [look, text]. Only the latest refill looks filled; what earlier ones brought has been kept since. */
  runs() {
    const latest = this.cells.reduce((most, { origin }) => (origin > most ? origin : most), 0);
    const runs = [];
    for (const { character, origin } of this.cells) {
      const look = typeof origin === "string" ? origin : origin === latest ? "filled" : "kept";
      if (runs.at(-1)?.[0] === look) runs.at(-1)[1] += character;
      else runs.push([look, character]);
    }
    return runs;
  }

  /** Of a response's splices to `sent`, those whose text is untouched since, last first, in today's offsets. */
  rebased(sent, splices) {
    return splices.flatMap((splice) => {
      const covered = sent.slice(splice.at, splice.at + splice.remove);
      const at = this.cells.indexOf(covered[0]);
      return at >= 0 && covered.every((cell, index) => this.cells[at + index] === cell) ? [{ ...splice, at }] : [];
    }).reverse();
  }

  #advance(event, cells, inSameBurst) {
    if (!inSameBurst) this.#past.push(this.#version);
    this.#future = [];
    this.#versions.set(event.number, cells);
    [this.#version, this.cells, this.#lastEdit] = [event.number, cells, event.kind === "edit" ? event : null];
  }

  /** A word typed or deleted in one go is undone in one go. */
  #continuesBurst(event) {
    const last = this.#lastEdit;
    if (last?.how !== event.how) return false;
    const end = last.at + [...last.text].length;
    const adjoins = event.at <= end && event.at + event.remove >= end;
    if (event.how === "insertCompositionText") return adjoins;
    const byKeys = event.how === "insertText" || event.how.startsWith("deleteContent");
    return byKeys && adjoins && event.ms - last.ms < ONE_BURST_MS && last.text !== " ";
  }
}
