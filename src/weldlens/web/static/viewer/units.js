// A scan's axes in their physical units, or in pixels where it has none.

/** @import { Axis } from "../server/replies.js" */
/** @import { Ruler } from "./paint-rulers.js" */

/** @param {Axis | null} axis */
export function unitOf(axis) {
  return axis?.unit ?? "px";
}

/**
 * Returns the value of an axis at a scan coordinate, in which the first pixel's centre is 0.5.
 * @param {Axis | null} axis
 * @param {number} coordinate
 */
export function axisValue(axis, coordinate) {
  return axis ? axis.start + (coordinate - 0.5) * axis.step : coordinate;
}

/**
 * @param {Axis | null} axis
 * @returns {Ruler}
 */
export function axisRuler(axis) {
  return { unit: unitOf(axis), valueAt: (coordinate) => axisValue(axis, coordinate) };
}
