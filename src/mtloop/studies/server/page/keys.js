// Which key does what.

const IS_APPLE = /Mac|iPhone|iPad/.test(navigator.platform);
const COMMAND = IS_APPLE ? "⌘" : "Ctrl";

export const KEYS = {
  blank: `${COMMAND}+B`,
  nextBlank: "Tab",
  refill: "Enter",
  accept: `${COMMAND}+Enter`,
  undo: `${COMMAND}+Z`,
  redo: `${COMMAND}+${IS_APPLE ? "Shift+Z" : "Y"}`,
  pause: "Esc",
  takeWord: "Enter",
  takeAll: "Shift+Enter",
  nextSuggestion: `${COMMAND}+↓`,
  placeTag: "F8",
  earlier: `${IS_APPLE ? "⌥" : "Alt"}+↑`,
  later: `${IS_APPLE ? "⌥" : "Alt"}+↓`,
  aid: (number) => `${COMMAND}+${number}`,
};

export function modifiersOf(event) {
  return ["ctrl", "alt", "shift", "meta"].filter((name) => event[`${name}Key`]).join("+");
}

export function hasCommandKey(event) {
  return (IS_APPLE ? event.metaKey : event.ctrlKey) && !event.altKey; // AltGr is Ctrl with Alt
}

export function commandOf(event) {
  // Safari ends a composition before the key that confirms it, which then has only the code 229 to show for it.
  if (event.isComposing || event.keyCode === 229) return null;
  const withCommand = hasCommandKey(event);
  if (event.key === "Enter") return withCommand ? "accept" : "refill";
  if (event.key === "Escape") return "pause";
  if (event.key === "Tab") return { "": "nextBlank", shift: "previousBlank" }[modifiersOf(event)] ?? null;
  if (event.key === "F8") return "placeTag";
  if (modifiersOf(event) === "alt") return { ArrowUp: "earlier", ArrowDown: "later" }[event.key] ?? null;
  if (!withCommand) return null;
  if (/^Digit[1-9]$/.test(event.code)) return `aid${event.code.at(-1)}`; // by its place, as French keys need Shift for it
  // On a layout with no Latin letters, the key's place decides.
  const letter = (/^[ -~]$/.test(event.key) ? event.key : event.code.replace("Key", "")).toLowerCase();
  return { b: "blank", y: "redo", z: event.shiftKey ? "redo" : "undo" }[letter] ?? null;
}
