// The table of a shot's indications, and the details of the chosen one.

import { element } from "../ui/dom.js";
import {
  button,
  dropDown,
  factList,
  panelSection,
  pickableRow,
  table,
  tag,
} from "../ui/widgets.js";
import { formatNumber } from "../ui/wording.js";
import { standingOf } from "./review.js";
import { CLASS_KEYS } from "./shortcuts.js";

/** @import { Mark, Measurement } from "../server/replies.js" */
/** @import { Choice } from "../ui/widgets.js" */
/** @import { PageParts } from "./findings-panel.js" */

const CSS_CLASSES = {
  rejected: "rejected",
  geometry: "geometry",
  confirmed: "bad",
  undecided: "warn",
};

/** @param {PageParts} page */
export function indicationsTable({ review, actions }) {
  const hasScale = Boolean(review.scan?.axes.columns);
  const isRadiograph = review.scan?.traits.is_ultrasound === false;
  const rows = review.marks.map((mark) => {
    const { edit, found } = mark;
    const { start, length } = extentOf(found, hasScale);
    const className = CSS_CLASSES[standingOf(mark)];
    const cells = [
      found.number,
      element("span", { className }, edit.name, edit.state === "confirmed" && " ✓"),
      formatNumber(start, 0),
      formatNumber(length),
      formatNumber(isRadiograph ? found.width_mm : found.depth_mm),
      found.proposal?.disposition === "reject" && tag(found.proposal.rule, "bad"),
    ];
    return pickableRow(cells, {
      chosen: edit.id === review.chosenMarkId,
      onclick: () => actions.goTo(mark),
    });
  });
  const headings = [
    "#",
    "Class",
    hasScale ? "At mm" : "At px",
    "Length",
    isRadiograph ? "Width" : "Depth",
    "Rule",
  ];
  return element("div.calls", table(headings, rows));
}

/**
 * Returns where an indication starts and how long it is, in millimetres or else in pixels.
 * @param {Measurement} found
 * @param {boolean} hasScale
 */
function extentOf(found, hasScale) {
  if (hasScale) {
    return { start: found.along_mm?.[0] ?? found.position_mm, length: found.length_mm };
  }
  return { start: found.box[0], length: found.length_px };
}

/**
 * @param {PageParts} page
 * @param {Mark} mark
 */
export function indicationDetails(page, mark) {
  const { edit, found, remark, drawn } = mark;
  return panelSection(
    `Indication ${found.number} · ${drawn ? "drawn" : edit.state}`,
    !page.review.isSigned && decisionButtons(page, mark),
    factList([
      ["Score", found.score && formatNumber(found.score, 2)],
      ["Shape", found.shape],
      ["Height", millimetresText(found.height_mm)],
      ["Offset", millimetresText(found.offset_mm)],
      ["Leg", found.leg],
      ["Amplitude", amplitudeText(found)],
      ["Comment", edit.comment],
    ]),
    remark && element("p.quiet", remark),
  );
}

/**
 * @param {PageParts} page
 * @param {Mark} mark
 */
function decisionButtons({ review, actions, toolbar }, { edit, drawn }) {
  /** @type {Choice[]} */
  const classes = review.classes.map((name, index) => {
    const key = CLASS_KEYS.at(index);
    return [name, key ? `${key}  ${name}` : name];
  });
  // A reviewer may have typed a class of their own.
  if (!review.classes.includes(edit.name)) {
    classes.push([edit.name, edit.name]);
  }
  return element(
    "div.row",
    button("Confirm", () => actions.confirm(), { key: "C" }),
    button(drawn ? "Remove" : "Reject", () => actions.reject(), { key: "X" }),
    button("Resize", () => toolbar.toggleResize(), { key: "R" }),
    dropDown("Class", classes, edit.name, (name) => actions.classify(name)),
    button("Comment", () => actions.comment(), { key: "W" }),
  );
}

/** @param {number | null} value */
function millimetresText(value) {
  return value === null ? null : `${formatNumber(value)} mm`;
}

/** @param {Measurement} found */
function amplitudeText(found) {
  if (found.amplitude_percent === null) {
    return null;
  }
  // A saturated echo is at least as strong as it reads.
  const bound = found.saturated ? "≥ " : "";
  const percent = `${bound}${formatNumber(found.amplitude_percent, 0)} %`;
  if (found.amplitude_db === null) {
    return percent;
  }
  return `${percent}, ${bound}${formatNumber(found.amplitude_db)} dB`;
}
