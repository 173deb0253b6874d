// Builds elements. Strings become text nodes, so nothing is ever read as markup.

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
  const title = element("h1", { tabindex: -1 }, heading);
  document.getElementById("screen").replaceChildren(title, ...children.flat().filter(Boolean));
  title.focus();
}
