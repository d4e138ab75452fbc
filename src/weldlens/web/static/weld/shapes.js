// What the viewer paints over the scan under review.

import { isFlaw, scanBoxOf, standingOf } from "./review.js";

/** @import { PlacedShape } from "../echoes/echo-pane.js" */
/** @import { Mark, Reflector, Scan } from "../server/replies.js" */
/** @import { Shape } from "../viewer/paint-overlays.js" */
/** @import { Review } from "./review.js" */

const TINTS = /** @type {const} */ ({
  rejected: "quiet",
  geometry: "geometry",
  confirmed: "flaw",
  undecided: "open",
});
const SHADES = { deadZone: 0.12, uninspected: 0.3, landmark: 0.8 };
/** With more marks than this, the labels would hide the scan, so only the chosen one is named. */
const MOST_NAMED_MARKS = 12;

/**
 * Returns the shapes in the order in which they are painted.
 * @param {Review} review
 * @returns {Shape[]}
 */
export function shapesOf({ scan, scanIndex, marks, chosenMark }) {
  if (!scan) {
    return [];
  }
  const marksOfScan = marks.filter((mark) => mark.edit.scan === scanIndex);
  const namesAll = marksOfScan.length <= MOST_NAMED_MARKS;
  return [
    ...uninspectedAreas(scan),
    ...tofdLandmarks(scan),
    ...marks.flatMap((mark) => otherEchoes(mark, scanIndex, mark === chosenMark)),
    ...marksOfScan.map((mark) => markShape(mark, { chosen: mark === chosenMark, namesAll })),
  ];
}

/**
 * Returns the marks as the C-scan and the S-scan show them.
 * @param {Review} review
 * @param {Reflector[]} reflectors
 * @returns {PlacedShape[]}
 */
export function placedShapesOf({ marks, chosenMark }, reflectors) {
  const byNumber = new Map(marks.map((mark) => [mark.found.number, mark]));
  return reflectors.flatMap((reflector) => {
    const mark = byNumber.get(reflector.number);
    if (!mark) {
      return [];
    }
    const style = styleOf(mark, mark === chosenMark);
    const faint = style.faint || !reflector.is_strongest;
    return [{ ...style, faint, reflector, mark: scanBoxOf(mark) }];
  });
}

/**
 * Returns what a mark looks like in every view.
 * @param {Mark} mark
 * @param {boolean} chosen
 */
function styleOf(mark, chosen) {
  const label = String(mark.found.number);
  return { id: mark.edit.id, tint: TINTS[standingOf(mark)], faint: !isFlaw(mark), chosen, label };
}

/**
 * @param {Scan} scan
 * @returns {Shape[]}
 */
function uninspectedAreas(scan) {
  return scan.uninspected.map((gap) => ({
    box: gap.box,
    tint: "open",
    shade: gap.dead_zone ? SHADES.deadZone : SHADES.uninspected,
  }));
}

/**
 * Returns thin lines along the lateral wave and the back wall.
 * @param {Scan} scan
 * @returns {Shape[]}
 */
function tofdLandmarks({ calibration, shape: [, columns] }) {
  const rows = [calibration.lateral_wave_row, calibration.back_wall_row];
  return rows
    .filter((row) => row !== undefined)
    .map((row) => ({
      box: [0, row + 0.5, columns, row + 0.5],
      tint: "accent",
      shade: SHADES.landmark,
    }));
}

/**
 * Returns a mark's echoes in this scan, other than the one under which it is listed.
 * @param {Mark} mark
 * @param {number} scanIndex
 * @param {boolean} chosen
 * @returns {Shape[]}
 */
function otherEchoes(mark, scanIndex, chosen) {
  return mark.found.views
    .filter((echo) => echo.scan === scanIndex && (chosen || isFlaw(mark)))
    .map((echo) => ({ ...styleOf(mark, chosen), box: echo.box, faint: true }));
}

/**
 * @param {Mark} mark
 * @param {{chosen: boolean, namesAll: boolean}} options
 * @returns {Shape}
 */
function markShape(mark, { chosen, namesAll }) {
  const { edit, found } = mark;
  const style = styleOf(mark, chosen);
  const own = scanBoxOf(mark);
  return {
    ...style,
    box: own.box,
    resizes: own,
    // The reviewer's own box replaces the model's outline.
    outline: edit.box ? null : found.outline,
    tipRows: edit.tips,
    label: chosen || (namesAll && isFlaw(mark)) ? `${style.label} ${edit.name}` : style.label,
  };
}
