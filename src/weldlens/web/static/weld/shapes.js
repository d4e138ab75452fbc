// What the viewer paints over the scan under review.

import { GEOMETRY, isFlaw, standingOf } from "./review.js";

/** @import { Mark, Scan } from "../server/replies.js" */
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
    ...echoesOfOtherBeams(scan),
    ...marksOfScan.map((mark) => markShape(mark, { chosen: mark === chosenMark, namesAll })),
  ];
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
 * Returns thin bands along the lateral wave and the back wall.
 * @param {Scan} scan
 * @returns {Shape[]}
 */
function tofdLandmarks({ calibration, shape: [, columns] }) {
  const rows = [calibration.lateral_wave_row, calibration.back_wall_row];
  return rows
    .filter((row) => row !== undefined)
    .map((row) => ({
      box: [0, row + 0.25, columns, row + 0.75],
      tint: "accent",
      shade: SHADES.landmark,
    }));
}

/**
 * @param {Scan} scan
 * @returns {Shape[]}
 */
function echoesOfOtherBeams(scan) {
  return scan.also_seen.map((echo) => ({
    box: echo.box,
    tint: echo.class === GEOMETRY ? "geometry" : "open",
    faint: true,
  }));
}

/**
 * @param {Mark} mark
 * @param {{chosen: boolean, namesAll: boolean}} options
 * @returns {Shape}
 */
function markShape(mark, { chosen, namesAll }) {
  const { edit, found } = mark;
  return {
    id: edit.id,
    box: edit.box ?? found.box,
    // The reviewer's own box replaces the model's outline.
    outline: edit.box ? null : found.outline,
    tipRows: edit.tips,
    tint: TINTS[standingOf(mark)],
    faint: !isFlaw(mark),
    chosen,
    label: chosen || namesAll ? `${found.number} ${edit.name}` : String(found.number),
  };
}
