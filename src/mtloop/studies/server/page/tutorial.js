// The editor, tried out on one English sentence. Nothing is logged, and no system is asked.

import { element, show } from "./dom.js";
import { Editor } from "./editor.js";
import { KEYS } from "./keys.js";

const SOURCE = "Le petit chien dort dans le jardin.";
const FIRST = "The big dog sleeps in the kitchen.";
const FILL = "garden";

// An exercise is done by a change of its kind, after which the text matches `gives`.
const EXERCISES = [
  { kind: "edit", text: "Replace “big” with “small”, as you would in any text field.", gives: /^(?!.*big).*small/i },
  {
    kind: "blank",
    interactive: true,
    text: `Select “kitchen”, and press ${KEYS.blank} to mark it as a blank.`,
    gives: /^(?!.*kitchen)/,
  },
  {
    kind: "fill",
    interactive: true,
    text: `Press ${KEYS.refill} to have blanks filled. With no blank, all from the cursor to the end is refilled.`,
  },
  { kind: "undo", text: `Press ${KEYS.undo} to undo the last change. With Shift, it is redone.` },
  { kind: "accept", text: `Finish the sentence, and press ${KEYS.accept} to accept it.` },
];

export function tutorial({ interactive }) {
  const exercises = EXERCISES.filter((exercise) => interactive || !exercise.interactive);
  const items = new Map(exercises.map(({ kind, text }) => [kind, element("li", {}, text)]));
  const list = element("ol", { class: "exercises", "aria-live": "polite" }, [...items.values()]);
  let number = 0;

  const record = (kind, data) => ({ kind, number: number++, ms: performance.now(), ...data });

  function tickOff(event, text) {
    const done = event.how === "blank" ? "blank" : event.kind;
    if (exercises.find(({ kind }) => kind === done)?.gives?.test(text) === false) return;
    items.get(done)?.append(element("strong", {}, " ✓ Done"));
    items.delete(done);
  }

  async function refill(_, sent) {
    return { splices: sent.flatMap((cell, at) => (cell.origin === "blank" ? [{ at, remove: 1, text: FILL }] : [])) };
  }

  return new Promise((onAccept) => {
    function mayAccept() {
      if (items.size > 1) editor.say(`First try this: ${[...items.values()][0].textContent}`);
      return items.size === 1;
    }
    const onChange = (event) => tickOff(event, editor.text.value);
    const writing = { lang: "en", dir: "ltr" };
    const editor = new Editor({ first: FIRST, writing, interactive, record, refill, mayAccept, onChange, onAccept });
    const card = element("section", { class: "card" }, element("p", { id: "source", lang: "fr" }, SOURCE), editor.node);
    const note = "This is only an exercise: it is not recorded, and its suggestion is always the same.";
    show("Try the editor", element("p", { class: "task" }, note), list, card);
    editor.field.render(editor.text, [0, 0]);
  });
}
