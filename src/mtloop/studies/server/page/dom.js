// Builds elements and shows screens. Strings become text nodes, so nothing is ever read as markup.

let isFinal = false;
let isUnclicked = true; // the current screen

// The second click of a double click was meant for the screen that got the first.
addEventListener("click", ignoreStrayClick, { capture: true });

function ignoreStrayClick(event) {
  isUnclicked &&= event.detail > 1;
  if (!isUnclicked) return;
  event.preventDefault();
  event.stopPropagation();
}

export function element(tag, attributes = {}, ...children) {
  const made = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) made.addEventListener(name.slice(2), value);
    else if (value !== false) made.setAttribute(name, value === true ? "" : value);
  }
  made.append(...children.flat().filter(Boolean));
  return made;
}

export function button(label, action, { primary = false, keys = null } = {}) {
  const attributes = { type: "button", class: primary && "primary", onclick: action };
  return element("button", attributes, label, keys && element("kbd", {}, keys));
}

export function paragraphs(text) {
  return text.split(/\n\s*\n/).map((paragraph) => element("p", { dir: "auto" }, paragraph));
}

/** The focus goes to the heading, so that a screen reader starts there. */
export function show(heading, ...children) {
  if (isFinal) return;
  isUnclicked = true;
  const title = element("h1", { tabindex: -1 }, heading);
  document.getElementById("screen").replaceChildren(title, ...children.flat().filter(Boolean));
  title.focus();
}

/** No later screen replaces this one. */
export function showForGood(heading, ...children) {
  show(heading, ...children);
  isFinal = true;
}
