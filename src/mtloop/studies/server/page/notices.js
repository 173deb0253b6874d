// What the page says of the person's work: that it waits for a connection, was not saved, or cannot go on here.

import { button, element, showForGood } from "./dom.js";

const KEPT = "No connection. Your work is kept in this browser, and sent when the connection is back.";
const NOT_KEPT = "No connection, and this browser cannot keep your work. Leave this page open until this message goes.";

let offered = "[]"; // to draw the same again would end a selection, and repeat the alert

export function showNotices(log) {
  const banner = document.getElementById("connection");
  const message = log.isOnline ? "" : !log.isKept ? NOT_KEPT : log.stopped.aborted ? "" : KEPT;
  if (banner.textContent !== message) banner.textContent = message;
  const unsaved = log.unsaved();
  if (offered !== (offered = JSON.stringify(unsaved))) document.getElementById("unsaved").replaceChildren(...unsaved.map(offer));
}

export function showStopped(refusal) {
  const reload = button("Go on in this window", () => location.reload(), { primary: true });
  const buttons = !refusal.isDeadLink && element("div", { class: "buttons" }, reload);
  showForGood("This page has stopped", element("p", {}, refusal.message), buttons);
}

function offer({ text, discard }) {
  return element(
    "section",
    { class: "offer", "aria-label": "Text that was not saved" },
    element("p", {}, element("strong", {}, "This text of yours was not saved."), " Copy what you need of it."),
    element("p", { class: "when-paused" }, "It is shown while the clock runs."),
    element("blockquote", { dir: "auto" }, text),
    button("Discard this text", discard),
  );
}
