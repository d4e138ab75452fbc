// Keyboard shortcuts, and the dialog that lists them.

import { showDialog } from "./dialogs.js";
import { element, showingErrors } from "./dom.js";
import { factList } from "./widgets.js";

/**
 * @typedef {object} Shortcut
 * @property {string} key As `KeyboardEvent.key` names it, with letters in upper case.
 * @property {string} [help] A shortcut without help is not listed.
 * @property {(event: KeyboardEvent) => unknown} action
 */

/**
 * Makes the shortcuts work until the page is left. "?" lists them.
 * @param {Shortcut[] | (() => Shortcut[])} given A function is asked at each key, since a viewer's
 *   keys depend on what it shows. Of two shortcuts with one key, the first counts.
 * @param {AbortSignal} leaving
 */
export function listenForKeys(given, leaving) {
  /** @param {KeyboardEvent} event */
  async function onKeyDown(event) {
    if (isMeantForSomethingElse(event)) {
      return;
    }
    const key = event.key.length === 1 ? event.key.toUpperCase() : event.key;
    const shortcuts = Array.isArray(given) ? given : given();
    const withHelp = [...shortcuts, { key: "?", action: () => showKeys(shortcuts) }];
    const shortcut = withHelp.find((candidate) => candidate.key === key);
    if (shortcut) {
      event.preventDefault();
      await shortcut.action(event);
    }
  }

  document.addEventListener("keydown", showingErrors(onKeyDown), { signal: leaving });
}

/** @param {Shortcut[]} shortcuts */
export function showKeys(shortcuts) {
  const list = factList(shortcuts.map(({ key, help }) => [element("kbd", key), help]));
  showDialog(element("div.stack", element("h2", "Keys"), list));
}

/**
 * Whether the key belongs to a dialog, to the control that has the focus, or to the browser.
 * @param {KeyboardEvent} event
 */
function isMeantForSomethingElse(event) {
  if (document.querySelector("dialog[open]")) {
    return true;
  }
  if (event.target instanceof Element) {
    const isTyping = event.target.matches("input:not([type=range],[type=radio]), textarea, select");
    const isPressing = event.key === "Enter" && event.target.matches("button, a");
    if (isTyping || isPressing) {
      return true;
    }
  }
  // Ctrl+Z is the one combination that the pages take. It counts as Z.
  const isUndo = (event.ctrlKey || event.metaKey) && event.key === "z";
  return !isUndo && (event.ctrlKey || event.metaKey || event.altKey);
}
