// Modal dialogs, and forms in them.

import { element, messageOf } from "./dom.js";
import { button, optionElements } from "./widgets.js";

/** @import { Content } from "./dom.js" */
/** @import { Choice } from "./widgets.js" */

/**
 * @typedef {object} Field
 * @property {string} name The name by which `FormValues` gives its value.
 * @property {string} label
 * @property {"text" | "number" | "password" | "file" | "comment"} [type] A comment field has
 *   several lines.
 * @property {Choice[]} [choices] A field that has choices is a list.
 * @property {string | number | string[] | null} [value] What it holds at first.
 * @property {boolean} [fullWidth] Whether it takes both of the form's columns.
 * @property {boolean} [required]
 * @property {boolean} [multiple]
 * @property {number} [size]
 * @property {number} [minLength]
 * @property {string} [placeholder]
 * @property {AutoFill} [autocomplete]
 */

/** What was entered in a form, by the names of its fields. */
export class FormValues {
  #data;

  /** @param {HTMLFormElement} form */
  constructor(form) {
    this.#data = new FormData(form);
  }

  /**
   * Returns "" for a field that the form does not have.
   * @param {string} name
   */
  text(name) {
    return String(this.#data.get(name) ?? "");
  }

  /**
   * Returns null for a field that was left empty.
   * @param {string} name
   */
  number(name) {
    const text = this.text(name);
    return text === "" ? null : Number(text);
  }

  /** @param {string} name */
  choices(name) {
    return this.#data.getAll(name).map(String);
  }

  /** @param {string} name */
  files(name) {
    return this.#data.getAll(name).filter((entry) => entry instanceof File);
  }
}

/** @param {Content} content */
export function showDialog(content, { wide = false } = {}) {
  const dialog = element(wide ? "dialog.wide" : "dialog", content);
  dialog.addEventListener("close", () => dialog.remove());
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}

/**
 * Shows a form. It stays open, with what was entered and any error, until `onSubmit` succeeds.
 * @param {object} options
 * @param {string} options.title
 * @param {Content} [options.introduction]
 * @param {Field[]} options.fields
 * @param {string} [options.verb] The text of the button that submits it.
 * @param {(values: FormValues) => unknown} options.onSubmit
 */
export function showForm({ title, introduction, fields, verb = "Save", onSubmit }) {
  const problem = element("p.error", { role: "alert" });
  const submitButton = element("button.primary", verb);
  const cancelButton = button("Cancel", () => dialog.close());
  const form = element(
    "form.stack",
    element("h2", title),
    introduction,
    element("div.fields", fields.map(labelledInput)),
    problem,
    element("div.row", element("span.grow"), cancelButton, submitButton),
  );
  const dialog = showDialog(form);
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    submitButton.disabled = true;
    try {
      await onSubmit(new FormValues(form));
      dialog.close();
    } catch (error) {
      problem.textContent = messageOf(error);
    }
    submitButton.disabled = false;
  });
}

/** @param {Field} field */
function labelledInput({ label, fullWidth, ...field }) {
  const selector = fullWidth || field.type === "comment" ? "label.full" : "label";
  return element(selector, label, inputFor(field));
}

/** @param {Omit<Field, "label" | "fullWidth">} field */
function inputFor({ type = "text", choices, value, ...properties }) {
  const text = String(value ?? "");
  if (choices) {
    const selected = Array.isArray(value) ? value : [text];
    return element("select", properties, optionElements(choices, selected));
  }
  if (type === "comment") {
    return element("textarea", { rows: 3, value: text }, properties);
  }
  // Without a step, a number field refuses fractions.
  const step = type === "number" ? "any" : undefined;
  return element("input", { type, value: text, step }, properties);
}
