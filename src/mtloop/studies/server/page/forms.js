// The screens around the editor. Each resolves with what the person answered.

import { button, element, paragraphs, show } from "./dom.js";

const MAX_ANSWER_CHARACTERS = 2000;
const HEADINGS = { before: "Before you begin", block: "About these sentences", end: "Last questions" };

export function consent(state) {
  return new Promise((resolve) => {
    const decline = () => show("Thank you", element("p", {}, "Nothing has been recorded. You may close this page."));
    const buttons = [button("I agree", () => resolve(), { primary: true }), button("I do not agree", decline)];
    show("Consent", paragraphs(state.text), element("div", { class: "buttons" }, buttons));
  });
}

export function instructions(state) {
  return new Promise((resolve) => {
    const next = button("Continue", () => resolve(), { primary: true });
    show("Instructions", paragraphs(state.text), element("div", { class: "buttons" }, next));
  });
}

export function questions(state) {
  return new Promise((resolve) => {
    function onsubmit(event) {
      event.preventDefault();
      const given = new FormData(event.target);
      const answers = state.questions.map((question, index) => [question.id, answerTo(question, given.get(index))]);
      const missing = answers.findIndex(([, answer], index) => answer === "" && state.questions[index].required);
      if (missing < 0) return resolve(Object.fromEntries(answers.filter(([, answer]) => answer !== "")));
      event.target.querySelector(`[name="${missing}"]`).value = ""; // it held only spaces
      event.target.reportValidity();
    }
    const next = element("div", { class: "buttons" }, element("button", { class: "primary" }, "Continue"));
    show(HEADINGS[state.when], element("form", { onsubmit }, state.questions.map(fieldFor), next));
  });
}

function answerTo(question, value) {
  if (value === null) return "";
  // Python's idea of a space is a little wider than trim's.
  if (question.type === "text") return value.replace(/[\p{Cs}\x1c-\x1f\x85]/gu, " ").trim();
  return question.type === "scale" ? Number(value) + 1 : question.choices[value];
}

function fieldFor(question, name) {
  const { type, required, points, low, high } = question;
  const legend = element("legend", { id: `question-${name}`, dir: "auto" }, question.text, !required && " (optional)");
  if (type === "text") {
    const attributes = { name, required, rows: 4, dir: "auto", maxlength: MAX_ANSWER_CHARACTERS };
    return element("fieldset", {}, legend, element("textarea", { ...attributes, "aria-labelledby": legend.id }));
  }
  const point = (_, index) => `${index + 1} ${index === 0 ? low : index === points - 1 ? high : ""}`.trim();
  const labels = type === "choice" ? question.choices : Array.from({ length: points }, point);
  const option = (label, value) => element("label", {}, element("input", { type: "radio", name, value, required }), label);
  return element("fieldset", { class: type }, legend, labels.map(option));
}
