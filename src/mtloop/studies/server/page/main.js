// Shows whichever step the server says that the participant is at, until there is none left.

import { button, element, paragraphs, show } from "./dom.js";
import { consent, instructions, questions } from "./forms.js";
import { Log, Refused } from "./log.js";
import { editSegment } from "./segment.js";
import { tutorial } from "./tutorial.js";

const SCREENS = { consent, instructions, questions, tutorial };
const OFFLINE = "No connection. Your work is kept in this browser, and sent when the connection is back.";

const byId = (id) => document.getElementById(id);

const log = new Log({
  onConnection(isUp) {
    const message = isUp ? "" : OFFLINE;
    if (byId("connection").textContent !== message) byId("connection").textContent = message;
  },
  onRefused(reason) {
    const reload = button("Go on in this window", () => location.reload(), { primary: true });
    show("This page has stopped", element("p", {}, reason), element("div", { class: "buttons" }, reload));
  },
});

async function run() {
  for (let before = null; ; ) {
    const state = await log.state();
    document.title = byId("title").textContent = state.title;
    Object.assign(byId("progress"), { max: state.steps, value: state.step });
    if (state.kind === "done") return show("Thank you", paragraphs(state.text));
    if (state.kind in SCREENS) {
      const began = performance.now();
      const answers = await SCREENS[state.kind](state);
      log.add("submit", performance.now() - began, { answers: answers ?? {} });
      for (const control of byId("screen").querySelectorAll("button, input, textarea")) control.disabled = true;
    } else {
      await editSegment(state, log, before?.kind === "segment" && state.before !== null && wasPrompt(before.ended));
    }
    before = { kind: state.kind, ended: performance.now() };
  }
}

/** After a long wait for the server, the person may no longer be looking. */
function wasPrompt(ended) {
  return performance.now() - ended < 3000 && document.hasFocus();
}

run().catch((error) => {
  if (!(error instanceof Refused)) throw error;
});
