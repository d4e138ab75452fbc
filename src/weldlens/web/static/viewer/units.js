// Positions, lengths and values in the scan's physical units, or in pixels where it has none.

/** @import { Axis, PictureFacts, Point } from "../server/replies.js" */
/** @import { Tiles } from "./tiles.js" */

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
 * Describes a measured line. In ultrasound the two axes have different units, so each is given.
 * @param {PictureFacts} facts
 * @param {[Point, Point]} line
 */
export function lengthText({ axes, traits }, [[startX, startY], [endX, endY]]) {
  const width = Math.abs(endX - startX) * (axes.columns?.step ?? 1);
  const height = Math.abs(endY - startY) * (axes.rows?.step ?? 1);
  const unit = unitOf(axes.columns);
  if (!traits.is_ultrasound) {
    return `${Math.hypot(width, height).toFixed(2)} ${unit}`;
  }
  return `${width.toFixed(1)} ${unit} along, ${height.toFixed(2)} ${axes.rows?.unit ?? "rows"}`;
}

/**
 * Describes a point's position and the scan's value there. It returns "" beside the scan.
 * @param {PictureFacts} facts
 * @param {Tiles} tiles
 * @param {Point} scanPoint
 */
export function pointText(facts, tiles, scanPoint) {
  const [scanX, scanY] = scanPoint;
  const [rows, columns] = facts.shape;
  const isOnScan = scanX >= 0 && scanX < columns && scanY >= 0 && scanY < rows;
  const code = isOnScan ? tiles.codeAt(scanPoint) : undefined;
  if (code === undefined) {
    return "";
  }
  const horizontal = positionText(facts.axes.columns, scanX);
  const vertical = positionText(facts.axes.rows, scanY);
  return `${horizontal},  ${vertical}   ${valueText(facts, code)}`;
}

/**
 * @param {Axis | null} axis
 * @param {number} coordinate
 */
function positionText(axis, coordinate) {
  return `${axisValue(axis, coordinate).toFixed(axis ? 2 : 0)} ${unitOf(axis)}`;
}

/**
 * @param {PictureFacts} facts
 * @param {number} code
 */
function valueText({ percent, zero, low, step }, code) {
  if (percent) {
    return `${((code - (zero ?? 0)) * percent).toFixed(1)} %`;
  }
  return `value ${Number((low + code * step).toPrecision(6))}`;
}
