// Suggestions, tried out on one English sentence. Nothing is logged, and no system is asked.

import { element, show } from "./dom.js";
import { Editor } from "./editor.js";
import { KEYS } from "./keys.js";

const SOURCE = "Le petit chien dort dans le jardin.";
const WAYS = [["The", "A"], ["small", "little"], ["dog", "puppy"], ["sleeps", "rests"], ["in", "inside"], ["the", "a"], ["garden.", "yard."]];
const WORDS_AT_ONCE = 3;

const EXERCISES = {
  type: "Type “T”. The grey text is only a suggestion: it is not saved, and you can always just go on typing.",
  takeWord: `Press ${KEYS.takeWord} to take the next word of it.`,
  choose: `Press ${KEYS.nextSuggestion} to see another suggestion. A click in the list below the field takes one.`,
  takeAll: `Press ${KEYS.takeAll} to take all the grey text. ${KEYS.undo} undoes that.`,
  accept: `Finish the sentence, and press ${KEYS.accept} to accept it.`,
};

/** Two suggestions that differ in their last word. The sentence begins again until every exercise has been tried. */
function suggestionsAfter(left, hasTriedAll) {
  const typed = left.split(" ");
  if (hasTriedAll && left.trim().endsWith(".")) return [];
  const ways = Array.from({ length: WORDS_AT_ONCE + 1 }, (_, index) => WAYS[(typed.length - 1 + index) % WAYS.length]);
  const begun = typed.at(-1);
  const words = [ways[0].find((word) => word.startsWith(begun)) ?? begun, ...ways.slice(1).map(([word]) => word)];
  const last = words.findIndex((word, index) => index > 0 && (word.endsWith(".") || index === WORDS_AT_ONCE));
  if (words[0].endsWith(".") && hasTriedAll) return [words[0].slice(begun.length)].filter(Boolean);
  return ways[last].map((word) => [...words.slice(0, last), word].join(" ").slice(begun.length));
}

export function suggestionTutorial() {
  const items = new Map(Object.entries(EXERCISES).map(([name, text]) => [name, element("li", {}, text)]));
  const list = element("ol", { class: "exercises", "aria-live": "polite" }, [...items.values()]);
  let number = 0;

  function tickOff(name) {
    items.get(name)?.append(element("strong", {}, " ✓ Done"));
    items.delete(name);
  }

  return new Promise((onAccept) => {
    function record(kind, data) {
      const grey = editor.field.marks.querySelector(".ghost")?.textContent ?? "";
      if (kind === "choose") tickOff("choose");
      if (kind === "edit" && data.how !== "take") tickOff("type");
      if (kind === "edit" && data.how === "take") tickOff(data.text.length < grey.length ? "takeWord" : "takeAll");
      return { kind, number: number++, ms: performance.now(), ...data };
    }
    function mayAccept() {
      if (items.size > 1) editor.say(`First try this: ${[...items.values()][0].textContent}`);
      return items.size === 1;
    }
    const suggest = async (left, right) => ({ suggestions: right.trim() ? [] : suggestionsAfter(left, items.size === 1) });
    const writing = { lang: "en", dir: "ltr" };
    const editor = new Editor({ first: "", writing, suggest, record, mayAccept, onChange() {}, onAccept });
    const card = element("section", { class: "card" }, element("p", { id: "source", lang: "fr" }, SOURCE), editor.node);
    const note = "In one part of the study you translate yourself, and words are suggested as you type. This exercise is not recorded.";
    show("Try the suggestions", element("p", { class: "task" }, note), list, card);
    editor.field.render(editor.text, [0, 0]);
    editor.suggestions.start();
  });
}
