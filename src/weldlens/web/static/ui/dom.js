// Builds elements, and shows the errors of their event handlers. Strings become text nodes and are
// never parsed, so nothing that a user wrote can become markup.

const TOAST_MS = 3000;
const ERROR_TOAST_MS = 8000;

/**
 * What an element can hold. Null, undefined, false and "" add nothing, so `shown && child` works.
 * @typedef {Node | string | number | false | null | undefined | Content[]} Content
 */

/**
 * An element's own properties and event handlers, its style, and its ARIA attributes.
 * @template {HTMLElement} Target
 * @typedef {Partial<Omit<Target, "style">> & {
 *   style?: Partial<CSSStyleDeclaration>,
 *   [name: `aria-${string}`]: string | boolean,
 * }} Properties
 */

/**
 * Returns a new element, as in `element("a.button", { href }, "Results")`.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag | `${Tag}.${string}`} selector The tag, and any classes after dots.
 * @param {...(Content | Properties<HTMLElementTagNameMap[NoInfer<Tag>]>)} parts Plain objects set
 *   properties, and everything else is content.
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function element(selector, ...parts) {
  const [tag, ...classes] = selector.split(".");
  const created = document.createElement(/** @type {Tag} */ (tag));
  if (classes.length > 0) {
    created.className = classes.join(" ");
  }
  addParts(created, parts);
  return created;
}

/**
 * @param {HTMLElement} target
 * @param {unknown[]} parts
 */
function addParts(target, parts) {
  for (const part of parts) {
    if (Array.isArray(part)) {
      addParts(target, part);
    } else if (part instanceof Node) {
      target.append(part);
    } else if (part instanceof Object) {
      setProperties(target, part);
    } else if (part || part === 0) {
      target.append(String(part));
    }
  }
}

/**
 * @param {HTMLElement} target
 * @param {object} properties
 */
function setProperties(target, properties) {
  for (const [name, value] of Object.entries(properties)) {
    if (value === undefined || value === null) {
      continue;
    }
    if (name.startsWith("on")) {
      target.addEventListener(name.slice("on".length), showingErrors(value));
    } else if (name.startsWith("aria-")) {
      target.setAttribute(name, value);
    } else if (name === "style") {
      Object.assign(target.style, value);
    } else {
      Reflect.set(target, name, value);
    }
  }
}

/**
 * Replaces what an element holds.
 * @param {HTMLElement} target
 * @param {...Content} content
 */
export function fill(target, ...content) {
  target.replaceChildren(...element("div", content).childNodes);
}

/**
 * Returns one of the fixed parts of index.html.
 * @param {"top" | "page" | "toasts"} id
 */
export function region(id) {
  const found = document.getElementById(id);
  if (!found) {
    throw new Error(`index.html has no element with the id "${id}".`);
  }
  return found;
}

/**
 * Shows a message at the foot of the screen for a few seconds.
 * @param {string} text
 */
export function toast(text) {
  showFor(TOAST_MS, element("p", text));
}

/** @param {unknown} error */
export function toastError(error) {
  showFor(ERROR_TOAST_MS, element("p.error", messageOf(error)));
}

/**
 * @param {number} durationMs
 * @param {HTMLElement} message
 */
function showFor(durationMs, message) {
  region("toasts").append(message);
  setTimeout(() => message.remove(), durationMs);
}

/** @param {unknown} error */
export function messageOf(error) {
  return error instanceof Error ? error.message : String(error);
}

/**
 * Wraps an event handler so that what it throws is shown. A handler therefore refuses an action by
 * throwing an error with a sentence for the user.
 * @template {Event} Fired
 * @param {(event: Fired) => unknown} handler
 * @returns {(event: Fired) => Promise<void>}
 */
export function showingErrors(handler) {
  return async (event) => {
    try {
      await handler(event);
    } catch (error) {
      toastError(error);
    }
  };
}
