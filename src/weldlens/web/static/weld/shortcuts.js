// The keys of the weld page, in the order in which its help lists them.

/** @import { Shortcut } from "../ui/keys.js" */
/** @import { Viewer } from "../viewer/viewer.js" */
/** @import { Actions } from "./actions.js" */
/** @import { Review } from "./review.js" */
/** @import { Toolbar } from "./toolbar.js" */

/** The first classes are given by these keys. */
export const CLASS_KEYS = [..."123456789"];

/**
 * @param {{review: Review, viewer: Viewer, actions: Actions, toolbar: Toolbar}} page
 * @returns {Shortcut[]}
 */
export function weldShortcuts({ review, viewer, actions, toolbar }) {
  const classShortcuts = CLASS_KEYS.map((key, index) => ({
    key,
    help: index === 0 ? "to 9: confirm as that class" : undefined,
    action: () => actions.classify(review.classes.at(index)),
  }));
  return [
    ...classShortcuts,
    { key: "N", help: "Next indication", action: () => actions.stepMark(1) },
    { key: "P", help: "Previous indication", action: () => actions.stepMark(-1) },
    { key: "C", help: "Confirm", action: () => actions.confirm() },
    { key: "X", help: "Reject", action: () => actions.reject() },
    { key: "R", help: "Resize (or drag a corner)", action: () => toolbar.toggleResize() },
    { key: "D", help: "Draw", action: () => toolbar.toggleDraw() },
    { key: "W", help: "Write a comment, or another class", action: () => actions.comment() },
    { key: "Z", help: "Undo", action: () => actions.undo() },
    { key: "M", help: "Measure", action: () => toolbar.toggleMeasure() },
    { key: "K", help: "Set the scale from the measured length", action: () => toolbar.setScale() },
    { key: "T", help: "Place the tips", action: () => toolbar.toggleTips() },
    { key: "L", help: "Place the TOFD landmarks", action: () => toolbar.toggleLandmarks() },
    { key: "O", help: "Overlays", action: () => toolbar.toggleOverlays() },
    { key: "E", help: "Explanation", action: () => toolbar.nextExplainer() },
    ...viewer.shortcuts(),
    // In ultrasound the viewer has taken these two for its cursor.
    { key: "ArrowDown", action: () => actions.stepMark(1) },
    { key: "ArrowUp", action: () => actions.stepMark(-1) },
    { key: "]", help: "Next beam", action: () => actions.stepScan(1) },
    { key: "[", help: "Previous beam", action: () => actions.stepScan(-1) },
    { key: ".", help: "Next shot", action: () => actions.stepShot(1) },
    { key: ",", help: "Previous shot", action: () => actions.stepShot(-1) },
    { key: "S", help: "Sign", action: () => actions.sign() },
    { key: "Q", help: "Back to the queue", action: () => location.assign("#/queue") },
  ];
}
