// Building pages. Strings become text nodes and are never parsed, so nothing a user wrote is markup.

export function h(tag, ...parts) {
  const [name, ...classes] = tag.split(".");
  const element = document.createElement(name);
  if (classes.length) element.className = classes.join(" ");
  for (const part of parts.flat(9)) {
    if (part?.constructor === Object) {
      for (const [key, value] of Object.entries(part)) {
        if (key.startsWith("on")) element.addEventListener(key.slice(2), guarded(value));
        else if (key.startsWith("aria-")) element.setAttribute(key, value);
        else if (key === "style") Object.assign(element.style, value);
        else if (value !== undefined && value !== null) element[key] = value;
      }
    } else if (part || part === 0) element.append(part);
  }
  return element;
}

export const fill = (element, ...parts) => element.replaceChildren(...h("div", ...parts).childNodes);

export function toast(text, kind = "") {
  const line = h(kind ? `p.${kind}` : "p", text);
  document.getElementById("toasts").append(line);
  setTimeout(() => line.remove(), kind ? 8000 : 3000);
}

export const guarded = (action) => async (...given) => {
  try {
    return await action(...given);
  } catch (error) {
    toast(error.message, "error");
  }
};

export const button = (text, onclick, key, options = {}) =>
  h(options.primary ? "button.primary" : "button", { type: "button", onclick, ...options }, text, key && h("kbd", key));
export const tag = (text, kind = "") => h(`span.tag${kind && "."}${kind}`, text);
export const number = (value, digits = 1) => (value === null || value === undefined ? "–" : value.toFixed(digits));
export const percent = (share) => (share === null ? "–" : `${Math.round(100 * share)} %`);
export const facts = (rows) =>
  h("dl", rows.filter(([, value]) => value || value === 0).map(([name, value]) => [h("dt", name), h("dd", value)]));
export const card = (title, ...parts) => h("section.card", h("h3", title), ...parts);

export const table = (header, rows) =>
  h("table", h("thead", h("tr", header.map((name) => h("th", name)))), h("tbody", rows.map((row) => (row instanceof Node ? row : line(row)))));
export const line = (cells, ...more) => h("tr", ...more, cells.map((cell) => h("td", cell)));

export const bars = (rows, total) =>
  h("div.bars", rows.map(([name, count, text]) => [
    h("span", name),
    h("div.bar", h("i", { style: { width: `${(100 * count) / (total || 1)}%` } })),
    h("span.quiet", text ?? count),
  ]));

/** `options` are values, or [value, text] pairs. */
export function select(options, value, more = {}) {
  const items = options.map((option) => [option, option].flat()).map(([own, text]) =>
    h("option", { value: own, selected: [value].flat().includes(own) }, text));
  return h("select", more, items);
}

function control({ name, label, options, type = "text", value = "", full, ...more }) {
  const own = { name, ...more };
  const input = options ? select(options, value, own)
    : type === "comment" ? h("textarea", { rows: 3, value }, own)
    : h("input", { type, value: value ?? "", step: type === "number" ? "any" : undefined }, own);
  return h(full || type === "comment" ? "label.full" : "label", label, input);
}

const valueOf = (input) =>
  input.type === "file" ? [...input.files]
  : input.multiple ? [...input.selectedOptions].map((option) => option.value)
  : input.type === "number" ? (input.value === "" ? null : input.valueAsNumber)
  : input.value;

/** A form that stays open, with its values, until `submit` succeeds. */
export function ask(title, fields, submit, { verb = "Save", lead } = {}) {
  const problem = h("p.error", { role: "alert" });
  const send = h("button.primary", verb);
  const form = h("form.stack", h("h2", title), lead, h("div.fields", fields.filter(Boolean).map(control)), problem,
    h("div.row", h("span.grow"), button("Cancel", () => dialog.close()), send));
  const dialog = show(form);
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    send.disabled = true;
    try {
      await submit(Object.fromEntries([...form.elements].filter((input) => input.name).map((input) => [input.name, valueOf(input)])));
      dialog.close();
    } catch (error) {
      problem.textContent = error.message;
    }
    send.disabled = false;
  });
}

export function show(content, wide = false) {
  const dialog = h(wide ? "dialog.wide" : "dialog", { onclose: () => dialog.remove() }, content);
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}

/** `keys` maps a key to [what it does, the action]. They rest while a dialog or a text field has the focus. */
export function listen(keys, signal) {
  const help = () => show(h("div.stack", h("h2", "Keys"), facts(Object.entries(keys).filter(([, [what]]) => what).map(([key, [what]]) => [h("kbd", key), what]))));
  document.addEventListener("keydown", (event) => {
    const undo = (event.ctrlKey || event.metaKey) && event.key === "z";
    const typing = event.target.matches?.("input:not([type=range],[type=radio]), textarea, select");
    const pressing = event.key === "Enter" && event.target.matches?.("button, a");
    if (document.querySelector("dialog[open]") || typing || pressing || (!undo && (event.ctrlKey || event.metaKey || event.altKey))) return;
    const action = event.key === "?" ? help : keys[event.key.length > 1 ? event.key : event.key.toUpperCase()]?.[1];
    if (action) {
      event.preventDefault();
      guarded(action)(event);
    }
  }, { signal });
  return help;
}

export function every(seconds, action, signal) {
  const timer = setInterval(() => action()?.catch?.(() => {}), 1000 * seconds);
  signal.addEventListener("abort", () => clearInterval(timer));
}
