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

export function questions(state, log) {
  return new Promise((resolve) => {
    function keep() {
      const typed = [...form.querySelectorAll("textarea")].map(({ value }) => value).filter(Boolean);
      log.keepAnswers(Object.fromEntries(new FormData(form)), typed.join("\n\n"));
    }
    function onsubmit(event) {
      event.preventDefault();
      keep();
      const given = new FormData(event.target);
      const answers = state.questions.map((question, index) => [question.id, answerTo(question, given.get(index))]);
      const missing = answers.findIndex(([, answer], index) => answer === "" && state.questions[index].required);
      if (missing < 0) return resolve(Object.fromEntries(answers.filter(([, answer]) => answer !== "")));
      event.target.querySelector(`[name="${missing}"]`).value = ""; // it held only spaces
      event.target.reportValidity();
    }
    const next = element("div", { class: "buttons" }, element("button", { class: "primary" }, "Continue"));
    const fields = state.questions.map((question, index) => fieldFor(question, index, log.draft[index]));
    const form = element("form", { onsubmit, oninput: keep }, fields, next);
    show(HEADINGS[state.when], form);
  });
}

function answerTo(question, value) {
  if (value === null) return "";
  // Python's idea of a space is a little wider than trim's.
  if (question.type === "text") return value.replace(/[\p{Cs}\x1c-\x1f\x85]/gu, " ").trim();
  return question.type === "scale" ? Number(value) + 1 : question.choices[value];
}

function fieldFor(question, name, given) {
  const { type, required, points, low, high } = question;
  const legend = element("legend", { id: `question-${name}`, dir: "auto" }, question.text, !required && " (optional)");
  if (type === "text") return element("fieldset", {}, legend, textBox({ name, required, "aria-labelledby": legend.id }, given));
  const point = (_, index) => `${index + 1} ${index === 0 ? low : index === points - 1 ? high : ""}`.trim();
  const labels = type === "choice" ? question.choices : Array.from({ length: points }, point);
  const radio = (value) => element("input", { type: "radio", name, value, required, checked: given === String(value) });
  const option = (label, value) => element("label", { dir: "auto" }, radio(value), label);
  return element("fieldset", { class: type }, legend, labels.map(option));
}

/** An answer that is too long is not cut. It stays, and the form waits until it is shorter. */
function textBox(attributes, given) {
  const area = element("textarea", { ...attributes, rows: 4, dir: "auto", oninput: checkLength }, given);
  const warning = element("p", { class: "warning", role: "status" });
  function checkLength() {
    const [length, most] = [[...area.value].length, MAX_ANSWER_CHARACTERS];
    const counts = `This has ${length.toLocaleString("en")} characters. Please shorten it to ${most.toLocaleString("en")}.`;
    area.setCustomValidity((warning.textContent = length > most ? counts : ""));
  }
  checkLength();
  return [area, warning];
}
