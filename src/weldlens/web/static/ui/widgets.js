// The small parts that pages are made of.

import { element } from "./dom.js";

/** @import { Content, Properties } from "./dom.js" */

/**
 * @typedef {[value: string, text: string]} Choice
 * @typedef {[name: Content, value: Content]} Fact
 */

/**
 * @param {string} text
 * @param {() => unknown} onclick
 * @param {{key?: string, primary?: boolean} & Properties<HTMLButtonElement>} [options] `key` is
 *   only shown on the button. It is `listenForKeys` that makes it work.
 */
export function button(text, onclick, { key, primary, ...properties } = {}) {
  const selector = primary ? "button.primary" : "button";
  return element(
    selector,
    { type: "button", onclick, ...properties },
    text,
    key && element("kbd", key),
  );
}

/**
 * @param {Content} text
 * @param {"good" | "warn" | "bad"} [tone]
 */
export function tag(text, tone) {
  return element("span", { className: tone ? `tag ${tone}` : "tag" }, text);
}

/**
 * @param {string} title
 * @param {...Content} content
 */
export function card(title, ...content) {
  return element("section.card", element("h3", title), content);
}

/**
 * Returns a titled part of a side panel.
 * @param {string} title
 * @param {...Content} content
 */
export function panelSection(title, ...content) {
  return element("section.stack", element("h3", title), content);
}

/**
 * Lists names beside their values, and leaves out those that have none.
 * @param {Fact[]} facts
 */
export function factList(facts) {
  const known = facts.filter(([, value]) => value || value === 0);
  return element(
    "dl",
    known.map(([name, value]) => [element("dt", name), element("dd", value)]),
  );
}

/**
 * @param {string[]} headings
 * @param {(Content[] | HTMLTableRowElement)[]} rows Each is a list of cells, or a finished row.
 */
export function table(headings, rows) {
  const head = element(
    "tr",
    headings.map((heading) => element("th", heading)),
  );
  const body = rows.map((row) => (Array.isArray(row) ? tableRow(row) : row));
  return element("table", element("thead", head), element("tbody", body));
}

/**
 * @param {Content[]} cells
 * @param {Properties<HTMLTableRowElement>} [properties]
 */
function tableRow(cells, properties) {
  return element(
    "tr",
    properties,
    cells.map((cell) => element("td", cell)),
  );
}

/**
 * Returns a table row that can be clicked, and that is highlighted while it is `chosen`.
 * @param {Content[]} cells
 * @param {{chosen: boolean, onclick: () => unknown}} options
 */
export function pickableRow(cells, { chosen, onclick }) {
  return tableRow(cells, { className: "pick", "aria-selected": chosen, onclick });
}

/** @param {HTMLElement} container */
export function scrollToChosenRow(container) {
  container.querySelector('[aria-selected="true"]')?.scrollIntoView({ block: "nearest" });
}

/**
 * @param {{name: Content, value: number, text: string}[]} bars
 * @param {number} fullValue The value of a bar that fills its row.
 */
export function barChart(bars, fullValue) {
  const rows = bars.map(({ name, value, text }) => {
    const width = `${(100 * value) / (fullValue || 1)}%`;
    const bar = element("div.bar", element("i", { style: { width } }));
    return [element("span", name), bar, element("span.quiet", text)];
  });
  return element("div.bars", rows);
}

/**
 * Returns choices that are shown as their own values.
 * @param {string[]} values
 * @returns {Choice[]}
 */
export function plainChoices(values) {
  return values.map((value) => [value, value]);
}

/**
 * @param {Choice[]} choices
 * @param {string[]} selected
 */
export function optionElements(choices, selected) {
  return choices.map(([value, text]) =>
    element("option", { value, selected: selected.includes(value) }, text),
  );
}

/**
 * Returns a drop-down list that acts as soon as it is changed.
 * @param {string} label Its name for screen readers.
 * @param {Choice[]} choices
 * @param {string} selected
 * @param {(value: string) => unknown} onChoose
 */
export function dropDown(label, choices, selected, onChoose) {
  /** @type {HTMLSelectElement} */
  const list = element(
    "select",
    { "aria-label": label, onchange: () => onChoose(list.value) },
    optionElements(choices, [selected]),
  );
  return list;
}

/**
 * Returns a hidden file input. Clicking it opens the browser's file chooser.
 * @param {(files: File[]) => unknown} onChoose
 */
export function filePicker(onChoose) {
  const picker = element("input", { type: "file", multiple: true, hidden: true, onchange });

  function onchange() {
    const files = [...(picker.files ?? [])];
    // An input that keeps its files stays silent when the same files are chosen again.
    picker.value = "";
    return onChoose(files);
  }

  return picker;
}
