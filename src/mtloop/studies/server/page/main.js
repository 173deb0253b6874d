// Shows whichever step the server says that the participant is at, until there is none left.

import { Refused } from "./connection.js";
import { paragraphs, show } from "./dom.js";
import { consent, instructions, questions } from "./forms.js";
import { Log } from "./log.js";
import { showNotices, showStopped } from "./notices.js";
import { editSegment } from "./segment.js";
import { suggestionTutorial } from "./suggestion_tutorial.js";
import { tutorial } from "./tutorial.js";

async function tutorials(state) {
  await tutorial(state);
  if (state.completes) await suggestionTutorial();
}

const SCREENS = { consent, instructions, questions, tutorial: tutorials };

const byId = (id) => document.getElementById(id);

const log = new Log(() => showNotices(log));
log.stopped.addEventListener("abort", () => showStopped(log.stopped.reason));

async function run() {
  for (let before = null; ; ) {
    const state = await log.state();
    document.title = byId("title").textContent = state.title;
    Object.assign(byId("progress"), { max: state.steps, value: state.step, hidden: false });
    if (state.kind === "done") return show("Thank you", paragraphs(state.text));
    let isBehind = false;
    if (state.kind in SCREENS) {
      const began = performance.now();
      const answers = await SCREENS[state.kind](state, log);
      log.add("submit", performance.now() - began, { answers: answers ?? {} });
      for (const control of byId("screen").querySelectorAll("button, input, textarea")) control.disabled = true;
    } else {
      const follows = state.document
        ? before?.document === state.document.first_step && before.next === state.next_event
        : before?.kind === "segment" && state.before !== null && !state.events.length;
      isBehind = (await editSegment(state, log, (follows || before?.isBehind) && wasPrompt(before.ended))) === "behind";
    }
    before = { kind: state.kind, document: state.document?.first_step, next: log.next, isBehind, ended: performance.now() };
  }
}

/** After a long wait for the server, the person may no longer be looking. */
function wasPrompt(ended) {
  return performance.now() - ended < 3000 && document.hasFocus();
}

run().catch((error) => {
  if (!(error instanceof Refused)) throw error;
});
